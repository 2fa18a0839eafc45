"""Effective draws per CPU-second, against CmdStan with the same model and priors."""

import time

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

import accentadapt as aa
from accentadapt.analysis.responses import Responses
from accentadapt.report.cues.groups import groups_of
from accentadapt.stats.posterior import sample
from accentadapt.workflows.fit.likelihood import Likelihood
from benchmarks.peers import stan
from benchmarks.timing import SHARED, report

FREE = ["kappa", "nu", "lapse", "means", "covariances"]


def simulated(D, seed):
    """Five exposures that shift two categories, and 28 listeners each who categorize 13·D test tokens."""
    rng, cues = np.random.default_rng(seed), [f"cue{d}" for d in range(D)]
    means = np.outer([-1.5, 1.5], np.ones(D) / np.sqrt(D))
    parts = [pd.DataFrame(rng.normal(0, 1.5, (13 * D, D)), columns=cues).assign(block="test", category="")]
    for c, shift in enumerate(rng.normal(0, 1, (5, D))):
        for category, mean in zip("ab", means):
            parts.append(
                pd.DataFrame(rng.normal(mean + shift, 0.7, (100, D)), columns=cues).assign(
                    block=f"c{c}", category=category
                )
            )
    tokens = pd.concat(parts, ignore_index=True).rename_axis("item").reset_index()
    study = aa.Study(
        tokens=tokens,
        cues=cues,
        prior={"categories": {c: {"mean": m.tolist(), "covariance": np.eye(D).tolist()} for c, m in zip("ab", means)}},
        conditions={f"c{c}": {"where": {"block": f"c{c}"}} for c in range(5)},
        test={"where": {"block": "test"}},
        listeners={"adaptor": {"kappa": 80, "nu": 200, "lapse": 0.05, "free": FREE}},
    )
    rows = study.predict(resamples=100).predictions
    trials = pd.concat([rows.assign(participant=rows["condition"] + f"-{i}") for i in range(28)])
    trials["response"] = np.where(rng.random(len(trials)) < trials["p_a"], "a", "b")
    return study.replace(responses={"file": trials, "task": "categorization"})


def stan_data(likelihood):
    responses = likelihood.responses
    kind = likelihood.run.kind
    groups = groups_of(kind, responses.schedule)
    trials = responses.trials
    start = kind.listeners.prior.gaussians
    cues = kind.cues
    x = groups[0].test[cues].to_numpy()
    heard = [
        [own.exposure.loc[own.exposure["category"] == j, cues].to_numpy() for j in kind.categories] for own in groups
    ]
    counts = np.zeros((len(heard), len(kind.categories), len(x)))
    condition = pd.Index(responses.schedule.conditions).get_indexer(trials["condition"])
    token = pd.Index(groups[0].test["item"]).get_indexer(trials["item"])
    np.add.at(counts, (condition, pd.Index(kind.categories).get_indexer(trials["response"]), token), 1)
    between = np.atleast_2d(np.cov(start.means, rowvar=False, bias=True))
    return {
        **dict(zip("CJND", (*counts.shape, len(cues)))),
        "start_means": start.means,
        "start_roots": np.linalg.cholesky(start.covariances),
        "total_root": np.linalg.cholesky(start.within + between),
        "n": [[len(own) for own in both] for both in heard],
        "centre": [[own.mean(axis=0) for own in both] for both in heard],
        "scatter": [[np.atleast_2d(np.cov(own, rowvar=False)) * (len(own) - 1) for own in both] for both in heard],
        "x": x.T,
        "counts": counts,
    }


def likelihood_of(study):
    experiment = study.experiment()
    return Likelihood.of(experiment, experiment.recipes[0], Responses.read(experiment))


def run(seed):
    studies = {"one cue, simulated": simulated(1, seed), "three cues, simulated": simulated(3, seed)}
    if SHARED.is_dir():
        studies["one cue, vot.toml"] = aa.Study.from_file(SHARED / "studies" / "vot.toml")
    for name, study in studies.items():
        likelihood = likelihood_of(study)
        if name == next(iter(studies)):
            sample(likelihood, likelihood.size, seed, 100)  # so that loading libraries is not timed
        start = time.process_time()
        ours = sample(likelihood, likelihood.size, seed)
        against_stan(name, ours, time.process_time() - start, "adaptor", stan_data(likelihood), seed)


def against_stan(name, ours, seconds, model, data, seed):
    theirs = None
    if sampled := stan(model, data, 4, 1000, 1000, seed):
        z = np.array([chain.filter(regex=r"^z\.") for chain in sampled[1]])
        ess = array_stats.ess(z, chain_axis=0, draw_axis=1)
        theirs, sd = 1000 * sampled[0] / ess.min(), z.std(axis=(0, 1))
        shift, spread = np.abs(ours.z.mean(axis=(0, 1)) - z.mean(axis=(0, 1))) / sd, ours.z.std(axis=(0, 1)) / sd
        print(
            f"{name}: means differ by at most {shift.max():.2f} SD (CmdStan's error: "
            f"{ess.min() ** -0.5:.2f}); SDs are {spread.min():.2f} to {spread.max():.2f} of CmdStan's"
        )
    what = f"{name}, 1,000 effective draws of the worst parameter"
    report(what, 1000 * seconds / ours.ess.min(), "CmdStan", theirs, 20)
