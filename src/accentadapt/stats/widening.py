"""Posterior draws, spread out to allow for participants and items that differ.

A likelihood that takes all responses as independent is too sure. How far the posterior mean would move with other
participants and items follows from the draws themselves: a response's influence on it is the covariance between the
parameters and that response's log probability (Giordano & Broderick 2023). The draws are then stretched around their
mean to that spread (Müller 2013), but no further than the prior's, and never shrunk.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri, stdtrit

from accentadapt.arrays import Floats, Integers, group_means, group_sums

# The interval whose coverage is to be right when there are few participants or items.
_LEVEL = 0.9
# No item is taken to decide more of any parameter than this.
_MOST_LEVERAGE = 0.75


class Influences(NamedTuple):
    """On the parameters' means: (participants, parameters), and (responses, parameters)."""

    of_participants: Floats
    of_responses: Floats


@dataclass(frozen=True, eq=False)
class Widening:
    """Parameters are standard normal under the prior."""

    mean: Floats
    stretch: Floats

    @classmethod
    def of(
        cls, z: Floats, influences: Influences, group: Integers, participant: Integers, unit: Integers | None
    ) -> Self:
        """`group` is each participant's condition. Each response has a `participant`, and a `unit` if items vary."""
        root = np.linalg.cholesky(np.atleast_2d(np.cov(z, rowvar=False, bias=True)))
        # From here on, the posterior's covariance is the identity.
        whiten = np.linalg.inv(root)
        of_people, most_df = _between_participants(influences.of_participants @ whiten.T, group)
        by_people = of_people.T @ of_people
        by_items = np.zeros_like(by_people)
        items_df = 1
        if unit is not None:
            by_items, items_df = _between_items(influences.of_responses @ whiten.T, participant, unit)
        by_prior = root.T @ root
        variances, axes = np.linalg.eigh(by_people + by_items + by_prior)

        people, items = (np.sum(axes * (part @ axes), axis=0) for part in (by_people, by_items))
        people_df = np.clip(_df_of_sum((of_people @ axes) ** 2), 1, most_df)
        df = variances**2 / np.maximum(people**2 / people_df + items**2 / items_df, 1e-12)
        tail = (1 + _LEVEL) / 2
        factors = np.sqrt(variances) * stdtrit(df, tail) / ndtri(tail)
        # Responses that say nothing leave the prior, and not something wider.
        factors = np.maximum(np.minimum(factors, 1 / np.linalg.norm(root @ axes, axis=0)), 1)
        return cls(z.mean(axis=0), root @ (axes * factors) @ axes.T @ whiten)

    def __call__(self, z: Floats) -> Floats:
        return self.mean + (z - self.mean) @ self.stretch.T


def _between_participants(influences: Floats, group: Integers) -> tuple[Floats, int]:
    """Each one's departure from their condition, whose size is fixed; and the df that those have together."""
    groups = group.max() + 1
    if len(group) <= groups:
        return np.zeros_like(influences), 1
    apart = influences - group_means(group, influences, groups)[group]
    df = len(group) - groups
    return apart * np.sqrt(len(group) / df), df


def _df_of_sum(squares: Floats) -> Floats:
    """Satterthwaite's, for each column. It is small where a few people make most of the variance, as with lapses."""
    return 2 * squares.sum(axis=0) ** 2 / np.maximum(len(squares) * squares.var(axis=0), 1e-300)


def _between_items(influences: Floats, participant: Integers, unit: Integers) -> tuple[Floats, int]:
    """What participants have in common on an item, beyond what each one's own responses to it explain."""
    units = unit.max() + 1
    size = influences.shape[1]
    cells, cell = np.unique(unit * (participant.max() + 1) + participant, return_inverse=True)
    by_cell = group_sums(cell, influences, len(cells))
    unit_of_cell = cells // (participant.max() + 1)
    by_chance = group_sums(unit_of_cell, by_cell[:, :, None] * by_cell[:, None, :], units)

    # An item pulls the fit toward itself, so its influence looks too small. It is stretched to undo that.
    information = group_sums(unit, influences[:, :, None] * influences[:, None, :], units)
    leverages, axes = np.linalg.eigh(information)
    undoing = axes / np.sqrt(1 - np.clip(leverages, 0, _MOST_LEVERAGE))[:, None] @ axes.swapaxes(1, 2)
    by_unit = group_sums(unit, influences, units)
    by_unit = (undoing @ (by_unit - by_unit.mean(axis=0))[:, :, None])[..., 0]
    variances, axes = np.linalg.eigh(by_unit.T @ by_unit - by_chance.sum(axis=0))

    # The few items near a boundary hold most of the information.
    shares = leverages.sum(axis=1)
    effective = shares.sum() ** 2 / max(np.sum(shares**2), 1e-300)
    return (axes * np.maximum(variances, 0)) @ axes.T, max(round(effective) - size, 2)
