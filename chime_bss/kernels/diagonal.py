"""The sums of a model whose sources are all diagonal in one basis: y_m has the variance g_m.

Each kernel works on one tile of bins and frames:
    planes   y, (bins, channels, 2, frames)
    gains    d, (bins, sources, channels), with g_m = Σ_l λ_l d_lm
    power    λ, (sources, bins, frames)
    valid    (frames,), 0 in the padding and 1 elsewhere
    scratch  (channels, 2, frames)
"""

import numpy as np

from chime_bss.kernels.compiler import helper, kernel
from chime_bss.kernels.lanes import (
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

_TILE = "f4[:, :, :, :], f4[:, :, ::1], f4[:, :, :]"


@helper
def _variance(gains: np.ndarray, power: Vectors, m: int, frame: int) -> Value:
    value = gains[0, m] * power[0, frame] + gains[1, m] * power[1, frame]
    for source in range(2, len(gains)):
        value += gains[source, m] * power[source, frame]
    return value


@kernel(f"{_TILE}, f4[:, :, :], f4[:, :, :]")
def weigh(
    planes: np.ndarray,
    gains: np.ndarray,
    power: np.ndarray,
    numerator: np.ndarray,
    denominator: np.ndarray,
) -> None:
    """The source model's weights, Σ_m d_lm |y_m|² / g_m² and Σ_m d_lm / g_m, shaped like `power`."""
    bins, sources, channels = gains.shape
    above, below = vectors(numerator), vectors(denominator)
    for i in range(bins):
        y, variances, d = complex_vectors(planes[i]), vectors(power[:, i]), gains[i]
        # Two sources at a time, so that their four sums stay in registers.
        for one in range(0, sources, 2):
            other = min(one + 1, sources - 1)
            for frame in range(0, power.shape[2], FRAME_LANES):
                above_one = above_other = below_one = below_other = zero_like(variances[0, 0])
                for m in range(channels):
                    precision = 1.0 / _variance(d, variances, m, frame)
                    fit = squared(y[m, frame] * precision)
                    above_one += d[one, m] * fit
                    above_other += d[other, m] * fit
                    below_one += d[one, m] * precision
                    below_other += d[other, m] * precision
                above[one, i, frame], above[other, i, frame] = above_one, above_other
                below[one, i, frame], below[other, i, frame] = below_one, below_other


@kernel("f4[:, :, :, :], f4[:, :, :], f4[:, :, :], f4[:, :, :]")
def weigh_separated(
    planes: np.ndarray, power: np.ndarray, numerator: np.ndarray, denominator: np.ndarray
) -> None:
    """`weigh` where each channel is one source, so that d is the identity."""
    sources, bins, frames = power.shape
    y, variances = complex_vectors(planes), vectors(power)
    above, below = vectors(numerator), vectors(denominator)
    for i in range(bins):
        for source in range(sources):
            for frame in range(0, frames, FRAME_LANES):
                precision = 1.0 / variances[source, i, frame]
                above[source, i, frame] = squared(y[i, source, frame] * precision)
                below[source, i, frame] = precision


@kernel(f"{_TILE}, f4[:], f4[:, :, ::1], c16[:, :, :, ::1], c16[:, :, :, ::1]")
def add_spatial_sums(
    planes: np.ndarray,
    gains: np.ndarray,
    power: np.ndarray,
    valid: np.ndarray,
    scratch: np.ndarray,
    precisions: np.ndarray,
    scatters: np.ndarray,
) -> None:
    """For two sources, add diag(Σ_j λ_l / g) and Σ_j λ_l (y/g)(y/g)ᴴ, each (bins, 2, n, n)."""
    bins, _, channels = gains.shape
    frames, counted, scaled = power.shape[2], vectors(valid), complex_vectors(scratch)
    for i in range(bins):
        y, variances = complex_vectors(planes[i]), vectors(power[:, i])
        for m in range(channels):
            first = second = zero_like(counted[0])
            for frame in range(0, frames, FRAME_LANES):
                precision = counted[frame] / _variance(gains[i], variances, m, frame)
                scaled[m, frame] = y[m, frame] * precision
                first += variances[0, frame] * precision
                second += variances[1, frame] * precision
            precisions[i, 0, m, m] += total(first)
            precisions[i, 1, m, m] += total(second)
        add_covariances(scaled, variances, frames, scatters[i])


@kernel(f"{_TILE}, f4[:], f8[:, :, ::1]")
def add_gain_sums(
    planes: np.ndarray, gains: np.ndarray, power: np.ndarray, valid: np.ndarray, sums: np.ndarray
) -> None:
    """Add Σ_ij λ_l |y_m|² / g_m² to sums[0, l, m] and Σ_ij λ_l / g_m to sums[1, l, m]."""
    bins, sources, channels = gains.shape
    counted = vectors(valid)
    for i in range(bins):
        y, variances = complex_vectors(planes[i]), vectors(power[:, i])
        for m in range(channels):
            for one in range(0, sources, 2):
                other = min(one + 1, sources - 1)
                above_one = above_other = below_one = below_other = zero_like(counted[0])
                for frame in range(0, power.shape[2], FRAME_LANES):
                    precision = counted[frame] / _variance(gains[i], variances, m, frame)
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


@kernel(f"{_TILE}, f4[:, :, ::1], c16[:, :, :, ::1]")
def add_demixing_sums(
    planes: np.ndarray, gains: np.ndarray, power: np.ndarray, scratch: np.ndarray, sums: np.ndarray
) -> None:
    """Add Σ_j y yᴴ / g_m to sums[i, m], for iterative projection."""
    bins, _, channels = gains.shape
    frames, precisions = power.shape[2], vectors(scratch[:, 0])
    for i in range(bins):
        variances = vectors(power[:, i])
        for m in range(channels):
            for frame in range(0, frames, FRAME_LANES):
                precisions[m, frame] = 1.0 / _variance(gains[i], variances, m, frame)
        add_covariances(complex_vectors(planes[i]), precisions, frames, sums[i])


@kernel(f"{_TILE}, f4[:]")
def cost(planes: np.ndarray, gains: np.ndarray, power: np.ndarray, valid: np.ndarray) -> float:
    """Σ |y_m|² / g_m + log g_m."""
    bins, _, channels = gains.shape
    counted, result = vectors(valid), 0.0
    for i in range(bins):
        y, variances = complex_vectors(planes[i]), vectors(power[:, i])
        for m in range(channels):
            terms = zero_like(counted[0])
            for frame in range(0, power.shape[2], FRAME_LANES):
                variance = _variance(gains[i], variances, m, frame)
                terms += counted[frame] * (squared(y[m, frame]) / variance + log(variance))
            result += total(terms)
    return result


@kernel(f"{_TILE}, c8[:, ::1], f4[:, :, :, :]")
def filter_images(
    planes: np.ndarray, gains: np.ndarray, power: np.ndarray, mixing: np.ndarray, images: np.ndarray
) -> None:
    """The Wiener estimates Σ_m a_m λ_l d_lm y_m / g_m, (bins, sources, 2, frames), for a row a of Q⁻¹."""
    bins, sources, channels = gains.shape
    for i in range(bins):
        y, out = complex_vectors(planes[i]), complex_vectors(images[i])
        variances = vectors(power[:, i])
        for frame in range(0, power.shape[2], FRAME_LANES):
            for m in range(channels):
                part = mixing[i, m] * y[m, frame] / _variance(gains[i], variances, m, frame)
                for source in range(sources):
                    out[source, frame] += part * (gains[i, source, m] * variances[source, frame])
