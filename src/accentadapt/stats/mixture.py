"""A mixture of Student t distributions, fitted to a sampler's walkers so that it can propose their moves."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from accentadapt.arrays import Array

_DF = 14.0


@dataclass(frozen=True, eq=False)
class Mixture:
    log_weights: Array
    means: Array
    roots: Array

    @classmethod
    def standard(cls, size: int) -> Self:
        return cls(np.zeros(1), np.zeros((1, size)), np.eye(size)[None])

    def refitted(
        self, x: Array, components: int, rng: np.random.Generator, weights: Array | float = 1.0, rounds: int = 4
    ) -> Self:
        """By expectation-maximization, after splitting the largest components until there are enough.

        `weights` say how many independent points each of `x` is worth.
        """
        mixture = self
        d = x.shape[1]
        while len(mixture.means) < components:
            mixture = mixture._split(rng)
        centred = x - x.mean(axis=0)
        products = (centred[:, :, None] * centred[:, None, :]).reshape(len(x), -1)
        for _ in range(rounds):
            shares = mixture.locate(x)[1] * weights
            totals = shares.sum(axis=1)
            kept = totals >= min(2 * d, totals.max())
            shares = shares[kept]
            roots = mixture.roots[kept]
            n = totals[kept, None, None]
            means = shares @ centred / n[:, 0]
            scatter = (shares @ products).reshape(-1, d, d) - n * means[:, :, None] * means[:, None, :]
            # Some of its earlier spread keeps a component from collapsing onto walkers that are stuck.
            spreads = (scatter + 2 * d * roots @ roots.swapaxes(1, 2)) / (n + 1.5 * d)
            mixture = type(self)(np.log(n.ravel() / n.sum()), means + x.mean(axis=0), np.linalg.cholesky(spreads))
        return mixture

    def with_tails(self, share: float, width: float) -> Self:
        """With a `share` of each component given to a twin that is `width` times as wide."""
        log_weights = np.concatenate([self.log_weights + np.log1p(-share), self.log_weights + np.log(share)])
        return type(self)(log_weights, np.tile(self.means, (2, 1)), np.concatenate([self.roots, width * self.roots]))

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        k = rng.choice(len(self.means), count, p=np.exp(self.log_weights))
        noise = np.einsum("nab,nb->na", self.roots[k], rng.standard_normal((count, self.means.shape[1])))
        return self.means[k] + noise * np.sqrt(_DF / rng.chisquare(_DF, count))[:, None]

    def log_density(self, x: Array) -> Array:
        """Up to a constant that is the same for all mixtures."""
        return self.locate(x)[0]

    def _split(self, rng: np.random.Generator) -> Self:
        k = int(np.argmax(self.log_weights))
        apart = self.roots[k] @ rng.normal(size=self.means.shape[1]) * 0.6 / np.sqrt(self.means.shape[1])
        twin = np.append(np.arange(len(self.means)), k)
        log_weights = self.log_weights[twin]
        means = self.means[twin]
        log_weights[[k, -1]] -= np.log(2)
        means[[k, -1]] += [apart, -apart]
        return type(self)(log_weights, means, self.roots[twin])

    @cached_property
    def _whitening(self) -> tuple[Array, Array, Array]:
        inverses = np.linalg.inv(self.roots)
        constants = self.log_weights + np.log(np.diagonal(inverses, axis1=1, axis2=2)).sum(axis=1)
        return inverses, inverses @ self.means[..., None], constants[:, None]

    def locate(self, x: Array) -> tuple[Array, Array, Array]:
        """For points (n, d): log density up to a constant, each component's share (K, n), and their distances²."""
        inverses, offsets, constants = self._whitening
        z = (inverses.reshape(-1, x.shape[1]) @ x.T).reshape(len(inverses), -1, len(x))
        z -= offsets
        squared = np.einsum("kdn,kdn->kn", z, z)
        scores = constants - (_DF + x.shape[1]) / 2 * np.log(_DF + squared)
        top = scores.max(axis=0)
        shares = np.exp(scores - top)
        total = shares.sum(axis=0)
        return top + np.log(total), shares / total, squared

    def propose(self, x: Array, memory: Array, random: Any) -> tuple[Array, Array]:
        """Moves that leave the mixture unchanged, and their Hastings factors.

        A walker with a `memory` of 0 is drawn afresh. Any other takes a Crank-Nicolson step within a component.
        """
        n, d = x.shape
        here, shares, squared = self.locate(x)
        fresh = memory == 0
        shares = np.where(fresh, np.exp(self.log_weights)[:, None], shares)
        k = np.minimum((np.cumsum(shares, axis=0) < random.random(n)).sum(axis=0), len(shares) - 1)
        spread = np.where(fresh, _DF, _DF + squared[k, np.arange(n)]) / random.chisquare(_DF + d * ~fresh)
        noise = np.einsum("nab,nb->na", self.roots[k], random.standard_normal((n, d)))
        moved = (
            self.means[k] + memory[:, None] * (x - self.means[k]) + np.sqrt(spread * (1 - memory**2))[:, None] * noise
        )
        return moved, here - self.locate(moved)[0]
