"""Weighted delay-and-sum, with delays from GCC-PHAT (Knapp and Carter, 1976) tracked over time."""

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from chime_bss.stages.frames import band, standardise
from chime_bss.stages.stft import Stft

WINDOW, HOP = 1024, 256  # at 16 kHz
STEP_SECONDS = 0.25  # between estimates, each of which also takes in its two neighbours
HERTZ = (100, 5000)
TRUSTED_RISE = 30  # a point with this many times its bin's median power counts half
LONGEST_DELAY = 0.012  # seconds: four metres
DELAY_RESOLUTION = 1 / 64_000  # seconds
# What a change of delay costs, in steps of typical peak height: a drift is cheap, and a jump to
# another talker is bounded.
COST_PER_SECOND = 16_000
JUMP_COST = 3


def delay_and_sum(audio: np.ndarray, rate: int, reference: int) -> np.ndarray:
    """From (channels, samples) to (samples,), in time and level as row `reference` hears it."""
    samples = audio.shape[1]
    if samples == 0 or np.ptp(audio[reference]) == 0:
        return audio[reference].astype(np.float32)
    stft = Stft.at_rate(WINDOW, HOP, rate)
    spectra = scipy.fft.rfft(stft.frames(standardise(audio)) * stft.window)
    bins = band(HERTZ, stft.size, rate)
    starts = np.arange(0, spectra.shape[1], round(STEP_SECONDS * rate / stft.hop))
    lengths = np.diff(starts, append=spectra.shape[1])

    delays = _track(*_cross_correlate(spectra, reference, bins, starts, stft))
    delays[reference] = 0
    steering = np.exp(2j * np.pi * delays[..., None] * stft.frequencies).astype(np.complex64)
    spectra *= np.repeat(steering, lengths, axis=1)

    weights = np.repeat(_weights(spectra[..., bins], reference, starts), lengths, axis=1)
    total = (spectra * weights[..., None].astype(np.float32)).sum(axis=0)
    output = stft.inverse(total.T[:, None], samples)[0] * np.ptp(audio[reference])
    return (output + audio[reference].mean()).astype(np.float32)


def _cross_correlate(
    spectra: np.ndarray, reference: int, bins: slice, starts: np.ndarray, stft: Stft
) -> tuple[np.ndarray, np.ndarray]:
    """GCC-PHAT with the reference, (channels, steps, lags), and the lags in seconds."""
    spectra = spectra[..., bins]
    phases = spectra * spectra[reference].conj()
    phases /= np.abs(phases) + 1e-20
    power = np.abs(spectra[reference]) ** 2 + 1e-20
    usual = np.median(power, axis=0)
    # The quiet points show the noise's own delays, and the loud ones are mostly the talker's.
    # Not all is taken away: in a clean recording, the quiet points are the talker's too.
    phases -= 0.8 * phases.mean(axis=1, keepdims=True, where=power <= usual)
    cross = _around(phases * (power / (power + TRUSTED_RISE * usual)), starts)
    cross = np.pad(cross, ((0, 0), (0, 0), (bins.start, 0)))
    size = round(stft.size / stft.rate / DELAY_RESOLUTION)
    resolution = stft.size / stft.rate / size
    reach = round(LONGEST_DELAY / resolution)
    lags = np.arange(-reach, reach + 1)
    return scipy.fft.irfft(cross, size)[..., lags], lags * resolution


def _track(correlation: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """Each channel's best path through the lags (Viterbi), as delays (channels, steps)."""
    peak = correlation.max(axis=2).mean(axis=1)[:, None, None]
    best = correlation / np.maximum(peak, 1e-20, dtype=np.float64)
    slope = COST_PER_SECOND * lags
    for step in range(1, best.shape[1]):
        before = best[:, step - 1]
        # With a cost linear in the distance, the best predecessor is a running maximum.
        from_below = np.maximum.accumulate(before + slope, axis=1) - slope
        from_above = np.maximum.accumulate((before - slope)[:, ::-1], axis=1)[:, ::-1] + slope
        by_jump = before.max(axis=1, keepdims=True) - JUMP_COST
        best[:, step] += np.maximum(np.maximum(from_below, from_above), by_jump)
    path = [best[:, -1].argmax(axis=1)]
    for step in reversed(range(best.shape[1] - 1)):
        cost = np.minimum(np.abs(slope - slope[path[-1], None]), JUMP_COST)
        path.append((best[:, step] - cost).argmax(axis=1))
    return lags[np.array(path[::-1]).T]


def _weights(aligned: np.ndarray, reference: int, starts: np.ndarray) -> np.ndarray:
    """(channels, steps): each channel's agreement with the others, over its gain."""
    products = np.einsum("ctf,dtf->ctd", aligned.view(np.float32), aligned.view(np.float32))
    products = _around(products.astype(np.float64), starts)
    power = np.maximum(np.einsum("ctc->ct", products), 1e-20)
    agreement = (products / np.sqrt(power[:, :, None] * power.T)).sum(axis=2) - 1
    # The floor leaves an even share to each where nothing agrees, as in silence.
    agreement = np.maximum(agreement, 1e-3) * (power.max(axis=1, keepdims=True) > 1e-20)
    gains = np.sqrt(power.sum(axis=1, keepdims=True) / power[reference].sum())
    return agreement / np.maximum(agreement.sum(axis=0), 1e-3) / np.maximum(gains, 1e-3)


def _around(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Pool the frames (axis 1) of each step and its two neighbours."""
    return uniform_filter1d(np.add.reduceat(values, starts, axis=1), 3, axis=1)
