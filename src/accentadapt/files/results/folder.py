"""Saving a result in a folder that may hold other results, and the user's own files. Nothing there is lost.

A result's files always get their usual names, so that scripts find them. What they would replace is first copied
to `earlier/`, unless it is the untouched answer to the same question. A file that we did not write stops the save.
"""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from accentadapt.errors import InputError
from accentadapt.files.results.output import STAGING, write_files, writing_to
from accentadapt.files.results.record import EARLIER, RECORD, Origin, Record, digest_of, file_names, is_study_file

_LOCK = ".accentadapt.lock"


@dataclass
class Saved:
    """The `files` written, the folders in which earlier results were `kept`, and the copies of `edited` ones."""

    files: list[Path] = field(default_factory=list)
    kept: list[Path] = field(default_factory=list)
    edited: list[Path] = field(default_factory=list)


def check_folder(folder: Path, command: str) -> None:
    """Refuse now a folder that the command's result could not be saved in. A new folder is not yet made."""
    with writing_to(folder):
        existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        with tempfile.TemporaryDirectory(dir=existing, prefix=".trying-") as trial:
            Path(trial, *(part for part in folder.relative_to(existing).parts if part != "..")).mkdir(
                parents=True, exist_ok=True
            )
        if any(os.path.lexists(folder / name) for name in file_names(command)):
            with locked(folder):
                _require_ours(folder, file_names(command), Record.in_folder(folder))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Let one process at a time look at the folder and write to it."""
    from filelock import FileLock

    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK):
            # Nobody else is writing, so these were left by a process that was killed.
            for staging in folder.glob(f"{STAGING}*"):
                shutil.rmtree(staging, ignore_errors=True)
            yield


def save(folder: Path, record: Record, files: Mapping[str, bytes], inputs: Collection[Path]) -> Saved:
    """Write the files and their record into a `locked` folder, and never over one of the `inputs`."""
    before = Record.in_folder(folder)
    # A study file is given a name that is free, or that already has the same content.
    replacing = [name for name in (*files, RECORD) if not is_study_file(name)]
    for name in replacing:
        if _is_among(folder / name, inputs):
            raise InputError(f"{folder / name}: a result would overwrite this input. Choose another output folder.")
    _require_ours(folder, replacing, before)

    saved = Saved(files=[folder / name for name in (RECORD, *files)])
    origins = {name: origin for name, origin in (before.origins if before else {}).items() if (folder / name).is_file()}
    # A table that this command wrote last time, and not now, would pass for part of the new result.
    outdated = [
        name
        for name, origin in origins.items()
        if origin.command == record.command
        and not (name in files or is_study_file(name) or _is_among(folder / name, inputs))
    ]
    if before:
        _keep_earlier(folder, before, record, origins, leaving={*replacing, *outdated}, saved=saved)

    record.outputs = {name: digest_of(content) for name, content in files.items()}
    record.other_results = {name: origin for name, origin in origins.items() if name not in (*files, *outdated)}
    # The record goes first. If the process is then killed, the older tables look edited, and so are kept.
    write_files(folder, {RECORD: record.to_bytes(), **files}, remove=outdated)
    return saved


def _require_ours(folder: Path, names: Collection[str], record: Record | None) -> None:
    ours = {RECORD, *record.origins} if record else set()
    for name in names:
        path = folder / name
        if path.is_dir():
            raise InputError(f"{path}: a folder has the name of a result. Rename it, or choose another output folder.")
        if os.path.lexists(path) and name not in ours:
            raise InputError(
                f"{path}: a result would overwrite this file, which accentadapt has no record of writing. "
                "Rename it, or choose another output folder."
            )


def _keep_earlier(
    folder: Path, before: Record, new: Record, origins: dict[str, Origin], leaving: Collection[str], saved: Saved
) -> None:
    """Copy whatever would be lost when the files that are `leaving` go, and note in `origins` where it went."""

    def keep(command: str, contents: Mapping[str, bytes]) -> None:
        place = _free_place(folder / EARLIER, command, contents)
        write_files(place, contents)
        saved.kept.append(place)
        for name in contents.keys() & origins.keys():
            origins[name].described_in = f"{EARLIER}/{place.name}"
            if name in leaving and origins[name].digest not in (None, digest_of(contents[name])):
                saved.edited.append(place / name)

    # The last result is kept whole, so that its report stays beside its tables.
    present = [name for name in before.outputs if name in origins and not is_study_file(name)]
    last = {name: (folder / name).read_bytes() for name in present}
    untouched = all(digest_of(content) == origins[name].digest for name, content in last.items())
    last[RECORD] = (folder / RECORD).read_bytes()
    if not (new.asks_the_same_as(before) and untouched and last[RECORD] == before.to_bytes()):
        keep(before.command, last)

    # Older results were kept in their turn, but may have been edited since, or their copies deleted.
    for name, origin in before.other_results.items():
        if name in origins and name in leaving:
            content = (folder / name).read_bytes()
            if not (origin.described_in and _holds(folder / origin.described_in, {name: content})):
                keep(origin.command, {name: content})


def _free_place(earlier: Path, command: str, contents: Mapping[str, bytes]) -> Path:
    """A new folder for these files, or one that has them already."""
    places = (earlier / (command if number == 1 else f"{command}-{number}") for number in count(1))
    return next(place for place in places if not os.path.lexists(place) or _holds(place, contents))


def _holds(folder: Path, contents: Mapping[str, bytes]) -> bool:
    return all((folder / name).is_file() and (folder / name).read_bytes() == own for name, own in contents.items())


def _is_among(path: Path, others: Collection[Path]) -> bool:
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)
