"""Getting utterances ready for the workers, without keeping every command's output at once."""

import itertools
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import joblib

from chime_bss.batch.plan import Item, Plan, wanted_channels
from chime_bss.batch.workers import BLOCKS_AHEAD
from chime_bss.corpus import pipes
from chime_bss.corpus.recording import used_sources
from chime_bss.corpus.utterance import Source
from chime_bss.errors import InputError

_CAPTURED_BYTES = 1 << 30


def rounds(plan: Plan, jobs: int) -> Iterator[list[Item]]:
    """The pending items, examined: all that are files, then some recordings' commands at a time."""
    yield [item for item in plan.pending if item.recording or item.problem]

    # All segments of a recording share one run of its commands.
    sharing: dict[tuple[Source, ...], list[Item]] = defaultdict(list)
    for item in sorted(plan.pending, key=lambda item: -item.seconds):
        if not (item.recording or item.problem):
            sharing[item.utterance.sources].append(item)
    waiting = iter(sharing.values())
    while True:
        with tempfile.TemporaryDirectory(dir=plan.folder.scratch) as name:
            folder, ready = Path(name), list[Item]()
            while len(ready) < BLOCKS_AHEAD * jobs and _size(folder) < _CAPTURED_BYTES:
                if not (groups := list(itertools.islice(waiting, jobs))):
                    break
                joblib.Parallel(len(groups), backend="threading")(
                    joblib.delayed(_capture)(plan, group, folder) for group in groups
                )
                ready += itertools.chain(*groups)
            if not ready:
                return
            yield ready


def _capture(plan: Plan, items: list[Item], folder: Path) -> None:
    recipe, first = plan.job.recipe, items[0].utterance
    used = used_sources(first, wanted_channels(recipe))
    try:
        files = tuple(
            pipes.capture(source, folder) if source.piped and source in used else source
            for source in first.sources
        )
    except InputError as error:
        for item in items:
            item.problem, item.seconds = str(error), 0
        return
    for item in items:
        item.examine(recipe, item.utterance._replace(sources=files))


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.iterdir())
