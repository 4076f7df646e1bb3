"""A spectrum seen through a changing matrix in each bin."""

import numpy as np

from chime_bss.kernels import algebra
from chime_bss.kernels.spectrum import Spectrum


class Basis:
    """The outputs y = Q x, with Q (`demixing`) and Q⁻¹ (`mixing`), both (bins, n, n).

    Models are updated in this basis, not the microphones'. There the covariances are close to
    diagonal, so float32 sums are accurate enough and the eigenproblems are nearly solved.
    With `level_bins`, x is the spectrum with each bin divided by its level, so that a model's
    random start and its floors fit every bin.
    """

    def __init__(self, spectrum: Spectrum, *, level_bins: bool = True) -> None:
        bins, channels, frames = spectrum.shape
        flat = spectrum.planes.reshape(bins, -1)
        power = np.einsum("ij,ij->i", flat, flat) / (channels * frames)
        self.levels = np.sqrt(power if level_bins else np.full(bins, power.mean()))
        self.demixing = self.mixing = np.tile(np.eye(channels, dtype=complex), (bins, 1, 1))
        self.outputs = spectrum.project(self.demixing / self.levels[:, None, None])

    def change(self, forward: np.ndarray, backward: np.ndarray) -> None:
        """Multiply the outputs by `forward`, whose inverse is `backward`."""
        self.outputs.project(forward, in_place=True)
        self.demixing = algebra.multiply(forward, self.demixing)
        self.mixing = algebra.multiply(self.mixing, backward)

    def diagonalise(self, pair: np.ndarray) -> np.ndarray:
        """Change to the basis in which two covariances, (bins, 2, n, n), are diagonal.

        Returns the diagonals, (bins, 2, n). The second is all ones.
        """
        forward, backward, values = algebra.diagonalise_pair(pair[:, 0], pair[:, 1])
        self.change(forward, backward)
        return np.stack([np.maximum(values, 1e-12), np.ones_like(values)], axis=1)

    def project_iteratively(self, covariances: np.ndarray) -> None:
        """One update of every row of Q, from each output's weighted covariance V."""
        self.change(*algebra.project_iteratively(covariances, ROUNDING))

    def heard_at(self, microphone: np.ndarray) -> np.ndarray:
        """How a microphone, given as a row (bins, n) over x, hears each output: (bins, n)."""
        return np.einsum("im,imn->in", microphone * self.levels[:, None], self.mixing)

    def cost(self) -> float:
        """The likelihood's term for the change of basis: -log |det Q|² in every frame."""
        return -2 * self.outputs.frames * float(np.linalg.slogdet(self.demixing)[1].sum())


# The relative error of a float32 sum. A covariance is raised by this much to stay definite.
ROUNDING = 1e-6
