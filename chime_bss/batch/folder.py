"""The output folder, which several jobs may fill at once."""

import contextlib
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from chime_bss.batch import records
from chime_bss.batch.fingerprints import output_checksum, output_stamp
from chime_bss.batch.records import Record
from chime_bss.corpus.files import walk
from chime_bss.errors import InputError

STATE = ".chime-bss"
REPORT = "report.jsonl"
RECIPE = "recipe.yaml"
OUTDATED = ".outdated"


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        process = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:12]}"
        self._records = path / STATE / "records" / f"{process}.jsonl"
        self.scratch = path / STATE / "tmp" / process

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        """Make the folder, with a scratch folder that is this process's alone."""
        try:
            self._records.parent.mkdir(parents=True, exist_ok=True)
            self.scratch.mkdir(parents=True)
        except OSError as error:
            raise InputError(f"cannot write to OUTPUT {self.path}: {error.strerror}") from error
        try:
            yield
        finally:
            shutil.rmtree(self.scratch, ignore_errors=True)

    def survey(self) -> tuple[dict[str, list[Record]], dict[str, list[Record]]]:
        """For each wav that is there, the records that describe it; and all records."""
        # A record is written before its file appears, so in this order no file lacks one.
        wavs = [
            folder + name
            for folder, names in (walk(self.path, hidden=True) if self.path.is_dir() else [])
            for name in names
            if name.endswith(".wav")
        ]
        history = records.read_all(self._records.parent)
        return {wav: _describing(self.path / wav, history.get(wav, [])) for wav in wavs}, history

    def activity(self) -> int:
        """A number that changes whenever any job adds a record."""
        return sum(path.stat().st_size for path in self._records.parent.glob("*.jsonl"))

    def record(self, record: Record) -> None:
        records.append(self._records, record)

    def set_aside(self, output: str) -> None:
        """Hide a file from Kaldi, but keep it until there is a new one."""
        with contextlib.suppress(FileNotFoundError):
            os.replace(self.path / output, self.path / (output + OUTDATED))

    def discard_outdated(self, output: str) -> None:
        (self.path / (output + OUTDATED)).unlink(missing_ok=True)


def _describing(path: Path, history: list[Record]) -> list[Record]:
    try:
        for key, measure in ("output_stamp", output_stamp), ("output_checksum", output_checksum):
            value = history and measure(path)
            if found := [record for record in history if record.fingerprint.get(key) == value]:
                return found
    except OSError:  # another job has just set it aside
        pass
    return []
