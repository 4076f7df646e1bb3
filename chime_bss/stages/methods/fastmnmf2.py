"""FastMNMF2 (Sekiguchi et al., 2020): all bins share each source's weights over the outputs."""

import numpy as np

from chime_bss.kernels import algebra, diagonal
from chime_bss.kernels.basis import Basis
from chime_bss.kernels.factors import Factors
from chime_bss.stages.covariance import mean_covariance
from chime_bss.stages.methods.diagonal import DiagonalModel
from chime_bss.stages.methods.iteration import fit
from chime_bss.stages.scene import Scene, Separation

_LEAK = 0.01
_WARM_UP = 5


def separate(
    scene: Scene, sources: int, bases: int, iterations: int, tolerance: float
) -> Separation:
    spectrum = scene.spectrum
    bins, channels, frames = spectrum.shape
    start = scene.find_start(scene, spectrum)
    gains = np.full((sources, channels), _LEAK)
    if informed := start.mixing is None:
        # The first output is the filter of the best SNR, and the speech lives there alone.
        assert start.covariance is not None
        observed = mean_covariance(spectrum) / spectrum.bin_power[:, None, None]
        basis = Basis.of(spectrum, algebra.diagonalise(start.covariance, observed)[:2])
        gains[0, 0] = 1
        gains[1:] = scene.rng.uniform(0.5, 1, gains[1:].shape) / (sources - 1)
        gains[1:, 0] *= 0.5
    else:
        basis, turns = Basis.of(spectrum), np.arange(max(sources, channels))
        gains[turns % sources, turns % channels] = 1
    factors = Factors.random((bins, sources, frames), bases, False, scene.rng)
    model = FastMnmf2(factors, basis, np.tile(gains, (bins, 1, 1)))
    # Against random factors, the first spatial updates would undo a good start.
    for _ in range(_WARM_UP if informed else 0):
        model.update_factors()
    done = fit(model, scene, iterations, tolerance)
    return Separation(model.images(scene.microphone), done, speech=0 if informed else None)


class FastMnmf2(DiagonalModel):
    def step(self) -> None:
        self.update_factors()
        self.update_gains()
        self.update_demixing()

    def update_gains(self) -> None:
        sums = np.zeros((2, *self.gains.shape[1:]))
        diagonal.update_gains(self.factors, self.basis, self.gains, sums)
