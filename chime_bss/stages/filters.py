"""From a separation to the speech at the reference microphone."""

from collections.abc import Callable

import numpy as np

from chime_bss.kernels.algebra import diagonalise
from chime_bss.kernels.spectrum import Spectrum
from chime_bss.stages.covariance import class_covariances, trace
from chime_bss.stages.scene import Scene, Separation

# A beamformer maps the speech and noise covariances to rows wᴴ, (bins, references, channels):
# one filter for each microphone that could be the reference.
Beamformer = Callable[[np.ndarray, np.ndarray], np.ndarray]


def mvdr(speech: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Souden's form: w = Φn⁻¹ Φs u / tr(Φn⁻¹ Φs)."""
    ratio = np.linalg.solve(noise, speech)
    return (ratio / trace(ratio)).conj().swapaxes(1, 2)


def gev(speech: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The filter of the highest SNR with blind analytic normalisation, in the reference's phase."""
    row, steering, _ = _principal(speech, noise)
    # Φn w is the steering vector and wᴴ Φn w is 1, so the normalisation is the vector's RMS.
    gain = np.sqrt((abs(steering) ** 2).mean(axis=1, keepdims=True))
    return (gain * np.exp(1j * np.angle(steering)))[..., None] * row[:, None]


def rank1_wiener(speech: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The Wiener filter (μ = 1) for the rank-1 part of Φs in the generalised eigenbasis."""
    row, steering, snr = _principal(speech, noise)
    return (steering * snr / (1 + snr))[..., None] * row[:, None]


def _principal(speech: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, ...]:
    """The top generalised eigenvector wᴴ, the steering vector Φn w, and the eigenvalue."""
    forward, backward, values = diagonalise(speech, noise)
    return forward[:, 0], backward[:, :, 0], values[:, :1]


BEAMFORMERS: dict[str, Beamformer] = {"mvdr": mvdr, "gev": gev, "rank1_wiener": rank1_wiener}


def best_reference(spectrum: Spectrum, mask: np.ndarray) -> int:
    """The microphone whose MVDR output has the highest estimated SNR."""
    covariances = class_covariances(spectrum, mask)
    rows = mvdr(covariances[:, 0], covariances[:, 1])[:, None]
    speech, noise = ((rows @ covariances) * rows.conj()).real.sum(axis=(0, 3))
    return int((speech / noise).argmax())


def extract(
    scene: Scene, separation: Separation, speech: int, name: str, floor: float | None
) -> np.ndarray:
    """The speech, (bins, frames). `wiener` is the method's own estimate.

    With a `floor`, the gain √max(mask, floor) follows.
    """
    if name == "wiener":
        result = separation.sources.channel(speech)
    else:
        covariances = class_covariances(scene.spectrum, separation.mask_of(speech))
        rows = BEAMFORMERS[name](covariances[:, 0], covariances[:, 1])
        result = scene.spectrum.project(rows[:, [scene.reference]]).channel(0)
    if floor is None:
        return result
    return result * np.sqrt(np.maximum(separation.mask_of(speech), floor))
