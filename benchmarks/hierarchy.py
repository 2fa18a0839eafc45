"""Exact inference against CmdStan at the paper's size."""

import numpy as np

from accentadapt.segments.hierarchy import log_predictive
from accentadapt.segments.tree import Parameters, Tree
from benchmarks.peers import stan
from benchmarks.timing import cpu_seconds, report


def simulate(rng, types, accents, talkers, mean, variances, amounts):
    accent, sd = np.repeat(range(accents), talkers), np.sqrt(variances)
    rates = rng.normal(rng.normal(rng.normal(mean, sd[0], types), sd[1], (accents, types))[accent], sd[2])
    amounts = amounts * np.ones_like(rates)
    return Tree(rng.poisson(amounts * np.exp(rates)).astype(float), amounts, accent)


def large_corpus(rng, talkers):
    """2,000 types of error in 40 segments, from accents of ten talkers."""
    opportunities = rng.poisson(rng.uniform(20, 300, 40), (talkers, 40))[:, rng.integers(40, size=2000)]
    return simulate(rng, 2000, talkers // 10, 10, -7.5, [3, 1.4, 0.6], opportunities)


def run(seed):
    rng, parameters = np.random.default_rng(seed), Parameters(np.log(0.5402), 4, 4, 4)
    # These rates give about the paper's mean of .54 errors of each type in a list.
    corpus = simulate(rng, 265, 1, 6, -2, [1.5, 0.7, 0.5], 1.0)
    heard = Tree(*(np.vstack([values[:5], np.zeros(265)]) for values in corpus[:2]), corpus.accent)

    def predict(types=slice(None)):
        test = corpus.counts[5:, types], corpus.amounts[5:, types]
        return log_predictive(heard.types(types), parameters, np.array([5]), *test)[0]

    counts = corpus.counts.astype(int)
    data = {"K": 265, "T": 5, "counts": counts[:5], "test": counts[5], "prior_mean": parameters.prior_mean}
    sampled = stan("hierarchy", data | {"variances": [4, 4, 4]}, 4, 2500, 2500, seed)
    report("265 types, 5 talkers, a new talker", cpu_seconds(predict, 20), "CmdStan", sampled and sampled[0], 10_000)
    if sampled:
        batches = np.concatenate(
            [chain.filter(regex=r"^p\.").to_numpy().reshape(10, -1, 265).mean(1) for chain in sampled[1]]
        )
        error = batches.std(axis=0, ddof=1) / np.sqrt(len(batches)) / batches.mean(axis=0)
        z = (np.log(batches.mean(axis=0)) - [predict([k]) for k in range(265)]) / error
        print(f"differences in Monte Carlo errors: SD {z.std():.2f}, largest {np.abs(z).max():.1f} of 265")
        print(f"log p: ours {predict():.2f}; CmdStan {np.log(batches.mean(0)).sum():.2f} ± {np.linalg.norm(error):.2f}")
