"""What every method is given, and what every method returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from chime_bss.kernels.spectrum import Spectrum


@dataclass
class Start:
    """What an initializer knows of the speech. Both forms are (bins, n, n)."""

    covariance: np.ndarray | None = None  # H
    mixing: np.ndarray | None = None  # A
    speech_outputs: int = 1  # how many of A's first columns stand for the speech


@dataclass
class Scene:
    spectrum: Spectrum
    frequencies: np.ndarray
    frame_rate: float
    rng: np.random.Generator
    find_mask: Callable[["Scene"], np.ndarray]
    find_start: Callable[["Scene", Spectrum], Start]
    reference: int = 0
    # Called after each iteration with its number, the number planned, and a way to get the cost.
    watch: Callable[[int, int, Callable[[], float]], None] = lambda done, planned, cost: None

    @cached_property
    def mask(self) -> np.ndarray:
        """The speech mask, (bins, frames). Methods that never ask do not pay for it."""
        return self.find_mask(self)

    @property
    def microphone(self) -> np.ndarray:
        """The reference as a row over the channels, (bins, channels)."""
        bins, channels, _ = self.spectrum.shape
        return np.tile(np.eye(channels)[self.reference], (bins, 1))


@dataclass
class Separation:
    images: Spectrum  # (bins, outputs, frames): each output as the reference microphone hears it
    iterations: int
    groups: list[list[int]] = field(default_factory=list)  # each source's outputs; one by default
    speech: int | None = None  # the source that is the speech, where the method knows
    mask: np.ndarray | None = None  # that source's own mask, where it has one

    def __post_init__(self) -> None:
        self.groups = self.groups or [[output] for output in range(self.images.shape[1])]

    def mask_of(self, source: int) -> np.ndarray:
        """The method's own mask, or else the source's share of the power at each point."""
        if self.mask is not None:
            return self.mask
        power = self.sources.power() + np.float32(1e-30)
        return power[:, source] / power.sum(axis=1)

    @cached_property
    def sources(self) -> Spectrum:
        bins, outputs, _ = self.images.shape
        if len(self.groups) == outputs:
            return self.images
        members = np.array([np.isin(range(outputs), group) for group in self.groups])
        return self.images.project(np.broadcast_to(members, (bins, *members.shape)))
