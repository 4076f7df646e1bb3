"""What the models share whose sources are all diagonal in one basis."""

import numpy as np

from chime_bss.kernels import diagonal
from chime_bss.kernels.lanes import aligned
from chime_bss.kernels.spectrum import Spectrum
from chime_bss.stages.basis import Basis
from chime_bss.stages.source_model import SourceModel, Tile


class DiagonalModel:
    """Output m of the basis has the variance Σ_l λ_l d_lm, with d in `gains`, (bins, sources, n)."""

    def __init__(self, basis: Basis, source_model: SourceModel, gains: np.ndarray) -> None:
        self.basis, self.source_model = basis, source_model
        self.gains = np.ascontiguousarray(gains, np.float32)
        self._scratch = aligned(*basis.outputs.planes.shape[1:])

    def weigh(self, tile: Tile) -> None:
        diagonal.weigh(*self._arrays(tile), tile.weights[0], tile.weights[1])

    def update_demixing(self) -> None:
        bins, channels, frames = self.basis.outputs.shape
        sums = np.zeros((bins, channels, channels, channels), complex)
        for tile in self.source_model.tiles():
            diagonal.add_demixing_sums(*self._arrays(tile), self._scratch, sums[tile.bins])
        sums *= 1 / frames
        self.basis.project_iteratively(sums)

    def cost(self) -> float:
        valid, tiles = self.source_model.valid, self.source_model.tiles()
        fit = sum(diagonal.cost(*self._arrays(tile), valid[tile.frames]) for tile in tiles)
        return fit + self.basis.cost()

    def images(self, microphone: np.ndarray) -> Spectrum:
        """The multichannel Wiener filter's estimate of each source at one microphone."""
        outputs = self.basis.outputs
        mixing = self.basis.heard_at(microphone).astype(np.complex64, order="C")
        images = aligned(*self.gains.shape[:2], *outputs.planes.shape[2:])
        for tile in self.source_model.tiles():
            diagonal.filter_images(*self._arrays(tile), mixing[tile.bins], tile.of(images))
        return Spectrum(images, outputs.frames)

    def _arrays(self, tile: Tile) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return tile.of(self.basis.outputs.planes), self.gains[tile.bins], tile.power
