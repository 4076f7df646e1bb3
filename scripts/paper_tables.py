"""Reproduce Tables I and II of Tachioka et al. on a corpus with transcripts.

Every shipped recipe of each track enhances the corpus into OUTPUT/<system>. The tables are printed
as Markdown, and saved with their utterances as OUTPUT/2ch.json and OUTPUT/6ch.json. A second run
reuses the audio, the measures and the hypotheses that the first one finished.
"""

import fnmatch
import functools
import sys
from pathlib import Path
from statistics import fmean

import click

from chime_bss.batch.job import Job
from chime_bss.batch.run import enhance_corpus
from chime_bss.cli import options
from chime_bss.cli.commands.evaluate import check_measures, load_recogniser, scoring_options
from chime_bss.cli.progress import Progress
from chime_bss.evaluation import report
from chime_bss.evaluation.matching import match
from chime_bss.evaluation.scores import Systems, oracle
from chime_bss.evaluation.scoring import score
from chime_bss.recipe.loading import load_recipe
from chime_bss.recipe.schema import Recipe
from chime_bss.recipe.shipped import shipped_recipes
from scripts.command import Script

# The paper's order. Other recipes follow.
ORDER = [
    *("noisy", "delay_sum", "mnmf_identity", "mnmf_full", "mnmf_rank1", "mnmf_div", "ilrma_pca"),
    *("ilrma_cluster", "ilrma", "ilrma_inflated", "cgmm_mvdr", "best"),
]
CLUSTERING = "6ch_ilrma_cluster"
PICKS = {f"{CLUSTERING}_{pick}": f"method.clustering.pick={pick}" for pick in (1, 2)}
INPUT = click.Path(exists=True, path_type=Path)


def systems_of(track: str, globs: tuple[str, ...], overrides: tuple[str, ...]) -> dict[str, Recipe]:
    shipped = shipped_recipes()
    # `array` is a recipe for many microphones.
    mine = [name for name in shipped if name.replace("array", "6ch_").startswith(f"{track}_")]
    recipes = {}
    for name in dict.fromkeys([*(f"{track}_{system}" for system in ORDER), *mine]):
        if name in mine and any(fnmatch.fnmatch(name, glob) for glob in globs):
            recipes[name] = load_recipe(shipped[name], overrides)
            for row, pick in PICKS.items() if name == CLUSTERING else ():
                recipes[row] = load_recipe(shipped[name], [*overrides, pick])
    return recipes


def with_oracle(systems: Systems) -> Systems:
    """The paper's oracle row, after the two clusters that it chooses between."""
    if not PICKS.keys() <= systems.keys():
        return systems
    rows = list(systems.items())
    best = oracle(*(systems[name] for name in PICKS))
    rows.insert(list(systems).index([*PICKS][-1]) + 1, (f"{CLUSTERING}_oracle", best))
    return dict(rows)


def blind_choice(systems: Systems) -> float:
    """How often the blind choice, which equals one of the clusters, is the one of higher SDR."""
    sdr = ([row.sdr or 0 for row in systems[name]] for name in (CLUSTERING, *PICKS))
    return fmean(blind >= max(clusters) for blind, *clusters in zip(*sdr, strict=True))


@click.command(cls=Script, help=__doc__)
@click.argument("output", type=click.Path(file_okay=False, path_type=Path))
@click.option("--2ch", "two", type=INPUT, help="The INPUT of Table I.")
@click.option("--6ch", "six", type=INPUT, help="The INPUT of Table II.")
@click.option("--recipe", "globs", multiple=True, default=["*"], metavar="GLOB", help="Repeatable.")
@click.option("--force", is_flag=True, help="Redo finished utterances.")
@options.overrides
@scoring_options
def main(
    output: Path,
    two: Path | None,
    six: Path | None,
    globs: tuple[str, ...],
    force: bool,
    overrides: tuple[str, ...],
    clean: Path | None,
    texts: tuple[Path, ...],
    asr: str | None,
    language: str | None,
    cache: Path | None,
    jobs: int | None,
    include: tuple[str, ...],
) -> None:
    check_measures(clean, texts, asr)
    tables = [
        (title, track, corpus, recipes)
        for title, track, corpus in [("Table I", "2ch", two), ("Table II", "6ch", six)]
        if corpus and (recipes := systems_of(track, globs, overrides))
    ]
    if not tables:
        raise click.UsageError("Give --2ch, --6ch or both, and a --recipe that fits one of them.")
    recogniser = load_recogniser(asr, language, cache) if asr else None

    complete = True
    for title, track, corpus, recipes in tables:
        folders, notes = {}, []
        for name, recipe in recipes.items():
            job = Job(recipe, corpus, output / name, include, force=force)
            with Progress(name) as progress:
                summary = enhance_corpus(job, jobs=jobs, say=progress.say, progress=progress)
            if summary.complete:
                folders[name] = output / name
                # A wrong --text or --clean shows after the first system, not after the last.
                cases = match(folders, clean, texts, include)
            else:
                complete = False
                notes.append(f"{name} is left out: {summary.describe()[-1]}")
        click.echo(f"## {title}: {track} track\n")
        if folders:
            bar = functools.partial(Progress, unit="files")
            systems = with_oracle(score(cases, recogniser, jobs, bar, output / "measures"))
            report.write_json(output / f"{track}.json", systems, asr)
            click.echo(report.as_table(systems) + "\n")
            if clean and {CLUSTERING, *PICKS} <= systems.keys():
                share = blind_choice(systems)
                notes.append(f"The blind choice is the cluster of higher SDR in {share:.1%}.")
        for note in notes:
            click.echo(note + "\n")
    sys.exit(0 if complete else 1)


if __name__ == "__main__":
    main()
