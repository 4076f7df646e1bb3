"""The kernels that all stages share, beside NumPy and SciPy."""

import numpy as np
import pytest
import scipy.linalg

from chime_bss.kernels import algebra
from chime_bss.kernels.spectrum import Spectrum
from tests.kernels.support import assert_close, covariances, gaussian
from tests.kernels.twins import hermitian


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("n", [1, 2, 5, 16])
def test_two_matrices_are_diagonalised_together(rng, n):
    one, other = covariances(rng, 21, n) - covariances(rng, 21, n) / 2, covariances(rng, 21, n)
    forward, backward, values = algebra.diagonalise(one, other)
    expected = [scipy.linalg.eigvalsh(*pair)[::-1] for pair in zip(one, other, strict=True)]
    assert_close(values, np.array(expected), 1e-6)
    assert_close(backward @ (values[..., None] * hermitian(backward)), one, 1e-6)
    assert_close(backward @ hermitian(backward), other, 1e-6)
    assert_close(forward, np.linalg.inv(backward), 1e-6)


@pytest.mark.parametrize("scale", [0, 1e-30, 1, 1e30])
def test_eigenvectors_of_singular_matrices_at_any_scale(rng, scale):
    root = gaussian(rng, 5, 4, 1)
    matrices = scale * root @ hermitian(root)
    values, vectors = algebra.eigh(matrices)
    assert np.allclose(hermitian(vectors) @ vectors, np.eye(4))
    assert np.allclose(matrices @ vectors, vectors * values[:, None], atol=1e-6 * scale)


@pytest.mark.parametrize("frames", [1, 75, 1100])
def test_projection_and_power(rng, frames):
    x, matrices = gaussian(rng, 21, 5, frames), gaussian(rng, 21, 3, 5)
    spectrum = Spectrum.of(x)
    assert_close(spectrum.project(matrices).array(), matrices @ x, 1e-5)
    assert_close(spectrum.power(), abs(x) ** 2, 1e-5)
    assert_close(spectrum.bin_power, (abs(x) ** 2).mean(axis=(1, 2)), 1e-5)


@pytest.mark.parametrize("frames", [slice(None), slice(37, 38), slice(45, 1000)])
def test_weighted_covariances(rng, frames):
    x = gaussian(rng, 21, 5, 1100)
    part = x[..., frames]
    weights = rng.random((21, 3, part.shape[2]))
    expected = np.einsum("icj,imj,inj->icmn", weights, part, part.conj())
    assert_close(Spectrum.of(x).covariances(weights, frames), expected, 1e-5)


def test_a_wrong_shape_never_reaches_a_kernel(rng):
    spectrum = Spectrum.of(gaussian(rng, 21, 5, 75))
    with pytest.raises(ValueError, match="shape"):
        spectrum.project(gaussian(rng, 21, 3, 4))
    with pytest.raises(ValueError, match="shape"):
        spectrum.covariances(np.ones((21, 1, 74)))
