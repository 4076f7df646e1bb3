"""Independent vector analysis with a spherical Laplace prior, by auxiliary functions (Ono, 2011)."""

from typing import Any

import numpy as np

from chime_bss.stages.basis import Basis
from chime_bss.stages.methods.demixing import demix
from chime_bss.stages.scene import Scene, Separation

_NORM_FLOOR = 1e-6


def separate(scene: Scene, **settings: Any) -> Separation:
    # The prior compares the bins' levels, so they are left as they are.
    return demix(scene, Iva, level_bins=False, **settings)


class Iva:
    def __init__(self, basis: Basis) -> None:
        self.basis = basis

    def step(self) -> None:
        outputs, norms = self.basis.outputs, self._norms()
        weights = 1 / (outputs.frames * np.maximum(norms, _NORM_FLOOR * norms.max()))
        self.basis.project_iteratively(outputs.covariances(weights[None]))

    def cost(self) -> float:
        return 2 * float(self._norms().sum(dtype=float)) + self.basis.cost()

    def _norms(self) -> np.ndarray:
        return np.sqrt(self.basis.outputs.frame_power())
