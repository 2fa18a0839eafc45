"""Tan, Xie & Jaeger (2021): why exposure to an accent helped in English and not in Swedish."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

import accentadapt as aa
from accentadapt.arrays import Floats
from accentadapt.papers.claims import Claim, above, below, near, tally
from accentadapt.papers.tan2021_bootstrap import PAIRS, PARTICIPANTS, PaperBootstrap
from accentadapt.papers.tan2021_data import CONTROL, EXPOSED, Files, Language, download
from accentadapt.papers.tan2021_figures import tan_sections
from accentadapt.phrases import p_value, proportion
from accentadapt.report import Section, linearity_figure

FORMULA = "rating ~ language*group*sound + (1 + sound*group | pair) + (1 | participant)"
_WITH_SLOPES = FORMULA.replace("(1 | participant)", "(1 + sound | participant)")
_LINK = "rating ~ p_d{} + (1 | pair) + (1 + p_d | participant)"
# On group:sound and language:group:sound: the English effect, the Swedish effect, and the three-way interaction.
CONTRASTS = np.pad(np.array([[1.0, -1], [1, 1], [0, 1]]), ((0, 0), (6, 0)))
_TESTS = ["estimate", "se", "df", "statistic", "p"]
_DRAWS = 1000


def tan2021(data: Path | None, seed: int, runner: aa.Runner) -> aa.Result:
    files = Files(data or download(), {})
    languages = {"English": Language.of(files.english(), seed), "Swedish": Language.of(files.swedish(), seed)}
    ratings = pd.concat([_coded(name, language) for name, language in languages.items()], ignore_index=True)
    effects = _effects(FORMULA, ratings)
    with_slopes = _effects(_WITH_SLOPES, ratings)

    checkpoints = runner.checkpoints_of("reproduce")
    replicate = PaperBootstrap.of(FORMULA, CONTRASTS, ratings)
    draws = np.concatenate(list(runner.batches(replicate, _DRAWS, seed, checkpoints)))
    failed = np.isnan(draws[:, 0, 0]).sum()

    rates = languages["English"].compared.rating_by_rate
    smooth = aa.linearity(rates["rate"], rates["rating"])
    claims = pd.DataFrame(
        [
            *_effect_claims(effects, with_slopes),
            *_link_claims(ratings),
            *_sound_link_claims(languages),
            *_observer_claims(languages),
            *_bootstrap_claims(draws, effects),
            *_linearity_claims(rates, smooth.edf),
            *_exposure_claims(files.exposure_accuracy()),
        ]
    )
    english = effects.loc["English"]
    sound = with_slopes.loc["English"]
    link = languages["English"].compared.comparison.iloc[0]
    folds = pd.concat({name: language.compared.folds for name, language in languages.items()}, names=["language"])
    linearity = Section("Ratings against identification", [linearity_figure(rates, smooth)])
    return aa.Result(
        command="reproduce",
        title="Tan, Xie & Jaeger (2021), from the authors’ data",
        answer=[
            tally(claims, "in the authors’ data"),
            "The paper’s model has no by-participant slope for sound. With one, the SE of the English effect of "
            f"{proportion(english['estimate'])} goes from {proportion(english['se'])} to "
            f"{proportion(sound['se'])} ({p_value(sound['p'])}).",
            "Its link takes many ratings of one recording as so many checks of the observer. Across the English "
            f"recordings, ratings still follow it ({p_value(link['p'])}). Within a category that test gives "
            f"{p_value(link['beyond_category_p'])}, and for what exposure changes, {p_value(link['exposure_p'])}.",
        ],
        tables={"claims": claims, "folds": folds.reset_index(level=0)},
        notes=[f"Bootstrap fits that failed: {failed}."] if failed else [],
        seed=seed,
        settings={
            "paper": "tan2021",
            "formula": FORMULA,
            "draws": _DRAWS,
            "participants": PARTICIPANTS,
            "pairs": PAIRS,
        },
        inputs=files.hashes,
        checkpoints=checkpoints,
        evidence=[*tan_sections(languages, claims, seed), linearity],
    )


def _coded(name: str, language: Language) -> pd.DataFrame:
    """With the paper's predictors, each coded ±1."""
    ratings = language.ratings
    return ratings[["pair", "p_d"]].assign(
        participant=name + ratings["participant"],
        rating=ratings["score"],
        language=1.0 if name == "Swedish" else -1.0,
        group=np.where(ratings["condition"] == EXPOSED, 1.0, -1.0),
        sound=np.where(ratings["category"] == "d", 1.0, -1.0),
    )


def _effects(formula: str, ratings: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(aa.lmer(formula, ratings).test(CONTRASTS), ["English", "Swedish", "both"], _TESTS)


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
    alone, controlled, with_sound = (aa.lmer(_LINK.format(more), ratings).coefficients.loc["p_d"] for more in controls)
    yield near("rating on posterior", 1.25, alone["estimate"], 0.05)
    yield below("rating on posterior: p", 0.001, alone["p"])
    yield below("rating on posterior, with language × group: p", 0.02, controlled["p"])
    # It is the by-pair slope for sound that takes the posterior's share: with intercepts alone it keeps some.
    crossed = aa.lmer("rating ~ p_d + language*group*sound + (1 + sound | pair) + (1 + p_d | participant)", ratings)
    yield Claim("rating on posterior, with sound and by-pair intercepts: p", "", with_sound["p"], None)
    yield above("rating on posterior, with sound and its by-pair slope: p", 0.05, crossed.coefficients.loc["p_d", "p"])


def _sound_link_claims(languages: Mapping[str, Language]) -> Iterator[Claim]:
    tests = {"slope": "slope", "p": "p", "beyond_category_p": "with sound: p", "exposure_p": "between groups: p"}
    for name, language in languages.items():
        link = language.compared.comparison.iloc[0]
        for column, what in tests.items():
            yield Claim(f"rating on posterior by recording, {name}, {what}", "", link[column], None)


def _observer_claims(languages: Mapping[str, Language]) -> Iterator[Claim]:
    for name, language in languages.items():
        expected = name == "English"
        before = _accuracy(language.predictions[CONTROL])
        after = _accuracy(language.predictions[EXPOSED])
        published = "a gain" if expected else "no gain"
        yield Claim(f"observer accuracy, {name}: control", "", before, None)
        yield Claim(f"observer accuracy, {name}: exposure", published, after, bool((after > before) == expected))
        for fold, gain in language.compared.folds.groupby("training_fold")["difference"].mean().items():
            yield Claim(
                f"observer’s gain, {name}: training fold {fold}", published, gain, bool((gain > 0.01) == expected)
            )


def _accuracy(test: pd.DataFrame) -> float:
    return float(test["p_d"].where(test["category"] == "d", test["p_t"]).mean())


def _bootstrap_claims(draws: Floats, effects: pd.DataFrame) -> Iterator[Claim]:
    english, swedish, both = (pd.DataFrame(draws[:, i], columns=_TESTS) for i in range(3))
    yield near("bootstrap: three-way significant (%)", 57.6, 100 * (both["p"] < 0.05).mean(), 5)
    outcomes = ["right sign", "significant", "significantly opposite"]
    for name, tests, published in (("English", english, [89.6, 44.4, 0.6]), ("Swedish", swedish, [29.2, 7.6, 40.2])):
        is_significant = tests["p"] < 0.05
        is_positive = tests["estimate"] > 0
        shares = [is_positive, is_significant & is_positive, is_significant & ~is_positive]
        for outcome, theirs, ours in zip(outcomes, published, shares):
            yield near(f"bootstrap, {name}: {outcome} (%)", theirs, 100 * ours.mean(), 5)
    as_small = english["statistic"] <= effects.loc["Swedish", "statistic"]
    yield near("bootstrap: English t as small as the Swedish t (%)", 1.2, 100 * as_small.mean(), 5)


def _linearity_claims(means: pd.DataFrame, df: float) -> Iterator[Claim]:
    yield Claim("ratings against identification: effective df", "linear", df, df < 1.5)
    for condition, rows in means.groupby("condition"):
        yield Claim(f"ratings against identification: r, {condition}", "", rows["rate"].corr(rows["rating"]), None)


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
