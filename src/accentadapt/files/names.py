"""Finding files, and reading columns from their names."""

import glob
import re
from pathlib import Path

from accentadapt.errors import InputError, quoted
from accentadapt.files.annotations import ANNOTATION_SUFFIXES
from accentadapt.files.audio import SUFFIXES
from accentadapt.files.results.record import EARLIER, RECORD, Record
from accentadapt.files.text import tidy

_MADE_FOR_INPUT = ("tokens.csv", "alignments.csv", "lists.csv", "transcriptions.csv")


def matching_files(folder: Path, name: str | Path) -> list[Path]:
    """The file, the TextGrids in a folder, or what a pattern with * or ? matches."""
    path = folder / Path(name).expanduser()
    if path.is_dir():
        found = _annotations_in(path)
    elif path.exists() or not re.search(r"[*?]", str(name)):
        return [path]
    else:
        found = [folder / match for match in glob.glob(str(Path(name).expanduser()), root_dir=folder, recursive=True)]  # noqa: PTH207
        found = _without_results(found, named_exactly=not re.search(r"[*?]", path.name))
    # macOS and Excel leave hidden twins beside real files.
    if files := sorted(file for file in found if file.is_file() and not file.name.startswith((".", "~$"))):
        return files
    raise InputError(
        f"{path}: there is no {'TextGrid in this folder' if path.is_dir() else 'file like this'}. Check the name."
    )


def has_only_sound(folder: Path) -> bool:
    """Whether this is a folder with recordings, and with no TextGrid or ELAN file."""
    has_sound = folder.is_dir() and any(file.suffix.lower() in SUFFIXES for file in folder.rglob("*"))
    return has_sound and not _annotations_in(folder)


def _annotations_in(folder: Path) -> list[Path]:
    """An ELAN file that has been exported as a TextGrid is not read a second time."""
    found = [file for file in folder.rglob("*") if file.suffix.lower() in ANNOTATION_SUFFIXES]
    exported = {file.with_suffix("") for file in found if file.suffix.lower() == ".textgrid"}
    return [file for file in found if file.suffix.lower() == ".textgrid" or file.with_suffix("") not in exported]


def _without_results(found: list[Path], named_exactly: bool) -> list[Path]:
    """Leave out what accentadapt wrote. Tables that are made to be input count if the pattern is plainly for them."""
    records = {folder: Record.in_folder(folder) for folder in {file.parent for file in found}}
    origins = {folder: record.origins for folder, record in records.items() if record}
    users = []
    made = []
    for file in found:
        origin = origins.get(file.parent, {}).get(file.name)
        is_copy = file.parent.parent.name == EARLIER and Record.in_folder(file.parent.parent.parent)
        if is_copy or (file.name == RECORD and file.parent in origins):
            continue
        if origin is None:
            users.append(file)
        elif file.name in _MADE_FOR_INPUT:
            made.append(file)
    return users + made if named_exactly else users or made


def name_columns(path: Path, pattern: str | None) -> dict[str, str]:
    """The fields of a pattern such as "{talker}_{item}" or "{talker}/*/{item}", which describes the end of a path.

    The file's extension is left off, and * stands for any part that is not wanted.
    """
    if pattern is None:
        return {}
    tail = "/".join(path.absolute().with_suffix("").parts[-1 - pattern.count("/") :])
    fields = fields_in(tail, pattern)
    if fields is None:
        raise InputError(
            f"the name {quoted(tail)} does not fit the pattern {quoted(pattern)}. Change the pattern, "
            "or rename the file."
        )
    return fields


def fields_in(name: str, pattern: str) -> dict[str, str] | None:
    """None if the name does not fit the pattern."""
    parts = re.split(r"\{([^{}]+)\}", pattern)
    fields = parts[1::2]
    if not fields or len(set(fields)) < len(fields) or len(fields) + pattern.count("*") > 10:
        raise InputError(
            f'the pattern {quoted(pattern)} needs from 1 to 10 different fields, as in "{{talker}}_{{item}}".'
        )
    literals = [re.escape(literal).replace(r"\*", "[^/]*") for literal in parts[::2]]
    match = re.fullmatch("([^/]+?)".join(literals), name)
    return match and {tidy(field): tidy(value) for field, value in zip(fields, match.groups())}
