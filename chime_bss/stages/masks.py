"""Speech masks from a mixture of two complex Gaussians, speech and noise, in each bin."""

import numpy as np

from chime_bss.kernels.spectrum import Spectrum
from chime_bss.stages.basis import ROUNDING, Basis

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
    return sum(padded[..., step : step + values.shape[-1]] for step in range(count)) / count


def first_guess(spectrum: Spectrum, frequencies: np.ndarray, frame_rate: float) -> np.ndarray:
    """A mask (bins, frames) that calls the quietest quarter of the frames noise."""
    bins, channels, frames = spectrum.shape
    level = np.log(spectrum.power(np.ones((bins, 1, channels)))[speech_band(frequencies), 0])
    excess = np.maximum(level - np.median(level, axis=1, keepdims=True), 0).mean(axis=0)
    activity = smooth(excess, max(1, round(_SMOOTHING_SECONDS * frame_rate)))
    guess = np.full(frames, 0.9, np.float32)
    guess[activity.argsort(kind="stable")[: max(1, round(_QUIET_SHARE * frames))]] = 0.01
    return np.broadcast_to(guess, (bins, frames))


class Mixture:
    """x ~ N(0, σ R) with a covariance R for each bin and class, and a power σ for each point."""

    def __init__(self, spectrum: Spectrum) -> None:
        bins, channels, _ = spectrum.shape
        self.basis = Basis(spectrum)
        self.powers = self.basis.outputs.power(np.ones((bins, 2, channels)))
        self._weights = np.zeros((bins, 2, spectrum.planes.shape[-1]), np.float32)

    def step(self, mask: np.ndarray) -> np.ndarray:
        """Fit both classes to a speech mask; return log p(x | speech) - log p(x | noise)."""
        outputs = self.basis.outputs
        _, channels, frames = outputs.shape
        np.divide(mask, self.powers[:, 0], out=self._weights[:, 0, :frames])
        np.divide(1 - mask, self.powers[:, 1], out=self._weights[:, 1, :frames])
        covariances = outputs.covariances(self._weights)
        diagonal = np.einsum("icmm->icm", covariances)
        diagonal += ROUNDING * diagonal.mean(axis=2, keepdims=True)
        covariances /= diagonal.real.mean(axis=2)[..., None, None]
        variances = self.basis.diagonalise(covariances)
        # With determinant 1, the likelihood depends on the class through σ alone.
        variances /= np.exp(np.log(variances).mean(axis=2, keepdims=True))
        self.powers = outputs.power(1 / variances)
        return channels * np.log(self.powers[:, 1] / self.powers[:, 0])


def posterior(evidence: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The speech mask from a log likelihood ratio and the prior probability of speech."""
    prior = np.clip(prior, _MIN_PRIOR, 1 - _MIN_PRIOR)
    # Clipped so that neither class is ever empty in float32.
    return 1 / (1 + np.exp(np.clip(np.log(1 / prior - 1) - evidence, -15, 15)))


def estimate_mask(spectrum: Spectrum, guess: np.ndarray, iterations: int) -> np.ndarray:
    """EM from a first mask. All bins share each frame's prior, which keeps their classes aligned."""
    mixture, mask = Mixture(spectrum), guess
    for _ in range(iterations):
        mask = posterior(mixture.step(mask), mask.mean(axis=0))
    return mask
