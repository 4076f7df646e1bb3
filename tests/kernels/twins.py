"""The papers' equations, slow and literal: float64, explicit inverses, the microphones' basis.

x is (bins i, channels m, frames j); l counts sources and k bases.
"""

import numpy as np
from numpy.linalg import eig, inv, slogdet

from chime_bss.kernels.factors import POWER_FLOOR


def hermitian(matrices):
    return matrices.conj().swapaxes(-1, -2)


def trace(matrices):
    return np.trace(matrices, axis1=-2, axis2=-1).real


def outer_products(x):
    """X = x xᴴ, (i, j, m, m)."""
    return np.einsum("imj,inj->ijmn", x, x.conj())


class Nmf:
    """λ = Σ_k z t v. With one T and V for each source there is no Z."""

    def __init__(self, factors, frames):
        self.t = factors.bases.astype(float)
        self.v = factors.activations[..., :frames].astype(float)
        self.z = factors.shares.astype(float)
        self.shared = len(self.t) == 1

    def power(self):
        return np.einsum("lk,lik,lkj->ilj", self.z, self.t, self.v) + POWER_FLOOR

    def update(self, weights):
        """Eq. (4). `weights()` gives its two traces, each (i, l, j)."""

        def factor(subscripts, *others):
            above, below = (np.einsum(subscripts, weight, *others) for weight in weights())
            if self.shared and above.ndim == 3:
                above, below = above.sum(axis=0), below.sum(axis=0)
            return np.sqrt(above / below)

        self.t = self.t * factor("ilj,lk,lkj->lik", self.z, self.v)
        self.v = self.v * factor("ilj,lk,lik->lkj", self.z, self.t)
        if self.shared:
            self.z = self.z * factor("ilj,lik,lkj->lk", self.t, self.v)
            self.t, self.z = self.t * self.z.sum(axis=0), self.z / self.z.sum(axis=0)


class FullRank:
    """x has the covariance X̂ = Σ_l λ_l H_l. A subclass has `h`, (i, l, m, m)."""

    def __init__(self, x, nmf):
        self.x, self.nmf = x, nmf

    def inverse(self):
        return inv(np.einsum("ilj,ilmn->ijmn", self.nmf.power(), self.h))

    def weights(self):
        inverse = self.inverse()
        fit = inverse @ outer_products(self.x) @ inverse
        return [np.einsum("ijmn,ilnm->ilj", part, self.h).real for part in (fit, inverse)]

    def cost(self):
        inverse = self.inverse()
        return (trace(outer_products(self.x) @ inverse) - slogdet(inverse)[1]).sum()

    def images(self):
        """The multichannel Wiener filter, (i, l, m, j)."""
        solved = np.einsum("ijmn,inj->imj", self.inverse(), self.x)
        return np.einsum("ilj,ilmn,inj->ilmj", self.nmf.power(), self.h, solved)


class Mnmf(FullRank):
    def __init__(self, x, nmf, h, alpha=0, mu=0, loading=0):
        super().__init__(x, nmf)
        self.h, self.alpha, self.mu, self.loading = h, alpha, mu, loading
        self.relaxed = []

    def update_spatial(self):
        """Eqs. (2), (3) and (6)."""
        power, inverse, m = self.nmf.power(), self.inverse(), self.x.shape[1]
        fit = inverse @ outer_products(self.x) @ inverse
        a = np.einsum("ilj,ijmn->ilmn", power, inverse)
        b = self.h @ np.einsum("ilj,ijmn->ilmn", power, fit) @ self.h
        self.h = self.h.copy()
        for index in np.ndindex(a.shape[:2]):
            values, vectors = eig(np.block([[0 * a[index], -a[index]], [-b[index], 0 * a[index]]]))
            negative = values.real.argsort()[:m]
            new = vectors[m:, negative] @ inv(vectors[:m, negative])
            self.relaxed.append((values[negative[1]] / values[negative[0]]).real < self.mu)
            kept = self.alpha * self.relaxed[-1]
            self.h[index] = kept * self.h[index] + (1 - kept) * new

    def normalise(self):
        m = self.x.shape[1]
        self.h = self.h / trace(self.h)[..., None, None] + self.loading / m * np.eye(m)
        self.h /= 1 + self.loading

    def step(self):
        self.nmf.update(self.weights)
        self.update_spatial()
        self.normalise()


def project_iteratively(w, x, variances):
    """Each row wᴴ of W in turn: w = (W V)⁻¹ u, scaled so that wᴴ V w = 1."""
    w = w.copy()
    for m in range(x.shape[1]):
        v = (outer_products(x) / variances[:, m, :, None, None]).mean(axis=1)
        column = inv(w @ v)[:, :, [m]]
        w[:, [m]] = hermitian(column / np.sqrt(hermitian(column) @ v @ column))
    return w


class Ilrma(FullRank):
    """H_l = W⁻¹ diag(d_l) W⁻ᴴ, where d is the identity."""

    def __init__(self, x, nmf, w, d=None):
        super().__init__(x, nmf)
        self.w, self.d = w, np.eye(x.shape[1]) if d is None else d

    @property
    def h(self):
        return np.einsum("imk,lk,ink->ilmn", inv(self.w), self.d, inv(self.w).conj())

    def variances(self):
        return np.einsum("ilj,lm->imj", self.nmf.power(), self.d)

    def update_gains(self):
        pass

    def step(self):
        self.nmf.update(self.weights)
        self.update_gains()
        self.w = project_iteratively(self.w, self.x, self.variances())


class FastMnmf2(Ilrma):
    def update_gains(self):
        power, variances = self.nmf.power(), self.variances()
        above = np.einsum("ilj,imj->lm", power, abs(self.w @ self.x) ** 2 / variances**2)
        self.d = self.d * np.sqrt(above / np.einsum("ilj,imj->lm", power, 1 / variances))


class Iva:
    def __init__(self, x, w):
        self.x, self.w = x, w

    def norms(self):
        return np.linalg.norm(self.w @ self.x, axis=0, keepdims=True)

    def step(self):
        self.w = project_iteratively(self.w, self.x, self.norms())

    def cost(self):
        return 2 * self.norms().sum() - 2 * self.x.shape[2] * slogdet(self.w)[1].sum()


def mixture_masks(x, guess, iterations):
    """EM for x ~ N(0, σ R) in two classes. The masks and the log likelihood after each step."""
    bins, m, _ = x.shape
    products = outer_products(x)
    masks = np.stack([guess, 1 - guess], axis=1).astype(float)
    r, likelihoods = np.tile(np.eye(m), (bins, 2, 1, 1)), []

    def sigma():
        return np.einsum("ijmn,ilnm->ilj", products, inv(r)).real / m

    for _ in range(iterations):
        prior = masks.mean(axis=0)
        r = np.einsum("ilj,ijmn->ilmn", masks / sigma(), products)
        r /= masks.sum(axis=2)[..., None, None]
        covariances = sigma()[..., None, None] * r[:, :, None]
        exponent = trace(products[:, None] @ inv(covariances))
        density = prior * np.exp(-exponent) / np.linalg.det(np.pi * covariances).real
        masks = density / density.sum(axis=1, keepdims=True)
        likelihoods.append(np.log(density.sum(axis=1)).sum())
    return masks[:, 0], likelihoods
