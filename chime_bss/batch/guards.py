"""Reasons to refuse a run before any work."""

import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from chime_bss import limits
from chime_bss.batch.folder import RECIPE, REPORT, STATE
from chime_bss.corpus import data_directory, pipes
from chime_bss.corpus.audio import read_header
from chime_bss.corpus.recording import Recording
from chime_bss.corpus.utterance import Corpus, Utterance
from chime_bss.corpus.wording import some
from chime_bss.errors import InputError


def check_places(source: Path, output: Path) -> None:
    real_source, real_output = (Path(os.path.realpath(path)) for path in (source, output))
    if real_output.is_relative_to(real_source) or real_source.is_relative_to(real_output):
        raise InputError(
            f"OUTPUT {output} and INPUT {source} are the same, or one is inside the other. "
            "Choose an OUTPUT beside INPUT."
        )
    check_writable(output)


def check_writable(output: Path) -> None:
    nearest = next(path for path in (output, *output.parents) if os.path.lexists(path))
    if not os.path.isdir(nearest):
        raise InputError(f"cannot write to OUTPUT {output}: {nearest} is not a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"cannot write to OUTPUT {output}: {nearest} is not writable.")


def check_output(corpus: Corpus, output: Path, force: bool) -> None:
    """Nothing may be written outside OUTPUT, among the inputs, or over the user's own files."""
    inside = os.path.join(os.path.realpath(output), "")
    folders = {os.path.dirname(utterance.output) for utterance in corpus.utterances}
    ours = [REPORT, RECIPE]
    if corpus.write_tables:
        folders.add(data_directory.FOLDER)
        ours.append(data_directory.FOLDER)
        if re.search(r"[|\n\r]", str(output)):
            raise InputError(f"Kaldi cannot read a path with | or a line break: {str(output)!r}")
    for folder in sorted(folders):
        if (top := folder.partition("/")[0]) in (REPORT, RECIPE):
            raise InputError(f"INPUT has a folder {top}, and OUTPUT needs that name. Rename it.")
        if not os.path.join(os.path.realpath(output / folder), "").startswith(inside):
            raise InputError(f"{output / folder} is a link that leaves OUTPUT. Remove the link.")
    files = (source.location for u in corpus.utterances for source in u.sources if not source.piped)
    for folder in set(map(os.path.dirname, files)):
        if os.path.join(os.path.realpath(folder), "").startswith(inside):
            raise InputError(f"OUTPUT {output} holds input audio, in {folder}. Choose another.")
    taken = [name for name in ours if os.path.lexists(output / name)]
    if taken and not force and not (output / STATE).exists():
        raise InputError(
            f"{output} has {some(taken)}, which chime-bss did not write. Choose another OUTPUT, "
            "or replace with --force."
        )


def check_not_inputs(corpus: Corpus, targets: list[Path]) -> None:
    """The inputs may be links to files that lie where the outputs go."""
    real = {os.path.realpath(target): target for target in targets}
    for source in {source for utterance in corpus.utterances for source in utterance.sources}:
        for path in pipes.files_behind(source):
            if target := real.get(os.path.realpath(path)):
                raise InputError(f"{target} is the input {path}. Choose another OUTPUT.")


def check_multichannel(utterances: Iterable[Utterance], source: Path, run_pipes: bool) -> None:
    mono = None
    for utterance in utterances:
        first = utterance.sources[0]
        if len(utterance.sources) > 1 or (first.piped and not run_pipes):
            return
        try:
            with tempfile.TemporaryDirectory(prefix="chime-bss-") as scratch:
                file = pipes.capture(first, Path(scratch)) if first.piped else first
                if read_header(file.location, file.offset).channels > 1:
                    return
        except InputError:  # it fails later, by name
            continue
        mono = mono or first.location
    if mono:
        raise InputError(
            f"every utterance in {source} has one channel, such as {mono}.\nExpected multichannel "
            "files, or one per microphone named NAME.CH1.wav or as the recipe's `pattern` says."
        )


def check_channel_limit(name: str, recording: Recording) -> None:
    if len(recording.channels) > limits.MAX_CHANNELS:
        raise InputError(
            f"{name} has {len(recording.channels)} channels; the limit is {limits.MAX_CHANNELS}. "
            "Choose some with --set channels=1,2,3,4."
        )
