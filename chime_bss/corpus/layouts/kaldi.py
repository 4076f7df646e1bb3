"""A Kaldi data directory or a wav.scp."""

import functools
import os
import re
from collections import defaultdict
from pathlib import Path

from chime_bss.corpus import data_directory
from chime_bss.corpus.files import AUDIO_SUFFIXES
from chime_bss.corpus.pattern import Pattern, only_headset
from chime_bss.corpus.tables import parse_seconds, parse_segment, parse_table
from chime_bss.corpus.utterance import Corpus, Segment, Source, Utterance
from chime_bss.corpus.wording import count, some
from chime_bss.errors import InputError


def accepts(path: Path) -> bool:
    if path.is_dir():
        return os.path.lexists(path / "wav.scp")
    return path.suffix.lower() not in AUDIO_SUFFIXES


def read(path: Path, pattern: Pattern, pipes: bool) -> Corpus:
    listing = path / "wav.scp" if path.is_dir() else path
    entries = parse_table(listing, functools.partial(_parse_source, pipes=pipes))
    # The tables beside a list of another name describe that folder's wav.scp.
    tables = {p.name: p for p in listing.parent.iterdir()} if listing.name == "wav.scp" else {}

    recordings: dict[str, tuple[Source, ...]] = {}
    recording_of: dict[str, str] = {}  # each entry: the id that its channels are joined under
    marked = pattern.gather((key, key) for key in entries)
    for name, channels in marked.items():
        if name in entries:
            raise InputError(f"{listing} has {name} both as one entry and as one per channel.")
        if channels:
            recordings[name] = tuple(entries[channels[n]]._replace(channel=n) for n in channels)
            recording_of |= dict.fromkeys([name, *channels.values()], name)
    for name, source in entries.items():
        if not pattern.split(name):
            recordings[name], recording_of[name] = (source,), name

    group = listing.parent.name
    warnings = only_headset([name for name, channels in marked.items() if not channels])
    if "segments" in tables:
        segments, utterance_of = _read_segments(tables["segments"], recording_of, pattern)
        utterances = [
            Utterance(
                name,
                data_directory.file_name(name) + ".wav",
                group,
                recordings[segment.recording],
                segment,
                None if segment.end is None else segment.end - segment.start,
            )
            for name, segment in segments.items()
        ]
        tracks = data_directory.assign_tracks(segments)
        if overlapping := [name for name, track in tracks.items() if track > 1]:
            warnings.append(
                f"{count(len(overlapping), 'segment')} overlapping another, where the "
                f"louder talker may be kept for both: {some(overlapping)}"
            )
    else:
        utterance_of = recording_of
        lengths = parse_table(tables["utt2dur"], parse_seconds) if "utt2dur" in tables else {}
        seconds = {recording_of.get(key): value for key, value in lengths.items()}
        utterances = [
            Utterance(
                name, data_directory.file_name(name) + ".wav", group, files, None, seconds.get(name)
            )
            for name, files in recordings.items()
        ]
    if not utterances:
        raise InputError(f"{tables.get('segments', listing)} lists no utterances.")

    kept = data_directory.read(tables, utterances, utterance_of, recording_of)
    return Corpus(utterances, warnings + kept.gaps(), kept.write)


def _parse_source(value: str, pipes: bool) -> Source:
    if not value.rstrip("| \t"):
        raise ValueError("expected a path or a command after the id")
    if value.endswith("|"):
        if not pipes:
            raise ValueError(
                "this entry is a shell command. Those run only when the file or its folder is "
                "the INPUT on the command line of `chime-bss enhance`"
            )
        return Source(value[:-1], piped=True)
    archive = re.fullmatch(r"(.+):([0-9]{1,18})", value)
    path, offset = (archive[1], int(archive[2])) if archive else (value, 0)
    # As in Kaldi, a relative path starts at the working directory.
    return Source(os.path.join(os.getcwd(), path), offset=offset)


def _read_segments(
    path: Path, recording_of: dict[str, str], pattern: Pattern
) -> tuple[dict[str, Segment], dict[str, str]]:
    """The segments by utterance, and the utterance of each id in the file."""

    def parse(value: str) -> Segment:
        segment = parse_segment(value)
        if segment.recording not in recording_of and not is_headset(segment.recording):
            raise ValueError(f"the recording {segment.recording} is not in wav.scp")
        return segment

    def is_headset(recording: str) -> bool:
        parts = pattern.split(recording)
        return parts is not None and parts[1] == 0 and parts[0] in recording_of

    # A segment that is listed once per channel is one utterance.
    copies: dict[tuple[str, Segment], list[str]] = defaultdict(list)
    for key, segment in parse_table(path, parse).items():
        if segment.recording in recording_of:
            joined = segment._replace(recording=recording_of[segment.recording])
            parts = pattern.split(key) if joined != segment else None
            copies[parts[0] if parts else key, joined].append(key)

    segments: dict[str, Segment] = {}
    utterance_of: dict[str, str] = {}
    for (stem, segment), keys in copies.items():
        name = stem if len(keys) > 1 else keys[0]
        if segments.setdefault(name, segment) != segment:
            raise InputError(f"{path}: the channels of {name} have different times.")
        utterance_of |= dict.fromkeys([name, *keys], name)
    return segments, utterance_of
