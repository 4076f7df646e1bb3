"""Independent vector analysis with a spherical Laplace prior (Ono, 2011)."""

from typing import Any

import numpy as np

from chime_bss.kernels import spherical
from chime_bss.kernels.basis import Basis
from chime_bss.stages.methods.demixing import demix
from chime_bss.stages.scene import Scene, Separation

_NORM_FLOOR = 1e-6


def separate(scene: Scene, **settings: Any) -> Separation:
    # The prior compares the bins' levels, so they are left as they are.
    return demix(scene, Iva, level_bins=False, **settings)


class Iva:
    def __init__(self, basis: Basis) -> None:
        self.basis = basis
        self._power = np.einsum("icpj,icpj->cj", basis.planes, basis.planes, order="C")

    def step(self) -> None:
        norms = np.sqrt(self._power)
        weights = 1 / (self.basis.frames * np.maximum(norms, _NORM_FLOOR * norms.max()))
        spherical.update_demixing(self.basis, weights, self._power)

    def cost(self) -> float:
        return 2 * float(np.sqrt(self._power).sum(dtype=float)) + self.basis.cost()
