"""Every method on random shapes, gains and degenerate channels, and when it breaks down."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import chime_bss
from chime_bss.stages.methods import METHODS
from tests.batch.support import (
    MNMF,
    NAMES,
    RATE,
    enhance,
    report,
    snr,
    speech,
    wavs,
    write_channels,
)
from tests.conversations import conversation

BRIEF = "method.iterations=8"
RECIPES = [
    ["6ch_delay_sum"],
    *(["6ch_cgmm_mvdr", f"filter.name={name}"] for name in ("mvdr", "gev", "rank1_wiener")),
    ["6ch_cgmm_mvdr", "reference=auto", "wpe.taps=2", "filter.floor=0.3"],
    *([f"6ch_mnmf_{start}", BRIEF] for start in ("identity", "full", "rank1", "div")),
    ["6ch_mnmf_div", BRIEF, "method.sources=3"],
    *([f"6ch_ilrma{form}", BRIEF] for form in ("", "_pca", "_cluster", "_inflated")),
    ["6ch_ilrma", BRIEF, "method.shared=false"],
    ["music_iva", BRIEF, "stft.size=512", "stft.hop=256"],
    ["array", BRIEF],
]
FAULTS = {
    "none": lambda row, first: row,
    "zero": lambda row, first: 0 * row,
    "constant": lambda row, first: 0 * row + 0.3,
    "offset": lambda row, first: row + 0.3,
    "copy": lambda row, first: first,
    "scaled copy": lambda row, first: -0.5 * first,
    "faint": lambda row, first: 1e-4 * row,
    "clipped": lambda row, first: np.sign(row) * 0.1,
    "late": lambda row, first: row * (np.arange(len(row)) > len(row) / 2),
    "click": lambda row, first: np.arange(len(row)) == len(row) // 2,
    "tone": lambda row, first: 0.1 * np.sin(np.arange(len(row))),
}


@st.composite
def recordings(draw):
    faults = draw(st.lists(st.sampled_from([*["none"] * 8, *FAULTS]), min_size=1, max_size=8))
    samples = draw(st.sampled_from([12500, 17000, 20001, 23999]) | st.integers(0, 20000))
    rows = np.concatenate([speech(0, 1.5), speech(1, 1.5)])[:, :samples]
    audio = [FAULTS[fault](row, rows[0]) for fault, row in zip(faults, rows, strict=False)]
    return np.array(audio, np.float32) * np.float32(10.0 ** draw(st.integers(-12, 12)))


@pytest.mark.parametrize("recipe", RECIPES, ids=" ".join)
@settings(derandomize=True, database=None, deadline=None, max_examples=25)
@given(audio=recordings(), rate=st.sampled_from([RATE, 8000, 22050]), check=st.booleans())
def test_the_output_is_finite_whole_and_of_a_sane_level(recipe, audio, rate, check):
    overrides = [*recipe[1:], "channels=all", f"channel_check={check}"]
    result = chime_bss.enhance(audio, rate, chime_bss.load_recipe(recipe[0], overrides))
    assert result.audio.shape == audio.shape[1:]
    assert np.isfinite(result.audio).all()
    level, levels = np.linalg.norm(result.audio.astype(float)), np.linalg.norm(audio, axis=1)
    assert level <= 3 * levels.max()
    if audio.size:
        reference = audio[result.report.reference - 1].astype(float)
        assert level >= 0.003 * np.linalg.norm(reference - reference.mean())


@pytest.mark.parametrize("name", ["6ch_best", "6ch_mnmf_div", "6ch_ilrma", "6ch_cgmm_mvdr"])
def test_reverberant_speech_without_noise_survives(name):
    scene = conversation((0, 3), snr=80)
    recipe = chime_bss.load_recipe(name, ["channels=all", "reference=1", "turns=false"])
    assert snr(scene.clean, chime_bss.enhance(scene.audio, RATE, recipe).audio) > 20


@pytest.fixture(params=[np.nan, 1e6, 0, np.linalg.LinAlgError])
def break_mnmf(request, monkeypatch):
    """Makes the method fail the first so many times."""
    method = METHODS["mnmf"]

    def install(times):
        left = iter(range(times, -100, -1))

        def failing(scene, **keys):
            separation = method(scene, **keys)
            if scene.spectrum.shape[1] == 5 and next(left) > 0:  # not while it compiles
                if request.param is np.linalg.LinAlgError:
                    raise request.param
                separation.images.planes[:] *= request.param
            return separation

        monkeypatch.setitem(METHODS, "mnmf", failing)

    return install


def test_a_breakdown_is_retried_and_counted(break_mnmf, tmp_path, out):
    write_channels(tmp_path / "in/one", speech())
    break_mnmf(1)
    assert "breakdown was retried" in enhance(tmp_path / "in", out, recipe=MNMF)
    assert report(out)["one"]["status"] == "done"


def test_a_second_breakdown_fails_that_utterance_alone(break_mnmf, tmp_path, out):
    for index, name in enumerate(NAMES):
        write_channels(tmp_path / "in" / name, speech(index, 2 - index / 4))
    break_mnmf(2)
    text = enhance(tmp_path / "in", out, recipe=MNMF, status=1)
    assert NAMES[0] in text
    assert "broke down" in report(out)[NAMES[0]]["error"]
    assert sorted(wavs(out)) == [f"{name}.wav" for name in NAMES[1:]]
