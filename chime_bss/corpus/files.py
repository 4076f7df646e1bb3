"""Walking folders, and writing files that are either whole or absent."""

import contextlib
import os
import uuid
from collections.abc import Iterator
from pathlib import Path

from chime_bss.errors import InputError

AUDIO_SUFFIXES = (".wav", ".flac")


def walk(root: Path, hidden: bool = False) -> Iterator[tuple[str, list[str]]]:
    """Each folder under `root`, through links, as "" or "a/b/", with its file names in order."""

    def visit(folder: str, above: frozenset[str]) -> Iterator[tuple[str, list[str]]]:
        real = os.path.realpath(root / folder)
        if real in above:  # a link back to a folder that we are in
            return
        try:
            entries = [e for e in os.scandir(real) if hidden or not e.name.startswith(".")]
        except FileNotFoundError:  # another job's temporary folder
            return
        except OSError as error:
            raise InputError(f"cannot list {root / folder}: {error.strerror}") from error
        folders = {entry.name for entry in entries if _is_folder(entry)} - {"lost+found"}
        yield folder, sorted(entry.name for entry in entries if entry.name not in folders)
        for name in sorted(folders):
            yield from visit(f"{folder}{name}/", above | {real})

    return visit("", frozenset())


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a loop of links fails later, by name, as a file
        return False


@contextlib.contextmanager
def replacing(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """A temporary name, in `scratch` or beside `path`, that becomes `path` if the block ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = (scratch or path.parent) / f".{uuid.uuid4().hex}.part"
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str, scratch: Path | None = None) -> None:
    with replacing(path, scratch) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="surrogateescape")


def cannot_write(folder: Path, error: OSError) -> str:
    """The cause in words. A failed rename names its target, and a failed write names nothing."""
    return f"cannot write to {error.filename2 or error.filename or folder}: {error.strerror}"
