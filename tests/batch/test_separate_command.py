"""`chime-bss separate`: files in and out."""

import numpy as np
import pytest
import soundfile

from tests.batch.support import (
    read,
    run,
    snr,
    speech,
    wavs,
    write,
)


def separate(mixture, out, *options, status=0):
    quick = ["--set", "method.iterations=10", "--set", "stft.size=512", "--set", "stft.hop=128"]
    return run("separate", "--config", "music_iva", *quick, *options, mixture, out, status=status)


def sources(out):
    return np.array([read(path) for path in sorted(out.glob("source?.wav"))])


def test_sources_add_up_and_progress_counts_iterations(tmp_path, out):
    text = separate(write(tmp_path / "m.flac", speech(0, 2)[:3], 22050), out)
    assert "10 of 10 iterations" in text
    assert sorted(wavs(out)) == ["source1.wav", "source2.wav", "source3.wav"]
    assert soundfile.info(out / "source1.wav").samplerate == 22050
    assert snr(speech(0, 2)[0], sources(out).sum(axis=0)) > 40


def test_loud_sources_share_one_scale(tmp_path, out):
    audio = speech(0, 2)[:3]
    text = separate(write(tmp_path / "m.wav", 100 * audio, subtype="FLOAT"), out)
    assert "scaled by" in text
    total = sources(out).sum(axis=0)
    assert snr(audio[0] * (total @ audio[0]) / (audio[0] @ audio[0]), total) > 40


def test_a_dropped_channel_is_reported_and_no_older_source_is_left(tmp_path, out):
    audio = speech(0, 2)[:3]
    separate(write(tmp_path / "m.wav", audio), out)
    write(out / "sources of mine.wav", audio)
    audio[1] = 0
    assert "channel 2 was dropped" in separate(write(tmp_path / "m.wav", audio), out)
    assert sorted(path.name for path in out.iterdir()) == [
        "source1.wav",
        "source2.wav",
        "sources of mine.wav",
    ]


@pytest.mark.parametrize("name", ["source1.wav", "source9.wav"])
def test_the_mixture_is_never_replaced(out, name):
    before = write(out / name, speech()[:2]).read_bytes()
    assert "would be replaced" in separate(out / name, out, status=2)
    assert wavs(out) == {name: before}


def test_bad_mixtures_are_refused_by_name(tmp_path, out):
    path = tmp_path / "m.wav"
    assert f"cannot read {path}" in separate(path, out, status=2)
    assert f"{path} has one channel" in separate(write(path, speech()[0]), out, status=2)
    text = separate(write(path, speech()[:2]), out, "--set", "method.sources=3", status=2)
    assert "more sources (3) than there are working channels (2)" in text
    assert not out.exists()
