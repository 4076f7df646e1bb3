"""Kaldi's text tables: an id and a value on each line."""

import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from chime_bss.corpus.files import write_text
from chime_bss.corpus.utterance import Segment
from chime_bss.errors import InputError

T = TypeVar("T")

# Kaldi splits at ASCII blanks only; str.split would also split at a no-break space.
_BLANKS = re.compile(r"[ \t]+")
_NOT_TEXT = re.compile(r"[\x00-\x08\x0b-\x1f\udc80-\udcff]")


def read_table(path: Path) -> dict[str, str]:
    """id: the rest of its line, which may be empty."""
    return parse_table(path, str)


def parse_table(path: Path, parse: Callable[[str], T]) -> dict[str, T]:
    """id: parse(the rest of its line). A ValueError from `parse` is reported with its line."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    table: dict[str, T] = {}
    for number, line in enumerate(text.split("\n"), 1):
        key, *rest = _BLANKS.split(line.strip(" \t"), maxsplit=1)
        try:
            if _NOT_TEXT.search(line):
                raise ValueError("this is not plain UTF-8 text; save the file as UTF-8")
            if key in table:
                raise ValueError(f"the id {key} occurs twice")
            if key:
                table[key] = parse("".join(rest))
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from error
    return table


def parse_word(value: str) -> str:
    if not value or _BLANKS.search(value):
        raise ValueError(f"expected one word after the id, found {value!r}")
    return value


def parse_segment(value: str) -> Segment:
    fields = _BLANKS.split(value)
    if len(fields) != 3:
        raise ValueError(f"expected RECORDING START END after the id, found {value!r}")
    recording, start, end = fields[0], parse_seconds(fields[1]), parse_seconds(fields[2])
    if start < 0 or (end <= start and end != -1):
        raise ValueError(f"a segment cannot run from {fields[1]} s to {fields[2]} s")
    return Segment(recording, start, None if end == -1 else end)


def parse_seconds(value: str) -> float:
    try:
        seconds = float(value)
    except ValueError:
        seconds = math.nan
    if not abs(seconds) < 1e9:
        raise ValueError(f"expected seconds, such as 1.25, found {value!r}")
    return seconds


def write_table(path: Path, table: Mapping[str, str], scratch: Path | None = None) -> None:
    # The order of code points is the order of UTF-8 bytes, which Kaldi requires.
    lines = (f"{key} {table[key]}".rstrip(" ") + "\n" for key in sorted(table))
    write_text(path, "".join(lines), scratch)
