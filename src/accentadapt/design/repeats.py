"""Telling a trial that was played again from one that was logged twice."""

import pandas as pd

from accentadapt.errors import InputError, listing, quoted

# A column that sorts rows into kinds has no more values than this.
_MOST_KINDS = 12
# So many repeats with not one changed response are copies.
_ENOUGH_REPEATS = 20
_OF_THE_TRIAL = ["participant", "item", "response", "trial"]


def check_repeats(frame: pd.DataFrame, stimulus: pd.Series, planned: pd.Series, may_repeat: bool) -> list[str]:
    """Refuse more responses to a stimulus than the study plays, unless the experiment plainly repeated them.

    Parameters
    ----------
    frame
        The responses, with all the user's columns.
    stimulus, planned
        For each, a number for its stimulus in its phase, and how often the study plays that.
    may_repeat
        Whether the study leaves open how often. Regular repeats are then accepted, and get a note.
    """
    trial = frame.groupby([frame["participant"], stimulus], sort=False).ngroup()
    times = trial.map(trial.value_counts())
    is_extra = times > planned
    if not is_extra.any():
        return []

    by_person = times.groupby([stimulus, frame["participant"]]).first()
    usual = stimulus.map(by_person.groupby(level=0).agg(lambda counts: counts.mode().max()))
    cause = cause_of_repeats(frame[is_extra], trial[is_extra])
    if may_repeat and not cause and (times <= usual).all():
        return [f"Participants answered an item up to {times.max()} times, where the study plays it once. Set repeat."]

    first = frame[is_extra & (times > usual) if (times > usual).any() else is_extra].iloc[0]
    people = frame["participant"][is_extra & (times > usual)].unique()
    if not cause and len(people):
        cause = f"If {listing(people)} ran twice, or stands for two people, leave out a run with exclude."
    rows = listing(frame.index[trial == trial[first.name]], 4, quote=False)
    raise InputError(
        f"participant {quoted(first['participant'])} has {times[first.name]} responses to {quoted(first['item'])} "
        f"(rows {rows}), where the study plays it {planned[first.name]}×. {cause} "
        f"If it was really played more often, set repeat = {times.max()} in [test].".replace("  ", " ")
    )


def cause_of_repeats(repeated: pd.DataFrame, trial: pd.Series) -> str:
    """A sentence on what makes several rows of one `trial`, if their columns tell."""
    if "response" not in repeated:
        return ""
    responses = repeated["response"]
    for name in repeated.columns.difference(_OF_THE_TRIAL, sort=False):
        column = repeated[name].astype(str)
        if 1 < column.nunique() <= _MOST_KINDS and (column.groupby(trial).nunique() > 1).mean() > 0.9:
            # The rows of an event or of a button all say the same, whatever was heard.
            variety = responses.groupby(column).nunique()
            if variety.min() == 1 < variety.max() and column.value_counts()[variety.idxmin()] >= 5:
                return (
                    f"Its rows differ in {quoted(name)}, so some seem to log events. Keep the responses with "
                    f"where = {{ {quoted(name)} = {quoted(variety.idxmax())} }}."
                )
    never_changes = (responses.groupby(trial).nunique() == 1).all()
    people_differ = "item" in repeated and (responses.groupby(repeated["item"]).nunique() > 1).any()
    if never_changes and people_differ and trial.nunique() >= _ENOUGH_REPEATS:
        return "Every repeat has the same response, so the rows seem to be there twice, as from joining two exports."
    return ""
