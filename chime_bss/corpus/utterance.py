"""What every layout is turned into."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


class Source(NamedTuple):
    """A file or a shell command that gives audio."""

    location: str  # an absolute path, or the command
    channel: int | None = None  # its microphone; None when it holds them all
    offset: int = 0  # where the WAV starts in an archive
    piped: bool = False


class Segment(NamedTuple):
    recording: str
    start: float
    end: float | None  # None is the end of the recording


class Utterance(NamedTuple):
    name: str  # folder and basename, or a Kaldi id
    output: str  # the enhanced file, relative to the output folder
    group: str  # the set that it is counted under
    sources: tuple[Source, ...]  # in order of channel
    segment: Segment | None = None
    seconds: float | None = None  # its length, where a table states it


class Finished(NamedTuple):
    checksum: str  # of the enhanced file
    recording_seconds: float  # the length of the file that it was cut from


# Given the output folder, a scratch folder and the finished utterances by name, writes the tables
# that belong beside the audio.
TableWriter = Callable[[Path, Path, Mapping[str, Finished]], None]


@dataclass
class Corpus:
    utterances: list[Utterance]
    warnings: list[str] = field(default_factory=list)
    write_tables: TableWriter | None = None
