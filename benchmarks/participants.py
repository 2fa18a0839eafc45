"""Fits with `by_participant`: effective draws per CPU-second, against CmdStan with the same model and priors."""

import os
import re
import time

import numpy as np
import pandas as pd

import accentadapt as aa
from accentadapt.analysis.responses import Responses
from accentadapt.report.cues.groups import groups_of
from accentadapt.workflows.fit.evaluation import Evaluator
from accentadapt.workflows.fit.likelihood import Likelihood
from accentadapt.workflows.fit.sampling import Sampler
from accentadapt.workflows.fit.workers import Workers
from benchmarks.fitting import against_stan
from benchmarks.timing import SHARED

LEARNING = ["kappa", "nu", "lapse"]
EVERYTHING = [*LEARNING, "means", "covariances"]


def simulated(seed):
    """Three exposures that shift two categories, and 20 listeners each, who differ in kappa and in lapses."""
    rng = np.random.default_rng(seed)
    prior = {"a": {"mean": [-1.5], "covariance": [[1]]}, "b": {"mean": [1.5], "covariance": [[1]]}}
    test = pd.DataFrame({"x": np.linspace(-3, 3, 11), "category": "", "block": "test"})
    test["item"] = [f"step{i}" for i in range(len(test))]
    heard, responses = [], []
    for condition, shift in zip("lmh", (-1.2, 0.4, 1.2)):
        x = rng.normal(np.tile([-1.5, 1.5], 40) + shift, 0.7)
        heard.append(pd.DataFrame({"x": x, "category": ["a", "b"] * 40, "block": condition, "item": "heard"}))
        for person in range(20):
            own = {"kappa": 40 * np.exp(rng.normal()), "nu": 150, "lapse": 0.04 * np.exp(0.8 * rng.normal())}
            rows = aa.IdealAdaptor.from_categories(prior, ["x"], **own).expose(heard[-1]).predict(pd.concat([test] * 8))
            chosen = np.where(rng.random(len(rows)) < rows["p_a"], "a", "b")
            responses.append(rows[["item"]].assign(participant=f"{condition}{person}", condition=condition))
            responses[-1]["response"] = chosen
    return aa.Study(
        tokens=pd.concat([test, *heard], ignore_index=True),
        cues=["x"],
        prior={"categories": prior},
        conditions={name: {"where": {"block": name}} for name in "lmh"},
        test={"where": {"block": "test"}},
        responses={"file": pd.concat(responses, ignore_index=True), "task": "categorization"},
    )


def stan_data(kind, responses, settings):
    (cue,) = kind.cues
    start = kind.listeners.prior.gaussians
    trials = responses.trials.assign(person=responses.clusters[0] + 1)
    trials["x"] = kind.as_heard(trials["stimulus"].to_numpy())[cue].to_numpy()
    rows = trials.groupby(["person", "x"])["y"].agg(["sum", "size"]).reset_index()
    heard = {own.name: own.exposure.groupby("category")[cue] for own in groups_of(kind, responses.schedule)}
    theirs = [heard[condition] for condition in trials.drop_duplicates("person")["condition"]]
    return {
        "P": len(theirs),
        "R": len(rows),
        "lapse_varies": int("lapse" in settings["by_participant"]),
        "categories_are_free": int("means" in settings["free"]),
        "start_means": start.means[:, 0],
        "start_sds": np.sqrt(start.covariances[:, 0, 0]),
        "total_sd": np.sqrt(start.within.item() + start.means.var()),
        "leeway": settings.get("leeway", 0),
        "n": np.transpose([own.size() for own in theirs]),
        "centre": np.transpose([own.mean() for own in theirs]),
        "scatter": np.transpose([own.var(ddof=0) * own.size() for own in theirs]),
        "person": rows["person"].to_numpy(),
        "x": rows["x"].to_numpy(),
        "second": (rows["size"] - rows["sum"]).to_numpy(int),
        "trials": rows["size"].to_numpy(),
    }


def run(seed):
    studies = {"simulated": simulated(seed)}
    if SHARED.is_dir():
        studies["vot.toml"] = aa.Study.from_file(SHARED / "studies" / "vot.toml")
    models = {
        "kappa varies": {"free": LEARNING, "by_participant": ["kappa"]},
        "kappa and lapse vary": {"free": LEARNING, "by_participant": ["kappa", "lapse"]},
        "kappa varies, categories free": {"free": EVERYTHING, "by_participant": ["kappa"]},
    }
    studies["simulated"].replace(listeners={"adaptor": {"free": LEARNING}}).fit(ess=100)  # loads the libraries
    for name, study in studies.items():
        for model, settings in models.items():
            if not re.search(os.environ.get("ACCENTADAPT_MODELS", ""), f"{name}, {model}"):
                continue
            experiment = study.replace(listeners={"adaptor": settings}).experiment(seed)
            likelihood = Likelihood.of(experiment, experiment.recipes[0], Responses.read(experiment))
            start = time.process_time()
            with Workers(jobs=1) as workers:
                _, ours = Sampler(Evaluator(workers, None), seed).posterior(likelihood, 1000)
            seconds = time.process_time() - start
            data = stan_data(experiment.kind, likelihood.responses, settings)
            against_stan(f"{name}, {model}", ours, seconds, "participants", data, seed)
