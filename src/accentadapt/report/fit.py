"""The report for `fit`."""

import numpy as np
import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.analysis.likelihood import Likelihood
from accentadapt.analysis.responses import Responses
from accentadapt.arrays import Floats, group_means
from accentadapt.cues.parameters import SCALARS
from accentadapt.kinds.cues.kind import Cues
from accentadapt.report.assumptions import listener_assumptions
from accentadapt.report.cues.groups import groups_of
from accentadapt.report.cues.learning import learning_sections
from accentadapt.report.cues.space import CueSpace
from accentadapt.report.dots import forest_panel
from accentadapt.report.figure import GREY, Figure, Panel, band, colour, curve, points, titled
from accentadapt.report.page import Part, Section, sections
from accentadapt.stats.resampling import interval
from accentadapt.workflows.fit import Fit

_MOST_LISTENERS = 4
_MOST_PARAMETERS = 24
_DRAWS = 100
_BINS = 15
_ON_LOG_AXIS = {*SCALARS, "noise", "sd"} - {"familiarity"}


@sections.register
def _(evidence: Fit, result: Findings) -> list[Section]:
    kind = evidence.experiment.kind
    responses = evidence.responses
    names = list(result.comparison["listener"][:_MOST_LISTENERS])
    likelihoods = {name: evidence.likelihoods[name] for name in names}
    draws = {name: evidence.draws[name][:_DRAWS] for name in names}
    expected = {name: own.expected(draws[name]) for name, own in likelihoods.items()}
    found = [
        Section("Ranking", _ranking(result.comparison)),
        Section("The fit to the responses", [_responses(evidence, expected)]),
    ]
    if responses.schedule.own_trials:
        found.append(Section("Learning over trials", [_over_trials(responses, expected)]))
    elif isinstance(kind, Cues):
        listeners = {name: own.listener(draws[name]) for name, own in likelihoods.items()}
        found += learning_sections(kind, groups_of(kind, responses.schedule), _space(kind), listeners)
    posteriors = [_posteriors(name, own, evidence.draws[name]) for name, own in likelihoods.items() if own.size]
    if posteriors:
        found.append(
            Section(
                "Parameters",
                ["Medians and 90% intervals, with effective draws and R-hat.", result.parameters, *posteriors],
            )
        )
    assumptions = [
        *listener_assumptions(kind.recipes),
        "All participants share a listener’s parameters. The intervals are about the values that an endless experiment "
        "with such people and items would give, and they and the ranking allow for both to differ.",
        "The priors are weak, and in the units of the prior’s own spread. "
        "A posterior that looks like its prior is a parameter that the responses do not determine.",
    ]
    return [*found, Section("Assumptions", [assumptions])]


def _ranking(ranked: pd.DataFrame) -> list[Part]:
    text = (
        "elpd is the log probability of each participant’s responses under a fit to the other participants, "
        "summed. Higher is better."
    )
    if len(ranked) == 1:
        return [text, ranked[["listener", "elpd", "se"]]]
    rows = ranked.assign(
        low=ranked["difference"] - 2 * ranked["difference_se"], high=ranked["difference"] + 2 * ranked["difference_se"]
    )
    panel = forest_panel(rows[:30], "listener", "difference", "difference in elpd from the best")
    return [
        text,
        Figure("Bars are two standard errors of the difference.", [panel], row_height=100 + 28 * len(rows[:30])),
        ranked,
    ]


def _space(kind: Cues) -> CueSpace:
    return CueSpace(kind.cues, kind.units, kind.categories)


def _responses(evidence: Fit, expected: dict[str, Floats]) -> Figure:
    """Along the cue if there is just one, and otherwise against the fitted values."""
    kind = evidence.experiment.kind
    responses = evidence.responses
    places = {name: draws.mean(axis=0) for name, draws in expected.items()}
    x = "fitted value"
    if isinstance(kind, Cues) and len(kind.cues) == 1:
        (cue,) = kind.cues
        places = dict.fromkeys(expected, kind.as_heard(responses.trials["stimulus"].to_numpy())[cue].to_numpy())
        x = _space(kind).label(cue)
    panels = [_over(responses, places[name], draws, x, name) for name, draws in expected.items()]
    caption = (
        "Points are mean responses, in bins if there are many values. Lines are the fitted listener’s, with 90% bands."
    )
    return Figure(caption, panels, columns=2, row_height=400)


def _over_trials(responses: Responses, expected: dict[str, Floats]) -> Figure:
    trial = responses.trials["trial"].to_numpy()
    panels = [_over(responses, trial, draws, "trial", name) for name, draws in expected.items()]
    return Figure("The same means, over the course of the experiment.", panels, columns=2, row_height=400)


def _over(responses: Responses, x: Floats, expected: Floats, x_title: str, title: str) -> Panel:
    """Observed and fitted means by condition, at each value of x or, if there are many, in bins of it."""
    # In the study's order, so that each condition keeps its colour.
    trials = responses.trials.astype({"condition": pd.CategoricalDtype(responses.schedule.conditions)})
    share = (trials["y"] / trials["trials"]).to_numpy()
    _, y_title = responses.task.axis_titles(responses.outcome)
    traces = []
    for i, (condition, rows) in enumerate(trials.groupby("condition", observed=True).indices.items()):
        edges = np.unique(x[rows])
        edges = edges if len(edges) <= _BINS else np.quantile(x[rows], np.arange(_BINS) / _BINS)
        bins, place = np.unique(np.searchsorted(edges, x[rows], side="right"), return_inverse=True)
        at, observed, *draws = group_means(
            place, np.column_stack([x[rows], share[rows], expected[:, rows].T]), len(bins)
        ).T
        name = str(condition)
        low, high = interval(np.array(draws), 0.9)
        traces += [
            band(at, low, high, name, i),
            points(at, observed, None, name, i),
            curve(at, np.mean(draws, axis=0), name, i),
        ]
    return Panel(traces, titled(x_title), titled(y_title), title=title)


def _posteriors(name: str, likelihood: Likelihood, z: Floats) -> Figure:
    prior = likelihood.named(np.random.default_rng(0).normal(size=(20_000, likelihood.size)))
    panels = []
    for parameter, values in list(likelihood.named(z).items())[:_MOST_PARAMETERS]:
        logged = parameter.split("[")[0] in _ON_LOG_AXIS
        before, after = (np.log10(v) if logged else v for v in (prior[parameter], values))
        traces = []
        for label, draws, tint in (("prior", before, GREY), ("posterior", after, colour(0))):
            heights, edges = np.histogram(draws, np.linspace(np.quantile(draws, 0.002), np.quantile(draws, 0.998), 23))
            x = (edges[1:] + edges[:-1]) / 2
            line = {"type": "scatter", "mode": "lines", "name": label, "line": {"color": tint, "shape": "spline"}}
            traces.append(
                {
                    **line,
                    "x": 10**x if logged else x,
                    "y": heights / heights.max(),
                    "fill": "tozeroy" if label == "posterior" else None,
                }
            )
        x_axis = titled(parameter, **({"type": "log", "dtick": 1} if logged else {}))
        panels.append(Panel(traces, x_axis, titled("", showticklabels=False, showgrid=False)))
    caption = (
        f"Posteriors against priors for “{name}”, each scaled to its own peak. Means, "
        "SDs and noise are in the cues’ units."
    )
    return Figure(caption, panels, row_height=210)
