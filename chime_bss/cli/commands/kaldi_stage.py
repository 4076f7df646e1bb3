"""`chime-bss kaldi-stage`, which scripts/run_chime_bss.sh calls."""

import click

from chime_bss.cli import options
from chime_bss.cli.running import conclude, until_signal


def _spell_force_as_a_flag(arguments: list[str]) -> list[str]:
    """Kaldi's scripts write `--force true`; ours write `--force`."""
    words: list[str] = []
    for word in arguments:
        if words[-1:] == ["--force"] and word in ("true", "false"):
            words[-1] = "--force" if word == "true" else "--no-force"
        else:
            words.append(word)
    return words


class _KaldiCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, _spell_force_as_a_flag(args))


@click.command("kaldi-stage", cls=_KaldiCommand)
@click.option("--nj", type=click.IntRange(min=1), default=10, show_default=True, help="Jobs.")
@click.option("--cmd", default="run.pl", show_default=True, help="How Kaldi launches jobs.")
@click.option("--bmf", metavar='"1 3 4 5 6"', help="Microphones, in place of the recipe's.")
@click.option(
    "--eval-flag",
    "--eval_flag",
    type=bool,
    default=True,
    metavar="true|false",
    help="false leaves out et05.",
)
@click.option("--config", metavar="RECIPE", help="[default: 6ch_best, or 2ch_best for pairs]")
@options.overrides
@options.include
@click.option("--force/--no-force", help="Redo finished utterances.")
@click.argument("source", metavar="INPUT")
@click.argument("output")
def command(
    nj: int,
    cmd: str,
    bmf: str | None,
    eval_flag: bool,
    config: str | None,
    overrides: tuple[str, ...],
    include: tuple[str, ...],
    force: bool,
    source: str,
    output: str,
) -> None:
    """Enhance a corpus through Kaldi's run.pl, queue.pl or slurm.pl.

    It takes the command line of the CHiME-4 recipe's run_beamform_6ch_track.sh.
    """
    with until_signal():
        from chime_bss.batch.job import Job
        from chime_bss.batch.kaldi_stage import default_recipe, run_stage
        from chime_bss.recipe.loading import load_recipe

        if bmf is not None:
            overrides += (f"channels=[{', '.join(bmf.replace(',', ' ').split())}]",)
        recipe = load_recipe(config or default_recipe(source), overrides)
        job = Job(recipe, source, output, include, force=force)
        summary = run_stage(job, cmd, nj, eval_flag, lambda line: click.echo(line, err=True))
    conclude(summary)
