"""The `chime-bss` command: it gathers the subcommands and turns expected errors into messages."""

import atexit
import gc
import importlib
import pkgutil
from typing import Any

import click

from chime_bss.cli import commands
from chime_bss.errors import ChimeBssError


class _Refusal(click.ClickException):
    exit_code = 2


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ChimeBssError as error:
            raise _Refusal(str(error)) from error


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="chime-bss")
def main() -> None:
    """Clean multi-microphone speech before recognition. Start with `chime-bss demo`."""
    atexit.register(gc.freeze)  # else the interpreter ends by searching numba for garbage


for _module in pkgutil.iter_modules(commands.__path__):
    main.add_command(importlib.import_module(f"{commands.__name__}.{_module.name}").command)
