"""`chime-bss evaluate`."""

import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from chime_bss.cli import options

if TYPE_CHECKING:
    from chime_bss.evaluation.recogniser import Recogniser

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_SCORING = [
    click.option("--clean", type=FOLDER, help="Clean speech in the same layout: SDR and ESTOI."),
    click.option(
        "--text",
        "texts",
        multiple=True,
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Transcripts, as in Kaldi's `text`: WER, with --asr. Repeatable.",
    ),
    click.option("--asr", metavar="MODEL", help="A Hugging Face recogniser, by name or folder."),
    click.option(
        "--language",
        metavar="CODE",
        help="For a multilingual recogniser, such as en. Without it, Whisper guesses.",
    ),
    click.option(
        "--cache",
        type=click.Path(file_okay=False, path_type=Path),
        help="Where hypotheses are kept.  [default: ~/.cache/chime-bss/hypotheses]",
    ),
    click.option(
        "--jobs",
        type=click.IntRange(min=1),
        metavar="N",
        help="Files worked on at once, one thread each.  [default: the usable cores]",
    ),
    options.include,
]


def scoring_options(function: Callable[..., Any]) -> Callable[..., Any]:
    return functools.reduce(lambda inner, option: option(inner), reversed(_SCORING), function)


def check_measures(clean: Path | None, texts: Sequence[Path], asr: str | None) -> None:
    if bool(texts) != bool(asr):
        raise click.UsageError("WER needs both --text and --asr, such as openai/whisper-base.")
    if not clean and not texts:
        raise click.UsageError("Give --clean DIR for SDR and ESTOI, or --text and --asr for WER.")


def load_recogniser(asr: str, language: str | None, cache: Path | None) -> "Recogniser":
    from chime_bss.evaluation.cache import CachedRecogniser
    from chime_bss.evaluation.recogniser import HuggingFaceRecogniser

    return CachedRecogniser(HuggingFaceRecogniser(asr, language), cache)


@click.command("evaluate")
@click.argument("enhanced", nargs=-1, required=True, type=FOLDER)
@scoring_options
@click.option(
    "--json",
    "json_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also save the table, with a row for each utterance.",
)
def command(
    enhanced: tuple[Path, ...],
    clean: Path | None,
    texts: tuple[Path, ...],
    asr: str | None,
    language: str | None,
    cache: Path | None,
    jobs: int | None,
    include: tuple[str, ...],
    json_path: Path | None,
) -> None:
    """Score and compare enhanced trees.

    Prints one table, by system and by set. Each ENHANCED folder is a system, and p is from a
    paired test of its word errors against the first one's.
    """
    check_measures(clean, texts, asr)
    if json_path and json_path.exists() and any(map(json_path.samefile, texts)):
        raise click.BadParameter(
            f"it would replace the transcripts {json_path}", param_hint="--json"
        )

    from chime_bss.cli.progress import Progress
    from chime_bss.evaluation import report
    from chime_bss.evaluation.matching import match
    from chime_bss.evaluation.scoring import score

    folders = {os.path.basename(os.path.abspath(folder)): folder for folder in enhanced}
    if len(folders) < len(enhanced):
        folders = {str(folder): folder for folder in enhanced}
    cases = match(folders, clean, texts, include)
    recogniser = load_recogniser(asr, language, cache) if asr else None
    systems = score(cases, recogniser, jobs, lambda action: Progress(action, "files"))
    click.echo(report.as_table(systems))
    if json_path:
        report.write_json(json_path, systems, asr)
