"""Writing a study file."""

import json
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import pandas as pd

from accentadapt.files.results.output import csv_bytes
from accentadapt.files.results.paths import is_path, relative
from accentadapt.files.tables import is_frame, read_table

_NEEDS = "# This study also needs these files, as seen from its own folder. Move them with it, or correct their paths:"


@runtime_checkable
class WritableStudy(Protocol):
    """What it takes to write a study file."""

    tables: dict[str, object]

    @property
    def folder(self) -> Path: ...


def study_files(
    tables: Mapping[str, object], home: Path, folder: Path, stem: str, frames: Mapping[str, pd.DataFrame]
) -> dict[str, bytes]:
    """The study file, last, and a CSV file for any DataFrame in it that is not among the `frames` being saved.

    Paths that were relative to `home` become relative to `folder`. A different study file of the same name may be
    the user's edit, so the new one takes the next free number. It begins by listing the other files that it needs.
    """
    import tomli_w

    files: dict[str, bytes] = {}
    needed: list[str] = []
    names = {id(frame): name for name, frame in frames.items()}

    def place(name: str, suffix: str, content: bytes) -> str:
        options = (f"{name}{f'-{n}' * (n > 1)}{suffix}" for n in count(1))
        free = next(o for o in options if not (folder / o).exists() or (folder / o).read_bytes() == content)
        files[free] = content
        return free

    def plain(value: Any, keys: tuple[str, ...]) -> Any:
        if is_frame(value):
            return place(f"{stem}-{names.get(id(value), keys[0])}", ".csv", csv_bytes(read_table(value).frame))
        if isinstance(value, WritableStudy):
            files.update(theirs := study_files(value.tables, value.folder, folder, f"{stem}-listeners", {}))
            return list(theirs)[-1]
        if isinstance(value, Mapping):
            return {key: plain(item, (*keys, key)) for key, item in value.items() if item is not None}
        if callable(getattr(value, "expose", value)):
            # Code cannot be written to the file, and leaving it out would quietly put another listener first.
            return {"model": "your own, so give it in Python with study.replace"}
        if isinstance(value, list | tuple | range):
            return [plain(item, keys) for item in value]
        if is_path(keys, value, home):
            needed.append(relative(home / Path(value).expanduser(), folder))
            return needed[-1]
        return value.item() if hasattr(value, "item") else value

    settings = tomli_w.dumps(plain(tables, ()))
    lines = [f"#   {json.dumps(path, ensure_ascii=False)}" for path in dict.fromkeys(needed)]
    heading = "\n".join([_NEEDS, *lines, "", ""]) if lines else ""
    place(stem, ".toml", (heading + settings).encode())
    return files


def needed_by(study_file: str) -> list[str]:
    """The paths that the heading of one of our study files lists."""
    heading, _, _ = study_file.partition("\n\n")
    first, *lines = heading.split("\n")
    return [line.removeprefix("#").strip() for line in lines] if first == _NEEDS else []
