"""Failed microphones, silence, odd levels and rates, from file to file."""

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from tests.batch.support import (
    RATE,
    enhance,
    examples,
    read,
    report,
    snr,
    speech,
    write,
    write_channels,
)

RECIPES = ["6ch_mnmf_div", "6ch_ilrma", "6ch_cgmm_mvdr", "6ch_delay_sum", "6ch_best"]
_, NOISE_AND_SPEECH, CLEAN, _ = examples()[3]


def with_channel(number, samples):
    audio = NOISE_AND_SPEECH.copy()
    audio[number - 1] = samples
    return audio


def with_silence(audio, at):
    return np.insert(audio, [at] * RATE, 0, axis=-1)


def low_band(audio):
    return resample_poly(resample_poly(audio, 1, 2, axis=-1), 2, 1, axis=-1)


FAILED = {  # the channel, and its samples
    "zeros": (3, 0),
    "zeros at the reference": (5, 0),
    "constant": (5, 0.25),
    "clipped": (4, np.clip(60 * NOISE_AND_SPEECH[3], -1, 1)),
    "copy": (6, NOISE_AND_SPEECH[4]),
}
QUIET = 1e-3 / np.sqrt(np.mean(NOISE_AND_SPEECH**2))
ODD = {  # the audio, and the speech in it
    "silence first": (with_silence(NOISE_AND_SPEECH, 0), with_silence(CLEAN, 0)),
    "silence inside": (with_silence(NOISE_AND_SPEECH, RATE), with_silence(CLEAN, RATE)),
    "offset": (NOISE_AND_SPEECH + 0.2, CLEAN),
    "no noise": (np.outer([0.5, 0.6, 0.7, 0.8, 1, 0.9], CLEAN), CLEAN),
    "low band": (low_band(NOISE_AND_SPEECH), low_band(CLEAN)),
    "quiet": (NOISE_AND_SPEECH * QUIET, CLEAN * QUIET),
}
RATES = [8000, 44100, 48000]
LENGTHS = [0, 1, 100, 2000]


@pytest.fixture(scope="module", params=RECIPES)
def result(request, tmp_path_factory):
    """One run over a corpus of all the cases: its output folder, its report and its messages."""
    folder = tmp_path_factory.mktemp("degenerate")
    cases = {name: with_channel(*fault) for name, fault in FAILED.items()}
    cases |= {name: audio for name, (audio, _) in ODD.items()}
    cases |= {f"{length} samples": speech()[:, :length] for length in LENGTHS}
    cases |= {"plain": NOISE_AND_SPEECH, "all the same": np.tile(speech()[0], (6, 1))}
    cases |= {"silence": np.zeros((6, RATE))}
    for name, audio in cases.items():
        write_channels(folder / "in" / name, audio)
    for rate in RATES:
        write(folder / f"in/{rate}.wav", resample_poly(NOISE_AND_SPEECH, rate, RATE, axis=1), rate)
    text = enhance(folder / "in", folder / "out", recipe=["--config", request.param])
    return folder / "out", report(folder / "out"), text


def quality(out, name, clean):
    audio = read(out / f"{name}.wav")
    assert len(audio) == len(clean)
    return snr(clean, audio - audio.mean())


@pytest.mark.parametrize("name", FAILED)
def test_a_failed_channel_is_dropped_and_recorded(result, name):
    out, lines, text = result
    channel = FAILED[name][0]
    assert list(lines[name]["dropped"]) == [str(channel)]
    assert lines[name]["channels"] == [n for n in (1, 3, 4, 5, 6) if n != channel]
    assert lines[name]["reference"] in lines[name]["channels"]
    assert 0.5 < read(out / f"{name}.wav").std() / read(out / "plain.wav").std() < 2
    assert "a failed microphone was dropped" in text


def test_one_usable_channel_is_passed_through(result):
    out, lines, text = result
    assert np.array_equal(read(out / "all the same.wav"), speech()[0])
    assert len(lines["all the same"]["channels"]) == 1
    assert "one usable channel" in text


@pytest.mark.parametrize("name", ODD)
def test_the_speech_survives(result, name):
    assert quality(result[0], name, ODD[name][1]) > quality(result[0], "plain", CLEAN) - 3


def test_silence_gives_silence(result):
    assert np.array_equal(read(result[0] / "silence.wav"), np.zeros(RATE))


@pytest.mark.parametrize("length", LENGTHS)
def test_too_short_is_passed_through_with_a_warning(result, length):
    out, lines, _ = result
    line = lines[f"{length} samples"]
    assert np.array_equal(read(out / line["output"]), speech()[line["reference"] - 1, :length])
    assert line["warnings"]


@pytest.mark.parametrize("rate", RATES)
def test_other_rates_work_as_16_khz_does(result, rate):
    out = result[0]
    assert soundfile.info(out / f"{rate}.wav").samplerate == rate
    assert quality(out, rate, resample_poly(CLEAN, rate, RATE)) > quality(out, "plain", CLEAN) - 2
