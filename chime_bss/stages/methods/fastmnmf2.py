"""FastMNMF2 (Sekiguchi et al., 2020): all bins share each source's weights over the outputs."""

import numpy as np

from chime_bss.kernels import algebra, diagonal
from chime_bss.stages.basis import Basis
from chime_bss.stages.covariance import mean_covariance
from chime_bss.stages.methods.diagonal import DiagonalModel
from chime_bss.stages.methods.iteration import fit
from chime_bss.stages.scene import Scene, Separation
from chime_bss.stages.source_model import SourceModel, rescale

_LEAK = 0.01
_WARM_UP = 5


def separate(
    scene: Scene, sources: int, bases: int, iterations: int, tolerance: float
) -> Separation:
    bins, channels, frames = scene.spectrum.shape
    basis = Basis(scene.spectrum)
    start = scene.find_start(scene, scene.spectrum)
    gains = np.full((sources, channels), _LEAK)
    if start.mixing is None:
        # The first output is the filter of the best SNR, and the speech lives there alone.
        assert start.covariance is not None
        observed = mean_covariance(basis.outputs)
        basis.change(*algebra.diagonalise_sorted(start.covariance, observed)[:2])
        gains[0, 0] = 1
        gains[1:] = scene.rng.uniform(0.5, 1, gains[1:].shape) / (sources - 1)
        gains[1:, 0] *= 0.5
    else:
        turns = np.arange(max(sources, channels))
        gains[turns % sources, turns % channels] = 1
    source_model = SourceModel.random((bins, sources, frames), bases, False, scene.rng)
    model = FastMnmf2(basis, source_model, np.tile(gains, (bins, 1, 1)))
    # Against a random source model, the first updates would undo a good start.
    for _ in range(_WARM_UP if start.mixing is None else 0):
        source_model.update(model.weigh)
    done = fit(model, scene, iterations, tolerance)
    return Separation(
        model.images(scene.microphone), done, speech=0 if start.mixing is None else None
    )


class FastMnmf2(DiagonalModel):
    def step(self) -> None:
        self.source_model.update(self.weigh)
        self.update_gains()
        self.update_demixing()

    def update_gains(self) -> None:
        sums = np.zeros((2, *self.gains.shape[1:]))
        for tile in self.source_model.tiles():
            diagonal.add_gain_sums(*self._arrays(tile), self.source_model.valid[tile.frames], sums)
        rescale(self.gains, sums)
