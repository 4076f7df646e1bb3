import itertools

import numpy as np
import pytest
from scipy.signal import resample_poly

from chime_bss.example.corpus import load_examples
from chime_bss.stages.turns import _decode, find_turns
from tests.conversations import RATE, conversation

SELDOM = (0, 4), (1, 1.2), (0, 3)


def assert_found(found, turns, scale=1):
    assert [turn.talker for turn in found] == [talker for _, _, talker in turns]
    slack = 0.2 * RATE
    for turn, (start, stop, _) in zip(found, turns, strict=True):
        assert turn.start / scale <= start + slack
        assert turn.stop / scale >= stop - slack


@pytest.mark.parametrize("snr", [5, 25])
@pytest.mark.parametrize(
    "plan",
    [SELDOM, [(1, 1.5), (0, 4)], [(0, 3), (1, 1.5), (0, 3), (1, 1)], [(0, 14), (1, 1), (0, 12)]],
)
def test_a_quieter_talker_is_found(plan, snr):
    audio, _, turns = conversation(*plan, snr=snr)
    found = find_turns(audio, RATE)
    assert_found(found, turns)
    assert [0, *(turn.stop for turn in found)] == [*(turn.start for turn in found), audio.shape[1]]


def test_a_third_talker_is_found():
    audio, _, turns = conversation((0, 4), (1, 3), (0, 3), (2, 1.5))
    assert_found(find_turns(audio, RATE), turns)


def test_two_microphones_are_enough():
    audio, _, turns = conversation(*SELDOM)
    assert_found(find_turns(audio[[0, 2]], RATE), turns)


def test_a_turn_that_the_end_cuts_off_is_found():
    audio, _, (main, (start, _, _)) = conversation((0, 8), (1, 2))
    stop = start + round(0.7 * RATE)
    assert_found(find_turns(audio[:, :stop], RATE), [main, (start, stop, 1)])


@pytest.mark.parametrize("rate", [8000, 44100])
def test_the_rate_does_not_matter(rate):
    audio, _, turns = conversation(*SELDOM)
    assert_found(find_turns(resample_poly(audio, rate, RATE, axis=1), rate), turns, rate / RATE)


def test_the_microphones_gains_do_not_matter():
    audio = conversation(*SELDOM).audio
    gains = np.float32([[1e-6], [1], [30], [1e6]])
    assert find_turns(audio * gains, RATE) == find_turns(audio, RATE)


@pytest.mark.parametrize("snr", [0, 10, 30])
def test_one_talker_is_not_split_at_a_long_pause(snr):
    audio = conversation((0, 4), (0, 3), snr=snr).audio
    noise = conversation((0, 7), snr=-100).audio[:, : 2 * RATE] * 10 ** ((-100 - snr) / 20)
    audio = np.concatenate([audio, noise, audio], axis=1)
    assert find_turns(audio, RATE) == [(0, audio.shape[1], 0)]


def test_the_examples_are_not_split():
    assert [len(find_turns(example.noisy, example.rate)) for example in load_examples()] == [1] * 4


@pytest.mark.parametrize("shape", [(1, 80000), (4, 1), (4, 18000), (2, 19000), (16, 19000)])
@pytest.mark.parametrize("level", [0, 1])
def test_silence_noise_and_short_audio_are_one_turn(shape, level):
    audio = level * np.random.default_rng(0).standard_normal(shape, np.float32)
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        assert find_turns(audio, RATE) == [(0, shape[1], 0)]


@pytest.mark.parametrize("cost", [0.1, 1, 3])
def test_decoding_finds_the_best_of_all_paths(cost):
    evidence = np.random.default_rng(1).normal(size=10)
    paths = np.array(list(itertools.product([False, True], repeat=len(evidence))))
    best = (paths @ evidence - cost * np.diff(paths).sum(axis=1)).argmax()
    assert np.array_equal(_decode(evidence, cost), paths[best])
