"""Decompositions and spatial updates of small matrices, a block of bins at a time.

The routines take arrays (n, n, 2, lanes), and `work`, which has room for `WORK` of them.
"""

import numpy as np

from chime_bss.kernels import matrices as small
from chime_bss.kernels.compiler import kernel, routine
from chime_bss.kernels.lanes import (
    complex_vectors,
    conjugate,
    greater,
    maximum,
    minimum,
    real,
    sqrt,
    squared,
    zero_like,
)

WORK = 7
LANES = "f8[:, :, :, :, ::1]"
# The relative error of a float32 sum. A covariance is raised by this much to stay definite.
ROUNDING = 1e-6


def eigh(stack: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Falling eigenvalues and their eigenvectors (columns) of Hermitian (bins, n, n)."""
    _, vectors, values = diagonalise(stack, np.broadcast_to(np.eye(stack.shape[1]), stack.shape))
    return values, vectors


def diagonalise(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """G, G⁻¹ and falling d with G one Gᴴ = diag(d) and G other Gᴴ = I, for stacks (bins, n, n).

    Both are Hermitian, and `other` is positive definite.
    """
    bins, n, _ = one.shape
    diagonal, work = small.to_lanes(one), small.scratch(WORK, n, n)
    steps = small.scratch(len(diagonal), 2, n, n)
    _diagonalise(diagonal, small.to_lanes(other), steps, work)
    values = np.einsum("bmml->blm", diagonal[..., 0, :]).reshape(-1, n)[:bins]
    forward, backward = small.from_lanes(steps, bins).swapaxes(0, 1)
    rows, order = np.arange(bins)[:, None], (-values).argsort(axis=1)
    return forward[rows, order], backward[rows, :, order].swapaxes(1, 2), values[rows, order]


@kernel(f"{LANES}, {LANES}, f8[:, :, :, :, :, ::1], {LANES}")
def _diagonalise(one: np.ndarray, other: np.ndarray, steps: np.ndarray, work: np.ndarray) -> None:
    for block in range(len(one)):
        diagonalise_pair(one[block], other[block], steps[block], work)


@routine
def diagonalise_pair(
    one: np.ndarray, other: np.ndarray, step: np.ndarray, work: np.ndarray
) -> None:
    """Put G and G⁻¹ in `step`, such that G other Gᴴ = I, and make `one` the diagonal G one Gᴴ."""
    n, a = len(one), complex_vectors(one)
    lower, inverse = complex_vectors(work[0]), complex_vectors(work[1])
    basis, spare = complex_vectors(work[2]), complex_vectors(work[3])
    small.cholesky(complex_vectors(other), lower, inverse, n)
    small.multiply(inverse, a, spare, n)
    small.multiply_hermitian(spare, inverse, a, n)
    small.set_identity(basis, n)
    small.diagonalise(a, basis, n)
    small.adjoint(basis, spare, n)
    small.multiply(spare, inverse, complex_vectors(step[0]), n)
    small.multiply(lower, basis, complex_vectors(step[1]), n)


@routine
def project_iteratively(covariances: np.ndarray, step: np.ndarray, work: np.ndarray) -> None:
    """One round of iterative projection from the identity: put W and W⁻¹ in `step`.

    `covariances` is V: one weighted covariance for each output.
    """
    n = len(covariances)
    demixing, mixing = complex_vectors(step[0]), complex_vectors(step[1])
    lower, inverse = complex_vectors(work[0]), complex_vectors(work[1])
    whitened = complex_vectors(work[2, 0])
    small.set_identity(mixing, n)
    for source in range(n):
        v = complex_vectors(covariances[source])
        for m in range(n):
            v[m, m] = v[m, m] * (1.0 + ROUNDING)
        small.cholesky(v, lower, inverse, n)
        # (W V)⁻¹ u is V⁻¹ a for the source's column a of W⁻¹, and wᴴ V w is aᴴ V⁻¹ a.
        norm = zero_like(real(v[0, 0]))
        for row in range(n):
            value = zero_like(v[0, 0])
            for k in range(row + 1):
                value += inverse[row, k] * mixing[k, source]
            whitened[row] = value
            norm += squared(value)
        scale = 1.0 / sqrt(norm)
        for column in range(n):
            value = zero_like(v[0, 0])
            for k in range(column, n):
                value += conjugate(whitened[k]) * inverse[k, column]
            demixing[source, column] = value * scale
        # One row of W changed, so W⁻¹ follows by Sherman and Morrison's formula.
        for row in range(n):
            mixing[row, source] = mixing[row, source] * scale
        for column in range(n):
            if column != source:
                value = zero_like(v[0, 0])
                for k in range(n):
                    value += demixing[source, k] * mixing[k, column]
                for row in range(n):
                    mixing[row, column] = mixing[row, column] - mixing[row, source] * value


@routine
def update_covariances(
    spatial: np.ndarray,
    sums: np.ndarray,
    basis: np.ndarray,
    settings: tuple[float, float, float],
    work: np.ndarray,
) -> None:
    """Update each source's H in `spatial`, and return it to trace 1.

    It solves H A H = H' C H', where `sums` has every source's A, then every source's C. `settings`
    are α, μ and the diagonal loading: the share α of H' is kept where the solution is nearly of
    rank one (μ). All is given for y = Q x, with Q and Q⁻¹ in `basis`, but the trace and the
    loading are those of the microphones' basis.
    """
    (sources, n), (alpha, mu, loading) = spatial.shape[:2], settings
    a, b, vectors = complex_vectors(work[0]), complex_vectors(work[1]), complex_vectors(work[2])
    lower, inverse = complex_vectors(work[3]), complex_vectors(work[4])
    identity, metric = complex_vectors(work[5]), complex_vectors(work[6])
    small.multiply_hermitian(complex_vectors(basis[0]), complex_vectors(basis[0]), identity, n)
    small.adjoint(complex_vectors(basis[1]), b, n)
    small.multiply_hermitian(b, b, metric, n)
    for source in range(sources):
        h = complex_vectors(spatial[source])
        # With A = L Lᴴ the solution is L⁻ᴴ (Lᴴ B L)^½ L⁻¹.
        small.cholesky(complex_vectors(sums[source]), lower, inverse, n)
        small.adjoint(lower, a, n)
        small.multiply(a, h, b, n)
        small.multiply(b, complex_vectors(sums[sources + source]), lower, n)
        small.multiply_hermitian(lower, b, a, n)
        small.adjoint(inverse, vectors, n)
        small.diagonalise(a, vectors, n)
        largest = second = zero_like(real(a[0, 0]))
        for m in range(n):
            root = sqrt(maximum(real(a[m, m]), 0.0))
            largest, second = maximum(root, largest), maximum(second, minimum(root, largest))
            for row in range(n):
                b[row, m] = vectors[row, m] * root
        small.multiply_hermitian(b, vectors, a, n)
        kept = alpha * greater(mu * largest, second)
        trace = zero_like(kept)
        for row in range(n):
            for column in range(n):
                h[row, column] = kept * h[row, column] + (1.0 - kept) * a[row, column]
                trace += real(h[row, column] * metric[column, row])
        scale = 1.0 / ((1.0 + loading) * maximum(trace, 1e-100))
        share = loading / (n * (1.0 + loading))
        for row in range(n):
            for column in range(n):
                h[row, column] = scale * h[row, column] + share * identity[row, column]
