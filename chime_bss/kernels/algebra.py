"""Decompositions and updates of stacks of small matrices, (bins, n, n) complex128."""

import numpy as np

from chime_bss.kernels import matrices as small
from chime_bss.kernels.compiler import kernel
from chime_bss.kernels.lanes import (
    BIN_LANES,
    complex_vectors,
    conjugate,
    greater,
    maximum,
    real,
    sqrt,
    squared,
    zero_like,
)

_STACK = "c16[:, :, :]"
_STACKS = "c16[:, :, :, :]"
_SCRATCH = "f8[:, :, :, :, ::1]"


def eigh(stack: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rising eigenvalues and their eigenvectors (columns) of Hermitian (..., n, n)."""
    n = stack.shape[-1]
    flat = np.array(stack, np.complex128).reshape(-1, n, n)
    values = np.empty((len(flat), n))
    _eigh(flat, values, small.scratch(2, n))
    order = values.argsort(axis=1)
    return (
        np.take_along_axis(values, order, 1).reshape(stack.shape[:-1]),
        np.take_along_axis(flat, order[:, None], 2).reshape(stack.shape),
    )


def diagonalise_pair(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, ...]:
    """G, G⁻¹ and d with G one Gᴴ = diag(d) and G other Gᴴ = I, for positive definite matrices."""
    forward, backward = np.empty(one.shape, np.complex128), np.empty(one.shape, np.complex128)
    values = np.empty(one.shape[:2])
    _diagonalise_pair(one, other, forward, backward, values, small.scratch(5, one.shape[-1]))
    return forward, backward, values


def diagonalise_sorted(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, ...]:
    """`diagonalise_pair`, with the largest d first."""
    forward, backward, values = diagonalise_pair(one, other)
    bins, order = np.arange(len(values))[:, None], (-values).argsort(axis=1)
    return forward[bins, order], backward[bins, :, order].swapaxes(1, 2), values[bins, order]


def multiply(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """left @ right, which NumPy would compute with a BLAS call a matrix."""
    out = np.empty(left.shape, np.complex128)
    _multiply(left, right, out, small.scratch(3, left.shape[-1]))
    return out


def project_iteratively(covariances: np.ndarray, loading: float) -> tuple[np.ndarray, np.ndarray]:
    """One round of iterative projection from the identity: the demixing matrices and inverses.

    `covariances` is V, (bins, n, n, n): one weighted covariance an output. Their diagonals are
    raised by the fraction `loading`.
    """
    bins, n = covariances.shape[:2]
    forward, backward = np.empty((2, bins, n, n), np.complex128)
    _project_iteratively(covariances, loading, forward, backward, small.scratch(6, n))
    return forward, backward


def update_covariances(
    spatial: np.ndarray,
    precisions: np.ndarray,
    scatters: np.ndarray,
    bases: tuple[np.ndarray, np.ndarray],
    alpha: float,
    mu: float,
    loading: float,
) -> None:
    """Update each H of `spatial`, (bins, sources, n, n), in place, and return it to trace 1.

    It solves H A H = H' C H' for A in `precisions` and C in `scatters`, and keeps the share α of H'
    where the solution is nearly of rank one (μ). All are given in the basis y = Q x, and `bases` is
    (Q, Q⁻¹): the trace and the diagonal loading are those of the microphones' basis.
    """
    work = small.scratch(8, spatial.shape[-1])
    _update_covariances(spatial, precisions, scatters, *bases, alpha, mu, loading, work)


@kernel(f"{_STACK}, f8[:, ::1], {_SCRATCH}")
def _eigh(stack: np.ndarray, values: np.ndarray, work: np.ndarray) -> None:
    n = stack.shape[1]
    for first in range(0, len(stack), BIN_LANES):
        small.gather(stack, first, work[0])
        small.set_identity(complex_vectors(work[1]), n)
        small.diagonalise(complex_vectors(work[0]), complex_vectors(work[1]), n)
        small.scatter_diagonal(work[0], first, values)
        small.scatter(work[1], first, stack)


@kernel(f"{_STACK}, {_STACK}, {_STACK}, {_STACK}, f8[:, ::1], {_SCRATCH}")
def _diagonalise_pair(
    one: np.ndarray,
    other: np.ndarray,
    forward: np.ndarray,
    backward: np.ndarray,
    values: np.ndarray,
    work: np.ndarray,
) -> None:
    n = one.shape[1]
    a, lower, inverse = complex_vectors(work[0]), complex_vectors(work[1]), complex_vectors(work[2])
    basis, spare = complex_vectors(work[3]), complex_vectors(work[4])
    for first in range(0, len(one), BIN_LANES):
        small.gather(other, first, work[0])
        small.cholesky(a, lower, inverse, n)
        small.gather(one, first, work[0])
        small.multiply(inverse, a, spare, n)
        small.multiply_hermitian(spare, inverse, a, n)
        small.set_identity(basis, n)
        small.diagonalise(a, basis, n)
        small.scatter_diagonal(work[0], first, values)
        small.multiply(lower, basis, a, n)
        small.scatter(work[0], first, backward)
        small.adjoint(basis, spare, n)
        small.multiply(spare, inverse, a, n)
        small.scatter(work[0], first, forward)


@kernel(f"{_STACK}, {_STACK}, {_STACK}, {_SCRATCH}")
def _multiply(left: np.ndarray, right: np.ndarray, out: np.ndarray, work: np.ndarray) -> None:
    a, b, c = complex_vectors(work[0]), complex_vectors(work[1]), complex_vectors(work[2])
    for first in range(0, len(left), BIN_LANES):
        small.gather(left, first, work[0])
        small.gather(right, first, work[1])
        small.multiply(a, b, c, left.shape[1])
        small.scatter(work[2], first, out)


@kernel(f"{_STACKS}, f8, {_STACK}, {_STACK}, {_SCRATCH}")
def _project_iteratively(
    covariances: np.ndarray,
    loading: float,
    forward: np.ndarray,
    backward: np.ndarray,
    work: np.ndarray,
) -> None:
    n = covariances.shape[1]
    demixing, mixing = complex_vectors(work[0]), complex_vectors(work[1])
    v, lower, inverse = complex_vectors(work[2]), complex_vectors(work[3]), complex_vectors(work[4])
    whitened = complex_vectors(work[5, 0])
    for first in range(0, len(covariances), BIN_LANES):
        small.set_identity(mixing, n)
        for source in range(n):
            small.gather(covariances[:, source], first, work[2])
            for m in range(n):
                v[m, m] = v[m, m] * (1.0 + loading)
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
        small.scatter(work[0], first, forward)
        small.scatter(work[1], first, backward)


@kernel(f"{_STACKS}, {_STACKS}, {_STACKS}, {_STACK}, {_STACK}, f8, f8, f8, {_SCRATCH}")
def _update_covariances(
    spatial: np.ndarray,
    precisions: np.ndarray,
    scatters: np.ndarray,
    forward: np.ndarray,
    backward: np.ndarray,
    alpha: float,
    mu: float,
    loading: float,
    work: np.ndarray,
) -> None:
    bins, sources, n, _ = spatial.shape
    a, b, old = complex_vectors(work[0]), complex_vectors(work[1]), complex_vectors(work[2])
    lower, inverse, basis = (
        complex_vectors(work[3]),
        complex_vectors(work[4]),
        complex_vectors(work[5]),
    )
    identity, metric = complex_vectors(work[6]), complex_vectors(work[7])
    for first in range(0, bins, BIN_LANES):
        small.gather(forward, first, work[0])
        small.multiply_hermitian(a, a, identity, n)
        small.gather(backward, first, work[0])
        small.adjoint(a, b, n)
        small.multiply_hermitian(b, b, metric, n)
        for source in range(sources):
            # With A = L Lᴴ the solution is L⁻ᴴ (Lᴴ B L)^½ L⁻¹.
            small.gather(precisions[:, source], first, work[0])
            small.cholesky(a, lower, inverse, n)
            small.gather(spatial[:, source], first, work[2])
            small.adjoint(lower, a, n)
            small.multiply(a, old, b, n)
            small.gather(scatters[:, source], first, work[0])
            small.multiply(b, a, lower, n)
            small.multiply_hermitian(lower, b, a, n)
            small.adjoint(inverse, basis, n)
            small.diagonalise(a, basis, n)
            largest = second = zero_like(real(a[0, 0]))
            for m in range(n):
                root = sqrt(maximum(real(a[m, m]), 0.0))
                second = maximum(second, -maximum(-root, -largest))
                largest = maximum(root, largest)
                for row in range(n):
                    b[row, m] = basis[row, m] * root
            small.multiply_hermitian(b, basis, a, n)
            kept = alpha * greater(mu * largest, second)
            trace = zero_like(kept)
            for row in range(n):
                for column in range(n):
                    value = kept * old[row, column] + (1.0 - kept) * a[row, column]
                    a[row, column] = value
                    trace += real(value * metric[column, row])
            scale = 1.0 / ((1.0 + loading) * maximum(trace, 1e-100))
            share = loading / (n * (1.0 + loading))
            for row in range(n):
                for column in range(n):
                    a[row, column] = scale * a[row, column] + share * identity[row, column]
            small.scatter(work[0], first, spatial[:, source])
