"""From what an experiment platform logged to a row for each trial."""

import re
from collections.abc import Callable, Collection, Sequence
from pathlib import PurePosixPath
from urllib.parse import unquote

import pandas as pd

from accentadapt.errors import InputError, counted, listing, quoted
from accentadapt.files.audio import SUFFIXES
from accentadapt.files.headers import key_of
from accentadapt.files.names import fields_in
from accentadapt.files.numbers import NOT_GIVEN
from accentadapt.files.tables import as_text

EACH_ITEM = "{item}"
# What Gorilla writes as the response, in the rows that log an event.
_EVENT = re.compile(
    r"(AUDIO|VIDEO) (PLAY REQUESTED|PLAY EVENT FIRED|STARTED|ENDED|FINISHED).*|(BEGIN|END) TASK|ADJUSTED.*"
)


def in_long_form(frame: pd.DataFrame, pattern: str | None, items: Collection[str], item_header: str) -> pd.DataFrame:
    """A table with a column for each item, as one with a row for each. Any other table is returned as it is.

    `pattern` describes those columns' headers. Without one, they are known by being among the `items`.
    """
    if pattern is None and key_of(item_header) in map(key_of, frame):
        return frame
    if pattern not in (None, EACH_ITEM):
        fields = {header: own for header in frame if (own := fields_in(header, pattern))}
    else:
        names = {*items, *map(_stem, items)}
        fields = {header: {"item": header} for header in frame if header in names or _stem(header) in names}
    if pattern is None and len(fields) < 2:
        return frame
    if not fields:
        raise InputError(
            f"wide: no column is named like {quoted(pattern)} for an item of the study. The columns are "
            f"{listing(frame, 30)}. Change the pattern, or say which item each is with values."
        )
    shared = frame.drop(columns=list(fields))
    parts = [
        shared.assign(**own, response=as_text(frame[header])).set_axis(
            [f"{row}, column {header}" for row in frame.index]
        )
        for header, own in fields.items()
    ]
    # Each participant's answers stay together.
    order = [row + part * len(frame) for row in range(len(frame)) for part in range(len(parts))]
    long = pd.concat(parts).iloc[order]
    return long.assign(**{name: as_text(long[name]) for name in next(iter(fields.values()))})


def filled_down(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Each empty cell takes the last value above it, but never another participant's."""
    filled = frame.copy()
    for name in sorted(names, key=lambda name: name != "participant"):
        column = as_text(frame[name])
        column = column.mask(column.isin(NOT_GIVEN))
        is_grouped = "participant" in frame and name != "participant"
        filled[name] = as_text(column.groupby(filled["participant"]).ffill() if is_grouped else column.ffill())
    return filled


def trials_only(
    frame: pd.DataFrame, items: Collection[str], describing: Sequence[str], notes: list[str]
) -> pd.DataFrame:
    """Without the rows that log an event, or that have no item and nothing in the `describing` columns."""
    reasons = {}
    if "response" in frame:
        responses = pd.Series(frame["response"].unique(), dtype=object)
        events = responses[responses.str.fullmatch(_EVENT)]
        reasons[f"as events that Gorilla logs ({listing(events, 3)})"] = frame["response"].isin(events)
    if stimulus := [name for name in ("item", *describing) if name in frame]:
        blank = NOT_GIVEN - set(items)
        has_none = pd.concat([frame[name].isna() | frame[name].isin(blank) for name in stimulus], axis=1).all(axis=1)
        reasons["for having no item"] = has_none
    is_trial = pd.Series(True, frame.index)
    for why, rows in reasons.items():
        if count := int((rows & is_trial).sum()):
            notes.append(f"Left out {why}: {counted(count, 'row')}.")
        is_trial &= ~rows
    if not is_trial.any():
        raise InputError("no row is a trial with an item. If items are logged in the row above, set fill_down.")
    return frame[is_trial]


def by_sound_file(frame: pd.DataFrame, items: Collection[str], described: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """Trials that name a sound file, with the item (and the talker and category) of the stimulus that it is.

    The file's name is the item's, or is in another column of the `described` stimuli. Folders count only to tell
    namesakes apart. A file that is no stimulus's is left as it is.
    """
    named = set(frame["item"].unique()) - set(items) if "item" in frame else set()
    if not any(PurePosixPath(file.partition("?")[0]).suffix.lower() in SUFFIXES for file in {*named, *items}):
        return frame
    stimuli = described()
    if not named or "item" not in stimuli:
        return frame
    labels = [name for name in ("item", "talker", "category") if name in stimuli]
    wanted = set(map(_stem, named))
    paths: dict[str, dict[tuple[str, ...], set[tuple[str, ...]]]] = {}
    for name, column in stimuli.items():
        if re.search("^item$|file|audio|sound|stim|wav|path|recording", str(name), re.IGNORECASE):
            for cell, *own in set(zip(as_text(column), *(stimuli[label] for label in labels))):
                if _stem(cell) in wanted:
                    talker = dict(zip(labels, own)).get("talker", "")
                    for path in (_parts(cell), (talker.casefold(), _stem(cell))):
                        paths.setdefault(_stem(cell), {}).setdefault(path, set()).add(tuple(own))

    found = {}
    for file in named:
        shared = {path: _shared_ending(path, _parts(file)) for path in paths.get(_stem(file), {})}
        best = {own for path in shared if shared[path] == max(shared.values()) for own in paths[_stem(file)][path]}
        # Of several talkers' recordings of one item, the file tells only the item.
        found[file] = {label: values[0] for label, values in zip(labels, zip(*best)) if len(set(values)) == 1}
    for label in reversed(labels):
        known = frame["item"].map({file: own[label] for file, own in found.items() if label in own and "item" in own})
        if label == "item":
            frame = frame.assign(item=as_text(known.fillna(frame["item"])))
        elif label not in frame and known.notna().all():
            frame = frame.assign(**{label: as_text(known)})
    return frame


def _parts(file: str) -> tuple[str, ...]:
    """The folders and the name of a path or an address, in lower case and without the ending of a sound file."""
    path = PurePosixPath(unquote(file.partition("?")[0]).replace("\\", "/").casefold())
    return path.with_suffix("").parts if path.suffix in SUFFIXES else path.parts


def _stem(file: str) -> str:
    return "".join(_parts(file)[-1:])


def _shared_ending(first: Sequence[str], second: Sequence[str]) -> int:
    return next((i for i, (a, b) in enumerate(zip(first[::-1], second[::-1])) if a != b), min(len(first), len(second)))
