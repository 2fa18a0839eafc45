"""The report for `predict`: the phases, if there are several, and then what the kind of evidence has to show."""

from functools import singledispatch

from accentadapt.analysis.findings import Findings
from accentadapt.kinds.base import Kind
from accentadapt.kinds.cues.kind import Cues
from accentadapt.kinds.recordings.kind import Recordings
from accentadapt.kinds.segments.kind import Segments
from accentadapt.report.cues.prediction import cue_sections
from accentadapt.report.curves import curves_section
from accentadapt.report.design import design_section
from accentadapt.report.drawing.figure import Figure, Panel, named_places, titled
from accentadapt.report.drawing.traces import curve, error_bars
from accentadapt.report.page import Section, sections
from accentadapt.report.recording_prediction import recording_sections
from accentadapt.report.segments.prediction import segment_sections
from accentadapt.workflows.predict.workflow import Prediction

_MOST_PANELS = 6


@singledispatch
def _of_kind(kind: Kind, evidence: Prediction, result: Findings) -> list[Section]:
    raise NotImplementedError(type(kind))


_of_kind.register(Cues, cue_sections)
_of_kind.register(Recordings, recording_sections)
_of_kind.register(Segments, segment_sections)


@sections.register
def _(evidence: Prediction, result: Findings) -> list[Section]:
    phases = evidence.experiment.schedule.phases
    own = _of_kind(evidence.experiment.kind, evidence, result)
    # The assumptions stay last.
    own.insert(-1, design_section(evidence.experiment.schedule))
    if continuum := evidence.experiment.planned_continuum:
        own.insert(0, curves_section(result.boundaries, continuum, evidence.experiment.schedule.answered))
    if len(phases) == 1:
        return own
    text = f"A figure below that names no phase is for the last, “{phases[-1]}”. The tables have every phase."
    return [Section("From phase to phase", [_phases(evidence, result), text]), *own]


def _phases(evidence: Prediction, result: Findings) -> Figure:
    schedule = evidence.experiment.schedule
    measures = evidence.scores.measures
    means = result.means[result.means["condition"].isin(schedule.conditions)]
    x = named_places(schedule.phases, "phase")
    panels = []
    for listener, of_listener in means.groupby("listener", sort=False):
        for place, name in evidence.scores.headline.items():
            traces = []
            rows = of_listener.merge(measures.iloc[[place]])
            for number, condition in enumerate(schedule.conditions):
                own = rows[rows["condition"] == condition]
                # Conditions stand a little apart, so that their intervals do not hide one another.
                dodge = 0.2 * ((number + 0.5) / len(schedule.conditions) - 0.5)
                line = curve(own["phase"].map(schedule.phases.index) + dodge, own["estimate"], condition, number, True)
                traces.append(line | {"error_y": error_bars(own["estimate"], own["low"], own["high"])})
            panels.append(Panel(traces, x, titled(f"predicted {name}"), title=str(listener)))
    caption = (
        "Each condition in each phase, with 95% intervals. The phases share their resamples, so a change can be "
        "clear where the intervals overlap."
    )
    if len(panels) > _MOST_PANELS:
        caption += f" The first {_MOST_PANELS} panels are drawn."
    return Figure("Predictions from phase to phase", caption, panels[:_MOST_PANELS], columns=2, row_height=300)
