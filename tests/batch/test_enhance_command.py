"""The main job: outputs, report, options and workers."""

import json
import os
import struct
import subprocess
import sys
import termios

import numpy as np
import pytest
import soundfile

import chime_bss
from chime_bss.batch import workers
from tests.batch.support import (
    MNMF,
    NAMES,
    NOISY,
    PROGRAM,
    RATE,
    enhance,
    finish,
    read,
    report,
    run,
    snr,
    speech,
    start,
    wavs,
    write,
    write_channels,
)


def test_outputs_are_what_kaldi_wants(tree, out):
    write(tree / f"{NAMES[0]}.CH0.wav", speech(1, 2)[0])
    enhance(tree, out, "--set", "channels=all")
    assert sorted(wavs(out)) == [f"{name}.wav" for name in NAMES]
    for name in NAMES:
        data, samples = (out / f"{name}.wav").read_bytes(), read(tree / f"{name}.CH5.wav")
        size = 2 * len(samples)
        fields = b"RIFF", 36 + size, b"WAVEfmt ", 16, 1, 1, RATE, 2 * RATE, 2, 16, b"data", size
        assert data[:44] == struct.pack("<4sI8sIHHIIHH4sI", *fields)
        assert np.array_equal(read(out / f"{name}.wav"), samples)
        assert report(out)[name]["channels"] == [1, 2, 3, 4, 5, 6]


def test_files_hold_the_librarys_samples_and_report(tree, out):
    enhance(tree, out, recipe=MNMF)
    recipe = chime_bss.load_recipe("6ch_mnmf_div", ["method.iterations=5"])
    expected = chime_bss.enhance(speech(), RATE, recipe)
    assert np.array_equal(read(out / f"{NAMES[0]}.wav") * 32768, np.rint(expected.audio * 32768))
    line = report(out)[NAMES[0]]
    assert (line["status"], line["reference"], line["iterations"]) == ("done", 5, 5)
    assert (line["channels"], line["samples"]) == (expected.report.channels, RATE)
    assert line["time"] > 0


def test_workers_give_the_same_bytes_for_utterances_and_blocks(tree, out, tmp_path):
    long = np.concatenate([speech(index, 2) for index in range(5)], axis=1)
    write_channels(tree / "dt05_bus_real/long", long)
    recipe = [*MNMF, "--set", "blocks.seconds=4"]
    enhance(tree, out, recipe=recipe)
    finish(start("enhance", *recipe, "--jobs", 2, tree, tmp_path / "two"))
    assert wavs(tmp_path / "two") == wavs(out)
    expected = chime_bss.enhance(long, RATE, out / "recipe.yaml").audio
    assert np.array_equal(read(out / "dt05_bus_real/long.wav") * 32768, np.rint(expected * 32768))


def test_dask_gives_the_same_bytes(tree, out, tmp_path):
    distributed = pytest.importorskip("distributed")
    enhance(tree, out, recipe=MNMF)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **local) as cluster:
        address = cluster.scheduler_address
        finish(start("enhance", *MNMF, "--scheduler", address, tree, tmp_path / "dask"))
        with cluster.get_client() as client:
            used = client.run(lambda: "chime_bss.pipeline.api" in __import__("sys").modules)
    assert any(used.values())
    assert wavs(tmp_path / "dask") == wavs(out)


def test_a_wrong_scheduler_address_is_refused(tree, out):
    pytest.importorskip("distributed")
    assert "Dask scheduler" in enhance(tree, out, "--scheduler", "nonsense://127.0.0.1:1", status=2)
    assert not out.exists()


def test_longest_first_across_rounds_of_dispatch(tree, out, monkeypatch):
    monkeypatch.setattr(workers, "BLOCKS_AHEAD", 2)
    enhance(tree, out)
    [records] = out.glob(".chime-bss/records/*")
    lines = records.read_text().splitlines()[1:]
    assert [json.loads(line)["line"]["utterance"] for line in lines] == NAMES[::-1]


def test_the_parent_of_workers_imports_no_numba_or_scipy(tree, out):
    code = (
        "import sys; from chime_bss.cli.main import main\n"
        "try: main()\n"
        "finally: print(sorted({'numba', 'scipy'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", code, "enhance", *NOISY, "--jobs", "2", tree, out]
    assert subprocess.run(command, capture_output=True, check=True).stdout == b"[]\n"


def test_audio_that_would_clip_is_scaled_down(tmp_path, out):
    audio = speech() * (4 / np.abs(speech()[4]).max())
    write(tmp_path / "in/loud.wav", audio, subtype="FLOAT")
    assert "scaled down" in enhance(tmp_path / "in", out)
    assert report(out)["loud"]["gain"] == pytest.approx(0.25, rel=1e-4)
    assert np.abs(read(out / "loud.wav") - audio[4] / 4).max() < 1e-4


def test_rate_resamples(tmp_path, out):
    tone = np.sin(2 * np.pi * 440 * np.arange(48000) / 48000) / 2
    write(tmp_path / "in/a.wav", np.tile(tone, (6, 1)), 48000)
    enhance(tmp_path / "in", out, "--set", "rate=16000")
    assert soundfile.info(out / "a.wav").samplerate == 16000
    assert snr(tone[::3], read(out / "a.wav")) > 40


def test_include_selects_sets(tree, out):
    enhance(tree, out, "--include", "dt05_*_real", "--include", "et05_*")
    assert sorted(wavs(out)) == [f"{NAMES[0]}.wav", f"{NAMES[2]}.wav"]
    assert report(out)[NAMES[1]]["status"] == "pending"
    assert "dt05_bus_real" in enhance(tree, out, "--include", "tr05_*", status=2)


def test_a_lone_set_keeps_the_folder_that_kaldi_looks_for(tree, out):
    enhance(tree / "dt05_bus_real", out)
    assert list(wavs(out)) == [f"{NAMES[0]}.wav"]


def test_dry_run_lists_sets_and_problems_and_writes_nothing(tree, out):
    (tree / f"{NAMES[0]}.CH3.wav").write_bytes(b"")
    (tree / f"{NAMES[1]}.CH4.wav").unlink()
    text = enhance(tree, out, "--dry-run")
    assert ["et05_str_real", "1", "0.000", "0", "1"] in map(str.split, text.splitlines())
    assert f"Would fail: {NAMES[0]}" in text
    assert f"channel 4 is missing from 1 utterance: {NAMES[1]}" in text
    assert not out.exists()


def test_paths_come_from_the_recipe(tree, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CHIME4_DATA", raising=False)
    text = run("enhance", *NOISY, status=2)
    assert all(way in text for way in ("INPUT OUTPUT", "export CHIME4_DATA", "demo"))

    (audio := tmp_path / "$HOME é/data/audio/16kHz").mkdir(parents=True)
    tree.rename(audio / "isolated_6ch_track")
    monkeypatch.setenv("CHIME4_DATA", str(tmp_path / "$HOME é"))
    run("enhance", *NOISY, "--jobs", 1)
    assert len(wavs(tmp_path / "enhan/6ch_noisy")) == 3
    assert "3 of 3 utterances done (0 in" in run(
        "enhance", "--config", "enhan/6ch_noisy/recipe.yaml"
    )


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "a/b", "1/0"])
def test_a_wrong_shard_is_refused(tree, out, shard):
    assert "K/N" in enhance(tree, out, "--shard", shard, status=2)


def test_progress_is_a_few_lines_in_a_log_and_a_bar_on_a_terminal(tmp_path, out):
    for index in range(30):
        write(tmp_path / f"in/{index}.wav", speech(index))
    log = enhance(tmp_path / "in", out)
    assert "\r" not in log
    assert len(log.splitlines()) == 11
    assert "100% Enhancing: 00:30 of 00:30 of audio" in log

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 120))
    command = [*PROGRAM, "enhance", *NOISY, "--jobs", "1", "--force", tmp_path / "in", out]
    with subprocess.Popen(command, stderr=theirs), open(ours, errors="replace") as terminal:
        os.close(theirs)
        shown = next(line for line in terminal if "100%|" in line)
    assert "x real time" in shown
    assert "left" in shown
