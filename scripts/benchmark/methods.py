"""Each method's settings, its peers, its targets and its arithmetic."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import chime_bss
from scripts.benchmark.inputs import RATE
from scripts.peers import Peer, pyroomacoustics, ssspy


@dataclass(frozen=True)
class Method:
    name: str
    settings: dict[str, Any]
    peers: list[Peer]  # the fastest of them counts
    # Real operations for each bin and frame of an iteration, from the number of channels.
    operations: Callable[[int], float]
    targets: dict[int, float] = field(default_factory=dict)  # channels: speed-up on 7 s

    def run(self, audio: np.ndarray, iterations: int) -> None:
        if self.settings["name"] == "cgmm":
            keys = {"method": self.settings, "masks": {"iterations": iterations}}
        else:
            keys = {"method": self.settings | {"iterations": iterations, "tolerance": 0}}
        recipe = chime_bss.Recipe.model_validate(keys | {"channel_check": False})
        chime_bss.separate(audio, RATE, recipe)


def _nmf(sources: int, bases: int, passes: int, updates: int) -> float:
    """Each pass forms λ, and each update of T, V or Z sums two weights against a factor."""
    return 2 * sources * bases * (passes + 2 * updates)


def _spatial(channels: int, classes: int) -> float:
    """A triangle of weighted covariances for each class, and one projection."""
    return channels * (channels + 1) / 2 * (6 + 4 * classes) + 8 * channels**2


def _weights(channels: int, sources: int) -> float:
    """A diagonal model's variances, and both weights of each source."""
    return channels * (6 * sources + 5)


def _solve(channels: int, sources: int) -> float:
    """A full-rank model's covariance, its Hermitian inverse, and both traces of each source."""
    return 4 * channels**3 + (8 + 6 * sources) * channels**2


FASTMNMF2 = pyroomacoustics("fastmnmf2", n_src=2, n_components=15)
TWO_SOURCES = Method(
    "MNMF, L = 2",
    {"name": "mnmf", "sources": 2, "bases": 30},
    [FASTMNMF2],
    lambda m: _nmf(2, 30, 4, 3) + 4 * _weights(m, 2) + _spatial(m, 2),
    {5: 40, 2: 20},
)
METHODS = [
    TWO_SOURCES,
    Method(
        "MNMF, L = 3",
        {"name": "mnmf", "sources": 3, "bases": 30},
        [ssspy("mnmf", "GaussMNMF", n_basis=30, n_sources=3, partitioning=True)],
        lambda m: _nmf(3, 30, 4, 3) + 4 * _solve(m, 3),
        {5: 200, 2: 300},
    ),
    Method(
        "FastMNMF2",
        {"name": "fastmnmf2", "sources": 2, "bases": 15},
        [FASTMNMF2],
        lambda m: _nmf(2, 15, 4, 2) + 4 * _weights(m, 2) + _spatial(m, m),
        {5: 25, 2: 20},
    ),
    Method(
        "ILRMA with Z",
        {"name": "ilrma", "bases": 30, "shared": True},
        [ssspy("ilrma", "GaussILRMA", n_basis=30, partitioning=True)],
        lambda m: _nmf(m, 30, 4, 3) + 4 * 5 * m + _spatial(m, m),
        {5: 60, 2: 80},
    ),
    Method(
        "ILRMA without Z",
        {"name": "ilrma", "bases": 6, "shared": False},
        [ssspy("ilrma", "GaussILRMA", n_basis=6), pyroomacoustics("ilrma", n_components=6)],
        lambda m: _nmf(m, 6, 3, 2) + 3 * 5 * m + _spatial(m, m),
        {5: 12, 2: 8},
    ),
    Method(
        "IVA",
        {"name": "iva"},
        [ssspy("iva", "AuxLaplaceIVA"), pyroomacoustics("auxiva")],
        lambda m: 4 * m + _spatial(m, m),
        {5: 15, 2: 10},
    ),
    Method(
        "Mixture masks",
        {"name": "cgmm"},
        # The alignment comes after the iterations, and would only add noise to their time.
        [ssspy("cacgmm", "CACGMM", n_sources=2, permutation_alignment=False)],
        lambda m: 7 * m + _spatial(m, 2),
        {5: 40, 2: 40},
    ),
]
# The one peer with the same full-rank model.
SAME_MODEL = Method(
    TWO_SOURCES.name,
    TWO_SOURCES.settings,
    [ssspy("mnmf", "GaussMNMF", n_basis=30, n_sources=2, partitioning=True)],
    TWO_SOURCES.operations,
    {5: 500},
)
