"""What `predict`, `advantages` and `power` claim from recordings alone."""

import numpy as np
import pandas as pd
from scipy import stats

import accentadapt as aa
from accentadapt.stats.power_curve import PowerCurve

MEANS = {"a": np.array([0.0, 0.0]), "b": np.array([3.0, 1.0])}
TALKER_SD = 0.4
KAPPA, NU = 10, 20
ACCENT = np.array([1.5, 0.5])


def _tokens(rng, block, talker, count, offset, categories="ab"):
    parts = [
        pd.DataFrame(rng.normal(MEANS[name] + offset, 1, (count, 2)), columns=["x", "y"]).assign(category=name)
        for name in categories
    ]
    table = pd.concat(parts).rename_axis("pair").reset_index().assign(block=block, talker=talker)
    return table.assign(item=block + table["category"] + table["pair"].astype(str))


def _adaptors_accuracy(exposure, test):
    """With the true prior. The equations are those of Kleinschmidt & Jaeger (2015)."""
    densities = []
    for name, mean in MEANS.items():
        heard = exposure.loc[exposure["category"] == name, ["x", "y"]].to_numpy()
        n = len(heard)
        centre = heard.mean(axis=0) if n else mean
        scatter = (NU - 3) * np.eye(2) + (heard - centre).T @ (heard - centre)
        scatter += KAPPA * n / (KAPPA + n) * np.outer(centre - mean, centre - mean)
        df = NU + n - 1
        shape = scatter * (KAPPA + n + 1) / ((KAPPA + n) * df)
        densities.append(
            stats.multivariate_t((KAPPA * mean + n * centre) / (KAPPA + n), shape, df).pdf(test[["x", "y"]])
        )
    return np.mean(np.where(test["category"] == "a", *densities) / sum(densities))


def predicted_gain(talkers, rng):
    """The truth is the gain from this exposure, with endless prior talkers and test items."""
    prior = [_tokens(rng, "prior", f"t{number}", 15, rng.normal(0, TALKER_SD, 2)) for number in range(talkers)]
    exposure = _tokens(rng, "exposure", "x", 30, ACCENT)
    endless = _tokens(rng, "test", "x", 20_000, ACCENT)
    truth = _adaptors_accuracy(exposure, endless) - _adaptors_accuracy(exposure[:0], endless)
    study = aa.Study(
        tokens=pd.concat([*prior, exposure, _tokens(rng, "test", "x", 30, ACCENT)], ignore_index=True),
        cues=["x", "y"],
        prior={"where": {"block": "prior"}},
        conditions={"exposed": {"where": {"block": "exposure"}}, "control": {}},
        test={"where": {"block": "test"}},
        listeners={"adaptor": {"kappa": KAPPA, "nu": NU}},
    )
    predicted = study.predict(resamples=400)
    effect = predicted.effects.iloc[0]
    return {
        "interval of a predicted gain": effect["low"] < truth < effect["high"],
        "exposure helps": predicted.answer[0].startswith("Exposure helps"),
    }


def _corpus(rng, talkers, sentences, talker_sd):
    """Talkers who voice or devoice each of six stops, at rates of their own."""
    stops, errors = np.array(list("ptkbdɡ")), np.array(list("bdɡptk"))
    rates = stats.logistic.cdf(rng.normal(-1.5, talker_sd, (talkers, 6)))
    rows = []
    for talker in range(talkers):
        for sentence in range(sentences):
            meant = rng.integers(6, size=8)
            said = np.where(rng.random(8) < rates[talker, meant], errors[meant], stops[meant])
            rows.append((f"t{talker}", f"accent{talker // 4}", sentence, "a".join(stops[meant]), "a".join(said)))
    return pd.DataFrame(rows, columns=["talker", "accent", "item", "intended", "produced"])


BASELINE = {"baseline": {"prior_mean": -2, "overall_variance": 2}}


def best_condition(sentences, rng, true):
    """Two long exposures. If the claim is true, one of them is the test talker's own, and talkers differ."""
    corpus = _corpus(rng, 2, 300 + sentences, 1.5 * true)
    corpus["block"] = np.where(corpus["item"] < sentences, "test", "exposure")
    if not true:
        # The same errors in another order, but for a few sentences, so that neither exposure is really the better.
        heard = corpus.query("talker == 't0' and block == 'exposure'")
        corpus = pd.concat([corpus.query("talker == 't0'"), heard[5:].assign(talker="t1")], ignore_index=True)
    study = aa.Study(
        transcriptions=corpus,
        conditions={talker: {"where": {"talker": talker, "block": "exposure"}} for talker in ("t0", "t1")},
        test={"where": {"talker": "t0", "block": "test"}},
        listeners=BASELINE,
    )
    return {"a condition does best": ('"t0" does best' if true else "does best") in study.predict().answer[0]}


def advantage(talkers, rng, true):
    """Unless talkers differ, it does not help to have heard the test talker."""
    study = aa.Study(transcriptions=_corpus(rng, talkers, 32, 1.0 * true), listeners=BASELINE)
    row = study.advantages(draws=24).advantages.set_index("advantage").loc["talker specificity"]
    return {"an advantage": row["low"] > 0 or (row["high"] < 0 and not true)}


def number_needed(items_sd, rng):
    """The curve is read from 250 experiments at each size, whose power is exactly that of a t test."""

    def power(n):
        df = 2 * n - 2
        return stats.nct.sf(stats.t.ppf(0.975, df), df, 0.75 / np.sqrt(2 / n + items_sd**2))

    sizes = np.array([12.0, 24, 48, 96])
    every = np.arange(3.0, 500, 0.05)
    truth = every[np.argmax(power(every) >= 0.8)]
    _, low, high = PowerCurve.through(sizes, rng.binomial(250, power(sizes)), np.full(4, 250)).needed(0.8)
    return {"interval of the number needed": np.ceil(low) <= np.ceil(truth) <= np.ceil(high)}
