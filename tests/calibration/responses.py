"""What `compare`, `fit`, `bootstrap`, `select` and a pilot claim of participants' responses.

Each function runs one experiment, and says for each claim whether it was made, or whether its interval held the truth.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import accentadapt as aa
from accentadapt.analysis.pilot import Pilot
from accentadapt.design.effects import every_effect
from calibration.gallery import LAPSE, STEEPNESS, Experiment

EFFECT = 1.3
STEEPER = 2.0
SHARE_OF_RATINGS = 0.38


def _guesser(experiment, log_odds):
    """A listener that is too sure, and predicts effects that have nothing to do with these recordings' own."""
    before = expit(1.5 * log_odds).clip(0.01, 0.99)
    real = experiment.mean_response(experiment.before + experiment.gain) - experiment.mean_response(experiment.before)
    is_log_p = experiment.design.sort == "sentences"
    room = np.ones(len(before)) if is_log_p else np.minimum(before, 1 - before)
    gain = experiment.rng.uniform(-0.2, 0.6, len(before)) * experiment.side
    if real.any():
        gain -= real * room * (gain @ (real * room)) / np.sum((real * room) ** 2)
    gain *= room / max(1.1 * np.abs(gain).max(), 1)
    after = expit(logit(before) + gain) if is_log_p else before + gain
    return experiment.listener(before, after, experiment.rng.permutation(experiment.others))


def _right(experiment):
    before = experiment.mean_response(experiment.before)
    return experiment.listener(before, experiment.mean_response(experiment.before + experiment.gain))


def _guessers(experiment):
    """The last two are equally wrong. A continuum's steps are fixed, so there they are mirror images."""
    rng = experiment.rng
    equals = [_guesser(experiment, experiment.before + experiment.random_recordings()) for _ in range(2)]
    if experiment.design.sort == "continuum":
        curves = [experiment.mean_response(experiment.before + shift) for shift in (-0.5, 0.5)]
        equals = [experiment.listener(*curves), experiment.listener(*curves[::-1])]
    shuffled = _guesser(experiment, experiment.side * rng.permutation(experiment.side * experiment.before))
    category = _guesser(experiment, experiment.by_category + experiment.random_recordings())
    return dict(zip(["shuffled", "category", "one", "another"], [shuffled, category, *equals]))


def _label(compared, listener, against):
    factors = compared.bayes_factors.set_index(["listener", "against"])["evidence"]
    return factors.get((listener, against))


def _effects(compared, listener):
    """The first effect, by measure."""
    effects = compared.observed_effects
    first = effects.iloc[0]
    names = ["condition", "versus", "phase", "versus_phase"]
    return effects[(effects["listener"] == listener) & (effects[names] == first[names]).all(axis=1)].set_index(
        "measure"
    )


def _ranked(study):
    return study.fit(ess=100, jobs=1).comparison.set_index("listener")["clearly_worse"]


def _is_significant(p):
    return np.nan if np.isnan(p) else p < 0.05


def without_effect(design, rng):
    """On average exposure does nothing, and no listener knows more than another."""
    experiment = Experiment(design, rng)
    listeners = _guessers(experiment)
    study = experiment.study(listeners)
    compared = study.compare()
    tests = compared.comparison.set_index("listener")
    effects = _effects(compared, "one")
    made = {
        "an effect": effects["p"].drop("slope", errors="ignore").iloc[0] < 0.05,
        "responses follow": tests.loc["shuffled", "p"] < 0.05,
        "beyond the category": _is_significant(tests.loc["category", "beyond_category_p"]),
        "exposure as predicted": _is_significant(tests.loc["one", "exposure_p"]),
        "better than a listener": _label(compared, "one", "another") != "the data cannot tell",
        "better than labels": _label(compared, "shuffled", "condition labels").endswith("for"),
        "ranked above": _ranked(study.replace(listeners={name: listeners[name] for name in ("one", "another")})).any(),
    }
    if label := _label(compared, "one", "mismatching exposure"):
        made["better than the wrong exposure"] = label != "the data cannot tell"
    if design.sort == "continuum":
        made["a change of slope"] = effects.loc["slope", "p"] < 0.05
    return made


def with_effect(design, rng):
    """Exposure plainly helps, and one listener is right about every recording."""
    is_continuum = design.sort == "continuum"
    experiment = Experiment(design, rng, EFFECT, STEEPER * is_continuum)
    study = experiment.study({"right": _right(experiment), "wrong": _guessers(experiment)["shuffled"]})
    compared = study.compare()
    tests = compared.comparison.set_index("listener").loc["right"]
    effects = _effects(compared, "right")
    effect = effects.drop("slope", errors="ignore").iloc[0]
    truth = _rating_difference(design) if design.ratings else EFFECT
    made = {
        "an effect": effect["p"] < 0.05 and effect["difference"] > 0,
        "responses follow": tests["p"] < 0.05,
        "beyond the category": _is_significant(tests["beyond_category_p"]),
        "exposure as predicted": _is_significant(tests["exposure_p"]),
        "better than a listener": _label(compared, "right", "wrong").endswith("for"),
        "better than labels": _label(compared, "right", "condition labels").endswith("for"),
        "ranked above": _ranked(study)["wrong"],
        "interval of an effect": effect["difference_low"] < truth < effect["difference_high"],
    }
    if label := _label(compared, "right", "mismatching exposure"):
        made["better than the wrong exposure"] = label.endswith("for")
    if is_continuum:
        slope = effects.loc["slope"]
        made["a change of slope"] = slope["p"] < 0.05
        made["interval of a change of slope"] = slope["difference_low"] < STEEPER < slope["difference_high"]
        curve = compared.boundaries.query("source == 'participants' and condition == 'control'")
        for name, value in {"boundary": 0.2, "slope": STEEPNESS, "lapse": LAPSE}.items():
            holds = (curve[f"{name}_low"] < value) & (curve[f"{name}_high"] > value)
            made[f"interval of a {name}"] = holds[:1].any()
    return made


def learning(design, rng, true):
    """`fit` sets a listener that expects an effect against one that never learns.

    The two predict equally well when people show half of that effect. So it takes twice the effect to be as plain.
    """
    experiment = Experiment(design, rng, 2 * EFFECT * true)
    guessers = _guessers(experiment)
    listeners = {"it": _right(experiment) if true else guessers["one"], "other": guessers["shuffled"]}
    row = experiment.study(listeners).fit(ess=100, jobs=1).adequacy.set_index("listener").loc["it"]
    is_clear = row["learning_is_clear"] or row["clear_on_these_items"]
    return {"better than never learning": row["learning"] > 0 and is_clear}


@cache
def _rating_difference(design):
    """In ratings that are z-scored within participant, over very many experiments."""
    differences = []
    for seed in range(300):
        table = Experiment(design, np.random.default_rng([1, seed]), EFFECT).responses
        toward_first = table["response"].where(table["rated_as"] == "a", 8 - table["response"])
        own = toward_first.groupby(table["participant"])
        goodness = (
            (toward_first - own.transform("mean")) / own.transform("std") * np.where(table["rated_as"] == "a", 1, -1)
        )
        differences.append(goodness.groupby(table["condition"]).mean().diff().iloc[1])
    return np.mean(differences)


def pilot_share(design, rng):
    """People show all of a listener's effect or, in ratings, a known share of it."""
    experiment = Experiment(design, rng, EFFECT / 3 if design.ratings else EFFECT)
    before = experiment.mean_response(experiment.before)
    after = experiment.mean_response(experiment.before + experiment.gain)
    share = SHARE_OF_RATINGS if design.ratings else 1
    if design.sort in ("continuum", "sentences"):
        # Their effects are in log odds, so these are a typical participant's probabilities.
        before, after = (experiment.with_lapses(expit(experiment.before + own)) for own in (0, experiment.gain))
    listener = experiment.listener(before, (before + (after - before) / share).clip(0, 1))
    planned = experiment.study({"right": listener}).experiment()
    effect = every_effect(planned.schedule, planned.named_effect(planned.schedule))[0]
    found = Pilot.of(planned, effect).share
    return {
        "interval of a pilot's share": found.low < share < found.high,
        "share over its truth": found.estimate / share,
    }


def bootstrap(design, rng):
    experiment = Experiment(design, rng, EFFECT)
    row = experiment.study({"right": _right(experiment)}).bootstrap(draws=200, jobs=1).bootstrap.iloc[0]
    truth = _rating_difference(design) if design.ratings else EFFECT
    return {"interval of a bootstrap": row["difference_low"] < truth < row["difference_high"]}


def selection(design, rng, true):
    """The listener's best items gain more from exposure than the others, or no more."""
    experiment = Experiment(replace(design, groups=(24, 24)), rng, 0.5)
    promised = experiment.rng.uniform(0, 2.4, design.units)[experiment.unit]
    experiment.gain += true * promised
    before = experiment.mean_response(experiment.before) / 2
    listener = experiment.listener(before, before + promised / 5)
    return {"the pilot supports a selection": experiment.study({"only": listener}).select().gain["pilot_supports"][0]}


def planned_experiment(design, rng):
    """A large pilot gives the number for 80% power, and then a new experiment of that size is run."""
    pilot = Experiment(replace(design, groups=(80, 80)), rng, 0.45)
    options = {"effect_scales": 0, "participants": [15, 40], "test_items": [], "exposure": [], "simulations": 20}
    sizes = pilot.study({"right": _right(pilot)}).power(jobs=1, **options).pilot_sizes["participants"].dropna()
    if sizes.empty:
        return {"power as planned": np.nan}
    real = Experiment(replace(design, groups=(sizes.iloc[0],) * 2), rng, 0.45)
    return {"power as planned": real.study({"right": _right(real)}).compare().observed_effects["p"][0] < 0.05}


def at_ceiling(design, rng, true):
    """The exposed group gives one response at nearly every step, as after recalibration. So may the other."""
    experiment = Experiment(design, rng, 3.0 * true)
    experiment.before = 0.4 * experiment.step + (0.7 if true else 2.5)
    effects = _effects(experiment.study({"right": _right(experiment)}).compare(), "right")
    return {"an effect": effects.loc["shift", "p"] < 0.05}


def near_ceiling(design, rng):
    """A shift takes one group's boundary to about the end of the steps, or beyond. Its slope stays as it was."""
    experiment = Experiment(design, rng, rng.uniform(3, 7))
    effects = _effects(experiment.study({"right": _right(experiment)}).compare(), "right")
    return {"a change of slope": effects.loc["slope", "p"] < 0.05}


def papers_methods(design, rng):
    """Negative controls: Tan et al.'s link, and BIC with random intercepts, where no listener is right."""
    experiment = Experiment(design, rng)
    table = experiment.responses
    recording = pd.Index(experiment.items).get_indexer(table["item"])
    table = table.assign(
        pair=experiment.unit[recording], y=table["response"].where(table["rated_as"] == "a", 8 - table["response"])
    )
    fits = {}
    for name, listener in _guessers(experiment).items():
        p = listener.now["p_a"].to_numpy()
        fits[name] = aa.lmer("y ~ p + (1 | participant) + (1 | pair)", table.assign(p=p[recording]), reml=False)
    return {
        "responses follow, by the papers' link": fits["shuffled"].coefficients.loc["p", "p"] < 0.05,
        "better than a listener, by BIC alone": abs(fits["one"].bic - fits["another"].bic) > 2,
    }
