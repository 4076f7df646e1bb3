"""From an utterance's name to its picture."""

import itertools
import os
from collections.abc import Callable
from pathlib import Path

from chime_bss.batch.plan import open_for
from chime_bss.corpus.discovery import discover
from chime_bss.corpus.files import replacing
from chime_bss.corpus.utterance import Utterance
from chime_bss.corpus.wording import some
from chime_bss.errors import InputError, import_extra
from chime_bss.evaluation.matching import ids
from chime_bss.evaluation.picture import draw
from chime_bss.pipeline import api, blocks
from chime_bss.pipeline.warmup import compile_once
from chime_bss.recipe.hints import suggestion
from chime_bss.recipe.schema import Recipe


def inspect(
    recipe: Recipe, corpus: Path, name: str, output: Path | None, announce: Callable[[str], None]
) -> Path:
    """Write the PNG to `output`, or under a new name in the working directory; return its path."""
    import_extra("matplotlib", "plot")
    utterance = _find(corpus, discover(corpus, recipe.pattern).utterances, name)
    recording = open_for(recipe, utterance)
    _, stop = blocks.spans(recording.samples, recording.rate, recipe)[0]
    compile_once(recipe, announce)
    trace = api.trace(recording.read(0, stop), recording.rate, recipe, channels=recording.channels)
    for warning in [*recording.warnings, *trace.enhanced.report.warnings]:
        announce(f"Warning: {warning}")

    part = "" if stop == recording.samples else f", the first {stop / recording.rate:.0f} s"
    figure = draw(trace, f"{utterance.name}{part}: {recipe.description or recipe.method.name}")
    output = output or _unused_name(Path(utterance.output).stem)
    try:
        with replacing(output) as temporary:
            figure.savefig(temporary, format="png")
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}") from error
    return output


def _find(corpus: Path, utterances: list[Utterance], name: str) -> Utterance:
    found = [u for u in utterances if u.name == name] or [
        u for u in utterances if name in ids(u.name)
    ]
    if len(found) > 1:
        raise InputError(f"{name} could be {some([u.name for u in found])}. Name one in full.")
    if not found:
        names = [u.name if "/" in name else u.name.rpartition("/")[2] for u in utterances]
        hint = suggestion(name, names) or f" It has {some(names)}."
        raise InputError(f"{corpus} has no utterance {name!r}.{hint}")
    return found[0]


def _unused_name(stem: str) -> Path:
    names = (f"{stem}{f'-{n}' if n > 1 else ''}.png" for n in itertools.count(1))
    return Path(next(name for name in names if not os.path.lexists(name)))
