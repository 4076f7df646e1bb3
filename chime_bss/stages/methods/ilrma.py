"""Independent low-rank matrix analysis (Kitamura et al., 2015): each output is one source."""

from typing import Any

import numpy as np

from chime_bss.kernels import diagonal
from chime_bss.kernels.basis import Basis
from chime_bss.kernels.factors import Factors
from chime_bss.stages.methods.demixing import demix
from chime_bss.stages.methods.diagonal import DiagonalModel
from chime_bss.stages.scene import Scene, Separation


def separate(scene: Scene, bases: int, shared: bool, **settings: Any) -> Separation:
    def make_model(basis: Basis) -> Ilrma:
        return Ilrma(Factors.random(basis.outputs.shape, bases, shared, scene.rng), basis)

    return demix(scene, make_model, level_bins=True, **settings)


class Ilrma(DiagonalModel):
    def __init__(self, factors: Factors, basis: Basis) -> None:
        bins, channels, _ = basis.outputs.shape
        super().__init__(factors, basis, np.tile(np.eye(channels), (bins, 1, 1)))

    def step(self) -> None:
        self.update_factors()
        self.update_demixing()

    def update_factors(self) -> None:
        diagonal.update_separated_factors(self.factors, self.basis)
