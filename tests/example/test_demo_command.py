import shlex
import sys
from importlib.resources import files
from pathlib import Path

import pytest
import soundfile

from chime_bss.corpus.tables import read_table
from chime_bss.example.corpus import load_examples, unpack
from tests.evaluation.support import refusal, rows, run


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_demo_needs_no_extra_gains_on_every_utterance_and_runs_again(monkeypatch):
    for module in ("fast_bss_eval", "pystoi", "matplotlib", "nara_wpe", "jiwer"):
        monkeypatch.setitem(sys.modules, module, None)
    printed = run("demo", "my demo").stdout
    gains = {row["Utterance"]: float(row["Gain in dB"]) for row in rows(printed)}
    assert list(gains) == [*(example.name for example in load_examples()), "Mean"]
    assert min(gains.values()) > 2

    outputs = {path: path.stat().st_mtime_ns for path in Path("my demo/enhanced").rglob("*.wav")}
    assert len(outputs) == 4
    assert run("demo", "my demo").stdout == printed
    assert outputs == {path: path.stat().st_mtime_ns for path in outputs}

    _, *suggested = shlex.split(printed.splitlines()[-1])
    assert "6ch_best" in suggested
    assert "et05_str_simu" in run(*suggested, "--dry-run").stdout


def test_the_example_is_a_small_chime_tree_with_references_and_text():
    unpack(Path())
    names = [path.relative_to("clean").with_suffix("") for path in Path("clean").rglob("*.wav")]
    assert read_table(Path("text")).keys() == {name.name for name in names}
    for name in names:
        clean = soundfile.info(f"clean/{name}.wav")
        for channel in range(1, 7):
            noisy = soundfile.info(f"noisy/{name}.CH{channel}.wav")
            assert (noisy.samplerate, noisy.channels, noisy.frames) == (16000, 1, clean.frames)
    shipped = Path(str(files("chime_bss.example") / "data")).rglob("*")
    assert 0 < sum(path.stat().st_size for path in shipped) < 2_000_000


@pytest.mark.parametrize("name", ["text", "noisy/mine.wav", "clean"])
def test_the_demo_leaves_a_folder_with_other_files_alone(name):
    mine = Path("demo", name)
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    assert f"{mine} is not the example's" in refusal("demo")
    assert [path for path in Path().rglob("*") if path.is_file()] == [mine]
    assert mine.read_text() == "mine"


def test_a_folder_that_cannot_be_made_is_named():
    Path("file").touch()
    assert "cannot write to file" in refusal("demo", "file/demo")
