"""Random spectra and matrices, at sizes that fill no whole number of lanes."""

import numpy as np

from chime_bss.kernels.spectrum import Spectrum
from tests.kernels.twins import hermitian, trace


def gaussian(rng, *shape):
    return rng.normal(size=(*shape, 2)) @ [1, 1j]


def covariances(rng, *shape):
    """Positive definite with trace 1, (*shape, n) for a `shape` that ends in n."""
    roots = gaussian(rng, *shape, shape[-1] + 2)
    matrices = roots @ hermitian(roots)
    return matrices / trace(matrices)[..., None, None]


def mixture(rng, channels, bins=21, frames=75):
    """Sources that swell and fade, as a Spectrum and as an array; each bin has the power 1."""
    sources = gaussian(rng, bins, channels + 1, frames) * rng.gamma(1, size=(channels + 1, frames))
    x = gaussian(rng, bins, channels, channels + 1) @ sources
    x /= np.sqrt((abs(x) ** 2).mean(axis=(1, 2), keepdims=True))
    return Spectrum.of(x), x


def assert_close(actual, expected, tolerance=1e-3):
    """Within a share of each bin's largest value."""
    assert actual.shape == expected.shape
    error, size = (abs(a).reshape(len(a), -1).max(axis=1) for a in (actual - expected, expected))
    assert (error / size).max() < tolerance
