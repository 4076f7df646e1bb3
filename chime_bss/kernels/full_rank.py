"""The sums of a model with any number of full-rank sources: x has the covariance X̂ = Σ_l λ_l H_l.

The arguments are those of `diagonal`, with `spatial` (H, (bins, sources, n, n)) for the gains.
X̂ is inverted at every point, with frames as the lanes.
"""

import numpy as np

from chime_bss.kernels.compiler import helper, kernel
from chime_bss.kernels.lanes import (
    FRAME_LANES,
    Vectors,
    aligned,
    complex_vectors,
    conjugate,
    log,
    maximum,
    real,
    squared,
    total,
    vectors,
    zero_like,
)
from chime_bss.kernels.spectrum import add_hermitian

_TILE = "f4[:, :, :, :], c8[:, :, :, ::1], f4[:, :, :], f4[:, :, :, :, ::1]"
# Keeps the pivots positive in float32 where one nearly rank-1 source drowns the others.
_LOADING = 2e-6


def scratch(sources: int, channels: int) -> np.ndarray:
    """Room for X̂⁻¹; for X̂⁻¹ x and the pivots; and for two running sums a source."""
    return aligned(2 + 2 * sources, channels, channels, 2, FRAME_LANES)


@helper
def _solve(x: Vectors, spatial: np.ndarray, power: Vectors, frame: int, work: np.ndarray) -> None:
    """Put the lower half of -X̂⁻¹ in work[0], X̂⁻¹ x in work[1, 0] and the pivots in work[1, 1]."""
    sources, n, _ = spatial.shape
    a, solution, pivots = complex_vectors(work[0]), complex_vectors(work[1, 0]), vectors(work[1, 1])
    for row in range(n):
        for column in range(row + 1):
            value = spatial[0, row, column] * power[0, frame]
            for source in range(1, sources):
                value += spatial[source, row, column] * power[source, frame]
            a[row, column] = value
        pivots[row, 0] = _LOADING * real(a[row, row])
    # Gauss-Jordan sweeps, which keep the matrix Hermitian. `solution` holds the pivot's column.
    for k in range(n):
        pivot = maximum(real(a[k, k]), 0.0) + pivots[k, 0]
        pivots[k, 0], reciprocal = pivot, 1.0 / pivot
        for row in range(n):
            if row != k:
                entry = a[row, k] if row > k else conjugate(a[k, row])
                solution[row] = entry
                entry *= reciprocal
                for column in range(row + 1):
                    if column != k:
                        a[row, column] -= entry * conjugate(solution[column])
                if row > k:
                    a[row, k] = entry
                else:
                    a[k, row] = conjugate(entry)
        a[k, k] = -reciprocal
    for row in range(n):
        value = -real(a[row, row]) * x[row, frame]
        for column in range(row):
            value -= a[row, column] * x[column, frame]
        for column in range(row + 1, n):
            value -= conjugate(a[column, row]) * x[column, frame]
        solution[row] = value


@kernel(f"{_TILE}, f4[:, :, :], f4[:, :, :]")
def weigh(
    planes: np.ndarray,
    spatial: np.ndarray,
    power: np.ndarray,
    work: np.ndarray,
    numerator: np.ndarray,
    denominator: np.ndarray,
) -> None:
    """The source model's weights, tr(X̂⁻¹ X X̂⁻¹ H_l) and tr(X̂⁻¹ H_l)."""
    bins, sources, n, _ = spatial.shape
    negated, solution = complex_vectors(work[0]), complex_vectors(work[1, 0])
    above, below = vectors(numerator), vectors(denominator)
    for i in range(bins):
        x, variances = complex_vectors(planes[i]), vectors(power[:, i])
        for frame in range(0, power.shape[2], FRAME_LANES):
            _solve(x, spatial[i], variances, frame, work)
            for source in range(sources):
                h = spatial[i, source]
                fit = trace = zero_like(variances[0, 0])
                for row in range(n):
                    diagonal = np.float32(0.5) * h[row, row].real
                    half = diagonal * solution[row]
                    trace -= diagonal * real(negated[row, row])
                    for column in range(row):
                        half += h[row, column] * solution[column]
                        trace -= real(h[row, column] * conjugate(negated[row, column]))
                    fit += real(half * conjugate(solution[row]))
                above[source, i, frame] = 2.0 * maximum(fit, 0.0)
                below[source, i, frame] = 2.0 * maximum(trace, 0.0)


@kernel(f"{_TILE}, f4[:], c16[:, :, :, ::1], c16[:, :, :, ::1]")
def add_spatial_sums(
    planes: np.ndarray,
    spatial: np.ndarray,
    power: np.ndarray,
    work: np.ndarray,
    valid: np.ndarray,
    precisions: np.ndarray,
    scatters: np.ndarray,
) -> None:
    """Add Σ_j λ_l X̂⁻¹ and Σ_j λ_l X̂⁻¹ X X̂⁻¹, each shaped like `spatial`."""
    bins, sources, n, _ = spatial.shape
    negated, solution = complex_vectors(work[0]), complex_vectors(work[1, 0])
    inverses, outers = complex_vectors(work[2:]), complex_vectors(work[2 + sources :])
    counted = vectors(valid)
    for i in range(bins):
        x, variances = complex_vectors(planes[i]), vectors(power[:, i])
        for frame in range(0, power.shape[2], FRAME_LANES):
            _solve(x, spatial[i], variances, frame, work)
            for row in range(n):
                for column in range(row + 1):
                    entry = negated[row, column] * counted[frame]
                    outer = solution[row] * conjugate(solution[column])
                    for source in range(sources):
                        inverses[source, row, column] -= variances[source, frame] * entry
                        outers[source, row, column] += variances[source, frame] * outer
        for source in range(sources):
            for row in range(n):
                for column in range(row + 1):
                    at = source, row, column
                    add_hermitian(precisions[i, source], row, column, total(inverses[at]))
                    add_hermitian(scatters[i, source], row, column, total(outers[at]))
                    inverses[at] = outers[at] = 0.0


@kernel(f"{_TILE}, f4[:]")
def cost(
    planes: np.ndarray, spatial: np.ndarray, power: np.ndarray, work: np.ndarray, valid: np.ndarray
) -> float:
    """Σ xᴴ X̂⁻¹ x + log det X̂."""
    solution, pivots = complex_vectors(work[1, 0]), vectors(work[1, 1])
    counted, result = vectors(valid), 0.0
    for i in range(len(spatial)):
        x, variances = complex_vectors(planes[i]), vectors(power[:, i])
        terms = zero_like(counted[0])
        for frame in range(0, power.shape[2], FRAME_LANES):
            _solve(x, spatial[i], variances, frame, work)
            for m in range(spatial.shape[2]):
                terms += counted[frame] * (
                    real(conjugate(x[m, frame]) * solution[m]) + log(pivots[m, 0])
                )
        result += total(terms)
    return result


@kernel(f"{_TILE}, c8[:, :, ::1], f4[:, :, :, :]")
def filter_images(
    planes: np.ndarray,
    spatial: np.ndarray,
    power: np.ndarray,
    work: np.ndarray,
    rows: np.ndarray,
    images: np.ndarray,
) -> None:
    """The Wiener estimates λ_l h_l X̂⁻¹ x, for one row h_l of each H_l, (bins, sources, n)."""
    bins, sources, n = rows.shape
    solution = complex_vectors(work[1, 0])
    for i in range(bins):
        x, out = complex_vectors(planes[i]), complex_vectors(images[i])
        variances = vectors(power[:, i])
        for frame in range(0, power.shape[2], FRAME_LANES):
            _solve(x, spatial[i], variances, frame, work)
            for source in range(sources):
                for m in range(n):
                    out[source, frame] += (
                        rows[i, source, m] * solution[m] * variances[source, frame]
                    )
