"""A spectrum seen through a changing matrix in each bin."""

from typing import Annotated, NamedTuple, Self

import numpy as np

from chime_bss.kernels import algebra
from chime_bss.kernels import matrices as small
from chime_bss.kernels.compiler import routine
from chime_bss.kernels.lanes import BIN_LANES, FRAME_LANES, aligned, complex_vectors
from chime_bss.kernels.spectrum import Spectrum, project_bin


class Basis(NamedTuple):
    """The outputs y = Q x, with Q and Q⁻¹, and room to change them.

    Models are updated in this basis, not the microphones'. There the covariances are close to
    diagonal, so float32 sums are accurate enough and the eigenproblems are nearly solved.
    """

    planes: Annotated[np.ndarray, "f4[:, :, :, ::1]"]  # y
    frames: Annotated[int, "intp"]
    levels: Annotated[np.ndarray, "f8[::1]"]  # x is the spectrum divided by these, (bins,)
    matrices: Annotated[np.ndarray, "f8[:, :, :, :, :, ::1]"]  # Q and Q⁻¹ of each block
    step: Annotated[np.ndarray, algebra.LANES]  # a block's next change, and its inverse
    sums: Annotated[np.ndarray, algebra.LANES]  # a block's covariances
    work: Annotated[np.ndarray, algebra.LANES]
    rows: Annotated[np.ndarray, "f4[:, :, ::1]"]  # like one bin of `planes`
    held: Annotated[np.ndarray, "f4[:, :, ::1]"]
    matrix: Annotated[np.ndarray, "c8[:, ::1]"]

    @classmethod
    def of(
        cls,
        spectrum: Spectrum,
        start: tuple[np.ndarray, np.ndarray] | None = None,
        *,
        level_bins: bool = True,
    ) -> Self:
        """From Q and Q⁻¹, each (bins, n, n), or from the identity.

        With `level_bins` each bin has its own level, so that a model's random start and its floors
        fit every bin. Without, all have the same.
        """
        bins, n, frames = spectrum.shape
        power = spectrum.bin_power
        levels = np.sqrt(power if level_bins else np.full(bins, power.mean()))
        pair = np.stack(start, axis=1) if start else np.broadcast_to(np.eye(n), (bins, 2, n, n))
        return cls(
            spectrum.project(pair[:, 0] / levels[:, None, None]).planes,
            frames,
            levels,
            small.to_lanes(pair),
            step=small.scratch(2, n, n),
            sums=small.scratch(max(n, 6), n, n),
            work=small.scratch(algebra.WORK, n, n),
            rows=aligned(*spectrum.planes.shape[1:]),
            held=aligned(n, 2, FRAME_LANES),
            matrix=np.empty((n, n), np.complex64),
        )

    @property
    def outputs(self) -> Spectrum:
        return Spectrum(self.planes, self.frames)

    @property
    def demixing(self) -> np.ndarray:
        return small.from_lanes(self.matrices[:, 0], len(self.planes))

    def heard_at(self, microphone: np.ndarray) -> np.ndarray:
        """How a microphone, given as a row (bins, n) over x, hears each output: (bins, n)."""
        mixing = small.from_lanes(self.matrices[:, 1], len(self.planes))
        return np.einsum("im,imn->in", microphone * self.levels[:, None], mixing)

    def cost(self) -> float:
        """The likelihood's term for the change of basis: -log |det Q|² in every frame."""
        return -2 * self.frames * float(np.linalg.slogdet(self.demixing)[1].sum())


@routine
def change(basis: Basis, block: int) -> None:
    """Multiply a block's outputs by step[0], while they are still in the cache."""
    n, spare = len(basis.matrix), complex_vectors(basis.work[0])
    demixing, mixing = basis.matrices[block, 0], basis.matrices[block, 1]
    small.multiply(complex_vectors(basis.step[0]), complex_vectors(demixing), spare, n)
    small.copy(spare, complex_vectors(demixing), n)
    small.multiply(complex_vectors(mixing), complex_vectors(basis.step[1]), spare, n)
    small.copy(spare, complex_vectors(mixing), n)
    planes = basis.planes[block * BIN_LANES :]
    for lane in range(min(BIN_LANES, len(planes))):
        small.read_lane(basis.step[0], lane, basis.matrix)
        project_bin(basis.matrix, planes[lane], planes[lane], basis.held)


@routine
def diagonalise(basis: Basis, block: int, pair: np.ndarray, variances: np.ndarray) -> None:
    """Change to the basis in which pair[1] is I and pair[0] is diag(`variances`), (bins, n)."""
    algebra.diagonalise_pair(pair[0], pair[1], basis.step, basis.work)
    change(basis, block)
    for lane in range(min(BIN_LANES, len(variances))):
        for m in range(len(basis.matrix)):
            variances[lane, m] = max(pair[0, m, m, 0, lane], 1e-12)


@routine
def project_iteratively(basis: Basis, block: int) -> None:
    """Update every row of a block's Q, from each output's weighted covariance in `sums`."""
    algebra.project_iteratively(basis.sums[: len(basis.matrix)], basis.step, basis.work)
    change(basis, block)
