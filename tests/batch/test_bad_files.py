"""A bad file costs one utterance, by name; a bad call costs nothing."""

import os
from pathlib import Path

import numpy as np
import pytest

from chime_bss.pipeline import api
from tests.batch.support import (
    MNMF,
    NAMES,
    RATE,
    enhance,
    read,
    report,
    speech,
    wavs,
    write,
    write_tables,
)

BAD = NAMES[0]


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])


def as_truncated_flac(path):
    path.unlink()
    cut(write(path.with_suffix(".flac"), speech()[2]), 5000)


FAULTS = {
    "it is empty": lambda path: cut(path, 0),
    "header is damaged or truncated": lambda path: cut(path, 30),
    "truncated: 31998 of 32000 bytes": lambda path: cut(path, -2),
    "CH3.flac": as_truncated_flac,
    "not audio": lambda path: path.write_text("<html>Not found</html>"),
    "dangling link": lambda path: (path.unlink(), path.symlink_to("gone.wav")),
    "not a file": lambda path: (path.unlink(), os.mkfifo(path)),
    "CH3.wav is at 8000 Hz": lambda path: write(path, speech()[2], 8000),
    "CH3.wav has 8000 samples": lambda path: write(path, speech()[2, :8000]),
    "has 2 channels": lambda path: write(path, speech()[:2]),
    "NaN": lambda path: write(path, np.r_[np.nan, speech()[2, 1:]], subtype="FLOAT"),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_one_utterance_fails_by_name_and_the_rest_finish(tree, out, cause):
    FAULTS[cause](tree / f"{BAD}.CH3.wav")
    text = enhance(tree, out, status=1)
    line = report(out)[BAD]
    assert line["status"] == "failed"
    assert cause in line["error"]
    assert f"Failed: {BAD}: {line['error']}" in text
    assert sorted(wavs(out)) == [f"{name}.wav" for name in NAMES[1:]]

    for path in tree.glob(f"{BAD}.CH3.*"):
        path.unlink()
    write(tree / f"{BAD}.CH3.wav", speech()[2])
    assert "3 of 3 utterances done (1 in this run)" in enhance(tree, out)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("echo no such tape >&2; exit 3", "status 3: no such tape"),
        ("(cat {}; false) | cat", "status 1"),
        ("head -c 999 {}", "truncated"),
        ("true", "empty"),
    ],
)
def test_a_failed_command_fails_its_utterance(tmp_path, out, command, cause):
    path = write(tmp_path / "in/a.wav", speech())
    write_tables(path.parent, wav_scp=[f"bad {command.format(path)} |", f"good cat {path} |"])
    enhance(path.parent, out, status=1)
    assert cause in report(out)["bad"]["error"]
    assert list(wavs(out)) == ["good.wav"]


def test_a_bad_block_fails_its_recording_and_no_other(tree, out):
    long = np.tile(speech(), 12)
    long[0, 5 * RATE] = np.inf
    write(tree / "long.wav", long, subtype="FLOAT")
    assert "Failed: long" in enhance(tree, out, "--set", "blocks.seconds=4", status=1)
    assert len(wavs(out)) == 3
    for name in NAMES:
        assert np.array_equal(read(out / f"{name}.wav"), read(tree / f"{name}.CH5.wav"))


@pytest.mark.parametrize("breakdown", [lambda audio: audio * np.nan, lambda audio: 1 / 0])
def test_a_breakdown_is_never_written(tree, out, monkeypatch, breakdown):
    def enhance_block(audio, *arguments, real=api.enhance_block, **options):
        result = real(audio, *arguments, **options)
        if audio.shape[1] == RATE:
            result.audio = breakdown(result.audio)
        return result

    monkeypatch.setattr(api, "enhance_block", enhance_block)
    assert f"Failed: {BAD}" in enhance(tree, out, status=1)
    assert sorted(wavs(out)) == [f"{name}.wav" for name in NAMES[1:]]


@pytest.mark.parametrize("difference", [-1600, 1, 1600])
def test_a_small_difference_in_length_is_evened_out_to_the_reference(tree, out, difference):
    write(tree / f"{BAD}.CH5.wav", speech(0, 2)[4, : RATE + difference])
    assert "1 utterance: channels of unequal length" in enhance(tree, out, recipe=MNMF)
    assert len(read(out / f"{BAD}.wav")) == RATE + difference


def test_a_missing_channel_is_reported_first_and_recorded(tree, out):
    (tree / f"{BAD}.CH5.wav").unlink()
    text = enhance(tree, out)
    assert text.startswith(f"Warning: channel 5 is missing from 1 utterance: {BAD}")
    line = report(out)[BAD]
    assert (line["missing"], line["channels"]) == ([5], [1, 3, 4, 6])
    assert np.array_equal(read(out / f"{BAD}.wav"), speech()[line["reference"] - 1])


def test_an_utterance_with_none_of_the_channels_fails(tree, out):
    for channel in (1, 3, 4, 5, 6):
        (tree / f"{BAD}.CH{channel}.wav").unlink()
    assert "it has channels [2]" in enhance(tree, out, status=1)


@pytest.mark.parametrize("form", ["tree", "table"])
def test_an_utterance_with_only_the_headset_is_not_lost_unseen(tree, out, form):
    write(tree / "lone.CH0.wav", speech()[0])
    if form == "table":
        write_tables(tree, wav_scp=[f"{path.stem} {path}" for path in tree.rglob("[Ml]*.wav")])
    assert "skipped 1 utterance with only CH0, the headset: lone" in enhance(tree, out)


def test_a_set_with_the_name_of_the_report_is_refused(tree, out):
    write(tree / "report.jsonl/a.wav", speech())
    assert "INPUT has a folder report.jsonl" in enhance(tree, out, status=2)


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("source", "output", "message"),
    [
        ("absent", "out", "does not exist"),
        ("empty", "out", "found: nothing"),
        ("", "out", "no INPUT"),
        (".", "../unused", "is too high"),
        ("in", "in", "inside the other"),
        ("in", "in/enhanced", "inside the other"),
        ("in", "alias/enhanced", "inside the other"),
        ("in", ".", "inside the other"),
        ("in", "file/out", "is not a folder"),
        ("in", "linked", "a link that leaves OUTPUT"),
        ("table", "in", "holds input audio"),
    ],
)
def test_wrong_folders_are_refused_before_work(
    tree, tmp_path, monkeypatch, source, output, message
):
    monkeypatch.chdir(tmp_path)
    for name in ("empty", "linked"):
        os.mkdir(name)
    Path("file").touch()
    os.symlink(tree, "alias")
    os.symlink(tree / "dt05_bus_real", "linked/dt05_bus_real")
    write_tables(Path("table"), wav_scp=[f"u.CH{n} in/{BAD}.CH{n}.wav" for n in (1, 3)])
    before = snapshot(tmp_path)
    assert message in enhance(source, output, "--force", status=2)
    assert snapshot(tmp_path) == before


@pytest.mark.skipif(not os.path.isdir("/proc/self"), reason="needs a folder closed even to root")
def test_an_output_that_is_not_writable_is_refused(tree):
    assert "cannot write to OUTPUT" in enhance(tree, "/proc/self/out", status=2)


def test_an_input_that_links_into_output_is_not_replaced(tmp_path, out):
    before = write(out / "a.wav", speech()).read_bytes()
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.wav").symlink_to(out / "a.wav")
    assert "is the input" in enhance(tmp_path / "in", out, "--force", status=2)
    assert (out / "a.wav").read_bytes() == before


@pytest.mark.parametrize(("twin", "audio"), [(".flac", speech()), (".ch1.flac", speech()[0])])
def test_two_files_for_one_name_are_refused(tree, out, twin, audio):
    write(tree / f"{BAD}{twin}", audio)
    text = enhance(tree, out, status=2)
    assert f"{BAD}{twin}" in text
    assert f"{BAD}.CH1.wav" in text


@pytest.mark.parametrize(
    ("override", "limit"),
    [("channels=all", 16), ("method.bases=513", 512), ("stft.size=65536", 32768)],
)
def test_a_limit_is_named_before_work(tmp_path, out, override, limit):
    write(tmp_path / "in/a.wav", np.tile(speech(), (3, 1)))
    assert f" {limit}" in enhance(tmp_path / "in", out, "--set", override, recipe=MNMF, status=2)
    assert not out.exists()
