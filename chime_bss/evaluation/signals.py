"""Measures that compare audio with its clean reference."""

import warnings

import numpy as np

from chime_bss.errors import import_extra

TAPS = 512
# The distortion filter is causal. Delayed, an output may come from a microphone that hears the
# talker sooner than the reference does.
DELAY = 64
# Keeps a silent or a perfect output finite.
LIMIT_DB = 100
# ESTOI compares stretches of 384 ms.
_SHORTEST_SECONDS = 0.4


def sdr(clean: np.ndarray, audio: np.ndarray) -> np.ndarray:
    """BSS Eval's SDR in dB, (sources,), for (sources, samples) in the order that fits best."""
    bss_eval = import_extra("fast_bss_eval.numpy", "metrics")
    return bss_eval.sdr(
        np.pad(clean.astype(np.float64), ((0, 0), (0, DELAY))),
        np.pad(audio.astype(np.float64), ((0, 0), (DELAY, 0))),
        filter_length=TAPS,
        clamp_db=LIMIT_DB,
    )


def estoi(clean: np.ndarray, audio: np.ndarray, rate: int) -> float | None:
    """Extended short-time objective intelligibility; None where `clean` has too little speech."""
    pystoi = import_extra("pystoi", "metrics")
    if len(clean) < _SHORTEST_SECONDS * rate:
        return None
    with warnings.catch_warnings():
        # pystoi warns and returns a made-up score.
        warnings.filterwarnings("error", "Not enough STFT frames")
        try:
            return float(pystoi.stoi(clean, audio, rate, extended=True))
        except RuntimeWarning:
            return None
