"""Progress on standard error: a bar on a terminal, and a few plain lines in a log."""

import sys
import time
from typing import Any, Self

import click
from tqdm import tqdm

_LOG_LINES = 10


class Progress:
    """Call it with (done, total). Counts are of `unit`, or else seconds of audio."""

    def __init__(self, action: str, unit: str | None = None) -> None:
        self._action, self._unit = action, unit
        self._started: float | None = None
        self._bar: Any = None
        self._logged = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def __call__(self, done: float, total: float) -> None:
        if self._started is None:
            self._started = time.monotonic()
            if sys.stderr.isatty():
                layout = "{percentage:3.0f}%|{bar}| {desc}"
                self._bar = tqdm(total=1, bar_format=layout, dynamic_ncols=True, miniters=0)
        share = min(done / total, 1) if total else 1
        state = self._describe(done, total, time.monotonic() - self._started)
        if self._bar is not None:
            self._bar.set_description_str(state, refresh=False)
            self._bar.update(share - self._bar.n)
        elif (step := int(share * _LOG_LINES + 1e-6)) > self._logged:
            self._logged = step
            self.say(f"{share:4.0%} {state}")

    def say(self, message: str) -> None:
        """Print a line without tearing the bar."""
        with tqdm.external_write_mode(sys.stderr, nolock=True):
            click.echo(message, err=True)

    def _describe(self, done: float, total: float, elapsed: float) -> str:
        clock = tqdm.format_interval
        if self._unit:
            text = f"{self._action}: {done:.0f} of {total:.0f} {self._unit}"
        else:
            text = f"{self._action}: {clock(done)} of {clock(total)} of audio"
        if done and elapsed:
            text += "" if self._unit else f", {done / elapsed:.1f}x real time"
            text += f", {clock(max(total - done, 0) * elapsed / done)} left"
        return text
