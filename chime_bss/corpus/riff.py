"""Uncompressed WAV, read the way Kaldi reads it.

libsndfile reads a truncated file short without an error, takes a streamed header of size 0
for an empty file, and needs too long per header for planning a corpus.
"""

import os
import struct
from typing import BinaryIO, NamedTuple

import numpy as np

_INTEGER, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_WIDTHS = {_INTEGER: (2, 3, 4), _FLOAT: (4, 8)}
_UNKNOWN_SIZE = (0, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF)
_SOX_UNKNOWN_SIZE = 0x7FFFF000  # which SoX rounds down to whole frames


class Samples(NamedTuple):
    """Where the samples of a file lie, and how they are coded."""

    rate: int
    channels: int
    length: int
    position: int
    width: int
    floating: bool


def locate(file: BinaryIO) -> Samples | None:
    """Parse the header at the file's position. None means another format or coding.

    Raises ValueError, with the cause, for a damaged file.
    """
    magic = file.read(12)
    if magic[:4] not in (b"RIFF", b"RF64") or magic[8:] != b"WAVE":
        return None
    chunks: dict[bytes, bytes] = {}
    try:
        while True:
            tag, size = struct.unpack("<4sI", file.read(8))
            position = file.tell()
            if tag == b"data":
                break
            chunks[tag] = file.read(min(size, 40))
            file.seek(position + size + size % 2)
        coding, channels, rate, _, frame, bits = struct.unpack_from("<HHIIHH", chunks[b"fmt "])
        if coding == _EXTENSIBLE:
            (coding,) = struct.unpack_from("<H", chunks[b"fmt "], 24)
        if b"ds64" in chunks:
            (size,) = struct.unpack_from("<Q", chunks[b"ds64"], 8)
    except (struct.error, KeyError):
        raise ValueError("its WAV header is damaged or truncated") from None
    if not (channels and rate and frame):
        raise ValueError("its WAV header is damaged")

    present = os.fstat(file.fileno()).st_size - position
    if size in _UNKNOWN_SIZE or 0 <= _SOX_UNKNOWN_SIZE - size < frame:
        size = present
    if size > present:
        raise ValueError(f"it is truncated: {present} of {size} bytes of audio are there")
    width = bits // 8
    if width not in _WIDTHS.get(coding, ()) or frame != channels * width:
        return None
    return Samples(rate, channels, size // frame, position, width, coding == _FLOAT)


def decode(file: BinaryIO, samples: Samples, start: int, stop: int) -> np.ndarray:
    """(channels, stop - start) float32, with full scale at 1."""
    width, frame = samples.width, samples.width * samples.channels
    file.seek(samples.position + start * frame)
    data = file.read((stop - start) * frame)
    if width == 3:  # NumPy has no such type, so a zero byte goes under each sample
        data = np.pad(np.frombuffer(data, "u1").reshape(-1, 3), ((0, 0), (1, 0))).tobytes()
        width = 4
    values = np.frombuffer(data, f"<{'f' if samples.floating else 'i'}{width}")
    audio = values.reshape(-1, samples.channels).T.astype(np.float32, order="C")
    if not samples.floating:
        audio *= 2.0 ** (1 - 8 * width)
    return audio
