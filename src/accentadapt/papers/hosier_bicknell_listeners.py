"""Hosier & Bicknell's sentence-level test on real listeners, with a model's transcriptions of what they heard."""

from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

import accentadapt as aa
from accentadapt.papers.claims import Claim, claims_table
from accentadapt.papers.hosier_bicknell import BASELINES, LABELS, log_mean_rate
from accentadapt.phrases import number, p_value
from accentadapt.report import Section, bayes_table

_TRIAL = ["participant", "trial", "condition", "talker", "item"]
_HIERARCHICAL = "hierarchical"


def is_an_experiment(data: Path) -> bool:
    return data.suffix.lower() == ".toml" or (data.is_dir() and (data / "recordings.csv").is_file())


def on_real_listeners(data: Path, seed: int, runner: aa.Runner) -> aa.Result:
    study = _study(data)
    transcribed = study.transcribe(progress=runner.progress)
    words = transcribed.transcriptions
    common = {"amount": "lists", "prior_mean": log_mean_rate(words)}
    responses = cast(dict[str, object], study.tables["responses"])
    segments = study.replace(
        recordings=None,
        prior=None,
        transcriptions={"file": words, "dictionary": study.spec.dictionaries},
        responses=responses | _only_the_test(study) | {"score": "all"},
        listeners={
            _HIERARCHICAL: common | {"overall_variance": 4, "accent_variance": 4, "talker_variance": 4},
            "baseline": common | {"overall_variance": BASELINES},
        },
    )
    predicted = segments.predict(seed=seed, resamples=100).predictions
    compared = segments.replace(
        listeners={_HIERARCHICAL: cast(dict, segments.tables["listeners"])[_HIERARCHICAL]}
    ).compare(seed=seed)
    scores = compared.scores[compared.scores["phase"] == compared.scores["phase"].iloc[-1]]
    keys = [name for name in _TRIAL if name in scores and name in predicted]

    def model(fixed: str, listener: str) -> aa.MixedModel:
        trials = scores.merge(predicted.loc[predicted["listener"] == listener, [*keys, "log_p", "errors"]], on=keys)
        return aa.glmer(f"score ~ {fixed} + errors + (1 | participant) + (1 | talker:item)", trials)

    models = {name: model("log_p", name) for name in predicted["listener"].unique()}
    models[LABELS] = model("condition", _HIERARCHICAL)
    bics = pd.Series({name: own.bic for name, own in models.items()})
    over = bics - bics[_HIERARCHICAL]
    over_baseline = over.filter(like="baseline").min()
    slope, errors = (models[_HIERARCHICAL].coefficients.loc[name] for name in ("log_p", "errors"))
    claims = pd.DataFrame(
        [
            Claim(
                "accuracy rises with log p, beyond the number of errors",
                "yes",
                slope["estimate"],
                bool(slope["estimate"] > 0 and slope["p"] < 0.05),
            ),
            Claim(
                f"the hierarchical model’s 2 ln B over {LABELS}", "very strong", over[LABELS], bool(over[LABELS] > 10)
            ),
            Claim("its 2 ln B over the best baseline", "positive", over_baseline, bool(over_baseline > 2)),
        ]
    )
    extra = len(models[LABELS].coefficients) - len(models[_HIERARCHICAL].coefficients)
    penalty = extra * np.log(len(scores))
    exposure = compared.comparison.iloc[0]
    people = scores["participant"].nunique()
    text = (
        "These are the paper’s Bayes factors, from the BIC of models with random intercepts. A model with fewer "
        "parameters wins those even if it explains nothing, and the condition labels have more. The second table has "
        "the tests of compare, which allow for how participants and recordings vary."
    )
    return replace(
        compared,
        command="reproduce",
        title="Hosier & Bicknell’s sentence-level test, on real listeners",
        answer=[
            f"With model-labelled transcriptions, and {len(scores):,} test responses from {people} people, "
            f"{int(claims['holds'].sum())} of the paper’s {len(claims)} findings hold.",
            f"The slope of log odds on log p is {number(slope['estimate'], 3)} ({p_value(slope['p'])}), and on the "
            f"number of errors {number(errors['estimate'], 2)} ({p_value(errors['p'])}).",
            f"The hierarchical model’s 2 ln B is {number(over[LABELS])} over {LABELS}, and {number(over_baseline)} "
            "over the best baseline.",
            f"Of its lead over {LABELS}, {number(penalty)} is BIC’s penalty for their extra parameters. Whether the "
            f"groups’ differences follow the model is a stricter test: {p_value(exposure['exposure_p'])}, with a slope "
            f"of {number(exposure['exposure_slope'], 3)}.",
            "The paper’s transcriptions were by people, and of sentences. Errors in a model’s labels weaken this test.",
        ],
        tables={"claims": claims, "bayes_factors": compared.bayes_factors},
        inputs={**transcribed.inputs, **compared.inputs},
        settings={
            **compared.settings,
            "paper": "hosier-bicknell",
            "speech_model": transcribed.settings["speech_model"],
        },
        evidence=[Section("Claims", [claims_table(claims, text), bayes_table(compared.bayes_factors, "")])],
    )


def _study(data: Path) -> aa.Study:
    if data.is_dir():
        has_natives = "native" in set(aa.load(data / "recordings.csv").get("block", ()))
        return aa.Study(
            recordings=data / "recordings.csv",
            prior={"where": {"block": "native"}} if has_natives else None,
            responses={"file": data / "responses.csv", "task": "transcription", "trial_by_trial": True},
        )
    study = aa.Study.from_file(data)
    if not (study.spec.recordings and study.spec.responses):
        raise aa.InputError(f"{data}: this test needs a study with [recordings] and [responses].")
    return study


def _only_the_test(study: aa.Study) -> dict[str, object]:
    """The paper scores only the test, so a training trial that was answered counts as exposure."""
    source = study.spec.responses
    assert source is not None
    if not source.trial_by_trial or set(study.experiment().schedule.trials["role"]) != {"both", "test"}:
        return {}
    roles = {old: "exposure" if new == "both" else new for old, new in source.values.get("role", {}).items()}
    return {"values": source.values | {"role": {"both": "exposure"} | roles}}
