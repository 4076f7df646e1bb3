"""Starts for the speech's spatial covariance H (Tachioka, sections III, IV-A and V-A)."""

import math

import numpy as np

from chime_bss.kernels.algebra import eigh
from chime_bss.kernels.spectrum import Spectrum
from chime_bss.stages.covariance import loaded, outer, speech_covariance, steering_vector
from chime_bss.stages.scene import Scene, Start

_EIGENVALUE_FLOOR = 1e-3
# The multiplicative update cannot leave a singular matrix's range.
_LOADING = 1e-5


def identity(scene: Scene, spectrum: Spectrum) -> Start:
    bins, channels, _ = spectrum.shape
    matrices = np.tile(np.eye(channels, dtype=complex), (bins, 1, 1))
    return Start(covariance=matrices, mixing=matrices)


def full_rank(scene: Scene, spectrum: Spectrum) -> Start:
    values, vectors = eigh(speech_covariance(spectrum, scene.mask))
    floor = _EIGENVALUE_FLOOR * abs(values).max(axis=1, keepdims=True) + 1e-30
    scaled = vectors * np.maximum(values, floor)[:, None]
    return Start(covariance=scaled @ vectors.conj().swapaxes(1, 2))


def rank1(scene: Scene, spectrum: Spectrum) -> Start:
    return division(scene, spectrum, divisions=1, gamma=0)


def division(scene: Scene, spectrum: Spectrum, divisions: int, gamma: float) -> Start:
    """The mean of a aᴴ over the steering vectors of S regions that overlap by γ."""
    vectors = [
        steering_vector(speech_covariance(spectrum, scene.mask, region))
        for region in regions(spectrum.frames, divisions, gamma)
    ]
    return Start(covariance=loaded(outer(np.array(vectors)).mean(axis=0), _LOADING))


def regions(frames: int, divisions: int, gamma: float) -> list[slice]:
    length = frames / (divisions - gamma * (divisions - 1))
    starts = [index * (1 - gamma) * length for index in range(divisions)]
    return [slice(math.floor(start), math.ceil(start + length)) for start in starts]
