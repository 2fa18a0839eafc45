"""The report for `fit`."""

import numpy as np
import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.analysis.responses import Responses
from accentadapt.arrays import Floats, group_means
from accentadapt.cues.parameters import SCALARS
from accentadapt.kinds.cues.kind import Cues
from accentadapt.report.assumptions import listener_assumptions
from accentadapt.report.cues.groups import groups_of
from accentadapt.report.cues.learning import learning_sections
from accentadapt.report.cues.space import CueSpace
from accentadapt.report.dots import forest_panel
from accentadapt.report.figure import GREY, Figure, Panel, band, colour, curve, error_bars, points, thinned, titled
from accentadapt.report.page import Part, Section, sections
from accentadapt.stats.resampling import interval
from accentadapt.workflows.fit.likelihood import Likelihood
from accentadapt.workflows.fit.workflow import Fit

_MOST_LISTENERS = 4
_MOST_PARAMETERS = 24
_DRAWS = 100
_BINS = 15
_ON_LOG_AXIS = {*SCALARS, "noise", "sd"} - {"familiarity"}

_ADEQUACY = (
    "In the table, rmse is how far a listener misses the mean responses, and noise is how far it would miss them if it "
    "were exactly right. r2 is the share of their variance that it explains, and ceiling the share that is not noise. "
    "A small misfit_p means that it misses by more than chance. learning is its lead, in log probability, over a "
    "listener that never learns."
)
_LEFT_OUT = (
    "Each listener was fitted again without these conditions, and then predicted them. The numbers are how far it "
    "missed their mean responses (RMSE). Lower is better."
)
_PARAMETERS = (
    "Medians and 90% intervals. ess is the number of independent draws that those are worth, and an r_hat near 1 means "
    "that the sampler’s chains agree."
)
_ASSUMPTIONS = [
    "Participants share a listener’s parameters, except any that are by_participant. The intervals are about the "
    "values that an endless experiment with such people and items would give, and they and the ranking allow for both "
    "to differ.",
    "Unless a listener has a leeway, the priors are weak, and in the units of the prior’s own spread. "
    "A posterior that looks like its prior is a parameter that the responses do not determine.",
]


@sections.register
def _(evidence: Fit, result: Findings) -> list[Section]:
    kind = evidence.experiment.kind
    responses = evidence.responses
    names = list(result.comparison["listener"][:_MOST_LISTENERS])
    shown = {name: evidence.listeners[name] for name in names}
    expected = {name: own.expected[:, : len(responses.trials)] for name, own in shown.items()}
    found = [
        Section("The fit to the responses", [_responses(evidence, expected), _ADEQUACY, _adequacy(result.adequacy)]),
        Section("Ranking", _ranking(result.comparison)),
    ]
    if "left_out" in result.tables:
        found.append(Section("Conditions that were left out", [_LEFT_OUT, _left_out(result.left_out)]))
    if responses.schedule.own_trials:
        found.append(Section("Learning over trials", [_over_trials(responses, expected)]))
    elif isinstance(kind, Cues):
        listeners = {name: own.likelihood.listener(own.draws[:_DRAWS]) for name, own in shown.items()}
        found += learning_sections(kind, groups_of(kind, responses.schedule), _space(kind), listeners)
    posteriors = [_posteriors(name, own.likelihood, own.draws) for name, own in shown.items() if own.likelihood.size]
    if posteriors:
        found.append(Section("Parameters", [_PARAMETERS, result.parameters, *posteriors]))
    if "participants" in result.tables:
        found.append(Section("Participants", [_participants(result.participants, responses, names)]))
    return [*found, Section("Assumptions", [[*listener_assumptions(kind), *_ASSUMPTIONS]])]


def _adequacy(table: pd.DataFrame) -> pd.DataFrame:
    return table[["listener", "rmse", "noise", "r2", "ceiling", "misfit_p", "learning", "learning_se"]]


def _left_out(table: pd.DataFrame) -> pd.DataFrame:
    """A column for each listener."""
    errors = table.pivot_table("rmse", "left_out", "listener", sort=False)
    errors["noise alone"] = table.groupby("left_out")["noise"].min()
    return errors.rename_axis(index="left out", columns=None).reset_index()


def _participants(table: pd.DataFrame, responses: Responses, ranked: list[str]) -> Figure:
    """For the best listener that has any."""
    name = next((name for name in ranked if name in set(table["listener"])), table["listener"][0])
    panels = []
    for parameter, rows in table[table["listener"] == name].groupby("parameter", sort=False):
        rows = rows.sort_values("median").assign(rank=np.arange(1, len(rows) + 1))
        traces = []
        for number, condition in enumerate(responses.conditions):
            own = rows[rows["condition"] == condition]
            own = own.iloc[thinned(len(own))]
            bars = error_bars(own["median"], own["low"], own["high"]) | {"thickness": 1, "width": 0}
            drawn = points(own["rank"], own["median"], own["participant"], condition, number)
            traces.append(drawn | {"error_y": bars, "hoverinfo": "text+y"})
        panels.append(Panel(traces, titled("participants, in order of their value"), _axis(str(parameter))))
    caption = (
        f"Each participant’s own value for “{name}”, with its 90% interval. "
        "Those whose responses say little are drawn toward the typical one."
    )
    return Figure(caption, panels, columns=2, row_height=360)


def _axis(parameter: str) -> dict[str, object]:
    return titled(parameter, **({"type": "log", "dtick": 1} if _is_logged(parameter) else {}))


def _is_logged(parameter: str) -> bool:
    return parameter.split("[")[0] in _ON_LOG_AXIS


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
        logged = _is_logged(parameter)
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
        panels.append(Panel(traces, _axis(parameter), titled("", showticklabels=False, showgrid=False)))
    caption = (
        f"Posteriors against priors for “{name}”, each scaled to its own peak. Means, "
        "SDs and noise are in the cues’ units."
    )
    return Figure(caption, panels, row_height=210)
