import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import resample_poly

from chime_bss.pipeline.blocks import join, merge_reports, spans
from chime_bss.pipeline.results import Enhanced, Report
from chime_bss.recipe.schema import Blocks, Recipe

SHORT_BLOCKS = Blocks(seconds=4, overlap=0.5)
RATES = st.sampled_from([8000, 11025, 16000, 16001, 44100, 48000])


def joined(cuts, blocks, rate, new_rate):
    results = (Enhanced(block, new_rate, Report([1], 1)) for block in blocks)
    return np.concatenate(list(join(cuts, results, rate)))


@pytest.mark.parametrize("samples", [0, 1, 30 * 16000])
def test_short_audio_is_one_block(samples):
    audio = np.ones(samples, np.float32)
    assert spans(samples, 16000, Recipe()) == [(0, samples)]
    assert np.array_equal(joined([(0, samples)], [audio], 16000, 16000), audio)


@settings(derandomize=True, deadline=None, database=None)
@given(st.floats(0, 60), RATES, RATES, st.floats(4, 12), st.floats(1e-6, 0.25))
def test_blocks_tile_the_resampled_length(duration, rate, new_rate, seconds, share):
    recipe = Recipe(rate=new_rate, blocks=Blocks(seconds=seconds, overlap=share * seconds))
    samples = int(duration * rate)
    cuts = spans(samples, rate, recipe)
    lengths = [stop - start for start, stop in cuts]
    assert (cuts[0][0], cuts[-1][1]) == (0, samples)
    assert max(lengths) <= seconds * rate
    assert max(lengths) - min(lengths) <= 2 * rate // math.gcd(rate, new_rate)
    assert all(a[0] < b[0] < a[1] < b[1] for a, b in pairwise(cuts))
    blocks = [np.ones(-(-length * new_rate // rate), np.float32) for length in lengths]
    assert np.array_equal(
        joined(cuts, blocks, rate, new_rate), np.ones(-(-samples * new_rate // rate))
    )


def test_identical_blocks_join_exactly():
    audio = np.random.default_rng(0).standard_normal(200_001, np.float32)
    cuts = spans(len(audio), 16000, Recipe(blocks=SHORT_BLOCKS))
    output = joined(cuts, [audio[start:stop] for start, stop in cuts], 16000, 16000)
    assert len(cuts) == 4
    assert output.tobytes() == audio.tobytes()


def test_resampling_by_block_equals_resampling_the_whole():
    audio = np.random.default_rng(0).standard_normal(500_003, np.float32)
    cuts = spans(len(audio), 44100, Recipe(rate=16000, blocks=SHORT_BLOCKS))
    blocks = [resample_poly(audio[start:stop], 16000, 44100) for start, stop in cuts]
    whole = resample_poly(audio, 16000, 44100)
    np.testing.assert_allclose(joined(cuts, blocks, 44100, 16000), whole, atol=1e-5)


def test_blocks_that_disagree_meet_without_a_step():
    cuts = spans(100_000, 16000, Recipe(blocks=SHORT_BLOCKS))
    blocks = [np.full(stop - start, level, np.float32) for level, (start, stop) in enumerate(cuts)]
    output = joined(cuts, blocks, 16000, 16000)
    assert (output[0], output[-1]) == (0, 1)
    assert np.abs(np.diff(output)).max() < 2 / 8000


def test_join_streams():
    results = iter([Enhanced(np.ones(10, np.float32), 8000, Report([1], 1))] * 3)
    next(join([(0, 10), (8, 18), (16, 26)], results, 8000))
    assert len(list(results)) == 2


def test_reports_merge():
    usual = Report([1, 5], 5, missing=[6], iterations=9, speech=[2], warnings=["a"])
    odd = Report([1], 1, {5: "dead"}, [6], iterations=20, speech=[1], warnings=["a", "b"])
    assert merge_reports([odd]) == odd
    assert merge_reports([odd, usual, usual]) == Report(
        [1, 5], 5, {5: "dead in 1 of 3 blocks"}, [6], 20, [2], ["a", "b"]
    )
