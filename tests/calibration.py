"""How often `compare` makes each claim about a listener, when it is false and when it is plainly true.

The experiments are simulated here, with none of the product's code. Run this file for the table in docs/models.md.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from accentadapt.stats.evidence import CANNOT_TELL, weigh
from accentadapt.stats.links import choice_link, normal_line
from accentadapt.workflows.compare.agreement import agreement


@dataclass(frozen=True)
class Design:
    units: int
    categories: int
    paired: bool = False
    groups: tuple[int, ...] = (16, 16)
    lists: int = 1
    repeats: int = 1
    ratings: bool = False

    @property
    def is_continuum(self):
        return self.categories == 1


DESIGNS = {
    "30 pairs, rated": Design(30, 2, paired=True, ratings=True),
    "30 pairs, two lists": Design(30, 2, paired=True, lists=2),
    "48 items, groups of 8 and 24": Design(48, 4, groups=(8, 24)),
    "9 steps, three groups": Design(9, 1, groups=(12, 12, 12), repeats=8),
}


class Experiment:
    """People differ in bias, in sensitivity and by recording. Recordings differ, and those of a pair are alike."""

    def __init__(self, design, rng):
        self.design = design
        self.rng = rng
        self.unit = np.repeat(np.arange(design.units), 2 if design.paired else 1)
        self.category = np.arange(len(self.unit)) % design.categories
        self.by_category = np.linspace(-1.5, 1.5, design.categories)[self.category] * (not design.is_continuum)
        self.by_recording = np.linspace(-3, 3, design.units) if design.is_continuum else self.random_recordings()

        group = np.repeat(np.arange(len(design.groups)), design.groups)
        person, recording = np.indices((len(group), len(self.unit))).reshape(2, -1)
        heard = person % design.lists == self.unit[recording] % design.lists
        self.person = np.repeat(person[heard], design.repeats)
        self.recording = np.repeat(recording[heard], design.repeats)
        self.group = group[self.person]

    def random_recordings(self):
        return self.rng.normal(size=self.design.units)[self.unit] + self.rng.normal(0, 0.7, len(self.unit))

    def random_exposure(self):
        """For each trial: a shift of its group, and more of one for some recordings."""
        groups = len(self.design.groups)
        shifts = np.linspace(-0.5, 0.5, groups)[:, None] + self.rng.normal(0, 0.5, (groups, len(self.unit)))
        return shifts[self.group, self.recording]

    @property
    def truth(self):
        return (self.by_category + self.by_recording)[self.recording]

    def respond(self, log_odds):
        people = self.person.max() + 1
        bias = self.rng.normal(0, 0.7, people)[self.person]
        sensitivity = self.rng.lognormal(0, 0.3, people)[self.person]
        quirk = self.rng.normal(0, 0.4, (people, len(self.unit)))[self.person, self.recording]
        p = expit(bias + sensitivity * log_odds + quirk)
        return self.rng.normal(p, 0.25) if self.design.ratings else (self.rng.random(len(p)) < p).astype(float)

    def tests(self, observed, predicted_log_odds):
        trials = {"participant": self.person, "condition": self.group, "item": self.recording}
        recordings = {"unit": self.unit[self.recording], "category": self.category[self.recording]}
        values = {"observed": observed, "predicted": expit(predicted_log_odds)}
        return agreement(pd.DataFrame(trials | recordings | values).assign(phase="", talker="", about=""))

    def evidence(self, observed, own, rival):
        """For two listeners' log odds for each recording."""

        def explained(log_odds):
            p = expit(log_odds)
            if self.design.ratings:
                return normal_line(observed, p[self.recording])
            return choice_link(observed.astype(int), self.recording, np.array([1 - p, p]))

        return weigh(explained(own), explained(rival), self.person, self.unit[self.recording])


def follow(experiment, true):
    # A listener is usually too sure, which leaves a few recordings with most of the leverage.
    recordings = experiment.by_category + experiment.by_recording
    predicted = 2 * (recordings if true else experiment.rng.permutation(recordings))
    return experiment.tests(experiment.respond(experiment.truth), predicted[experiment.recording])["p"] < 0.05


def beyond_category(experiment, true):
    predicted = 2 * (experiment.by_category + (experiment.by_recording if true else experiment.random_recordings()))
    tests = experiment.tests(experiment.respond(experiment.truth), predicted[experiment.recording])
    return tests["beyond_category_p"] < 0.05


def exposure(experiment, true):
    effect = 1.5 * experiment.random_exposure()
    observed = experiment.respond(experiment.truth + true * effect)
    return experiment.tests(observed, experiment.truth + effect)["exposure_p"] < 0.05


def two_listeners(experiment, true):
    """Either both listeners are as wrong, or one is right and the other knows nothing of the recordings."""
    right = experiment.by_category + experiment.by_recording
    own, rival = (right + experiment.random_recordings() for _ in range(2))
    if true:
        own, rival = right, experiment.by_category + experiment.random_recordings()
    return experiment.evidence(experiment.respond(experiment.truth), own, rival)


def better(experiment, true):
    label = two_listeners(experiment, true).label
    return label.endswith("for") if true else label != CANNOT_TELL


CLAIMS = {"follow": follow, "beyond category": beyond_category, "exposure": exposure, "better": better}
CASES = [
    (design, claim)
    for design in DESIGNS
    for claim in CLAIMS
    if not (DESIGNS[design].is_continuum and claim == "beyond category")
]


def rate(design, claim, true, runs):
    rng = np.random.default_rng(0)
    return np.mean([claim(Experiment(DESIGNS[design], rng), true) for _ in range(runs)])


if __name__ == "__main__":
    for design, claim in CASES:
        when_false = rate(design, CLAIMS[claim], False, 1000)
        when_true = rate(design, CLAIMS[claim], True, 200)
        print(f"{design}, {claim}: {when_false:.1%} when false, {when_true:.0%} when true", flush=True)
