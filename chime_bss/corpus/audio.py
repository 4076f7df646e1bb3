"""Reading audio files, and writing the WAV that Kaldi wants."""

import contextlib
import os
import stat
import tempfile
import wave
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import soundfile

from chime_bss.corpus import riff
from chime_bss.errors import InputError

FULL_SCALE = 32768
_PIECE_BYTES = 1 << 22
_MOST_SAMPLES_PER_BYTE = 8192  # FLAC needs over 8 bytes for a frame of 65,535 silent samples


class Header(NamedTuple):
    rate: int
    channels: int
    samples: int


def read_header(path: str | Path, offset: int = 0) -> Header:
    """Describe a file, or the WAV at byte `offset` of an archive."""
    with _opened(path, offset) as (_, samples):
        if samples:
            return Header(samples.rate, samples.channels, samples.length)
        with soundfile.SoundFile(os.fsencode(path)) as sound:
            if sound.frames > _MOST_SAMPLES_PER_BYTE * os.path.getsize(path):
                raise ValueError("its header states no length, or an impossible one")
            return Header(sound.samplerate, sound.channels, sound.frames)


def read_audio(
    path: str | Path, start: int = 0, stop: int | None = None, offset: int = 0
) -> tuple[np.ndarray, int]:
    """(channels, samples) float32 and the rate. A span past the end comes back shorter."""
    header = read_header(path, offset)
    stop = header.samples if stop is None else min(stop, header.samples)
    start = min(start, stop)
    with _opened(path, offset) as (file, samples):
        if samples:
            audio = riff.decode(file, samples, start, stop)
        else:
            audio = soundfile.read(
                os.fsencode(path), start=start, stop=stop, dtype="float32", always_2d=True
            )[0].T
        if audio.shape[1] != stop - start:
            raise ValueError("it is truncated")
    return audio, header.rate


@contextlib.contextmanager
def _opened(path: str | Path, offset: int) -> Iterator[tuple[BinaryIO, riff.Samples | None]]:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):  # opening a named pipe would wait for ever
            raise ValueError("it is not a file")
        if not status.st_size:
            raise ValueError("it is empty")
        with open(path, "rb") as file:
            file.seek(offset)
            samples = riff.locate(file)
            if offset and not samples:
                raise ValueError(f"there is no WAV at byte {offset}")
            yield file, samples
    except soundfile.LibsndfileError as error:
        cause = f"it is damaged, or not audio ({error.error_string.rstrip('.')})"
        raise InputError(f"cannot read {path}: {cause}") from error
    except OSError as error:
        dangling = os.path.islink(path) and not os.path.exists(path)
        cause = "it is a dangling link" if dangling else str(error.strerror)
        raise InputError(f"cannot read {path}: {cause}") from error
    except ValueError as error:
        raise InputError(f"cannot read {path}: {error}") from error


def safe_gain(audio: np.ndarray) -> float:
    """The largest gain, up to 1, at which `audio` fits 16 bits."""
    if not np.isfinite(audio).all():
        raise InputError("the result is not finite, so it was not written")
    highest = float(audio.max(initial=0)) * FULL_SCALE / (FULL_SCALE - 1)
    return 1 / max(1, highest, -float(audio.min(initial=0)))


def write_pcm(path: Path, pieces: Iterable[np.ndarray], rate: int, gain: float = 1) -> int:
    """Write mono 16-bit WAV with a plain 44-byte header, and return its number of samples."""
    with open(path, "wb") as file, wave.open(file, "wb") as sound:
        sound.setparams((1, 2, rate, 0, "NONE", ""))
        for piece in pieces:
            scaled = np.rint(piece * (gain * FULL_SCALE)).clip(-FULL_SCALE, FULL_SCALE - 1)
            sound.writeframesraw(scaled.astype(np.int16).tobytes())
        return sound.tell()


def write_wav(path: Path, pieces: Iterable[np.ndarray], rate: int) -> tuple[int, float]:
    """Write consecutive pieces, all scaled down if one would clip. Returns samples and gain."""
    gain = 1.0
    # The gain is known only after the last piece, so long audio waits on disk.
    with tempfile.SpooledTemporaryFile(_PIECE_BYTES, dir=str(path.parent)) as waiting:
        for piece in pieces:
            gain = min(gain, safe_gain(piece))
            waiting.write(piece.astype(np.float32, copy=False).tobytes())
        waiting.seek(0)
        chunks = iter(lambda: waiting.read(_PIECE_BYTES), b"")
        again = (np.frombuffer(chunk, np.float32) for chunk in chunks)
        return write_pcm(path, again, rate, gain), gain
