"""Tan, Xie & Jaeger (2021): why exposure to an accent helped in English and not in Swedish."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from accentadapt.papers.claims import Claim, above, below, near, tally
from accentadapt.papers.tan2021_data import CONTROL, EXPOSED, Files, download
from accentadapt.papers.tan2021_figures import Language, TanEvidence
from accentadapt.stats.bootstrap import CrossedBootstrap, Units
from accentadapt.stats.evidence import correlation
from accentadapt.stats.mixed.model import TEST_COLUMNS, MixedModel, lmer
from accentadapt.study.bootstrap import outcome_shares
from accentadapt.study.compare import rating_by_rate
from accentadapt.study.cue_design import CueDesign
from accentadapt.study.cue_scores import Scorer
from accentadapt.study.design import FINAL
from accentadapt.study.folds import fold_effects
from accentadapt.study.phrases import p_value, proportion
from accentadapt.study.responses import Responses
from accentadapt.study.result import Result
from accentadapt.study.runner import Runner
from accentadapt.study.study import Study

FORMULA = "rating ~ language*group*sound + (1 + sound*group | pair) + (1 | participant)"
_WITH_SLOPES = FORMULA.replace("(1 | participant)", "(1 + sound | participant)")
_LINK = "rating ~ p_d{} + (1 | pair) + (1 + p_d | participant)"
# On group:sound and language:group:sound: the English effect, the Swedish effect, and the three-way interaction.
_CONTRASTS = np.pad(np.array([[1.0, -1], [1, 1], [0, 1]]), ((0, 0), (6, 0)))
_DRAWS, _PARTICIPANTS, _PAIRS, _FOLD_PAIRS = 1000, 11, 30, 15


def tan2021(data: Path | None, seed: int, runner: Runner) -> Result:
    files = Files(data or download(), {})
    languages = {"English": _language(files.english(), seed), "Swedish": _language(files.swedish(), seed)}
    ratings = pd.concat([_coded(name, language) for name, language in languages.items()], ignore_index=True)
    model, sloped = lmer(FORMULA, ratings), lmer(_WITH_SLOPES, ratings)
    checkpoints = runner.checkpoints_of("reproduce")
    draws = np.concatenate(list(runner.batches(paper_bootstrap(model, ratings), _DRAWS, seed, checkpoints)))
    rates, _ = rating_by_rate(languages["English"].design, languages["English"].responses, Path())
    assert rates is not None
    effects, robust = (
        pd.DataFrame(m.test(_CONTRASTS), ["English", "Swedish", "both"], TEST_COLUMNS) for m in (model, sloped)
    )
    claims = pd.DataFrame(
        [
            *_effect_claims(effects, robust),
            *_link_claims(ratings),
            *_observer_claims(languages),
            *_bootstrap_claims(draws, effects),
            *_linearity_claims(*rates),
            *_exposure_claims(files.exposure_accuracy()),
        ]
    )
    english, with_slope = effects.loc["English"], robust.loc["English"]
    return Result(
        command="reproduce",
        title="Tan, Xie & Jaeger (2021), from the authors’ data",
        answer=[
            tally(claims, "in the authors’ data"),
            "The paper’s model has no by-participant slope for sound. With one, the SE of the English effect of "
            f"{proportion(english['estimate'])} goes from {proportion(english['se'])} to "
            f"{proportion(with_slope['se'])} ({p_value(with_slope['p'])}).",
        ],
        tables={
            "claims": claims,
            "folds": pd.concat({n: x.folds for n, x in languages.items()}, names=["language"]).reset_index(level=0),
        },
        notes=[f"Bootstrap fits that failed: {failed}."] if (failed := np.isnan(draws[:, 0, 0]).sum()) else [],
        seed=seed,
        settings={
            "paper": "tan2021",
            "formula": FORMULA,
            "draws": _DRAWS,
            "participants": _PARTICIPANTS,
            "pairs": _PAIRS,
        },
        inputs=files.hashes,
        checkpoints=checkpoints,
        evidence=TanEvidence(languages, rates),
    )


def paper_bootstrap(model: MixedModel, ratings: pd.DataFrame) -> CrossedBootstrap:
    """Both languages at the Swedish size, with ids given out as the authors did."""
    language, group = ratings[["language", "group"]].to_numpy().T
    participants = Units("participant", 2 * language + group, _PARTICIPANTS, ids="kept")
    return CrossedBootstrap(
        model.matrices, "REML", _CONTRASTS, participants, Units("pair", language, _PAIRS, ids="shared")
    )


def _language(study: Study, seed: int) -> Language:
    design = study.design()
    assert isinstance(design, CueDesign)
    observer, responses = design.listener(design.recipes[0]), Responses.read(design, Path())
    folds = fold_effects(design, (EXPOSED, CONTROL), seed, _FOLD_PAIRS)
    return Language(design, observer, design.predictions(observer), responses, folds)


def _coded(name: str, language: Language) -> pd.DataFrame:
    trials = language.responses.trials
    signs = {"language": name == "Swedish", "group": trials["condition"] == EXPOSED, "sound": trials["category"] == "d"}
    return trials[["pair"]].assign(
        participant=name + trials["participant"],
        rating=trials["y"],
        p_d=language.responses.analysis.predicted(trials, language.predictions),
        **{predictor: 2.0 * positive - 1 for predictor, positive in signs.items()},
    )


def _effect_claims(effects: pd.DataFrame, robust: pd.DataFrame) -> Iterator[Claim]:
    yield near("group × sound, English", 0.04, effects.loc["English", "estimate"], 0.005)
    yield below("group × sound, English: p", 0.0001, effects.loc["English", "p"])
    yield near("group × sound, Swedish", -0.03, effects.loc["Swedish", "estimate"], 0.005)
    yield above("group × sound, Swedish: p", 0.1, effects.loc["Swedish", "p"])
    yield Claim("language × group × sound", "", effects.loc["both", "estimate"], None)
    yield below("language × group × sound: p", 0.002, effects.loc["both", "p"])
    yield Claim("with by-participant slopes, English effect: SE", "", robust.loc["English", "se"], None)
    yield Claim("with by-participant slopes, English effect: p", "", robust.loc["English", "p"], None)
    yield Claim("with by-participant slopes, three-way interaction: p", "", robust.loc["both", "p"], None)


def _link_claims(ratings: pd.DataFrame) -> Iterator[Claim]:
    controls = ["", " + language*group", " + language*group*sound"]
    alone, controlled, with_sound = (lmer(_LINK.format(more), ratings).coefficients.loc["p_d"] for more in controls)
    yield near("rating on posterior", 1.25, alone["estimate"], 0.05)
    yield below("rating on posterior: p", 0.001, alone["p"])
    yield below("rating on posterior, with language × group: p", 0.02, controlled["p"])
    # It is the by-pair slope for sound that takes the posterior's share: with intercepts alone it keeps some.
    crossed = lmer("rating ~ p_d + language*group*sound + (1 + sound | pair) + (1 + p_d | participant)", ratings)
    yield Claim("rating on posterior, with sound and by-pair intercepts: p", "", with_sound["p"], None)
    yield above("rating on posterior, with sound and its by-pair slope: p", 0.05, crossed.coefficients.loc["p_d", "p"])


def _observer_claims(languages: dict[str, Language]) -> Iterator[Claim]:
    for name, language in languages.items():
        scorer, expected = Scorer(language.design), name == "English"
        before, after = (scorer.score(c, language.predictions[c, FINAL])[0] for c in (CONTROL, EXPOSED))
        published = "a gain" if expected else "no gain"
        yield Claim(f"observer accuracy, {name}: control", "", before, None)
        yield Claim(f"observer accuracy, {name}: exposure", published, after, bool((after > before) == expected))
        for fold, gain in language.folds.groupby("training_fold")["difference"].mean().items():
            yield Claim(
                f"observer’s gain, {name}: training fold {fold}", published, gain, bool((gain > 0.01) == expected)
            )


def _bootstrap_claims(draws: np.ndarray, effects: pd.DataFrame) -> Iterator[Claim]:
    english, swedish, both = (pd.DataFrame(draws[:, i], columns=TEST_COLUMNS) for i in range(3))
    yield near("bootstrap: three-way significant (%)", 57.6, 100 * (both["p"] < 0.05).mean(), 5)
    outcomes = ["right sign", "significant", "significantly opposite"]
    for name, tests, published in (("English", english, [89.6, 44.4, 0.6]), ("Swedish", swedish, [29.2, 7.6, 40.2])):
        for outcome, theirs, ours in zip(outcomes, published, outcome_shares(tests).values()):
            yield near(f"bootstrap, {name}: {outcome} (%)", theirs, 100 * ours, 5)
    as_small = english["statistic"] <= effects.loc["Swedish", "statistic"]
    yield near("bootstrap: English t as small as the Swedish t (%)", 1.2, 100 * as_small.mean(), 5)


def _linearity_claims(means: pd.DataFrame, smooth: Any) -> Iterator[Claim]:
    yield Claim("ratings against identification: effective df", "linear", smooth.edf, smooth.edf < 1.5)
    for condition, rows in means.groupby("condition"):
        yield Claim(
            f"ratings against identification: r, {condition}", "", correlation(rows["rate"], rows["rating"]), None
        )


def _exposure_claims(accuracy: dict[str, pd.DataFrame]) -> Iterator[Claim]:
    for name, published in {"English": [78, 74, 78, 9], "Swedish": [96, 97, 94, 6]}.items():
        exposed, control = (accuracy[name][accuracy[name]["condition"] == c] for c in (EXPOSED, CONTROL))
        ours = {
            EXPOSED: exposed["overall"].mean(),
            CONTROL: control["overall"].mean(),
            "critical words": exposed["critical"].mean(),
            "critical words, SD": exposed["critical"].std(),
        }
        for (what, value), theirs in zip(ours.items(), published):
            yield near(f"exposure accuracy, {name}: {what} (%)", theirs, 100 * value, 1)
