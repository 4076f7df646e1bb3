"""How alike any two moments of a recording are in where their sound comes from."""

import numpy as np

_BACKGROUND_SHARE = 0.75  # of each bin's points, the quietest
_HALF_RISE = 16  # a point with this many times the background's power counts half
_HALF_POWER = 0.1  # and so does one with this share of the mean power
_MIN_FOCUS = 0.01
_TINY = 1e-12


class Directions:
    """Compares groups of cells, which are a few frames each. It needs no array geometry.

    A point's direction is z zᴴ - I / M at length 1, where z is its spectrum with the background
    whitened. The inner product of two in one bin is 1 if they come from one place, and 0 on
    average if either is background. A group is a boolean for each cell.

    Attributes:
        activity: For each cell, the share of its points that stand out from the background.
        loudness: For each cell, its power above the background.
    """

    def __init__(self, spectra: np.ndarray) -> None:
        """From (bins, channels, cells, frames in a cell)."""
        bins, channels, cells, self._frames = spectra.shape
        spectra = spectra.reshape(bins, channels, -1)
        power = _power(spectra).sum(axis=1) + _TINY
        rank = int(_BACKGROUND_SHARE * power.shape[1])
        quiet = power <= np.partition(power, rank)[:, rank, None]
        self._white = _whiten(spectra, spectra * quiet[:, None], rank + 1, 1e-8 * power.mean())
        self._power = power / power.mean()

        vectors, weights = self._vectors()
        vectors = vectors.reshape(cells, self._frames, -1).sum(axis=1)
        weights = weights.reshape(cells, self._frames, -1).sum(axis=1)
        self.activity = weights.mean(axis=1) / self._frames + _TINY
        floor = 3 * np.quantile(self._power, 0.25, axis=1, keepdims=True)
        self.loudness = np.maximum(self._power - floor, 0).reshape(bins, cells, -1).sum(axis=(0, 2))
        self._products = np.stack([vectors @ vectors.T, weights @ weights.T])
        # Any cell agrees with itself, so that says nothing.
        self._products[:, range(cells), range(cells)] = 0

    def focus(self, group: np.ndarray) -> float:
        """How well a group agrees with itself: 1 for a lone source without reverberation."""
        return float(_focus(self._products @ group @ group))

    def affinity(self, group: np.ndarray) -> np.ndarray:
        """How much sound each cell has from the place of a group."""
        sums = self._products @ group
        return _agreement(sums) * self.activity / np.sqrt(_focus(sums @ group))

    def oddness(self, length: int) -> np.ndarray:
        """For each run of `length` cells, how surely it has a source that the rest has not."""
        squares = np.lib.stride_tricks.sliding_window_view(self._products, (length,) * 2, (1, 2))
        inside = np.einsum("kiiab->ki", squares)
        across = _run_sums(self._products.sum(axis=2), length) - inside
        outside = self._products.sum(axis=(1, 2))[:, None] - 2 * across - inside
        likeness = _agreement(across) / np.sqrt(_focus(inside) * _focus(outside))
        amount = _run_sums(np.sqrt(self.activity), length)
        return (0.8 - likeness) * np.sqrt(_focus(inside) / length) * amount

    def novelty(self, group: np.ndarray) -> np.ndarray:
        """For each cell of a group, its power beyond what the rest has from the same place.

        In units of the latter, so a source that sounds throughout has none, however loud.
        """
        inside = group.repeat(self._frames)
        rest = self._white.compress(~inside, axis=2)
        ratios = _power(_whiten(self._white.compress(inside, axis=2), rest, rest.shape[2], 0.1))
        shares = np.sqrt(self._power[:, inside].mean(axis=1))
        excess = shares @ np.maximum(ratios.mean(axis=1) - 3, 0) / shares.sum()
        return excess.reshape(-1, self._frames).mean(axis=1)

    def _vectors(self) -> tuple[np.ndarray, np.ndarray]:
        """Weighted directions as real numbers, (frames, channels², bins), and their weights."""
        white = np.ascontiguousarray(self._white.T)
        frames, channels, bins = white.shape
        powers = _power(white)
        power = powers.sum(axis=1, keepdims=True) + _TINY
        weights = 1 / (1 + np.minimum(_HALF_RISE * channels / power, 1e4) ** 2)
        weights *= (self._power / (self._power + _HALF_POWER)).T[:, None]
        vectors = np.empty((frames, channels**2, bins), np.float32)
        vectors[:, :channels] = (powers - power / channels) / 2**0.5
        for pair, (first, second) in enumerate(zip(*np.triu_indices(channels, 1), strict=True)):
            product = white[:, first] * white[:, second].conj()
            vectors[:, channels + 2 * pair] = product.real
            vectors[:, channels + 2 * pair + 1] = product.imag
        vectors *= weights / power * (2 / (1 - 1 / channels)) ** 0.5
        return vectors, weights


def _power(spectra: np.ndarray) -> np.ndarray:
    return spectra.real**2 + spectra.imag**2


def _whiten(spectra: np.ndarray, sample: np.ndarray, count: int, floor: float) -> np.ndarray:
    """`spectra` in the basis where the `count` points of `sample` have the covariance I."""
    covariance = sample @ sample.conj().swapaxes(1, 2) / count
    loading = 1e-3 * np.einsum("fcc->fc", covariance).real.mean(axis=1) + floor + _TINY
    factor = np.linalg.cholesky(covariance + loading[:, None, None] * np.eye(spectra.shape[1]))
    return np.linalg.inv(factor).astype(np.complex64) @ spectra


def _agreement(sums: np.ndarray) -> np.ndarray:
    """The mean inner product, from the sums of the weighted products and of their weights."""
    return sums[0] / (sums[1] + 1e-3)


def _focus(sums: np.ndarray) -> np.ndarray:
    return np.maximum(_agreement(sums), _MIN_FOCUS)


def _run_sums(values: np.ndarray, length: int) -> np.ndarray:
    return np.lib.stride_tricks.sliding_window_view(values, length, axis=-1).sum(axis=-1)
