"""The low-rank model of the sources' power, λ_l = Σ_k z_lk t_ik v_kj, that all methods share."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, Self

import numpy as np

from chime_bss.kernels.compiler import helper, inlined, routine
from chime_bss.kernels.lanes import BIN_LANES, aligned, padded
from chime_bss.kernels.product import ROWS, add_inner_products, multiply

# Added to every λ, 60 dB under a bin's mean power.
POWER_FLOOR = 1e-6
# Keeps a product of three factors out of the denormals.
_FACTOR_FLOOR = 1e-12
# A tile's spectrum, λ and weights stay in the second-level cache, however long the recording.
_TILE_FRAMES = 512
_TILE_POINTS = 24_000


class Factors(NamedTuple):
    """T, V and Z, with room to update them.

    One group of bases is shared by all sources through Z. Without Z, each source is a group.
    """

    bases: Annotated[np.ndarray, "f4[:, :, ::1]"]  # T, (groups, bins, K)
    activations: Annotated[np.ndarray, "f4[:, :, ::1]"]  # V, (groups, K, frames)
    shares: Annotated[np.ndarray, "f4[:, ::1]"]  # Z or all ones, (sources, K)
    valid: Annotated[np.ndarray, "f4[::1]"]  # (frames,): 0 in the padding, as V is, else 1
    height: Annotated[int, "intp"]  # of a tile, in bins
    width: Annotated[int, "intp"]  # in frames
    tile: Annotated[np.ndarray, "f4[::1]"]
    scaled: Annotated[np.ndarray, "f4[::1]"]
    by_bin: Annotated[np.ndarray, "f4[::1]"]
    by_frame: Annotated[np.ndarray, "f4[:, :, :, ::1]"]
    by_share: Annotated[np.ndarray, "f4[:, :, ::1]"]

    @classmethod
    def of(cls, bases: np.ndarray, activations: np.ndarray, shares: np.ndarray) -> Self:
        (sources, count), frames = shares.shape, activations.shape[2]
        filled = aligned(len(bases), count, padded(frames))
        filled[..., :frames] = activations
        width = padded(-(-frames // -(-frames // _TILE_FRAMES)))
        height = ROWS * max(1, _TILE_POINTS // (sources * width * ROWS))
        return cls(
            bases.astype(np.float32, order="C"),
            filled,
            shares.astype(np.float32, order="C"),
            (np.arange(padded(frames)) < frames).astype(np.float32),
            height,
            width,
            tile=aligned(sources * max(3 * height * width, BIN_LANES * padded(frames))),
            scaled=aligned(sources * max(height, BIN_LANES) * count),
            by_bin=aligned(2 * sources * height * count),
            by_frame=aligned(2, *filled.shape),
            by_share=aligned(2, sources, count),
        )

    @classmethod
    def random(
        cls, shape: tuple[int, int, int], count: int, shared: bool, rng: np.random.Generator
    ) -> Self:
        """A start for λ of `shape` (bins, sources, frames), with a mean near 1."""
        bins, sources, frames = shape
        groups = 1 if shared else sources
        bases = rng.uniform(0.01, 1, (groups, bins, count)) * 4 / count
        activations = rng.uniform(0.01, 1, (groups, count, frames))
        if not shared:
            return cls.of(bases, activations, np.ones((sources, count)))
        shares = rng.uniform(0.01, 1, (sources, count))
        return cls.of(bases * sources, activations, shares / shares.sum(axis=0))


def updater(weigh: Any) -> Callable[..., None]:
    """A function `update(factors, planes, model)` that updates T, V and Z in turn.

    A method supplies `weigh(planes, model, top, left, tile)`. The tile, (3, sources, bins, frames),
    starts at bin `top` and frame `left`. From λ in tile[0], it puts the negative and the positive
    part of ∂cost/∂λ in tile[1] and tile[2].
    """

    def add_sums(f: Factors, planes: np.ndarray, model: Any, top: int, by_bin: bool) -> None:
        """Sum the weights of a tile's bins into `by_bin`, or add them to `by_frame`."""
        (groups, _, count), frames, sums = f.bases.shape, len(f.valid), _bin_sums(f, top)
        _, sources, rows, _ = sums.shape
        scaled = _scaled(f, rows)
        _scale(f, top, rows)
        sums[:] = 0
        for left in range(0, frames, f.width):
            columns = min(f.width, frames - left)
            room = f.tile[: 3 * sources * rows * columns]
            tile = room.reshape(3, groups, -1, columns)
            _fill_power(f, rows, left, tile[0])
            weigh(planes, model, top, left, room.reshape(3, sources, rows, columns))
            for group in range(groups):
                if by_bin:
                    activations = f.activations[group, :, left : left + columns]
                    out = sums.reshape(2, groups, -1, count)[:, group]
                    add_inner_products(tile[1:, group], activations, out)
                else:
                    for side in range(2):
                        out = f.by_frame[side, group, :, left : left + columns]
                        multiply(scaled[group].T, tile[1 + side, group], out, True, 0.0)

    # Cached code finds a routine by its name, so each method's needs its own.
    add_sums.__qualname__ += f".{weigh.__module__}.{weigh.__name__}"
    sweep = routine(add_sums)

    @inlined
    def update(f: Factors, planes: np.ndarray, model: Any) -> None:
        groups, bins, _ = f.bases.shape
        # Each bin's T depends on no other bin, so one reading of the spectrum serves T and V.
        for top in range(0, bins, f.height):
            sweep(f, planes, model, top, np.bool_(True))
            _update_bases(f, top)
            sweep(f, planes, model, top, np.bool_(False))
        _update_activations(f)
        if groups == 1:
            for top in range(0, bins, f.height):
                sweep(f, planes, model, top, np.bool_(True))
                _add_share_sums(f, top)
            _update_shares(f)

    return update


@inlined
def block_power(f: Factors, block: int) -> np.ndarray:
    """λ of one block of bins, (sources, bins, frames). It lasts until the factors' next use."""
    rows = _fill_block(f, block * BIN_LANES)
    return f.tile[: len(f.shares) * rows * len(f.valid)].reshape(-1, rows, len(f.valid))


@helper
def rescaled(factor: np.float32, numerator: np.float32, denominator: np.float32) -> np.float32:
    """The multiplicative update."""
    ratio = numerator / max(denominator, np.float32(1e-30))
    return max(factor * np.sqrt(ratio), np.float32(_FACTOR_FLOOR))


@inlined
def _bin_sums(f: Factors, top: int) -> np.ndarray:
    """Σ_j v_kj w_lij for both weights of a tile's bins, (2, sources, bins, K)."""
    (sources, count), rows = f.shares.shape, min(f.height, f.bases.shape[1] - top)
    return f.by_bin[: 2 * sources * rows * count].reshape(2, sources, rows, count)


@inlined
def _scaled(f: Factors, rows: int) -> np.ndarray:
    """z_lk t_ik of the bins last given to `_scale`, (groups, its sources × bins, K)."""
    return f.scaled[: f.shares.size * rows].reshape(len(f.bases), -1, f.shares.shape[1])


@routine
def _scale(f: Factors, top: int, rows: int) -> None:
    groups, (sources, count) = len(f.bases), f.shares.shape
    for source in range(sources):
        for i in range(rows):
            bases, out = f.bases[source % groups, top + i], f.scaled[(source * rows + i) * count :]
            for k in range(count):
                out[k] = bases[k] * f.shares[source, k]


@inlined
def _fill_power(f: Factors, rows: int, left: int, power: np.ndarray) -> None:
    scaled = _scaled(f, rows)
    for group in range(len(scaled)):
        multiply(scaled[group], f.activations[group, :, left:], power[group], False, POWER_FLOOR)


@routine
def _fill_block(f: Factors, top: int) -> int:
    (groups, bins, _), frames = f.bases.shape, len(f.valid)
    rows = min(BIN_LANES, bins - top)
    _scale(f, top, rows)
    power = f.tile[: len(f.shares) * rows * frames].reshape(groups, -1, frames)
    _fill_power(f, rows, np.intp(0), power)
    return rows


@routine
def _update_bases(f: Factors, top: int) -> None:
    groups, sums = len(f.bases), _bin_sums(f, top)
    _, sources, rows, count = sums.shape
    for i in range(rows):
        for source in range(sources):
            for side in range(2):
                own, pooled = sums[side, source, i], sums[side, source % groups, i]
                for k in range(count):
                    earlier = pooled[k] if source >= groups else np.float32(0)
                    pooled[k] = earlier + own[k] * f.shares[source, k]
        for group in range(groups):
            bases = f.bases[group, top + i]
            for k in range(count):
                bases[k] = rescaled(bases[k], sums[0, group, i, k], sums[1, group, i, k])


@routine
def _update_activations(f: Factors) -> None:
    groups, count, frames = f.activations.shape
    for group in range(groups):
        for k in range(count):
            row, above, below = (
                f.activations[group, k],
                f.by_frame[0, group, k],
                f.by_frame[1, group, k],
            )
            for j in range(frames):
                row[j] = f.valid[j] * rescaled(row[j], above[j], below[j])
                above[j] = below[j] = 0


@routine
def _add_share_sums(f: Factors, top: int) -> None:
    bases, sums = f.bases[0, top:], _bin_sums(f, top)
    _, sources, rows, count = sums.shape
    for side in range(2):
        for source in range(sources):
            for i in range(rows):
                for k in range(count):
                    f.by_share[side, source, k] += bases[i, k] * sums[side, source, i, k]


@routine
def _update_shares(f: Factors) -> None:
    """Each basis's shares then add up to 1, and T takes up the difference."""
    (sources, count), shares, sums = f.shares.shape, f.shares, f.by_share
    for k in range(count):
        whole = np.float32(0)
        for source in range(sources):
            shares[source, k] = rescaled(shares[source, k], sums[0, source, k], sums[1, source, k])
            whole += shares[source, k]
            sums[0, source, k] = sums[1, source, k] = 0
        for source in range(sources):
            shares[source, k] /= whole
        for i in range(f.bases.shape[1]):
            f.bases[0, i, k] *= whole
