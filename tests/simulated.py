"""Small simulated inputs for the tests."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import accentadapt as aa
from accentadapt.examples import EXAMPLES


@dataclass(frozen=True)
class Wrapper:
    inner: object

    def expose(self, exposure):
        return Wrapper(self.inner.expose(exposure))

    def predict(self, test):
        return self.inner.predict(test)


def cue_names(n):
    return [f"c{d}" for d in range(n)]


def tokens(seed=0, cues=2, categories="ab", talkers=3, n=12, spread=2.0):
    rng = np.random.default_rng(seed)
    means, mixing = rng.normal(0, spread, (len(categories), cues)), np.eye(cues) + rng.normal(0, 0.2, (cues, cues))
    rows = [
        [f"t{t}", category, *(mean + offset + rng.normal(size=cues) @ mixing)]
        for t, offset in enumerate(rng.normal(0, 0.3, (talkers, cues)))
        for category, mean in zip(categories, means)
        for _ in range(n)
    ]
    return pd.DataFrame(rows, columns=["talker", "category", *cue_names(cues)])


def experiment(seed=0, cues=2, exposure_shift=2.5, test_shift=2.5, pairs=20):
    """Native categories at 0 and 4 on the first cue; the accent moves both by a shift."""
    rng = np.random.default_rng(seed)
    parts = [(f"n{t}", "prior", 0) for t in range(3)] + [("x", "exposure", exposure_shift), ("x", "test", test_shift)]
    rows = [
        [talker, block, f"{block}{i}{category}", f"{block}{i}", category, *rng.normal(np.eye(cues)[0] * (mean + shift))]
        for talker, block, shift in parts
        for i in range(pairs)
        for category, mean in (("a", 0), ("b", 4))
    ]
    return pd.DataFrame(rows, columns=["talker", "block", "item", "pair", "category", *cue_names(cues)])


def study(frame=None, **tables):
    frame = experiment() if frame is None else frame
    defaults = {
        "tokens": {"file": frame, "cues": [name for name in frame if name[0] == "c" and name[1:].isdigit()]},
        "prior": {"where": {"block": "prior"}},
        "conditions": {"exposed": {"where": {"block": "exposure"}}, "control": {}},
        "test": {"where": {"block": "test"}},
    }
    return aa.Study(**defaults | tables)


STUDY_FILE = """
[tokens]
file = "tokens.csv"
cues = ["c0", "c1"]
[prior]
where = { block = "prior" }
[conditions.exposed]
where = { block = "exposure" }
[conditions.control]
[test]
where = { block = "test" }
"""


def study_file(folder, frame=None, text=STUDY_FILE):
    (experiment() if frame is None else frame).to_csv(folder / "tokens.csv", index=False)
    (folder / "study.toml").write_text(text, encoding="utf-8")
    return folder / "study.toml"


def responses(predictions, task, seed=0, people=12):
    """Participants who follow a cue study's predictions, each with a bias of their own."""
    rng, parts = np.random.default_rng(seed), []
    for condition, rows in predictions.groupby("condition"):
        for i in range(people):
            p_a = np.clip(0.15 + 0.7 * rows["p_a"] + rng.normal(0, 0.03), 0, 1)
            rated_as = rng.choice(["a", "b"], len(rows))
            rating = 1 + rng.binomial(6, np.where(rated_as == "a", p_a, 1 - p_a))
            choice = np.where(rng.random(len(rows)) < p_a, "a", "b")
            own = {"response": rating, "rated_as": rated_as} if task == "rating" else {"response": choice}
            parts.append(rows[["condition", "item"]].assign(participant=f"{condition}{i}", **own))
    return {"file": pd.concat(parts, ignore_index=True), "task": task, "scale": [1, 7]}


def example(kind):
    return aa.Study.from_file(EXAMPLES / kind / "study.toml")


def predictions(whole):
    """The first listener's (outcomes, answered trials), without the intervals that `predict` takes time over."""
    experiment = whole.experiment()
    return experiment.forecast(experiment.schedule).expected(experiment.recipes[0])


def played(whole, condition, role):
    trials = whole.experiment().schedule.trials
    return trials[(trials["condition"] == condition) & (trials["role"] == role)]


def transcriptions(*rows):
    """Rows of (talker, item, intended, produced). A talker's accent is the first letter of their name."""
    frame = pd.DataFrame(rows, columns=["talker", "item", "intended", "produced"])
    return frame.assign(accent=frame["talker"].str[0])


def p(listener, test):
    return listener.predict(test).filter(regex="^p_").to_numpy()


VOT_PRIOR = {"b": {"mean": [0], "covariance": [[200]]}, "p": {"mean": [60], "covariance": [[400]]}}


def shifted_vot(shifts, apart=45, each=40, **tables):
    """A condition for each shift of both categories, named by it, and a test of seven steps."""
    steps = np.arange(0, 70, 10)
    parts = [pd.DataFrame({"block": "test", "item": [f"vot{step}" for step in steps], "category": "", "vot": steps})]
    for shift in shifts:
        vot = np.add.outer(np.linspace(-14, 14, each), [shift, shift + apart]).ravel()
        parts.append(pd.DataFrame({"block": str(shift), "item": "heard", "category": ["b", "p"] * each, "vot": vot}))
    defaults = {
        "tokens": {"file": pd.concat(parts, ignore_index=True), "cues": ["vot"], "units": "ms"},
        "prior": {"categories": VOT_PRIOR},
        "conditions": {str(shift): {"where": {"block": str(shift)}} for shift in shifts},
        "test": {"where": {"block": "test"}},
    }
    return aa.Study(**defaults | tables)


def vot_responses(design, people, repeats=6, seed=0):
    """Each of the `people` has the settings of an adaptor. They take the conditions in turn."""
    rng, parts = np.random.default_rng(seed), []
    frame = design.tables["tokens"]["file"]
    test = pd.concat([frame[frame["block"] == "test"]] * repeats, ignore_index=True)
    conditions = list(design.tables["conditions"])
    for number, own in enumerate(people):
        condition = conditions[number % len(conditions)]
        listener = aa.IdealAdaptor.from_categories(VOT_PRIOR, ["vot"], nu=300, **own)
        p = listener.expose(frame[frame["block"] == condition]).probabilities(test)[0]
        chosen = np.where(rng.random(len(test)) < p, "b", "p")
        parts.append(test[["item", "vot"]].assign(participant=number, condition=condition, response=chosen))
    return {"file": pd.concat(parts, ignore_index=True), "task": "categorization"}
