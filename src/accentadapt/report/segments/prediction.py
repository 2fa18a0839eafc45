"""The reports for `predict` and `advantages` on a segment study."""

import numpy as np
import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.design.schedule import Schedule
from accentadapt.kinds.segments.kind import Segments
from accentadapt.report.assumptions import segment_assumptions
from accentadapt.report.drawing.dots import forest_panel, height_for, in_rows
from accentadapt.report.drawing.figure import GREY, Figure, Panel, Trace, named_places, titled
from accentadapt.report.drawing.traces import colour, curve, error_bars, marker
from accentadapt.report.effects import effects_tables, gains_sections
from accentadapt.report.page import Part, Section, in_last_phase, sections
from accentadapt.report.page.tables import Table, estimates, numbers, shares, words
from accentadapt.report.segments.errors import accent_heat_map, frequent_errors
from accentadapt.segments.listeners import HierarchicalListener
from accentadapt.workflows.advantages import ADVANTAGES, Advantages
from accentadapt.workflows.predict.workflow import Prediction

_MOST_TALKERS = 6
_MOST_LISTENERS = 8
_MOST_SHRUNK = 40
_HARDEST = 5
_PARAMETERS = {
    "prior_mean": "the log rate of a typical error",
    "overall_variance": "how much errors differ in their log rates",
    "accent_variance": "how much accents differ in an error’s log rate",
    "talker_variance": "how much the talkers of one accent differ in it",
}


def segment_sections(kind: Segments, evidence: Prediction, result: Findings) -> list[Section]:
    schedule = evidence.experiment.schedule
    side_by_side: list[Part] = [_conditions(kind, schedule, result)]
    headline = result.effects[result.effects["listener"] == kind.recipes[0].name]
    if len(headline):
        caption = f"For “{kind.recipes[0].name}”. The intervals allow for the sample of test sentences."
        side_by_side += effects_tables(headline, caption)
    found = [
        Section("Conditions side by side", side_by_side),
        *gains_sections(result, "sentence"),
        Section("Errors by accent", [accent_heat_map(kind.rows)]),
        *_shrinkage(kind),
        Section("The hardest sentences", _hardest(kind, schedule, result)),
    ]
    if len(result.accents):
        found.append(Section("Which accent is it?", [_accents(result.accents)]))
    return [*found, Section("Assumptions", [segment_assumptions(kind), _parameters(result.listener_parameters)])]


def _accents(accents: pd.DataFrame) -> Table:
    columns = [words(name, accents[name]) for name in ("listener", "condition", "talker", "accent")]
    caption = "A listener that is not told a new talker’s accent infers it from all of that talker’s test sentences."
    return Table(caption, [*columns, shares("probability", accents["probability"])], "accents")


def _parameters(parameters: pd.DataFrame) -> Table:
    columns = [
        words("listener", parameters["listener"]),
        words("parameter", parameters["parameter"]),
        words("which is", parameters["parameter"].map(_PARAMETERS)),
        numbers("value", parameters["value"], 2),
        words("learned from the data?", parameters["learned"]),
    ]
    return Table("", columns, "listener_parameters")


@sections.register
def _(evidence: Advantages, result: Findings) -> list[Section]:
    return [advantages_section(evidence, result), Section("Assumptions", [segment_assumptions(evidence.kind)])]


def advantages_section(evidence: Advantages, result: Findings) -> Section:
    n = evidence.talkers
    size = evidence.sentences
    table = result.advantages
    method = [
        f"Every condition hears {n * size} sentences, and is tested on {size} others from one talker.",
        f"Talker variability: {n} other talkers of the test accent, against one of them, averaged over who that is.",
        f"Talker specificity: the test talker, against {n} others of that accent.",
        f"Accent variability: {n} accents, against {n} talkers of one accent. The test accent is new to both.",
        "An advantage reflects the listener’s variances as well as the corpus: "
        "a listener who expects talkers to differ gains from hearing the test talker even where they do not.",
    ]
    panels = [
        forest_panel(rows, "listener", "difference", "gain in log p", name)
        for name in ADVANTAGES
        if len(rows := table[table["advantage"] == name])
    ]
    caption = (
        f"Means over {result.settings['draws']} choices of talkers and sentences, with 95% intervals over test talkers."
    )
    figure = Figure("The three advantages", caption, panels, row_height=height_for(table["listener"].nunique()))
    columns = [
        words("listener", table["listener"]),
        words("advantage", table["advantage"]),
        *estimates("gain in log p", table["difference"], table["low"], table["high"]),
        shares("choices with a gain", table["share_positive"]),
        words("clearly above 0?", table["shown"]),
    ]
    return Section("The three advantages", [method, figure, Table("", columns, "advantages")])


def _conditions(kind: Segments, schedule: Schedule, result: Findings) -> Figure:
    summary = in_last_phase(result.summary, schedule)
    panels: list[Panel] = []
    talkers = list(summary.groupby("talker", sort=False))
    for talker, rows in talkers[:_MOST_TALKERS]:
        conditions = pd.Index(rows["condition"].unique())
        traces = [
            in_rows(own["log_p"], name, group, conditions.get_indexer(own["condition"]))
            for group, (name, own) in enumerate(list(rows.groupby("listener", sort=False))[:_MOST_LISTENERS])
        ]
        x = titled("log p of the test errors (higher is better)")
        panels.append(Panel(traces, x, named_places(conditions, downward=True), title=f"talker {talker}"))
    caption = "How well each listener expects each test talker’s errors, after each exposure."
    if len(talkers) > _MOST_TALKERS or len(kind.recipes) > _MOST_LISTENERS:
        caption += f" At most {_MOST_TALKERS} talkers and {_MOST_LISTENERS} listeners are drawn."
    return Figure("Predictions by condition", caption, panels, 2, height_for(len(schedule.conditions)))


def _shrinkage(kind: Segments) -> list[Section]:
    naive = kind.naive_listener(kind.recipes[0])
    if not isinstance(naive, HierarchicalListener):
        return []
    listener = naive.expose(kind.rows)
    errors = frequent_errors(kind.rows, 3)
    heard = listener.heard.take(np.argsort(listener.heard.accents, kind="stable")[:_MOST_SHRUNK])
    rates = listener.rates(errors, heard.talkers)
    accents = list(pd.unique(heard.accents))
    unit = "list" if naive.inventory.amount == "lists" else "opportunity"
    panels = []
    for error in errors:
        k = naive.inventory.types.index(error)
        own = rates[rates["error"] == error]
        overall = own[own["level"] == "overall"]
        by_accent = own[own["level"] == "accent"].set_index("accent")
        traces = [_interval(overall, 3, GREY)]
        for talker in own[own["level"] == "talker"].itertuples():
            t = list(heard.talkers).index(talker.talker)
            a = accents.index(talker.accent)
            observed = heard.counts[t, k] / heard.amounts[t, k] if heard.counts[t, k] else np.nan
            y = [observed, talker.median, by_accent.loc[talker.accent, "median"], overall["median"].iloc[0]]
            line = curve([0, 1, 2 + _dodge(a, accents), 3], y, talker.accent, a, marked=True)
            style = {"line": {"color": colour(a), "width": 1}, "marker": marker(a, size=5)}
            traces.append(line | style | {"text": talker.talker, "hoverinfo": "text+y"})
        traces += [
            _interval(by_accent.loc[[name]], 2 + _dodge(a, accents), colour(a)) for a, name in enumerate(accents)
        ]
        x = named_places(["observed", "talker", "accent", "overall"])
        panels.append(
            Panel(traces, x, titled(f"errors per {unit}", type="log", dtick=1, exponentformat="power"), title=error)
        )
    caption = (
        "What the first listener would believe of the most frequent errors if it heard every transcription. "
        "Each line is a talker, whose observed rate is drawn toward their accent’s, and that toward the overall rate. "
        "Bars are 95% intervals. A talker who never made the error has no observed point."
    )
    caption += f" The first {_MOST_SHRUNK} talkers are drawn." if len(listener.heard) > _MOST_SHRUNK else ""
    return [
        Section(
            "From talker to accent to overall", [Figure("Error rates at each level", caption, panels, row_height=380)]
        )
    ]


def _dodge(position: int, accents: list[str]) -> float:
    return 0.4 * ((position + 0.5) / len(accents) - 0.5)


def _interval(row: pd.DataFrame, x: float, tint: str) -> Trace:
    bars = error_bars(row["median"], row["low"], row["high"]) | {"thickness": 1.2, "width": 0}
    return {
        "type": "scatter",
        "mode": "markers",
        "x": [x],
        "y": row["median"],
        "error_y": bars,
        "marker": {"color": tint, "size": 7},
    }


def _hardest(kind: Segments, schedule: Schedule, result: Findings) -> list[Part]:
    rows = in_last_phase(result.predictions, schedule)
    rows = rows[rows["listener"] == kind.recipes[0].name]
    means = rows.groupby(["talker", "item"])["log_p"].mean().reset_index()
    hardest = means.sort_values(["talker", "log_p"]).groupby("talker").head(_HARDEST)
    said = kind.rows.merge(hardest[["talker", "item"]])
    said["shown"] = (said["word"] + " [" + said["errors"].str.replace(" ", ", ") + "]").str.strip()
    sentence = said.groupby(["talker", "item"])["word"].agg(" ".join).rename("sentence")
    wrong = said[said["errors"] != ""].groupby(["talker", "item"])["shown"].agg("; ".join).rename("errors")
    table = hardest.join(sentence, on=["talker", "item"]).join(wrong, on=["talker", "item"])
    columns = [words(name, table[name]) for name in ("talker", "item", "sentence", "errors")]
    caption = (
        f"For each test talker, the sentences whose errors “{kind.recipes[0].name}” least expects, on average over "
        "the conditions."
    )
    return [Table(caption, [*columns, numbers("log p", table["log_p"], 1)], "predictions")]
