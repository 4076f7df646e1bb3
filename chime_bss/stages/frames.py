"""Quick single-precision spectra for the stages that only measure and never resynthesise."""

import numpy as np
import scipy.fft


def standardise(audio: np.ndarray) -> np.ndarray:
    """Each row of (channels, samples) with no offset and a range of 1, or all zero if constant.

    Nothing measured afterwards depends on a microphone's gain or overflows float32.
    """
    extent = np.ptp(audio, axis=1, keepdims=True)
    centred = audio - audio.mean(axis=1, keepdims=True)
    return (centred / np.where(extent > 0, extent, np.inf)).astype(np.float32, copy=False)


def frame_size(seconds: float, rate: int) -> int:
    """About that many samples, and quick to transform."""
    return scipy.fft.next_fast_len(round(seconds * rate), real=True)


def frame_spectra(audio: np.ndarray, size: int, hop: int) -> np.ndarray:
    """(channels, frames, bins) of the whole Hann frames that start every `hop` samples."""
    frames = np.lib.stride_tricks.sliding_window_view(audio, size, axis=1)[:, ::hop]
    # The periodic window keeps an offset out of all but the lowest two bins.
    return scipy.fft.rfft(frames * np.hanning(size + 1)[:-1].astype(np.float32))


def band(hertz: tuple[float, float], size: int, rate: int) -> slice:
    """The bins between two frequencies, as far as the rate has them."""
    low, high = (round(min(edge / rate, 0.5) * size) for edge in hertz)
    return slice(low, high)
