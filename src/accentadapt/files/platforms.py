"""The layouts in which experiment platforms export their results."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import pandas as pd

from accentadapt.errors import InputError
from accentadapt.files.limits import check_shape

# Gorilla's last row.
END_OF_FILE = "END OF FILE"
_IBEX_COLUMN = re.compile(r"^# (\d{1,3})\. (.*?)\.?,*$", re.MULTILINE)
_IBEX_ESCAPES = {"%2C": ",", "%0A": " ", "%25": "%"}
_ONE_KEY = re.compile(r"""^\[u?['"]([^'"]+)['"]\]$""")
_BETWEEN_VALUES = re.compile(r"\s*")


def extra_header_rows(header: Sequence[object], below: Sequence[Sequence[object]]) -> int:
    """Qualtrics has each question's text under its name. In a text file, a row of import IDs follows."""
    if len(below) > 1 and any(str(cell).startswith('{"ImportId"') for cell in below[1]):
        return 2
    return int(bool(below) and ("ResponseId", "Response ID") in zip(header, below[0]))


def is_ibex(start: str) -> bool:
    """PCIbex names its columns in numbered comments, and has no header."""
    first = _IBEX_COLUMN.search(start)
    above = start[: first.start()].split("\n") if first else []
    if not first or first[1] != "1" or not all(line.startswith("#") for line in above if line):
        return False
    names = {name for _, name in _IBEX_COLUMN.findall(start)}
    first_row = next((line for line in start.split("\n") if line and not line.startswith("#")), "")
    return not names.intersection(first_row.split(","))


def ibex_frame(lines: Iterable[str]) -> pd.DataFrame:
    """A numbered comment renames its column for the rows below it, and ends the list of columns there."""
    names: list[str] = []
    rows: dict[int, dict[str, str]] = {}
    for number, line in enumerate(lines, start=1):
        if column := _IBEX_COLUMN.match(line):
            names[int(column[1]) - 1 :] = [column[2]]
        elif line.strip() and not line.startswith("#"):
            cells = next(csv.reader([line], quoting=csv.QUOTE_NONE))
            if len(cells) > len(names) and any(cells[len(names) :]) and names[-1:] != ["Comments"]:
                raise InputError(f"row {number} has {len(cells)} cells, but its comments name {len(names)} columns.")
            plain = (re.sub("|".join(_IBEX_ESCAPES), lambda code: _IBEX_ESCAPES[code[0]], cell) for cell in cells)
            rows[number] = dict(zip(names, plain))
    return pd.DataFrame(list(rows.values()), index=list(rows), dtype=object)


def is_json(start: str) -> bool:
    return bool(re.match(r'\s*(\[\s*)*\{\s*"', start))


def json_frame(text: str) -> pd.DataFrame:
    """jsPsych's list of trials. Servers often keep one such list for each participant, one after another."""
    trials: list[dict[str, object]] = []
    at = 0
    try:
        while (at := _BETWEEN_VALUES.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            value, at = json.JSONDecoder().raw_decode(text, at)
            trials += _trials_in(value)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not whole JSON ({error}). Export it again.") from None
    check_shape(len(trials), len({name for trial in trials for name in trial}))
    cells = [{name: _cell(value) for name, value in trial.items()} for trial in trials]
    return pd.DataFrame(cells, index=pd.RangeIndex(1, len(cells) + 1), dtype=object)


def _trials_in(value: object) -> list[dict[str, object]]:
    if isinstance(value, list):
        return [trial for own in value for trial in _trials_in(own)]
    if not isinstance(value, dict):
        raise ValueError("it should be a list of trials, each with named values")
    if isinstance(value.get("trials"), list):
        shared = {name: own for name, own in value.items() if name != "trials"}
        return [shared | trial for trial in _trials_in(value["trials"])]
    return [value]


def _cell(value: object) -> object:
    """As in jsPsych's own CSV."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value


def with_answers_unpacked(frame: pd.DataFrame) -> pd.DataFrame:
    """jsPsych keeps a form's answers together, as in {"Q0": "the cat"}.

    Each gets a column such as `response.Q0`. A form with one answer also has it in place of the whole.
    PsychoPy lists the keys that were pressed, as in ['f']. A list of one is that key.
    """
    for name in [name for name in frame if name.endswith(".keys") and frame[name].dtype == object]:
        frame[name] = frame[name].str.replace(_ONE_KEY, r"\1", regex=True)
    for name in frame.columns.intersection(["response", "responses"]):
        if frame[name].dtype != object:
            continue
        forms = {cell: form for cell in frame[name].unique() if (form := _form_in(cell))}
        for field in dict.fromkeys(field for form in forms.values() for field in form):
            answers = {cell: form.get(field, "") for cell, form in forms.items()}
            frame[f"{name}.{field}"] = frame[name].map(answers).fillna("").astype(object)
        alone = {cell: answer for cell, form in forms.items() if len(form) == 1 for answer in form.values()}
        if alone:
            frame[name] = frame[name].map(alone).fillna(frame[name]).astype(object)
    return frame


def _form_in(cell: str) -> dict[str, str]:
    if cell.startswith('{"'):
        with suppress(ValueError, RecursionError):
            answers = json.loads(cell).items()
            return {field: "" if answer is None else " ".join(str(answer).split()) for field, answer in answers}
    return {}
