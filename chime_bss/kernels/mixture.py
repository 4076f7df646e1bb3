"""EM for a mixture of two complex Gaussians in each bin, speech and noise.

x ~ N(0, σ R), with a covariance R for each bin and class, and a power σ for each point and class.
"""

import math

import numpy as np

from chime_bss.kernels.algebra import ROUNDING
from chime_bss.kernels.basis import Basis, diagonalise
from chime_bss.kernels.compiler import helper, kernel
from chime_bss.kernels.lanes import (
    BIN_LANES,
    FRAME_LANES,
    Value,
    Vectors,
    complex_vectors,
    maximum,
    minimum,
    real,
    squared,
    vectors,
    zero_like,
)
from chime_bss.kernels.spectrum import add_covariances

# Neither class is ever empty in float32.
_LONGEST_ODDS = math.exp(15)


@kernel(Basis, "f4[:, ::1], f4[:, ::1], f4[::1]")
def step(basis: Basis, precisions: np.ndarray, mask: np.ndarray, prior: np.ndarray) -> None:
    """Fit both classes to the speech's `mask`, (bins, frames), and replace it by their posterior.

    In the basis, the noise's R is I and the speech's R⁻¹ is diag(`precisions`), (bins, n).
    `prior` is each frame's odds against speech.
    """
    (bins, n), frames = precisions.shape, mask.shape[1]
    weights, share, odds = basis.rows[0], vectors(mask), vectors(prior)
    for block in range(len(basis.matrices)):
        top = block * BIN_LANES
        bottom = min(top + BIN_LANES, bins)
        basis.sums[:2] = 0
        for i in range(top, bottom):
            y, out = complex_vectors(basis.planes[i]), vectors(weights)
            for frame in range(0, frames, FRAME_LANES):
                speech, noise = _powers(y, precisions[i], frame)
                out[0, frame] = share[i, frame] / speech
                out[1, frame] = (1.0 - share[i, frame]) / noise
            add_covariances(basis.planes[i], weights, basis.sums[:, :, :, :, i - top])
        for which in range(2):
            _level(complex_vectors(basis.sums[which]), n)
        diagonalise(basis, block, basis.sums, precisions[top:])
        for i in range(top, bottom):
            _invert(precisions[i])
            y = complex_vectors(basis.planes[i])
            for frame in range(0, frames, FRAME_LANES):
                speech, noise = _powers(y, precisions[i], frame)
                against, ratio = odds[frame], speech / noise
                for _ in range(n):
                    against *= ratio
                against = minimum(maximum(against, 1 / _LONGEST_ODDS), _LONGEST_ODDS)
                share[i, frame] = 1.0 / (1.0 + against)


@helper
def _powers(y: Vectors, precisions: np.ndarray, frame: int) -> tuple[Value, Value]:
    speech = noise = zero_like(real(y[0, 0])) + 1e-30
    for m in range(len(precisions)):
        power = squared(y[m, frame])
        speech += precisions[m] * power
        noise += power
    return speech, noise


@helper
def _level(covariance: Vectors, n: int) -> None:
    """Bring the diagonal's mean to 1, and make the matrix definite."""
    trace = zero_like(real(covariance[0, 0])) + 1e-100
    for m in range(n):
        trace += real(covariance[m, m])
    scale = n / trace
    for row in range(n):
        for column in range(n):
            covariance[row, column] *= scale
        covariance[row, row] += ROUNDING


@helper
def _invert(variances: np.ndarray) -> None:
    """To determinant 1, with which the likelihood depends on the class through σ alone."""
    determinant = 1.0
    for variance in variances:
        determinant *= variance
    scale = determinant ** (1 / len(variances))
    for m in range(len(variances)):
        variances[m] = scale / variances[m]
