"""What a comparison with responses found, in plain words."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from accentadapt.analysis.boundaries import PARTICIPANTS, boundary_line
from accentadapt.analysis.effects import EffectModel
from accentadapt.analysis.observed import ObservedEffect
from accentadapt.analysis.responses import Responses
from accentadapt.design.effects import Effect, in_phase
from accentadapt.design.schedule import Schedule
from accentadapt.errors import counted, quoted
from accentadapt.phrases import number, p_value, proportion, with_interval
from accentadapt.stats.evidence import CANNOT_TELL
from accentadapt.stats.smoothing import Smooth
from accentadapt.tasks.links.base import Slope
from accentadapt.workflows.compare.rivals import LABELS, MISMATCHING, labels_in_words

_MOST_EFFECTS = 3
_MOST_RIVALS = 4


def compare_answer(
    responses: Responses,
    observed: list[ObservedEffect],
    slope: Slope,
    tables: Mapping[str, pd.DataFrame],
    smooth: Smooth | None,
) -> list[str]:
    link = tables["comparison"].iloc[0]
    # The first listener's rows come first, in the order of the effects.
    tested = [(own, row) for own, (_, row) in zip(observed, tables["observed_effects"].iterrows())]
    tested = [(own, row) for own, row in tested if np.isfinite(row["observed"])]
    # Tests with different items also differ in difficulty, so such an effect gets a line only if it is the first.
    comparable = [own.model.effect for place, (own, row) in enumerate(tested) if row["same_items"] or not place]
    shown = _worth_a_line(list(dict.fromkeys(comparable)))
    # With many effects, only the first is given on both of a continuum's measures.
    on_both = shown if len(shown) <= _MOST_EFFECTS else shown[:1]
    lines = []
    for own, row in tested:
        if own.model.effect in (shown if own.model.measure == tested[0][0].model.measure else on_both):
            lines.append(_effect_line(own, row))
    left_out = len(tested) - len(lines)
    if lines and slope.source:
        lines.append(
            "A listener model does not predict this task’s responses directly. So the size of its effect rests on the "
            f"slope of responses on predictions {slope.source}, {proportion(slope.estimate)}."
        )
    if left_out:
        lines.append(f"The table of observed effects has {counted(left_out, 'more contrast')}.")
    if (continuum := responses.outcome.continuum) and (tables["boundaries"]["source"] == PARTICIPANTS).any():
        own = tables["boundaries"][tables["boundaries"]["source"] == PARTICIPANTS]
        lines.append(boundary_line("the participants’", own, continuum, responses.schedule))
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


def _worth_a_line(effects: list[Effect]) -> list[Effect]:
    """The first effect, and the first few of each sort. They are chosen by their place, and never by their p."""
    of_first_phases: dict[tuple[bool, bool], list[Effect]] = {}
    for effect in effects:
        same_sort = of_first_phases.setdefault((effect.versus is None, effect.versus_phase is None), [])
        if not same_sort or set(effect.phases) == set(same_sort[0].phases):
            same_sort.append(effect)
    return [one for same_sort in of_first_phases.values() for one in same_sort[:_MOST_EFFECTS]]


def _effect_line(observed: ObservedEffect, row: pd.Series) -> str:
    model = observed.model
    effect = model.effect
    schedule = observed.responses.schedule
    if effect.versus_phase is None:
        finding = _between_groups(model, row, schedule)
        name = f"{quoted(effect.condition)} less {quoted(effect.versus)}"
    else:
        direction = "higher" if row["observed"] > 0 else "lower"
        verdict = f"was {direction} in" if row["p"] < 0.05 else "did not differ significantly between"
        joining = "than" if row["p"] < 0.05 else "and"
        subject = effect.subject(model.in_words, schedule)
        first, second = effect.sides
        finding = f"{subject} {verdict} {first} {joining} {second}"
        name = f"{first.removeprefix('phase ')} less {second}"
    if not row["same_items"]:
        finding += ", but on different test items, so this need not be due to exposure"
    predicted = ""
    if np.isfinite(row["predicted"]):
        predicted = f"; {quoted(row['listener'])} predicts {with_interval(row['predicted_difference'])}"
    difference, low, high = row[["difference", "difference_low", "difference_high"]]
    return f"{finding}: {name} is {with_interval(difference, low, high, model.scale, p_value(row['p']))}{predicted}."


def _between_groups(model: EffectModel, row: pd.Series, schedule: Schedule) -> str:
    effect = model.effect
    outcome = model.outcome
    when = in_phase(effect.phase, schedule)
    if row["p"] >= 0.05:
        groups = f"{quoted(effect.condition)} and {quoted(effect.versus)}"
        what = f" in {model.in_words}" if outcome.continuum else ""
        return f"Participants in {groups} did not differ significantly{what}{when}"
    higher, lower = effect.conditions if row["observed"] > 0 else effect.conditions[::-1]
    if outcome.labelled:
        wins = "did better than"
    elif model.measure == "slope":
        wins = "had a steeper slope than"
    else:
        wins = f"favoured {quoted(outcome.continuum.high if outcome.continuum else outcome.categories[0])} more than"
    return f"Participants in {quoted(higher)} {wins} {quoted(lower)}{when}"


def _link_line(link: pd.Series, responses: Responses) -> str:
    people = counted(responses.trials["participant"].nunique(), "participant")
    phases = ", over all phases," if len(responses.schedule.phases) > 1 else ""
    # With more than two categories, only whether a response was the intended one is scored.
    what = (
        "rates of correct responses"
        if responses.outcome.about_intended and responses.task.link.predicts_shares
        else "responses"
    )
    sentences = [
        f"From recording to recording, the {what} of {people}{phases} {_follow(link['slope'], link['p'])} the "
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
        return f"The listener model {quoted(best)} was set against its rivals. {against}"
    return f"Of the {len(comparison)} listener models, {quoted(best)} fits best (it has the lowest BIC). {against}"


def _preference(rival: str, row: pd.Series) -> str:
    figures = f"2 ln B = {number(row['two_log_b'])}"
    if np.isfinite(row["se"]):
        figures += f", SE {number(row['se'])}"
    if row["evidence"] == CANNOT_TELL:
        why = ""
        if abs(row["two_log_b"]) > 3 * row["se"]:
            why = ", since the lead rests on few items or on BIC’s price for parameters"
            if row["against"] == MISMATCHING:
                why = ", since the test between the groups does not bear the lead out"
        return f"It is not clearly better or worse than {rival} ({figures}){why}."
    strength = row["evidence"].rsplit(" ", 1)[0]
    return f"It is {'better' if row['two_log_b'] > 0 else 'worse'} than {rival} ({strength} evidence, {figures})."
