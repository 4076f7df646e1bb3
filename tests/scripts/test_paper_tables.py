import json
from pathlib import Path

import pytest
import soundfile

from chime_bss.example.corpus import load_examples
from chime_bss.recipe.shipped import shipped_recipes
from scripts import paper_tables
from tests.evaluation.support import refusal, rows, run, use_recogniser

SCORING = ["--text", "text", "--asr", "model", "--cache", "cache", "--jobs", 1]


def tables(*arguments, status=0):
    return run("out", *SCORING, *arguments, status=status, command=paper_tables.main).stdout


@pytest.fixture(autouse=True)
def heard(tmp_path, monkeypatch):
    """Two short utterances, and a recogniser whose words differ with the audio."""
    monkeypatch.chdir(tmp_path)
    for key, (_, noisy, clean, rate) in zip("ab", load_examples(), strict=False):
        for folder, audio in [("six", noisy), ("two", noisy[3:5]), ("clean", clean)]:
            Path(folder).mkdir(exist_ok=True)
            soundfile.write(f"{folder}/{key}.wav", audio.T[:rate], rate)
    Path("text").write_text("a one\nb one\n")
    return use_recogniser(monkeypatch, lambda audio: "one " * round(1000 * audio.std()))


def test_every_speech_recipe_has_a_row_in_one_table():
    names = [name for track in ("2ch", "6ch") for name in paper_tables.systems_of(track, ["*"], ())]
    speech = [name for name in shipped_recipes() if not name.startswith("music_")]
    assert sorted(names) == sorted([*speech, *paper_tables.PICKS])


def test_both_tables_with_the_oracle_and_a_second_run_that_does_nothing_again(heard, monkeypatch):
    arguments = ["--2ch", "two", "--6ch", "six", "--clean", "clean"]
    arguments += ["--recipe", "*_noisy", "--recipe", "*_cluster"]
    printed = tables(*arguments)
    first, second = (
        [row["System"] for row in rows(part) if row["Measure"] == "WER %"]
        for part in printed.split("## Table II")
    )
    clusters = [f"6ch_ilrma_cluster{end}" for end in ("", "_1", "_2", "_oracle")]
    assert (first, second) == (["2ch_noisy"], ["6ch_noisy", *clusters])
    assert "The blind choice" in printed

    saved = json.loads(Path("out/6ch.json").read_text())["systems"]
    _, one, two, oracle = (
        [row["errors"] for row in saved[name]["utterances"]] for name in clusters
    )
    assert one != two
    assert oracle == list(map(min, one, two))
    # The blind choice has the audio of one of the clusters.
    assert len(heard) == len({audio.tobytes() for audio in heard}) <= 8

    heard.clear()
    monkeypatch.setattr("chime_bss.evaluation.scoring.sdr", None)
    written = {path: path.stat().st_mtime_ns for path in Path("out").rglob("*.wav")}
    assert tables(*arguments) == printed
    assert not heard
    assert written == {path: path.stat().st_mtime_ns for path in written}


def test_a_system_with_a_failed_utterance_is_left_out_and_named():
    Path("six/b.wav").write_text("damaged")
    printed = tables("--6ch", "six", "--recipe", "6ch_noisy", status=1)
    assert "6ch_noisy is left out: 1 of 2 utterances done" in printed
    assert "WER" not in printed


def test_wrong_transcripts_show_after_the_first_system():
    Path("text").write_text("a one\n")
    message = refusal("out", *SCORING, "--6ch", "six", command=paper_tables.main)
    assert "text lacks 1 utterance: b" in message
    assert [path.name for path in Path("out").iterdir()] == ["6ch_noisy"]


def test_a_call_without_a_corpus_says_what_to_give():
    assert "Give --2ch, --6ch" in refusal("out", *SCORING, command=paper_tables.main)
