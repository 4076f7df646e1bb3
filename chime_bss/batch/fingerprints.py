"""What an output depends on, in forms that can be compared with an earlier run's.

A stamp comes from the file system alone and is quick. Where stamps differ, checksums decide.
"""

import contextlib
import hashlib
import json
import os
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from chime_bss.corpus import pipes
from chime_bss.corpus.recording import Recording, used_sources
from chime_bss.corpus.utterance import Utterance
from chime_bss.pipeline.results import ALGORITHM_VERSION
from chime_bss.recipe.schema import Recipe

Settings = dict[str, Any]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def settings_of(recipe: Recipe) -> Settings:
    keys = recipe.model_dump(mode="json", exclude={"description", "input", "output"})
    return {"algorithm_version": ALGORITHM_VERSION, "recipe": keys}


def with_new_defaults(settings: Settings) -> Settings:
    """Saved settings as this release would write them, so that a new key is no difference."""
    with contextlib.suppress(ValidationError):
        recipe = Recipe.model_validate(settings["recipe"])
        return settings | {"recipe": settings_of(recipe)["recipe"]}
    return settings


def differences(old: Any, new: Any, key: str = "") -> list[str]:
    if isinstance(old, dict) and isinstance(new, dict) and old.get("name") == new.get("name"):
        return [
            line
            for name in old | new
            for line in differences(old.get(name), new.get(name), f"{key}{name}.")
        ]
    if old == new:
        return []
    old, new = (
        value.get("name", value) if isinstance(value, dict) else value for value in (old, new)
    )
    return [f"{key.removeprefix('recipe.')[:-1]} was {json.dumps(old)}, now {json.dumps(new)}"]


def input_stamp(utterance: Utterance, wanted: tuple[int, ...] | None) -> str:
    parts: list[object] = [utterance.segment]
    for source in used_sources(utterance, wanted):
        parts += [source.channel, source.offset, source.piped and source.location]
        for path in pipes.files_behind(source):
            with contextlib.suppress(OSError):
                status = os.stat(path)
                # A copy can keep the time of modification, but not the time of change.
                parts += [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return digest(parts)


def stamp_is_blind(utterance: Utterance) -> bool:
    """Whether the audio comes from a command that names no file."""
    return not all(map(pipes.files_behind, utterance.sources))


def block_checksum(audio: np.ndarray) -> int:
    return zlib.crc32(np.ascontiguousarray(audio).data)


def input_checksum(recording: Recording, blocks: Iterable[int]) -> str:
    return digest([recording.channels, recording.rate, recording.samples, *blocks])


def output_stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}"


def output_checksum(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
