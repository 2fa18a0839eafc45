"""run.json: how a result was made, and which of the files beside it accentadapt wrote."""

import json
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, JsonValue, StringConstraints, ValidationError

RECORD = "run.json"
REPORT = "report.html"
# The folder, inside a results folder, that keeps what would otherwise be lost.
EARLIER = "earlier"

# The tables that each command may write. A folder is checked against them before the work starts.
TABLES = {
    "advantages": "advantages draws",
    "bootstrap": "bootstrap replicates",
    "compare": "comparison observed_effects bayes_factors item_means folds scores rating_by_rate boundaries",
    "errors": "errors alignments",
    "fit": "parameters comparison adequacy misses participants left_out draws",
    "lists": "lists simulated_effects",
    "measure": "tokens",
    "power": "power sample_sizes pilot_sizes simulated curves pilot_scale",
    "predict": "summary effects means predictions context_effects listener_parameters rates accents boundaries "
    "recordings talkers confusions gains",
    "reproduce": "claims folds advantages bayes_factors",
    "select": "selection gain",
    "transcribe": "transcriptions",
}
# How the study files that some commands write, and their tables, begin.
STUDY_STEMS = {"fit": "fitted", "select": "selected"}

# Folders are passed around, so a name in one must never lead outside it.
_FileName = Annotated[str, StringConstraints(pattern=r"^[^./\\:][^/\\:]*$")]
_Command = Annotated[str, StringConstraints(pattern=r"^[a-z]+$")]


class Origin(BaseModel):
    """Where a file came from. `described_in` is the folder with that run's own report and run.json."""

    command: _Command = "unknown"
    digest: str | None = None
    described_in: str | None = None


class Record(BaseModel):
    """`outputs` has the digest of each file that this run wrote. `other_results` are those left by earlier runs."""

    version: str
    command: _Command
    title: str = ""
    seed: int | None
    inputs: dict[str, str]
    settings: dict[str, JsonValue]
    outputs: dict[_FileName, str | None] = {}
    other_results: dict[_FileName, Origin] = {}

    @classmethod
    def in_folder(cls, folder: Path) -> Self | None:
        """None if there is no run.json, or if it is somebody else's."""
        with suppress(OSError, ValidationError):
            record = cls.model_validate_json((folder / RECORD).read_bytes())
            if not record.outputs:
                record._guess_files(folder)
            return record
        return None

    def _guess_files(self, folder: Path) -> None:
        """Format 1 lists no files. Going by their names, and without digests, they are never taken as unedited."""
        present = {file.name for file in folder.iterdir()}
        own = {name for name in present if name in file_names(self.command) or is_study_file(name)}
        others = present & {name for command in TABLES for name in file_names(command)}
        self.outputs = dict.fromkeys(sorted(own - {RECORD}))
        self.other_results = {name: Origin() for name in sorted(others - own)}

    @property
    def origins(self) -> dict[str, Origin]:
        """Every file of ours in the folder, except run.json itself."""
        own = {name: Origin(command=self.command, digest=digest) for name, digest in self.outputs.items()}
        return self.other_results | own

    def asks_the_same_as(self, other: "Record") -> bool:
        """Whether this is the same command on the same study, which may have been changed since."""
        return (self.command, self.title, set(self.inputs)) == (other.command, other.title, set(other.inputs))

    def to_bytes(self) -> bytes:
        """The file. Its checksum makes any edit show, since the edited record no longer gives the same bytes."""
        fields = self.model_dump()
        fields["checksum"] = digest_of(json.dumps(fields).encode())
        return json.dumps(fields, indent=2, ensure_ascii=False).encode()


def file_names(command: str) -> list[str]:
    """What a command may write, apart from study files."""
    return [*(f"{table}.csv" for table in TABLES.get(command, "").split()), REPORT, RECORD]


def is_study_file(name: str) -> bool:
    """Whether this names a study file that we write, or a table that belongs to one."""
    return name.partition(".")[0].partition("-")[0] in STUDY_STEMS.values()


def digest_of(content: bytes) -> str:
    return f"sha256:{sha256(content).hexdigest()}"
