"""The Kaldi data directory that describes the enhanced audio."""

import hashlib
import itertools
import json
import math
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from chime_bss.corpus.audio import read_audio, read_header, write_pcm
from chime_bss.corpus.files import replacing
from chime_bss.corpus.tables import parse_table, parse_word, read_table, write_table
from chime_bss.corpus.utterance import Finished, Segment, Utterance
from chime_bss.corpus.wording import count, some

FOLDER = "data"
_BY_UTTERANCE = ("text", "utt2spk", "utt2lang", "utt2gender", "utt2uniq")
_BY_RECORDING = "reco2file_and_channel"
_COPIED = ("stm", "glm")
_ALL = ("wav.scp", "segments", "spk2utt", "spk2gender", _BY_RECORDING, *_BY_UTTERANCE, *_COPIED)
_PIECE = 1 << 20

Table = dict[str, str]


def file_name(key: str) -> str:
    """An id as one visible name that Kaldi will not take for a pipe. No two ids share one."""
    return re.sub(r"^\.|[%/|]", lambda match: f"%{ord(match[0]):02X}", key)


def assign_tracks(segments: Mapping[str, Segment]) -> dict[str, int]:
    """For each segment the first track of its recording, from 1, that is free at its time."""
    tracks = {}
    ends: dict[str, dict[int, float]] = defaultdict(dict)
    for name in sorted(segments, key=lambda name: (segments[name].start, name)):
        recording, start, end = segments[name]
        tracks[name] = next(n for n in itertools.count(1) if ends[recording].get(n, 0) <= start)
        ends[recording][tracks[name]] = end or math.inf
    return tracks


@dataclass
class DataDirectory:
    """The input's tables, under the ids of the output."""

    utterances: dict[str, Utterance]
    tables: dict[str, Table]
    copied: list[Path]

    def gaps(self) -> list[str]:
        return [
            f"{name} has no line for {count(len(absent), 'utterance')}: {some(absent)}"
            for name in ("text", "utt2spk")
            if name in self.tables
            and (absent := [key for key in self.utterances if key not in self.tables[name]])
        ]

    def write(self, output: Path, scratch: Path, finished: Mapping[str, Finished]) -> None:
        folder = output / FOLDER
        tables = {name: _only(self.tables.get(name, {}), finished) for name in _BY_UTTERANCE}
        tables["utt2spk"] = {key: key for key in finished} | tables["utt2spk"]
        spoken = defaultdict(list)
        for key in sorted(finished):
            spoken[tables["utt2spk"][key]].append(key)
        tables["spk2utt"] = {speaker: " ".join(keys) for speaker, keys in spoken.items()}
        tables["spk2gender"] = _only(self.tables.get("spk2gender", {}), spoken)

        if segments := {key: s for key in finished if (s := self.utterances[key].segment)}:
            tables |= self._write_recordings(output, scratch, segments, finished)
        else:
            tables[_BY_RECORDING] = _only(self.tables.get(_BY_RECORDING, {}), finished)
            tables["wav.scp"] = {key: str(output / self.utterances[key].output) for key in finished}

        for path in self.copied:
            with replacing(folder / path.name, scratch) as temporary:
                shutil.copyfile(path, temporary)
        for name in reversed(_ALL):  # wav.scp last: with it, the directory is complete
            if tables.get(name):
                write_table(folder / name, tables[name], scratch)
            elif name not in [path.name for path in self.copied]:
                (folder / name).unlink(missing_ok=True)

    def _write_recordings(
        self,
        output: Path,
        scratch: Path,
        segments: dict[str, Segment],
        finished: Mapping[str, Finished],
    ) -> dict[str, Table]:
        """Lay the enhanced segments out at their own times, which scoring depends on.

        Segments that overlap go to further recordings, so that each keeps its own samples.
        """
        taken = {segment.recording for segment in segments.values()}
        members = defaultdict(list)
        for key, track in assign_tracks(segments).items():
            name = segments[key].recording
            while track > 1 and name in taken:
                name += f"-track{track}"
            members[name].append(key)

        folder, sides = output / FOLDER / "recordings", self.tables.get(_BY_RECORDING, {})
        tables: dict[str, Table] = {"segments": {}, "wav.scp": {}, _BY_RECORDING: {}}
        for name, keys in members.items():
            seconds = finished[keys[0]].recording_seconds
            parts = [(segments[key].start, output / self.utterances[key].output) for key in keys]
            # Named by its content, so that a rerun builds only those that changed; and not
            # `.wav`, since Kaldi's recipes take every such file for an utterance.
            state = [(segments[key], finished[key]) for key in keys]
            digest = hashlib.sha256(json.dumps([name, state]).encode()).hexdigest()[:12]
            path = folder / f"{file_name(name)[:50]}.{digest}.wave"
            if not path.exists():
                rate = read_header(parts[0][1]).rate
                with replacing(path, scratch) as temporary:
                    write_pcm(temporary, _lay_out(parts, seconds, rate), rate)
            tables["wav.scp"][name] = str(path)
            for key in keys:
                recording, start, end = segments[key]
                tables["segments"][key] = f"{name} {_decimal(start)} {_decimal(end or seconds)}"
                if recording in sides:
                    tables[_BY_RECORDING][name] = sides[recording]
        for path in set(folder.glob("*.wave")) - set(map(Path, tables["wav.scp"].values())):
            path.unlink(missing_ok=True)
        return tables


def read(
    paths: Mapping[str, Path], utterances: list[Utterance], utterance_of: Table, recording_of: Table
) -> DataDirectory:
    """Read those of `paths` that the output keeps. The maps lead from its ids to the output's."""
    tables = {}
    for name in paths.keys() & {*_BY_UTTERANCE, _BY_RECORDING}:
        table = parse_table(paths[name], parse_word if name == "utt2spk" else str)
        renamed = recording_of if name == _BY_RECORDING else utterance_of
        # In reverse, so that of several channels' lines the first is kept.
        tables[name] = {renamed[k]: table[k] for k in sorted(table, reverse=True) if k in renamed}
    if "spk2gender" in paths:
        tables["spk2gender"] = read_table(paths["spk2gender"])
    copied = [paths[name] for name in _COPIED if name in paths]
    return DataDirectory({utterance.name: utterance for utterance in utterances}, tables, copied)


def _only(table: Table, keys: Mapping[str, object]) -> Table:
    return {key: value for key, value in table.items() if key in keys}


def _decimal(seconds: float) -> str:
    return np.format_float_positional(seconds, min_digits=2)


def _lay_out(parts: list[tuple[float, Path]], seconds: float, rate: int) -> Iterator[np.ndarray]:
    position = 0
    for start, path in [*parts, (seconds, None)]:
        first = int(start * rate + 0.5)
        for at in range(position, first, _PIECE):
            yield np.zeros(min(_PIECE, first - at), np.float32)
        if path:
            samples = read_header(path).samples
            # After resampling, the segment before can end a sample late.
            for at in range(max(position - first, 0), samples, _PIECE):
                yield read_audio(path, at, at + _PIECE)[0][0]
            position = max(position, first + samples)
