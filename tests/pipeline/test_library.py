"""The library's front door, for every method."""

import multiprocessing
import re

import numpy as np
import pytest

import chime_bss
from chime_bss.example.corpus import load_examples
from chime_bss.recipe.shipped import shipped_recipes
from chime_bss.stages.stft import Stft
from tests.batch.support import RATE, snr

EXAMPLE = load_examples()[3]
FIVE = EXAMPLE.noisy[[0, 2, 3, 4, 5]]
# MNMF from the identity is the baseline that shows why a start is needed.
SPEECH_RECIPES = [n for n in shipped_recipes() if not re.search("array|music|noisy|identity", n)]
SEPARATORS = [
    ["music_mnmf"],
    ["music_mnmf", "method.sources=2"],
    ["music_mnmf", "method.sources=6"],
    ["music_ilrma"],
    ["music_ilrma_shared"],
    ["music_ilrma", "method.sources=2", "method.reduction=cluster"],
    ["music_iva"],
    ["music_mnmf", "method.name=fastmnmf2", "method.sources=3"],
]


def quick(name, *overrides):
    return chime_bss.load_recipe(name, ["method.iterations=10", "stft.hop=512", *overrides])


def separator(name, *overrides):
    return quick(name, "stft.size=2048", "reference=2", *overrides)


@pytest.mark.parametrize("name", SPEECH_RECIPES)
def test_every_recipe_lowers_the_noise(name):
    rows = [3, 4] if name.startswith("2ch") else list(range(6))
    result = chime_bss.enhance(EXAMPLE.noisy[rows], RATE, name, channels=np.add(rows, 1))
    assert not result.report.warnings
    assert snr(EXAMPLE.clean, result.audio) > snr(EXAMPLE.clean, EXAMPLE.noisy[4]) + 0.3


@pytest.mark.parametrize("name", ["6ch_mnmf_div", "6ch_ilrma", "6ch_best"])
@pytest.mark.parametrize("gain", [1e-6, 3, 30000])
def test_the_output_scales_with_the_input(name, gain):
    plain, scaled = (chime_bss.enhance(EXAMPLE.noisy * g, RATE, quick(name)) for g in (1, gain))
    assert snr(plain.audio, scaled.audio / gain) > 40


@pytest.mark.parametrize("recipe", SEPARATORS, ids=" ".join)
def test_the_sources_add_up_to_the_reference(recipe):
    steps = []
    result = chime_bss.separate(
        FIVE, RATE, separator(*recipe), progress=lambda done, planned: steps.append(done)
    )
    asked = separator(*recipe).method.sources
    assert len(result.sources) == (5 if asked == "channels" else asked)
    assert snr(FIVE[1], result.sources.sum(axis=0)) > 60
    assert steps == list(range(1, 11))


def test_after_pca_the_sources_add_up_to_the_projection():
    stft, audio = Stft(2048, 512, RATE), FIVE - FIVE.mean(axis=1, keepdims=True)
    x = stft.forward(audio).array().astype(complex)
    components = np.linalg.svd(x, full_matrices=False)[0][..., :2]
    projection = stft.inverse(components @ components.conj().swapaxes(1, 2) @ x, audio.shape[1])[1]
    result = chime_bss.separate(audio, RATE, separator("music_ilrma", "method.sources=2"))
    assert snr(projection, result.sources.sum(axis=0)) > 50
    assert snr(audio[1], projection) < 30


def test_more_sources_than_channels_are_refused_by_demixing():
    with pytest.raises(chime_bss.InputError, match="more sources"):
        chime_bss.separate(FIVE[:2], RATE, separator("music_iva", "method.sources=3"))


def test_the_blind_choice_is_the_better_cluster():
    def quality(pick):
        recipe = chime_bss.load_recipe("6ch_ilrma_cluster", [f"method.clustering.pick={pick}"])
        return snr(EXAMPLE.clean, chime_bss.enhance(EXAMPLE.noisy, RATE, recipe).audio)

    worse, better = sorted([quality(1), quality(2)])
    assert quality("blind") == better > worse


def test_a_tolerance_stops_early():
    recipe = quick("6ch_mnmf_div", "method.iterations=100", "method.tolerance=0.01")
    assert 10 < chime_bss.enhance(EXAMPLE.noisy, RATE, recipe).report.iterations < 100


def test_dereverberation_removes_a_late_echo():
    echo = EXAMPLE.noisy + 0.5 * np.pad(EXAMPLE.noisy, ((0, 0), (1024, 0)))[:, :-1024]
    plain, dry = (
        chime_bss.enhance(echo, RATE, chime_bss.load_recipe("6ch_cgmm_mvdr", keys)).audio
        for keys in ([], ["wpe.taps=3"])
    )
    assert snr(EXAMPLE.clean, dry) > snr(EXAMPLE.clean, plain) + 1


@pytest.mark.parametrize(
    ("audio", "message"),
    [(FIVE.T, "transpose"), (FIVE[0], "shape"), (FIVE * np.nan, "NaN"), (FIVE * 1j, "real")],
)
def test_wrong_arrays_are_refused(audio, message):
    with pytest.raises(chime_bss.InputError, match=message):
        chime_bss.enhance(audio, RATE, "array")


def _enhance():
    return chime_bss.enhance(FIVE, RATE, quick("array")).audio


def test_it_prints_nothing_and_works_in_a_forked_worker(capfd):
    before, here = FIVE.copy(), _enhance()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(_enhance).get(60), here)
    assert np.array_equal(before, FIVE)
    assert capfd.readouterr() == ("", "")
