"""A hierarchy of talkers over cues, which joins the two papers.

All J·D category means of a talker are Gaussian around the accent's, and the accent's around the overall ones. Each
deviation is an offset that the categories share plus a part for each. Everything is conjugate, so evidence passes
up the tree as a precision and a weighted mean, in cues that are whitened within categories.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from accentadapt.arrays import Array, group_sums
from accentadapt.cues.base import CueListener
from accentadapt.cues.prior import Prior
from accentadapt.cues.stream import STRANGER, Voice
from accentadapt.errors import InputError

# The overall means are as good as unknown before any talker is heard.
_VAGUE = 100.0


@dataclass(frozen=True, kw_only=True, eq=False)
class TalkerHierarchy(CueListener):
    """Predicts for a known talker, for a new talker of a heard accent, or for a new accent.

    It learns category means for each talker and accent, so tokens should have the columns `talker` and `accent`.
    """

    # Evidence is kept as an array [P | h] (..., JD, JD + 1): `_own` from each voice's tokens, and `_accents` from all
    # of an accent's talkers.
    knows_voices = True

    means: Array
    covariances: Array
    _root: Array = field(repr=False)
    _levels: tuple[Array, Array, Array] = field(repr=False)
    _precisions: Array = field(repr=False)
    _own: dict[Voice, tuple[Array, Array]] = field(repr=False)
    _accents: dict[str, Array] = field(repr=False)

    @classmethod
    def _start(cls, prior: Prior) -> dict[str, Any]:
        tokens = prior.require_tokens("the talker hierarchy")
        gaussians = prior.gaussians
        if prior.familiar is not None:
            raise InputError(
                "the talker hierarchy takes no familiarity. Put the familiar talkers in the prior, with their accent."
            )
        J, D = gaussians.means.shape
        root = np.linalg.cholesky(gaussians.within)
        whiten = np.linalg.inv(root)
        label = tokens.category.among(gaussians.categories)
        _, first, talker = np.unique(tokens.voices(), return_index=True, return_inverse=True)
        voices = [tokens.voice(row) for row in first]
        cell = talker * J + label
        n = np.bincount(cell, minlength=len(voices) * J).reshape(-1, J).astype(float)
        sums = group_sums(cell, (tokens.values - gaussians.means[label]) @ whiten.T, n.size).reshape(-1, J, D)
        within = whiten @ gaussians.covariances @ whiten.T
        names, accent = np.unique([name for _, name in voices], return_inverse=True)
        by_accent, by_talker = _spreads(n, sums, accent, within)
        precisions = np.linalg.inv(within)
        messages = _upward(_evidence(n, sums, precisions), by_talker)
        return {
            "means": gaussians.means,
            "covariances": gaussians.covariances,
            "_root": root,
            "_levels": (_VAGUE * (by_accent + by_talker + np.eye(J * D)), by_accent, by_talker),
            "_precisions": precisions,
            "_own": dict(zip(voices, zip(n, sums))),
            "_accents": {str(name): messages[accent == a].sum(axis=0) for a, name in enumerate(names)},
        }

    def _learn(self, x: Array, weights: Array, voice: Voice) -> Self:
        n, sums = self._tokens_of(voice)
        more = weights.sum(axis=-1)
        new = n + more, sums + (weights @ x - more[..., None] * self.means) @ np.linalg.inv(self._root).T
        return self._with_tokens(voice, new)

    def _faded(self, origin: Self, left: Array) -> Self:
        listener = self
        for voice, (n, sums) in self._own.items():
            first_n, first_sums = origin._tokens_of(voice)
            if n is not first_n:
                n = first_n + left[..., None] * (n - first_n)
                sums = first_sums + left[..., None, None] * (sums - first_sums)
                listener = listener._with_tokens(voice, (n, sums))
        return listener

    def _with_tokens(self, voice: Voice, new: tuple[Array, Array]) -> Self:
        """`new` has the counts and sums of all this voice's tokens."""
        old = self._tokens_of(voice)
        before, after = (_upward(_evidence(*own, self._precisions), self._levels[2]) for own in (old, new))
        accents = {**self._accents, voice[1]: self._accents.get(voice[1], 0) + after - before}
        return replace(self, _own={**self._own, voice: new}, _accents=accents)

    def gaussians(self, voice: Voice = STRANGER) -> tuple[Array, Array]:
        J, D = self.means.shape
        own = _evidence(*self._tokens_of(voice), self._precisions)
        others = sum((_upward(e, self._levels[1]) for name, e in self._accents.items() if name != voice[1]), 0 * own)
        fellows = self._accents[voice[1]] - _upward(own, self._levels[2]) if voice[1] in self._accents else 0 * own
        mean = np.zeros((J * D, 1))
        covariance = np.zeros((J * D, J * D))
        for spread, evidence in zip(self._levels, (others, fellows, own)):
            P = evidence[..., :-1]
            h = evidence[..., -1:]
            covariance = covariance + spread
            covariance = np.linalg.solve(np.eye(J * D) + covariance @ P, covariance)
            mean = mean + covariance @ (h - P @ mean)
        blocks = np.einsum("...jajb->...jab", covariance.reshape(*covariance.shape[:-2], J, D, J, D))
        means = self.means + mean.reshape(*mean.shape[:-2], J, D) @ self._root.T
        return means, self.covariances + self._root @ blocks @ self._root.T

    def _tokens_of(self, voice: Voice) -> tuple[Array, Array]:
        return self._own.get(voice, (np.zeros(len(self.means)), np.zeros(self.means.shape)))


def _evidence(n: Array, sums: Array, precisions: Array) -> Array:
    """What counts (..., J) and sums (..., J, D) of one talker's tokens say about that talker's means."""
    J, D = sums.shape[-2:]
    P = np.einsum("...j,jab,jk->...jakb", np.broadcast_to(n, sums.shape[:-1]), precisions, np.eye(J))
    h = precisions @ sums[..., None]
    return np.concatenate([P.reshape(*sums.shape[:-2], J * D, J * D), h.reshape(*sums.shape[:-2], J * D, 1)], axis=-1)


def _upward(evidence: Array, spread: Array) -> Array:
    """What evidence about some means says about those a level above."""
    return np.linalg.solve(np.eye(len(spread)) + evidence[..., :-1] @ spread, evidence)


def _spreads(n: Array, sums: Array, accent: Array, within: Array) -> tuple[Array, Array]:
    """Covariances (JD, JD) of accents and of talkers, by the method of moments."""
    J = n.shape[1]
    size = accent.max() + 1
    heard = n > 0
    cells = sums / np.maximum(n, 1)[..., None]
    talkers = group_sums(accent, 1.0 * heard, size)
    centres = group_sums(accent, cells, size) / np.maximum(talkers, 1)[..., None]
    usable = heard & (talkers[accent] > 1)
    if not (usable.sum(axis=1) > 1).any():
        raise InputError(
            "the talker hierarchy learns how talkers differ from the prior, which needs several talkers of one accent."
        )
    # The noise in a talker's means is not variation between talkers.
    noise = np.einsum("tj,jab->ab", usable / np.maximum(n, 1), within) / usable.sum()
    shared, total = _moments(cells - centres[accent], usable, talkers[accent])
    by_talker = [_positive(shared), _positive(total - shared - noise)]
    by_accent = by_talker
    spoken = talkers > 0
    if ((usable := spoken & (spoken.sum(axis=0) > 1)).sum(axis=1) > 1).any():
        overall = centres.sum(axis=0) / spoken.sum(axis=0)[:, None]
        thinning = np.mean(1 / talkers[usable])
        a_shared, a_total = _moments(centres - overall, usable, spoken.sum(axis=0))
        found = [a_shared - thinning * shared, a_total - a_shared - thinning * (total - shared)]
        # A few accents say little about how accents differ, so talkers' spread counts as one accent more.
        by_accent = [((size - 1) * _positive(a) + t) / size for a, t in zip(found, by_talker)]
    accents, talkers = (
        np.kron(np.ones((J, J)), both) + np.kron(np.eye(J), each) for both, each in (by_accent, by_talker)
    )
    return accents, talkers


def _moments(residuals: Array, usable: Array, peers: Array) -> tuple[Array, Array]:
    """The mean product of residuals (units, J, D) between different categories, and within one."""
    r = residuals * (usable * np.sqrt(peers / np.maximum(peers - 1, 1)))[..., None]
    same = np.einsum("tja,tjb->ab", r, r)
    k = usable.sum(axis=1)
    return (r.sum(axis=1).T @ r.sum(axis=1) - same) / np.sum(k * (k - 1)), same / k.sum()


def _positive(matrix: Array) -> Array:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.maximum(values, 0) @ vectors.T
