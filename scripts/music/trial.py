"""One separation of the music by one system, scored and timed."""

import contextlib
import time
from importlib import metadata
from typing import NamedTuple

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
# How often pyroomacoustics shows its output.
_CALLBACK_ITERATIONS = 10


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
    method, stft = recipe.method.model_dump(), peers.transform(recipe.stft.size, recipe.stft.hop)
    peer = peers.ssspy(
        "ilrma", "GaussILRMA", n_basis=method["bases"], partitioning=method["shared"]
    )
    spectra = peer.run(stft.stft(mixture), method["iterations"], recipe.seed)
    return stft.istft(spectra, k1=mixture.shape[1]), method["iterations"]


def _pyroomacoustics(recipe: chime_bss.Recipe, mixture: np.ndarray) -> tuple[np.ndarray, int]:
    """With many bases it meets a singular matrix, and is then scored on its last good output."""
    method, stft = recipe.method.model_dump(), peers.transform(recipe.stft.size, recipe.stft.hop)
    outputs: list[np.ndarray] = []
    peer = peers.pyroomacoustics("ilrma", n_components=method["bases"], callback=outputs.append)
    with contextlib.suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        outputs.append(peer.run(stft.stft(mixture), method["iterations"], recipe.seed).T)
    last = max(index for index, output in enumerate(outputs) if np.isfinite(output).all())
    iterations = min(last * _CALLBACK_ITERATIONS, method["iterations"])
    return stft.istft(outputs[last].T, k1=mixture.shape[1]), iterations
