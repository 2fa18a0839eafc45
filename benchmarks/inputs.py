"""Seeded studies at any size. Size 1 is about that of the papers."""

import tomllib

import numpy as np
import pandas as pd
import tomli_w

import accentadapt as aa

PHONES = "p b t d k ɡ f v θ ð s z ʃ m n ŋ l ɹ w j h i ɪ ɛ æ ɑ ɔ ʊ u ʌ ə".split()


def write_study(folder, **tables):
    (folder / "study.toml").write_text(tomli_w.dumps(tables), encoding="utf-8")
    return folder / "study.toml"


def cue_study(folder, rng, size, categories=2, cues=3, people=0, listener=None, most_heard=None):
    """1,000 tokens for each unit of size, with unequal talkers and categories. With `people`, responses too.

    `listener` replaces the usual two. `most_heard` limits the exposure and the test, so that only the prior grows.
    """
    names, n = [f"cue{d}" for d in range(cues)], 1000 * size + 30 * cues * categories * (categories > 2)
    means, talkers = rng.normal(0, 1.2, (categories, cues)), 6 * size
    block = rng.choice(["prior", "exposure", "test"], n, p=[0.75, 0.13, 0.12])
    category = rng.choice(categories, n, p=rng.dirichlet(np.full(categories, 30)))
    talker, length = (
        np.where(block == "prior", rng.choice(talkers, n, p=rng.dirichlet(np.full(talkers, 3))), talkers),
        rng.integers(2, 7, n),
    )
    accent = rng.normal(0, 0.9, (categories, cues))[category] * (block != "prior")[:, None]
    values = (
        means[category]
        + accent
        + rng.normal(0, 0.3, (talkers + 1, cues))[talker]
        + 0.2 * length[:, None]
        + rng.normal(size=(n, cues))
    )
    labels = {
        "talker": talker,
        "block": block,
        "item": np.arange(n),
        "category": [f"c{j}" for j in category],
        "length": length,
    }
    tokens = pd.DataFrame(values.round(4), columns=names).assign(**labels)
    is_kept = (tokens["block"] == "prior") | (tokens.groupby("block").cumcount() < (most_heard or n))
    tokens[is_kept].to_csv(folder / "tokens.csv", index=False)
    tables = {
        "tokens": {"file": "tokens.csv", "cues": names},
        "correction": {"center_talkers": True, "steps": [{"where": {"block": "prior"}, "predictors": ["length"]}]},
        "prior": {"where": {"block": "prior"}},
        "conditions": {"exposed": {"where": {"block": "exposure"}}, "control": {}},
        "test": {"where": {"block": "test"}},
        "listeners": {"adaptor": {"kappa": 30, "nu": 60, "lapse": 0.1, "free": ["kappa", "lapse"]}, "observer": {}},
    }
    if listener:
        tables["listeners"] = {"one": listener}
    if people:
        rows = (
            aa.Study.from_file(write_study(folder, **tables))
            .predict(resamples=100)
            .predictions.query("listener == 'adaptor'")
        )
        trials = rows.iloc[np.tile(np.arange(len(rows)), people)]
        trials = trials.assign(participant=trials["condition"] + np.repeat(np.arange(people), len(rows)).astype(str))
        trials["response"] = np.where(rng.random(len(trials)) < trials["p_c0"], "c0", "c1")
        trials[["participant", "condition", "item", "response"]].sample(frac=0.95, random_state=0).to_csv(
            folder / "responses.csv", index=False
        )
        tables["responses"] = {"file": "responses.csv", "task": "categorization"}
        tables["power"] = {"participants": [people], "simulations": 4, "pilot": False}
    return write_study(folder, **tables)


def segment_study(folder, rng, size, words=6, sentences=32):
    """Twelve talkers for each unit of size, in unequal accents. Each row is a whole sentence or passage."""
    lexicon = [rng.choice(len(PHONES), rng.integers(2, 7)) for _ in range(400)]
    texts = [[lexicon[i] for i in rng.integers(400, size=words)] for _ in range(sentences)]
    swaps, accents = rng.integers(len(PHONES), size=(len(PHONES), 8)), rng.normal(-2.5, 1, (3 * size + 1, len(PHONES)))
    rows = []
    for t in range(12 * size):
        a = t % 4 if t < 12 else rng.integers(len(accents))
        rates = np.exp(rng.normal(accents[a], 0.7))
        for s, text in enumerate(texts):
            said = [np.where(rng.random(len(w)) < rates[w], swaps[w, rng.geometric(0.5, len(w)) % 8], w) for w in text]
            rows.append(
                [
                    f"t{t}",
                    f"a{a}",
                    f"s{s}",
                    s % 2,
                    *(" ".join("".join(PHONES[i] for i in w) for w in ws) for ws in (text, said)),
                ]
            )
    pd.DataFrame(rows, columns=["talker", "accent", "item", "half", "intended", "produced"]).to_csv(
        folder / "words.csv", index=False
    )
    heard = {"few": ["t4", "t8"], "many": [f"t{t}" for t in range(1, 6 * size)]}
    conditions = {name: {"where": {"talker": talkers, "half": 0}} for name, talkers in heard.items()}
    return write_study(
        folder, transcriptions={"file": "words.csv"}, conditions=conditions, test={"where": {"talker": "t0", "half": 1}}
    )


def continuum_study(folder, rng, size):
    """Two groups of 12 participants for each unit of size, who hear 100 tokens between two tests of nine steps."""
    steps = pd.DataFrame({"block": "test", "category": "", "vot": np.linspace(-5, 60, 9)})
    category = np.tile(["b", "p"], 50)
    heard = [
        pd.DataFrame({"block": name, "category": category, "vot": rng.normal(shift + 48 * (category == "p"), 11)})
        for name, shift in (("low", -4), ("high", 13))
    ]
    pd.concat([steps, *heard], ignore_index=True).to_csv(folder / "tokens.csv", index_label="item")
    stated = {"b": {"mean": [0], "covariance": [[190]]}, "p": {"mean": [55], "covariance": [[380]]}}
    tables = {
        "tokens": {"file": "tokens.csv", "cues": ["vot"]},
        "prior": {"categories": stated},
        "conditions": {
            name: {"blocks": [{"name": "pre"}, {"where": {"block": name}}, {"name": "post"}]}
            for name in ("low", "high")
        },
        "test": {"where": {"block": "test"}, "repeat": 4},
        "listeners": {"adaptor": {"kappa": 70, "nu": 90, "lapse": 0.05, "free": ["kappa", "lapse"]}},
    }
    return with_responses(folder, tables, 12 * size, "categorization")


def answered_segments(folder, rng, size):
    """The usual corpus, with 12 participants a condition for each unit of size."""
    tables = tomllib.loads(segment_study(folder, rng, 1).read_text("utf-8"))
    return with_responses(folder, tables, 12 * size, "transcription")


def with_responses(folder, tables, people, task):
    trials = aa.Study.from_file(write_study(folder, **tables)).lists(people, simulate=True).lists
    columns = trials.columns.intersection(
        ["participant", "condition", "phase", "talker", "item", "response", "correct"]
    )
    trials.loc[trials["role"] == "test", columns].to_csv(folder / "responses.csv", index=False)
    power = {"participants": [people], "simulations": 4, "pilot": False}
    return write_study(folder, **tables, responses={"file": "responses.csv", "task": task}, power=power)


def textgrids(folder, rng, size):
    """Thirty files of twenty words for each unit of size, in Praat's short format."""
    for i in range(30 * size):
        times = np.cumsum(rng.uniform(0.04, 0.15, 61)).round(4)
        tiers = {
            "words": [(*times[[j, j + 3]], f"word{j}") for j in range(0, 60, 3)],
            "phones": [(*times[j : j + 2], ["B", "AE1", "T"][j % 3]) for j in range(60)],
            "vot": [(times[j] + 0.01, times[j + 1], "vot") for j in range(0, 60, 3)],
        }
        lines = [f'"ooTextFile" "TextGrid" 0 {times[-1]} <exists> 3']
        for name, intervals in tiers.items():
            lines += [
                f'"IntervalTier" "{name}" 0 {times[-1]} {len(intervals)}',
                *(f'{a} {b} "{label}"' for a, b, label in intervals),
            ]
        (folder / f"t{i % 20}_{i}.TextGrid").write_text("\n".join(lines))
    return folder
