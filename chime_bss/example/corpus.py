"""Four six-channel utterances of synthetic speech and noise, made by scripts/make_example.py."""

import filecmp
import os
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chime_bss.corpus.audio import read_audio, write_pcm
from chime_bss.corpus.files import replacing, walk
from chime_bss.errors import InputError

REFERENCE = 5
_DATA = Path(__file__).parent / "data"


class Example(NamedTuple):
    name: str  # SET/NAME
    noisy: np.ndarray  # (6, samples)
    clean: np.ndarray  # (samples,): the speech alone, as the reference microphone hears it
    rate: int


def load_examples() -> list[Example]:
    examples = []
    for path in sorted(_DATA.glob("*/*.flac")):
        audio, rate = read_audio(path)
        examples.append(Example(f"{path.parent.name}/{path.stem}", audio[:-1], audio[-1], rate))
    return examples


def unpack(folder: Path) -> None:
    """Write `noisy`, `clean` and `text` in CHiME-4's layout; refuse if they hold other files."""
    with tempfile.TemporaryDirectory() as temporary:
        ours = Path(temporary)
        _write(ours)
        wanted, present = _files(ours), _files(folder)
        for name in sorted(present):
            if name not in wanted or not _same(ours / name, folder / name):
                raise InputError(f"{folder / name} is not the example's. Name another folder.")
        for name in wanted - present:
            with replacing(folder / name) as partial:
                shutil.copyfile(ours / name, partial)


def _write(folder: Path) -> None:
    for name, noisy, clean, rate in load_examples():
        files = {f"noisy/{name}.CH{number}.wav": row for number, row in enumerate(noisy, 1)}
        for file, audio in (files | {f"clean/{name}.wav": clean}).items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            write_pcm(folder / file, [audio], rate)
    shutil.copyfile(_DATA / "text", folder / "text")


def _files(folder: Path) -> set[str]:
    found = set()
    for part in ("noisy", "clean", "text"):
        if part != "text" and (folder / part).is_dir():
            found |= {f"{part}/{below}{n}" for below, names in walk(folder / part) for n in names}
        elif os.path.lexists(folder / part):
            found.add(part)
    return found


def _same(one: Path, other: Path) -> bool:
    return other.is_file() and filecmp.cmp(one, other, shallow=False)
