"""Hosier & Bicknell's design on a corpus, and their sentence-level analysis on simulated participants."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
from scipy.special import expit

import accentadapt as aa
from accentadapt.examples import EXAMPLES
from accentadapt.papers.claims import Claim, claims_table, tally
from accentadapt.report import Section, sections_of

LABELS = "condition labels"
_PARTICIPANTS = 100
_LIST_SIZE = 16
BASELINES: list[float] = [5, 6, 8, 12]


def hosier_bicknell(data: Path | None, seed: int, runner: aa.Runner) -> aa.Result:
    file = data or EXAMPLES / "segments" / "simulated-transcriptions.csv"
    study = aa.Study(transcriptions=file)
    words = aa.align(file)
    prior_mean = log_mean_rate(words)

    def listeners(variances: list[float], baseline: list[float]) -> dict[str, object]:
        common = {"amount": "lists", "prior_mean": prior_mean}
        grid = {"overall_variance": 4, "accent_variance": variances, "talker_variance": variances}
        return {"hierarchical": common | grid, "baseline": common | {"overall_variance": baseline}}

    advantages = study.replace(listeners=listeners([0.5, 4], [5, 12])).advantages(seed=seed)
    rng = np.random.default_rng(seed)
    talkers = cast(int, advantages.settings["talkers"])
    size = cast(int, advantages.settings["sentences"])
    experiment = study.replace(listeners=listeners([0.5, 1, 2, 4], BASELINES), **_experiment(words, talkers, size, rng))
    two = listeners([4], BASELINES)
    sentences = experiment.replace(listeners=two).predict().predictions
    truth = sentences[sentences["listener"].str.startswith("hierarchical")]
    answers = [simulate_listeners(truth, source, rng) for source in ("model", "labels")]
    from_model, from_labels = (
        experiment.replace(responses={"file": own, "task": "transcription"}).compare(seed=seed) for own in answers
    )
    checks = _sentence_claims(*(_papers_factors(own, sentences) for own in answers))
    table_1 = pd.DataFrame(_table_1(advantages))
    claims = pd.concat([table_1, pd.DataFrame(checks)], ignore_index=True)
    corpus = f"the corpus {file.name}" if data else "the simulated example corpus"
    return replace(
        advantages,
        command="reproduce",
        title=f"Hosier & Bicknell’s design, on {corpus}",
        answer=[
            f"The paper’s data are not public, so this is its design on {corpus}, not a check of its numbers.",
            tally(table_1, "on this corpus"),
            "The sentence-level analysis uses simulated participants. It shows whether the method can find the model "
            f"that made the responses, and nothing about people: {int(claims['holds'][len(table_1) :].sum())} of "
            "its 3 checks pass.",
        ],
        tables={"claims": claims, "advantages": advantages.advantages, "bayes_factors": from_model.bayes_factors},
        settings={**advantages.settings, "paper": "hosier-bicknell", "simulated_participants": _PARTICIPANTS},
        evidence=_sections(corpus, claims, advantages, from_model, from_labels),
    )


def simulate_listeners(sentences: pd.DataFrame, truth: str, rng: np.random.Generator) -> pd.DataFrame:
    """Whether each of 100 simulated participants a condition gets each sentence right.

    From the "model", success follows log p. From the "labels", it follows only the training and test condition.
    """
    condition, talker = (2 * pd.factorize(sentences[name])[0] - 1 for name in ("condition", "talker"))
    item = sentences.groupby(["talker", "item"]).ngroup().to_numpy()
    errors = sentences["errors"].to_numpy(float)
    # Errors explain most of log p, so the rest is scaled to matter: one SD of it is one logit.
    rest = sentences["log_p"] - np.polyval(np.polyfit(errors, sentences["log_p"], 1), errors)
    signal = rest / rest.std() if truth == "model" else 0.6 * condition * talker
    logit = np.asarray(
        signal - 0.3 * (errors - errors.mean()) / errors.std() + rng.normal(0, 0.5, item.max() + 1)[item]
    )
    ability = rng.normal(0, 0.5, (_PARTICIPANTS, 2))[:, (condition + 1) // 2]
    trials = sentences[["condition", "talker", "item"]].iloc[np.tile(np.arange(len(sentences)), _PARTICIPANTS)]
    who = trials["condition"] + np.repeat(np.arange(_PARTICIPANTS), len(sentences)).astype(str)
    return trials.assign(participant=who, response=rng.binomial(1, expit(logit + ability)).ravel())


def log_mean_rate(words: pd.DataFrame) -> float:
    """Of one type of error in one list, as the paper sets its prior."""
    errors = words["errors"].str.split().explode().dropna()
    if errors.empty:
        raise aa.InputError("every word was produced as intended, so there are no errors to learn about.")
    lists = words.groupby(["talker", "item"]).ngroups / _LIST_SIZE
    return float(np.log(len(errors) / errors.nunique() / lists))


def _experiment(words: pd.DataFrame, talkers: int, size: int, rng: np.random.Generator) -> dict[str, object]:
    """Multi-talker and multi-accent training, tested on a talker of the trained accent and one of a new accent.

    Each training has up to that many `talkers`, and each talker says `size` sentences.
    """
    items = words.groupby("talker")["item"].agg(lambda own: sorted(set(own)))
    with_enough = words[words["talker"].isin(items.index[items.map(len) >= (talkers + 1) * size])]
    accents = [sorted(own) for own in with_enough.groupby("accent")["talker"].unique()]
    if len(accents) < 3:
        raise aa.InputError("the paper's design needs talkers of at least three accents.")
    trained, new, *others = sorted(accents, key=len, reverse=True)
    n = min(talkers, len(trained) - 1, len(others) + 1)

    def sentences(talker: str, avoid: Collection[str] = ()) -> dict[str, list[str]]:
        allowed = [item for item in items[talker] if item not in avoid]
        return {"talker": [talker], "item": [allowed[place] for place in rng.permutation(len(allowed))[:size]]}

    test = [sentences(trained[0]), sentences(new[0])]
    tested = {item for clause in test for item in clause["item"]}
    groups = {"multi-talker": trained[1 : n + 1], "multi-accent": [trained[1], *(accent[0] for accent in others)][:n]}
    conditions = {
        name: {"where": [sentences(talker, tested) for talker in talkers]} for name, talkers in groups.items()
    }
    return {"conditions": conditions, "test": {"where": test}}


def _table_1(result: aa.Result) -> Iterator[Claim]:
    for row in result.advantages.itertuples():
        published = row.advantage != "talker variability" or "talker_variance=4" in row.listener
        claim = f"{row.advantage} advantage for {row.listener}"
        yield Claim(claim, "yes" if published else "no", row.difference, row.shown == published)


def _papers_factors(answers: pd.DataFrame, sentences: pd.DataFrame) -> pd.Series:
    """The hierarchical model's 2 ln B over each rival, from the BIC of models with random intercepts."""

    def bic(fixed: str, predicted: pd.DataFrame) -> float:
        trials = answers.merge(predicted[["condition", "talker", "item", "log_p", "errors"]])
        return aa.glmer(f"response ~ {fixed} + errors + (1 | participant) + (1 | talker:item)", trials).bic

    listeners = dict(list(sentences.groupby("listener")))
    bics = pd.Series({name: bic("log_p", own) for name, own in listeners.items()})
    bics[LABELS] = bic("condition*talker", next(iter(listeners.values())))
    return bics - bics.filter(like="hierarchical").iloc[0]


def _sentence_claims(ours: pd.Series, control: pd.Series) -> Iterator[Claim]:
    over_baseline = ours.filter(like="baseline").min()
    start = "participants simulated from the hierarchical model: its 2 ln B over"
    yield Claim(f"{start} {LABELS}", "very strong, for people", ours[LABELS], bool(ours[LABELS] > 2))
    yield Claim(f"{start} the best baseline", "positive, for people", over_baseline, bool(over_baseline > 2))
    claim = f"participants simulated from {LABELS}: the hierarchical model’s 2 ln B over them"
    yield Claim(claim, "", control[LABELS], bool(control[LABELS] < 0))


def _sections(
    corpus: str, claims: pd.DataFrame, advantages: aa.Result, from_model: aa.Result, from_labels: aa.Result
) -> list[Section]:
    text = (
        f"The advantages are gains in log p on {corpus}. One holds if the corpus agrees with the paper, "
        "where an advantage is present if its 95% interval is above zero. "
        "The last three rows are from simulated participants, with the paper’s Bayes factors. The sections after "
        "Table 1 give those of compare, which allow for how participants and sentences vary."
    )
    found = [
        Section("Claims", [claims_table(claims, text)]),
        replace(sections_of(advantages)[0], title=f"Table 1, on {corpus}"),
    ]
    for name, result in {"the hierarchical model, with both variances at 4": from_model, LABELS: from_labels}.items():
        factors = next(section for section in sections_of(result) if section.title == "Bayes factors")
        found.append(replace(factors, title=f"Simulated participants, from {name}"))
    return found
