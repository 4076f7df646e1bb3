"""Enhance talkers who take turns one at a time, since a method keeps only one."""

from collections.abc import Callable

import numpy as np

from chime_bss.pipeline.blocks import cross_fade
from chime_bss.stages.turns import find_turns

_FADE_SECONDS = 0.064  # shorter than any turn


def enhance_by_talker(
    audio: np.ndarray, rate: int, enhance: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, int]:
    """The speech of all talkers, (samples,), and their number.

    Args:
        audio: Conditioned audio, (channels, samples).
        enhance: From one talker's (channels, samples) to (samples,). The main talker comes first.
    """
    turns = find_turns(audio, rate)
    if len(turns) == 1:
        return enhance(audio), 1
    reach = round(_FADE_SECONDS * rate / 2)
    used = np.zeros((max(turn.talker for turn in turns) + 1, audio.shape[1]), bool)
    for start, stop, talker in turns:
        used[talker, max(start - reach, 0) : stop + reach] = True
    tracks = np.zeros(used.shape, np.float32)
    for track, samples in zip(tracks, used, strict=True):
        track[samples] = enhance(audio.compress(samples, axis=1))

    speech = tracks[turns[0].talker].copy()
    for start, stop, talker in turns[1:]:
        seam, rest = slice(start - reach, start + reach), slice(start + reach, stop + reach)
        speech[seam] = cross_fade(speech[seam], tracks[talker, seam])
        speech[rest] = tracks[talker, rest]
    return speech, len(tracks)
