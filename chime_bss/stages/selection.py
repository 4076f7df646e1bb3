"""Which of the separated sources is the speech."""

import numpy as np

from chime_bss.stages.masks import speech_band
from chime_bss.stages.scene import Scene, Separation


def pick_speech(scene: Scene, separation: Separation) -> int:
    """The source whose share of the power correlates best with the speech mask."""
    if separation.speech is not None:
        return separation.speech
    band = speech_band(scene.frequencies)
    mask = scene.mask[band]
    agreement = np.einsum(
        "isj,ij->s", separation.shares[band], mask - mask.mean(axis=1, keepdims=True)
    )
    return int(agreement.argmax())
