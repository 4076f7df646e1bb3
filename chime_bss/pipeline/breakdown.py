"""Regularising a method, so that a numerical breakdown is never returned as audio."""

import contextlib
import math
from collections.abc import Callable

import numpy as np

from chime_bss.errors import BreakdownError

# White noise under the signal gives every bin a full-rank covariance: in an empty band, and where
# a source is free of noise.
_DITHER_DB = (-100, -50)
_MOST_POWER = 100  # times the loudest channel's
_LEAST_POWER = 1e-5  # times the quietest channel's


def regularised(
    work: Callable[[np.ndarray], np.ndarray],
    audio: np.ndarray,
    seed: int,
    warn: Callable[[str], None],
) -> np.ndarray:
    """`work` on dithered `audio`, (channels, samples) of power 1; with more dither if it fails."""
    noise = np.random.default_rng(seed).random(audio.shape, np.float32) - 0.5
    for level in _DITHER_DB:
        dithered = audio + noise * (10 ** (level / 20) * math.sqrt(12))
        energies = np.vecdot(dithered, dithered)
        with contextlib.suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            result = work(dithered)
            energy = np.vdot(result, result)
            if _LEAST_POWER * energies.min() < energy < _MOST_POWER * energies.max():
                return result
        warn("a numerical breakdown was retried with more regularisation")
    raise BreakdownError("the method broke down numerically, also with more regularisation")
