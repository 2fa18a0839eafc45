"""What a comparison with responses found, in plain words."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from accentadapt.analysis.responses import Responses
from accentadapt.design.effects import Effect, in_phase
from accentadapt.errors import counted, quoted
from accentadapt.phrases import number, p_value, proportion
from accentadapt.stats.evidence import CANNOT_TELL
from accentadapt.stats.smoothing import Smooth
from accentadapt.workflows.compare.rivals import LABELS, MISMATCHING, labels_in_words

_MOST_EFFECTS = 3
_MOST_RIVALS = 4


def compare_answer(
    responses: Responses, effects: list[Effect], tables: Mapping[str, pd.DataFrame], smooth: Smooth | None
) -> list[str]:
    link = tables["comparison"].iloc[0]
    # The first listener's rows come first, in the order of the effects.
    tested = [(effect, row) for effect, (_, row) in zip(effects, tables["observed_effects"].iterrows())]
    tested = [(effect, row) for effect, row in tested if np.isfinite(row["observed"])]
    lines = [_effect_line(effect, row, responses) for effect, row in _worth_a_line(tested)]
    if np.isfinite(link["p"]):
        lines.append(_link_line(link, responses))
    if np.isfinite(link["exposure_p"]):
        lines.append(_exposure_line(link))
    lines.append(_rivals_line(tables["comparison"], tables["bayes_factors"], responses))
    if smooth:
        lines.append(
            f"Ratings against categorization: the smooth has {smooth.edf:.1f} effective df (a line has 1), "
            f"r = {proportion(smooth.r, 2)}."
        )
    return lines


def _worth_a_line(tested: list[tuple[Effect, pd.Series]]) -> list[tuple[Effect, pd.Series]]:
    """The first effect, and the first few of each sort. They are chosen by their place, and never by their p."""
    of_first_phases: dict[tuple[bool, bool], list[tuple[Effect, pd.Series]]] = {}
    for effect, row in tested:
        same_sort = of_first_phases.setdefault((effect.versus is None, effect.versus_phase is None), [])
        if not same_sort or set(effect.phases) == set(same_sort[0][0].phases):
            same_sort.append((effect, row))
    return [one for same_sort in of_first_phases.values() for one in same_sort[:_MOST_EFFECTS]]


def _effect_line(effect: Effect, row: pd.Series, responses: Responses) -> str:
    if effect.versus_phase is None:
        finding = _between_groups(effect, row, responses)
        name = f"the effect of {quoted(effect.condition)}"
    else:
        direction = "higher" if row["observed"] > 0 else "lower"
        verdict = f"was {direction} in" if row["p"] < 0.05 else "did not differ significantly between"
        joining = "than" if row["p"] < 0.05 else "and"
        subject = effect.subject(responses.task.in_words(responses.outcome), responses.schedule)
        finding = f"{subject} {verdict} phase {quoted(effect.phase)} {joining} {quoted(effect.versus_phase)}"
        name = f"the effect of {quoted(effect.phase)}"
    if not row["same_items"]:
        finding += ", but on different test items, so this need not be due to exposure"
    predicted = ""
    if np.isfinite(row["predicted"]):
        predicted = f"; {quoted(row['listener'])} predicts {proportion(row['predicted'])}"
    return (
        f"{finding}: {name} is {proportion(row['observed'])} {responses.task.scale} "
        f"(95% interval {proportion(row['low'])} to {proportion(row['high'])}, {p_value(row['p'])}){predicted}."
    )


def _between_groups(effect: Effect, row: pd.Series, responses: Responses) -> str:
    when = in_phase(effect.phase, responses.schedule)
    if row["p"] >= 0.05:
        return (
            f"Participants in {quoted(effect.condition)} and {quoted(effect.versus)} did not differ significantly{when}"
        )
    higher, lower = effect.conditions if row["observed"] > 0 else effect.conditions[::-1]
    outcome = responses.outcome
    wins = "did better than" if outcome.labelled else f"favoured {quoted(outcome.categories[0])} more than"
    return f"Participants in {quoted(higher)} {wins} {quoted(lower)}{when}"


def _link_line(link: pd.Series, responses: Responses) -> str:
    people = counted(responses.trials["participant"].nunique(), "participant")
    phases = ", over all phases," if len(responses.schedule.phases) > 1 else ""
    sentences = [
        f"From recording to recording, the responses of {people}{phases} {_follow(link['slope'], link['p'])} the "
        f"predictions of {quoted(link['listener'])} (slope {number(link['slope'], 2)}, {p_value(link['p'])})."
    ]
    slope, p = link[["beyond_category_slope", "beyond_category_p"]]
    if np.isfinite(p):
        sentences.append(
            f"Among recordings of one intended category, they {_follow(slope, p)} them "
            f"(slope {number(slope, 2)}, {p_value(p)})."
        )
    if np.isfinite(link["r_squared"]):
        ceiling = ""
        if np.isfinite(link["noise_ceiling"]):
            ceiling = f", where the noise ceiling is {proportion(link['noise_ceiling'], 2)}"
        sentences.append(f"By item, R² is {proportion(link['r_squared'], 2)}{ceiling}.")
    return " ".join(sentences)


def _exposure_line(link: pd.Series) -> str:
    slope, p = link[["exposure_slope", "exposure_p"]]
    return (
        f"The groups' differences in these recordings {_follow(slope, p)} those that {quoted(link['listener'])} "
        f"predicts (slope {number(slope, 2)}, {p_value(p)})."
    )


def _follow(slope: float, p: float) -> str:
    if p >= 0.05:
        return "do not clearly follow"
    return "follow" if slope > 0 else "run against"


def _rivals_line(comparison: pd.DataFrame, factors: pd.DataFrame, responses: Responses) -> str:
    best = comparison.loc[comparison["bic"].idxmin(), "listener"]
    in_words = {LABELS: labels_in_words(responses), MISMATCHING: "itself with the wrong exposure"}
    own = factors[factors["listener"] == best][:_MOST_RIVALS]
    against = " ".join(
        _preference(in_words.get(row["against"], quoted(row["against"])), row) for _, row in own.iterrows()
    )
    if len(comparison) == 1:
        return f"The listener {quoted(best)} was set against its rivals. {against}"
    return f"{quoted(best)} has the lowest BIC of the {len(comparison)} listeners. {against}"


def _preference(rival: str, row: pd.Series) -> str:
    figures = f"2 ln B = {number(row['two_log_b'])}"
    if np.isfinite(row["se"]):
        figures += f", SE {number(row['se'])}"
    if row["evidence"] == CANNOT_TELL:
        return f"It is not clearly better or worse than {rival} ({figures})."
    strength = row["evidence"].rsplit(" ", 1)[0]
    return f"It is {'better' if row['two_log_b'] > 0 else 'worse'} than {rival} ({strength} evidence, {figures})."
