"""Which of the separated sources is the speech."""

import numpy as np

from chime_bss.stages.masks import speech_band
from chime_bss.stages.scene import Scene, Separation


def pick_speech(scene: Scene, separation: Separation) -> int:
    """The source that correlates best with the reference under the speech mask."""
    if separation.speech is not None:
        return separation.speech
    band = speech_band(scene.frequencies)
    masked = scene.mask[band] * scene.spectrum.channel(scene.reference)[band]
    sources = map(separation.sources.channel, range(len(separation.groups)))
    return int(np.argmax([_likeness(source[band], masked) for source in sources]))


def _likeness(source: np.ndarray, target: np.ndarray) -> float:
    return float(abs(np.vdot(source, target)) / (np.linalg.norm(source) + 1e-30))
