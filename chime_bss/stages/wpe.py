"""Dereverberation by weighted prediction error, from nara_wpe."""

import numpy as np

from chime_bss.errors import import_extra
from chime_bss.kernels.spectrum import Spectrum


def dereverberate(spectrum: Spectrum, taps: int, delay: int, iterations: int) -> Spectrum:
    _, channels, frames = spectrum.shape
    # With about as many coefficients as frames, the prediction would cancel the speech itself.
    taps = min(taps, frames // (10 * channels))
    if taps == 0:
        return spectrum
    wpe = import_extra("nara_wpe.wpe", "wpe").wpe_v8
    return Spectrum.of(wpe(spectrum.array().astype(np.complex128), taps, delay, iterations))
