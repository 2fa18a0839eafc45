"""Figures 2 to 4 of Tan, Xie & Jaeger (2021), as their captions describe them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from accentadapt.papers.claims import claims_table
from accentadapt.papers.tan2021_data import CONTROL, CUES, EXPOSED, Language
from accentadapt.report import (
    DIVERGING,
    CueSpace,
    Dots,
    Figure,
    Scale,
    Section,
    View,
    beliefs,
    dot_panel,
    folds_figure,
    titled,
)

_SPACE = CueSpace(CUES, dict.fromkeys(CUES, "ms"), ["d", "t"], outlined=True)


def tan_sections(languages: Mapping[str, Language], claims: pd.DataFrame, seed: int) -> list[Section]:
    text = (
        "Published figures are quoted from the paper, and ours are computed from the authors’ files. A figure "
        "holds if ours rounds to it or is on the same side of its limit; the slope to within .05, bootstrap rates "
        "to within 5 points and accuracies to within 1. The authors resampled 30 tokens for each native talker and "
        "category, where we use all."
    )
    folds = {name: language.compared.folds for name, language in languages.items()}
    return [
        Section("Claims", [claims_table(claims, text)]),
        Section("Figure 2: ratings and predictions", [_figure_2(languages, np.random.default_rng(seed))]),
        Section("Figure 3: native and non-native tokens", [_figure_3(languages)]),
        Section("Figure 4: the observers’ predictions", [_figure_4_posteriors(languages), _figure_4_gains(languages)]),
        Section("Training and test folds", [folds_figure(folds)]),
    ]


def _figure_2(languages: Mapping[str, Language], rng: np.random.Generator) -> Figure:
    rows = {"participants": ("score", "/d/-goodness (z)"), "ideal observer": ("goodness", "predicted /d/-goodness")}
    panels = []
    for who, (column, label) in rows.items():
        for name, language in languages.items():
            ratings = language.ratings.assign(goodness=2 * language.ratings["p_d"] - 1)
            dots = []
            for (condition, category), own in ratings.groupby(["condition", "category"]):
                means = own.groupby("item")[column].mean()
                limits = np.quantile(rng.choice(means, (1000, len(means))).mean(axis=1), [0.025, 0.975])
                dots.append(
                    Dots(condition, f"/{category}/", means.to_numpy(), list(means.index), means.mean(), *limits)
                )
            panels.append(dot_panel(dots, "intended sound", titled(label, range=[-1.6, 1.6]), f"{name}: {who}"))
    caption = (
        "Small points are items. Large points are their means, with 95% bootstrap intervals. The observer’s goodness "
        "is twice its probability of /d/, less 1."
    )
    return Figure("Ratings and predictions", caption, panels, columns=2, row_height=300)


def _figure_3(languages: Mapping[str, Language]) -> Figure:
    views = []
    for accent in ("native", "non-native"):
        for name, language in languages.items():
            tokens = language.tokens[language.tokens["accent"] == accent]
            views.append(View(f"{name}, {accent}", tokens, _SPACE.clouds(tokens)))
    return _SPACE.figure(
        "Native and non-native tokens", "Final /d/ and /t/ after correction for context, on the same axes.", views
    )


def _figure_4_posteriors(languages: Mapping[str, Language]) -> Figure:
    views = []
    for panel, condition in (("A", CONTROL), ("B", EXPOSED)):
        for name, language in languages.items():
            test = language.predictions[condition]
            clouds = beliefs(language.observers[condition], test, CUES)
            views.append(View(f"({panel}) {name}, {condition}", test, clouds, test["p_d"].to_numpy()))
    caption = (
        "Test tokens. The outline and shape give the intended sound, so a fill that matches the outline is a right "
        "prediction."
    )
    return _SPACE.figure("Predictions of each observer", caption, views, Scale("probability of /d/", DIVERGING, 0))


def _figure_4_gains(languages: Mapping[str, Language]) -> Figure:
    views = []
    for name, language in languages.items():
        test = language.predictions[CONTROL]
        gain = (language.predictions[EXPOSED]["p_d"] - test["p_d"]) * np.where(test["category"] == "d", 1, -1)
        views.append(View(f"(C) {name}, {EXPOSED} − {CONTROL}", test, shade=gain.to_numpy()))
    grey_to_red = ("#404040", "#FFFFFF", "#CA0020")
    caption = "Red where the exposed observer does better, and grey where the control observer does."
    return _SPACE.figure(
        "Predicted gains", caption, views, Scale("gain in the intended sound’s probability", grey_to_red, -1)
    )
