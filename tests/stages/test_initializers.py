"""The starts, from a mask that is known to be right."""

from itertools import pairwise

import numpy as np
import pytest

from chime_bss.kernels.spectrum import Spectrum
from chime_bss.stages.clustering import cluster, correlations
from chime_bss.stages.covariance import speech_covariance
from chime_bss.stages.initializers import INITIALIZERS
from chime_bss.stages.initializers.covariances import regions
from chime_bss.stages.scene import Scene
from tests.kernels.support import assert_close, gaussian

FREQUENCIES = np.linspace(0, 8000, 129)
STEERING = np.exp(-2j * np.pi * np.outer(FREQUENCIES, [0, 2e-4, -3.1e-4, 0.5e-4]))


@pytest.fixture
def scene():
    rng = np.random.default_rng(0)
    mask = np.tile(np.arange(600) % 20 < 10, (129, 1)).astype(np.float32)
    x = STEERING[..., None] * gaussian(rng, 129, 1, 600) * mask[:, None]
    spectrum = Spectrum.of(x + 0.3 * gaussian(rng, 129, 4, 600))
    return Scene(spectrum, FREQUENCIES, 62.5, rng, lambda _: mask, None)


def likeness(vectors):
    return abs(np.vecdot(vectors, STEERING)) / np.linalg.norm(vectors, axis=1) / 2


def test_the_speech_covariance_is_equation_5(scene):
    x, noise = scene.spectrum.array(), 1 - scene.mask
    products = np.einsum("imj,inj->imnj", x, x.conj())
    weighted = (products * noise[:, None, None]).sum(axis=3) / noise.sum(axis=1)[:, None, None]
    assert_close(speech_covariance(scene.spectrum, scene.mask), products.mean(axis=3) - weighted)


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("full_rank", {}),
        ("rank1", {}),
        ("division", {"divisions": 6, "gamma": 0.75}),
        ("direct_path", {"crossover": 1000}),
    ],
)
def test_a_covariance_is_definite_and_points_at_the_talker(scene, name, keys):
    values, vectors = np.linalg.eigh(INITIALIZERS[name](scene, scene.spectrum, **keys).covariance)
    assert values.min() > 0
    assert likeness(vectors[..., -1]).min() > 0.97


@pytest.mark.parametrize(
    ("name", "keys", "copies"), [("steering", {}, 1), ("inflated", {"extra": 2, "noise": 0.1}, 3)]
)
def test_a_mixing_matrix_is_regular_and_begins_with_the_talker(scene, name, keys, copies):
    start = INITIALIZERS[name](scene, scene.spectrum, **keys)
    assert start.speech_outputs == copies
    assert (np.linalg.matrix_rank(start.mixing, rtol=1e-6) == 4).all()
    assert min(likeness(start.mixing[..., column]).min() for column in range(copies)) > 0.95


def test_regions_cover_the_utterance_and_overlap_by_gamma():
    parts = regions(900, 6, 0.75)
    assert (parts[0], parts[-1].stop) == (slice(0, 400), 900)
    assert {one.stop - other.start for one, other in pairwise(parts)} == {300}


def test_the_correlation_is_equation_7():
    power = np.random.default_rng(0).random((5, 3, 40))
    expected = np.zeros((3, 3))
    for a, b in np.ndindex(3, 3):
        expected[a, b] = max(
            sum(power[:, a, j] @ power[:, b, j + lag] for j in range(40) if 0 <= j + lag < 40)
            for lag in range(-2, 3)
        )
    assert_close(correlations(power, 2, normalise=False), expected / power.max() ** 2)


def test_outputs_that_swell_together_are_joined_however_loud():
    envelopes = np.random.default_rng(0).gamma(0.3, size=(5, 2, 200))
    power = envelopes[:, [0, 1, 1, 0]] * np.array([1000, 1, 1, 0.001])[:, None]
    assert cluster(power, [[0], [1], [2], [3]], 2, 2, normalise=True) == [[0, 3], [1, 2]]
