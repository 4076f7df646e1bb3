"""Small corpora, and the command line run on them."""

import functools
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from chime_bss.cli.main import main
from chime_bss.example.corpus import load_examples

RATE = 16000
PROGRAM = [sys.executable, "-m", "chime_bss"]
NAMES = ["dt05_bus_real/F01_A_BUS", "dt05_bus_simu/F01_A_BUS", "et05_str_real/M02_B_STR"]
# These depend on every channel, and are quick.
MNMF = ["--config", "6ch_mnmf_div", "--set", "method.iterations=5"]
DELAY_SUM = ["--config", "6ch_delay_sum"]
NOISY = ["--config", "6ch_noisy"]

examples = functools.cache(load_examples)
needs_kaldi = pytest.mark.skipif(
    not shutil.which("compute-mfcc-feats"), reason="Kaldi's binaries are not on the PATH"
)


def speech(index=0, seconds=1.0):
    """(6, samples) of noisy speech."""
    return examples()[index % 4].noisy[:, RATE // 2 : RATE // 2 + int(seconds * RATE)].copy()


def write(path, audio, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, audio.T, rate, **options)
    return path


def write_channels(stem, audio, rate=RATE, name="{}.CH{}.wav", **options):
    return [
        write(stem.with_name(name.format(stem.name, number)), row, rate, **options)
        for number, row in enumerate(audio, 1)
    ]


def write_tables(folder, **tables):
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in tables.items():
        text = "".join(f"{line}\n" for line in lines)
        (folder / name.replace("wav_scp", "wav.scp")).write_text(text, encoding="utf-8")
    return folder


def read(path):
    return soundfile.read(path, dtype="float32")[0]


def table(path):
    return dict(line.partition(" ")[::2] for line in path.read_text("utf-8").splitlines())


def wavs(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in Path(folder).rglob("*.wav")}


def identities(folder):
    """Changes for a file that is written again, even with the same bytes."""
    return {
        str(path.relative_to(folder)): (path.stat().st_ino, path.stat().st_mtime_ns)
        for path in folder.rglob("*.wav")
    }


def report(folder):
    lines = map(json.loads, (folder / "report.jsonl").read_text().splitlines())
    return {line["utterance"]: line for line in lines}


def run(*arguments, status=0):
    """Run the command line in this process, and return all that it printed."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def enhance(source, output, *options, recipe=NOISY, status=0):
    return run("enhance", *recipe, "--jobs", 1, *options, source, output, status=status)


def start(*arguments, **options):
    """Start the command line as a process of its own."""
    command = [*PROGRAM, *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def finish(process, status=0):
    # Workers hold the pipe too, so this also waits for them.
    _, errors = process.communicate(timeout=600)
    assert process.returncode == status, errors
    assert "Traceback" not in errors
    return errors


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.002)


def snr(clean, estimate):
    """In dB, with no allowance for a gain or a filter."""
    return 10 * np.log10(np.sum(clean**2) / np.sum((clean - estimate) ** 2))
