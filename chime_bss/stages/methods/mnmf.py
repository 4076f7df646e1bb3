"""Full-rank multichannel NMF (Sawada et al., 2013) with Tachioka's update relaxation."""

import numpy as np

from chime_bss.kernels import algebra, diagonal, full_rank
from chime_bss.kernels.basis import Basis
from chime_bss.kernels.factors import Factors
from chime_bss.kernels.lanes import aligned
from chime_bss.kernels.spectrum import Spectrum
from chime_bss.stages.covariance import mean_covariance, trace
from chime_bss.stages.methods.diagonal import DiagonalModel
from chime_bss.stages.methods.iteration import fit
from chime_bss.stages.scene import Scene, Separation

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
    factors = Factors.random((bins, sources, frames), bases, True, scene.rng)
    kind = TwoSourceMnmf if sources == 2 else Mnmf
    model = kind(factors, scene.spectrum, spatial / trace(spatial), **relaxation or {})
    done = fit(model, scene, iterations, tolerance)
    return Separation(model.images(scene.microphone), done)


class TwoSourceMnmf(DiagonalModel):
    """Two covariances are always diagonal in some basis, so no point needs an inverse."""

    def __init__(
        self,
        factors: Factors,
        spectrum: Spectrum,
        spatial: np.ndarray,
        alpha: float = 0,
        mu: float = 0,
    ) -> None:
        forward, backward, values = algebra.diagonalise(spatial[:, 0], spatial[:, 1])
        gains = np.stack([values, np.ones_like(values)], axis=1)
        super().__init__(factors, Basis.of(spectrum, (forward, backward)), gains)
        self._settings = float(alpha), float(mu), LOADING

    def step(self) -> None:
        self.update_factors()
        self.update_spatial()

    def update_spatial(self) -> None:
        diagonal.update_two_covariances(self.factors, self.basis, self.gains, self._settings)


class Mnmf:
    """Any number of sources, in a fixed basis that whitens the spectrum."""

    def __init__(
        self,
        factors: Factors,
        spectrum: Spectrum,
        spatial: np.ndarray,
        alpha: float = 0,
        mu: float = 0,
    ) -> None:
        observed = mean_covariance(spectrum) / spectrum.bin_power[:, None, None]
        forward, backward, _ = algebra.diagonalise(spatial[:, -1], observed)
        self.factors, self.basis = factors, Basis.of(spectrum, (forward, backward))
        demixing = forward[:, None]
        self.spatial = full_rank.Spatial.of(demixing @ spatial @ demixing.conj().swapaxes(2, 3))
        self._settings = float(alpha), float(mu), LOADING

    def step(self) -> None:
        self.update_factors()
        self.update_spatial()

    def update_factors(self) -> None:
        full_rank.update_factors(self.factors, self.basis, self.spatial)

    def update_spatial(self) -> None:
        full_rank.update_spatial(self.factors, self.basis, self.spatial, self._settings)

    def cost(self) -> float:
        return self._evaluate(self.spatial.rounded[:, :0, 0])[0] + self.basis.cost()

    def images(self, microphone: np.ndarray) -> Spectrum:
        heard = self.basis.heard_at(microphone)
        return self._evaluate(np.einsum("im,ilmn->iln", heard, self.spatial.rounded))[1]

    def _evaluate(self, rows: np.ndarray) -> tuple[float, Spectrum]:
        rows = rows.astype(np.complex64, order="C")
        images = aligned(*rows.shape[:2], *self.basis.planes.shape[2:])
        cost = full_rank.evaluate(self.factors, self.basis, self.spatial, rows, images)
        return cost, Spectrum(images, self.basis.frames)
