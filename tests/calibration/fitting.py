"""What `fit` claims of a listener's parameters. The truth is what an endless experiment would give."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import optimize, stats
from scipy.special import expit, logit

import accentadapt as aa

MEANS = np.array([-1.5, 1.5])
SHIFTS = np.array([-0.8, 0.8])
HEARD = stats.norm.ppf((np.arange(30) + 0.5) / 30)
KAPPA, NU, LAPSE = 25, 200, 0.08
# So many items are a continuum. Any other number are a sample.
STEPS = 9
# The SDs of people's bias, log kappa and log odds of a lapse, and of items' log odds.
WORLDS = {"people alike": (0, 0, 0, 0), "people who differ": (0.7, 0.7, 1, 0), "items that differ": (0, 0, 0, 0.5)}


def _log_odds(x, shift, kappa):
    """Of the second category, for an ideal adaptor who heard both shifted (Kleinschmidt & Jaeger 2015)."""
    n = len(HEARD)
    scatter = NU - 2 + HEARD @ HEARD + kappa * n / (kappa + n) * shift**2
    df = NU + n
    scale = np.sqrt(scatter * (kappa + n + 1) / ((kappa + n) * df))
    first, second = (stats.t.logpdf(x, df, mean + shift * n / (kappa + n), scale) for mean in MEANS)
    return second - first


def _probabilities(world, items, people, rng, each_their_own_items=False):
    """(conditions, people, items)."""
    *of_people, of_items = WORLDS[world]
    bias, kappa, lapse = (rng.normal(0, sd, (2, people, 1)) for sd in of_people)
    offsets = rng.normal(0, of_items, (people if each_their_own_items else 1, items))
    log_odds = _log_odds(np.linspace(-3, 3, items), SHIFTS[:, None, None], KAPPA * np.exp(kappa)) + bias + offsets
    lapse = expit(logit(LAPSE) + lapse)
    return lapse / 2 + (1 - lapse) * expit(log_odds)


@cache
def _truth(world, items):
    p = _probabilities(world, items, 20_000, np.random.default_rng(0), each_their_own_items=True).mean(axis=1)

    def cost(values):
        kappa, lapse = np.exp(values)
        fitted = lapse / 2 + (1 - lapse) * expit(_log_odds(np.linspace(-3, 3, items), SHIFTS[:, None], kappa))
        return -np.sum(p * np.log(fitted) + (1 - p) * np.log(1 - fitted))

    return np.exp(optimize.minimize(cost, np.log([KAPPA, LAPSE]), method="Nelder-Mead").x)


def fitted(world, items, people, rng):
    return _fit(_probabilities(world, items, people, rng), rng, free=["kappa", "lapse"]).parameters


def _fit(p, rng, **settings):
    _, people, items = p.shape
    repeats = 72 // items
    condition, person, item, _ = np.indices((*p.shape, repeats)).reshape(4, -1)
    chosen = np.where(rng.random(len(item)) < p[condition, person, item], "b", "a")
    responses = pd.DataFrame({"participant": condition * people + person, "condition": condition, "item": item})
    parts = [pd.DataFrame({"x": np.linspace(-3, 3, items), "category": "", "block": "test"})]
    for number, shift in enumerate(SHIFTS):
        parts += [
            pd.DataFrame({"x": HEARD + m + shift, "category": c, "block": str(number)}) for c, m in zip("ab", MEANS)
        ]
    tokens = pd.concat(parts, ignore_index=True).rename_axis("item").reset_index()
    study = aa.Study(
        tokens={"file": tokens, "cues": ["x"], "continuum": "x" if items == STEPS else False},
        prior={"categories": {c: {"mean": [m], "covariance": [[1]]} for c, m in zip("ab", MEANS)}},
        conditions={name: {"where": {"block": name}} for name in "01"},
        test={"where": {"block": "test"}},
        listeners={"adaptor": {"nu": NU, **settings}},
        responses={"file": responses.assign(response=chosen), "task": "categorization"},
    )
    return study.fit(ess=300, jobs=1)


def parameters(world, items, rng):
    found = fitted(world, items, 14, rng)
    holds = (found["low"] < _truth(world, items)) & (found["high"] > _truth(world, items))
    return {f"90% interval of {name}": own for name, own in zip(found["parameter"], holds)}


def spread(rng):
    """People differ in kappa and in lapses, as `by_participant` supposes."""
    sds = {"kappa": 0.9, "lapse": 0.9}
    kappa = KAPPA * np.exp(rng.normal(0, sds["kappa"], (2, 20, 1)))
    lapse = expit(logit(LAPSE) + rng.normal(0, sds["lapse"], (2, 20, 1)))
    p = lapse / 2 + (1 - lapse) * expit(_log_odds(np.linspace(-3, 3, STEPS), SHIFTS[:, None, None], kappa))
    result = _fit(p, rng, by_participant=["kappa", "lapse"])
    truth = {"kappa": KAPPA, "lapse": LAPSE} | {f"spread of {name}": sd for name, sd in sds.items()}
    made = {
        f"90% interval of {row.parameter}": row.low < truth[row.parameter] < row.high
        for row in result.parameters.itertuples()
    }
    for name, values in (("kappa", kappa), ("lapse", lapse)):
        own = result.participants[result.participants["parameter"] == name]
        theirs = values.flat[own["participant"].astype(int)]
        made[f"90% interval of one's own {name}"] = np.mean((own["low"] < theirs) & (own["high"] > theirs))
    return made


def misfit(items, rng, true):
    """People lean their own ways, but on average are the listener. If `true`, one group has not learned at all."""
    shifts = SHIFTS * [1, not true]
    p = LAPSE / 2 + (1 - LAPSE) * expit(_log_odds(np.linspace(-3, 3, items), shifts[:, None, None], KAPPA / 2))
    leaning = rng.uniform(-1, 1, (2, 20, 1))
    result = _fit(p + leaning * p * (1 - p), rng, free=["kappa", "lapse"])
    return {"it misses the responses": result.adequacy["misfit_p"][0] < 0.05}


def misplaced_prior(items, rng):
    """Nobody learns. But the listener's prior has too shallow a curve, which any exposure mends."""
    bias = rng.normal(0, 0.7, (2, 14, 1))
    by_item = rng.normal(0, 0.5, items) * (items != STEPS)
    p = LAPSE / 2 + (1 - LAPSE) * expit(3 * np.linspace(-3, 3, items) + bias + by_item)
    row = _fit(p, rng, free=["kappa", "nu", "lapse"], noise=1.5).adequacy.iloc[0]
    return {
        "better than never learning": row["learning"] > 0 and (row["learning_is_clear"] or row["clear_on_these_items"])
    }
