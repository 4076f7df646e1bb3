"""The beamformers, on covariances for which the answer is known."""

import numpy as np
import pytest
import scipy.linalg

from chime_bss.kernels.spectrum import Spectrum
from chime_bss.stages import filters
from tests.kernels.support import assert_close, covariances, gaussian
from tests.kernels.twins import hermitian

RNG = np.random.default_rng(0)
STEERING, NOISE, SPEECH = gaussian(RNG, 9, 4, 1), covariances(RNG, 9, 4), covariances(RNG, 9, 4)
RANK_ONE = STEERING @ hermitian(STEERING)


def test_mvdr_is_the_distortionless_filter_of_least_noise():
    w = np.linalg.inv(NOISE) @ STEERING
    expected = STEERING @ hermitian(w) / (hermitian(STEERING) @ w)
    assert_close(filters.mvdr(RANK_ONE, NOISE), expected, 1e-6)


def test_the_rank1_wiener_filter_is_the_wiener_filter_of_rank1_speech():
    expected = RANK_ONE @ np.linalg.inv(RANK_ONE + NOISE)
    assert_close(filters.rank1_wiener(RANK_ONE, NOISE), expected, 1e-6)


def test_gev_is_the_normalised_top_eigenvector_in_the_phase_of_the_reference():
    for rows, speech, noise in zip(filters.gev(SPEECH, NOISE), SPEECH, NOISE, strict=True):
        w = scipy.linalg.eigh(speech, noise)[1][:, -1]
        w = w * np.sqrt(w.conj() @ noise @ noise @ w / 4) / (w.conj() @ noise @ w)
        response = w.conj() @ speech[:, 2]
        assert rows[2] == pytest.approx(w.conj() * abs(response) / response, rel=1e-5)


def test_the_best_reference_is_where_the_least_noise_comes_through():
    rng, mask = np.random.default_rng(0), np.tile(np.arange(400) < 200, (9, 1)).astype(np.float32)
    # The third microphone hears most of the speech in the bins that have the least noise.
    gains = np.ones((9, 3, 1))
    gains[:4, 2], gains[4:, 2] = 3, 0.3
    noise = gaussian(rng, 9, 3, 400) * np.where(np.arange(9) < 4, 0.1, 1)[:, None, None]
    x = gains * gaussian(rng, 9, 1, 400) * mask[:, None] + noise
    assert filters.best_reference(Spectrum.of(x), mask) == 2
