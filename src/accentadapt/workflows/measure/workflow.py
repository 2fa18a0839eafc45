"""Every TextGrid's tokens, in one table."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from accentadapt.analysis.findings import Findings
from accentadapt.analysis.runner import Runner
from accentadapt.errors import InputError, about, counted, listing, optional
from accentadapt.files.audio import MEASURES
from accentadapt.files.names import matching_files
from accentadapt.workflows.measure.annotations import USUAL_INTERVALS, Measuring, measure_file

_FIRST = ["file", "talker", "item", "category"]
_COUNTS = ["segments", "syllables", "stressed"]
_ACOUSTIC_UNITS = dict(zip(MEASURES, ["Hz", "Hz", "Hz", "Hz", "dB", "Hz", "Hz", "no unit", "no unit"]))


@dataclass(frozen=True, eq=False)
class Measurements:
    """The measured columns, with their units."""

    units: dict[str, str]


def measure_folder(folder: Path, settings: Measuring, skip_unreadable: bool, runner: Runner) -> Findings:
    paths = matching_files(Path(), folder)
    if settings.audio:
        optional("parselmouth", "audio")
    rows: list[dict[str, object]] = []
    hashes = {}
    skipped = []
    empty = []
    for path, found in zip(paths, runner.each(partial(_attempt, settings=settings), paths), strict=True):
        if isinstance(found, InputError):
            if not skip_unreadable:
                raise InputError(f"{found} To go on without such files, use --skip-unreadable.")
            skipped.append(f"Skipped {found}")
            continue
        own_rows, own_hashes = found
        name = path.relative_to(folder).with_suffix("").as_posix() if folder.is_dir() else path.stem
        rows += [{"file": name, **row} for row in own_rows]
        hashes.update(own_hashes)
        if not own_rows:
            empty.append(path.name)
    if not rows:
        problem = f"{folder}: no file has a token to measure. Check the names of the tiers and intervals."
        raise InputError(" ".join([problem, *skipped[:1]]))

    tokens = _table(rows, settings)
    units = _units(tokens, settings)
    return Findings(
        command="measure",
        title=f"Tokens measured in {folder.absolute().name}",
        answer=[
            f"{counted(len(tokens), 'token')} from {counted(len(paths) - len(skipped) - len(empty), 'TextGrid')}.",
            f"Measured: {', '.join(f'{name} ({unit})' for name, unit in units.items())}.",
        ],
        tables={"tokens": tokens},
        notes=[*skipped, *_notes(tokens, list(units), empty)],
        settings=settings.model_dump(),
        inputs=hashes,
        evidence=Measurements(units),
    )


def _attempt(path: Path, settings: Measuring) -> tuple[list[dict[str, object]], dict[Path, str]] | InputError:
    try:
        with about(str(path)):
            return measure_file(path, settings)
    except InputError as error:
        return error


def _table(rows: list[dict[str, object]], settings: Measuring) -> pd.DataFrame:
    tokens = pd.DataFrame(rows)
    first = [name for name in _FIRST if name in tokens]
    tokens = tokens[[*first, *tokens.columns.drop(first)]]
    if tokens["phone_duration"].isna().all():
        tokens = tokens.drop(columns="phone_duration")
    # A field of the pattern is text, whatever it is called.
    counts = [name for name in _COUNTS if name in tokens and name not in (settings.pattern or "")]
    return tokens.astype(dict.fromkeys(counts, "Int64"))


def _units(tokens: pd.DataFrame, settings: Measuring) -> dict[str, str]:
    durations = [*(settings.intervals or USUAL_INTERVALS), "phone_duration", "word_duration"]
    acoustic = {f"{span}_{name}": unit for span in settings.audio for name, unit in _ACOUSTIC_UNITS.items()}
    if settings.audio:
        acoustic |= _ACOUSTIC_UNITS
    units = {name: "ms" for name in durations if name in tokens}
    return units | {name: acoustic[name] for name in tokens if name in acoustic}


def _notes(tokens: pd.DataFrame, measured: list[str], empty: list[str]) -> list[str]:
    notes = []
    gaps = [f"{name} in {missing:,}" for name, missing in tokens[measured].isna().sum().items() if missing]
    if gaps:
        notes.append(f"Missing or unmeasurable, and left empty: {', '.join(gaps)}.")
    if empty:
        notes.append(f"No token in {counted(len(empty), 'file')}: {listing(empty)}.")
    if "category" not in tokens:
        notes.append(
            "There is no category column. Use --per vowel or --per phone, name an --interval, "
            "or put {category} in the pattern."
        )
    if "talker" not in tokens:
        notes.append('There is no talker column. To take it from file names, give a pattern such as "{talker}_*".')
    return notes
