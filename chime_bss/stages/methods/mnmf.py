"""Full-rank multichannel NMF (Sawada et al., 2013) with Tachioka's update relaxation."""

import numpy as np

from chime_bss.kernels import algebra, diagonal, full_rank
from chime_bss.kernels.lanes import aligned
from chime_bss.kernels.spectrum import Spectrum
from chime_bss.stages.basis import Basis
from chime_bss.stages.covariance import mean_covariance, trace
from chime_bss.stages.methods.diagonal import DiagonalModel
from chime_bss.stages.methods.iteration import fit
from chime_bss.stages.scene import Scene, Separation
from chime_bss.stages.source_model import SourceModel, Tile

# Added to H's diagonal after each update, as a share of its mean.
LOADING = 1e-6


def separate(
    scene: Scene,
    sources: int,
    bases: int,
    relaxation: dict[str, float] | None,
    iterations: int,
    tolerance: float,
) -> Separation:
    bins, channels, frames = scene.spectrum.shape
    spatial = np.tile(np.eye(channels, dtype=complex), (bins, sources, 1, 1))
    spatial[:, 0] = scene.find_start(scene, scene.spectrum).covariance
    source_model = SourceModel.random((bins, sources, frames), bases, True, scene.rng)
    kind = TwoSourceMnmf if sources == 2 else Mnmf
    model = kind(Basis(scene.spectrum), source_model, spatial / trace(spatial), **relaxation or {})
    done = fit(model, scene, iterations, tolerance)
    return Separation(model.images(scene.microphone), done)


class TwoSourceMnmf(DiagonalModel):
    """Two covariances are always diagonal in some basis, so no point needs an inverse."""

    def __init__(
        self,
        basis: Basis,
        source_model: SourceModel,
        spatial: np.ndarray,
        alpha: float = 0,
        mu: float = 0,
    ) -> None:
        super().__init__(basis, source_model, basis.diagonalise(spatial))
        self._relaxation = alpha, mu

    def step(self) -> None:
        self.source_model.update(self.weigh)
        self.update_spatial()

    def update_spatial(self) -> None:
        shape = (*self.gains.shape, self.gains.shape[2])
        spatial, precisions, scatters = np.zeros((3, *shape), complex)
        np.einsum("ilmm->ilm", spatial)[:] = self.gains
        for tile in self.source_model.tiles():
            valid = self.source_model.valid[tile.frames]
            sums = precisions[tile.bins], scatters[tile.bins]
            diagonal.add_spatial_sums(*self._arrays(tile), valid, self._scratch, *sums)
        bases = self.basis.demixing, self.basis.mixing
        algebra.update_covariances(spatial, precisions, scatters, bases, *self._relaxation, LOADING)
        self.gains[:] = self.basis.diagonalise(spatial)


class Mnmf:
    """Any number of sources. `spatial` is H, (bins, sources, n, n), in a basis that whitens x."""

    def __init__(
        self,
        basis: Basis,
        source_model: SourceModel,
        spatial: np.ndarray,
        alpha: float = 0,
        mu: float = 0,
    ) -> None:
        self.basis, self.source_model, self._relaxation = basis, source_model, (alpha, mu)
        basis.diagonalise(np.stack([spatial[:, -1], mean_covariance(basis.outputs)], axis=1))
        demixing = basis.demixing[:, None]
        self.spatial = demixing @ spatial @ demixing.conj().swapaxes(2, 3)
        self._rounded = self.spatial.astype(np.complex64, order="C")
        self._scratch = full_rank.scratch(*spatial.shape[1:3])

    def step(self) -> None:
        self.source_model.update(self.weigh)
        self.update_spatial()

    def weigh(self, tile: Tile) -> None:
        full_rank.weigh(*self._arrays(tile), tile.weights[0], tile.weights[1])

    def update_spatial(self) -> None:
        precisions, scatters = np.zeros((2, *self.spatial.shape), complex)
        for tile in self.source_model.tiles():
            valid = self.source_model.valid[tile.frames]
            sums = precisions[tile.bins], scatters[tile.bins]
            full_rank.add_spatial_sums(*self._arrays(tile), valid, *sums)
        bases = self.basis.demixing, self.basis.mixing
        algebra.update_covariances(
            self.spatial, precisions, scatters, bases, *self._relaxation, LOADING
        )
        self._rounded[:] = self.spatial

    def cost(self) -> float:
        valid, tiles = self.source_model.valid, self.source_model.tiles()
        fit = sum(full_rank.cost(*self._arrays(tile), valid[tile.frames]) for tile in tiles)
        return fit + self.basis.cost()

    def images(self, microphone: np.ndarray) -> Spectrum:
        outputs, heard = self.basis.outputs, self.basis.heard_at(microphone)
        rows = np.einsum("im,ilmn->iln", heard, self.spatial).astype(np.complex64, order="C")
        images = aligned(*rows.shape[:2], *outputs.planes.shape[2:])
        for tile in self.source_model.tiles():
            full_rank.filter_images(*self._arrays(tile), rows[tile.bins], tile.of(images))
        return Spectrum(images, outputs.frames)

    def _arrays(self, tile: Tile) -> tuple[np.ndarray, ...]:
        planes = tile.of(self.basis.outputs.planes)
        return planes, self._rounded[tile.bins], tile.power, self._scratch
