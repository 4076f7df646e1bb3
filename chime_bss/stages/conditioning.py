"""Bringing any audio to the one form that the models assume, and back."""

import math

import numpy as np

_SILENCE_SECONDS = 0.01


def resample(audio: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    if rate == new_rate or audio.size == 0:
        return audio
    from scipy.signal import resample_poly  # slow to import, and seldom needed

    return resample_poly(audio, new_rate, rate, axis=1).astype(np.float32)


class Conditioned:
    """`audio` without its digital silence and offsets, at power 1.

    Left in, digital silence would be taken for the noise.
    """

    def __init__(self, audio: np.ndarray, rate: int) -> None:
        channels, self._samples = audio.shape
        step = math.ceil(_SILENCE_SECONDS * rate)
        moving = np.append((audio[:, 1:] != audio[:, :-1]).any(axis=0), False)
        stretches = np.logical_or.reduceat(moving, np.arange(0, len(moving), step))
        self._sounding = slice(None) if stretches.all() else stretches.repeat(step)[: self._samples]
        audio = audio[:, self._sounding]
        self.offsets, self._level, self.audio = np.zeros(channels, np.float32), 0.0, audio
        if stretches.any():
            self.offsets = audio.mean(axis=1)
            audio = audio - self.offsets[:, None]
            self._level = math.sqrt(np.einsum("cs,cs->", audio, audio, dtype=float) / audio.size)
            self.audio = audio / np.float32(self._level)

    def restore(self, audio: np.ndarray) -> np.ndarray:
        """Results (rows, samples) at the input's level, with its silences put back."""
        result = np.zeros((len(audio), self._samples), np.float32)
        result[:, self._sounding] = audio * np.float32(self._level)
        return result
