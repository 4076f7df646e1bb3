"""Three synthetic instruments playing in a simulated room."""

from collections.abc import Callable

import numpy as np
from scipy.signal import lfilter

from chime_bss.errors import import_extra

RATE = 16000
BEAT = 0.5
# C, A minor, F and G, two seconds each, as MIDI notes.
CHORDS = [(60, 64, 67), (57, 60, 64), (53, 57, 60), (55, 59, 62)]
RESTS = (0, 0, 0.5, 2)  # beats after a note
NOISE = 0.2
REVERBERATION = 0.3
SPACING = 0.0566
BEARINGS = (50, 90, 130)

# (harmonics' numbers as a column, seconds since the note began) -> the harmonics' amplitudes
Timbre = Callable[[np.ndarray, np.ndarray], np.ndarray]


def plucked(harmonic: np.ndarray, time: np.ndarray) -> np.ndarray:
    return np.sin(0.6 * harmonic) / harmonic * np.exp(-(2 + 0.25 * harmonic) * time)


def bowed(harmonic: np.ndarray, time: np.ndarray) -> np.ndarray:
    return (1 - np.exp(-time / 0.05)) / harmonic


def reed(harmonic: np.ndarray, time: np.ndarray) -> np.ndarray:
    return np.where(harmonic % 2, 1, 0.3) / harmonic**0.8 * np.exp(-time)


def note(
    pitch: int, seconds: float, timbre: Timbre, vibrato: float, rng: np.random.Generator
) -> np.ndarray:
    time = np.arange(round(seconds * RATE)) / RATE
    # No player is exactly in tune, and each instrument has some breath, bow or pick noise.
    frequency = 440 * 2 ** ((pitch + rng.normal(0, 0.05) - 69) / 12)
    harmonics = np.arange(1, int(0.48 * RATE / frequency))[:, None]
    phase = 2 * np.pi * np.cumsum(frequency * (1 + vibrato * np.sin(35 * time))) / RATE
    levels = timbre(harmonics, time)
    tone = np.sum(levels * np.sin(harmonics * phase), axis=0)
    noise = NOISE * levels[0] * lfilter([1], [1, -0.9], rng.normal(size=len(time)))
    return (tone + noise) * np.minimum(1, np.minimum(time / 0.005, (seconds - time) / 0.04))


def play(seconds: float) -> np.ndarray:
    """A guitar, a violin and a bass clarinet improvising on the chords: (3, samples)."""
    rng = np.random.default_rng(0)
    # Timbre, vibrato, octaves above the chords, and the notes' lengths in beats.
    players = [
        (plucked, 0, 0, (0.5, 1)),
        (bowed, 0.004, 1, (1, 1.5, 2)),
        (reed, 0, -1, (0.5, 1, 2)),
    ]
    parts = np.zeros((len(players), round(seconds * RATE)))
    for part, (timbre, vibrato, octaves, lengths) in zip(parts, players, strict=True):
        beat = 0.0
        while (start := round(beat * BEAT * RATE)) < len(part):
            length = rng.choice(lengths)
            pitch = rng.choice(CHORDS[int(beat // 4) % len(CHORDS)]) + 12 * octaves
            sound = 10 ** rng.uniform(-0.6, 0) * note(pitch, length * BEAT, timbre, vibrato, rng)
            part[start : start + len(sound)] = sound[: len(part) - start]
            beat += length + rng.choice(RESTS)
    return parts


def record(seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """The three microphones, and each instrument as the first of them hears it: (3, samples)."""
    pra = import_extra("pyroomacoustics", "benchmark")
    size, centre = (6.3, 5.1, 2.7), np.array([3.0, 1.8, 1.2])
    absorption, order = pra.inverse_sabine(REVERBERATION, size)
    room = pra.ShoeBox(size, fs=RATE, materials=pra.Material(absorption), max_order=order)
    room.add_microphone_array((centre + np.outer([-1, 0, 1], [SPACING, 0, 0])).T)
    parts = play(seconds)
    for part, angle in zip(parts, np.radians(BEARINGS), strict=True):
        room.add_source(centre + 2 * np.array([np.cos(angle), np.sin(angle), 0]), signal=part)
    images = room.simulate(return_premix=True)[..., : parts.shape[1]]
    images *= 0.05 / images[:, :1].std(axis=2, keepdims=True)
    # Microphones hiss. Without that, the bins between the harmonics would be singular.
    hiss = np.random.default_rng(0).normal(0, 1e-4, images.shape[1:])
    return images.sum(axis=0) + hiss, images[:, 0]
