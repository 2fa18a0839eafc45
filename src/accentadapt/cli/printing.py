"""Answers and errors on the terminal."""

import re
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from accentadapt.errors import listing
from accentadapt.progress import Progress
from accentadapt.waiting import shown_progress

if TYPE_CHECKING:
    from accentadapt.result import Result

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def begin(command: str, out: Path) -> None:
    """Nobody should wait for a result that cannot be saved."""
    from accentadapt.files.results.folder import check_folder

    check_folder(out, command)


def finish(result: "Result", out: Path) -> None:
    """Save first, so that an answer on the screen always has its files."""
    from accentadapt.files.results.study_file import needed_by

    with progress_bar():
        saved = result.write(out)
    _say(result.title, "bold")
    for line in result.answer:
        _say(line)
    for note in result.notes:
        _say(f"Note: {note}", "dim")
    for study in (file for file in saved.files if file.suffix == ".toml"):
        _say(f"New study file: {study}")
        if needed := needed_by(study.read_text("utf-8")):
            _say(f"If you move it, it also needs {listing(needed, quote=False)}.", "dim")
    for folder in saved.kept:
        _say(f"Earlier results are kept in {folder}", "dim")
    for copy in saved.edited:
        _say(f"Your edited {copy.name} is now {copy}")
    _say(f"Report: {out / 'report.html'}")


def progress_bar() -> AbstractContextManager[Progress]:
    """On a terminal it moves from the start, while files are read and there is nothing to count."""
    return shown_progress(at_once=True)


def refuse(error: Exception) -> NoReturn:
    _say(f"Error: {error}", "red", stderr=True)
    sys.exit(2)


def _say(text: str, style: str | None = None, stderr: bool = False) -> None:
    from rich.console import Console

    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    # Users' labels must not drive the terminal, and a console that lacks IPA must not crash on it.
    text = _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
    if not console.encoding.startswith("utf"):
        text = text.replace("−", "-").encode(console.encoding, "backslashreplace").decode(console.encoding)
    console.print(text, style=style, soft_wrap=not console.is_terminal)
