"""A start from the talker's direct sound.

Masks are poor at high frequencies, where speech is weak and brief. But the direct sound has the
same delays in every band, and those can be measured lower down, where the masks are good.
"""

import numpy as np
from scipy import fft

from chime_bss.kernels.algebra import ROUNDING, diagonalise
from chime_bss.kernels.spectrum import Spectrum
from chime_bss.stages.covariance import class_covariances, loaded, mean_covariance, outer, trace
from chime_bss.stages.scene import Scene, Start

_DELAY_BAND = (200, 2500)
_DELAY_RESOLUTION = 4e-6  # seconds
# Shares of the mean power. Where there is next to no noise, a filter would otherwise use the
# slightest error in the direction to cancel the talker.
_HEARD_LOADING = 1e-3
_DIRECT_LOADING = 1e-2


def direct_path(scene: Scene, spectrum: Spectrum, crossover: float) -> Start:
    """Above `crossover` hertz the direct sound; below it, what the masks find in that direction."""
    frequencies = scene.frequencies
    speech, noise = class_covariances(spectrum, scene.mask).swapaxes(0, 1)
    _, backward, snr = diagonalise(speech, noise)
    trust = 1 - snr[:, 1] / snr[:, 0]
    direct = _fit_delays(backward[:, :, 0], trust, frequencies)
    # Φs Φn⁻¹ d, one step of the power method: with reflections, but no other source.
    observed = mean_covariance(spectrum)
    white = trace(observed) / len(observed[0]) * np.eye(len(observed[0]))
    heard = speech @ np.linalg.solve(noise + _HEARD_LOADING * white, direct[..., None])
    allowed = observed @ np.linalg.solve(observed + _DIRECT_LOADING * white, direct[..., None])

    vectors = np.concatenate([heard, allowed], axis=2)
    sizes = (vectors.conj() * np.linalg.solve(observed, vectors)).real.sum(axis=1)
    high = frequencies**4 / (frequencies**4 + crossover**4)
    vectors *= np.sqrt(np.stack([1 - high, high], axis=1) / sizes)[:, None]
    return Start(covariance=loaded(outer(vectors[..., 0]) + outer(vectors[..., 1]), ROUNDING))


def _fit_delays(steering: np.ndarray, trust: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """The pure delays, (bins, channels), that best match the steering vectors' phases."""
    trust = trust * ((frequencies >= _DELAY_BAND[0]) & (frequencies <= _DELAY_BAND[1]))
    sizes = abs(steering) + 1e-30
    anchor = (trust @ (sizes / sizes.sum(axis=1, keepdims=True))).argmax()
    phases = steering / sizes
    cross = (trust[:, None] * phases * phases[:, [anchor]].conj()).astype(np.complex64)
    count = fft.next_fast_len(round(1 / (frequencies[1] * _DELAY_RESOLUTION)), real=True)
    delays = fft.irfft(cross.T, count).argmax(axis=1) / (count * frequencies[1])
    return np.exp(-2j * np.pi * frequencies[:, None] * delays)
