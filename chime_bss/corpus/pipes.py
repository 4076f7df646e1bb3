"""Entries of a wav.scp that are shell commands. Each runs into a file, which can be sought in."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from chime_bss.corpus.audio import read_header
from chime_bss.corpus.utterance import Source
from chime_bss.errors import InputError


def capture(source: Source, folder: Path) -> Source:
    """Run the command into a new file in `folder`."""
    descriptor, path = tempfile.mkstemp(dir=folder, suffix=".pipe")
    with open(descriptor, "wb") as file:
        result = subprocess.run(
            # Without pipefail, a decoder that dies early in a pipeline would give short audio.
            ["bash", "-o", "pipefail", "-c", source.location],
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )
    command = f"`{source.location.strip()}`"
    if result.returncode:
        said = result.stderr.strip().rpartition("\n")[2]
        raise InputError(f"{command} ended with status {result.returncode}: {said}".rstrip(": "))
    try:
        read_header(path)
    except InputError as error:
        raise InputError(str(error).replace(path, f"the output of {command}")) from error
    return Source(path, source.channel)


def files_behind(source: Source) -> list[str]:
    """The source's file, or those words of its command that are files."""
    if not source.piped:
        return [source.location]
    try:
        return [word for word in shlex.split(source.location) if os.path.isfile(word)]
    except ValueError:  # an unclosed quote, which the shell will report
        return []
