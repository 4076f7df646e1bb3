"""scripts/run_chime_bss.sh, from a recipe's folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from chime_bss import load_recipe
from tests.batch.support import (
    MNMF,
    NAMES,
    NOISY,
    enhance,
    finish,
    report,
    speech,
    wavs,
    write_channels,
    write_tables,
)

ROOT = Path(__file__).parents[2]
WRAPPER = ROOT / "scripts/run_chime_bss.sh"
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture
def wrapper(tmp_path):
    recipe = write_tables(tmp_path / "s5", **{"path.sh": ["export PATH=$PWD/utils:$PATH"]})
    (recipe / "utils").mkdir()
    shutil.copy(Path(__file__).with_name("launcher.sh"), recipe / "utils/run.pl")

    def call(*arguments, status=0):
        command, env = [WRAPPER, *map(str, arguments)], os.environ | {"PATH": PATH}
        return finish(
            subprocess.Popen(command, cwd=recipe, env=env, stderr=subprocess.PIPE, text=True),
            status,
        )

    return call


def logs(tmp_path):
    return [path.read_text() for path in sorted(tmp_path.glob("s5/exp/chime_bss/*/enhance.*.log"))]


def test_three_jobs_give_the_bytes_of_one_whatever_the_paths(wrapper, tree, out, tmp_path):
    enhance(tree, out, recipe=MNMF)
    source = tree.rename(tmp_path / "JOB $(touch x) 'in'")
    output = tmp_path / 'JOB;$HOME&"é'
    text = wrapper("--cmd", "run.pl --mem 2G", "--nj", 3, *MNMF, source, output)
    assert "3 of 3 utterances done (3 in this run)" in text
    assert wavs(output) == wavs(out)
    assert [line["status"] for line in report(output).values()] == ["done"] * 3
    assert ["1 of 1 utterance done" in log for log in logs(tmp_path)] == [True] * 3


def test_a_requeued_job_goes_on_under_force(wrapper, tree, out, tmp_path):
    enhance(tree, out)
    options = ["--nj", 1, "--bmf", "1 3", *NOISY]
    assert "channels was [1, 3, 4, 5, 6], now [1, 3]" in wrapper(*options, tree, out, status=2)
    wrapper("--cmd", "run.pl --times 2", "--force", "true", *options, tree, out)
    [log] = logs(tmp_path)
    assert log.index("(3 in this run)") < log.index("(0 in this run)")
    assert report(out)[NAMES[0]]["channels"] == [1, 3]


def test_the_baselines_sets_and_the_recipes_channels(wrapper, tree, out):
    write_channels(tree / "dt05_bth/F01_A_BTH", speech())
    wrapper("--nj", 1, "--eval-flag", "false", "--config", "2ch_noisy", tree, out)
    assert sorted(wavs(out)) == [f"{name}.wav" for name in NAMES[:2]]
    assert load_recipe(out / "recipe.yaml").channels == "all"


def test_include_chooses_among_the_baselines_sets(wrapper, tree, out):
    write_channels(tree / "et05_bth/F01_A_BTH", speech())
    wrapper("--nj", 1, "--include", "et05_*", *NOISY, tree, out)
    assert list(wavs(out)) == [f"{NAMES[2]}.wav"]
    assert "matches none" in wrapper("--include", "tr05_*", *NOISY, tree, out, status=2)


def test_a_failed_utterance_is_named(wrapper, tree, out):
    (tree / f"{NAMES[0]}.CH1.wav").write_bytes(b"")
    assert f"Failed: {NAMES[0]}: cannot read" in wrapper("--nj", 1, *NOISY, tree, out, status=1)


@pytest.mark.parametrize(("track", "channels"), [("6ch", ()), ("2ch", (1, 2, 4, 5))])
def test_a_launcher_that_runs_nothing_is_found_out(wrapper, tree, out, track, channels):
    for path in [path for n in channels for path in tree.rglob(f"*.CH{n}.wav")]:
        path.unlink()
    assert "3 not done" in wrapper("--cmd", "true", tree, out, status=1)
    assert load_recipe(out / "recipe.yaml").description == load_recipe(f"{track}_best").description


def test_an_unknown_launcher_is_refused(wrapper, tree, out):
    assert "'queue.pl' was not found" in wrapper("--cmd", "queue.pl", *NOISY, tree, out, status=2)


def test_the_scripts_pass_shellcheck():
    if not (shellcheck := shutil.which("shellcheck", path=PATH)):
        pytest.skip("shellcheck is not installed")
    files = [*ROOT.glob("scripts/*"), ROOT / ".ci/run"]
    scripts = [
        f for f in files if f.is_file() and f.read_bytes().startswith(b"#!/usr/bin/env bash")
    ]
    assert WRAPPER in scripts
    subprocess.run([shellcheck, *scripts], check=True)
