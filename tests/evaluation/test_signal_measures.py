import numpy as np
import pytest

from chime_bss.evaluation.signals import LIMIT_DB, estoi, sdr

CLEAN, NOISE = np.random.default_rng(0).normal(size=(2, 1, 64000))


@pytest.mark.parametrize("lag", [-60, 0, 400])
def test_sdr_forgives_a_gain_and_another_microphones_delay(lag):
    clean = np.pad(CLEAN, ((0, 0), (500, 500)))
    heard = np.roll(clean, lag) + np.pad(NOISE, ((0, 0), (500, 500))) / np.sqrt(10)
    assert sdr(clean, 0.01 * heard)[0] == pytest.approx(10, abs=0.1)


def test_sdr_stays_finite_at_both_ends():
    assert sdr(CLEAN, CLEAN)[0] == pytest.approx(LIMIT_DB, abs=0.01)
    assert sdr(CLEAN, 0 * CLEAN)[0] == pytest.approx(-LIMIT_DB, abs=0.01)


def test_estoi_falls_with_noise():
    assert estoi(CLEAN[0], CLEAN[0], 16000) == pytest.approx(1)
    assert estoi(CLEAN[0], NOISE[0], 16000) == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize("clean", [CLEAN[0, :100], np.pad(CLEAN[0, :2000], 16000)])
def test_estoi_is_not_made_up_from_too_little_speech(clean):
    assert estoi(clean, clean, 16000) is None
