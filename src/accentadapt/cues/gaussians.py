"""Categories as multivariate Gaussians, and their estimation from talkers' tokens."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from accentadapt.arrays import Array, group_sums
from accentadapt.cues.tokens import Tokens
from accentadapt.errors import InputError, counted, listing, quoted


@dataclass(frozen=True, eq=False)
class Gaussians:
    """J categories over D cues: `means` (..., J, D) and `covariances` (..., J, D, D)."""

    cues: tuple[str, ...]
    categories: tuple[str, ...]
    means: Array
    covariances: Array

    @classmethod
    def estimate(cls, tokens: Tokens) -> "Gaussians":
        """Each talker's mean and covariance (n − 1), averaged over talkers with equal weight.

        Talkers with too few tokens for a covariance of their own share a pooled one. Each of them is centred
        on their own mean, except that those with a single token are centred on the mean of all such tokens.
        """
        tokens = tokens.labelled()
        categories = tokens.category.present()
        if not categories:
            raise InputError('no token has both a "category" and a value for every cue.')
        return cls.of_talkers(
            tokens.cues, categories, tokens.values, tokens.category.among(categories), tokens.talker.codes
        )

    @classmethod
    def of_talkers(
        cls, cues: tuple[str, ...], categories: tuple[str, ...], x: Array, label: Array, talker: Array
    ) -> "Gaussians":
        """The same, from each token's position among the categories and among the talkers."""
        J = len(categories)
        D = len(cues)
        T = talker.max() + 1
        cell = label * T + talker
        n = np.bincount(cell, minlength=J * T).reshape(J, T)
        centres = group_sums(cell, x, J * T).reshape(J, T, D) / np.maximum(n, 1)[..., None]
        means = centres.sum(axis=1) / (n > 0).sum(axis=1)[:, None]

        own = n > D
        single = n == 1
        pooled = (n > 1) & ~own
        singles = single.sum(axis=1)
        if singles.any():
            shared = (centres * single[..., None]).sum(axis=1) / np.maximum(singles, 1)[:, None]
            centres = np.where(single[..., None], shared[:, None], centres)
        pool_df = ((n - 1) * pooled).sum(axis=1) + np.maximum(singles - 1, 0)
        pool_talkers = pooled.sum(axis=1) + singles * (singles > 1)
        for j in np.flatnonzero(~own.any(axis=1) & (pool_df < D)):
            raise InputError(
                f"category {quoted(categories[j])} has {counted(n[j].sum(), 'token')} from "
                f"{counted((n[j] > 0).sum(), 'talker')}, too few for a covariance over {counted(D, 'cue')}. "
                f"It needs at least {D - pool_df[j]} more, or fewer cues."
            )
        weights = np.where(own, 1 / np.maximum(n - 1, 1), (pool_talkers / np.maximum(pool_df, 1))[:, None])
        weights /= (own.sum(axis=1) + pool_talkers)[:, None]
        scaled = x - centres.reshape(-1, D).take(cell, axis=0)
        scaled *= np.sqrt(weights).take(cell)[:, None]
        in_order = scaled.take(np.argsort(label.astype(np.int16), kind="stable"), axis=0)
        by_category = np.split(in_order, np.cumsum(n.sum(axis=1))[:-1])
        covariances = np.stack([rows.T @ rows for rows in by_category])
        check_spread(cues, [f"category {quoted(c)}" for c in categories], means, covariances)
        return cls(cues, categories, means, covariances)

    @classmethod
    def stated(cls, categories: Mapping[str, Mapping[str, Any]], cues: Sequence[str]) -> "Gaussians":
        """From each category's `mean` and `covariance`."""
        names = tuple(sorted(categories))
        D = len(cues)
        means = np.empty((len(names), D))
        covariances = np.empty((len(names), D, D))
        for j, name in enumerate(names):
            try:
                means[j] = np.reshape(categories[name]["mean"], D)
                covariances[j] = S = np.reshape(categories[name]["covariance"], (D, D))
                valid = np.isfinite(means[j]).all() and np.allclose(S, S.T, atol=0)
                valid = valid and np.isfinite(np.linalg.cholesky(S)).all()
            except (KeyError, TypeError, ValueError):
                valid = False
            if not valid:
                raise InputError(
                    f"category {quoted(name)} needs a mean of {counted(D, 'number')} and a symmetric, "
                    f"positive definite {D} × {D} covariance, in the order {listing(cues)}."
                )
        return cls(tuple(cues), names, means, covariances)

    def blended(self, other: "Gaussians", share: Any) -> "Gaussians":
        """Each category that `other` has becomes the Gaussian of a mixture, `share` of which is `other`'s."""
        if unknown := set(other.categories) - set(self.categories):
            raise InputError(f"the familiar tokens have the category {listing(unknown)}, which the prior lacks.")
        position = np.array([other.categories.index(c) if c in other.categories else -1 for c in self.categories])
        f = (np.asarray(share)[..., None] * (position >= 0))[..., None]
        shift = other.means[position] - self.means
        more = other.covariances[position] - self.covariances
        spread = f[..., None] * (more + ((1 - f) * shift)[..., :, None] * shift[..., None, :])
        return replace(self, means=self.means + f * shift, covariances=self.covariances + spread)

    @property
    def within(self) -> Array:
        """The covariance within categories, on average."""
        return self.covariances.mean(axis=-3)


def check_spread(cues: Sequence[str], groups: Sequence[str], means: Array, covariances: Array) -> None:
    """Refuse a constant or collinear cue in any group, whatever the cues' units."""
    sd = np.sqrt(np.diagonal(covariances, axis1=1, axis2=2))
    for j, d in np.argwhere(sd <= 1e-10 * np.abs(means)):
        raise InputError(f"cue {quoted(cues[d])} is constant in {groups[j]}. Leave it out of the cues.")
    correlations = covariances / sd[:, :, None] / sd[:, None, :]
    # The least eigenvalue is over a third of the determinant, which is far quicker to get.
    doubtful = np.flatnonzero(np.linalg.det(correlations) < 3e-10)
    for j in doubtful[np.linalg.eigvalsh(correlations[doubtful])[:, 0] < 1e-10].tolist():
        loadings = np.abs(np.linalg.eigh(correlations[j])[1][:, 0])
        raise InputError(
            f"the cues {listing(np.array(cues)[loadings > 1e-3])} are collinear in {groups[j]}: one follows "
            "from the others. Leave one out, or add tokens that differ."
        )


def distances(x: Array, means: Array, covariances: Array) -> tuple[Array, Array]:
    """Squared Mahalanobis distances (..., J, n) of tokens x (..., n, D), and log √det (..., J, 1)."""
    D = x.shape[-1]
    if covariances.size > 20 * D**4:
        return _distances_by_entry(x, means, covariances)
    factor = np.linalg.cholesky(covariances)
    whiten = np.linalg.inv(factor)
    half_log_det = np.log(np.diagonal(factor, axis1=-2, axis2=-1)).sum(axis=-1, keepdims=True)
    if x.ndim == 2 and len(x) > 50 and covariances.size > 4 * D**3:
        return _as_polynomials(x, means, whiten), half_log_det
    z = whiten @ np.swapaxes(x, -1, -2)[..., None, :, :] - whiten @ means[..., None]
    return np.einsum("...dn,...dn->...n", z, z), half_log_det


def _distances_by_entry(x: Array, means: Array, covariances: Array) -> tuple[Array, Array]:
    """LAPACK is slow on thousands of tiny matrices, so factor and solve them all together, one entry at a time."""
    D = x.shape[-1]
    factor: dict[tuple[int, int], Array] = {}
    for i in range(D):
        for k in range(i + 1):
            entry = covariances[..., i, k]
            for m in range(k):
                entry = entry - factor[i, m] * factor[k, m]
            factor[i, k] = np.sqrt(entry) if k == i else entry / factor[k, k]
    half_log_det = np.log(reduce(np.multiply, (factor[i, i] for i in range(D))))[..., None]
    if x.ndim == 2 and len(x) > 1:
        return _shared_tokens(x, means, factor), half_log_det
    z: list[Array] = []
    for i in range(D):
        left = x[..., None, :, i] - means[..., i, None]
        for k in range(i):
            left = left - factor[i, k][..., None] * z[k]
        z.append(left / factor[i, i][..., None])
    return reduce(np.add, (own * own for own in z)), half_log_det


def _shared_tokens(x: Array, means: Array, factor: Mapping[tuple[int, int], Array]) -> Array:
    """All the listeners hear the same tokens, so one matrix product serves them."""
    D = x.shape[-1]
    # The inverse of the Cholesky factor, and beside it its product with the mean.
    whiten = np.zeros((D, D + 1, *np.broadcast_shapes(means.shape[:-1], factor[0, 0].shape)))
    for i in range(D):
        whiten[i, i] = 1
        whiten[i, D] = -means[..., i]
        for k in range(i):
            whiten[i] -= factor[i, k] * whiten[k]
        whiten[i] /= factor[i, i]
    z = whiten.reshape(D, D + 1, -1).swapaxes(1, 2) @ np.vstack([x.T, np.ones(len(x))])
    z = z.reshape(D, *whiten.shape[2:], len(x))
    return np.einsum("d...,d...->...", z, z)


def _as_polynomials(x: Array, means: Array, whiten: Array) -> Array:
    """A squared distance is a quadratic in the cues. With many categories and cues, that form is the least work."""
    D = x.shape[-1]
    # Digits are lost with the square of the distance from the origin, so it is put among the categories.
    origin = np.median(means.reshape(-1, D), axis=0)
    offsets = whiten @ (origin - means)[..., None]
    affine = np.concatenate([np.broadcast_to(whiten, (*offsets.shape[:-1], D)), offsets], axis=-1)
    form = np.swapaxes(affine, -1, -2) @ affine
    first, second = np.triu_indices(D + 1)
    coefficients = form[..., first, second] * np.where(first == second, 1, 2)
    cues = np.vstack([(x - origin).T, np.ones(len(x))])
    squared = coefficients.reshape(-1, len(first)) @ (cues[first] * cues[second])
    return np.abs(squared, out=squared).reshape(*form.shape[:-2], len(x))
