"""Other packages' separation methods behind one signature, for the music and the benchmark."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.signal import ShortTimeFFT

from chime_bss.errors import import_extra


@dataclass(frozen=True)
class Peer:
    name: str
    # (spectra, iterations, seed) -> separated spectra; both are (channels, bins, frames).
    run: Callable[[np.ndarray, int, int], np.ndarray]


def transform(size: int, hop: int) -> ShortTimeFFT:
    return ShortTimeFFT.from_window("hann", 1, size, size - hop)


def pyroomacoustics(function: str, **settings: Any) -> Peer:
    def run(spectra: np.ndarray, iterations: int, seed: int) -> np.ndarray:
        method = getattr(import_extra("pyroomacoustics.bss", "benchmark"), function)
        np.random.seed(seed)  # noqa: NPY002 (it takes no generator)
        return method(np.ascontiguousarray(spectra.T), n_iter=iterations, **settings).T

    return Peer(f"pyroomacoustics {function}", run)


def ssspy(module: str, name: str, **settings: Any) -> Peer:
    def run(spectra: np.ndarray, iterations: int, seed: int) -> np.ndarray:
        method = getattr(import_extra(f"ssspy.bss.{module}", "benchmark"), name)
        # Ours is not asked for its cost either.
        seeded = {"rng": np.random.default_rng(seed)} if module != "iva" else {}
        model = method(record_loss=False, **seeded, **settings)
        return model(np.ascontiguousarray(spectra), n_iter=iterations)

    return Peer(f"ssspy {name}", run)
