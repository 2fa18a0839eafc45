"""Exact inference in the hierarchy. Each error type is a tree of scalars, so messages pass on grids."""

from collections.abc import Callable
from math import log, pi, sqrt
from typing import NamedTuple

import numpy as np

from accentadapt.arrays import Array
from accentadapt.errors import InputError
from accentadapt.progress import counted_off, in_threads
from accentadapt.segments.counts import summing
from accentadapt.segments.grids import Grid, blur
from accentadapt.segments.tree import Grids, Parameters, Tree, log_constant, log_poisson

_NODES = 8_000  # accent-by-type messages held at once
_CELLS = 100_000  # talker-by-type counts held at once


class Messages:
    """The upward pass for some types that share grids, from which any posterior follows."""

    def __init__(self, tree: Tree, parameters: Parameters, grids: Grids) -> None:
        self.tree = tree
        self.parameters = parameters
        self.grids = grids
        K = tree.counts.shape[1]
        A = tree.accent.max() + 1
        # Repeated counts are computed once.
        pairs, leaf = np.unique(tree.counts + 1j * tree.amounts, return_inverse=True)
        self._leaf = leaf.reshape(-1, K)
        self._from_talker = grids.from_talkers(pairs.real, pairs.imag, parameters.talker_variance)
        self._from_talker[pairs.imag == 0] = 0
        node = (tree.accent[:, None] * K + np.arange(K)).ravel()
        self._over_talkers = summing(node, A * K) @ summing(leaf.ravel(), len(pairs)).T
        self._at_accent = (self._over_talkers @ self._from_talker).reshape(A, K, -1)
        self._heard = np.bincount(tree.accent, tree.amounts.any(axis=1)) > 0
        if parameters.accent_variance and len(grids.overall) > 250:
            self._narrow()
        self._from_accent = self._upward(self.grids.overall)
        self.likelihood = self._from_accent.sum(axis=0)
        self._at_root = self.likelihood + log_prior(self.grids.overall, parameters)
        self.log_evidence = self.grids.overall.integral(self._at_root)

    def overall(self) -> Array:
        """The log posterior density (types, grid) of μ. Those of an accent and of a talker follow."""
        return self._at_root - self.log_evidence[:, None]

    def accent(self, accent: int) -> Array:
        others = self.overall() - self._from_accent[accent]
        return (
            blur(others, self.grids.overall, self.grids.accent, self.parameters.accent_variance)
            + self._at_accent[accent]
        )

    def talker(self, talker: int) -> Array:
        leaf = self._leaf[talker]
        accent = self.accent(self.tree.accent[talker])
        if not self.parameters.talker_variance:
            return accent
        others = accent - self._from_talker[leaf]
        likelihood = log_poisson(self.tree.counts[talker], self.tree.amounts[talker], self.grids.talker)
        return blur(others, self.grids.accent, self.grids.talker, self.parameters.talker_variance) + likelihood

    def scores(self) -> Array:
        """(4, types): the slope of each type's log evidence in the prior mean, and in the log of each variance."""
        parameters = self.parameters
        overall, accent, _ = self.grids
        mass = np.exp(self.overall()) * overall.step
        z = (overall.points - parameters.prior_mean) / sqrt(parameters.overall_variance)
        by_mean = mass @ z / sqrt(parameters.overall_variance)
        by_overall = mass @ (z**2 - 1) / 2

        others = (self.overall() - self._from_accent).reshape(-1, len(overall))
        at_accent = self._at_accent.reshape(-1, len(accent))
        log_density = blur(others, overall, accent, parameters.accent_variance) + at_accent
        density = np.exp(np.maximum(log_density, -700))

        def expected(rates: Array) -> Array:
            """Over each accent's posterior, summed over the accents."""
            return np.einsum("ny,ny->n", density, rates).reshape(-1, len(mass)).sum(axis=0) * accent.step

        by_accent = parameters.accent_variance * expected(accent.blurring_rate(at_accent))
        by_talker = parameters.talker_variance * expected(self._over_talkers @ accent.blurring_rate(self._from_talker))
        return np.stack([by_mean, by_overall, by_accent, by_talker])

    def _upward(self, overall: Grid) -> Array:
        messages = np.zeros((*self._at_accent.shape[:2], len(overall)))
        rows = self._at_accent[self._heard].reshape(-1, len(self.grids.accent))
        blurred = blur(rows, self.grids.accent, overall, self.parameters.accent_variance)
        messages[self._heard] = blurred.reshape(-1, *messages.shape[1:])
        return messages

    def _narrow(self) -> None:
        """Many accents pin μ down. Finding it on a coarse grid first keeps the time linear in their number."""
        fine = self.grids.overall
        if self._heard.sum() < 20 or fine.step > 0.2:
            return
        coarse = Grid.spanning(fine.points[0], fine.points[-1], 1.0)
        density = self._upward(coarse).sum(axis=0) + log_prior(coarse, self.parameters)
        likely = coarse.points[(density > density.max(axis=1, keepdims=True) - 60).any(axis=0)]
        self.grids = self.grids._replace(overall=Grid.spanning(likely[0] - 1, likely[-1] + 1, fine.step))


def log_prior(grid: Grid, parameters: Parameters) -> Array:
    variance = parameters.overall_variance
    return -((grid.points - parameters.prior_mean) ** 2) / (2 * variance) - log(2 * pi * variance) / 2


def log_evidence(tree: Tree, parameters: Parameters) -> Array:
    """log p(counts) for each type."""
    return _by_type(tree, parameters, lambda messages: messages.log_evidence[None])[0]


def log_evidence_and_scores(tree: Tree, parameters: Parameters) -> tuple[Array, Array]:
    """The same, and its slopes as in `Messages.scores`."""
    found = _by_type(tree, parameters, lambda messages: np.vstack([messages.log_evidence, messages.scores()]))
    return found[0], found[1:]


def _by_type(tree: Tree, parameters: Parameters, read: Callable[[Messages], Array]) -> Array:
    """(rows, types), where the first row that is `read` from the messages is the log evidence."""
    _check(tree.counts, tree.amounts)
    merged, _ = tree.merged(parameters)
    batches = batches_of(merged)

    def run(batch: Batch) -> Array:
        return read(batch.messages(merged, parameters))[:, batch.column]

    parts = list(counted_off(in_threads(run, batches), len(batches)))
    found = np.hstack(parts)[:, np.argsort(np.concatenate([batch.types for batch in batches]))]
    found[0] += log_constant(tree.counts, tree.amounts).sum(axis=0) - log_constant(*merged[:2]).sum(axis=0)
    return found


def log_predictive(
    tree: Tree, parameters: Parameters, talker: Array, counts: Array, amounts: Array, present_only: bool = False
) -> Array:
    """log p(row | tree) for each row of `counts` (rows, types), summed over types. Rows do not inform each other.

    `talker` is each row's position in the tree; a talker who was not heard has a place there with no amount.
    """
    _check(counts, amounts)
    tree, position = tree.merged(parameters)
    talker = position[talker]

    def run(batch: Batch) -> Array:
        messages = batch.messages(tree, parameters, counts, amounts)
        grid = messages.grids.talker
        log_p = np.zeros(len(talker))
        for node in np.unique(talker):
            rows = np.flatnonzero(talker == node)
            d = counts[np.ix_(rows, batch.types)]
            amount = amounts[np.ix_(rows, batch.types)]
            pairs, pair = np.unique(d + 1j * amount, return_inverse=True)
            cells, cell = np.unique(batch.column * len(pairs) + pair.reshape(d.shape), return_inverse=True)
            posterior = messages.talker(node)
            likelihood = log_poisson(pairs.real, pairs.imag, grid)
            parts = np.array_split(cells, len(cells) * len(grid) // 100_000 + 1)
            scores = np.concatenate(
                [grid.integral(posterior[c // len(pairs)] + likelihood[c % len(pairs)]) for c in parts]
            )
            log_p[rows] = (scores[cell.reshape(d.shape)] * ((d if present_only else amount) > 0)).sum(axis=1)
        return log_p

    # Starting threads costs more than a small tree does.
    each = in_threads if tree.counts.size + counts.size > _CELLS else map
    return sum(each(run, batches_of(tree)), np.zeros(len(talker)))


def rate_quantiles(tree: Tree, parameters: Parameters, talkers: Array, accents: Array, levels: Array) -> Array:
    """Posterior quantiles of the rates, (1 + accents + talkers, types, levels): overall first."""
    example = np.unique(tree.accent, return_index=True)[1][accents]
    tree, position = tree.merged(parameters)
    quantiles = np.empty((1 + len(accents) + len(talkers), tree.counts.shape[1], len(levels)))
    for batch in batches_of(tree):
        messages = batch.messages(tree, parameters)
        grids = messages.grids
        found = [grids.overall.quantiles(messages.overall(), levels)]
        found += [grids.accent.quantiles(messages.accent(a), levels) for a in tree.accent[position[example]]]
        found += [grids.talker.quantiles(messages.talker(t), levels) for t in position[talkers]]
        quantiles[:, batch.types] = np.array(found)[:, batch.column]
    return np.exp(quantiles)


class Batch(NamedTuple):
    """Some `types` that share grids. Those with the same counts share a `column`, among the `distinct` ones."""

    types: Array
    column: Array
    distinct: Array

    def messages(
        self, tree: Tree, parameters: Parameters, counts: Array | None = None, amounts: Array | None = None
    ) -> Messages:
        """On grids that also resolve any one row of further `counts` and `amounts`."""
        if counts is None or amounts is None:
            counts = amounts = tree.counts[:0]
        part = tree.types(self.distinct)
        grids = Grids.resolving(part, parameters, counts[:, self.types], amounts[:, self.types])
        return Messages(part, parameters, grids)


def batches_of(tree: Tree) -> list[Batch]:
    """Frequent types, which need fine grids, are batched apart."""
    columns = np.ascontiguousarray(np.concatenate([tree.counts, tree.amounts], dtype=float).T)
    seen: dict[bytes, int] = {}
    twin = np.array([seen.setdefault(column.tobytes(), k) for k, column in enumerate(columns)])
    distinct = np.unique(twin)
    errors = tree.counts.sum(axis=0)[distinct]
    order = np.argsort(errors / np.maximum(tree.amounts.sum(axis=0)[distinct], 1e-6), kind="stable")
    distinct = distinct[order]
    band = (np.log(errors[order] + 16) / np.log(8)).astype(int)
    size = max(min(_NODES // (tree.accent.max() + 1), _CELLS // len(tree.accent)), 1)
    batches = []
    for similar in (distinct[band == b] for b in np.unique(band)):
        for batch in (np.sort(similar[start : start + size]) for start in range(0, len(similar), size)):
            types = np.flatnonzero(np.isin(twin, batch))
            batches.append(Batch(types, np.searchsorted(batch, twin[types]), batch))
    return batches


def _check(counts: Array, amounts: Array) -> None:
    if (counts < 0).any() or (amounts < 0).any() or ((counts > 0) & (amounts == 0)).any():
        raise InputError("counts and amounts cannot be negative, and a count needs an opportunity: an amount above 0.")
