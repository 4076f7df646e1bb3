"""Score every system on every utterance."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from chime_bss.corpus.audio import read_audio
from chime_bss.errors import InputError
from chime_bss.evaluation.matching import Case
from chime_bss.evaluation.recogniser import Recogniser
from chime_bss.evaluation.scores import Score, Systems
from chime_bss.evaluation.signals import estoi, sdr
from chime_bss.evaluation.words import count_errors

# Given what is about to be done, it gives a function of (files done, files in all).
Progress = Callable[[str], contextlib.AbstractContextManager[Callable[[float, float], object]]]
# A worker takes about as long to start as this many files take to measure.
_FILES_PER_WORKER = 50


def score(
    cases: Sequence[Case],
    recogniser: Recogniser | None = None,
    jobs: int | None = None,
    progress: Progress = lambda _: contextlib.nullcontext(lambda *_: None),
) -> Systems:
    """SDR and ESTOI where the cases have clean files, and word errors with a recogniser."""
    systems = {name: [Score(case.set, case.name) for case in cases] for name in cases[0].outputs}
    work = [
        (case, case.outputs[name], result)
        for name, results in systems.items()
        for case, result in zip(cases, results, strict=True)
    ]
    if cases[0].clean:
        workers = min(jobs or joblib.cpu_count(), 1 + len(work) // _FILES_PER_WORKER)
        tasks = (joblib.delayed(_measure)(case.clean, path) for case, path, _ in work)
        with (
            threadpool_limits(1),
            joblib.parallel_config("loky", inner_max_num_threads=1),
            progress("Measuring") as show,
        ):
            show(0, len(work))
            for done, values in enumerate(joblib.Parallel(workers, return_as="generator")(tasks)):
                _, _, result = work[done]
                result.sdr, result.estoi = values
                show(done + 1, len(work))
    if recogniser:
        with progress("Recognising") as show:
            show(0, len(work))
            for done, (case, path, result) in enumerate(work, 1):
                result.transcript = case.transcript or ""
                result.hypothesis = recogniser.transcribe(*_read(path))
                both = map(recogniser.standardise, (result.transcript, result.hypothesis))
                result.errors, result.words = count_errors(*both)
                show(done, len(work))
    return systems


def _measure(clean_path: Path, path: Path) -> tuple[float, float | None]:
    (clean, rate), (audio, _) = _read(clean_path), _read(path)
    if not clean.any():
        raise InputError(f"{clean_path} is silent, so nothing can be measured against it.")
    audio = np.pad(audio, (0, max(0, len(clean) - len(audio))))[: len(clean)]
    return float(sdr(clean[None], audio[None])[0]), estoi(clean, audio, rate)


def _read(path: Path) -> tuple[np.ndarray, int]:
    audio, rate = read_audio(path)
    if not np.isfinite(audio).all():
        raise InputError(f"{path} holds samples that are not finite.")
    return audio[0], rate
