"""Independent low-rank matrix analysis (Kitamura et al., 2015): each output is one source."""

from typing import Any

import numpy as np

from chime_bss.kernels import diagonal
from chime_bss.stages.basis import Basis
from chime_bss.stages.methods.demixing import demix
from chime_bss.stages.methods.diagonal import DiagonalModel
from chime_bss.stages.scene import Scene, Separation
from chime_bss.stages.source_model import SourceModel, Tile


def separate(scene: Scene, bases: int, shared: bool, **settings: Any) -> Separation:
    def make_model(basis: Basis) -> Ilrma:
        return Ilrma(basis, SourceModel.random(basis.outputs.shape, bases, shared, scene.rng))

    return demix(scene, make_model, level_bins=True, **settings)


class Ilrma(DiagonalModel):
    def __init__(self, basis: Basis, source_model: SourceModel) -> None:
        bins, channels, _ = basis.outputs.shape
        super().__init__(basis, source_model, np.tile(np.eye(channels), (bins, 1, 1)))

    def step(self) -> None:
        self.source_model.update(self.weigh)
        self.update_demixing()

    def weigh(self, tile: Tile) -> None:
        planes = tile.of(self.basis.outputs.planes)
        diagonal.weigh_separated(planes, tile.power, tile.weights[0], tile.weights[1])
