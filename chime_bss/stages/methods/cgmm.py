"""The mixture model's masks, taken as the separation."""

import numpy as np

from chime_bss.kernels.spectrum import Spectrum
from chime_bss.stages.scene import Scene, Separation


def separate(scene: Scene) -> Separation:
    spectrum = scene.spectrum
    planes = spectrum.planes.take([scene.reference] * 2, axis=1)
    planes[..., : spectrum.frames] *= np.stack([scene.mask, 1 - scene.mask], axis=1)[:, :, None]
    return Separation(Spectrum(planes, spectrum.frames), 0, speech=0, mask=scene.mask)
