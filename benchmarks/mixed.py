"""Mixed models against lmerTest, glmer and the glmm package, and a very large design."""

import json
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd

import accentadapt as aa
from accentadapt.papers.tan2021 import CONTRASTS, FORMULA
from accentadapt.papers.tan2021_bootstrap import PaperBootstrap
from benchmarks.peers import lme4
from benchmarks.timing import SHARED, cpu_seconds, peak_megabytes, peer, report

# The same model: glmm takes no interaction among its random slopes.
GLMM_FORMULA = (
    "rating ~ language*group + language*sound + language*both + (1 + sound + group + both | pair) + (1 | participant)"
)


def glmm_seconds(formula, family, tables):
    if not (glmm := peer("glmm")):
        return None
    groups = ["participant", "pair", "word", "sentence"]
    tables = [table.astype({name: str for name in groups if name in table}) for table in tables]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return cpu_seconds(lambda: [glmm.fit(table, formula, family=family).coef_p for table in tables], 2)


def bootstrap(seed, n=20):
    ratings = pd.read_csv(SHARED / "reference" / "ratings-coded.csv")
    replicate = PaperBootstrap.of(FORMULA, CONTRASTS, ratings)
    ours = cpu_seconds(lambda: [replicate(np.random.default_rng([seed, i])) for i in range(n)]) / n
    draws = [replicate.draw(np.random.default_rng([seed, i])) for i in range(n)]
    tables = [drawn.assign(both=drawn["group"] * drawn["sound"]) for drawn in draws]
    r, glmm = lme4(FORMULA, "gaussian", tables), glmm_seconds(GLMM_FORMULA, "gaussian", tables)
    report("a replicate of the paper's bootstrap", ours, "lmerTest", r and r[0] / n, 30)
    report("a replicate of the paper's bootstrap", ours, "glmm", glmm and glmm / n, 2)
    if r:
        gain = np.array([aa.lmer(FORMULA, table).log_likelihood for table in tables]) - r[1]
        print(f"our log-likelihood less lmerTest's: from {gain.min():.5f} to {gain.max():.5f}")


def logistic():
    for case in json.loads((SHARED / "reference" / "mixed-models.json").read_text()):
        if case["method"] == "logistic":
            formula, data = case["formula"], pd.read_csv(SHARED / case["data"])
            ours, r = cpu_seconds(partial(aa.glmer, formula, data)), lme4(formula, "binomial", [data])
            report(formula, ours, "glmer", r and r[0], 15)
            report(formula, ours, "glmm", glmm_seconds(formula, "binomial", [data]), 2)


def run(seed):
    if SHARED.is_dir():
        bootstrap(seed)
        logistic()
    else:
        print("The paper's ratings are absent, so its bootstrap and the reference models are left out.")
    rng, (who, pair) = np.random.default_rng(seed), np.mgrid[:500, :500].reshape(2, -1)
    data = pd.DataFrame(
        {"participant": who, "pair": pair, "group": who % 2 * 2 - 1, "sound": rng.choice([-1, 1], len(who))}
    )
    by_who, by_pair = rng.normal(0, 0.3, (2, 500))[:, who], rng.normal(0, 0.2, (4, 500))[:, pair]
    effects = by_who[0] + by_pair[0] + data["sound"] * (by_who[1] + by_pair[1] + data["group"] * by_pair[2])
    data["y"] = rng.normal(effects)
    right = " ~ group*sound + (1 + sound | participant) + (1 + group*sound | pair)"
    for fit, response in ((aa.lmer, "y"), (aa.glmer, "right")):
        start = time.process_time()
        peak = peak_megabytes(partial(fit, response + right, data.assign(right=data["y"] > 0)))
        print(f"{fit.__name__}, 500 participants by 500 items: {time.process_time() - start:.1f} s, peak {peak:.0f} MB")
