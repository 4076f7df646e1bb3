"""Algebra on small complex matrices inside kernels, one matrix a lane.

Every argument is a view of an n × n scratch matrix, and no output may be an input.
"""

import numpy as np

from chime_bss.kernels.compiler import helper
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


def scratch(count: int, n: int) -> np.ndarray:
    return aligned(count, n, n, 2, BIN_LANES, dtype=np.float64)


@helper
def gather(stack: np.ndarray, first: int, out: np.ndarray) -> None:
    """Copy stack[first], stack[first + 1], ... into the lanes; the last repeats past the end."""
    for lane in range(BIN_LANES):
        matrix = stack[min(first + lane, len(stack) - 1)]
        for row in range(len(out)):
            for column in range(len(out)):
                out[row, column, 0, lane] = matrix[row, column].real
                out[row, column, 1, lane] = matrix[row, column].imag


@helper
def scatter(lanes: np.ndarray, first: int, stack: np.ndarray) -> None:
    for lane in range(min(BIN_LANES, len(stack) - first)):
        matrix = stack[first + lane]
        for row in range(len(lanes)):
            for column in range(len(lanes)):
                matrix[row, column] = complex(
                    lanes[row, column, 0, lane], lanes[row, column, 1, lane]
                )


@helper
def scatter_diagonal(lanes: np.ndarray, first: int, stack: np.ndarray) -> None:
    for lane in range(min(BIN_LANES, len(stack) - first)):
        for row in range(len(lanes)):
            stack[first + lane, row] = lanes[row, row, 0, lane]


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


@helper
def multiply(a: Vectors, b: Vectors, out: Vectors, n: int) -> None:
    for row in range(n):
        for column in range(n):
            value = a[row, 0] * b[0, column]
            for k in range(1, n):
                value += a[row, k] * b[k, column]
            out[row, column] = value


@helper
def multiply_hermitian(a: Vectors, b: Vectors, out: Vectors, n: int) -> None:
    """a bᴴ, where that is known to be Hermitian."""
    for row in range(n):
        for column in range(row + 1):
            value = a[row, 0] * conjugate(b[column, 0])
            for k in range(1, n):
                value += a[row, k] * conjugate(b[column, k])
            out[row, column], out[column, row] = value, conjugate(value)


@helper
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


@helper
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
