"""Options that several commands share."""

import click

config = click.option(
    "--config",
    required=True,
    metavar="RECIPE",
    help="A recipe file, or the name of a shipped recipe (see `chime-bss recipes`).",
)
overrides = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Override one recipe value, such as method.iterations=50. Repeatable.",
)
include = click.option(
    "--include",
    multiple=True,
    metavar="GLOB",
    help="Only these sets, such as 'dt05_*'. Repeatable.",
)
