"""What the models share whose sources are all diagonal in one basis."""

import numpy as np

from chime_bss.kernels import diagonal
from chime_bss.kernels.basis import Basis
from chime_bss.kernels.factors import Factors
from chime_bss.kernels.lanes import aligned
from chime_bss.kernels.spectrum import Spectrum


class DiagonalModel:
    """Output m has the variance Σ_l λ_l d_lm, with d in `gains`, (bins, sources, n)."""

    def __init__(self, factors: Factors, basis: Basis, gains: np.ndarray) -> None:
        self.factors, self.basis = factors, basis
        self.gains = np.array(gains, np.float32, order="C")

    def update_factors(self) -> None:
        diagonal.update_factors(self.factors, self.basis, self.gains)

    def update_demixing(self) -> None:
        diagonal.update_demixing(self.factors, self.basis, self.gains)

    def cost(self) -> float:
        return diagonal.cost(self.factors, self.basis, self.gains) + self.basis.cost()

    def images(self, microphone: np.ndarray) -> Spectrum:
        """The multichannel Wiener filter's estimate of each source at one microphone."""
        mixing = self.basis.heard_at(microphone).astype(np.complex64, order="C")
        images = aligned(*self.gains.shape[:2], *self.basis.planes.shape[2:])
        diagonal.filter_images(self.factors, self.basis, self.gains, mixing, images)
        return Spectrum(images, self.basis.frames)
