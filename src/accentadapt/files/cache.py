"""Arrays that took long to compute, kept on disk under a name for all that they depend on."""

import os
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np

from accentadapt.arrays import Array
from accentadapt.errors import InputError

VARIABLE = "ACCENTADAPT_CACHE"


def key_of(*parts: object) -> str:
    """For texts and numbers, and tuples or lists of them."""
    return sha256(repr(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Cache:
    """It may be deleted at any time. An entry that is damaged counts as absent."""

    folder: Path

    @classmethod
    def named(cls, name: str) -> "Cache":
        from platformdirs import user_cache_path

        return cls(Path(os.environ.get(VARIABLE) or user_cache_path("accentadapt")) / name)

    def __contains__(self, key: str) -> bool:
        return self._path(key).is_file()

    def get(self, key: str) -> dict[str, Array] | None:
        with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), self._path(key).open("rb") as file:
            return dict(np.load(file))
        return None

    def put(self, key: str, arrays: Mapping[str, Array]) -> None:
        path = self._path(key)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # Another run may be reading it, so it appears whole or not at all.
            with NamedTemporaryFile(dir=path.parent, delete=False) as file:
                np.savez(file, **arrays)  # type: ignore[arg-type]
            Path(file.name).replace(path)
        except OSError as error:
            raise InputError(
                f"cannot write to the cache in {self.folder} ({error.strerror}). Set {VARIABLE} to another folder."
            ) from None

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.npz"
