"""The update of a model in which all bins of an output share one variance in each frame."""

import numpy as np

from chime_bss.kernels.basis import Basis, project_iteratively
from chime_bss.kernels.compiler import kernel
from chime_bss.kernels.lanes import BIN_LANES, FRAME_LANES, complex_vectors, squared, vectors
from chime_bss.kernels.spectrum import add_covariances


@kernel(Basis, "f4[:, ::1], f4[:, ::1]")
def update_demixing(basis: Basis, weights: np.ndarray, power: np.ndarray) -> None:
    """Iterative projection with `weights`, then the new Σ_i |y|² in `power`: (outputs, frames)."""
    power[:] = 0
    y, sums = complex_vectors(basis.planes), vectors(power)
    for block in range(len(basis.matrices)):
        top = block * BIN_LANES
        bins = min(BIN_LANES, len(basis.planes) - top)
        basis.sums[:] = 0
        for lane in range(bins):
            add_covariances(basis.planes[top + lane], weights, basis.sums[:, :, :, :, lane])
        project_iteratively(basis, block)
        for i in range(top, top + bins):
            for m in range(len(power)):
                for frame in range(0, power.shape[1], FRAME_LANES):
                    sums[m, frame] += squared(y[i, m, frame])
