"""The low-rank model of the sources' power, λ_l = Σ_k z_lk t_ik v_kj, that all methods share."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import numpy as np

from chime_bss.kernels.lanes import aligned, padded
from chime_bss.kernels.product import ROWS, multiply

# Added to every λ, 60 dB under a bin's mean power.
POWER_FLOOR = 1e-6
# Keeps a product of three factors out of the denormals.
_FACTOR_FLOOR = 1e-12
# A tile's λ and weights stay in the second-level cache, however long the recording.
_TILE_FRAMES = 512
_TILE_POINTS = 24_000


class Tile(NamedTuple):
    bins: slice
    frames: slice
    power: np.ndarray  # λ, (sources, bins, frames)
    weights: np.ndarray  # (2, sources, bins, frames): room for the numerator and the denominator

    def of(self, planes: np.ndarray) -> np.ndarray:
        return planes[self.bins, :, :, self.frames]


# A method fills the tile's weights: the negative and the positive part of ∂cost/∂λ.
Weigh = Callable[[Tile], None]


class SourceModel:
    """`bases` T is (groups, bins, K), `activations` V is (groups, K, frames), `shares` Z (sources, K).

    One group is shared by all sources through Z. Without Z, each source is a group.
    """

    def __init__(
        self, bases: np.ndarray, activations: np.ndarray, shares: np.ndarray | None
    ) -> None:
        groups, bins, count = bases.shape
        self.frames = activations.shape[2]
        self.sources = groups if shares is None else len(shares)
        self.bases = bases.astype(np.float32)
        self.shares = None if shares is None else shares.astype(np.float32)
        # The padding has λ > 0 to divide by, but no weight in the sums over frames.
        self._activations = aligned(groups, count, padded(self.frames), fill=1)
        self.activations = self._activations[..., : self.frames]
        self.activations[:] = activations
        self._transposed = aligned(groups, padded(self.frames), padded(count))
        self._by_bin = aligned(2 * self.sources, bins, padded(count))
        self._by_frame = aligned(2, *self._activations.shape)
        self.valid = (np.arange(padded(self.frames)) < self.frames).astype(np.float32)
        self._tiles = _lay_tiles(self.sources, bins, padded(self.frames))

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
            return cls(bases, activations, None)
        shares = rng.uniform(0.01, 1, (sources, count))
        return cls(bases * sources, activations, shares / shares.sum(axis=0))

    def tiles(self) -> Iterator[Tile]:
        """Each tile with its current λ. The tiles share one buffer."""
        self._scaled = self.bases if self.shares is None else self.bases * self.shares[:, None]
        for tile in self._tiles:
            activations = self._activations[..., tile.frames]
            multiply(self._scaled[:, tile.bins], activations, tile.power, False, POWER_FLOOR)
            yield tile

    def update(self, weigh: Weigh) -> None:
        self.update_bases(weigh)
        self.update_activations(weigh)
        if self.shares is not None:
            self.update_shares(weigh)

    def update_bases(self, weigh: Weigh) -> None:
        sums = self._sum_over_frames(weigh)
        if self.shares is not None:
            sums = np.einsum("slik,lk->sik", sums, self.shares)
        rescale(self.bases, sums)

    def update_activations(self, weigh: Weigh) -> None:
        self._by_frame.fill(0)
        for tile in self.tiles():
            weigh(tile)
            scaled = self._scaled[:, tile.bins].transpose(0, 2, 1)
            for side in range(2):
                multiply(
                    scaled, tile.weights[side], self._by_frame[side, ..., tile.frames], True, 0.0
                )
        rescale(self.activations, self._by_frame[..., : self.frames])

    def update_shares(self, weigh: Weigh) -> None:
        assert self.shares is not None
        rescale(self.shares, np.einsum("slik,ik->slk", self._sum_over_frames(weigh), self.bases[0]))
        totals = self.shares.sum(axis=0)
        self.shares /= totals
        self.bases *= totals

    def _sum_over_frames(self, weigh: Weigh) -> np.ndarray:
        """Σ_j v_kj w_lij for both weights, (2, sources, bins, K)."""
        _, bins, count = self.bases.shape
        self._transposed[:, : self.frames, :count] = self.activations.transpose(0, 2, 1)
        for tile in self.tiles():
            weigh(tile)
            weights = tile.weights.reshape(-1, *tile.power.shape[1:])
            sums = self._by_bin[:, tile.bins]
            multiply(weights, self._transposed[:, tile.frames], sums, tile.frames.start > 0, 0.0)
        return self._by_bin.reshape(2, self.sources, bins, -1)[..., :count]


def rescale(factor: np.ndarray, sums: np.ndarray) -> None:
    """The multiplicative update, from the sums of its numerator and its denominator."""
    factor *= np.sqrt(sums[0] / np.maximum(sums[1], 1e-30))
    np.maximum(factor, _FACTOR_FLOOR, out=factor)


def _lay_tiles(sources: int, bins: int, frames: int) -> list[Tile]:
    width = padded(-(-frames // -(-frames // _TILE_FRAMES)))
    height = ROWS * max(1, _TILE_POINTS // (sources * width * ROWS))
    room = aligned(3 * sources * height * width)
    tiles = []
    for top in range(0, bins, height):
        for left in range(0, frames, width):
            rows, columns = min(height, bins - top), min(width, frames - left)
            arrays = room[: 3 * sources * rows * columns].reshape(3, sources, rows, columns)
            tiles.append(
                Tile(slice(top, top + rows), slice(left, left + columns), arrays[0], arrays[1:])
            )
    return tiles
