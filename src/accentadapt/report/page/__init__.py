"""The page: the answer, then the sections that a result's evidence calls for."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import singledispatch
from importlib.resources import files
from typing import TypeAlias

import pandas as pd
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from accentadapt.analysis.findings import Findings
from accentadapt.design.schedule import Schedule
from accentadapt.report.drawing.figure import Figure
from accentadapt.report.page.tables import MOST_ROWS, Sound, Table, as_it_is
from accentadapt.report.page.terms import Explainer, named_listeners
from accentadapt.version import __version__

Part: TypeAlias = str | list[str] | Figure | Table

_QUESTIONS = {
    "advantages": "Do more talkers, the same talker, or more accents help?",
    "bootstrap": "How often would the observed effect recur?",
    "compare": "Do the predictions match the participants’ responses?",
    "errors": "Which errors do the talkers make?",
    "fit": "Which model, with which parameters, explains the participants’ responses?",
    "lists": "What does each participant hear?",
    "measure": "What are the cues in these recordings?",
    "power": "How many participants does the experiment need?",
    "predict": "What is each exposure predicted to do to the test?",
    "reproduce": "Do we get the paper’s results?",
    "select": "Which items or talkers are predicted to work best?",
    "transcribe": "Which phones does a speech model hear in these recordings?",
}


@dataclass(frozen=True)
class Section:
    """`parts` are paragraphs, lists of points, figures and tables, in order."""

    title: str
    parts: Sequence[Part]


@singledispatch
def sections(evidence: object, result: Findings) -> list[Section]:
    """Each kind of evidence registers its own sections. Without any, the tables speak for themselves."""
    tables = result.tables.items()
    return [Section(name.replace("_", " ").capitalize(), [as_it_is(table, file=name)]) for name, table in tables]


@sections.register(list)
def _(evidence: list[Section], result: Findings) -> list[Section]:
    return evidence


def sections_of(result: Findings) -> list[Section]:
    """What a result's report shows below its answer."""
    return sections(result.evidence, result)


def in_last_phase(table: pd.DataFrame, schedule: Schedule) -> pd.DataFrame:
    return table[table["phase"] == schedule.phases[-1]] if "phase" in table else table


def render(result: Findings) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.tests["figure"] = lambda part: isinstance(part, Figure)
    environment.tests["table"] = lambda part: isinstance(part, Table)
    environment.tests["sound"] = lambda cell: isinstance(cell, Sound)
    body = [Section(section.title, list(_fitted(section.parts))) for section in sections_of(result)]
    figures = [part for section in body for part in section.parts if isinstance(part, Figure)]
    scripts = ["plotly.min.js", "key.js", "figures.js", "page.js"] if figures else ["page.js"]
    return environment.from_string(_text_of("page.html")).render(
        result=result,
        question=_QUESTIONS.get(result.command, ""),
        sections=body,
        explained=Explainer().new_in,
        listeners=named_listeners(result.settings.get("listeners"), "\n".join(result.answer)),
        wording=_wording,
        file_names=_file_names(figures),
        version=__version__,
        most_rows=MOST_ROWS,
        zip=zip,
        style=Markup(_text_of("page.css")),
        scripts=[Markup(_text_of(name)) for name in scripts],
    )


def _text_of(name: str) -> str:
    return (files(__package__) / name).read_text("utf-8")


def _fitted(parts: Sequence[Part]) -> Iterator[Part]:
    for part in parts:
        if isinstance(part, Table):
            yield from part.in_parts() if part.shown else ()
        elif part:
            yield part


def _wording(part: Part) -> str:
    """Our own words in it. Cells and ticks hold the user's, of which only our symbols for errors need explaining."""
    if isinstance(part, Table):
        theirs = [cell for column in part.shown for cell in column.cells if isinstance(cell, str)]
        ours = [part.caption, *(column.heading for column in part.shown)]
    elif isinstance(part, Figure):
        axes = [axis for panel in part.panels for axis in (panel.x, panel.y)]
        theirs = [*(str(axis.get("ticktext")) for axis in axes), *(panel.title for panel in part.panels)]
        ours = [part.name, part.caption, *(str(axis["title"]) for axis in axes), part.scale.title if part.scale else ""]
    else:
        return part if isinstance(part, str) else "\n".join(part)
    return "\n".join([*ours, *(symbol for symbol in "→∅" if symbol in "".join(theirs))])


def _file_names(figures: Sequence[Figure]) -> dict[Figure, str]:
    seen: Counter[str] = Counter()
    names = {}
    for figure in figures:
        name = re.sub(r"\W+", "-", figure.name.lower()).strip("-")
        seen[name] += 1
        names[figure] = name if seen[name] == 1 else f"{name}-{seen[name]}"
    return names
