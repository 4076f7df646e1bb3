"""The float32 matrix product behind the source model's sums."""

import numpy as np

from chime_bss.kernels.compiler import kernel
from chime_bss.kernels.lanes import FRAME_LANES, vectors, zero_like

ROWS = 6


@kernel("f4[:, :, :], f4[:, :, :], f4[:, :, :], b1, f4")
def multiply(
    left: np.ndarray, right: np.ndarray, out: np.ndarray, add: bool, offset: float
) -> None:
    """out[n] (+)= left[n] @ right[n] + offset, where a shorter `right` or `out` repeats.

    The rows of `right` and `out` are contiguous and a whole number of lanes long. BLAS would
    first repack both operands, which at these sizes costs as much as the product.
    """
    batches, rows, inner = left.shape
    for batch in range(batches):
        a, b, c = left[batch], vectors(right[batch % len(right)]), vectors(out[batch % len(out)])
        for r0 in range(0, rows, ROWS):
            # Past the end the last row stands in: it is computed twice and stored twice.
            last = rows - 1
            r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
            r4, r5 = min(r0 + 4, last), min(r0 + 5, last)
            a0, a1, a2, a3, a4, a5 = a[r0], a[r1], a[r2], a[r3], a[r4], a[r5]
            for column in range(0, out.shape[2], FRAME_LANES):
                c0 = c1 = c2 = c3 = c4 = c5 = zero_like(b[0, 0]) + offset
                for k in range(inner):
                    row = b[k, column]
                    c0 += a0[k] * row
                    c1 += a1[k] * row
                    c2 += a2[k] * row
                    c3 += a3[k] * row
                    c4 += a4[k] * row
                    c5 += a5[k] * row
                if add:
                    c0, c1, c2 = c0 + c[r0, column], c1 + c[r1, column], c2 + c[r2, column]
                    c3, c4, c5 = c3 + c[r3, column], c4 + c[r4, column], c5 + c[r5, column]
                c[r0, column], c[r1, column], c[r2, column] = c0, c1, c2
                c[r3, column], c[r4, column], c[r5, column] = c3, c4, c5
