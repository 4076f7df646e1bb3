"""One block of audio under one recipe: its microphones, its level, and what cannot be enhanced."""

from collections.abc import Callable

import numpy as np

from chime_bss.pipeline import microphones
from chime_bss.pipeline.breakdown import regularised
from chime_bss.pipeline.flow import Flow, Watch
from chime_bss.pipeline.results import Enhanced, Separated, Trace
from chime_bss.pipeline.talkers import enhance_by_talker
from chime_bss.recipe.schema import DelaySum, Demixing, Noisy, Recipe
from chime_bss.stages.conditioning import Conditioned, resample
from chime_bss.stages.safeguard import Removed
from chime_bss.stages.stft import Stft

# On less, the methods leave speech without a pause worse than it came.
_MIN_SECONDS = 0.75
_MIN_FRAMES_PER_CHANNEL = 3
# Just under the shortest block that a long recording is cut into by default.
_UTTERANCE_SECONDS = 15


class Recording:
    def __init__(self, audio: np.ndarray, rate: int, numbers: list[int], recipe: Recipe) -> None:
        self._microphones = microphones.choose(audio, rate, numbers, recipe)
        self._report, self._rate = self._microphones.report, recipe.rate or rate
        self._audio = resample(self._microphones.audio, rate, self._rate)
        self._stft = Stft.at_rate(recipe.stft.size, recipe.stft.hop, self._rate)
        self._flow = Flow(recipe, self._stft, self._report)

    def enhance(self) -> Enhanced:
        method = self._flow.recipe.method
        if isinstance(method, Noisy) or (conditioned := self._condition()) is None:
            return Enhanced(self._reference, self._rate, self._report)
        if isinstance(method, Demixing) and (self._report.dropped or self._report.missing):
            self._fit_sources_to_channels(method)
        speech = self._regularised(self._enhance, conditioned)
        return Enhanced(conditioned.restore(speech[None])[0], self._rate, self._report)

    def separate(self, watch: Watch) -> Separated:
        if (conditioned := self._condition()) is None:
            return Separated(self._reference[None], self._rate, self._report)
        self._flow.watch = watch
        sources = conditioned.restore(self._regularised(self._flow.separate, conditioned))
        sources += conditioned.offsets[self._microphones.reference] / len(sources)
        return Separated(sources, self._rate, self._report)

    def trace(self) -> Trace:
        costs: list[float] = []

        def note(done: int, planned: int, cost: Callable[[], float]) -> None:
            if len(self._flow.scenes) == 1:
                costs.append(cost())

        self._flow.watch = note
        enhanced = self.enhance()
        both = self._stft.forward(np.stack([self._reference, enhanced.audio]))
        before, after = both.power().swapaxes(0, 1)
        # A mask is drawn only where it lines up with the frames: not across silences or talkers.
        masks = [scene.mask for scene in self._flow.scenes if scene.mask.shape == before.shape]
        return Trace(
            enhanced, before, after, next(iter(masks), None), self._microphones.health, costs
        )

    @property
    def _reference(self) -> np.ndarray:
        return self._audio[self._microphones.reference]

    def _regularised(
        self, work: Callable[[np.ndarray], np.ndarray], conditioned: Conditioned
    ) -> np.ndarray:
        return regularised(work, conditioned.audio, self._flow.recipe.seed, self._report.warn)

    def _enhance(self, audio: np.ndarray) -> np.ndarray:
        recipe, report, stft = self._flow.recipe, self._report, self._stft
        if isinstance(recipe.method, DelaySum):
            from chime_bss.stages.delay_sum import delay_and_sum  # only it needs scipy.ndimage

            return delay_and_sum(audio, self._rate, self._microphones.reference)
        brief = self._audio.shape[1] <= _UTTERANCE_SECONDS * self._rate
        if not recipe.turns or (recipe.turns == "long" and brief):
            return self._flow.enhance(audio, recipe.safeguard)

        def enhance_talker(part: np.ndarray) -> np.ndarray:
            if self._too_short(part):
                return part[self._microphones.reference]
            return self._flow.enhance(part, recipe.safeguard and part is audio)

        speech, report.talkers = enhance_by_talker(audio, self._rate, enhance_talker)
        if report.talkers == 1 or not recipe.safeguard:
            return speech
        # One safeguard for all, since a turn may have been missed or given to the wrong talker.
        both = stft.forward(np.stack([audio[self._microphones.reference], speech]))
        whole = Removed(both.channel(0), both.channel(1)).give_back(stft.frame_rate)
        return stft.inverse(whole[:, None], len(speech))[0]

    def _too_short(self, audio: np.ndarray) -> bool:
        channels, samples = audio.shape
        return samples < max(
            _MIN_SECONDS * self._rate, _MIN_FRAMES_PER_CHANNEL * channels * self._stft.hop
        )

    def _condition(self) -> Conditioned | None:
        """None, with a warning, where there is nothing to estimate from."""
        channels = len(self._audio)
        conditioned = Conditioned(self._audio, self._rate)
        samples = conditioned.audio.shape[1]
        if samples == 0 and self._audio.shape[1] > 1:
            problem = "silent"
        elif self._too_short(conditioned.audio):
            problem = "too short to estimate from"
        elif channels == 1:
            problem = "one usable channel"
        else:
            return conditioned
        self._report.warn(f"{problem}: channel {self._report.reference} is passed through")
        return None

    def _fit_sources_to_channels(self, method: Demixing) -> None:
        """A failed microphone must not lose the utterance."""
        channels = len(self._audio)
        if method.sources != "channels" and method.sources > channels:
            self._report.warn(f"{channels} sources, as only {channels} channels work")
            fewer = method.model_copy(update={"sources": channels})
            self._flow.recipe = self._flow.recipe.model_copy(update={"method": fewer})
