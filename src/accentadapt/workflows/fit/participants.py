"""Each participant's own values, from their responses and from how everyone varies."""

import numpy as np
import pandas as pd
from scipy.special import softmax

from accentadapt.arrays import Floats
from accentadapt.workflows.fit.evaluation import Evaluator
from accentadapt.workflows.fit.fitted import Fitted
from accentadapt.workflows.fit.likelihood import Likelihood

COLUMNS = ["participant", "condition", "parameter", "median", "low", "high"]
# About so many nodes, over all the draws, stand for each participant's posterior.
_NODES = 4000
_FEWEST_DRAWS = 40


def participant_table(fitted: Fitted, evaluator: Evaluator, seed: int) -> pd.DataFrame:
    """Medians and 90% intervals. The lattice is moved for each draw, so that its nodes fill the gaps between them."""
    likelihood = fitted.likelihood
    free = likelihood.free
    lattice = likelihood.lattice
    z = fitted.draws[: max(_NODES // len(lattice.nodes), _FEWEST_DRAWS)]
    shifts = np.random.default_rng(seed).uniform(-0.5, 0.5, (len(z), len(free.varying)))
    shares = evaluator.rows(_shares, likelihood, np.hstack([z, shifts])).reshape(-1, likelihood.responses.participants)
    values = free.named(z[:, None, : free.size], lattice.shifted(shifts))

    people = likelihood.responses.trials.drop_duplicates("participant")[["participant", "condition"]]
    parts = []
    for name in free.varying:
        order = np.argsort(values[name], axis=None)
        below = np.cumsum(shares[order], axis=0) / len(z)
        median, low, high = (values[name].flat[order[(below < level).sum(axis=0)]] for level in (0.5, 0.05, 0.95))
        parts.append(people.assign(parameter=name, median=median, low=low, high=high))
    return pd.concat(parts, ignore_index=True)


def _shares(likelihood: Likelihood, z_and_shifts: Floats) -> Floats:
    """(rows, nodes, participants): how probable it is that each person is at each node."""
    z, shifts = np.split(z_and_shifts, [likelihood.size], axis=1)
    return softmax(likelihood.joint(z, likelihood.lattice.shifted(shifts)), axis=1)
