"""Give back what an enhancer removed beyond the noise: a talker that it erased or bent."""

import numpy as np

from chime_bss.stages.stft import Stft

_SMOOTHING = 5  # bins and frames
_FLOOR_SHARE = 0.15  # what is removed in this share of the time is surely noise
_STRETCH_SECONDS = 0.75
_FULL_RISE = 3  # a stretch that lost this many times the floor gets all of its excess back
_PAUSE_SHARE = 0.15
_MOST_OVER_PAUSES = 2.25
_MOST_OVER_FLOOR = 7


class Removed:
    """The difference between the reference microphone and the enhanced speech, both (samples,)."""

    def __init__(self, reference: np.ndarray, speech: np.ndarray, stft: Stft) -> None:
        self._speech, self._stft = speech, stft
        both = stft.forward(np.stack([reference - speech, speech])).array()
        self._spectrum = both[:, 0]
        self._kept = _smooth((abs(both[:, 1]) ** 2).sum(axis=0), 2 * _SMOOTHING)
        power = _smooth(abs(self._spectrum) ** 2, _SMOOTHING)
        self._power = _smooth(power.T, _SMOOTHING).T + 1e-12
        self._floor = np.quantile(self._power, _FLOOR_SHARE, axis=1, keepdims=True)

    def has_speech(self) -> bool:
        """Whether far more was removed under the speech than in its pauses, or than the floor."""
        total = self._power.sum(axis=0)
        pause, middle = np.quantile(self._kept, [_PAUSE_SHARE, 0.5])
        rise = total[self._kept >= middle].mean() / total[self._kept <= pause].mean()
        return bool(rise > _MOST_OVER_PAUSES or total.mean() > _MOST_OVER_FLOOR * self._floor.sum())

    def give_back(self) -> np.ndarray:
        """The speech plus a Wiener estimate of what stands above the floor in the removed sound.

        The floor is low on purpose: noise that is given back only leads towards the unprocessed
        audio, while speech that is not leads below it.
        """
        total = self._power.sum(axis=0)
        stretch = max(1, round(_STRETCH_SECONDS * self._stft.rate / self._stft.hop))
        rise = _smooth(total, stretch) / np.quantile(total, _FLOOR_SHARE)
        gain = np.interp(rise, [1, _FULL_RISE], [0, 1]) * np.maximum(
            1 - self._floor / self._power, 0
        )
        excess = (gain * self._spectrum).astype(np.complex64)
        return self._speech + self._stft.inverse(excess[:, None], len(self._speech))[0]


def _smooth(values: np.ndarray, count: int) -> np.ndarray:
    """The mean over `count` neighbours along the last axis; the ends repeat."""
    edges = [(0, 0)] * (values.ndim - 1) + [(count // 2, (count - 1) // 2)]
    padded = np.pad(values, edges, mode="edge")
    return np.mean([padded[..., step : step + values.shape[-1]] for step in range(count)], axis=0)
