"""Finding sound files, and reading them a part at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from glob import glob
from hashlib import file_digest
from pathlib import Path
from typing import Self

import numpy as np

from accentadapt.arrays import Floats
from accentadapt.errors import InputError, optional

# Lossless formats come first, in case a recording is there in several.
SUFFIXES = ".wav .flac .aiff .aif .aifc .w64 .rf64 .caf .au .sph .nist .ogg .oga .opus .mp3 .m4a .aac .webm".split()
# A file of this name marks a folder that `transcribe` wrote.
COPIES = "model-labelled.txt"


def sound_files(folder: Path, name: str | Path) -> list[Path]:
    """The sound files in a folder and below it, or those that a name with * matches. None, if it names a table."""
    path = folder / Path(name).expanduser()
    if path.is_dir():
        found = list(path.rglob("*"))
    else:
        found = [folder / own for own in glob(str(Path(name).expanduser()), root_dir=folder, recursive=True)]  # noqa: PTH207
    # Results keep copies of recordings beside their TextGrids, and macOS leaves hidden twins.
    copies = {own.parent for own in found if own.name == COPIES}
    found = [own for own in found if not own.name.startswith(".") and not (copies - {path}).intersection(own.parents)]
    sounds = sorted(own for own in found if own.suffix.lower() in SUFFIXES)
    if path.is_dir() and not sounds:
        raise InputError(f"{path}: there is no sound file in this folder. Check the name.")
    return sounds


def recordings_beside(files: Iterable[Path]) -> dict[Path, Path]:
    """For each file that has one, the recording with its name, in any letter case."""
    files = list(files)
    found: dict[tuple[Path, str], Path] = {}
    for folder in {file.parent for file in files}:
        sounds = [path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES]
        for path in sorted(sounds, key=lambda path: (SUFFIXES.index(path.suffix.lower()), path), reverse=True):
            found[folder, path.stem] = found[folder, f"any case/{path.stem.casefold()}"] = path
    beside = {
        file: found.get((file.parent, file.stem)) or found.get((file.parent, f"any case/{file.stem.casefold()}"))
        for file in files
    }
    return {file: path for file, path in beside.items() if path}


@dataclass(frozen=True)
class Audio:
    """A sound file with `length` samples in each of its `channels`."""

    path: Path
    rate: int
    length: int
    channels: int

    @classmethod
    def open(cls, path: Path) -> Self:
        with _reading(path):
            info = optional("soundfile", "audio").info(path)
        return cls(path, info.samplerate, info.frames, info.channels)

    @property
    def duration(self) -> float:
        return self.length / self.rate

    def read(self, first: int = 0, last: int | None = None) -> Floats:
        """(channels, samples), from −1 to 1. Samples that a damaged file lacks are silent."""
        count = (self.length if last is None else last) - first
        with _reading(self.path):
            samples, _ = optional("soundfile", "audio").read(self.path, count, first, fill_value=0, always_2d=True)
        return np.nan_to_num(samples.T, copy=False)

    def digest(self) -> str:
        with self.path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, OSError):
        raise InputError(f"the recording {path.name} cannot be read. Save it again as WAV or FLAC.") from None
