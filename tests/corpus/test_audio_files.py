"""Our WAV reader and writer against libsndfile, and on damaged files."""

import io
import random

import numpy as np
import pytest
import soundfile

from chime_bss import InputError
from chime_bss.corpus.audio import read_audio, read_header, write_wav

NOISE = np.random.default_rng(0).uniform(-1, 1, (501, 3))
CODINGS = [
    ("WAV", "PCM_U8"),
    ("WAV", "PCM_16"),
    ("WAV", "PCM_32"),
    ("WAV", "DOUBLE"),
    ("WAVEX", "PCM_24"),
    ("RF64", "FLOAT"),
    ("FLAC", "PCM_16"),
]


def encoded(container, subtype, audio=NOISE):
    soundfile.write(file := io.BytesIO(), audio, 8000, subtype, format=container)
    return bytearray(file.getvalue())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "audio"


@pytest.mark.parametrize("coding", CODINGS, ids=str)
def test_spans_hold_the_samples_that_libsndfile_reads(path, coding):
    path.write_bytes(encoded(*coding))
    expected = soundfile.read(path, dtype="float32")[0].T
    assert read_header(path) == (8000, 3, 501)
    for start, stop in (0, None), (7, 100), (400, 900), (600, 700):
        assert np.array_equal(read_audio(path, start, stop)[0], expected[:, start:stop])


def test_other_chunks_are_not_audio(path):
    plain, odd = encoded("WAV", "PCM_16"), b"LIST\3\0\0\0abc\0"
    path.write_bytes(plain[:36] + odd + plain[36:] + odd)
    assert np.array_equal(read_audio(path)[0], soundfile.read(io.BytesIO(plain))[0].T)


@pytest.mark.parametrize("coding", CODINGS, ids=str)
def test_a_truncated_file_is_never_read_short(path, coding):
    whole = encoded(*coding)
    for size in range(0, len(whole) - 1, 97):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match=f"cannot read {path}"):
            read_audio(path)


@pytest.mark.parametrize("coding", CODINGS, ids=str)
def test_a_damaged_header_gives_its_stated_shape_or_names_the_file(path, coding):
    chance, messages = random.Random(0), []
    for _ in range(100):
        data = encoded(*coding)
        data[chance.randrange(80)] = chance.choice([0, 1, 255])
        path.write_bytes(data)
        try:
            assert read_audio(path)[0].shape == read_header(path)[1:]
        except InputError as error:
            messages.append(str(error))
    assert messages
    assert all(message.startswith(f"cannot read {path}: ") for message in messages)


def test_a_flac_that_claims_months_of_audio_is_refused(path):
    data = encoded("FLAC", "PCM_16")
    data[21] |= 0x0F  # the highest bits of the length
    path.write_bytes(data)
    with pytest.raises(InputError, match="no length, or an impossible one"):
        read_header(path)


def test_a_flac_of_silence_is_not_too_small_for_its_length(path):
    path.write_bytes(encoded("FLAC", "PCM_16", np.zeros(5_000_000, np.int16)))
    assert read_header(path).samples == 5_000_000


def test_a_late_peak_scales_the_pieces_before_it(path):
    pieces = [np.full(2_000_000, 0.5, np.float32), np.array([-2], np.float32)]
    assert write_wav(path, pieces, 8000) == (2_000_001, 0.5)
    assert np.array_equal(soundfile.read(path)[0], np.concatenate(pieces) / 2)
