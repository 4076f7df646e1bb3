"""A Hugging Face speech recogniser."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import resample_poly

from chime_bss.errors import InputError, import_extra

# Whisper's features depend on the level, which says nothing about an enhancement.
LEVEL = 0.05
# Whisper's window. Attention over much more than this also exhausts a CTC model's memory.
LONGEST_SECONDS = 30


class Recogniser(Protocol):
    identity: str  # differs whenever the same audio could give other words

    def transcribe(self, audio: np.ndarray, rate: int) -> str: ...

    def standardise(self, text: str) -> str: ...


class HuggingFaceRecogniser:
    """Greedy decoding with the model of that name or folder. Threads may share one."""

    def __init__(self, model: str, language: str | None = None) -> None:
        if model.startswith((".", "/")) and not Path(model).is_dir():
            raise InputError(f"{model} is not a folder. Give a model's folder, or its name.")
        import_extra("jiwer", "asr")  # missed now, and not after the long work
        torch = import_extra("torch", "asr")
        # A file on each core is faster than all cores on one file, and the sums keep their order.
        torch.set_num_threads(1)
        transformers = import_extra("transformers", "asr")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self._pipeline = transformers.pipeline(
                "automatic-speech-recognition", model, dtype=torch.float32, trust_remote_code=False
            )
        except Exception as error:  # The hub and each weight format have errors of their own.
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"{model}: cannot load it as a speech recogniser: {cause}") from error
        self._decoding: dict[str, Any] = {"num_beams": 1, "do_sample": False}
        self._english = language in (None, "en")
        settings = getattr(self._pipeline.model, "generation_config", None)
        if getattr(settings, "is_multilingual", False):
            if language and f"<|{language}|>" not in getattr(settings, "lang_to_id", ()):
                raise InputError(f"{model} has no language {language!r}. Give a code such as en.")
            self._decoding |= {"task": "transcribe", "language": language}
        self.identity = f"{transformers.__version__} {self._decoding} {LEVEL} {_revision(model)}"

    def transcribe(self, audio: np.ndarray, rate: int) -> str:
        if not audio.any():
            return ""
        wanted = self._pipeline.feature_extractor.sampling_rate
        audio = resample_poly(audio.astype(np.float64), wanted, rate)
        audio *= LEVEL / np.sqrt(np.mean(audio**2))
        return " ".join(self._decode(piece, wanted) for piece in split_at_pauses(audio, wanted))

    def _decode(self, audio: np.ndarray, rate: int) -> str:
        # Convolutional front ends refuse less than their receptive field.
        audio = np.pad(audio, (0, max(0, rate // 10 - len(audio)))).astype(np.float32)
        generates = self._pipeline.model.can_generate()
        options = {"generate_kwargs": dict(self._decoding)} if generates else {}
        return self._pipeline(audio, **options)["text"].strip()

    def standardise(self, text: str) -> str:
        """Whisper writes "Mr." and "$20", so its own normaliser gives both sides one spelling."""
        if self._pipeline.type == "seq2seq_whisper" and self._english:
            return self._pipeline.tokenizer.normalize(text)
        return text


def split_at_pauses(audio: np.ndarray, rate: int) -> Iterator[np.ndarray]:
    """All of the audio, in pieces that any model takes. Each ends at a quiet place."""
    longest = LONGEST_SECONDS * rate
    while len(audio) > longest:
        # Stopping a second early leaves no sliver for the last piece.
        late = audio[longest // 2 : longest - rate]
        cut = longest // 2 + int(uniform_filter1d(late**2, rate // 4).argmin())
        yield audio[:cut]
        audio = audio[cut:]
    yield audio


def _revision(model: str) -> str:
    """What changes with the weights: a folder's files, or a downloaded model's commit."""
    folder = Path(model)
    if folder.is_dir():
        files = sorted(path for path in folder.resolve().iterdir() if path.is_file())
        return str([(path, path.stat().st_size, path.stat().st_mtime_ns) for path in files])
    config = import_extra("transformers.utils", "asr").cached_file(model, "config.json")
    return f"{model} {Path(config).parent.name}"
