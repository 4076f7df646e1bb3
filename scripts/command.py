"""What the scripts' command lines share."""

from typing import Any

import click

from chime_bss.errors import ChimeBssError


class Script(click.Command):
    """A command that shows its defaults, and gives an expected error as a message."""

    def __init__(self, name: str | None, **kwargs: Any) -> None:
        super().__init__(name, context_settings={"show_default": True}, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (ChimeBssError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)
