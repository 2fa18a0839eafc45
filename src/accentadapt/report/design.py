"""What each group hears and answers, so that a reader knows what the conditions' names stand for."""

import pandas as pd

from accentadapt.design.schedule import BOTH, EXPOSURE, TEST, Schedule
from accentadapt.errors import listing
from accentadapt.report.page import Section
from accentadapt.report.page.tables import Table, numbers, varying, words

_ROLES = {EXPOSURE: "only heard", TEST: "answered", BOTH: "answered, then learned from"}
_MOST_NAMED = 6


def design_section(schedule: Schedule) -> Section:
    def named(labels: pd.Series) -> str:
        return listing(sorted(labels.unique()), _MOST_NAMED, quote=False) if (labels != "").all() else ""

    trials = schedule.trials
    groups = trials.groupby(["condition", "phase", "role"], sort=False)
    parts = groups.agg(lists=("list", "nunique"), trials=("trial", "size"), talkers=("talker", named)).reset_index()
    told = groups["label"].unique().map(lambda labels: named(pd.Series([own or "unlabelled" for own in labels])))
    columns = [
        words("condition", parts["condition"]),
        varying("phase", parts["phase"]),
        words("trials are", parts["role"].map(_ROLES)),
        numbers("trials for each person", parts["trials"] / parts["lists"]),
        words("talkers", parts["talkers"]),
        words("categories", told if (trials["label"] != "").any() else []),
    ]
    caption = "The parts of the experiment, in order."
    if schedule.is_counterbalanced:
        caption += " Counterbalanced versions of a condition are taken together."
    return Section("What each group gets", [Table(caption, columns)])
