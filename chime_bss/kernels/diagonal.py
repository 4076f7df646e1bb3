"""Models whose sources are all diagonal in one basis: y_m has the variance g_m = Σ_l λ_l d_lm.

`gains` is d, (bins, sources, channels).
"""

import numpy as np

from chime_bss.kernels import algebra
from chime_bss.kernels.basis import Basis, diagonalise, project_iteratively
from chime_bss.kernels.compiler import helper, inlined, kernel
from chime_bss.kernels.factors import Factors, block_power, rescaled, updater
from chime_bss.kernels.lanes import (
    BIN_LANES,
    FRAME_LANES,
    Value,
    Vectors,
    complex_vectors,
    log,
    squared,
    total,
    vectors,
    zero_like,
)
from chime_bss.kernels.spectrum import add_covariances

_MODEL = Factors, Basis, "f4[:, :, ::1]"


@helper
def _variance(gains: np.ndarray, power: Vectors, m: int, frame: int) -> Value:
    value = gains[0, m] * power[0, frame] + gains[1, m] * power[1, frame]
    for source in range(2, len(gains)):
        value += gains[source, m] * power[source, frame]
    return value


@inlined
def _weigh(planes: np.ndarray, gains: np.ndarray, top: int, left: int, tile: np.ndarray) -> None:
    """Σ_m d_lm |y_m|² / g_m² and Σ_m d_lm / g_m."""
    _, sources, bins, frames = tile.shape
    for i in range(bins):
        y, d = complex_vectors(planes[top + i, :, :, left:]), gains[top + i]
        power, above, below = vectors(tile[0, :, i]), vectors(tile[1, :, i]), vectors(tile[2, :, i])
        # Two sources at a time, so that their four sums stay in registers.
        for one in range(0, sources, 2):
            other = min(one + 1, sources - 1)
            for frame in range(0, frames, FRAME_LANES):
                above_one = above_other = below_one = below_other = zero_like(power[0, 0])
                for m in range(planes.shape[1]):
                    precision = 1.0 / _variance(d, power, m, frame)
                    fit = squared(y[m, frame] * precision)
                    above_one += d[one, m] * fit
                    above_other += d[other, m] * fit
                    below_one += d[one, m] * precision
                    below_other += d[other, m] * precision
                above[one, frame], above[other, frame] = above_one, above_other
                below[one, frame], below[other, frame] = below_one, below_other


@inlined
def _weigh_separated(planes: np.ndarray, _: None, top: int, left: int, tile: np.ndarray) -> None:
    """The same where each output is one source, so that d is the identity."""
    _, sources, bins, frames = tile.shape
    y, out = complex_vectors(planes[top:, :, :, left:]), vectors(tile)
    for i in range(bins):
        for source in range(sources):
            for frame in range(0, frames, FRAME_LANES):
                precision = 1.0 / out[0, source, i, frame]
                out[1, source, i, frame] = squared(y[i, source, frame] * precision)
                out[2, source, i, frame] = precision


_update_factors, _update_separated = updater(_weigh), updater(_weigh_separated)


@kernel(*_MODEL)
def update_factors(factors: Factors, basis: Basis, gains: np.ndarray) -> None:
    _update_factors(factors, basis.planes, gains)


@kernel(Factors, Basis)
def update_separated_factors(factors: Factors, basis: Basis) -> None:
    _update_separated(factors, basis.planes, None)


@kernel(*_MODEL, "UniTuple(f8, 3)")
def update_two_covariances(
    factors: Factors, basis: Basis, gains: np.ndarray, settings: tuple[float, float, float]
) -> None:
    """Update both H from diag(Σ_j λ_l / g) and Σ_j λ_l (y/g)(y/g)ᴴ, and diagonalise them anew."""
    counted, scaled = vectors(factors.valid), complex_vectors(basis.rows)
    sums, spatial = basis.sums[:4], basis.sums[4:6]
    for block in range(len(basis.matrices)):
        power, top = block_power(factors, block), block * BIN_LANES
        basis.sums[:6] = 0
        for lane in range(power.shape[1]):
            y, d = complex_vectors(basis.planes[top + lane]), gains[top + lane]
            variances = vectors(power[:, lane])
            for m in range(len(basis.rows)):
                first = second = zero_like(counted[0])
                for frame in range(0, power.shape[2], FRAME_LANES):
                    precision = counted[frame] / _variance(d, variances, m, frame)
                    scaled[m, frame] = y[m, frame] * precision
                    first += variances[0, frame] * precision
                    second += variances[1, frame] * precision
                sums[0, m, m, 0, lane], sums[1, m, m, 0, lane] = total(first), total(second)
                spatial[0, m, m, 0, lane], spatial[1, m, m, 0, lane] = d[0, m], d[1, m]
            add_covariances(basis.rows, power[:, lane], sums[2:, :, :, :, lane])
        algebra.update_covariances(spatial, sums, basis.matrices[block], settings, basis.work)
        diagonalise(basis, block, spatial, gains[top:, 0])


@kernel(*_MODEL, "f8[:, :, ::1]")
def update_gains(factors: Factors, basis: Basis, gains: np.ndarray, sums: np.ndarray) -> None:
    """Update a d that all bins share, from Σ_ij λ_l |y_m|² / g_m² and Σ_ij λ_l / g_m.

    `sums` is zero, (2, sources, channels).
    """
    (_, sources, channels), counted, d = gains.shape, vectors(factors.valid), gains[0]
    for block in range(len(basis.matrices)):
        power, top = block_power(factors, block), block * BIN_LANES
        for lane in range(power.shape[1]):
            y, variances = complex_vectors(basis.planes[top + lane]), vectors(power[:, lane])
            for m in range(channels):
                for one in range(0, sources, 2):
                    other = min(one + 1, sources - 1)
                    above_one = above_other = below_one = below_other = zero_like(counted[0])
                    for frame in range(0, power.shape[2], FRAME_LANES):
                        precision = counted[frame] / _variance(d, variances, m, frame)
                        fit = squared(y[m, frame] * precision)
                        above_one += variances[one, frame] * fit
                        above_other += variances[other, frame] * fit
                        below_one += variances[one, frame] * precision
                        below_other += variances[other, frame] * precision
                    sums[0, one, m] += total(above_one)
                    sums[1, one, m] += total(below_one)
                    if other != one:
                        sums[0, other, m] += total(above_other)
                        sums[1, other, m] += total(below_other)
    for source in range(sources):
        for m in range(channels):
            gains[:, source, m] = rescaled(d[source, m], sums[0, source, m], sums[1, source, m])


@kernel(*_MODEL)
def update_demixing(factors: Factors, basis: Basis, gains: np.ndarray) -> None:
    """Iterative projection, from each output's mean of y yᴴ / g_m."""
    weights, share = basis.rows[:, 0], 1 / basis.frames
    for block in range(len(basis.matrices)):
        power, top = block_power(factors, block), block * BIN_LANES
        basis.sums[:] = 0
        for lane in range(power.shape[1]):
            d, variances, out = gains[top + lane], vectors(power[:, lane]), vectors(weights)
            for m in range(len(weights)):
                for frame in range(0, power.shape[2], FRAME_LANES):
                    out[m, frame] = share / _variance(d, variances, m, frame)
            add_covariances(basis.planes[top + lane], weights, basis.sums[:, :, :, :, lane])
        project_iteratively(basis, block)


@kernel(*_MODEL)
def cost(factors: Factors, basis: Basis, gains: np.ndarray) -> float:
    """Σ |y_m|² / g_m + log g_m."""
    counted, result = vectors(factors.valid), 0.0
    for block in range(len(basis.matrices)):
        power = block_power(factors, block)
        for lane in range(power.shape[1]):
            i, terms = block * BIN_LANES + lane, zero_like(counted[0])
            y, variances = complex_vectors(basis.planes[i]), vectors(power[:, lane])
            for m in range(gains.shape[2]):
                for frame in range(0, power.shape[2], FRAME_LANES):
                    variance = _variance(gains[i], variances, m, frame)
                    terms += counted[frame] * (squared(y[m, frame]) / variance + log(variance))
            result += total(terms)
    return result


@kernel(*_MODEL, "c8[:, ::1], f4[:, :, :, ::1]")
def filter_images(
    factors: Factors, basis: Basis, gains: np.ndarray, mixing: np.ndarray, images: np.ndarray
) -> None:
    """Add the Wiener estimates Σ_m a_m λ_l d_lm y_m / g_m to `images`, for a row a of each Q⁻¹."""
    (_, sources, channels), out = gains.shape, complex_vectors(images)
    for block in range(len(basis.matrices)):
        power = block_power(factors, block)
        for lane in range(power.shape[1]):
            i, variances = block * BIN_LANES + lane, vectors(power[:, lane])
            y, d = complex_vectors(basis.planes[i]), gains[i]
            for frame in range(0, power.shape[2], FRAME_LANES):
                for m in range(channels):
                    part = mixing[i, m] * y[m, frame] / _variance(d, variances, m, frame)
                    for source in range(sources):
                        out[i, source, frame] += part * (d[source, m] * variances[source, frame])
