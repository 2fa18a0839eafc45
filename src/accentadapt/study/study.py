"""A study: the settings of one experiment, and the questions that can be asked of it."""

import tomllib
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any, Self

from accentadapt.arrays import single_threaded
from accentadapt.errors import InputError, about
from accentadapt.files.tables import is_frame
from accentadapt.files.text import decode, read_bytes
from accentadapt.study.advantages import advantages
from accentadapt.study.bootstrap import bootstrap
from accentadapt.study.compare import compare
from accentadapt.study.cue_design import CueDesign
from accentadapt.study.fit import fit
from accentadapt.study.power import power
from accentadapt.study.predict_cues import predict_cues
from accentadapt.study.predict_segments import predict_segments
from accentadapt.study.result import Result
from accentadapt.study.runner import Runner
from accentadapt.study.schema import check
from accentadapt.study.segment_design import SegmentDesign
from accentadapt.study.select import select
from accentadapt.study.spec import StudySpec


class Study:
    """An exposure-test experiment.

    Each keyword is a table of the study file, as a dict. A DataFrame may stand wherever a file does, and
    `tokens=frame, cues=[...]` is short for `tokens={"file": frame, "cues": [...]}`. A value in `listeners`
    may be your own listener, or a function that makes one from the prior's rows.
    """

    def __init__(self, *, cues: Sequence[str] | None = None, **tables: Any) -> None:
        if _is_file(tables.get("transcriptions")):
            tables["transcriptions"] = {"file": tables["transcriptions"]}
        if _is_file(tables.get("tokens")):
            tables["tokens"] = {"file": tables["tokens"], **({} if cues is None else {"cues": list(cues)})}
        elif cues is not None:
            raise InputError("cues goes with tokens=a data frame. Otherwise put it inside tokens.")
        self._set(tables, None, {})

    def _set(self, tables: dict[str, Any], path: Path | None, hashes: dict[Path, str]) -> Self:
        self.tables, self.path, self._hashes = tables, path, hashes
        self.spec = check(StudySpec, tables)
        return self

    @classmethod
    def from_file(cls, path: str | PathLike[str]) -> Self:
        """Read a study file. The tables that it names are read when a workflow needs them."""
        path = Path(path)
        with about(str(path)):
            data = read_bytes(path)
            try:
                tables = tomllib.loads(decode(data).replace("\xa0", " "))
            except (ValueError, RecursionError) as error:
                raise InputError(
                    f'this is not valid TOML: {error}. Text needs straight quotation marks ("), and a path '
                    "needs / in place of \\."
                ) from None
            return cls.__new__(cls)._set({"title": path.stem, **tables}, path, {path: sha256(data).hexdigest()})

    def replace(self, **tables: Any) -> Self:
        """The same study with some tables replaced, such as `listeners={"mine": listener}`."""
        return type(self).__new__(type(self))._set({**self.tables, **tables}, self.path, self._hashes)

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path()

    def design(self, seed: int = 0) -> CueDesign | SegmentDesign:
        """The study's rows, checked and divided into prior, exposure and test."""
        if self.spec.transcriptions:
            return SegmentDesign.of(self.spec, self.spec.transcriptions, self.folder)
        assert self.spec.tokens is not None
        return CueDesign.of(self.spec, self.spec.tokens, self.folder, seed)

    def predict(self, *, seed: int = 0, resamples: int = 1000) -> Result:
        """What each exposure does to the test items. Intervals come from `resamples` bootstrap draws."""
        if not 100 <= resamples <= 100_000:
            raise InputError(f"resamples must be from 100 to 100,000, not {resamples}.")
        self._require("conditions")
        return self._run(predict_cues if self.spec.tokens else predict_segments, seed, resamples=resamples)

    def advantages(self, *, seed: int = 0, draws: int = 48) -> Result:
        """Talker variability, talker specificity and accent variability, over `draws` choices from the corpus."""
        self._require("transcriptions")
        if not 2 <= draws <= 100_000:
            raise InputError(f"draws must be from 2 to 100,000, not {draws}.")
        return self._run(advantages, seed, draws=draws)

    def compare(self, *, seed: int = 0) -> Result:
        """Do the predictions match the responses?"""
        self._require("conditions", "responses")
        return self._run(compare, seed, folder=self.folder)

    def fit(self, *, seed: int = 0, ess: int = 1000, progress: Callable[[int, int], None] | None = None) -> Result:
        """Fit each listener's `free` parameters, with `ess` effective draws of each, and rank the listeners.

        The result's `study` has the fitted listeners, for `predict` and `power`.
        """
        self._require("tokens", "responses")
        if not (self.spec.responses and self.spec.responses.trial_by_trial):
            self._require("conditions")
        if not 100 <= ess <= 100_000:
            raise InputError(f"ess must be from 100 to 100,000, not {ess}.")
        return self._run(fit, seed, folder=self.folder, ess=ess, progress=progress)

    def power(self, *, seed: int = 0, **options: Any) -> Result:
        """How many participants? An option replaces that key of `[power]`, or says how to run: see `Runner`."""
        self._require("conditions")
        runner = Runner(**{field.name: options.pop(field.name) for field in fields(Runner) if field.name in options})
        return self._with("power", options)._run(power, seed, folder=self.folder, runner=runner)

    def select(self, *, seed: int = 0, **options: Any) -> Result:
        """Which items or talkers? An option replaces that key of `[select]`. The result's `study` uses them."""
        self._require("conditions")
        study = self._with("select", options)
        return study._run(select, seed, folder=self.folder, tables=study.tables)

    def _with(self, table: str, options: dict[str, Any]) -> Self:
        given = {key: value for key, value in options.items() if value is not None}
        return self.replace(**{table: {**(self.tables.get(table) or {}), **given}})

    def bootstrap(
        self,
        *,
        draws: int = 1000,
        participants: int | None = None,
        items: int | None = None,
        seed: int = 0,
        **running: Any,
    ) -> Result:
        """How often would the observed effect recur, with `participants` in each condition and `items` (or pairs)?

        Both default to the study's own. For `jobs` and the other ways of running, see `Runner`.
        """
        self._require("conditions", "responses")
        if not 10 <= draws <= 1_000_000 or not all(
            size is None or 2 <= size <= 10_000 for size in (participants, items)
        ):
            raise InputError("draws must be from 10 to 1,000,000, and participants and items from 2 to 10,000.")
        sizes = {"draws": draws, "participants": participants, "items": items}
        return self._run(bootstrap, seed, folder=self.folder, runner=Runner(**running), **sizes)

    def _require(self, *tables: str) -> None:
        for table in tables:
            if not getattr(self.spec, table):
                raise InputError(f"{self.path or 'the study'}: this question needs a [{table}] table. Add one.")

    def _run(self, workflow: Callable[..., Result], seed: int, **options: Any) -> Result:
        if seed < 0:
            raise InputError(f"the seed must be 0 or more, not {seed}.")
        with about(str(self.path or "")), single_threaded():
            design = self.design(seed)
            result = workflow(design, seed=seed, **options)
        listeners = {recipe.name: design.describe(recipe) for recipe in design.recipes}
        return replace(
            result,
            seed=seed,
            home=self.folder if self.path else None,
            study=self.replace(**result.changes) if result.changes else None,
            notes=[*result.notes, *design.notes()],
            inputs={
                path.resolve(): digest for path, digest in (self._hashes | design.hashes | dict(result.inputs)).items()
            },
            settings={
                **self.spec.model_dump(exclude={"listeners"}),
                "listeners": listeners,
                **result.settings,
            },
        )


def _is_file(value: Any) -> bool:
    return isinstance(value, str | PathLike) or is_frame(value)
