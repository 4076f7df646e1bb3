"""A model with any number of full-rank sources: y has the covariance X̂ = Σ_l λ_l H_l.

X̂ is inverted at every point, with frames as the lanes.
"""

from typing import Annotated, NamedTuple, Self

import numpy as np

from chime_bss.kernels import algebra
from chime_bss.kernels import matrices as small
from chime_bss.kernels.basis import Basis
from chime_bss.kernels.compiler import inlined, kernel, routine
from chime_bss.kernels.factors import Factors, block_power, updater
from chime_bss.kernels.lanes import (
    BIN_LANES,
    FRAME_LANES,
    Vectors,
    aligned,
    complex_vectors,
    conjugate,
    log,
    maximum,
    real,
    total,
    vectors,
    zero_like,
)
from chime_bss.kernels.spectrum import add_hermitian

# Keeps the pivots positive in float32 where one nearly rank-1 source drowns the others.
_LOADING = 2e-6


class Spatial(NamedTuple):
    """The sources' H, with room to use and update them."""

    lanes: Annotated[np.ndarray, "f8[:, :, :, :, :, ::1]"]  # (blocks, sources, n, n, 2, lanes)
    rounded: Annotated[np.ndarray, "c8[:, :, :, ::1]"]  # the same as (bins, sources, n, n)
    sums: Annotated[np.ndarray, algebra.LANES]
    # X̂⁻¹; X̂⁻¹ y and the pivots; and two running sums a source.
    work: Annotated[np.ndarray, "f4[:, :, :, :, ::1]"]

    @classmethod
    def of(cls, matrices: np.ndarray) -> Self:
        _, sources, n, _ = matrices.shape
        return cls(
            small.to_lanes(matrices),
            matrices.astype(np.complex64, order="C"),
            small.scratch(2 * sources, n, n),
            aligned(2 + 2 * sources, n, n, 2, FRAME_LANES),
        )


@routine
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


@inlined
def _weigh(planes: np.ndarray, spatial: Spatial, top: int, left: int, tile: np.ndarray) -> None:
    """tr(X̂⁻¹ X X̂⁻¹ H_l) and tr(X̂⁻¹ H_l)."""
    (_, sources, bins, frames), n, work = tile.shape, planes.shape[1], spatial.work
    negated, solution = complex_vectors(work[0]), complex_vectors(work[1, 0])
    above, below = vectors(tile[1]), vectors(tile[2])
    for i in range(bins):
        x, variances = complex_vectors(planes[top + i, :, :, left:]), vectors(tile[0, :, i])
        for frame in range(0, frames, FRAME_LANES):
            _solve(x, spatial.rounded[top + i], variances, frame, work)
            for source in range(sources):
                h = spatial.rounded[top + i, source]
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


_update_factors = updater(_weigh)


@kernel(Factors, Basis, Spatial)
def update_factors(factors: Factors, basis: Basis, spatial: Spatial) -> None:
    _update_factors(factors, basis.planes, spatial)


@kernel(Factors, Basis, Spatial, "UniTuple(f8, 3)")
def update_spatial(
    factors: Factors, basis: Basis, spatial: Spatial, settings: tuple[float, float, float]
) -> None:
    """Update H from Σ_j λ_l X̂⁻¹ and Σ_j λ_l X̂⁻¹ X X̂⁻¹."""
    (_, sources, n, _), work, counted = spatial.rounded.shape, spatial.work, vectors(factors.valid)
    negated, solution = complex_vectors(work[0]), complex_vectors(work[1, 0])
    running = complex_vectors(work[2:])
    for block in range(len(basis.matrices)):
        power, top = block_power(factors, block), block * BIN_LANES
        spatial.sums[:] = 0
        for lane in range(power.shape[1]):
            x, variances = complex_vectors(basis.planes[top + lane]), vectors(power[:, lane])
            for frame in range(0, power.shape[2], FRAME_LANES):
                _solve(x, spatial.rounded[top + lane], variances, frame, work)
                for row in range(n):
                    for column in range(row + 1):
                        entry = negated[row, column] * counted[frame]
                        outer = solution[row] * conjugate(solution[column])
                        for source in range(sources):
                            running[source, row, column] -= variances[source, frame] * entry
                            running[sources + source, row, column] += (
                                variances[source, frame] * outer
                            )
            for which in range(2 * sources):
                sums = spatial.sums[which, :, :, :, lane]
                for row in range(n):
                    for column in range(row + 1):
                        add_hermitian(sums, row, column, total(running[which, row, column]))
                        running[which, row, column] = 0.0
        lanes = spatial.lanes[block]
        algebra.update_covariances(lanes, spatial.sums, basis.matrices[block], settings, basis.work)
        for lane in range(power.shape[1]):
            for source in range(sources):
                small.read_lane(lanes[source], lane, spatial.rounded[top + lane, source])


@kernel(Factors, Basis, Spatial, "c8[:, :, ::1], f4[:, :, :, ::1]")
def evaluate(
    factors: Factors, basis: Basis, spatial: Spatial, rows: np.ndarray, images: np.ndarray
) -> float:
    """The cost Σ yᴴ X̂⁻¹ y + log det X̂.

    For the rows h_l of H_l given, (bins, any, n), `images` gets the Wiener estimates λ_l h_l X̂⁻¹ y.
    """
    (_, wanted, n), work = rows.shape, spatial.work
    solution, pivots = complex_vectors(work[1, 0]), vectors(work[1, 1])
    counted, out, result = vectors(factors.valid), complex_vectors(images), 0.0
    for block in range(len(basis.matrices)):
        power = block_power(factors, block)
        for lane in range(power.shape[1]):
            i, terms = block * BIN_LANES + lane, zero_like(counted[0])
            x, variances = complex_vectors(basis.planes[i]), vectors(power[:, lane])
            for frame in range(0, power.shape[2], FRAME_LANES):
                _solve(x, spatial.rounded[i], variances, frame, work)
                for m in range(n):
                    fit = real(conjugate(x[m, frame]) * solution[m])
                    terms += counted[frame] * (fit + log(pivots[m, 0]))
                    for source in range(wanted):
                        part = rows[i, source, m] * solution[m]
                        out[i, source, frame] += part * variances[source, frame]
            result += total(terms)
    return result
