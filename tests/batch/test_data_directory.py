"""Kaldi tables in and out, and real Kaldi binaries on what we write."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.batch.support import (
    MNMF,
    NAMES,
    RATE,
    enhance,
    needs_kaldi,
    read,
    speech,
    table,
    wavs,
    write,
    write_tables,
)

TABLES = {
    "segments": ["F1-a r 0.10 1.10", "F1-b r 2.00 -1", "M2-c r 0.90 1.90", "M2-é s 0.001 1.30"],
    "text": ["F1-a $(ONE)  TWO\u00a0É", "F1-b", "M2-c THREE", "M2-é FOUR"],
    "utt2spk": ["F1-a F1", "F1-b F1", "M2-c M2", "M2-é M2"],
    "spk2gender": ["F1 f", "M2 m"],
    "reco2file_and_channel": ["r meeting A", "s call B"],
    "stm": [";; scoring", "meeting A F1 0.10 1.10 ONE TWO"],
    "glm": [";; rules"],
}
SAMPLES = {"F1-a": 16000, "F1-b": 8000, "M2-c": 16000, "M2-é": 15984}


@pytest.fixture
def data(tmp_path):
    paths = write(tmp_path / "r.wav", speech(0, 2.5)), write(tmp_path / "s.wav", speech(1))
    return write_tables(tmp_path / "data", wav_scp=[f"{p.stem} {p}" for p in paths], **TABLES)


def kaldi(*command):
    result = subprocess.run(command, capture_output=True, check=True)
    assert b"WARNING" not in result.stderr
    return dict(line.split() for line in result.stdout.decode().splitlines())


def assert_kaldi_reads(audio, samples, scratch):
    durations = kaldi("wav-to-duration", "--read-entire-file=true", audio, "ark,t:-")
    assert {key: round(float(value) * RATE) for key, value in durations.items()} == samples
    kaldi("compute-mfcc-feats", audio, f"ark:{scratch}/feats")
    frames = kaldi("feat-to-len", f"ark:{scratch}/feats", "ark,t:-")
    assert frames == {key: str(1 + (count - 400) // 160) for key, count in samples.items()}


@needs_kaldi
def test_kaldi_reads_an_enhanced_tree(tree, out, tmp_path):
    enhance(tree, out, recipe=MNMF)
    write_tables(tmp_path, wav_scp=[f"{path.parent.name} {path}" for path in out.rglob("*.wav")])
    samples = {name.split("/")[0]: len(read(tree / f"{name}.CH1.wav")) for name in NAMES}
    assert_kaldi_reads(f"scp:{tmp_path}/wav.scp", samples, tmp_path)


@needs_kaldi
def test_kaldi_reads_the_data_directory(data, tmp_path):
    write_tables(tmp_path / "plain", wav_scp=[f"a|b {tmp_path}/r.wav", f"c {tmp_path}/s.wav"])
    enhance(tmp_path / "plain", out := tmp_path / "o u t", recipe=MNMF)
    assert_kaldi_reads(f"scp:{out}/data/wav.scp", {"a|b": 40000, "c": 16000}, tmp_path)


@needs_kaldi
def test_kaldi_cuts_each_segments_own_samples_from_the_data_directory(data, out, tmp_path):
    enhance(data, out, recipe=MNMF)
    cut = tmp_path / "cut"
    kaldi("extract-segments", f"scp:{out}/data/wav.scp", out / "data/segments", f"ark:{cut}")
    assert_kaldi_reads(f"ark:{cut}", SAMPLES, tmp_path)
    files = wavs(out)
    assert cut.read_bytes() == b"".join(f"{key} ".encode() + files[f"{key}.wav"] for key in SAMPLES)


def test_ids_times_and_scoring_files_are_kept(data, out, monkeypatch):
    monkeypatch.chdir(out.parent)
    assert "1 segment overlapping another" in enhance(data, out.name)
    assert {name[:-4]: len(read(out / name)) for name in wavs(out)} == SAMPLES
    for name in ("text", "utt2spk", "spk2gender", "stm", "glm"):
        assert (out / "data" / name).read_bytes() == (data / name).read_bytes()
    assert table(out / "data/spk2utt") == {"F1": "F1-a F1-b", "M2": "M2-c M2-é"}
    assert table(out / "data/segments") == {
        "F1-a": "r 0.10 1.10",
        "F1-b": "r 2.00 2.50",
        "M2-c": "r-track2 0.90 1.90",
        "M2-é": "s 0.001 1.30",
    }
    sides = {"r": "meeting A", "r-track2": "meeting A", "s": "call B"}
    assert table(out / "data/reco2file_and_channel") == sides
    recordings = table(out / "data/wav.scp")
    assert list(recordings) == list(sides)
    assert all(path.startswith(f"{out}/") for path in recordings.values())
    expected = speech(0, 2.5)[4]
    expected[:1600] = expected[17600:32000] = 0
    assert np.array_equal(read(recordings["r"]), expected)


def test_a_changed_segment_is_redone_and_its_recording_rebuilt(data, out):
    enhance(data, out)
    (data / "segments").write_text("F1-a r 0.10 1.10\nF1-b r 1.5 2\nM2-c s 0 1\nM2-é s 1e-3 1.3\n")
    assert "(2 in this run)" in enhance(data, out)
    recordings = table(out / "data/wav.scp")
    assert set(recordings.values()) == set(map(str, out.glob("data/recordings/*")))
    assert np.array_equal(read(recordings["r"])[24000:32000], speech(0, 2.5)[4, 24000:32000])


def test_the_last_shard_writes_the_directory(data, out):
    enhance(data, out, "--shard", "2/2")
    assert not (out / "data/wav.scp").exists()
    enhance(data, out, "--shard", "1/2")
    assert list(table(out / "data/utt2spk")) == list(SAMPLES)


@pytest.mark.parametrize("times", ["1.5 2", "0.5 1.6"])
def test_a_segment_outside_its_recording_fails_and_leaves_every_table(data, out, times):
    write_tables(data, segments=[*TABLES["segments"][:3], f"M2-é s {times}"])
    assert "Failed: M2-é: its segment" in enhance(data, out, status=1)
    for name in ("text", "utt2spk", "segments"):
        assert list(table(out / "data" / name)) == ["F1-a", "F1-b", "M2-c"]
    assert "s" not in table(out / "data/wav.scp")


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n \n" + text.replace("\n", " \t\n\n"),
        lambda text: "\n".join(line.replace(" ", "\t", 1) for line in text.split("\n")[::-1]),
        lambda text: text.replace("s 0.001 1.30", "s\t1e-3 \t1.3"),
    ],
    ids=["BOM and CRLF", "blank lines", "tabs and no order", "exponent"],
)
def test_tables_as_people_save_them(data, out, resave):
    def result():
        enhance(data, out, "--force")
        return wavs(out), {p.name: p.read_bytes() for p in out.glob("data/*") if p.is_file()}

    clean = result()
    for name in ("wav.scp", "segments", "text", "utt2spk"):
        (data / name).write_bytes(resave((data / name).read_text("utf-8")).encode())
    assert result() == clean


def test_a_recipe_as_people_save_it(tree, out, tmp_path):
    enhance(tree, out)
    text = (
        "\ufeffchannels: 1,3,4,5,6\n\nreference: 5\nchannel_check: false\nmethod: {name: noisy}\n"
    )
    (tmp_path / "r.yaml").write_bytes(text.replace("\n", "\r\n").encode())
    options = ["--config", tmp_path / "r.yaml", "--set", "blocks.seconds=3e1"]
    assert "3 of 3 utterances done (0 in" in enhance(tree, out, recipe=options)


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("wav.scp", b"t", "expected a path"),
        ("wav.scp", b"r other.wav", "the id r occurs twice"),
        ("segments", b"x r 0,5 1", "expected seconds"),
        ("segments", b"x r 0 nan", "expected seconds"),
        ("segments", b"x r 2 1", "a segment cannot run from 2"),
        ("segments", b"x r 0 1 0", "expected RECORDING START END"),
        ("segments", b"x q 0 1", "the recording q is not in wav.scp"),
        ("utt2spk", b"x Jo Smith", "expected one word"),
        ("text", b"x caf\xe9", "this is not plain UTF-8"),
        ("text", "x A".encode("utf-16-le"), "this is not plain UTF-8"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(data, out, name, line, cause):
    before = (data / name).read_bytes()
    (data / name).write_bytes(before + line)
    number = before.count(b"\n") + 1
    assert f"{data / name}, line {number}: {cause}" in enhance(data, out, status=2)
    assert not out.exists()


def test_no_id_names_a_path_outside_output(tmp_path, out):
    keys = ["../../x", f"{tmp_path}/y", "..", "a/b", "a%2Fb", "$(z)"]
    path = write(tmp_path / "in/a.flac", speech())
    enhance(write_tables(path.parent, wav_scp=[f"{key} {path}" for key in keys]), out)
    written = table(out / "data/wav.scp")
    assert list(written) == sorted(keys)
    assert sorted(written.values()) == sorted(map(str, tmp_path.rglob("*.wav")))
    assert {Path(path).parent for path in written.values()} == {out}
