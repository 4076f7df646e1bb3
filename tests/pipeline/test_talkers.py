import numpy as np
import pytest

import chime_bss
from chime_bss.pipeline import talkers
from chime_bss.pipeline.blocks import merge_reports
from chime_bss.pipeline.results import Report
from chime_bss.pipeline.talkers import enhance_by_talker
from chime_bss.recipe.schema import Blocks
from chime_bss.stages.turns import Turn
from tests.conversations import RATE, conversation

SELDOM = (0, 4), (1, 1.5), (0, 2)


def enhance(audio, **keys):
    recipe = chime_bss.load_recipe("array").model_copy(update=keys)
    return chime_bss.enhance(audio, RATE, recipe)


def gains(scene, speech):
    """For each turn, by how many dB `speech` is nearer to the clean speech than the microphone."""
    errors = np.stack([scene.audio[0], speech]) - scene.clean
    before, after = np.transpose(
        [errors[:, start:stop].std(axis=1) for start, stop, _ in scene.turns]
    )
    return 20 * np.log10(before / after)


def test_one_talker_is_enhanced_as_a_whole():
    audio = conversation((0, 3), (0, 2)).audio
    speech, count = enhance_by_talker(audio, RATE, lambda part: part[0, ::-1])
    assert count == 1
    assert np.array_equal(speech, audio[0, ::-1])
    assert np.array_equal(enhance(audio).audio, enhance(audio, turns=False).audio)


def test_every_sample_comes_back_to_its_place():
    audio = conversation((0, 4), (1, 3), (0, 3), (2, 1.5)).audio
    speech, count = enhance_by_talker(audio, RATE, lambda part: part[1])
    assert count == 3
    assert np.array_equal(speech, audio[1])


def test_the_main_talker_comes_first_and_turns_join_without_a_click():
    scene = conversation((1, 1.5), (0, 4), (1, 1.5), (0, 2))
    order = iter(range(2))
    speech, _ = enhance_by_talker(
        scene.audio, RATE, lambda part: np.full(part.shape[1], next(order))
    )
    assert [speech[(start + stop) // 2] for start, stop, _ in scene.turns] == [1, 0, 1, 0]
    assert abs(np.diff(speech)).max() < 0.002


@pytest.mark.parametrize("snr", [5, 25])
def test_no_turn_gets_worse(snr):
    scene = conversation(*SELDOM, snr=snr)
    result = enhance(scene.audio)
    assert result.report.talkers == 2
    assert gains(scene, result.audio).min() > 1


def test_without_turns_the_quieter_talker_is_lost():
    scene = conversation(*SELDOM, snr=25)
    result = enhance(scene.audio, turns=False, safeguard=False)
    assert result.report.talkers == 1
    assert gains(scene, result.audio)[1] < -3


@pytest.mark.parametrize(("seconds", "count"), [(2, 1), (10, 2)])
def test_the_chime_recipes_look_for_turns_only_in_long_audio(seconds, count):
    audio = conversation((0, 4), (1, 1.5), (0, seconds), snr=25).audio
    assert chime_bss.enhance(audio, RATE, "2ch_cgmm_mvdr").report.talkers == count


def test_the_safeguard_alone_gives_a_lost_talker_back():
    scene = conversation(*SELDOM, snr=25)
    assert gains(scene, enhance(scene.audio, turns=False).audio).min() > 0


def test_the_safeguard_leaves_alone_what_lost_only_noise():
    audio = conversation((0, 3), snr=0).audio
    assert np.array_equal(enhance(audio, safeguard=False).audio, enhance(audio).audio)


def test_a_turn_across_a_seam_is_kept():
    scene = conversation((0, 4), (1, 2), (0, 4))
    assert gains(scene, enhance(scene.audio, blocks=Blocks(seconds=7)).audio).min() > 1


def test_a_talker_too_short_to_estimate_from_is_passed_through(monkeypatch):
    audio = conversation((0, 3)).audio
    turns = [Turn(0, 20000, 0), Turn(20000, 24000, 1), Turn(24000, audio.shape[1], 0)]
    monkeypatch.setattr(talkers, "find_turns", lambda audio, rate: turns)
    middle = slice(21600, 22400)
    assert enhance(audio, reference=3).audio[middle] == pytest.approx(audio[2, middle], abs=0.01)


def test_a_long_recording_reports_its_fullest_block():
    assert merge_reports([Report([1], 1, talkers=count) for count in (1, 3, 2)]).talkers == 3
