"""Which files and transcripts belong together. Whatever lacks its partner is an error."""

import fnmatch
import itertools
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from chime_bss.corpus.audio import read_header
from chime_bss.corpus.discovery import select
from chime_bss.corpus.files import AUDIO_SUFFIXES, walk
from chime_bss.corpus.layouts.tree import CHIME_SET
from chime_bss.corpus.pattern import Pattern
from chime_bss.corpus.recording import UNEVEN_SECONDS
from chime_bss.corpus.tables import read_table
from chime_bss.corpus.utterance import Utterance
from chime_bss.corpus.wording import count, some
from chime_bss.errors import InputError
from chime_bss.evaluation.words import normalise

_KIND = re.compile(r"_(REAL|SIMU)$")
_CHIME_ID = re.compile(r".+_(BUS|CAF|PED|STR)(?:_(REAL|SIMU))?")


@dataclass
class Case:
    """One utterance, with all that is needed to score it."""

    name: str
    outputs: dict[str, Path]  # by system
    clean: Path | None
    transcript: str | None

    @property
    def set(self) -> str:
        return _set_of(self.name)


def match(
    systems: Mapping[str, Path], clean: Path | None, texts: Sequence[Path], include: Sequence[str]
) -> list[Case]:
    """The selected utterances, in order of name."""
    trees = {system: _list_audio(folder) for system, folder in systems.items()}
    references = _list_audio(clean) if clean else {}
    transcripts = _read_transcripts(texts)

    names = {name for tree in trees.values() for name in tree}
    reference_of = _find_references(names, references)
    # A clean file that no system has enhanced still counts, so that it is missed.
    names |= references.keys() - reference_of.values()
    chosen = [
        u.name for u in select([Utterance(n, n, _set_of(n), ()) for n in sorted(names)], include)
    ]
    for system, tree in trees.items():
        _require(chosen, tree, systems[system], "Enhance them, or choose sets with --include.")
    if clean:
        _require(chosen, reference_of, clean, "Choose the sets that it has with --include.")

    id_of = {name: key for name in names if (key := _first(ids(name), transcripts))}
    if texts:
        where = some([str(text) for text in texts])
        unclaimed = sorted(transcripts.keys() - id_of.values())
        # Quoted, an id shows what is wrong with it, such as a no-break space.
        others = some([repr(key) for key in unclaimed]) or "no others"
        cure = f"Ids are file names, with or without _REAL or _SIMU. It has {others}."
        _require(chosen, id_of, where, cure)
        if unheard := [key for key in unclaimed if _may_be_included(key, include)]:
            raise InputError(
                f"{where} has {count(len(unheard), 'utterance')} with no enhanced file: "
                f"{some(unheard)}.\nEnhance them, or give a --text with only the sets to score."
            )
        if not any(normalise(transcripts[id_of[name]]) for name in chosen):
            raise InputError(f"{where} has no words for the chosen utterances.")
    cases = [
        Case(
            name,
            {system: tree[name] for system, tree in trees.items()},
            references[reference_of[name]] if clean else None,
            transcripts[id_of[name]] if texts else None,
        )
        for name in chosen
    ]
    for case in cases:
        _check_headers(case)
    return cases


def ids(name: str) -> list[str]:
    """What a table may call the utterance SET/NAME, the most exact first."""
    folder, _, stem = name.rpartition("/")
    # CHiME's real and simulated sets share file names, which Kaldi's suffix tells apart.
    stated = _KIND.search(folder.upper())
    suffixes = [stated[0]] if stated else ["_REAL", "_SIMU"]
    found = [
        name,
        *(stem + suffix for suffix in suffixes),
        stem,
        unquote(stem),
        _KIND.sub("", stem),
    ]
    return list(dict.fromkeys(found))


def _list_audio(root: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    # As in `enhance`, a lone set keeps its name.
    lone = os.path.basename(os.path.abspath(root))
    prefix = f"{lone}/" if CHIME_SET.fullmatch(lone) else ""
    for folder, names in walk(root):
        for path in (root / folder / n for n in names if n.lower().endswith(AUDIO_SUFFIXES)):
            if (other := files.setdefault(prefix + folder + path.stem, path)) != path:
                raise InputError(f"{other} and {path} are one utterance. Remove one.")
    if not files:
        raise InputError(f"{root} holds no WAV or FLAC files. Expected SET/NAME.wav or NAME.wav.")
    if any(len(found) > 1 for found in Pattern().gather((n, n) for n in files).values()):
        raise InputError(
            f"{root} holds a file for each microphone. Expected one for each utterance.\n"
            "To score unprocessed audio, enhance it with 6ch_noisy or 2ch_noisy."
        )
    return files


def _read_transcripts(texts: Sequence[Path]) -> dict[str, str]:
    transcripts: dict[str, str] = {}
    for text in texts:
        for key, words in read_table(text).items():
            if transcripts.setdefault(key, words) != words:
                raise InputError(f"{text} gives {key} other words than an earlier --text does.")
    return transcripts


def _find_references(names: Collection[str], references: Collection[str]) -> dict[str, str]:
    """By name, or by id where one side is flat, as the output for a Kaldi data directory is."""
    pairs = {(name, key) for name in names if (key := _first(ids(name), references))}
    pairs |= {(name, key) for key in references if (name := _first(ids(key), names))}
    found: dict[str, str] = {}
    taken: set[str] = set()
    for name, key in sorted(pairs):
        if name in found or key in taken:
            raise InputError(
                f"cannot tell whether the clean {key} belongs to {name}. "
                "Give the clean files the folders and names of the enhanced ones."
            )
        found[name] = key
        taken.add(key)
    return found


def _check_headers(case: Case) -> None:
    paths = [*([case.clean] if case.clean else []), *case.outputs.values()]
    headers = [read_header(path) for path in paths]
    seconds = headers[0].samples / headers[0].rate
    for path, (rate, channels, samples) in zip(paths, headers, strict=True):
        if channels != 1:
            raise InputError(f"{path} has {channels} channels; only mono audio is scored.")
        if case.clean and rate != headers[0].rate:
            raise InputError(f"{path} is at {rate} Hz, but {paths[0]} at {headers[0].rate} Hz.")
        if abs(samples / rate - seconds) > UNEVEN_SECONDS:
            raise InputError(f"{path} lasts {samples / rate:g} s, but {paths[0]} {seconds:g} s.")


def _may_be_included(key: str, include: Sequence[str]) -> bool:
    """An id does not name its set, but a CHiME id rules most sets out."""
    if not include or not (parts := _CHIME_ID.fullmatch(key)):
        return True
    kinds = [parts[2]] if parts[2] else ["real", "simu"]
    sets = map("_".join, itertools.product(["tr05", "dt05", "et05"], [parts[1]], kinds))
    names = [n for s in map(str.lower, sets) for n in (s, f"{s}/{_KIND.sub('', key)}")]
    return any(fnmatch.filter([key, *names], glob) for glob in include)


def _require(names: list[str], present: Collection[str], where: str | Path, cure: str) -> None:
    if absent := [name for name in names if name not in present]:
        raise InputError(
            f"{where} lacks {count(len(absent), 'utterance')}: {some(absent)}.\n{cure}"
        )


def _first(candidates: list[str], present: Collection[str]) -> str | None:
    return next((candidate for candidate in candidates if candidate in present), None)


def _set_of(name: str) -> str:
    return name.partition("/")[0] if "/" in name else "."
