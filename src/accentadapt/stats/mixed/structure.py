"""A model's matrices, rescaled for the optimizer, with the parameters of its random effects.

Each grouping factor's effects have the covariance T², relative to the residual variance, for a symmetric T.
Unlike a Cholesky factor, T has no bounds and no order, so a singular fit is an ordinary minimum.
"""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from accentadapt.arrays import Array
from accentadapt.errors import InputError, listing, quoted
from accentadapt.stats.formula.matrices import Grouping, Matrices
from accentadapt.stats.mixed.small import eigen, triangular_inverse

MAX_DENSE = 6000
_SMALLEST_SPARSE = 20_000


class Factor(NamedTuple):
    """`effects` and `parameters` locate the factor among all. Its z times `whitening` has orthonormal columns."""

    grouping: Grouping
    levels: int
    k: int
    effects: slice
    parameters: slice
    basis: Array
    whitening: Array


def by_blocks(blocks: Array, v: Array) -> Array:
    """A block-diagonal matrix (L, k, k) times a vector or a matrix."""
    levels, k, _ = blocks.shape
    if k == 1:
        return blocks[:, 0] * v if v.ndim == 2 else blocks[:, 0, 0] * v
    return (blocks @ v.reshape(levels, k, -1)).reshape(v.shape)


class CrossProducts(NamedTuple):
    """Z'WZ: the largest factor's blocks (L, k, k), that factor with the rest, and the rest."""

    blocks: Array
    between: Array
    rest: Array

    def times(self, v: Array) -> Array:
        n = len(self.between)
        own = by_blocks(self.blocks, v[:n])
        if n == len(v):
            return own
        return np.concatenate([own + self.between @ v[n:], self.between.T @ v[:n] + self.rest @ v[n:]])


class Structure:
    """Everything about a model that does not depend on the response. The largest factor comes first."""

    def __init__(self, matrices: Matrices) -> None:
        self.n, self.p = matrices.X.shape
        if self.p >= self.n:
            raise InputError(f"the model has {self.p} fixed effects for {self.n} rows. It needs more rows.")
        self.unscale = _whitening(matrices.X, matrices.names, "the fixed effects")
        self.X = matrices.X @ self.unscale
        self.factors: list[Factor] = []
        q = size = 0
        for grouping in sorted(matrices.groupings, key=lambda g: -len(g.levels) * len(g.effects)):
            L = len(grouping.levels)
            k = len(grouping.effects)
            basis = _basis(tuple(grouping.blocks))
            if L < 2:
                raise InputError(f"the grouping factor {quoted(grouping.name)} has only one level. Leave it out.")
            whitening = np.zeros((k, k))
            for end, width in zip(np.cumsum(grouping.blocks), grouping.blocks):
                part = slice(end - width, end)
                what = f"the effects by {quoted(grouping.name)}"
                whitening[part, part] = _whitening(grouping.z[:, part], grouping.effects[part], what)
            self.factors.append(
                Factor(grouping, L, k, slice(q, q + L * k), slice(size, size + len(basis)), basis, whitening)
            )
            q = q + L * k
            size = size + len(basis)
        self.q = q
        self.size = size
        self.first = self.factors[0].effects.stop
        # Each factor has one effect, as in most models, and so θ is just their SDs.
        self.scalar = size == len(self.factors)
        if (rest := q - self.first) > MAX_DENSE or self.first * rest > 2 * MAX_DENSE**2:
            raise InputError(
                f"the model has {self.first:,} random effects crossed with {rest:,}, which is over the limit. "
                "Use fewer slopes."
            )
        z = np.hstack([f.grouping.z @ f.whitening for f in self.factors])
        columns = np.hstack([f.effects.start + f.grouping.codes[:, None] * f.k + np.arange(f.k) for f in self.factors])
        self.Zt = _by_row(z, columns, q)
        self._z = z
        self._columns = columns

    @cached_property
    def Z(self) -> sparse.csr_array:
        return self.Zt.T

    @cached_property
    def _pairs_t(self) -> sparse.csr_array:
        return self._pairs.T

    @cached_property
    def _pairs(self) -> sparse.csc_array:
        """The matrix that turns the rows' weights into every entry of Z'WZ that is kept."""
        z = self._z
        columns = self._columns
        k = self.factors[0].k
        first = self.first
        rest = self.q - self.first
        a, b = np.array([(a, b) for a in range(z.shape[1]) for b in range(z.shape[1]) if a < k or b >= k]).T
        width = np.where(b < k, k, rest)
        start = np.where(b < k, b, first * k - first)
        places = columns[:, a] * width + start + columns[:, b] * (b >= k)
        return _by_row(z[:, a] * z[:, b], places, first * k + self.q * rest)

    def cross_products(self, weights: Array) -> CrossProducts:
        flat = self._pairs @ weights
        k = self.factors[0].k
        lower = flat[self.first * k :].reshape(self.q, self.q - self.first)
        return CrossProducts(flat[: self.first * k].reshape(-1, k, k), lower[: self.first], lower[self.first :])

    def compact(self, between: Array) -> Array | sparse.csr_array:
        """Z'WZ's part between the largest factor and the rest, as a sparse matrix if that is quicker.

        It is when factors are nested, or when each participant meets few of the items.
        """
        if between.size < _SMALLEST_SPARSE or len(self._met[0]) > between.size / 20:
            return between
        rows, columns = self._met
        starts = np.searchsorted(rows, np.arange(len(between) + 1))
        return sparse.csr_array((between[rows, columns], columns, starts), shape=between.shape)

    @cached_property
    def _met(self) -> tuple[Array, ...]:
        """The pairs of effects, one of the largest factor and one of another, that share a row."""
        sizes = abs(self._pairs) @ np.ones(self.n)
        return np.nonzero(sizes[self.first * self.factors[0].k :].reshape(self.q, -1)[: self.first])

    def quadratic_forms(self, matrix: CrossProducts) -> Array:
        """z'Mz for each row's z."""
        return self._pairs_t @ np.concatenate([matrix.blocks.ravel(), 2 * matrix.between.ravel(), matrix.rest.ravel()])

    def roots(self, theta: Array) -> list[Array]:
        if self.scalar:
            return list(theta.reshape(-1, 1, 1))
        return [(theta[f.parameters] @ f.basis.reshape(len(f.basis), -1)).reshape(f.k, f.k) for f in self.factors]

    def parameters(self, roots: list[Array]) -> Array:
        if self.scalar:
            return np.ravel(roots)
        return np.concatenate([f.basis.reshape(len(f.basis), -1) @ T.ravel() for f, T in zip(self.factors, roots)])

    def resolution(self, factor: Factor, weight: float) -> float:
        """About the standard error of one of the factor's effects, where a row has this weight."""
        return (factor.levels / self.n / weight) ** 0.5

    def scales(self, theta: Array, weight: float = 1.0) -> Array:
        """The size of a large step in each parameter."""
        if self.scalar:
            return np.maximum(np.abs(theta), [self.resolution(f, weight) for f in self.factors])
        sizes = [max(np.abs(theta[f.parameters]).max(), self.resolution(f, weight)) for f in self.factors]
        return np.repeat(sizes, [len(f.basis) for f in self.factors])

    def positive(self, theta: Array) -> Array:
        """The same covariances, from roots with no negative eigenvalue."""
        if self.scalar:
            return np.abs(theta)
        pairs = map(eigen, self.roots(theta))
        return self.parameters([(vectors * np.abs(values)) @ vectors.T for values, vectors in pairs])

    def singular(self, theta: Array, weight: float = 1.0) -> bool:
        """Whether some SD is so far below its standard error that the search would have taken it to zero."""
        smallest = theta if self.scalar else [eigen(T)[0][0] for T in self.roots(theta)]
        return any(sd < self.resolution(f, weight) / 100 for f, sd in zip(self.factors, smallest))


def _by_row(values: Array, places: Array, size: int) -> sparse.csc_array:
    starts = np.arange(len(values) + 1) * values.shape[1]
    return sparse.csc_array((values.ravel(), places.ravel(), starts), shape=(size, len(values)))


@cache
def _basis(blocks: tuple[int, ...]) -> Array:
    """An orthonormal basis of the symmetric, block-diagonal matrices."""
    block = np.repeat(range(len(blocks)), blocks)
    identity = np.eye(sum(blocks))
    cells = [np.outer(identity[a], identity[b]) for a, b in zip(*np.nonzero(np.tril(block[:, None] == block)))]
    return np.array([(cell + cell.T) / np.linalg.norm(cell + cell.T) for cell in cells])


def _whitening(columns: Array, names: list[str], what: str) -> Array:
    """The matrix that makes columns orthogonal, each with a mean square of 1. Refuses aliased columns."""
    if not names:
        return np.empty((0, 0))
    if names == ["(Intercept)"]:
        return np.ones((1, 1))
    if len(columns) < len(names):
        raise InputError(f"{what} are more than the rows.")
    triangle = np.triu(lapack.dgeqrf(columns)[0][: len(names)]) / len(columns) ** 0.5
    if (aliased := np.abs(np.diag(triangle)) <= 1e-7 * np.linalg.norm(triangle, axis=0)).any():
        raise InputError(
            f"{what} are rank deficient: {listing(np.array(names)[aliased][:1])} is constant or follows from other "
            "terms, as when a cell of the design is empty. Leave that term out."
        )
    return triangular_inverse(triangle.T).T
