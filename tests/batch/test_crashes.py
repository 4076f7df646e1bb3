"""Signals, dead workers, a full disk and cold starts, on real processes."""

import os
import random
import resource
import shutil
import signal
import time
from pathlib import Path

import psutil
import pytest

import chime_bss
from tests.batch.support import (
    DELAY_SUM,
    MNMF,
    NOISY,
    enhance,
    finish,
    identities,
    speech,
    start,
    wait_until,
    wavs,
    write,
    write_tables,
)

UTTERANCES = 400


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Enough different utterances that a run is caught at work, and its undisturbed output."""
    folder = tmp_path_factory.mktemp("many")
    paths = [write(folder / f"{index}.wav", speech(index, 2)) for index in range(4)]
    data = write_tables(
        folder / "data",
        wav_scp=[f"r{n} {paths[n % 4]}" for n in range(UTTERANCES)],
        segments=[f"u{n} r{n} {n / 400} {n / 400 + 0.8}" for n in range(UTTERANCES)],
    )
    enhance(data, folder / "out", recipe=DELAY_SUM)
    return data, folder / "out"


def start_and_see_work(corpus, out, jobs):
    before = len(list(out.glob("*.wav")))
    process = start("enhance", *DELAY_SUM, "--jobs", jobs, corpus[0], out, start_new_session=True)
    wait_until(lambda: len(list(out.glob("*.wav"))) > before or process.poll() is not None)
    return process


def assert_whole_files_only(corpus, out):
    assert wavs(out).items() <= wavs(corpus[1]).items()


def assert_a_rerun_finishes_the_rest(corpus, out):
    assert_whole_files_only(corpus, out)
    kept = identities(out)
    enhance(corpus[0], out, recipe=DELAY_SUM)
    assert kept.items() <= identities(out).items()

    def contents(folder):
        files = [*folder.glob("*.wav*"), *(p for p in folder.glob("data/**/*") if p.is_file())]
        place = bytes(folder)
        return {p.relative_to(folder): p.read_bytes().replace(place, b"") for p in files}

    assert contents(out) == contents(corpus[1])


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_twenty_kills_end_like_an_undisturbed_run(corpus, out):
    chance = random.Random(0)
    for round_ in range(20):
        process = start_and_see_work(corpus, out, jobs=2 if round_ % 5 == 0 else 1)
        time.sleep(chance.uniform(0, 0.02))
        process.kill()
        process.communicate(timeout=120)
        assert process.returncode == -signal.SIGKILL
        assert_whole_files_only(corpus, out)
    assert_a_rerun_finishes_the_rest(corpus, out)


def kill_a_worker(process):
    children = psutil.Process(process.pid).children()
    next(child for child in children if "LokyProcess" in " ".join(child.cmdline())).kill()


@pytest.mark.parametrize(
    ("jobs", "strike", "status", "message"),
    [
        (2, lambda process: os.killpg(process.pid, signal.SIGINT), 130, "Stopped by SIGINT"),
        (2, lambda process: process.terminate(), 143, "Stopped by SIGTERM"),
        (1, lambda process: process.terminate(), 143, "Stopped by SIGTERM"),
        (2, lambda process: process.kill(), -9, ""),
        (2, kill_a_worker, 1, "a worker was killed"),
    ],
    ids=["Ctrl-C", "SIGTERM", "SIGTERM without workers", "kill the parent", "kill a worker"],
)
def test_a_stopped_run_leaves_no_orphan_or_partial_file(corpus, out, jobs, strike, status, message):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # as on a terminal
    process = start_and_see_work(corpus, out, jobs)
    signal.signal(signal.SIGINT, inherited)
    children = psutil.Process(process.pid).children(recursive=True)
    strike(process)
    assert message in finish(process, status)
    wait_until(lambda: all(map(has_ended, children)))
    assert_a_rerun_finishes_the_rest(corpus, out)


def test_a_full_disk_stops_the_run_with_whole_files(corpus, out):
    def fill_the_disk():  # room for the wavs, but for few records
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    process = start("enhance", *DELAY_SUM, "--jobs", 2, corpus[0], out, preexec_fn=fill_the_disk)
    assert f"Stopped: cannot write to {out}" in finish(process, 1)
    assert 0 < len(wavs(out)) < UTTERANCES
    assert_a_rerun_finishes_the_rest(corpus, out)


def test_a_disk_that_fills_during_a_wav_leaves_none(tree, out):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    process = start("enhance", *NOISY, "--jobs", 1, tree, out, preexec_fn=fill_the_disk)
    assert "3 not done" in finish(process, 1)
    assert not wavs(out)
    assert not list(out.glob(".chime-bss/tmp/*"))


def test_cold_starts_at_once_without_a_home_and_after_an_upgrade(tree, out, tmp_path):
    install = tmp_path / "install"
    shutil.copytree(Path(chime_bss.__file__).parent, install / "chime_bss")
    for cache in list(install.rglob("__pycache__")):  # a file in its way stops root too
        shutil.rmtree(cache)
        cache.touch()
    enhance(tree, tmp_path / "warm", recipe=MNMF)
    unset = {"XDG_CACHE_HOME", "NUMBA_CACHE_DIR"}
    env = {key: value for key, value in os.environ.items() if key not in unset}
    env |= {"HOME": os.devnull, "TMPDIR": str(tmp_path)}

    def launch(*options):
        recipe = ["--config", tmp_path / "warm/recipe.yaml", "--jobs", 1]
        return start("enhance", *recipe, *options, tree, out, env=env, cwd=install)

    logs = [finish(job) for job in [launch("--shard", f"{k}/2") for k in (1, 2)]]
    assert any("Compiling" in log for log in logs)
    assert wavs(out) == wavs(tmp_path / "warm")
    assert "Compiling" not in finish(launch("--force"))
    assert wavs(out) == wavs(tmp_path / "warm")

    with open(install / "chime_bss/kernels/lanes.py", "a") as helper:
        helper.write("# changed\n")
    with launch("--force") as upgraded:
        first_line = upgraded.stderr.readline()
        upgraded.kill()
    assert "Compiling" in first_line
