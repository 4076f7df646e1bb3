"""`chime-bss separate`."""

from pathlib import Path

import click

from chime_bss.cli import options
from chime_bss.cli.running import until_signal


@click.command("separate")
@options.config
@options.overrides
@click.argument("mixture", type=click.Path(path_type=Path))
@click.argument("output", type=click.Path(file_okay=False, path_type=Path))
def command(config: str, overrides: tuple[str, ...], mixture: Path, output: Path) -> None:
    """Write every source of one multichannel file.

    MIXTURE is a WAV or FLAC file. The sources become OUTPUT/source1.wav, source2.wav, ...
    """
    with until_signal():
        from chime_bss.recipe.loading import load_recipe

        recipe = load_recipe(config, overrides)

        from chime_bss.batch.separation import separate_file
        from chime_bss.cli.progress import Progress

        with Progress("Separating", "iterations") as bar:
            paths = separate_file(recipe, mixture, output, bar.say, bar)
    click.echo(f"Wrote {', '.join(path.name for path in paths)} in {output}", err=True)
