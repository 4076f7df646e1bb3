"""Recordings of several blocks, from file to file."""

import gc
import tracemalloc

import numpy as np

from tests.batch.support import MNMF, enhance, examples, read, snr, speech, write

BLOCKS = ["--set", "blocks.seconds=4"]


def test_seams_leave_no_click_or_step_in_level(tmp_path, out):
    _, noisy, clean, _ = examples()[3]
    write(tmp_path / "in/a.wav", np.tile(noisy, 3))
    enhance(tmp_path / "in", out, *BLOCKS, recipe=["--config", "6ch_best"])
    audio = read(out / "a.wav")
    assert np.abs(np.diff(audio)).max() < 1.2 * np.abs(np.diff(noisy[4])).max()
    # The seams fall at other places in each repetition.
    repetitions = audio.reshape(3, -1)
    assert np.ptp(20 * np.log10(repetitions @ clean)) < 1
    assert min(snr(clean, each) for each in repetitions) > snr(clean, noisy[4]) + 3


def test_memory_does_not_grow_with_length(tmp_path):
    def peak(seconds):
        source = write(tmp_path / f"in{seconds}/a.wav", np.tile(speech(), seconds))
        gc.disable()  # the collector counts objects, not bytes, so it may come too late
        tracemalloc.start()
        try:
            enhance(source, tmp_path / f"out{seconds}", *BLOCKS, recipe=MNMF)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
            gc.enable()

    enhance(write(tmp_path / "warm/a.wav", speech()), tmp_path / "loaded", recipe=MNMF)
    assert peak(22) < 1.3 * peak(7)
