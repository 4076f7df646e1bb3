"""The mixture model's masks, taken as the separation."""

import numpy as np

from chime_bss.kernels.spectrum import Spectrum
from chime_bss.stages.scene import Scene, Separation


def separate(scene: Scene) -> Separation:
    spectrum = scene.spectrum
    masks = spectrum.pad(np.stack([scene.mask, 1 - scene.mask], axis=1))
    images = Spectrum(spectrum.planes[:, [scene.reference]] * masks[:, :, None], spectrum.frames)
    return Separation(images, 0, speech=0, mask=scene.mask)
