"""The library's front door: arrays in, arrays and a report out."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from chime_bss import limits
from chime_bss.errors import InputError, RecipeError
from chime_bss.pipeline import blocks
from chime_bss.pipeline.recording import Recording
from chime_bss.pipeline.results import Enhanced, Separated, Trace
from chime_bss.recipe.loading import load_recipe
from chime_bss.recipe.rules import BASELINES, check
from chime_bss.recipe.schema import Recipe


def enhance(
    audio: np.ndarray,
    rate: int,
    recipe: Recipe | str | Path,
    *,
    channels: Sequence[int] | None = None,
) -> Enhanced:
    """The speech in `audio`, as the reference microphone hears it.

    Args:
        audio: (channels, samples). Integer samples are taken as PCM and scaled to ±1.
        rate: Its sample rate in hertz.
        recipe: A recipe, a recipe file or the name of a shipped recipe.
        channels: The number of each row's microphone; 1, 2, ... by default.
    """
    audio, rate, recipe, channels = _checked(audio, rate, recipe, channels)
    spans = blocks.spans(audio.shape[1], rate, recipe)
    results = [
        enhance_block(audio[:, start:stop], rate, recipe, channels=channels, whole=len(spans) == 1)
        for start, stop in spans
    ]
    joined = np.concatenate(list(blocks.join(spans, results, rate)))
    return Enhanced(joined, results[0].rate, blocks.merge_reports(r.report for r in results))


def enhance_block(
    audio: np.ndarray, rate: int, recipe: Recipe, *, channels: Sequence[int] | None, whole: bool
) -> Enhanced:
    """`enhance` for one of `blocks.spans`; `whole` says that there is no other."""
    audio, rate, recipe, channels = _checked(audio, rate, recipe, channels)
    if recipe.reference == "auto" and not whole:
        # Blocks that each chose a microphone would not match at their seams.
        recipe = recipe.model_copy(update={"reference": 1})
    with _blas().limit(limits=1):
        return Recording(audio, rate, channels, recipe).enhance()


def separate(
    audio: np.ndarray,
    rate: int,
    recipe: Recipe | str | Path,
    *,
    channels: Sequence[int] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Separated:
    """Every source in `audio`, as the reference microphone hears it.

    The arguments are those of `enhance`; `progress(done, planned)` follows the iterations.
    """
    audio, rate, recipe, channels = _checked(audio, rate, recipe, channels)
    if recipe.method.name in BASELINES:
        raise RecipeError(f"method {recipe.method.name} separates nothing; try music_ilrma")
    if audio.shape[1] > limits.MAX_SEPARATE_SECONDS * rate:
        raise InputError(
            f"{audio.shape[1] / rate:.0f} s is over the limit of {limits.MAX_SEPARATE_SECONDS} s "
            "for separation; cut the recording into parts"
        )
    with _blas().limit(limits=1):
        recording = Recording(audio, rate, channels, recipe)
        return recording.separate(
            lambda done, planned, _: progress(done, planned) if progress else None
        )


def trace(
    audio: np.ndarray,
    rate: int,
    recipe: Recipe | str | Path,
    *,
    channels: Sequence[int] | None = None,
) -> Trace:
    """`enhance`, with its inner results. Of a long recording, the first block."""
    audio, rate, recipe, channels = _checked(audio, rate, recipe, channels)
    _, stop = blocks.spans(audio.shape[1], rate, recipe)[0]
    with _blas().limit(limits=1):
        return Recording(audio[:, :stop], rate, channels, recipe).trace()


@functools.cache
def _blas() -> ThreadpoolController:
    """More threads would change the order of sums, and with it the output's bytes."""
    return ThreadpoolController()


def _checked(
    audio: np.ndarray, rate: int, recipe: Recipe | str | Path, channels: Sequence[int] | None
) -> tuple[np.ndarray, int, Recipe, list[int]]:
    if not isinstance(recipe, Recipe):
        recipe = load_recipe(recipe)
    check(recipe)
    audio = np.asarray(audio)
    if audio.ndim != 2 or len(audio) == 0 or audio.dtype.kind not in "fi":
        raise InputError(
            f"expected real audio of shape (channels, samples), got {audio.dtype} {audio.shape}"
        )
    if channels is None and len(audio) > max(audio.shape[1], limits.MAX_CHANNELS):
        raise InputError(
            f"expected audio of shape (channels, samples), got {audio.shape}; transpose it with .T"
        )
    numbers = list(range(1, len(audio) + 1) if channels is None else map(int, channels))
    if len(numbers) != len(audio) or len(set(numbers)) != len(numbers):
        raise InputError(f"expected {len(audio)} different channel numbers, got {numbers}")
    if not limits.MIN_RATE <= rate <= limits.MAX_RATE or rate != int(rate):
        raise InputError(
            f"the rate must be a whole number within the limits of {limits.MIN_RATE} and "
            f"{limits.MAX_RATE} Hz, not {rate}"
        )
    if audio.dtype.kind == "i":
        audio = audio / np.float32(-np.iinfo(audio.dtype).min)
    return audio.astype(np.float32, copy=False), int(rate), recipe, numbers
