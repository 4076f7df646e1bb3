"""One separation of the music by one system, scored and timed."""

import contextlib
import itertools
import time
from importlib import metadata
from typing import Any, NamedTuple

import numpy as np

import chime_bss
from chime_bss.errors import import_extra
from chime_bss.evaluation.signals import sdr
from chime_bss.pipeline.results import ALGORITHM_VERSION
from scripts import peers
from scripts.music import band

OURS = ["music_iva", "music_mnmf", "music_ilrma", "music_ilrma_shared"]
# Each peer with the recipe that gives it its settings.
PEERS = {
    "pyroomacoustics_ilrma": "music_ilrma",
    "ssspy_ilrma": "music_ilrma",
    "ssspy_ilrma_shared": "music_ilrma_shared",
}
# Iterations between a peer's kept outputs. pyroomacoustics offers no other interval.
_KEEP_EVERY = 10


class Trial(NamedTuple):
    sdr: float  # in dB, the mean over the instruments
    iterations: int  # fewer than asked for, where the system broke down
    seconds: float  # of CPU time


def version_of(system: str) -> str:
    if system in OURS:
        return str(ALGORITHM_VERSION)
    return metadata.version(import_extra(system.partition("_")[0], "benchmark").__name__)


def trial(
    system: str, settings: str, mixture: np.ndarray, images: np.ndarray, version: str
) -> Trial:
    """`settings` is a recipe as JSON. `version` only keys a cache."""
    recipe = chime_bss.Recipe.model_validate_json(settings)
    separate = _ours if system in OURS else _ssspy if "ssspy" in system else _pyroomacoustics
    # Loading code is not part of the time.
    separate(with_iterations(recipe, 1), mixture)
    start = time.process_time()
    sources, iterations = separate(recipe, mixture)
    seconds = time.process_time() - start
    return Trial(float(sdr(images, sources).mean()), iterations, seconds)


def with_iterations(recipe: chime_bss.Recipe, iterations: int) -> chime_bss.Recipe:
    method = recipe.method.model_copy(update={"iterations": iterations})
    return recipe.model_copy(update={"method": method})


def _ours(recipe: chime_bss.Recipe, mixture: np.ndarray) -> tuple[np.ndarray, int]:
    separated = chime_bss.separate(mixture, band.RATE, recipe)
    return separated.sources, separated.report.iterations


def _ssspy(recipe: chime_bss.Recipe, mixture: np.ndarray) -> tuple[np.ndarray, int]:
    project_back = import_extra("ssspy.algorithm", "benchmark").projection_back
    method, calls = recipe.method.model_dump(), itertools.count()
    outputs: list[np.ndarray] = []

    def keep(model: Any) -> None:
        if next(calls) % _KEEP_EVERY == 0:
            demixing = project_back(model.demix_filter, reference_id=0)
            outputs.append(model.separate(model.input, demixing))

    settings = {"n_basis": method["bases"], "partitioning": method["shared"], "callbacks": keep}
    return _last_good(peers.ssspy("ilrma", "GaussILRMA", **settings), outputs, recipe, mixture)


def _pyroomacoustics(recipe: chime_bss.Recipe, mixture: np.ndarray) -> tuple[np.ndarray, int]:
    bases = recipe.method.model_dump()["bases"]
    outputs: list[np.ndarray] = []
    peer = peers.pyroomacoustics(
        "ilrma", n_components=bases, callback=lambda output: outputs.append(output.T)
    )
    return _last_good(peer, outputs, recipe, mixture)


def _last_good(
    peer: peers.Peer, outputs: list[np.ndarray], recipe: chime_bss.Recipe, mixture: np.ndarray
) -> tuple[np.ndarray, int]:
    """Run a peer that adds to `outputs` as it goes. With many bases it meets a singular matrix."""
    stft = peers.transform(recipe.stft.size, recipe.stft.hop)
    planned = recipe.method.model_dump()["iterations"]
    with contextlib.suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        outputs.append(peer.run(stft.stft(mixture), planned, recipe.seed))
    last = max(index for index, output in enumerate(outputs) if np.isfinite(output).all())
    return stft.istft(outputs[last], k1=mixture.shape[1]), min(last * _KEEP_EVERY, planned)
