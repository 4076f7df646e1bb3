"""Speech masks from a mixture of two complex Gaussians, speech and noise, in each bin."""

import numpy as np

from chime_bss.kernels import mixture
from chime_bss.kernels.basis import Basis
from chime_bss.kernels.lanes import aligned
from chime_bss.kernels.spectrum import Spectrum

_SPEECH_BAND = (125, 4000)
_SMOOTHING_SECONDS = 0.08
_QUIET_SHARE = 0.25
_MIN_PRIOR = 1e-3


def speech_band(frequencies: np.ndarray) -> slice:
    return slice(*np.searchsorted(frequencies, _SPEECH_BAND))


def smooth(values: np.ndarray, count: int) -> np.ndarray:
    """The mean over `count` neighbours along the last axis; the ends repeat."""
    edges = [(0, 0)] * (values.ndim - 1) + [(count // 2, (count - 1) // 2)]
    padded = np.pad(values, edges, mode="edge")
    return np.add.reduce([padded[..., s : s + values.shape[-1]] for s in range(count)]) / count


def first_guess(spectrum: Spectrum, frequencies: np.ndarray, frame_rate: float) -> np.ndarray:
    """A mask (bins, frames) that calls the quietest quarter of the frames noise."""
    bins, _, frames = spectrum.shape
    level = np.log(spectrum.total_power(speech_band(frequencies)))
    excess = np.maximum(level - np.median(level, axis=1, keepdims=True), 0).mean(axis=0)
    activity = smooth(excess.astype(float), max(1, round(_SMOOTHING_SECONDS * frame_rate)))
    guess = np.full(frames, 0.9, np.float32)
    guess[activity.argsort(kind="stable")[: max(1, round(_QUIET_SHARE * frames))]] = 0.01
    return np.broadcast_to(guess, (bins, frames))


def estimate_mask(spectrum: Spectrum, guess: np.ndarray, iterations: int) -> np.ndarray:
    """EM from a first mask. The bins share each frame's prior, which aligns their classes."""
    bins, channels, frames = spectrum.shape
    basis, precisions = Basis.of(spectrum), np.ones((bins, channels), np.float32)
    mask = aligned(bins, spectrum.planes.shape[-1])
    mask[:, :frames] = guess
    for _ in range(iterations):
        prior = np.clip(mask.mean(axis=0), _MIN_PRIOR, 1 - _MIN_PRIOR)
        mixture.step(basis, precisions, mask, 1 / prior - 1)
    return mask[:, :frames]
