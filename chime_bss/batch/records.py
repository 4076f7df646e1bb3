"""What each process did, in a file that only it writes: no locks and no shared appends."""

import json
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chime_bss.batch.fingerprints import Settings, digest, with_new_defaults
from chime_bss.errors import InputError

# Rises when a reader of this format could misread a later one. New keys do not need it.
FORMAT = 1


@dataclass
class Record:
    """One try at one utterance. It says which file came of which audio and settings."""

    line: dict[str, Any]  # for report.jsonl
    fingerprint: dict[str, str]
    settings: Settings
    recording_seconds: float = 0
    written: float = field(default_factory=time.time)

    @property
    def failed(self) -> bool:
        return bool(self.line["status"] == "failed")


def append(path: Path, record: Record) -> None:
    """The first line of a file gives the format and the settings of all its records."""
    entry = vars(record) | {"settings": digest(record.settings)}
    # Closing the file is what shows the line to other machines.
    with open(path, "a", encoding="ascii") as file:
        if not file.tell():
            file.write(json.dumps({"format": FORMAT, "settings": record.settings}) + "\n")
        file.write(json.dumps(entry) + "\n")


def read_all(folder: Path) -> dict[str, list[Record]]:
    """The records of each output file, the newest first."""
    records = defaultdict(list)
    for path in folder.glob("*.jsonl"):
        for record in _read(path):
            records[record.line["output"]].append(record)
    return {
        output: sorted(found, key=lambda record: -record.written)
        for output, found in records.items()
    }


def _read(path: Path) -> list[Record]:
    records: list[Record] = []
    settings = None
    for line in path.read_bytes().splitlines():
        try:
            entry = json.loads(line)
            if settings is not None:
                known = entry["line"], entry["fingerprint"], settings
                records.append(Record(*known, entry["recording_seconds"], entry["written"]))
            elif entry["format"] <= FORMAT:
                settings = with_new_defaults(entry["settings"])
            else:
                break
        except (ValueError, KeyError, TypeError):  # cut off by a crash, or still being written
            continue
    else:
        return records
    raise InputError(f"{path} is from a later chime-bss. Upgrade, or choose another OUTPUT.")
