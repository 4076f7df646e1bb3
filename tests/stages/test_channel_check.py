import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter, resample_poly

from chime_bss.stages.channel_check import check_channels

RATE = 16000
SAMPLES = 4 * RATE


def hiss(seed, *channels):
    return np.random.default_rng(seed).standard_normal((*channels, SAMPLES), np.float32)


TALKER = hiss(0) * np.repeat(np.resize(np.float32([1, 0.5, 0.02, 0.8, 0.02]), 20), SAMPLES // 20)


def array(channels=5):
    return np.array([np.roll(TALKER, row) for row in range(channels)]) + 0.1 * hiss(1, channels)


def rub(audio):
    bursts = np.repeat(np.resize([1, 0, 0, 0, 1, 0, 0, 0], 16), SAMPLES // 16)
    return audio + 5 * bursts * lfilter([1], [1, -0.9], hiss(5))


FAULTS = {
    "zeros": (lambda audio: 0 * audio, "silent"),
    "constant": (lambda audio: 0 * audio + 0.3, "silent"),
    "clipped": (lambda audio: np.clip(20 * audio, -1, 1), "clipped"),
    "muffled": (lambda audio: 0.002 * audio + 0.005 * hiss(2), "dead"),
    "loud hiss": (lambda audio: hiss(2), "dead"),
    "rubbed": (rub, "noisy or cutting out"),
}


def broken(fault, channels=5):
    audio = array(channels)
    audio[1] = FAULTS[fault][0](audio[1])
    return audio


@pytest.mark.parametrize("channels", [3, 5, 16])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_microphone_is_dropped_even_if_preferred(fault, channels):
    assert check_channels(broken(fault, channels), RATE, 1).dropped == {1: FAULTS[fault][1]}


@pytest.mark.parametrize("fault", FAULTS)
def test_of_two_channels_only_a_sure_failure_is_dropped(fault):
    sure = fault not in ("loud hiss", "rubbed")
    assert list(check_channels(broken(fault, 2), RATE, 0).dropped) == [1] * sure


CHANGES = {
    "8 kHz": lambda audio: (resample_poly(audio, 1, 2, axis=1), 8000),
    "44.1 kHz": lambda audio: (resample_poly(audio, 441, 160, axis=1), 44100),
    "faint": lambda audio: (audio * 1e-25, RATE),
    "loud": lambda audio: (audio * 1e25, RATE),
    "offset": lambda audio: (audio + 20 * np.arange(5, dtype=np.float32)[:, None], RATE),
    "silence": lambda audio: (np.pad(audio, ((0, 0), (3 * SAMPLES, SAMPLES))), RATE),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_the_form_of_the_audio_changes_nothing(change):
    healthy = check_channels(*change(array()), 0)
    assert healthy.dropped == {}
    np.testing.assert_allclose(list(healthy.scores.values()), 1, atol=0.05)
    for fault in ("muffled", "rubbed"):
        assert list(check_channels(*change(broken(fault)), 0).dropped) == [1]


def test_two_failures_at_once():
    audio = broken("muffled")
    audio[3] = rub(audio[3])
    assert list(check_channels(audio, RATE, 0).dropped) == [1, 3]


@pytest.mark.parametrize(("preferred", "dropped"), [(0, 3), (3, 0), (1, 3)])
def test_of_copies_the_preferred_or_else_the_louder_stays(preferred, dropped):
    audio = array()
    audio[3] = np.round(-300 * audio[0]) / 1000 + 0.1
    assert check_channels(audio, RATE, preferred).dropped == {dropped: "a copy of another channel"}


def test_all_the_same_leaves_the_preferred():
    assert list(check_channels(np.tile(TALKER, (4, 1)), RATE, 2).dropped) == [0, 1, 3]


def test_all_silent_leaves_none():
    assert list(check_channels(np.zeros((2, 100), np.float32), RATE, 0).dropped) == [0, 1]


def test_all_clipped_alike_stay():
    assert check_channels(np.clip(array(), -0.5, 0.5), RATE, 0).dropped == {}


def test_a_distant_microphone_stays():
    audio = array()
    room = hiss(3)[:3000] * np.exp(-np.arange(3000) / 900)
    audio[4] = lfilter(room / np.linalg.norm(room), 1, TALKER) + 0.15 * hiss(4)
    health = check_channels(audio, RATE, 0)
    assert health.scores["coherence"][4] < 0.7
    assert health.dropped == {}


def test_unlike_microphones_stay():
    audio = array() * np.float32([[0.01], [1], [-1], [30], [1]])
    audio[4] = lfilter([1, -1], [1, -0.5], audio[4])
    assert check_channels(audio, RATE, 0).dropped == {}


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(range(6)), min_size=1, max_size=6),
    st.sampled_from([0, 1, 2, 3, 1023, 1024, 8191, 8192, 20000]),
)
def test_any_input_leaves_a_channel_and_finite_scores(kinds, samples):
    click = np.arange(SAMPLES) == 0
    pool = np.float32([TALKER, hiss(1), 0 * click, click, np.sign(TALKER), np.arange(SAMPLES)])
    audio = pool[kinds, :samples]
    health = check_channels(audio, RATE, 0)
    assert len(health.dropped) < len(kinds) or np.all(audio == audio[:, :1])
    assert np.isfinite(list(health.scores.values())).all()
