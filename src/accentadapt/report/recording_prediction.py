"""The report for `predict` on recordings."""

import io
from base64 import b64encode

import numpy as np
import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.design.schedule import Schedule
from accentadapt.errors import optional
from accentadapt.files.audio import Audio
from accentadapt.kinds.recordings.details import CEILING, FLOOR
from accentadapt.kinds.recordings.kind import Recordings
from accentadapt.report.assumptions import recording_assumptions
from accentadapt.report.drawing.dots import forest_panel, height_for
from accentadapt.report.drawing.figure import Figure, Panel, named_places, titled
from accentadapt.report.drawing.traces import colour, error_bars, thinned, thinning_note
from accentadapt.report.effects import gains_sections
from accentadapt.report.page import Part, Section, in_last_phase
from accentadapt.report.page.tables import MOST_ROWS, Sound, Table, estimates, shares, varying, words
from accentadapt.workflows.predict.workflow import Prediction

_MOST_TALKERS = 60
_MOST_EFFECTS = 12
_MOST_NAMED = 30
_ACCURACY = "predicted share of keywords right"


def recording_sections(kind: Recordings, evidence: Prediction, result: Findings) -> list[Section]:
    schedule = evidence.experiment.schedule
    recordings = result.recordings
    found = [
        Section("How intelligible is each talker?", [_talkers(result.talkers, recordings)]),
        Section("Each recording, from the hardest", _recordings(kind, recordings)),
        Section("At floor or ceiling", _without_room(recordings)),
    ]
    if schedule.exposed:
        found.append(Section("What exposure does", _exposure(kind, schedule, result)))
    return [*found, *gains_sections(result, "recording"), Section("Assumptions", [recording_assumptions(kind)])]


def _talkers(talkers: pd.DataFrame, recordings: pd.DataFrame) -> Figure:
    shown = talkers[:_MOST_TALKERS]
    names = shown["talker"] + (" (" + shown["accent"] + ")" if "accent" in shown else "")
    row = pd.Index(shown["talker"]).get_indexer(recordings["talker"])
    drawn = np.flatnonzero(row >= 0)[thinned(int((row >= 0).sum()))]
    each = {
        "type": "scatter",
        "mode": "markers",
        "name": "one recording",
        "x": recordings["p_correct"].to_numpy()[drawn],
        "y": row[drawn] + np.random.default_rng(0).uniform(-0.22, 0.22, len(drawn)),
        "text": recordings["text"].to_numpy()[drawn],
        "hoverinfo": "text+x",
        "marker": {"color": colour(0), "size": 5, "opacity": 0.35},
    }
    means = {
        "type": "scatter",
        "mode": "markers",
        "name": "the talker’s mean",
        "x": shown["p_correct"],
        "y": np.arange(len(shown)),
        "hoverinfo": "x",
        "error_x": error_bars(shown["p_correct"], shown["low"], shown["high"]),
        "marker": {"color": colour(1), "symbol": "diamond", "size": 9},
    }
    y = named_places(names, downward=True)
    panel = Panel([each, means], titled(_ACCURACY, range=[0, 1.02]), y, rules=[("x", FLOOR), ("x", CEILING)])
    caption = (
        "Before any exposure, from the most intelligible talker down. Bars are 95% intervals over each talker’s "
        "recordings that are answered in any phase, and the dotted lines mark floor and ceiling. "
        "Where talkers said different words, part of their difference is the words’."
    )
    if len(talkers) > len(shown):
        caption += f" The first {len(shown)} talkers are drawn; talkers.csv has all."
    caption += thinning_note(len(recordings))
    return Figure("Predicted intelligibility by talker", caption, [panel], row_height=height_for(len(shown)))


def _recordings(kind: Recordings, recordings: pd.DataFrame) -> list[Part]:
    text = (
        "The share of people who are predicted to get the recording’s keywords right before any exposure, and the "
        "words that the others are likeliest to hear."
    )
    columns = [
        words("words", recordings["text"]),
        words("talker", recordings["talker"]),
        shares("predicted share right", recordings["p_correct"]),
        words("likeliest mishearings", recordings["misheard_as"]),
    ]
    if kind.source.audio_in_report:
        rows = kind.recorded.positions_of(recordings[:MOST_ROWS])
        columns.append(words("listen", [_playable(kind.recorded.sounds[row].audio) for row in rows]))
    else:
        text += " To play the recordings here, set audio_in_report = true in [recordings]."
    return [Table(text, columns, "recordings")]


def _playable(audio: Audio) -> Sound:
    file = io.BytesIO()
    samples = audio.read().T
    optional("soundfile", "speech").write(file, samples / max(np.abs(samples).max(), 1), audio.rate, format="FLAC")
    return Sound(f"data:audio/flac;base64,{b64encode(file.getvalue()).decode()}")


def _without_room(recordings: pd.DataFrame) -> list[Part]:
    parts: list[Part] = [
        f"Exposure can hardly show on a recording that nearly everyone gets right (over {CEILING:.0%}), or that few do "
        f"(under {FLOOR:.0%}). To choose others, give select a range, as in difficulty = [0.4, 0.9]."
    ]
    lines = []
    for level in ("floor", "ceiling"):
        own = recordings[recordings["at"] == level]
        names = [f"{row.text} ({row.talker})" for row in own[:_MOST_NAMED].itertuples()]
        more = ", and more in recordings.csv" if len(own) > len(names) else ""
        lines.append(
            f"At {level}, {len(own):,} of all {len(recordings):,}{': ' if names else ''}{', '.join(names)}{more}."
        )
    return [*parts, lines]


def _exposure(kind: Recordings, schedule: Schedule, result: Findings) -> list[Part]:
    effects = in_last_phase(result.effects, schedule)
    effects = effects[(effects["listener"] == kind.recipes[0].name) & (effects.get("versus_phase", "") == "")]
    parts: list[Part] = [kind.unchecked_effect]
    if len(effects):
        shown = effects[:_MOST_EFFECTS].assign(pair=effects["condition"] + " − " + effects["versus"])
        panel = forest_panel(shown, "pair", "difference", f"difference in the {_ACCURACY}")
        caption = f"For “{kind.recipes[0].name}”, with 95% intervals that allow for the sample of test words."
        parts.append(Figure("Predicted effects of exposure", caption, [panel], row_height=height_for(len(shown))))
    means = in_last_phase(result.means, schedule)
    means = means[means["condition"].isin(schedule.conditions)]
    columns = [
        varying("listener", means["listener"]),
        words("condition", means["condition"]),
        *estimates(_ACCURACY, means["estimate"], means["low"], means["high"]),
    ]
    return [*parts, Table("The test after each exposure.", columns, "means")]
