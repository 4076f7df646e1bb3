"""An utterance's files, checked against each other and read as one array."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from chime_bss import limits
from chime_bss.corpus.audio import read_audio, read_header
from chime_bss.corpus.utterance import Segment, Source, Utterance
from chime_bss.errors import InputError

UNEVEN_SECONDS = 0.1  # channels may differ from the reference's length by this much
OVERSHOOT_SECONDS = 0.5  # Kaldi lets a segment end this far past its recording


class Recording(NamedTuple):
    sources: tuple[Source, ...]
    channels: list[int]  # the microphone of each row that `read` returns
    rate: int
    first: int  # where the utterance starts in the files
    samples: int
    file_seconds: float
    warnings: list[str]

    @property
    def seconds(self) -> float:
        return self.samples / self.rate

    def read(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        """(channels, stop - start) float32, counted from the start of the utterance."""
        stop = self.samples if stop is None else stop
        audio = np.zeros((len(self.channels), stop - start), np.float32)
        for row, source in enumerate(self.sources):
            part, _ = read_audio(
                source.location, self.first + start, self.first + stop, source.offset
            )
            if source.channel is None:
                return part[[channel - 1 for channel in self.channels]]
            audio[row, : part.shape[1]] = part[0]
        return audio


def used_sources(utterance: Utterance, wanted: Collection[int] | None) -> tuple[Source, ...]:
    return tuple(
        source
        for source in utterance.sources
        if wanted is None or source.channel is None or source.channel in wanted
    )


def open_recording(
    utterance: Utterance, wanted: Collection[int] | None = None, reference: int | None = None
) -> Recording:
    """Check the headers of the `wanted` microphones. `reference` decides the length."""
    sources = used_sources(utterance, wanted)
    headers = {source: read_header(source.location, source.offset) for source in sources}
    present = [source.channel for source in utterance.sources if source.channel]
    present = present or list(range(1, headers[sources[0]].channels + 1))
    channels = [channel for channel in present if wanted is None or channel in wanted]
    if not channels:
        raise InputError(f"it has channels {present}, and none of the recipe's")

    leader = next((source for source in sources if source.channel == reference), sources[0])
    rate, _, samples = headers[leader]
    if not limits.MIN_RATE <= rate <= limits.MAX_RATE:
        raise InputError(
            f"{leader.location} is at {rate} Hz; the limits are {limits.MIN_RATE} and "
            f"{limits.MAX_RATE} Hz"
        )
    for source, header in headers.items():
        if source.channel and header.channels != 1:
            raise InputError(
                f"{source.location} is named as one microphone but has {header.channels} channels"
            )
        if header.rate != rate:
            raise InputError(
                f"sample rates differ: {source.location} is at {header.rate} Hz and "
                f"{leader.location} at {rate} Hz"
            )
        if abs(header.samples - samples) > UNEVEN_SECONDS * rate:
            raise InputError(
                f"lengths differ by more than {UNEVEN_SECONDS} s: {source.location} has "
                f"{header.samples} samples and {leader.location} has {samples}"
            )
    uneven = any(header.samples != samples for header in headers.values())
    warnings = ["channels of unequal length were cut or padded to the reference"] if uneven else []
    first, last = _bounds(utterance.segment, samples, rate) if utterance.segment else (0, samples)
    return Recording(sources, channels, rate, first, last - first, samples / rate, warnings)


def _bounds(segment: Segment, samples: int, rate: int) -> tuple[int, int]:
    seconds = samples / rate
    end = segment.end or seconds
    if segment.start >= seconds or end > seconds + OVERSHOOT_SECONDS:
        raise InputError(
            f"its segment, {segment.start:g} to {end:g} s, lies outside {segment.recording}, "
            f"which lasts {seconds:g} s"
        )
    return int(segment.start * rate + 0.5), min(int(end * rate + 0.5), samples)


def expected_seconds(utterance: Utterance) -> float | None:
    """The length from a table or from one header. None for a command or a bad file."""
    source = utterance.sources[0]
    if utterance.seconds is not None or source.piped:
        return utterance.seconds
    try:
        header = read_header(source.location, source.offset)
    except InputError:
        return None
    return max(header.samples / header.rate - (utterance.segment or Segment("", 0, 0)).start, 0)
