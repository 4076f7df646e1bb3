"""Give back what an enhancer removed beyond the noise: a talker that it erased or bent.

With little noise to model, the noise's sources take up the talker's reverberation and movement.
"""

import numpy as np

from chime_bss.stages.masks import smooth

_SMOOTHING = 5  # bins and frames
_FLOOR_SHARE = 0.15  # what is removed in this share of the time is surely noise
_STRETCH_SECONDS = 0.75
_FULL_RISE = 3  # a stretch that lost this many times the floor gets all of its excess back
_PAUSE_SHARE = 0.15
_CLEAR_OVER_FLOOR = 20
_MOST_OVER_PAUSES = 2.8
_MOST_OVER_FLOOR = 16


class Removed:
    """The difference between the reference microphone and the speech, complex (bins, frames)."""

    def __init__(self, reference: np.ndarray, speech: np.ndarray) -> None:
        self._speech, self._removed = speech, reference - speech
        self._power = smooth(smooth(abs(self._removed) ** 2, _SMOOTHING).T, _SMOOTHING).T + 1e-12
        self._total = self._power.sum(axis=0)
        rank = int(_FLOOR_SHARE * len(self._total))
        self._floor = np.partition(self._power, rank)[:, [rank]]

    def has_speech(self) -> bool:
        """Whether far more was removed under the speech than in its pauses, or than the floor."""
        kept = smooth((abs(self._speech) ** 2).sum(axis=0), 2 * _SMOOTHING)
        # In loud noise, some lost speech costs less than the noise that would come back with it.
        if (kept + self._total).mean() < _CLEAR_OVER_FLOOR * self._floor.sum():
            return False
        by_speech = self._total[kept.argsort()]
        pauses = by_speech[: 1 + int(_PAUSE_SHARE * len(kept))]
        return bool(
            by_speech[len(kept) // 2 :].mean() > _MOST_OVER_PAUSES * pauses.mean()
            or self._total.mean() > _MOST_OVER_FLOOR * self._floor.sum()
        )

    def give_back(self, frame_rate: float) -> np.ndarray:
        """The speech plus a Wiener estimate of what stands above the floor in the removed sound.

        The floor is low on purpose: noise that is given back only leads towards the unprocessed
        audio, while speech that is not leads below it.
        """
        stretch = max(1, round(_STRETCH_SECONDS * frame_rate))
        rise = smooth(self._total, stretch) / np.quantile(self._total, _FLOOR_SHARE)
        share = np.interp(rise, [1, _FULL_RISE], [0, 1]).astype(np.float32)
        return self._speech + share * np.maximum(1 - self._floor / self._power, 0) * self._removed
