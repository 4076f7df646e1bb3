"""Each utterance's scores, and their totals."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean


@dataclass
class Score:
    """One utterance of one system. What was not measured is None."""

    set: str
    utterance: str
    sdr: float | None = None
    estoi: float | None = None
    transcript: str | None = None
    hypothesis: str | None = None
    errors: int | None = None
    words: int | None = None


# By system. Every list holds the same utterances in the same order.
Systems = dict[str, list[Score]]


def totals(scores: Sequence[Score]) -> dict[str, float]:
    """WER in per cent of all the words; SDR and ESTOI as means over utterances."""
    found: dict[str, float] = {"utterances": len(scores)}
    if words := sum(score.words or 0 for score in scores):
        errors = sum(score.errors or 0 for score in scores)
        found |= {"words": words, "errors": errors, "wer": 100 * errors / words}
    for measure in ("sdr", "estoi"):
        if values := [value for score in scores if (value := getattr(score, measure)) is not None]:
            found[measure] = fmean(values)
    return found


def oracle(*systems: list[Score]) -> list[Score]:
    """For each utterance the system with the fewest word errors, then with the highest SDR."""
    return [
        min(scores, key=lambda score: (score.errors or 0, -(score.sdr or 0)))
        for scores in zip(*systems, strict=True)
    ]
