"""Score every system on every utterance."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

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
Measures = tuple[float, float | None]  # SDR and ESTOI
# A worker process takes about as long to start as this many files take to measure.
_FILES_PER_WORKER = 50


def score(
    cases: Sequence[Case],
    recogniser: Recogniser | None = None,
    jobs: int | None = None,
    progress: Progress = lambda _: contextlib.nullcontext(lambda *_: None),
    cache: Path | None = None,
) -> Systems:
    """SDR and ESTOI where the cases have clean files, and word errors with a recogniser.

    With `cache`, SDR and ESTOI are kept in that folder by the audio's content.
    """
    jobs = jobs or joblib.cpu_count()
    systems = {name: [Score(case.set, case.name) for case in cases] for name in cases[0].outputs}
    files = [(case, case.outputs[name]) for name in systems for case in cases]
    scores = [result for results in systems.values() for result in results]

    def run(action: str, tasks: list[Any], workers: int) -> list[Any]:
        answers = []
        with progress(action) as show:
            show(0, len(tasks))
            for answer in joblib.Parallel(workers, return_as="generator")(tasks):
                answers.append(answer)
                show(len(answers), len(tasks))
        return answers

    if cases[0].clean:
        compare = joblib.Memory(cache, verbose=0).cache(_compare)
        tasks = [joblib.delayed(_measure)(compare, case.clean, path) for case, path in files]
        with threadpool_limits(1), joblib.parallel_config("loky", inner_max_num_threads=1):
            measures = run("Measuring", tasks, min(jobs, 1 + len(tasks) // _FILES_PER_WORKER))
        for result, values in zip(scores, measures, strict=True):
            result.sdr, result.estoi = values
    if recogniser:
        tasks = [joblib.delayed(_hear)(recogniser, path) for _, path in files]
        # Threads share one copy of the model, and torch releases the interpreter's lock.
        with joblib.parallel_config("threading"):
            hypotheses = run("Recognising", tasks, jobs)
        for result, (case, _), hypothesis in zip(scores, files, hypotheses, strict=True):
            result.transcript, result.hypothesis = case.transcript or "", hypothesis
            both = map(recogniser.standardise, (result.transcript, hypothesis))
            result.errors, result.words = count_errors(*both)
    return systems


def _hear(recogniser: Recogniser, path: Path) -> str:
    return recogniser.transcribe(*_read(path))


def _measure(compare: Callable[..., Measures], clean_path: Path, path: Path) -> Measures:
    (clean, rate), (audio, _) = _read(clean_path), _read(path)
    if not clean.any():
        raise InputError(f"{clean_path} is silent, so nothing can be measured against it.")
    return compare(clean, audio, rate)


def _compare(clean: np.ndarray, audio: np.ndarray, rate: int) -> Measures:
    audio = np.pad(audio, (0, max(0, len(clean) - len(audio))))[: len(clean)]
    return float(sdr(clean[None], audio[None])[0]), estoi(clean, audio, rate)


def _read(path: Path) -> tuple[np.ndarray, int]:
    audio, rate = read_audio(path)
    if not np.isfinite(audio).all():
        raise InputError(f"{path} holds samples that are not finite.")
    return audio[0], rate
