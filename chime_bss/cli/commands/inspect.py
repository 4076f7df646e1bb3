"""`chime-bss inspect`."""

from pathlib import Path

import click

from chime_bss.cli import options


@click.command("inspect")
@options.config
@options.overrides
@click.argument("corpus", metavar="INPUT", type=click.Path(path_type=Path))
@click.argument("utterance")
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The PNG to write. By default a new file here, named after the utterance.",
)
def command(
    config: str, overrides: tuple[str, ...], corpus: Path, utterance: str, output: Path | None
) -> None:
    """Draw what a recipe does to one utterance.

    INPUT is a corpus, as for `enhance`. UTTERANCE is SET/NAME, NAME or a Kaldi id. The picture
    has the spectrograms before and after, the speech mask, each microphone's health and the cost.
    """
    from chime_bss.recipe.loading import load_recipe

    if output and output.suffix.lower() != ".png":
        raise click.BadParameter("it has to end in .png", param_hint="--output")
    recipe = load_recipe(config, overrides)

    from chime_bss.evaluation.inspection import inspect

    written = inspect(recipe, corpus, utterance, output, lambda line: click.echo(line, err=True))
    click.echo(click.format_filename(written))
