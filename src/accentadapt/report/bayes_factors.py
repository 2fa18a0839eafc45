"""Which model the responses favour."""

import pandas as pd

from accentadapt.design.recipes import Recipe
from accentadapt.report.drawing.figure import DIVERGING, Figure, Panel, Scale
from accentadapt.report.drawing.traces import cell_panel
from accentadapt.report.page import Section
from accentadapt.report.page.tables import Table, numbers, words
from accentadapt.workflows.compare.rivals import LABELS, MISMATCHING, labels_in_words
from accentadapt.workflows.compare.workflow import Comparison

_RIVALS = {LABELS: "the labels alone", MISMATCHING: "itself, with the wrong exposure"}


def bayes_section(evidence: Comparison, factors: pd.DataFrame) -> Section:
    grids: dict[str, list[Recipe]] = {}
    for recipe in evidence.experiment.recipes:
        if 1 <= len(recipe.point) <= 2:
            grids.setdefault(recipe.family, []).append(recipe)
    caption = f"Each listener against its rivals. “The labels alone” is {labels_in_words(evidence.responses)}."
    if not grids:
        return Section("Bayes factors", [bayes_table(factors, caption)])

    drawn = factors[factors["against"] != MISMATCHING]
    panels = []
    for family, recipes in grids.items():
        own = drawn[drawn["listener"].isin([recipe.name for recipe in recipes])]
        for rival, rows in own.groupby("against", sort=False):
            title = f"{family}, against {_RIVALS.get(str(rival), rival)}"
            panels.append(_over_grid(recipes, rows.set_index("listener")["two_log_b"], title))
    reach = float(drawn["two_log_b"].abs().max()) or 1.0
    rows = max(len({list(recipe.point.values())[-1] for recipe in recipes}) for recipes in grids.values())
    figure = Figure(
        "Bayes factors over each grid",
        "Blue favours the listener with those parameters. The table below says which of these leads are clear.",
        panels,
        columns=2,
        row_height=max(260, 70 + 20 * rows),
        scale=Scale("2 ln B", DIVERGING, -reach, reach),
    )
    caption += " Of another listener’s grid, only the best point is a rival."
    return Section("Bayes factors", [figure, bayes_table(factors, caption)])


def bayes_table(factors: pd.DataFrame, caption: str) -> Table:
    columns = [
        words("listener", factors["listener"]),
        words("against", factors["against"].replace(_RIVALS)),
        numbers("2 ln B", factors["two_log_b"], 1),
        numbers("SE", factors["se"], 1),
        words("evidence, for or against the listener", factors["evidence"]),
    ]
    return Table(caption, columns, "bayes_factors")


def _over_grid(recipes: list[Recipe], values: pd.Series, title: str) -> Panel:
    across, down = [*recipes[0].point, ""][:2]
    cells = pd.DataFrame([{"": "", **recipe.point, "value": values[recipe.name]} for recipe in recipes])
    grid = cells.pivot(index=down, columns=across, values="value")
    grid = grid.rename(index=lambda value: f"{value:g}" if down else "", columns="{:g}".format)
    texts = [f"{value:,.0f}".replace("-", "−") for value in grid.to_numpy().ravel()]
    return cell_panel(grid, texts, title, printed=True)
