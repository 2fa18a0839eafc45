"""Designs, and experiments on them whose truth is known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import accentadapt as aa

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(21)
WEIGHTS = WEIGHTS / WEIGHTS.sum()
KEYWORDS = 4
# The SDs, in log odds, of a participant's bias, their sensitivity, and their change between phases.
BIAS, SENSITIVITY, CHANGE = 0.7, 0.35, 0.3
LAPSE = 0.04
STEEPNESS = 2.5


@dataclass(frozen=True)
class Design:
    """`sort` is pairs, items, grid, continuum or sentences. With a `pretest`, the effect is on the change."""

    sort: str
    units: int
    categories: int = 2
    groups: tuple[int, ...] = (16, 16)
    pretest: bool = False
    repeats: int = 1
    ratings: bool = False
    lists: int = 1


DESIGNS = {
    "30 pairs, rated": Design("pairs", 30, ratings=True),
    "30 pairs, two lists": Design("pairs", 30, lists=2, repeats=2),
    "20 pairs, one group twice": Design("pairs", 20, groups=(20,), pretest=True),
    "48 items, groups of 10 and 24": Design("items", 48, categories=4, groups=(10, 24)),
    "a grid of 25 vowels": Design("grid", 25, categories=5, repeats=2),
    "9 steps": Design("continuum", 9, groups=(14, 14), repeats=10),
    "7 steps, two groups twice": Design("continuum", 7, pretest=True, repeats=6),
    "24 sentences": Design("sentences", 24),
    "24 sentences, two groups twice": Design("sentences", 24, pretest=True),
}


@dataclass(frozen=True, eq=False)
class Reader:
    """A listener whose predictions are tables by item: `now`, and `after` any exposure."""

    now: pd.DataFrame
    after: pd.DataFrame

    def expose(self, exposure):
        return Reader(self.after, self.after)

    def predict(self, test):
        if "log_p" in self.now:
            test = test[["talker", "item"]].drop_duplicates()
        return test.assign(**dict(zip(self.now, self.now.to_numpy()[self.now.index.get_indexer(test["item"])].T)))


def _shares(p, focal, others):
    """Of each response, where the `focal` one has `p`, and the `others` divide the rest."""
    is_focal = focal[:, None] == np.arange(others.shape[1])
    others = np.where(is_focal, 0, others)
    return np.where(is_focal, p[:, None], (1 - p[:, None]) * others / others.sum(axis=1, keepdims=True))


class Experiment:
    """Each recording has log odds of its focal response: the intended category, or else the first, or a keyword.

    Exposure adds `effect` to them, more for some recordings than others. On a continuum it adds `steeper` to the slope.
    """

    def __init__(self, design, rng, effect=0.0, steeper=0.0):
        self.design = design
        self.rng = rng
        self.unit = np.repeat(np.arange(design.units), 2 if design.sort == "pairs" else 1)
        self.items = [f"item{number}" for number in range(len(self.unit))]
        self.is_labelled = design.sort in ("pairs", "items")
        self.focal = np.arange(len(self.unit)) % design.categories * self.is_labelled
        self.names = np.array(list("abcde"[: design.categories]))
        self.step = np.linspace(-1.5, 1.5, len(self.unit))
        # A bias toward one of two categories helps on one half of a pair, and hurts on the other.
        self.side = 1 - 2 * self.focal if design.sort == "pairs" else np.ones(len(self.unit))
        self.others = rng.dirichlet(np.ones(design.categories), len(self.unit))

        self.by_category = np.linspace(1, -0.5, design.categories)[self.focal] - 0.8 * (not self.is_labelled)
        self.before = self.by_category + self.random_recordings()
        self.gain = effect + rng.normal(0, 0.25, design.units)[self.unit] * (design.sort != "grid")
        if design.sort == "continuum":
            self.by_category = np.zeros(design.units)
            self.before = STEEPNESS * (self.step - 0.2)
            self.gain = effect + steeper * self.step

    def random_recordings(self):
        """The two of a pair lean the same way."""
        shared = self.rng.normal(0, 0.8, self.design.units)[self.unit]
        return self.side * shared + self.rng.normal(0, 0.7, len(self.unit))

    def mean_response(self, log_odds):
        """Over participants."""
        if self.design.ratings:
            return expit(log_odds)
        sensitivity = SENSITIVITY * (3 * self.step if self.design.sort == "continuum" else np.ones(len(self.unit)))
        sd = np.sqrt(BIAS**2 + sensitivity**2 + self.design.pretest * CHANGE**2)
        return self.with_lapses(expit(log_odds[:, None] + np.outer(sd, NODES))) @ WEIGHTS

    def with_lapses(self, p):
        return LAPSE / 2 + (1 - LAPSE) * p if self.design.sort == "continuum" else p

    def listener(self, before, after, others=None):
        """From its probabilities of the focal response. A sentence's log p is a line in the log odds of that."""
        if self.design.sort == "sentences":
            return Reader(*(pd.DataFrame({"log_p": 10 * logit(own) - 60}, self.items) for own in (before, after)))
        others = self.others if others is None else others
        columns = [f"p_{name}" for name in self.names]
        return Reader(*(pd.DataFrame(_shares(own, self.focal, others), self.items, columns) for own in (before, after)))

    @cached_property
    def responses(self):
        design, rng = self.design, self.rng
        people = sum(design.groups)
        person, late, recording, _ = np.indices((people, 1 + design.pretest, len(self.unit), design.repeats))
        heard = person % design.lists == self.unit[recording] % design.lists
        person, recording, late = person[heard], recording[heard], late[heard] | (not design.pretest)
        is_exposed = person < design.groups[0]

        bias, sensitivity = rng.normal(0, [[BIAS], [SENSITIVITY]], (2, people))[:, person]
        change = design.pretest * rng.normal(0, CHANGE, (people, 2))[person, late]
        ease = {"pairs": 1, "continuum": 3 * self.step[recording]}.get(design.sort, (-1) ** (recording // 5))
        own = bias * self.side[recording] + sensitivity * ease + change
        typical = self.before[recording] + is_exposed * late * self.gain[recording]
        table = pd.DataFrame({"participant": person, "item": np.array(self.items)[recording]})
        table["condition"] = np.where(is_exposed, "exposed", "control")
        table["phase"] = np.where(late, "post", "pre")
        if design.ratings:
            goodness = 4 + 2.5 * (expit(typical) - 0.5) + 0.4 * own + rng.normal(0, 0.9, len(table))
            return table.assign(response=goodness.round().clip(1, 7), rated_as=self.names[self.focal[recording]])
        p = self.with_lapses(expit(typical + own))
        if design.sort == "sentences":
            return table.assign(response=rng.binomial(KEYWORDS, p), keywords=KEYWORDS)
        shares = _shares(p, self.focal[recording], self.others[recording])
        chosen = (rng.random((len(p), 1)) > shares.cumsum(axis=1)[:, :-1]).sum(axis=1)
        return table.assign(response=self.names[chosen])

    def study(self, listeners):
        design = self.design
        blocks = {"exposed": [{"where": {"block": "exposure"}}], "control": []}
        pretest = [{"name": "pre"}] * design.pretest
        conditions = {name: {"blocks": [*pretest, *own, {"name": "post"}]} for name, own in blocks.items()}
        task = "transcription" if design.sort == "sentences" else "rating" if design.ratings else "categorization"
        return aa.Study(
            **self._stimuli(),
            conditions=dict(list(conditions.items())[: len(design.groups)]),
            test={"where": {"block": "test"}},
            listeners=listeners,
            responses={"file": self.responses, "task": task, "scale": [1, 7]},
            power={"phases": ["post", "pre"]} if design.pretest else {},
        )

    def _stimuli(self):
        rows = pd.DataFrame({"item": [*self.items, "heard"], "block": ["test"] * len(self.items) + ["exposure"]})
        if self.design.sort == "sentences":
            said = self.rng.choice(["tata", "data", "dada"], len(rows))
            return {"transcriptions": rows.assign(talker="x", accent="y", intended="tata", produced=said)}
        rows["category"] = [*(self.names[self.focal] if self.is_labelled else [""] * len(self.items)), "a"]
        rows["cue"] = [*self.step, 0]
        if self.design.sort == "pairs":
            rows["pair"] = [*self.unit, "heard"]
        # The first category is at the high end.
        prior = {name: {"mean": [-place], "covariance": [[1]]} for place, name in enumerate(self.names)}
        return {"tokens": {"file": rows, "cues": ["cue"]}, "prior": {"categories": prior}}
