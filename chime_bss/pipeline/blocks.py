"""Cut a long recording into overlapping blocks, and join what comes back."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import mode

import numpy as np

from chime_bss.pipeline.results import Enhanced, Report
from chime_bss.recipe.schema import Recipe


def spans(samples: int, rate: int, recipe: Recipe) -> list[tuple[int, int]]:
    """The (start, stop) of each block in input samples: few, near-equal and overlapping."""
    longest = int(recipe.blocks.seconds * rate)
    if samples <= longest:
        return [(0, samples)]
    # Blocks are resampled one by one, so each must start where both rates have a sample.
    step = rate // math.gcd(rate, recipe.rate or rate)
    overlap = max(1, int(recipe.blocks.overlap * rate) // step)
    advance = math.ceil(samples / step) - overlap
    count = math.ceil(advance / (longest // step - overlap))
    edges = [index * advance // count for index in range(count + 1)]
    return [(start * step, min((end + overlap) * step, samples)) for start, end in pairwise(edges)]


def join(
    spans: Sequence[tuple[int, int]], results: Iterable[Enhanced], rate: int
) -> Iterator[np.ndarray]:
    """The output in consecutive float32 pieces, taking one result at a time.

    Args:
        spans: The blocks, in samples at the input's `rate`.
        results: One for each span, in order, at the output's rate.
    """
    tail = np.zeros(0, np.float32)
    for index, ((start, _), result) in enumerate(zip(spans, results, strict=True)):
        audio = result.audio.astype(np.float32)
        audio[: len(tail)] = cross_fade(tail, audio[: len(tail)])
        if index + 1 < len(spans):
            audio, tail = np.split(audio, [(spans[index + 1][0] - start) * result.rate // rate])
        yield audio


def cross_fade(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """From `old` to `new` along a raised cosine; exactly `old` where they are equal."""
    rise = np.sin(np.pi / 2 * (np.arange(len(old), dtype=np.float32) + 0.5) / len(old)) ** 2
    return old + rise * (new - old)


def merge_reports(reports: Iterable[Report]) -> Report:
    """One report for a recording: all that any block met, and the choices that most made."""
    reports = list(reports)
    dropped = {}
    for channel in sorted({channel for report in reports for channel in report.dropped}):
        reasons = [report.dropped[channel] for report in reports if channel in report.dropped]
        share = f" in {len(reasons)} of {len(reports)} blocks"
        dropped[channel] = mode(reasons) + (share if len(reasons) < len(reports) else "")
    return Report(
        channels=list(dict.fromkeys(channel for report in reports for channel in report.channels)),
        reference=mode(report.reference for report in reports),
        dropped=dropped,
        missing=list(dict.fromkeys(channel for report in reports for channel in report.missing)),
        iterations=max(report.iterations for report in reports),
        speech=list(mode(tuple(report.speech) for report in reports)),
        warnings=list(dict.fromkeys(warning for report in reports for warning in report.warnings)),
        talkers=max(report.talkers for report in reports),
    )
