"""Clocks for a call, for one iteration of a call, and for a whole process."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from chime_bss.errors import ChimeBssError

CHIME_BSS = (sys.executable, "-m", "chime_bss")
# A child inherits its parent's peak memory, so a small process in between starts and measures it.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(status, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
_BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Process(NamedTuple):
    seconds: float
    megabytes: float  # the peak of its largest process
    messages: str


def best_time(call: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def per_iteration(run: Callable[[int], object], patience: float) -> float:
    """The seconds that one more iteration adds. It repeats while that costs under `patience`."""

    def clock(iterations: int) -> float:
        return best_time(lambda: run(iterations))

    short = clock(1)
    for extra in (1, 4, 16, 64, 256, 1024):
        # The difference has to stand clear of the noise in all that surrounds the iterations.
        if (long := clock(1 + extra)) > short + max(0.1, short / 3):
            break
    for _ in range(min(10, int(patience / (short + long)))):
        short, long = min(short, clock(1)), min(long, clock(1 + extra))
    return (long - short) / extra


def run_process(
    *command: str | Path, expected: int = 0, variables: Mapping[str, str] | None = None
) -> Process:
    """Run the command as a user would, with no thread variables set."""
    kept = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    done = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *command],
        env={**kept, **(variables or {})},
        capture_output=True,
        text=True,
        check=True,
    )
    status, seconds, peak = done.stdout.split()
    if int(status) != expected:
        raise ChimeBssError(f"{list(map(str, command))} ended with {status}:\n{done.stderr}")
    return Process(float(seconds), int(peak) * _BYTES_PER_RSS_UNIT / 1e6, done.stderr)
