"""Audio files in folders: one file per microphone, as in CHiME, or one with all channels."""

import os
import re
from pathlib import Path

from chime_bss.corpus.audio import read_header
from chime_bss.corpus.files import AUDIO_SUFFIXES, walk
from chime_bss.corpus.pattern import Pattern, only_headset
from chime_bss.corpus.utterance import Corpus, Source, Utterance
from chime_bss.corpus.wording import count, some
from chime_bss.errors import InputError

CHIME_SET = re.compile(r"(tr|dt|et)05_[a-z]+_(real|simu)")


def accepts(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in AUDIO_SUFFIXES


def read(path: Path, pattern: Pattern, pipes: bool) -> Corpus:
    root = path if path.is_dir() else path.parent
    folders = list(walk(root)) if path.is_dir() else [("", [path.name])]
    # Kaldi finds an utterance by the set in its path, so a lone set keeps its folder.
    prefix = f"{root.name}/" if CHIME_SET.fullmatch(root.name) else ""
    sources: list[tuple[str, str, tuple[Source, ...]]] = []  # folder, basename, sources
    unmarked, headsets = [], []
    for folder, names in folders:
        where = os.path.join(root, folder)
        audio = [
            (name.rpartition(".")[0], where + name)
            for name in names
            if name.lower().endswith(AUDIO_SUFFIXES)
        ]
        for stem, files in pattern.gather(audio).items():
            if files:
                sources.append((folder, stem, tuple(Source(files[n], n) for n in files)))
            else:
                headsets.append(folder + stem)
        unmarked += [(folder, stem, file) for stem, file in audio if not pattern.split(stem)]
    if not pattern.explicit:
        _refuse_a_level_too_high(root, {folder for folder, _, _ in sources})

    skipped, per_channel = [], bool(sources)
    for folder, stem, file in unmarked:
        # Beside per-channel files, a mono file is a reference or a close microphone.
        if pattern.explicit or (per_channel and _is_mono(file)):
            skipped.append(file)
        else:
            sources.append((folder, stem, (Source(file),)))
    if not sources:
        found = [folder + name for folder, names in folders for name in names]
        tables = [name for name in found if os.path.basename(name) == "wav.scp"]
        raise InputError(
            f"{path} holds no utterances (found: {some(tables or skipped or found) or 'nothing'})."
            f"\nExpected SET/NAME{pattern.text}.wav, multichannel WAV or FLAC files, or a wav.scp "
            "directly inside it."
        )

    utterances = []
    for folder, stem, files_of_one in sources:
        name = prefix + folder + stem
        group = (prefix + folder).partition("/")[0] or root.name
        utterances.append(Utterance(name, f"{name}.wav", group, files_of_one))
    warning = f"skipped {count(len(skipped), 'file')} without {pattern.text}: {some(skipped)}"
    return Corpus(utterances, only_headset(headsets) + ([warning] if skipped else []))


def _is_mono(file: str) -> bool:
    try:
        return read_header(file).channels == 1
    except InputError:  # it fails later, by name
        return False


def _refuse_a_level_too_high(root: Path, folders: set[str]) -> None:
    tracks = {str((root / folder).parent) for folder in folders if folder.count("/") > 1}
    if tracks:
        raise InputError(
            f"{root} is too high: INPUT should hold SET/NAME.CH1.wav, as in {some(sorted(tracks))}."
            "\nName one of those, or take every depth with --set 'pattern=.CH{channel}'."
        )
