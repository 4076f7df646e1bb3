"""Starts for the mixing matrix A of a rank-1 model (Tachioka, sections IV-C and VI-C)."""

import numpy as np

from chime_bss.kernels.spectrum import Spectrum
from chime_bss.stages.covariance import speech_covariance, steering_vector
from chime_bss.stages.scene import Scene, Start


def steering(scene: Scene, spectrum: Spectrum) -> Start:
    """The speech's steering vector, then unit vectors as dummies."""
    return inflated(scene, spectrum, extra=0, noise=0)


def inflated(scene: Scene, spectrum: Spectrum, extra: int, noise: float) -> Start:
    """As `steering`, with `extra` copies of the vector, each moved by about `noise`."""
    bins, channels, _ = spectrum.shape
    # One output has to be left for the noise, also after microphones have failed.
    extra = min(extra, channels - 2)
    vector = steering_vector(speech_covariance(spectrum, scene.mask))
    shifts = scene.rng.normal(size=(bins, channels, extra, 2)) @ [1, 1j]
    copies = vector[..., None] + shifts * noise / np.sqrt(2 * channels)
    # Without the strongest microphones' unit vectors, A is far from singular.
    weakest = np.sort(abs(vector).argsort(axis=1)[:, : channels - 1 - extra], axis=1)
    dummies = np.eye(channels)[weakest].swapaxes(1, 2)
    mixing = np.concatenate([vector[..., None], copies, dummies], axis=2)
    return Start(mixing=mixing, speech_outputs=1 + extra)
