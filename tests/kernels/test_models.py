"""Each compiled model beside its literal twin, from the same start."""

import numpy as np
import pytest
from ssspy.bss.ilrma import GaussILRMA
from ssspy.bss.iva import AuxLaplaceIVA

from chime_bss.kernels.basis import Basis
from chime_bss.kernels.factors import Factors
from chime_bss.stages import masks
from chime_bss.stages.methods import mnmf
from chime_bss.stages.methods.fastmnmf2 import FastMnmf2
from chime_bss.stages.methods.ilrma import Ilrma
from chime_bss.stages.methods.iva import Iva
from tests.kernels import twins
from tests.kernels.support import assert_close, covariances, gaussian, mixture

STEPS = 4


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def make_mnmf(rng, kind, channels, sources, alpha=0, mu=0, **size):
    spectrum, x = mixture(rng, channels, **size)
    bins, _, frames = x.shape
    factors = Factors.random((bins, sources, frames), 7, True, rng)
    h = covariances(rng, bins, sources, channels)
    twin = twins.Mnmf(x, twins.Nmf(factors, frames), h, alpha, mu, mnmf.LOADING)
    return kind(factors, spectrum, h, alpha, mu), twin


def make_basis(rng, channels, **options):
    spectrum, x = mixture(rng, channels)
    w = np.eye(channels) + 0.1 * gaussian(rng, len(x), channels, channels)
    return Basis.of(spectrum, (w, np.linalg.inv(w)), **options), x, w


def make_ilrma(rng, channels, shared):
    basis, x, w = make_basis(rng, channels)
    factors = Factors.random(x.shape, 4, shared, rng)
    return Ilrma(factors, basis), twins.Ilrma(x, twins.Nmf(factors, x.shape[2]), w)


def make_fastmnmf2(rng, channels, sources):
    basis, x, w = make_basis(rng, channels)
    bins, _, frames = x.shape
    factors = Factors.random((bins, sources, frames), 5, False, rng)
    d = rng.uniform(0.1, 1, (sources, channels))
    twin = twins.FastMnmf2(x, twins.Nmf(factors, frames), w, d)
    return FastMnmf2(factors, basis, np.tile(d, (bins, 1, 1))), twin


def make_iva(rng, channels):
    basis, x, w = make_basis(rng, channels, level_bins=False)
    return Iva(basis), twins.Iva(x, w)


def assert_twins(model, twin):
    for _ in range(STEPS):
        model.step()
        twin.step()
        assert model.cost() == pytest.approx(twin.cost(), abs=2e-4 * twin.x.size)
    bins, channels, frames = twin.x.shape
    ours = twins.Nmf(model.factors, frames)
    for name in "tvz":
        assert_close(getattr(ours, name), getattr(twin.nmf, name))
    expected = twin.images()
    for channel in (0, channels - 1):
        images = model.images(np.tile(np.eye(channels)[channel], (bins, 1))).array()
        assert_close(images, expected[:, :, channel])
        assert_close(images.sum(axis=1), twin.x[:, channel])


MNMF = [
    *((mnmf.TwoSourceMnmf, channels, 2) for channels in (2, 5, 16)),
    *((mnmf.Mnmf, channels, sources) for channels, sources in ((2, 3), (5, 2), (5, 3), (16, 4))),
]


@pytest.mark.parametrize(("kind", "channels", "sources"), MNMF)
def test_mnmf(rng, kind, channels, sources):
    assert_twins(*make_mnmf(rng, kind, channels, sources))


@pytest.mark.parametrize(("kind", "sources"), [(mnmf.TwoSourceMnmf, 2), (mnmf.Mnmf, 3)])
@pytest.mark.parametrize("channels", [2, 5])
def test_mnmf_with_relaxation(rng, kind, channels, sources):
    model, twin = make_mnmf(rng, kind, channels, sources, alpha=0.95, mu=0.5)
    assert_twins(model, twin)
    assert 0.05 < np.mean(twin.relaxed) < 0.95


@pytest.mark.parametrize(("kind", "sources"), [(mnmf.TwoSourceMnmf, 2), (mnmf.Mnmf, 3)])
def test_mnmf_across_several_tiles(rng, kind, sources):
    model, twin = make_mnmf(rng, kind, 2, sources, bins=45, frames=1100)
    assert model.factors.height < 45
    assert model.factors.width < 1100
    assert_twins(model, twin)


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("channels", [2, 5])
def test_ilrma(rng, channels, shared):
    assert_twins(*make_ilrma(rng, channels, shared))


@pytest.mark.parametrize(("channels", "sources"), [(2, 4), (5, 2), (5, 3)])
def test_fastmnmf2(rng, channels, sources):
    assert_twins(*make_fastmnmf2(rng, channels, sources))


@pytest.mark.parametrize("channels", [2, 5])
def test_iva(rng, channels):
    model, twin = make_iva(rng, channels)
    for _ in range(STEPS):
        model.step()
        twin.step()
        assert model.cost() == pytest.approx(twin.cost(), rel=1e-4)
    assert_close(model.basis.outputs.array(), twin.w @ twin.x)


@pytest.mark.parametrize("channels", [2, 5])
def test_mixture_masks(rng, channels):
    spectrum, x = mixture(rng, channels)
    guess = rng.uniform(0.1, 0.9, x.shape[::2])
    expected, likelihoods = twins.mixture_masks(x, guess, STEPS)
    assert_close(masks.estimate_mask(spectrum, guess, STEPS), expected)
    assert (np.diff(likelihoods) > 0).all()


def assert_falling(model, updates, rounds=15):
    costs = [model.cost()]
    for update in updates * rounds:
        getattr(model, update)()
        costs.append(model.cost())
    assert np.diff(costs).max() < 1e-6 * np.abs(costs).max()
    assert costs[-1] < costs[0]


@pytest.mark.parametrize("channels", [2, 5])
class TestNoUpdateRaisesTheCost:
    @pytest.mark.parametrize(("kind", "sources"), [(mnmf.TwoSourceMnmf, 2), (mnmf.Mnmf, 3)])
    def test_mnmf(self, rng, kind, channels, sources):
        """The return to tr H = 1 may raise it, so the twin shows the update without that."""
        model, twin = make_mnmf(rng, kind, channels, sources, alpha=0.95, mu=0.5)
        for _ in range(10):
            assert_falling(model, ["update_factors"], rounds=1)
            twin.nmf.update(twin.weights)
            assert_falling(twin, ["update_spatial"], rounds=1)
            twin.normalise()
            model.update_spatial()
            assert model.cost() == pytest.approx(twin.cost(), abs=2e-4 * twin.x.size)

    @pytest.mark.parametrize("shared", [True, False])
    def test_ilrma(self, rng, channels, shared):
        assert_falling(make_ilrma(rng, channels, shared)[0], ["update_factors", "update_demixing"])

    def test_fastmnmf2(self, rng, channels):
        model, _ = make_fastmnmf2(rng, channels, 3)
        assert_falling(model, ["update_factors", "update_gains", "update_demixing"])

    def test_iva(self, rng, channels):
        assert_falling(make_iva(rng, channels)[0], ["step"])


def assert_equal_up_to_scale(model, peer, twin, **start):
    for _ in range(10):
        model.step()
    theirs = peer(twin.x.swapaxes(0, 1), n_iter=10, demix_filter=twin.w, **start).swapaxes(0, 1)
    ours = model.basis.outputs.array()
    assert_close(ours * (np.vecdot(ours, theirs) / np.vecdot(ours, ours))[..., None], theirs)


@pytest.mark.parametrize("channels", [2, 5])
def test_ilrma_agrees_with_ssspy(rng, channels):
    model, twin = make_ilrma(rng, channels, shared=False)
    start = {"basis": twin.nmf.t, "activation": twin.nmf.v}
    assert_equal_up_to_scale(model, GaussILRMA(n_basis=4), twin, **start)


@pytest.mark.parametrize("channels", [2, 5])
def test_iva_agrees_with_ssspy(rng, channels):
    model, twin = make_iva(rng, channels)
    assert_equal_up_to_scale(model, AuxLaplaceIVA(), twin)
