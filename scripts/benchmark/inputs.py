"""Speech of any length and number of channels, and corpora of it in every input form."""

import functools
import itertools
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from chime_bss.corpus.audio import write_pcm
from chime_bss.corpus.discovery import discover
from chime_bss.corpus.recording import open_recording
from chime_bss.corpus.tables import write_table
from chime_bss.errors import InputError
from chime_bss.example.corpus import load_examples

RATE = 16000
SECONDS = 7
SET = "dt05_bus_simu"
# CHiME's rear microphone comes last, so that five channels are the ones that the recipes use.
_ORDER = [1, 3, 4, 5, 6, 2]


@dataclass(frozen=True)
class Bench:
    scratch: Path
    corpus: Path | None  # the user's, in place of the example corpus
    slowest_peer: float  # seconds an iteration

    def speech(self, channels: int, seconds: float = SECONDS) -> np.ndarray:
        """(channels, samples): the corpus's utterances end to end, repeated as needed."""
        samples = round(seconds * RATE)
        audio = np.array([np.resize(row, samples) for row in self._joined[:channels]])
        rng = np.random.default_rng(0)
        while len(audio) < channels:
            # A further microphone, between two others and with noise of its own.
            one, other = rng.choice(audio, 2, replace=False)
            extra = (one + np.roll(other, 2)) / 2 + rng.normal(0, audio.std() / 10, samples)
            audio = np.vstack([audio, extra.astype(np.float32)])
        return audio

    def tree(self, utterances: int, seconds: float = SECONDS) -> Path:
        """A CHiME tree with six files an utterance, which all hold the same audio."""
        root = self.scratch / f"tree-{utterances}-{seconds}"
        if not root.exists():
            (root / SET).mkdir(parents=True)
            rows = zip(_ORDER, self.speech(6, seconds), strict=True)
            for index, (number, row) in itertools.product(range(utterances), rows):
                write_pcm(root / SET / f"u{index}.CH{number}.wav", [row], RATE)
        return root

    def forms(self, utterances: int) -> Iterator[tuple[str, Path]]:
        """The same utterances in each form that `enhance` reads."""
        tree, names = self.tree(utterances), [f"u{index}" for index in range(utterances)]
        yield "CHiME tree", tree
        audio = self.speech(6)[np.argsort(_ORDER)].T
        for suffix in ("wav", "flac"):
            (self.scratch / suffix).mkdir()
            for name in names:
                soundfile.write(self.scratch / suffix / f"{name}.{suffix}", audio, RATE, "PCM_16")
            yield f"Multichannel {suffix.upper()}", self.scratch / suffix

        files = {name: str(self.scratch / "wav" / f"{name}.wav") for name in names}
        session, archive = self.scratch / "session.wav", self.scratch / "wav.ark"
        soundfile.write(session, np.tile(audio, (utterances, 1)), RATE, "PCM_16")
        offsets = {}
        with archive.open("wb") as out:
            for name in names:
                out.write(f"{name} ".encode())
                offsets[name] = f"{archive}:{out.tell()}"
                out.write(Path(files[name]).read_bytes())
        times = {name: f"s {i * SECONDS} {(i + 1) * SECONDS}" for i, name in enumerate(names)}
        directories = {
            "wav.scp": {"wav.scp": files},
            "wav.scp, a line a channel": {"wav.scp": {p.stem: str(p) for p in tree.glob("*/*")}},
            "wav.scp of pipes": {"wav.scp": {n: f"cat {shlex.quote(files[n])} |" for n in names}},
            "wav.scp into an archive": {"wav.scp": offsets},
            "wav.scp with segments": {"wav.scp": {"s": str(session)}, "segments": times},
        }
        for index, (form, tables) in enumerate(directories.items()):
            for name, table in tables.items():
                write_table(self.scratch / f"data{index}" / name, table)
            yield form, self.scratch / f"data{index}"

    @functools.cached_property
    def _joined(self) -> np.ndarray:
        if not self.corpus:
            parts = [example.noisy for example in load_examples()]
        else:
            opened = [open_recording(u) for u in discover(self.corpus).utterances[:12]]
            if any(r.rate != RATE or len(r.channels) < 2 for r in opened):
                raise InputError(f"{self.corpus}: expected several channels at {RATE} Hz.")
            parts = [r.read(0, min(r.samples, 60 * RATE)) for r in opened]
        channels = min(map(len, parts))
        audio = np.concatenate([part[:channels] for part in parts], axis=1)
        return audio[np.subtract(_ORDER, 1)] if channels == len(_ORDER) else audio
