"""Hypotheses kept on disk, by audio content and model."""

import os
import threading
from collections import defaultdict
from pathlib import Path

import joblib
import numpy as np

from chime_bss.errors import InputError
from chime_bss.evaluation.recogniser import Recogniser


def default_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "chime-bss/hypotheses")


class CachedRecogniser:
    """A recogniser that hears no audio twice, whatever its file is called."""

    def __init__(self, recogniser: Recogniser, folder: Path | None = None) -> None:
        self._recogniser = recogniser
        self.identity = recogniser.identity
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        folder = folder or default_folder()
        try:
            self._cached = joblib.Memory(folder, verbose=0).cache(
                _transcribe, ignore=["recogniser"]
            )
            # The first use sets the folder up, which threads must not do at once.
            self._cached.check_call_in_cache(recogniser, "", np.zeros(0), 0)
        except OSError as error:
            raise InputError(
                f"{folder}: cannot keep hypotheses there ({error.strerror}). Give another --cache."
            ) from error

    def transcribe(self, audio: np.ndarray, rate: int) -> str:
        with self._locks[joblib.hash(audio)]:
            return self._cached(self._recogniser, self.identity, audio, rate)

    def standardise(self, text: str) -> str:
        return self._recogniser.standardise(text)


def _transcribe(recogniser: Recogniser, identity: str, audio: np.ndarray, rate: int) -> str:
    return recogniser.transcribe(audio, rate)
