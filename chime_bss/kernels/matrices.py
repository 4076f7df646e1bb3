"""Algebra on small complex matrices inside kernels, one matrix a lane.

Lanes are bins, and a block is as many bins as there are lanes. A matrix argument is a view of an
array (n, n, 2, lanes), and no output may be an input.
"""

import numpy as np

from chime_bss.kernels.compiler import helper, routine
from chime_bss.kernels.lanes import (
    BIN_LANES,
    Vectors,
    absolute,
    aligned,
    conjugate,
    greater,
    maximum,
    real,
    sqrt,
    squared,
    total,
    zero_like,
)

_MAX_SWEEPS = 20
# Off-diagonal entries this far under their diagonal ones, squared, vanish in float32.
_SETTLED = 1e-15


def scratch(*shape: int) -> np.ndarray:
    """Zero matrices, for a `shape` that ends in n, n."""
    return aligned(*shape, 2, BIN_LANES, dtype=np.float64)


def to_lanes(stack: np.ndarray) -> np.ndarray:
    """From complex (bins, ...) to (blocks, ..., 2, lanes). The last bin fills the spare lanes."""
    blocks = -(-len(stack) // BIN_LANES)
    rows = np.minimum(np.arange(blocks * BIN_LANES), len(stack) - 1).reshape(blocks, -1)
    lanes = scratch(blocks, *stack.shape[1:])
    by_bin = np.moveaxis(lanes, -1, 1)
    by_bin[..., 0], by_bin[..., 1] = stack.real[rows], stack.imag[rows]
    return lanes


def from_lanes(lanes: np.ndarray, bins: int) -> np.ndarray:
    by_bin = np.ascontiguousarray(np.moveaxis(lanes, -1, 1)).view(np.complex128)
    return by_bin.reshape(-1, *lanes.shape[1:-2])[:bins]


@helper
def read_lane(lanes: np.ndarray, lane: int, matrix: np.ndarray) -> None:
    """Copy one lane of an array of matrices into a complex matrix."""
    for row in range(len(matrix)):
        for column in range(len(matrix)):
            matrix[row, column] = complex(lanes[row, column, 0, lane], lanes[row, column, 1, lane])


@helper
def copy(a: Vectors, out: Vectors, n: int) -> None:
    for row in range(n):
        for column in range(n):
            out[row, column] = a[row, column]


@helper
def set_identity(a: Vectors, n: int) -> None:
    for row in range(n):
        for column in range(n):
            a[row, column] = 1.0 if row == column else 0.0


@helper
def adjoint(a: Vectors, out: Vectors, n: int) -> None:
    for row in range(n):
        for column in range(n):
            out[row, column] = conjugate(a[column, row])


@routine
def multiply(a: Vectors, b: Vectors, out: Vectors, n: int) -> None:
    for row in range(n):
        for column in range(n):
            value = a[row, 0] * b[0, column]
            for k in range(1, n):
                value += a[row, k] * b[k, column]
            out[row, column] = value


@routine
def multiply_hermitian(a: Vectors, b: Vectors, out: Vectors, n: int) -> None:
    """a bᴴ, where that is known to be Hermitian."""
    for row in range(n):
        for column in range(row + 1):
            value = a[row, 0] * conjugate(b[column, 0])
            for k in range(1, n):
                value += a[row, k] * conjugate(b[column, k])
            out[row, column], out[column, row] = value, conjugate(value)


@routine
def cholesky(a: Vectors, lower: Vectors, inverse: Vectors, n: int) -> None:
    """a = lower lowerᴴ, and the inverse of `lower`."""
    for row in range(n):
        for column in range(row + 1):
            value = a[row, column]
            for k in range(column):
                value -= lower[row, k] * conjugate(lower[column, k])
            if column < row:
                lower[row, column] = value * real(inverse[column, column])
                lower[column, row] = inverse[column, row] = 0.0
            else:
                pivot = sqrt(maximum(real(value), 1e-14 * real(a[row, row]) + 1e-100))
                lower[row, row], inverse[row, row] = pivot, 1.0 / pivot
        for column in range(row):
            value = zero_like(a[0, 0])
            for k in range(column, row):
                value -= lower[row, k] * inverse[k, column]
            inverse[row, column] = value * real(inverse[row, row])


@routine
def diagonalise(a: Vectors, basis: Vectors, n: int) -> None:
    """Rotate Hermitian `a` to its eigenvalues (Jacobi), and the columns of `basis` with it.

    From the identity, `basis` ends as the eigenvectors. A nearly diagonal matrix takes few sweeps.
    """
    for _ in range(_MAX_SWEEPS):
        rotated = False
        for p in range(1, n):
            for q in range(p):
                entry, upper, lower = a[q, p], real(a[q, q]), real(a[p, p])
                size = squared(entry)
                if total(greater(size, _SETTLED * absolute(upper * lower))) == 0:
                    continue
                rotated = True
                gap = 0.5 * (lower - upper)
                sign = 1.0 - 2.0 * greater(0.0, gap)
                # tan θ / |entry|, which stays finite as the entry vanishes.
                slope = sign / (absolute(gap) + sqrt(gap * gap + size) + 1e-150)
                shift = slope * size
                cosine = 1.0 / sqrt(1.0 + slope * shift)
                sine = entry * (slope * cosine)
                for k in range(n):
                    one, other = basis[k, q], basis[k, p]
                    basis[k, q] = cosine * one - conjugate(sine) * other
                    basis[k, p] = sine * one + cosine * other
                    if k != p and k != q:
                        one, other = a[k, q], a[k, p]
                        one, other = (
                            cosine * one - conjugate(sine) * other,
                            sine * one + cosine * other,
                        )
                        a[k, q], a[q, k] = one, conjugate(one)
                        a[k, p], a[p, k] = other, conjugate(other)
                a[q, q], a[p, p] = upper - shift, lower + shift
                a[q, p] = a[p, q] = 0.0
        if not rotated:
            return
