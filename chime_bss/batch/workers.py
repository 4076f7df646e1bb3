"""Enhancing blocks in worker processes. Workers only read; their parent writes."""

import contextlib
import gc
import itertools
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from multiprocessing import TimeoutError as NoResult
from typing import Any, NamedTuple

import joblib

from chime_bss.batch.fingerprints import block_checksum
from chime_bss.corpus.recording import Recording
from chime_bss.errors import ChimeBssError, InputError, MissingExtraError, import_extra
from chime_bss.pipeline.results import ALGORITHM_VERSION, Enhanced
from chime_bss.recipe.schema import Recipe

# joblib keeps finished results without limit, so it gets this many blocks a worker at a time.
BLOCKS_AHEAD = 64
# joblib never hears of a task that Dask has given up on, and would wait for ever.
_DASK_PATIENCE_SECONDS = 3600


class Block(NamedTuple):
    recipe: Recipe
    recording: Recording
    span: tuple[int, int]
    version: int = ALGORITHM_VERSION


class Result(NamedTuple):
    enhanced: Enhanced
    checksum: int
    seconds: float


class WorkersLost(Exception):
    """The run cannot go on, but what it finished is kept."""


Outcome = Result | str  # the text says why the block failed
Pool = Callable[[Iterable[Block]], Iterator[Outcome]]


def enhance_one(block: Block) -> Outcome:
    from chime_bss.pipeline.api import enhance_block

    if block.version != ALGORITHM_VERSION:
        return "the worker has another version of chime-bss"
    recording, started = block.recording, time.perf_counter()
    try:
        audio = recording.read(*block.span)
        checksum, whole = block_checksum(audio), block.span == (0, recording.samples)
        enhanced = enhance_block(
            audio, recording.rate, block.recipe, channels=recording.channels, whole=whole
        )
    except MissingExtraError:
        raise
    except ChimeBssError as error:
        return str(error)
    except Exception as error:  # whatever one utterance sets off, the others must finish
        return f"{type(error).__name__}: {error}"
    return Result(enhanced, checksum, time.perf_counter() - started)


def _enhance_in_own_worker(block: Block) -> Outcome:
    outcome = enhance_one(block)
    gc.collect()  # the collector counts objects, and does not see that a few hold large arrays
    if not gc.isenabled():
        # numba is loaded now. Frozen, its objects slow neither collections nor the worker's exit.
        gc.freeze()
        gc.enable()
    return outcome


@contextlib.contextmanager
def start_pool(jobs: int, scheduler: str | None) -> Iterator[Pool]:
    """A function from blocks to their outcomes, in order."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", r"\d+ tasks")  # joblib's, when a run is stopped
        options: dict[str, Any] = {"return_as": "generator", "batch_size": 1}
        if scheduler:
            client = stack.enter_context(_connect(scheduler))
            stack.enter_context(joblib.parallel_config("dask", client=client, n_jobs=-1))
            options["timeout"] = _DASK_PATIENCE_SECONDS
        else:
            bond = {"initializer": _start_worker, "initargs": (os.getpid(),)}
            stack.enter_context(
                joblib.parallel_config("loky", n_jobs=jobs, inner_max_num_threads=1, **bond)
            )

        task = enhance_one if scheduler or jobs == 1 else _enhance_in_own_worker

        def run(blocks: Iterable[Block]) -> Generator[Outcome]:
            tasks = map(joblib.delayed(task), blocks)
            try:
                while some := list(
                    itertools.islice(tasks, BLOCKS_AHEAD * max(1, joblib.effective_n_jobs(None)))
                ):
                    yield from joblib.Parallel(**options)(some)
            except BrokenExecutor as error:
                raise WorkersLost(
                    "a worker was killed or crashed; if memory ran out, use fewer --jobs"
                ) from error
            except (NoResult, CancelledError, OSError) as error:
                cause = str(error).partition("\n")[0] or type(error).__name__
                raise WorkersLost(f"the workers do not answer ({cause})") from error

        # Closing the generator is what stops the workers when the run ends early.
        yield lambda blocks: stack.enter_context(contextlib.closing(run(blocks)))


def _connect(scheduler: str) -> Any:
    distributed = import_extra("distributed", "dask")
    try:
        return distributed.Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from error


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even by `kill -9`."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    gc.disable()  # until the first block is done: imports make many objects and little garbage
