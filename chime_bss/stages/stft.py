"""The short-time Fourier transform, with a Hann window, and its inverse."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from chime_bss.kernels.spectrum import Spectrum

NOMINAL_RATE = 16_000


@dataclass(frozen=True)
class Stft:
    size: int
    hop: int
    rate: int

    @classmethod
    def at_rate(cls, size: int, hop: int, rate: int) -> Self:
        """The transform whose window and hop last as long as `size` and `hop` do at 16 kHz."""
        if rate != NOMINAL_RATE:
            size = 2 * fft.next_fast_len(round(size * rate / NOMINAL_RATE / 2), real=True)
            hop = min(round(hop * rate / NOMINAL_RATE), size // 2)
        return cls(size, hop, rate)

    @property
    def frequencies(self) -> np.ndarray:
        return fft.rfftfreq(self.size, 1 / self.rate)

    @property
    def frame_rate(self) -> float:
        return self.rate / self.hop

    @property
    def window(self) -> np.ndarray:
        return np.hanning(self.size + 1)[:-1].astype(np.float32)

    def frames(self, audio: np.ndarray) -> np.ndarray:
        """A view (channels, frames, size), in which frame j is centred on sample j × hop."""
        after = self.size - self.size // 2 + -audio.shape[1] % self.hop
        padded = np.pad(audio, ((0, 0), (self.size // 2, after)))
        return sliding_window_view(padded, self.size, axis=1)[:, :: self.hop]

    def forward(self, audio: np.ndarray) -> Spectrum:
        """From (channels, samples)."""
        frames, window = self.frames(audio), self.window
        # A channel at a time, which stays in the cache.
        spectra = (fft.rfft(channel * window).T for channel in frames)
        return Spectrum.of_channels(spectra, (self.size // 2 + 1, *frames.shape[:2]))

    def inverse(self, spectrum: np.ndarray, samples: int) -> np.ndarray:
        """From a complex array (bins, channels, frames) to (channels, samples)."""
        frames = fft.irfft(spectrum.transpose(1, 2, 0), self.size) * self.window
        overlap = np.broadcast_to(self.window**2, (1, *frames.shape[1:]))
        kept = slice(self.size // 2, self.size // 2 + samples)
        return self._overlap_add(frames)[:, kept] / self._overlap_add(overlap)[:, kept]

    def _overlap_add(self, frames: np.ndarray) -> np.ndarray:
        channels, count, _ = frames.shape
        starts = range(0, self.size, self.hop)
        audio = np.zeros((channels, count + len(starts), self.hop), np.float32)
        for step, start in enumerate(starts):
            part = frames[..., start : start + self.hop]
            audio[:, step : step + count, : part.shape[-1]] += part
        return audio.reshape(channels, -1)
