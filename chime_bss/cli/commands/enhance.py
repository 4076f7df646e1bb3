"""`chime-bss enhance`."""

import os
import re

import click

from chime_bss.cli import options
from chime_bss.cli.running import conclude, until_signal


def _parse_shard(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter(f"expected K/N with K from 1 to N, such as 2/8, not {text!r}")
    return int(match[1]), int(match[2])


@click.command("enhance")
@options.config
@options.overrides
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Worker processes, one thread each.  [default: the usable cores]",
)
@options.include
@click.option("--shard", metavar="K/N", callback=_parse_shard, help="Only part K of N, from 1.")
@click.option("--scheduler", metavar="ADDRESS", help="Use the workers of this Dask scheduler.")
@click.option("--force", is_flag=True, help="Redo finished utterances.")
@click.option("--dry-run", is_flag=True, help="Print what would be done, and the problems found.")
@click.argument("source", metavar="[INPUT", required=False)
@click.argument("output", metavar="OUTPUT]", required=False)
def command(
    config: str,
    overrides: tuple[str, ...],
    jobs: int | None,
    include: tuple[str, ...],
    shard: tuple[int, int] | None,
    scheduler: str | None,
    force: bool,
    dry_run: bool,
    source: str | None,
    output: str | None,
) -> None:
    """Enhance a corpus: one mono wav per utterance.

    INPUT is a CHiME-style tree, a folder of multichannel files, a Kaldi data directory or a
    wav.scp. INPUT and OUTPUT default to the recipe's. A rerun does only what is left.
    """
    # Before NumPy loads. OpenBLAS would start a thread for each core, in every job of a node.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with until_signal("Run it again, without --force, for the rest.") as check_signals:
        from chime_bss.recipe.loading import load_recipe

        recipe = load_recipe(config, overrides)

        from chime_bss.batch.job import Job
        from chime_bss.batch.plan import describe, make_plan
        from chime_bss.batch.run import enhance_corpus
        from chime_bss.cli.progress import Progress

        job = Job(recipe, source, output, include, shard, force)
        if dry_run:
            text = "\n".join(describe(make_plan(job, run_pipes=False)))
            click.echo(text.encode(errors="backslashreplace"))
            return

        with Progress("Enhancing") as bar:

            def progress(done: float, total: float) -> None:
                check_signals()
                bar(done, total)

            summary = enhance_corpus(
                job, jobs=jobs, scheduler=scheduler, say=bar.say, progress=progress
            )
    conclude(summary)
