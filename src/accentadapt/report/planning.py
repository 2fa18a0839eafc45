"""The reports for `power` and `select`."""

import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.phrases import percent
from accentadapt.report.assumptions import listener_assumptions
from accentadapt.report.figure import Figure, Panel, Trace, band, curve, histogram, titled
from accentadapt.report.page import Section, sections
from accentadapt.workflows.power.workflow import PowerEvidence
from accentadapt.workflows.select.gains import Selection


@sections.register
def _(evidence: PowerEvidence, result: Findings) -> list[Section]:
    experiment = evidence.experiment
    settings = experiment.plan
    curves = result.curves
    y = titled("power", range=[0, 1.03], tickformat=".0%")
    target = [("y", settings.target)]

    def drawn(rows: pd.DataFrame, x: str) -> list[Trace]:
        scale = rows["effect_scale"].iloc[0]
        i = sorted(settings.effect_scales).index(scale)
        name = f"{percent(scale)} of the effect"
        at, low, high, power = (rows[column].to_numpy() for column in (x, "low", "high", "power"))
        return [band(at, low, high, name, i), curve(at, power, name, i, marked=True)]

    traces = [trace for _, rows in result.power.groupby("effect_scale") for trace in drawn(rows, "participants")]
    x = titled("participants in each condition", tickvals=settings.participants)
    caption = (
        f"Bands are 95% Monte Carlo intervals from {settings.simulations:,} experiments. The dotted line is the target."
    )
    text = (
        "Power counts significant results (p < .05) in the expected direction, and wrong_sign those against it. "
        "With no effect, the two should add up to about 5%. Fits that failed count as neither."
    )
    found = [
        Section("Power by participants", [Figure(caption, [Panel(traces, x, y, rules=target)]), text, result.power]),
        Section(
            "Participants needed", [f"In each condition, for {percent(settings.target)} power.", result.sample_sizes]
        ),
    ]
    by_items = curves[curves["exposure"] == 1]
    by_exposure = curves[curves["test_items"] == curves["test_items"].max()]
    axes = {
        "test_items": titled(f"test {evidence.unit}s"),
        "exposure": titled("share of the exposure", tickformat=".0%"),
    }
    panels = [
        Panel(drawn(rows, x), axes[x], y, rules=target)
        for x, rows in zip(axes, (by_items, by_exposure))
        if len(rows) > 1
    ]
    if panels:
        caption = (
            f"With {curves['participants'].iloc[0]} participants in each condition, "
            "and random subsets of these recordings."
        )
        found.append(Section("Fewer test items, or less exposure", [Figure(caption, panels, row_height=330)]))
    source = "the pilot" if evidence.piloted else f"published {evidence.task.name} data"
    uncertain = (
        "Each draws a listener from resamples of the prior, or from a fit."
        if experiment.kind.varies(experiment.recipes[0])
        else "The listener’s parameters are taken as known."
    )
    assumptions = [
        "Each simulated experiment has new item effects and new participants, who answer every test item of their "
        f"list, and is analysed with {evidence.formula}. {uncertain}",
        "The share of the effect multiplies all that exposure is predicted to do to each item.",
        f"The values below are from {source}, unless the study sets them. They are in {evidence.task.scale}.",
        *listener_assumptions(experiment.recipes[:1]),
    ]
    variation = pd.DataFrame(list(evidence.variation), columns=["setting", "value"])
    return [*found, Section("Assumptions", [assumptions, variation])]


@sections.register
def _(evidence: Selection, result: Findings) -> list[Section]:
    bars = histogram(evidence.random, 20, "random selections", 7)
    ours = curve([evidence.selected.mean()] * 2, [0, bars["y"].max()], "this selection", 0, marked=True)
    panel = Panel([bars, ours], titled(f"predicted {evidence.measure}"), titled("selections"))
    caution = (
        "The gain is predicted, not observed. On published data the ideal observer gets the order of conditions right "
        "but not single items, so check a selection with a pilot. Results on selected items speak for such items only."
    )
    return [
        Section(
            "Against random selections",
            [Figure(f"Measured on {evidence.method}.", [panel], row_height=300), result.gain, caution],
        ),
        Section(
            "The selection",
            ["The new study file picks these rows with where, and leaves the data whole.", result.selection],
        ),
    ]
