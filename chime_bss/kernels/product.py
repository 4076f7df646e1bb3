"""The float32 matrix products behind the source model.

Rows over frames are a whole number of lanes long. BLAS would first repack both operands, which at
these sizes costs as much as the product. Past the last row, the last row stands in.
"""

import numpy as np

from chime_bss.kernels.compiler import routine
from chime_bss.kernels.lanes import FRAME_LANES, total, vectors, zero_like

ROWS = 6


@routine
def multiply(
    left: np.ndarray, right: np.ndarray, out: np.ndarray, add: bool, offset: float
) -> None:
    """out (+)= left @ right + offset."""
    rows, inner = left.shape
    b, c, last = vectors(right), vectors(out), rows - 1
    for column in range(0, out.shape[1], FRAME_LANES):
        for r0 in range(0, rows, ROWS):
            r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
            r4, r5 = min(r0 + 4, last), min(r0 + 5, last)
            c0 = c1 = c2 = c3 = c4 = c5 = zero_like(b[0, 0]) + offset
            for k in range(inner):
                row = b[k, column]
                c0 += left[r0, k] * row
                c1 += left[r1, k] * row
                c2 += left[r2, k] * row
                c3 += left[r3, k] * row
                c4 += left[r4, k] * row
                c5 += left[r5, k] * row
            if add:
                c0, c1, c2 = c0 + c[r0, column], c1 + c[r1, column], c2 + c[r2, column]
                c3, c4, c5 = c3 + c[r3, column], c4 + c[r4, column], c5 + c[r5, column]
            c[r0, column], c[r1, column], c[r2, column] = c0, c1, c2
            c[r3, column], c[r4, column], c[r5, column] = c3, c4, c5


@routine
def add_inner_products(pair: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """out[s] += pair[s] @ right.T for s = 0 and 1."""
    _, rows, frames = pair.shape
    a, b, last = vectors(pair), vectors(right), len(right) - 1
    # A few rows of `pair` stay in the first-level cache while all of `right` goes by.
    for top in range(0, rows, ROWS):
        for k0 in range(0, len(right), 3):
            k1, k2 = min(k0 + 1, last), min(k0 + 2, last)
            for row in range(top, min(top + ROWS, rows)):
                c0 = c1 = c2 = d0 = d1 = d2 = zero_like(b[0, 0])
                for frame in range(0, frames, FRAME_LANES):
                    one, other = a[0, row, frame], a[1, row, frame]
                    b0, b1, b2 = b[k0, frame], b[k1, frame], b[k2, frame]
                    c0, c1, c2 = c0 + one * b0, c1 + one * b1, c2 + one * b2
                    d0, d1, d2 = d0 + other * b0, d1 + other * b1, d2 + other * b2
                first, second = out[0, row], out[1, row]
                sums = first[k0] + total(c0), first[k1] + total(c1), first[k2] + total(c2)
                first[k0], first[k1], first[k2] = sums
                sums = second[k0] + total(d0), second[k1] + total(d1), second[k2] + total(d2)
                second[k0], second[k1], second[k2] = sums
