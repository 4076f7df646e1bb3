"""Writing every source of one file."""

import contextlib
import os
import re
from collections.abc import Callable
from pathlib import Path

from chime_bss.batch.guards import check_channel_limit, check_writable
from chime_bss.batch.plan import open_for
from chime_bss.corpus.audio import read_header, safe_gain, write_pcm
from chime_bss.corpus.files import cannot_write, replacing
from chime_bss.corpus.utterance import Source, Utterance
from chime_bss.errors import InputError
from chime_bss.pipeline.api import separate
from chime_bss.pipeline.warmup import compile_once
from chime_bss.recipe.schema import Recipe


def separate_file(
    recipe: Recipe,
    mixture: Path,
    output: Path,
    say: Callable[[str], None] = lambda _: None,
    progress: Callable[[int, int], None] | None = None,
) -> list[Path]:
    """Write `output`/source1.wav and so on, in place of an earlier run's, and return them."""
    if read_header(mixture).channels == 1:
        raise InputError(f"{mixture} has one channel. Separation needs at least two.")
    check_writable(output)
    earlier = [p for p in output.glob("source*.wav") if re.fullmatch(r"source[1-9]\d*", p.stem)]
    if os.path.realpath(mixture) in map(os.path.realpath, earlier):
        raise InputError(f"{mixture} would be replaced by a source. Choose another OUTPUT.")
    try:
        recording = open_for(recipe, Utterance(mixture.stem, "", "", (Source(str(mixture)),)))
        check_channel_limit("it", recording)
        compile_once(recipe, say)
        result = separate(
            recording.read(), recording.rate, recipe, channels=recording.channels, progress=progress
        )
    except InputError as error:
        raise InputError(f"{mixture}: {error}") from error

    report = result.report
    gain = safe_gain(result.sources)  # one for all, so that they still add up
    warnings = [f"channel {channel} was dropped: {why}" for channel, why in report.dropped.items()]
    warnings += [f"channel {channel} of the recipe is missing" for channel in report.missing]
    warnings += [f"all sources were scaled by {gain:.3f} so as not to clip"] if gain < 1 else []
    for warning in warnings + report.warnings:
        say(f"Warning: {warning}")

    paths = [output / f"source{number}.wav" for number in range(1, len(result.sources) + 1)]
    try:
        with contextlib.ExitStack() as stack:  # none is replaced until all are written
            for path, source in zip(paths, result.sources, strict=True):
                write_pcm(stack.enter_context(replacing(path)), [source], result.rate, gain)
            for path in earlier:
                path.unlink()
    except OSError as error:
        raise InputError(cannot_write(output, error)) from error
    return paths
