"""From a path to its utterances."""

import fnmatch
import os
from collections.abc import Sequence
from pathlib import Path

from chime_bss.corpus.layouts import LAYOUTS
from chime_bss.corpus.pattern import Pattern
from chime_bss.corpus.utterance import Corpus, Utterance
from chime_bss.corpus.wording import some
from chime_bss.errors import InputError

# File systems allow 255 bytes, and a replaced output is set aside under a longer name.
_LONGEST_NAME = 240


def discover(path: str | Path, pattern: str | None = None, *, pipes: bool = False) -> Corpus:
    """The utterances at `path`, sorted by name. `pipes` allows shell commands in a wav.scp."""
    marks, path = Pattern(pattern), Path(os.path.abspath(path))
    if not os.path.exists(path):
        raise InputError(
            f"{path} does not exist. Expected a folder of audio, a Kaldi data directory or a "
            "wav.scp."
        )
    try:
        layout = next(layout for layout in LAYOUTS if layout.accepts(path))
        corpus: Corpus = layout.read(path, marks, pipes)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
    corpus.utterances.sort(key=lambda utterance: utterance.name)

    owners: dict[str, Utterance] = {}
    for utterance in corpus.utterances:
        if (other := owners.setdefault(utterance.output, utterance)) is not utterance:
            raise InputError(
                f"{other.sources[0].location} and {utterance.sources[0].location} would both be "
                f"written to {utterance.output}. Rename one."
            )
        if len(os.fsencode(os.path.basename(utterance.output))) > _LONGEST_NAME:
            raise InputError(f"{utterance.name} is too long for a file name. Shorten it.")
    return corpus


def select(utterances: list[Utterance], include: Sequence[str]) -> list[Utterance]:
    """Those whose set or name matches one of the globs; all of them when there is none."""
    chosen: set[str] = set()
    groups = sorted({utterance.group for utterance in utterances})
    for glob in include:
        sets = set(fnmatch.filter(groups, glob))
        names = {u.name for u in utterances if u.group in sets or fnmatch.fnmatch(u.name, glob)}
        if not names:
            raise InputError(f"--include {glob!r} matches nothing. The sets: {some(groups, 24)}.")
        chosen |= names
    return [utterance for utterance in utterances if utterance.name in chosen or not include]
