"""Spatial covariances from a speech mask."""

import numpy as np

from chime_bss.kernels.algebra import ROUNDING, eigh
from chime_bss.kernels.spectrum import Spectrum

_TINY = 1e-10


def mean_covariance(spectrum: Spectrum) -> np.ndarray:
    """The mean of x xᴴ, (bins, n, n), definite."""
    weights = np.full((1, 1, spectrum.frames), 1 / spectrum.frames)
    return loaded(spectrum.covariances(weights)[:, 0], ROUNDING)


def class_covariances(spectrum: Spectrum, mask: np.ndarray) -> np.ndarray:
    """The mean of x xᴴ under the mask and under its complement: (bins, 2, n, n), definite."""
    weights = np.stack([mask, 1 - mask], axis=1) + np.float32(_TINY)
    return loaded(spectrum.covariances(weights / weights.sum(axis=2, keepdims=True)), ROUNDING)


def speech_covariance(
    spectrum: Spectrum, mask: np.ndarray, frames: slice = slice(None)
) -> np.ndarray:
    """The mean of x xᴴ less the noise's (Eq. 5), over some frames. It is indefinite."""
    noise = 1 - mask[:, frames] + np.float32(_TINY)
    weights = 1 / noise.shape[1] - noise / noise.sum(axis=1, keepdims=True)
    return spectrum.covariances(weights[:, None], frames)[:, 0]


def steering_vector(covariance: np.ndarray) -> np.ndarray:
    """The principal eigenvector, (bins, n), of norm 1 and with its strongest element real."""
    vector = eigh(covariance)[1][..., 0]
    strongest = np.take_along_axis(vector, abs(vector).argmax(axis=-1)[..., None], -1)
    return vector * abs(strongest) / strongest


def outer(vector: np.ndarray) -> np.ndarray:
    return vector[..., :, None] * vector[..., None, :].conj()


def trace(matrices: np.ndarray) -> np.ndarray:
    """Shaped to divide the matrices by."""
    return np.einsum("...mm->...", matrices).real[..., None, None]


def loaded(matrices: np.ndarray, share: float) -> np.ndarray:
    """With the diagonal raised by a share of its mean."""
    n = matrices.shape[-1]
    return matrices + share / n * trace(matrices) * np.eye(n)
