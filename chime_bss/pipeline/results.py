"""What the pipeline returns."""

from dataclasses import dataclass, field

import numpy as np

# Rises whenever the same audio and recipe give other samples, so that a resumed run notices.
ALGORITHM_VERSION = 1


@dataclass
class Report:
    """What was done to one recording. Channels and sources are numbered from 1."""

    channels: list[int]  # used
    reference: int
    dropped: dict[int, str] = field(default_factory=dict)  # channel: why
    missing: list[int] = field(default_factory=list)  # asked for by the recipe, but absent
    iterations: int = 0
    speech: list[int] = field(default_factory=list)  # the sources that were taken as the speech
    warnings: list[str] = field(default_factory=list)
    talkers: int = 1  # who took turns; of a long recording, the most in one block

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)


@dataclass
class Enhanced:
    audio: np.ndarray  # (samples,) float32, not limited to ±1
    rate: int
    report: Report


@dataclass
class Separated:
    sources: np.ndarray  # (sources, samples) float32, each as the reference microphone hears it
    rate: int
    report: Report


@dataclass
class Trace:
    """The inner results of one enhancement, for drawing."""

    enhanced: Enhanced
    before: np.ndarray  # (bins, frames) power at the reference microphone
    after: np.ndarray  # (bins, frames) power of the output
    mask: np.ndarray | None  # (bins, frames); None for a method without masks
    health: dict[int, dict[str, float]]  # channel: {measure: score}; 1 is a typical channel
    costs: list[float]  # after each iteration, per time-frequency point
