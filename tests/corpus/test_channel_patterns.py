"""From file names and ids to utterances and microphones."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chime_bss import InputError, RecipeError
from chime_bss.corpus.pattern import Pattern


def gather(pattern, *names):
    return Pattern(pattern).gather((name, name) for name in names)


@pytest.mark.parametrize(
    ("pattern", "name", "expected"),
    [
        (None, "F04_050C0104_BUS.CH3", ("F04_050C0104_BUS", 3)),
        (None, "F04_050C0104_BUS.ch03_REAL", ("F04_050C0104_BUS_REAL", 3)),
        (None, "a.CH1_b.CH2", ("a.CH1_b", 2)),
        (None, "u.CH1.Clean", None),
        (None, "uxCH1", None),
        (None, "u.CH٣", None),
        (None, ".CH1", None),
        (".CH{channel}", "S02_U05.CH4", ("S02_U05", 4)),
        (".CH{channel}", "S02_P05", None),
        (".Array1-{channel}", "ES2002a.Array1-08", ("ES2002a", 8)),
        (".Array1-{channel}", "ES2002a.Array2-01", None),
        ("_ch{channel}", "c30c0201_ch8", ("c30c0201", 8)),
        ("-Array1-{channel}", "AMI_WSJ20-Array1-3_T10c0201", ("AMI_WSJ20_T10c0201", 3)),
        ("?{channel}", "meeting-7_12", ("meeting-7", 12)),
        (" ({channel})", "take (2)", ("take", 2)),
    ],
)
def test_the_mark_is_cut_out_of_the_name(pattern, name, expected):
    assert Pattern(pattern).split(name) == expected


def test_names_that_count_from_zero_are_shifted_alike():
    found = gather("_{channel}", "a_0", "a_1", "b_1")
    assert found == {"a": {1: "a_0", 2: "a_1"}, "b": {2: "b_1"}}


def test_the_headset_is_no_microphone():
    assert gather(None, "a.CH10", "a.CH0", "a.CH2") == {"a": {2: "a.CH2", 10: "a.CH10"}}


def test_two_spellings_of_one_channel_are_refused():
    with pytest.raises(InputError, match=r"a\.CH1 and a\.ch01 are both channel 1"):
        gather(None, "a.CH1", "a.ch01")


@pytest.mark.parametrize("text", ["", "*_{channel}", "{channel}{channel}", "_{channel}.wav"])
def test_what_is_not_a_mark_is_refused(text):
    with pytest.raises(RecipeError, match="not a channel mark"):
        Pattern(text)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.text(min_size=1), st.integers(0, 9999))
def test_any_name_survives(name, number):
    assert Pattern().split(f"{name}.CH{number}") == (name, number)
