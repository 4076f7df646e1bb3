"""Which microphones of a recording are used, and which is the reference."""

from dataclasses import dataclass

import numpy as np

from chime_bss import limits
from chime_bss.errors import InputError
from chime_bss.pipeline.results import Report
from chime_bss.recipe.schema import Recipe
from chime_bss.stages.channel_check import check_channels


@dataclass
class Microphones:
    audio: np.ndarray  # (channels, samples), the working ones
    report: Report
    health: dict[int, dict[str, float]]

    @property
    def reference(self) -> int:
        return self.report.channels.index(self.report.reference)


def choose(audio: np.ndarray, rate: int, numbers: list[int], recipe: Recipe) -> Microphones:
    """`numbers` names the rows of `audio`. Number 0 is a headset, and never an input."""
    wanted = [n for n in numbers if n > 0] if recipe.channels == "all" else list(recipe.channels)
    present = [number for number in wanted if number in numbers]
    if not present:
        raise InputError(f"the recipe asks for channels {wanted}, but the audio has {numbers}")
    if len(present) > limits.MAX_CHANNELS:
        raise InputError(
            f"{len(present)} channels is over the limit of {limits.MAX_CHANNELS}; "
            "name fewer with the recipe key `channels`"
        )
    audio = audio[[numbers.index(number) for number in present]]
    if not (finite := np.isfinite(audio).all(axis=1)).all():
        raise InputError(f"channel {present[finite.argmin()]} has NaN or infinite samples")

    dropped, health = {}, {}
    if recipe.channel_check:
        checked = check_channels(audio, rate, present.index(_nearest(present, recipe)))
        dropped = {present[row]: reason for row, reason in checked.dropped.items()}
        health = {
            number: {name: float(scores[row]) for name, scores in checked.scores.items()}
            for row, number in enumerate(present)
        }
    working = [number for number in present if number not in dropped] or [_nearest(present, recipe)]
    report = Report(
        channels=working,
        reference=_nearest(working, recipe),
        dropped={number: reason for number, reason in dropped.items() if number not in working},
        missing=[number for number in wanted if number not in numbers],
    )
    return Microphones(audio[[present.index(number) for number in working]], report, health)


def _nearest(numbers: list[int], recipe: Recipe) -> int:
    """The reference or, failing that, the microphone with the closest number."""
    target = 0 if recipe.reference == "auto" else recipe.reference
    return min(numbers, key=lambda number: (abs(number - target), number))
