"""Naming differences between conditions and phases, and tables of the predicted ones."""

import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.report.drawing.dots import height_for, in_rows
from accentadapt.report.drawing.figure import Figure, Panel, Trace, named_places, titled
from accentadapt.report.drawing.traces import BLACK, NEUTRAL
from accentadapt.report.page import Section
from accentadapt.report.page.tables import Table, decimals_for, estimates, numbers, varying, words

_MEASURES = {"accuracy": "accuracy", "log_p": "log p", "shift": "shift in log odds", "slope": "slope of the curve"}
_DRAWN_AT_EACH_END = 6


def difference_names(effects: pd.DataFrame) -> pd.Series:
    """Such as "A − B", or "A − B: post − pre". A phase that all rows share is left out."""

    def joined(columns: list[str]) -> pd.Series:
        cells = effects.reindex(columns=columns, fill_value="").fillna("").to_numpy()
        return pd.Series([" − ".join(filter(None, row)) for row in cells], effects.index, dtype=object)

    conditions = joined(["condition", "versus"])
    phases = joined(["phase", "versus_phase"])
    says_nothing = phases.nunique() <= 1 and not phases.str.contains(" − ").any()
    return conditions if says_nothing else conditions + ": " + phases


def naming_note(effects: pd.DataFrame) -> str:
    """How to read the name of a difference between two changes, if there is one."""
    both = effects.reindex(columns=["condition", "versus", "phase", "versus_phase"], fill_value="").fillna("")
    both = both[(both != "").all(axis=1)]
    if both.empty:
        return ""
    condition, versus, phase, versus_phase = both.iloc[0]
    return (
        f"“{condition} − {versus}: {phase} − {versus_phase}” is the difference between those conditions in “{phase}”, "
        f"less that in “{versus_phase}”."
    )


def measure_in_words(measure: str) -> str:
    if measure in _MEASURES:
        return _MEASURES[measure]
    sort, _, category = measure.partition("_")
    return f"accuracy on “{category}”" if sort == "accuracy" else f"probability of “{category}”"


def effects_tables(effects: pd.DataFrame, caption: str) -> list[Table]:
    """A continuum's shifts and slopes have other units than the rest, so they get tables of their own."""
    sorts = effects["measure"].where(effects["measure"].isin(["shift", "slope"]), "")
    tables: list[Table] = []
    for sort in ("shift", "slope", ""):
        own = effects[sorts == sort]
        digits = decimals_for(own[["difference", "low", "high"]])
        columns = [
            varying("listener", own["listener"]),
            words("difference between", difference_names(own)),
            varying("test talker", own.get("talker")),
            words("measure", own["measure"].map(measure_in_words)),
            *estimates("predicted difference", own["difference"], own["low"], own["high"], decimals=digits),
        ]
        if len(own):
            tables.append(Table("" if tables else f"{caption} {naming_note(effects)}".strip(), columns, "effects"))
    return tables


def gains_sections(result: Findings, noun: str) -> list[Section]:
    """The first listener's gain on each word or sentence."""
    if "gains" not in result.tables or result.gains.empty:
        return []
    listener = result.gains["listener"].iloc[0]
    gains = result.gains[result.gains["listener"] == listener]
    first = gains.iloc[0]
    sides = ["phase", "versus_phase"] if first.get("versus_phase") else ["condition", "versus"]
    higher, lower = first[sides]
    where = f" in “{first['condition']}”" if first.get("versus_phase") else ""
    measure = measure_in_words(first["measure"])
    digits = decimals_for(gains["gain"].to_numpy())
    columns = [
        words(noun, gains["words"]),
        varying("category", gains["category"]),
        varying("talker", gains["talker"]),
        numbers(f"in “{lower}”", gains["versus_score"], digits),
        numbers(f"in “{higher}”", gains["score"], digits),
        numbers("gain", gains["gain"], digits),
    ]
    caption = (
        f"The {measure} that “{listener}” predicts for each test {noun}{where}, from the largest gain to the smallest. "
        "A prediction for a single item is far less sure than one for a whole condition."
    )
    if first["measure"] == "log_p":
        caption += " Each sentence is predicted as if it were the only one, so these do not add up to a talker’s total."
    table = Table(caption, columns, "gains")
    return [Section(f"Gain for each test {noun}", [_ends(gains, higher, lower, measure), table])]


def _ends(gains: pd.DataFrame, higher: str, lower: str, measure: str) -> Figure:
    is_cut = len(gains) > 2 * _DRAWN_AT_EACH_END
    shown = pd.concat([gains[:_DRAWN_AT_EACH_END], gains[-_DRAWN_AT_EACH_END:]]) if is_cut else gains
    names = shown["words"] + (" (" + shown["talker"] + ")" if gains["talker"].nunique() > 1 else "")
    lines: Trace = {
        "type": "scatter",
        "mode": "lines",
        "x": [end for pair in zip(shown["versus_score"], shown["score"]) for end in (*pair, None)],
        "y": [row for row in range(len(shown)) for _ in range(3)],
        "line": {"color": "#aab2b9"},
        "hoverinfo": "skip",
    }
    traces = [lines, in_rows(shown["versus_score"], lower, NEUTRAL), in_rows(shown["score"], higher, BLACK)]
    rules = [("y", _DRAWN_AT_EACH_END - 0.5)] if is_cut else []
    panel = Panel(traces, titled(f"predicted {measure}"), named_places(names, downward=True), rules=rules)
    caption = f"The {_DRAWN_AT_EACH_END} largest of {len(gains):,} are above the dotted line, and the smallest below."
    return Figure("Predicted gains by item", caption if is_cut else "", [panel], row_height=height_for(len(shown)))
