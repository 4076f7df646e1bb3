"""Talkers who take turns in a simulated room with steady noise."""

import functools
from typing import NamedTuple

import numpy as np
import pyroomacoustics as pra
from scipy.signal import fftconvolve

from chime_bss.example.corpus import load_examples

RATE = 16000
PAUSE = 0.4
MICROPHONES = [[3.06, 2.5, 1.1], [3, 2.56, 1.1], [2.94, 2.5, 1.1], [3, 2.44, 1.1]]
SEATS = [[3.6, 2.7, 1.3], [2.3, 3.3, 1.3], [2.7, 1.6, 1.3]]
NOISES = [[0.5, 0.5, 2], [5.5, 0.7, 0.5], [5.3, 4.6, 1.8], [0.6, 4.4, 0.4]]


class Conversation(NamedTuple):
    audio: np.ndarray  # (4, samples)
    clean: np.ndarray  # (samples,), at the first microphone
    turns: list[tuple[int, int, int]]  # start, stop, talker


@functools.cache
def _responses():
    room = pra.ShoeBox([6, 5, 2.8], fs=RATE, materials=pra.Material(0.4), max_order=8)
    for place in SEATS + NOISES:
        room.add_source(place)
    room.add_microphone_array(np.transpose(MICROPHONES))
    room.compute_rir()
    return np.array([[taps[:2000] for taps in microphone] for microphone in room.rir]).swapaxes(
        0, 1
    )


@functools.cache
def _speech():
    return np.concatenate([example.clean[RATE // 2 : -RATE // 2] for example in load_examples()])


def conversation(*plan, snr=15):
    """From (talker, seconds) pairs. Talker 0 is `snr` dB over the noise, and others 6 dB less."""
    rng = np.random.default_rng(0)
    responses, pause = _responses(), round(PAUSE * RATE)
    samples = pause + sum(round(seconds * RATE) + pause for _, seconds in plan)
    speech, turns, start = np.zeros((len(MICROPHONES), samples)), [], pause
    for talker, seconds in plan:
        stop = start + round(seconds * RATE)
        words = _speech().take(range(start, stop), mode="wrap")
        image = fftconvolve(words[None], responses[talker])
        speech[:, start : start + image.shape[1]] += image / image[0].std() / (2 if talker else 1)
        turns.append((start, stop, talker))
        start = stop + pause
    noise = sum(
        fftconvolve(rng.normal(size=(1, samples)), response)[:, :samples]
        for response in responses[len(SEATS) :]
    )
    audio = speech + noise / noise[0].std() * 10 ** (-snr / 20)
    return Conversation(audio.astype(np.float32), speech[0], turns)
