"""A few runs of each row. They catch a claim that is badly wrong; only the full suite holds one to its rate."""

import numpy as np
import pytest
from scipy import stats

from calibration import fitting
from calibration.rows import NEGATIVE_CONTROL, ROWS, limits, outcomes

RUNS = 8


def implausible(row, runs):
    """The claims whose counts would be most unlikely if their rates were within their limits."""
    found = outcomes(row, range(runs)).drop(columns="share over its truth", errors="ignore")
    failed = []
    for claim, made in found.sum().items():
        low, high = limits(claim, row.true)
        if min(stats.binom.cdf(made, runs, low), stats.binom.sf(made - 1, runs, high)) < 0.005:
            failed.append(claim)
    return failed


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_a_claim_is_rare_when_false_and_usual_when_true(row):
    assert implausible(row, min(max(round(RUNS * row.share), 2), RUNS)) == []


def test_the_papers_link_and_bayes_factors_fail():
    assert len(implausible(NEGATIVE_CONTROL, 2 * RUNS)) == 2


def test_a_fits_intervals_narrow_as_data_grow_and_are_wider_where_people_differ():
    def widths(world, people):
        found = fitting.fitted(world, fitting.STEPS, people, np.random.default_rng(0))
        return np.log(found["high"] / found["low"])

    few, many = (widths("people who differ", people) for people in (25, 400))
    assert (few / many).between(2.5, 6).all()
    assert (many > 1.2 * widths("people alike", 400)).all()
