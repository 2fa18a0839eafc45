"""The finished part of a long run, kept so that an interrupted one can go on."""

import io
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

import numpy as np

from accentadapt.arrays import Floats
from accentadapt.files.results.output import writing_to

_PREFIX = ".unfinished-"


@dataclass(frozen=True)
class Checkpoint:
    """A folder with a file for each batch, named for its first replicate.

    Processes that share it write the same numbers to the same names, so no batch can count twice.
    """

    folder: Path

    def get(self, start: int) -> Floats | None:
        """None for a batch that is not there, or that a crash damaged."""
        with suppress(OSError, ValueError), (self.folder / f"{start}.npy").open("rb") as file:
            return np.lib.format.read_array(file)
        return None

    def starts(self) -> set[int]:
        with suppress(OSError):
            return {int(file.stem) for file in self.folder.glob("[0-9]*.npy")}
        return set()

    def add(self, start: int, batch: Floats) -> None:
        content = io.BytesIO()
        np.lib.format.write_array(content, batch)
        # Another process may finish the same run and clear the folder at any moment.
        with writing_to(self.folder.parent), suppress(FileNotFoundError):
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                self.folder.mkdir()
            partial = self.folder / f".{uuid4().hex}"
            partial.write_bytes(content.getvalue())
            partial.replace(self.folder / f"{start}.npy")


@dataclass
class Checkpoints:
    """The checkpoints of one run of a command."""

    folder: Path
    command: str
    began: float = field(default_factory=time.time)
    used: list[Path] = field(default_factory=list)

    def open(self, key: str) -> Checkpoint:
        """`key` stands for everything that the numbers depend on."""
        self.used.append(self.folder / f"{_PREFIX}{self.command}-{key}")
        return Checkpoint(self.used[-1])

    def clear(self) -> None:
        """Remove this run's, and those of the same command that were abandoned before it began."""
        for path in self.folder.glob(f"{_PREFIX}*"):
            with suppress(OSError):
                abandoned = path.stat().st_mtime < self.began
                if path.is_file() and abandoned:
                    path.unlink()  # no run reads a checkpoint that is a single file
                elif path in self.used or (abandoned and path.name.startswith(f"{_PREFIX}{self.command}-")):
                    shutil.rmtree(path)
