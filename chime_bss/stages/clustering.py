"""Grouping separated outputs into sources by the correlation of their power (Tachioka, Eq. 7)."""

from itertools import combinations

import numpy as np


def correlations(power: np.ndarray, max_lag: int, normalise: bool) -> np.ndarray:
    """(outputs, outputs) from the outputs' power, (bins, outputs, frames)."""
    frames = power.shape[2]
    power = power / power.max()
    lagged = [
        (power[..., : frames - lag] @ power[..., lag:].swapaxes(1, 2)).sum(axis=0, dtype=float)
        for lag in range(min(max_lag + 1, frames))
    ]
    result = np.max(lagged, axis=0)
    if normalise:
        norms = np.sqrt(lagged[0].diagonal()) + 1e-30
        result /= np.outer(norms, norms)
    return np.maximum(result, result.T)


def cluster(
    power: np.ndarray, groups: list[list[int]], count: int, max_lag: int, normalise: bool
) -> list[list[int]]:
    """Join the groups that hold the most correlated pair of outputs, until `count` are left."""
    similarity = correlations(power, max_lag, normalise)
    while len(groups) > count:
        one, other = max(combinations(groups, 2), key=lambda pair: similarity[np.ix_(*pair)].max())
        groups = sorted([sorted(one + other), *(g for g in groups if g not in (one, other))])
    return groups
