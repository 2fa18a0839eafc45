"""Finding a pretrained speech model's files, on the model hub or in a folder."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Self

from accentadapt.errors import InputError, optional, quoted
from accentadapt.files.cache import key_of

DEFAULT_MODEL = "facebook/wav2vec2-base-960h"
# In order of preference. Nothing else is downloaded but settings, so no code can come with a model.
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")


@dataclass(frozen=True)
class SpeechModel:
    """`revision` is the hub's commit or, for a folder, a hash of its files."""

    name: str
    folder: Path
    revision: str

    @classmethod
    def find(cls, name: str, beside: Path) -> Self:
        """A folder of that name comes first. A model that was downloaded once is not looked for again."""
        folder = beside / Path(name).expanduser()
        if not folder.is_dir():
            folder = _downloaded(name)
            return cls(name, folder, folder.name)
        if not _is_whole(folder):
            raise InputError(
                f"the folder {quoted(name)} has no config.json and model.safetensors, so it is not a model."
            )
        digests = []
        for path in sorted([*folder.glob("*.json"), *_weights_in(folder)]):
            with path.open("rb") as file:
                digests.append((path.name, file_digest(file, "sha256").hexdigest()))
        return cls(name, folder, key_of(digests))

    @property
    def is_folder(self) -> bool:
        return self.revision != self.folder.name

    def settings(self, file: str) -> dict[str, object]:
        """What one of its JSON files has. Nothing, if there is no such file."""
        with suppress(OSError, ValueError):
            if isinstance(found := json.loads((self.folder / file).read_bytes()), dict):
                return found
        return {}

    @cached_property
    def fingerprint(self) -> str:
        """The same for any copy of a model that spells, however it was saved. Empty for other models."""
        safetensors = optional("safetensors", "speech")
        for path in self.folder.glob(_WEIGHTS[0]):
            with suppress(safetensors.SafetensorError, TypeError), safetensors.safe_open(path, "numpy") as weights:
                return sha256(weights.get_tensor("lm_head.weight").tobytes()).hexdigest()[:16]
        return ""


def _weights_in(folder: Path) -> list[Path]:
    return next(filter(None, (sorted(folder.glob(pattern)) for pattern in _WEIGHTS)), [])


def _is_whole(folder: Path) -> bool:
    return (folder / "config.json").is_file() and bool(_weights_in(folder))


def _downloaded(name: str) -> Path:
    hub = optional("huggingface_hub", "speech")
    why = "it has no weights"
    for is_local in (True, False):
        for weights in _WEIGHTS:
            try:
                found = hub.snapshot_download(name, allow_patterns=["*.json", weights], local_files_only=is_local)
            except Exception as error:  # the hub's client raises whatever its transport does
                why = str(error).split("\n")[0][:150]
                break
            if _is_whole(Path(found)):
                return Path(found)
    raise InputError(
        f"the model {quoted(name)} is not on this computer, and cannot be downloaded ({why}). To work offline, copy "
        'its files to a folder, and name that: model = "path/to/folder" in [recordings], or --model.'
    )
