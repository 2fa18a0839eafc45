"""The page: the answer, then the sections that a result's evidence calls for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import singledispatch
from importlib.resources import files
from typing import TypeAlias

import pandas as pd
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from accentadapt.analysis.findings import Findings
from accentadapt.design.schedule import Schedule
from accentadapt.report.figure import Figure
from accentadapt.version import __version__

MOST_ROWS = 200

Part: TypeAlias = str | list[str] | Figure | pd.DataFrame


@dataclass(frozen=True)
class Sound:
    """A table's cell that plays a recording, which is in its `address`."""

    address: str


@dataclass(frozen=True)
class Section:
    """`parts` are paragraphs, lists of points, figures and tables, in order."""

    title: str
    parts: Sequence[Part]


@singledispatch
def sections(evidence: object, result: Findings) -> list[Section]:
    """Each kind of evidence registers its own sections. Without any, the tables speak for themselves."""
    return [Section(name.replace("_", " ").capitalize(), [table]) for name, table in result.tables.items()]


@sections.register(list)
def _(evidence: list[Section], result: Findings) -> list[Section]:
    return evidence


@sections.register
def _(evidence: pd.DataFrame, result: Findings) -> list[Section]:
    """The part of a result's only table that fits a page."""
    return sections(None, replace(result, tables=dict.fromkeys(result.tables, evidence)))


def sections_of(result: Findings) -> list[Section]:
    """What a result's report shows below its answer."""
    return sections(result.evidence, result)


def in_last_phase(table: pd.DataFrame, schedule: Schedule) -> pd.DataFrame:
    return table[table["phase"] == schedule.phases[-1]] if "phase" in table else table


def render(result: Findings) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.tests.update(figure=lambda p: isinstance(p, Figure), table=lambda p: isinstance(p, pd.DataFrame))
    environment.filters["cell"] = _cell
    here = files(__package__)
    body = sections_of(result)
    drawn = any(isinstance(part, Figure) for section in body for part in section.parts)
    plotly = (here / "plotly.min.js").read_text("utf-8") if drawn else ""
    return environment.from_string((here / "page.html").read_text("utf-8")).render(
        result=result,
        sections=body,
        version=__version__,
        most_rows=MOST_ROWS,
        style=Markup((here / "page.css").read_text("utf-8")),
        script=Markup((here / "page.js").read_text("utf-8")),
        plotly=Markup(plotly),
    )


def _cell(value: object) -> str:
    if isinstance(value, Sound):
        return Markup('<audio controls preload="none" src="{}"></audio>').format(value.address)
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    size = abs(value)
    text = f"{value:.1e}" if 0 < size < 0.0005 or size >= 1e7 else f"{value:,.1f}" if size >= 100 else f"{value:.3f}"
    return text.replace("-", "−")
