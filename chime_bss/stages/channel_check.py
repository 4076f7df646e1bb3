"""Find the microphones that have failed."""

from dataclasses import dataclass

import numpy as np

from chime_bss.stages.frames import band, frame_size, frame_spectra, standardise

FRAME_SECONDS = 0.064
FEWEST_FRAMES = 8
COHERENCE_HERTZ = (100, 1000)
ENVELOPE_HERTZ = (100, 4000)
COPY_RESIDUAL = 3e-4  # of the power: room for the rounding of a scaled 16-bit copy
CLIPPED_SHARE = 0.01  # of the samples


@dataclass
class Health:
    dropped: dict[int, str]  # row: why
    scores: dict[str, np.ndarray]  # measure: (channels,); 1 is typical, 0 dropped unmeasured


def check_channels(audio: np.ndarray, rate: int, preferred: int) -> Health:
    """Judge each row of (channels, samples). One is always left, unless all are silent.

    Of rows that are copies of one another, the `preferred` one is kept, else the loudest.
    """
    channels, samples = audio.shape
    scores = {name: np.ones(channels) for name in ("coherence", "envelope", "variation")}
    if samples < 2:
        return Health({}, scores)
    extent = np.ptp(audio, axis=1)
    dropped = {row: "silent" for row in range(channels) if extent[row] == 0}

    def remaining() -> list[int]:
        return [row for row in range(channels) if row not in dropped]

    size = frame_size(FRAME_SECONDS, rate)
    if samples >= size:
        audio = standardise(audio)
        by_preference = sorted(remaining(), key=lambda row: (row != preferred, -extent[row]))
        dropped |= dict.fromkeys(_copies(audio, by_preference), "a copy of another channel")
        dropped |= dict.fromkeys(_clipped(audio, remaining()), "clipped")
    for score in scores.values():
        score[list(dropped)] = 0

    rows = remaining()
    if len(rows) > 1 and samples >= FEWEST_FRAMES * size:
        compared = _compare(audio[rows], extent[rows], size, rate)
        dropped |= {rows[row]: reason for row, reason in compared.dropped.items()}
        for name, score in compared.scores.items():
            scores[name][rows] = score
    return Health(dict(sorted(dropped.items())), scores)


def _copies(audio: np.ndarray, rows: list[int]) -> list[int]:
    """The rows that are a multiple of an earlier one."""
    # Close microphones hear the same rumble; it is the treble that tells them apart.
    slopes = np.diff(audio)
    products = (slopes @ slopes.T).astype(np.float64)
    same = products**2 > (1 - COPY_RESIDUAL) * np.outer(products.diagonal(), products.diagonal())
    return [row for index, row in enumerate(rows) if same[row, rows[:index]].any()]


def _clipped(audio: np.ndarray, rows: list[int]) -> list[int]:
    """The rows that sit at their extremes often, and ten times as often as the others."""
    if len(rows) < 2:
        return []
    counts = np.array(
        [
            np.count_nonzero((audio[r] == audio[r].max()) | (audio[r] == audio[r].min()))
            for r in rows
        ]
    )
    limit = np.maximum(CLIPPED_SHARE * audio.shape[1], 10 * _typical_of_others(counts))
    return [row for row, clipped in zip(rows, counts > limit, strict=True) if clipped]


def _compare(audio: np.ndarray, gains: np.ndarray, size: int, rate: int) -> Health:
    """Find the rows that do not hear what the others hear."""
    spectra = frame_spectra(audio, size, size)
    power = np.square(np.abs(spectra[..., band(ENVELOPE_HERTZ, size, rate)])).sum(axis=2)
    floor = 1e-7 * power.max(axis=1, keepdims=True) + np.finfo(np.float32).tiny
    # Digital silence on every channel would make any two envelopes agree.
    sounding = (power > floor).any(axis=0)
    if sounding.sum() < FEWEST_FRAMES:
        return Health({}, {})
    decibels = 10 * np.log10(np.maximum(power, floor)[:, sounding], dtype=np.float64)
    decibels += 20 * np.log10(gains[:, None], dtype=np.float64)

    low = spectra[:, sounding, band(COHERENCE_HERTZ, size, rate)].transpose(2, 0, 1)
    # The best partner, not the mean: a part of the array may stand apart from the rest.
    coherence = np.abs(_correlations(low)).mean(axis=0).max(axis=1)
    envelope = _correlations(decibels - decibels.mean(axis=1, keepdims=True)).sum(axis=1)
    envelope /= len(audio) - 1
    variation = decibels.std(axis=1)
    pauses, level = np.percentile(decibels, [10, 50], axis=1)
    scores = {
        "coherence": _relative(coherence, 0.1),
        "envelope": _relative(envelope, 0.3),
        "variation": _relative(variation, 0.5),
    }

    # A steady hiss, far below even the pauses of a livelier channel. This needs no majority.
    outdone = (level[:, None] < pauses - 10) & (variation[:, None] < 0.4 * variation)
    dead = outdone.any(axis=1) & (variation < 2) & (coherence < 0.75)
    # A working microphone far from the rest is incoherent too, so a second sign is needed.
    apart = (scores["coherence"] < 0.7) & (len(audio) > 2)
    dead |= apart & ((scores["variation"] < 0.35) | (level < _typical_of_others(level) - 15))
    # Distance flattens an envelope, and nearness deepens it but keeps its shape.
    erratic = (scores["envelope"] < 0.72) & (scores["variation"] > 1.15)
    unrelated = (scores["envelope"] < 0.4) & (np.median(envelope) > 0.4)
    noisy = apart & (erratic | unrelated | (scores["coherence"] < 0.25))
    failed = [] if (dead | noisy).all() else np.flatnonzero(dead | noisy).tolist()
    return Health({row: "dead" if dead[row] else "noisy or cutting out" for row in failed}, scores)


def _correlations(rows: np.ndarray) -> np.ndarray:
    """Normalised inner products of (..., channels, frames), with zeros on the diagonal."""
    unit = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-15)
    return (unit @ unit.conj().swapaxes(-1, -2)) * (1 - np.eye(rows.shape[-2]))


def _relative(values: np.ndarray, least: float) -> np.ndarray:
    """Over the median, or over `least` where a ratio to so small a median would be chance."""
    return values / max(float(np.median(values)), least)


def _typical_of_others(values: np.ndarray) -> np.ndarray:
    return np.array([np.median(np.delete(values, row)) for row in range(len(values))])
