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
from accentadapt.report.design import design_section
from accentadapt.report.drawing.dots import forest_panel, height_for
from accentadapt.report.drawing.figure import GREY, Axis, Figure, Panel, logarithmic, titled
from accentadapt.report.drawing.traces import band, colour, curve, error_bars, points, thinned
from accentadapt.report.page import Part, Section, sections
from accentadapt.report.page.tables import Table, decimals_for, numbers, p_values, words
from accentadapt.stats.resampling import interval
from accentadapt.workflows.fit.likelihood import Likelihood
from accentadapt.workflows.fit.workflow import Fit

_MOST_LISTENERS = 4
_MOST_PARAMETERS = 24
_MOST_RANKED = 30
_DRAWS = 100
_BINS = 15
_ON_LOG_AXIS = {*SCALARS, "noise", "sd"} - {"familiarity"}

_ASSUMPTIONS = [
    "All participants share a listener’s parameters, except any that the study file lists under by_participant.",
    "The intervals and the ranking allow for people and items to differ. They are about the values that an endless "
    "experiment with such people and items would give.",
    "Unless the study file holds a listener near its categories (with leeway), the parameters’ priors are weak. "
    "If a posterior looks like its prior, the responses do not determine that parameter.",
]


@sections.register
def _(evidence: Fit, result: Findings) -> list[Section]:
    kind = evidence.experiment.kind
    responses = evidence.responses
    names = list(result.comparison["listener"][:_MOST_LISTENERS])
    shown = {name: evidence.listeners[name] for name in names}
    expected = {name: own.expected[:, : len(responses.trials)] for name, own in shown.items()}
    found = [
        Section("The fit to the responses", [_responses(evidence, expected), *_adequacy(result.adequacy)]),
        Section("Ranking", _ranking(result.comparison)),
    ]
    if "left_out" in result.tables:
        found.append(Section("Conditions that were left out", [_left_out(result.left_out)]))
    if responses.schedule.own_trials:
        found.append(Section("Learning over trials", [_over_trials(responses, expected)]))
    elif isinstance(kind, Cues):
        listeners = {name: own.likelihood.listener(own.draws[:_DRAWS]) for name, own in shown.items()}
        found += learning_sections(kind, groups_of(kind, responses.schedule), _space(kind), listeners)
    posteriors = [_posteriors(name, own.likelihood, own.draws) for name, own in shown.items() if own.likelihood.size]
    if posteriors:
        found.append(Section("Parameters", [*_parameters(result.parameters), *posteriors]))
    if "participants" in result.tables:
        found.append(Section("Participants", [_participants(result.participants, responses, names)]))
    assumptions = [*listener_assumptions(kind, being_fitted=True), *_ASSUMPTIONS]
    return [*found, design_section(responses.schedule), Section("Assumptions", [assumptions])]


def _adequacy(table: pd.DataFrame) -> list[Part]:
    listeners = words("listener", table["listener"])
    columns = [
        listeners,
        numbers("its miss (RMSE)", table["rmse"], 3),
        numbers("the miss if it were right", table["noise"], 3),
        p_values(table["misfit_p"], "p-value of the excess"),
        numbers("R²", table["r2"], 2),
        numbers("noise ceiling", table["ceiling"], 2),
    ]
    caption = (
        "Even a listener that is exactly right misses the mean responses by chance. A small p-value says that it "
        "misses by more than that. An R² below 0 is worse than predicting the overall mean."
    )
    parts: list[Part] = [Table(caption, columns, "adequacy")]
    if table["learning"].notna().any():
        columns = [
            listeners,
            numbers("lead in log probability", table["learning"], 1),
            numbers("SE", table["learning_se"], 1),
        ]
        parts.append(Table("How much better each does than a listener that never learns.", columns, "adequacy"))
    return parts


def _left_out(table: pd.DataFrame) -> Table:
    errors = table.pivot_table("rmse", "left_out", "listener", sort=False)
    errors["chance alone"] = table.groupby("left_out")["noise"].min()
    columns = [words("left out", errors.index), *(numbers(str(name), own, 3) for name, own in errors.items())]
    caption = (
        "Each listener was fitted again without these conditions, and then predicted them. The numbers are how far it "
        "missed their mean responses (RMSE). Lower is better."
    )
    return Table(caption, columns, "left_out", keys=1)


def _parameters(table: pd.DataFrame) -> list[Part]:
    """Parameters differ in their units, so each has a column, and a format, of its own."""
    parts: list[Part] = []
    for listener, rows in table.groupby("listener", sort=False):
        columns = [words("", ["median", "lower 90% limit", "upper 90% limit"])]
        for row in rows.itertuples():
            values = [row.median, row.low, row.high]
            columns.append(numbers(row.parameter.replace("_", " "), values, decimals_for(values, unlike=True)))
        parts.append(Table(f"The listener “{listener}”.", columns, "parameters", keys=1))
    check = (
        f"As a check on the computation, every estimate is worth at least {table['ess'].min():,.0f} independent draws, "
        f"and R-hat is at most {table['r_hat'].max():.2f}."
    )
    return [*parts, check]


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
        y = _axis(str(parameter), rows["low"].min(), rows["high"].max())
        panels.append(Panel(traces, titled("participants, in order of their value"), y))
    caption = (
        f"Each participant’s own value for “{name}”, with its 90% interval. "
        "Those whose responses say little are drawn toward the typical one."
    )
    return Figure("Parameters by participant", caption, panels, columns=2)


def _axis(parameter: str, low: float, high: float) -> Axis:
    title = parameter.replace("_", " ")
    return logarithmic(title, low / 1.1, high * 1.1) if _is_logged(parameter) else titled(title)


def _is_logged(parameter: str) -> bool:
    return parameter.split("[")[0] in _ON_LOG_AXIS


def _ranking(ranked: pd.DataFrame) -> list[Part]:
    caption = (
        "Each participant’s responses are predicted by a fit to the other participants, so a listener gains nothing "
        "from having more parameters. comparison.csv calls this held-out log probability “elpd”."
    )
    columns = [words("listener", ranked["listener"]), numbers("log probability", ranked["elpd"], 1)]
    if len(ranked) == 1:
        return [Table(caption, [*columns, numbers("SE", ranked["se"], 1)], "comparison")]
    columns += [
        numbers("difference from the best", ranked["difference"], 1),
        numbers("its SE", ranked["difference_se"], 1),
        words("clearly worse?", ranked["clearly_worse"]),
    ]
    rows = ranked[:_MOST_RANKED]
    rows = rows.assign(
        low=rows["difference"] - 2 * rows["difference_se"], high=rows["difference"] + 2 * rows["difference_se"]
    )
    panel = forest_panel(rows, "listener", "difference", "held-out log probability, less that of the best")
    figure = Figure(
        "Ranking of the listeners", "Bars reach two SEs each way.", [panel], row_height=height_for(len(rows))
    )
    return [figure, Table(caption, columns, "comparison")]


def _space(kind: Cues) -> CueSpace:
    return CueSpace(kind.cues, kind.units, kind.categories)


def _responses(evidence: Fit, expected: dict[str, Floats]) -> Figure:
    """Along the cue if there is just one, and otherwise against the fitted values."""
    kind = evidence.experiment.kind
    responses = evidence.responses
    places = {name: draws.mean(axis=0) for name, draws in expected.items()}
    x = "what the fitted listener expects"
    if isinstance(kind, Cues) and len(kind.cues) == 1:
        (cue,) = kind.cues
        places = dict.fromkeys(expected, kind.as_heard(responses.trials["stimulus"].to_numpy())[cue].to_numpy())
        x = _space(kind).label(cue)
    panels = [_over(responses, places[name], draws, x, name) for name, draws in expected.items()]
    caption = (
        "Points are mean responses, in bins if there are many values. Lines are the fitted listener’s, with 90% bands."
    )
    return Figure("Responses and the fit", caption, panels, columns=2)


def _over_trials(responses: Responses, expected: dict[str, Floats]) -> Figure:
    trial = responses.trials["trial"].to_numpy()
    panels = [_over(responses, trial, draws, "trial", name) for name, draws in expected.items()]
    return Figure("Responses over trials", "The same means, over the course of the experiment.", panels, columns=2)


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
        drawn = np.concatenate([np.asarray(trace["x"]) for trace in traces])
        x_axis = _axis(parameter, drawn.min(), drawn.max())
        panels.append(Panel(traces, x_axis, titled("", showticklabels=False, showgrid=False)))
    caption = (
        "The values that were plausible before the responses (prior) and after them (posterior), each scaled to its "
        "own peak."
    )
    if any("[" in parameter for parameter in prior):
        caption += " Means, SDs and noise are in the cues’ units."
    return Figure(f"Parameters of {name}", caption, panels, row_height=170)
