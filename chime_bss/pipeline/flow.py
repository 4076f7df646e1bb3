"""One talker's audio through the stages:

STFT -> masks -> initializer -> method -> pick the speech -> filter -> safeguard -> inverse STFT
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from chime_bss.kernels.spectrum import Spectrum
from chime_bss.pipeline.results import Report
from chime_bss.recipe.schema import Recipe, Section
from chime_bss.stages import filters, masks
from chime_bss.stages.initializers import INITIALIZERS
from chime_bss.stages.methods import METHODS
from chime_bss.stages.safeguard import Removed
from chime_bss.stages.scene import Scene, Separation, Start
from chime_bss.stages.selection import pick_speech
from chime_bss.stages.stft import Stft
from chime_bss.stages.wpe import dereverberate

Watch = Callable[[int, int, Callable[[], float]], None]


@dataclass
class Flow:
    """Takes conditioned audio, (channels, samples), and notes what it does in `report`."""

    recipe: Recipe
    stft: Stft
    report: Report
    watch: Watch | None = None
    scenes: list[Scene] = field(default_factory=list)

    def enhance(self, audio: np.ndarray, safeguard: bool) -> np.ndarray:
        scene, separation = self._separate(audio)
        speech = pick_speech(scene, separation)
        self.report.speech = [output + 1 for output in separation.groups[speech]]
        spectrum = filters.extract(scene, separation, speech, **self.recipe.filter.model_dump())
        if safeguard:
            removed = Removed(scene.spectrum.channel(scene.reference), spectrum)
            if removed.has_speech():
                spectrum = removed.give_back(scene.frame_rate)
                self.report.warn("speech that the method had removed was given back")
        return self.stft.inverse(spectrum[:, None], audio.shape[1])[0]

    def separate(self, audio: np.ndarray) -> np.ndarray:
        return self.stft.inverse(self._separate(audio)[1].sources.array(), audio.shape[1])

    def _separate(self, audio: np.ndarray) -> tuple[Scene, Separation]:
        recipe, report, stft = self.recipe, self.report, self.stft
        spectrum = stft.forward(audio)
        if recipe.wpe:
            spectrum = dereverberate(spectrum, **recipe.wpe.model_dump())
        rng = np.random.default_rng(recipe.seed)
        # Not methods: a cycle through self.scenes would keep the spectra.
        finders = partial(_mask, recipe), partial(_start, recipe)
        scene = Scene(spectrum, stft.frequencies, stft.frame_rate, rng, *finders)
        scene.watch = self.watch or scene.watch
        # A second talker keeps the first one's reference.
        if recipe.reference == "auto" and not self.scenes:
            report.reference = report.channels[filters.best_reference(spectrum, scene.mask)]
        scene.reference = report.channels.index(report.reference)
        self.scenes.append(scene)

        settings = _settings(recipe.method)
        if settings.get("sources") == "channels":
            settings["sources"] = len(audio)
        separation = METHODS[recipe.method.name](scene, **settings)
        report.iterations = max(report.iterations, separation.iterations)
        return scene, separation


def _mask(recipe: Recipe, scene: Scene) -> np.ndarray:
    guess = masks.first_guess(scene.spectrum, scene.frequencies, scene.frame_rate)
    return masks.estimate_mask(scene.spectrum, guess, recipe.masks.iterations)


def _start(recipe: Recipe, scene: Scene, spectrum: Spectrum) -> Start:
    initializer = recipe.initializer
    return INITIALIZERS[initializer.name](scene, spectrum, **_settings(initializer))


def _settings(section: Section) -> dict:
    return section.model_dump(exclude={"name"})
