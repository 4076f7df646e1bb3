"""How the long commands end: with a summary and an exit status, or on a signal."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NoReturn

import click

from chime_bss.batch.signals import Interrupted, interruptible

if TYPE_CHECKING:
    from chime_bss.batch.report import Summary


@contextlib.contextmanager
def until_signal(advice: str = "") -> Iterator[Callable[[], None]]:
    try:
        with interruptible() as check:
            yield check
    except Interrupted as signal:
        click.echo(f"Stopped by {signal}. {advice}".rstrip(), err=True)
        sys.exit(signal.status)


def conclude(summary: "Summary") -> NoReturn:
    click.echo("\n".join(summary.describe()), err=True)
    sys.exit(0 if summary.complete else 1)
