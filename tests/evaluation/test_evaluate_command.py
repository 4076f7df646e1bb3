import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.evaluation.support import refusal, rows, run, use_recogniser

RATE = 16000
# CHiME's real and simulated sets share file names.
NAMES = ["dt05_bus_real/F01_A_BUS", "dt05_bus_simu/F01_A_BUS", "et05_str_real/M02_B_STR"]
TEXT = """\
F01_A_BUS_REAL ONE TWO THREE FOUR
F01_A_BUS_SIMU <NOISE> ONE TWO THREE FOUR FIVE
M02_B_STR_REAL ONE TWO THREE FOUR FIVE SIX
"""
WER = ["--text", "text", "--asr", "model", "--cache", "cache"]
CLEAN = ["--clean", "clean"]


def write(path, audio, rate=RATE):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, audio, rate, "FLOAT")


@pytest.fixture(autouse=True)
def heard(tmp_path, monkeypatch):
    """Systems at 0 and 20 dB, where the recogniser gets one word and four words."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for name in NAMES:
        clean, noise = rng.normal(0, 0.1, (2, RATE))
        for folder, level in [("clean", 0), ("poor", 1), ("good", 0.1)]:
            write(f"{folder}/{name}.wav", clean + level * noise)
    Path("text").write_text(TEXT)
    return use_recogniser(
        monkeypatch, lambda audio: "One." if audio.std() > 0.12 else "One, two, three, four."
    )


def test_one_table_has_every_measure_by_system_and_set():
    result = run("evaluate", "poor", "good", *CLEAN, *WER, "--json", "new/scores.json")
    table = {(row["Measure"], row["System"]): row for row in rows(result.stdout)}
    sets = ["dt05_real", "dt05_simu", "et05_real", "All"]
    assert [table["WER %", "poor"][name] for name in sets] == ["75.0", "80.0", "83.3", "80.0"]
    assert [table["WER %", "good"][name] for name in sets] == ["0.0", "20.0", "33.3", "20.0"]
    assert table["WER %", "good"]["95 % interval"] == "0.0 to 33.3"
    assert float(table["WER %", "good"]["p"]) == pytest.approx(2 / 8, abs=0.02)
    assert float(table["SDR dB", "poor"]["All"]) == pytest.approx(0, abs=0.5)
    assert float(table["SDR dB", "good"]["All"]) == pytest.approx(20, abs=0.5)
    assert float(table["ESTOI", "poor"]["All"]) < 0.7 < float(table["ESTOI", "good"]["All"])
    assert "Recognising: 6 of 6 files" in result.stderr

    saved = json.loads(Path("new/scores.json").read_text())
    assert saved["asr"] == "model"
    utterances = saved["systems"]["good"]["utterances"]
    assert [(row["utterance"], row["errors"], row["words"]) for row in utterances] == list(
        zip(NAMES, [0, 1, 2], [4, 5, 6], strict=True)
    )
    assert utterances[0]["hypothesis"] == "One, two, three, four."


def test_each_distinct_audio_is_heard_once_for_each_model(heard):
    shutil.copytree("good", "copy")
    first = run("evaluate", "good", "copy", *WER, "--jobs", 6).stdout
    assert len(heard) == 3
    assert run("evaluate", "good", "copy", *WER, "--jobs", 1).stdout == first
    assert len(heard) == 3
    run("evaluate", "good", *WER, "--asr", "another")
    assert len(heard) == 6


def test_a_flat_tree_of_kaldi_ids_finds_its_clean_files_and_transcripts():
    Path("flat").mkdir()
    for name, line in zip(NAMES, TEXT.splitlines(), strict=True):
        shutil.copy(f"good/{name}.wav", f"flat/{line.split()[0]}.wav")
    flat, tree = (rows(run("evaluate", system, *CLEAN, *WER).stdout) for system in ("flat", "good"))
    assert [row["All"] for row in flat] == [row["All"] for row in tree]


def test_include_chooses_sets_and_needs_no_others():
    shutil.rmtree("good/dt05_bus_simu")
    [row] = rows(run("evaluate", "good", *WER, "--include", "*_real").stdout)
    assert (row["dt05_real"], row["et05_real"], row["All"]) == ("0.0", "33.3", "20.0")
    assert "matches nothing" in refusal("evaluate", "good", *WER, "--include", "tr05_*")


def test_several_text_files_are_joined_and_may_not_disagree():
    *first, last = TEXT.splitlines(keepends=True)
    Path("text").write_text("".join(first))
    Path("more").write_bytes(("\ufeff" + last).replace("\n", "\r\n").encode())
    assert rows(run("evaluate", "good", *WER, "--text", "more").stdout)[0]["All"] == "20.0"
    Path("more").write_text(last + "F01_A_BUS_REAL OTHER WORDS\n")
    assert "more gives F01_A_BUS_REAL other" in refusal("evaluate", "good", *WER, "--text", "more")


def test_systems_of_one_name_are_told_apart_by_their_paths():
    shutil.move("poor", "old/good")
    table = rows(run("evaluate", "old/good", "good", *WER).stdout)
    assert [(row["System"], row["All"]) for row in table] == [
        ("old/good", "80.0"),
        ("good", "20.0"),
    ]


@pytest.mark.parametrize(
    ("removed", "arguments", "message"),
    [
        ("good", ["poor", "good", *WER], f"good lacks 1 utterance: {NAMES[2]}"),
        ("good", ["good", *CLEAN], f"good lacks 1 utterance: {NAMES[2]}"),
        ("good", ["good", *WER], "1 utterance with no enhanced file: M02_B_STR_REAL"),
        ("good", ["good", *WER, "--include", "*_real"], "no enhanced file: M02_B_STR_REAL"),
        ("clean", ["good", *CLEAN], f"clean lacks 1 utterance: {NAMES[2]}"),
    ],
)
def test_a_missing_utterance_is_an_error(removed, arguments, message, heard):
    Path(removed, f"{NAMES[2]}.wav").unlink()
    assert message in refusal("evaluate", *arguments)
    assert not heard


def test_a_missing_transcript_is_an_error():
    Path("text").write_text(TEXT.replace("_SIMU ", "_SIMU\xa0"), encoding="utf-8")
    message = refusal("evaluate", "good", *WER)
    assert f"text lacks 1 utterance: {NAMES[1]}" in message
    assert r"It has 'F01_A_BUS_SIMU\xa0<NOISE>'" in message


@pytest.mark.parametrize(
    ("folder", "audio", "rate", "cause"),
    [
        ("good", np.ones((RATE, 2)), RATE, "has 2 channels"),
        ("good", np.ones(8000), 8000, "is at 8000 Hz"),
        ("good", np.ones(RATE // 4), RATE, "lasts 0.25 s"),
        ("good", np.full(RATE, np.nan), RATE, "holds samples that are not finite"),
        ("clean", np.zeros(RATE), RATE, "is silent"),
    ],
)
def test_audio_that_cannot_be_scored_is_named(folder, audio, rate, cause):
    write(f"{folder}/{NAMES[0]}.wav", audio, rate)
    assert f"{folder}/{NAMES[0]}.wav {cause}" in refusal("evaluate", "good", *CLEAN)


def test_an_input_tree_is_refused_with_the_recipe_for_a_baseline():
    for channel in (1, 2):
        write(f"noisy/{NAMES[0]}.CH{channel}.wav", np.zeros(RATE))
    assert "6ch_noisy" in refusal("evaluate", "noisy", "good", *CLEAN)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give --clean"),
        (["--text", "text"], "both --text and --asr"),
        ([*CLEAN, "--asr", "model"], "both --text and --asr"),
        ([*WER, "--json", "text"], "would replace the transcripts"),
    ],
)
def test_a_wrong_call_says_what_to_give(arguments, message):
    assert message in refusal("evaluate", "good", *arguments)
    assert Path("text").read_text() == TEXT


@pytest.mark.parametrize(
    ("module", "arguments", "extra"), [("pystoi", CLEAN, "metrics"), ("torch", WER, "asr")]
)
def test_a_missing_extra_gives_the_install_command(module, arguments, extra, monkeypatch, tmp_path):
    monkeypatch.undo()  # the real recogniser
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, module, None)
    assert f'pip install ".[{extra}]"' in refusal("evaluate", "good", *arguments)
