"""The mixed model with lapses, against 1,000 effective draws of it from CmdStan."""

from functools import partial

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy.special import expit

import accentadapt as aa
from benchmarks.peers import stan
from benchmarks.timing import SHARED, cpu_seconds, report


def simulated(people, seed):
    rng = np.random.default_rng(seed)
    participant, step, _ = np.indices((people, 9, 12)).reshape(3, -1)
    condition = participant % 2
    bias = rng.normal(0, 1, people)[participant] + condition
    slope = rng.normal(1.3, 0.4, people)[participant]
    y = rng.random(len(step)) < 0.02 + 0.96 * expit(bias + slope * (step - 4))
    return pd.DataFrame({"participant": participant, "condition": condition, "x": step, "y": y})


def real():
    clayards = aa.load(SHARED / "data" / "clayards2008.txt")
    vot = aa.load(SHARED / "data" / "vot-learning.csv")
    return {
        "Clayards et al.": clayards.assign(participant=clayards["subject"], x=clayards["VOT"], y=clayards["response"]),
        "Kleinschmidt & Jaeger": vot.assign(participant=vot["listener"], x=vot["vot"], y=vot["response"] == "p"),
    }


def run(seed):
    tables = {f"{people} simulated participants": simulated(people, seed) for people in (30, 200)}
    for name, table in (tables | (real() if SHARED.is_dir() else {})).items():
        # Both get counts and a standardized predictor, which is what suits CmdStan best.
        table = table.assign(x=(table["x"] - table["x"].mean()) / table["x"].std())
        counts = (
            table.groupby(["condition", "participant", "x"], observed=True)["y"].agg(y="sum", n="size").reset_index()
        )
        formula = "cbind(y, n - y) ~ factor(condition) * x + (1 + x | participant)"
        job = partial(aa.glmer, formula, counts, lapse=True)
        model = job()
        X = model.matrices.X
        participant = pd.factorize(counts["participant"])[0] + 1
        data = {"N": len(X), "K": X.shape[1], "P": participant.max(), "X": X, "participant": participant}
        data["x"] = counts["x"]
        theirs = None
        if sampled := stan("lapses", data | dict(counts[["y", "n"]].astype(int)), 4, 1000, 1000, seed):
            draws = np.array([chain.filter(regex=r"^(beta|lapse$|spread)") for chain in sampled[1]])
            theirs = 1000 * sampled[0] / array_stats.ess(draws, chain_axis=0, draw_axis=1).min()
            shared = draws[..., : X.shape[1] + 1]
            apart = np.abs(shared.mean(axis=(0, 1)) - [*model.estimates, model.lapse]) / shared.std(axis=(0, 1))
            print(f"{name}: estimates are within {apart.max():.2f} SD of CmdStan's means")
        report(name, cpu_seconds(job), "CmdStan", theirs, 100)
