"""A study: the settings of one experiment, and the questions that can be asked of it."""

import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias, cast

import pandas as pd
from pydantic import Field

from accentadapt.analysis.experiment import Experiment
from accentadapt.analysis.findings import Findings
from accentadapt.analysis.runner import Runner
from accentadapt.arrays import single_threaded
from accentadapt.design.continuum import Measure
from accentadapt.design.recipes import Lender
from accentadapt.design.schema import check
from accentadapt.design.spec import Power, Select, StudySpec, TaskName
from accentadapt.errors import InputError, about, quoted, require_choice
from accentadapt.files.tables import is_frame
from accentadapt.files.text import decode, read_bytes, require_certain, shown
from accentadapt.kinds.cues.kind import Cues
from accentadapt.kinds.recordings.kind import Recordings
from accentadapt.listener import Listener
from accentadapt.options import checked_options, known_options
from accentadapt.progress import Progress
from accentadapt.result import Result
from accentadapt.waiting import watched
from accentadapt.workflows.advantages import advantages
from accentadapt.workflows.bootstrap import bootstrap
from accentadapt.workflows.compare.workflow import compare
from accentadapt.workflows.fit.workflow import fit
from accentadapt.workflows.lists import lists
from accentadapt.workflows.power.workflow import power
from accentadapt.workflows.predict.workflow import predict
from accentadapt.workflows.select.workflow import select
from accentadapt.workflows.transcribe import transcribe

Table: TypeAlias = Mapping[str, object]
File: TypeAlias = pd.DataFrame | str | PathLike[str]
Folder: TypeAlias = str | PathLike[str]
Seed: TypeAlias = Annotated[int, Field(ge=0)]
Size: TypeAlias = Annotated[int, Field(ge=2, le=10_000)]

# These may be given as just their file.
_WITH_A_FILE = ("tokens", "transcriptions", "recordings", "responses")
_MOST_LENDERS = 20


class Study:
    """An exposure-test experiment. Each keyword is a table of the study file, as a dict.

    Parameters
    ----------
    tokens, transcriptions, recordings
        The evidence: acoustic cues, segments, or sound files. A DataFrame may stand wherever a file does.
    cues
        `tokens=frame, cues=[...]` is short for `tokens={"file": frame, "cues": [...]}`.
    correction, prior
        What is taken out of the cues, and what listeners heard before the experiment.
    conditions, test
        What each group hears, and is tested on.
    listeners
        By name, a table of settings, your own listener, or a function that makes one from the prior's rows.
    listeners_from
        Another study, or its file, whose listeners come before those. See `with_listeners`.
    responses
        Participants' responses. With `trial_by_trial`, they also say what each one heard.
    power, select
        Settings for those two questions.
    """

    @known_options
    def __init__(
        self,
        *,
        title: str | None = None,
        tokens: Table | File | None = None,
        cues: Sequence[str] | None = None,
        transcriptions: Table | File | None = None,
        recordings: Table | File | None = None,
        correction: Table | None = None,
        prior: Table | None = None,
        conditions: Mapping[str, Table] | None = None,
        test: Table | None = None,
        listeners: Mapping[str, object] | None = None,
        listeners_from: "Study | str | PathLike[str] | None" = None,
        responses: Table | None = None,
        power: Table | None = None,
        select: Table | None = None,
    ) -> None:
        given = {name: value for name, value in locals().items() if name != "self" and value is not None}
        self._set(_merged({}, given), None, {})

    def _set(self, tables: dict[str, object], path: Path | None, hashes: dict[Path, str]) -> Self:
        self.tables = tables
        self.path = path
        self._hashes = hashes
        self.spec = check(StudySpec, tables)
        return self

    @classmethod
    def from_file(cls, path: str | PathLike[str]) -> Self:
        """Read a study file. The tables that it names are read when a question needs them."""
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
            for label in _labels_in({**tables, "title": ""}):
                require_certain(label, can_be_told=False)
            if isinstance(tables.get("title"), str):
                tables["title"] = shown(tables["title"])
            return cls.__new__(cls)._set({"title": path.stem, **tables}, path, {path: sha256(data).hexdigest()})

    def replace(self, **tables: object) -> Self:
        """The same study with some tables replaced, such as `listeners={"mine": listener}`. None removes one.

        The keywords are those of `Study`. A DataFrame or a path, as in `tokens=frame`, replaces only that table's file.
        """
        return type(self).__new__(type(self))._set(_merged(self.tables, tables), self.path, self._hashes)

    def with_listeners(self, source: "Result | Study | str | PathLike[str]") -> Self:
        """This study with another's listeners in place of its own: those of a result of `fit`, a study, or its file.

        They bring their own earlier experience, and no question refits them. `fit` scores them as they are.
        """
        lender: object = source
        if isinstance(source, Result):
            lender = source.study or source
        elif isinstance(source, str | PathLike):
            lender = Path(source).expanduser().resolve()
        return self.replace(listeners=None, listeners_from=lender)

    @property
    def folder(self) -> Path:
        """Where the study's relative paths start."""
        return self.path.parent if self.path else Path()

    def experiment(self, seed: int = 0) -> Experiment:
        """The study with its files read and checked."""
        lending = self._lending()
        lenders = [Lender(str(own.path or quoted(own.spec.title)), own.spec, own.folder) for own in lending]
        experiment = Experiment(self.spec, self.folder, seed, lenders)
        experiment.hashes |= {path: digest for own in lending for path, digest in own._hashes.items()}
        return experiment

    def _lending(self) -> list["Study"]:
        """The study that this one takes listeners from, after any that that one takes them from."""
        studies: list[Study] = []
        borrower: Study = self
        while (source := borrower.spec.listeners_from) is not None:
            if len(studies) == _MOST_LENDERS or not isinstance(source, Study | str | PathLike):
                raise InputError(
                    "listeners_from: give one other study, or its file, which does not lead back to this one."
                )
            borrower = (
                source if isinstance(source, Study) else Study.from_file(borrower.folder / Path(source).expanduser())
            )
            studies.insert(0, borrower)
        return studies

    def tokens(self, seed: int = 0) -> pd.DataFrame:
        """The token table as listeners get it, with its cues corrected. `seed` matters only to a step's `select`."""
        self._require("tokens")
        return cast(Cues, self.experiment(seed).kind).tokens

    def listener(self, name: str | None = None, seed: int = 0) -> Listener:
        """One of the study's listeners as it is before the experiment. By default, the first."""
        kind = self.experiment(seed).kind
        recipes = {recipe.name: recipe for recipe in kind.recipes}
        name = name or kind.recipes[0].name
        require_choice("the listener", name, list(recipes))
        return kind.listener(recipes[name])

    @checked_options
    def predict(
        self,
        *,
        seed: Seed = 0,
        resamples: Annotated[int, Field(ge=100, le=100_000)] = 1000,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """What each exposure does to the test items, in each phase.

        Parameters
        ----------
        seed
            The same seed gives the same numbers.
        resamples
            How many bootstrap draws the intervals come from.
        jobs, progress
            How to run it: see `Runner`.
        """
        return self._ask(seed, Runner(jobs, progress=progress), lambda experiment, _: predict(experiment, resamples))

    @checked_options
    def compare(
        self,
        *,
        seed: Seed = 0,
        fold_items: Annotated[int, Field(ge=1)] | None = None,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """Do the predictions match the responses?

        Parameters
        ----------
        seed
            The same seed gives the same numbers.
        fold_items
            How many test items, or pairs, each random set in `folds` has. By default, half.
        jobs, progress
            How to run it: see `Runner`.
        """
        self._require("responses")
        return self._ask(seed, Runner(jobs, progress=progress), lambda experiment, _: compare(experiment, fold_items))

    @checked_options
    def bootstrap(
        self,
        *,
        draws: Annotated[int, Field(ge=10, le=1_000_000)] = 1000,
        participants: Size | None = None,
        items: Size | None = None,
        contrast: tuple[str, str] | None = None,
        phases: tuple[str, str] | None = None,
        measure: Measure | None = None,
        seed: Seed = 0,
        jobs: int | None = None,
        scheduler: str | None = None,
        checkpoints: Folder | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """How often would the observed effect recur?

        Parameters
        ----------
        draws
            How many resamples of the participants and items to analyse.
        participants, items
            How many each resample has in each condition, and how many items or pairs. By default, as observed.
        contrast, phases, measure
            The effect, as for `power`. By default it is that of `[power]`, or else the first that `compare` gives.
        seed
            The same seed gives the same numbers.
        jobs, scheduler, checkpoints, progress
            How to run it: see `Runner`.
        """
        self._require("responses")
        return self._ask(
            seed,
            Runner(jobs, scheduler, checkpoints, progress),
            lambda experiment, runner: bootstrap(
                experiment, runner, draws, participants, items, contrast, phases, measure
            ),
        )

    @checked_options
    def fit(
        self,
        *,
        seed: Seed = 0,
        ess: Annotated[int, Field(ge=100, le=100_000)] = 1000,
        leave_out: str | Sequence[str | Sequence[str]] = (),
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """Fit each listener's `free` parameters, and judge the listeners. The result's `study` has the fitted ones.

        Parameters
        ----------
        seed
            The same seed gives the same numbers.
        ess
            How many effective draws of each parameter to take.
        leave_out
            Also fit without some conditions, and predict those. "each" leaves out each in turn, and
            `["each", ["low", "high"]]` then leaves out those two together.
        jobs, progress
            How to run it: see `Runner`.
        """
        self._require("responses")
        groups = [leave_out] if isinstance(leave_out, str) else leave_out
        return self._ask(
            seed, Runner(jobs, progress=progress), lambda experiment, runner: fit(experiment, runner, ess, groups)
        )

    @known_options
    def power(
        self,
        *,
        contrast: Sequence[str] | None = None,
        phases: Sequence[str] | None = None,
        measure: Measure | None = None,
        formula: str | None = None,
        term: str | None = None,
        task: TaskName | None = None,
        participants: int | Sequence[int] | None = None,
        effect_scales: float | Sequence[float] | None = None,
        difference: float | None = None,
        simulations: int | None = None,
        target: float | None = None,
        test_items: Sequence[int] | None = None,
        exposure: Sequence[float] | None = None,
        pilot: bool | None = None,
        participant_slopes: bool | None = None,
        variation: Mapping[str, float] | None = None,
        seed: int = 0,
        jobs: int | None = None,
        scheduler: str | None = None,
        checkpoints: Folder | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """How many participants? An option that is given replaces that key of `[power]`.

        Parameters
        ----------
        contrast
            Two conditions, the expected better one first.
        phases
            Two phases, the expected larger first: the change within participants. With two conditions, the effect is
            the difference between their changes.
        measure
            On a continuum, whether the effect is a `shift` or a change of `slope`. By default, the one that the
            listener predicts more strongly.
        formula, term
            Your own analysis as an lme4 formula, and the term that it tests.
        task
            What participants will do. By default, what the study's responses say.
        participants
            The sizes to simulate, in each condition.
        effect_scales
            The shares of the predicted effect that people are supposed to show.
        difference
            An effect to plan for that owes nothing to the listener, in log odds or in SDs of the ratings.
        simulations, target
            Experiments for each size and scale, and the power that is wanted.
        test_items, exposure
            Smaller numbers of test items, and shares of the exposure, to try as well.
        pilot
            False ignores the study's responses, which otherwise say how much people and items vary.
        participant_slopes
            False analyses without by-participant slopes, as Tan et al. did.
        variation
            Any of the link's values and SDs, by name, in place of those measured.
        seed
            The same seed gives the same numbers.
        jobs, scheduler, checkpoints, progress
            How to run it: see `Runner`.
        """
        study = self._with("power", locals())
        return study._ask(seed, Runner(jobs, scheduler, checkpoints, progress), power)

    @known_options
    def select(
        self,
        *,
        choose: Literal["test", "exposure", "talkers"] | None = None,
        k: int | None = None,
        contrast: Sequence[str] | None = None,
        phases: Sequence[str] | None = None,
        measure: Measure | None = None,
        candidates: Table | Sequence[Table] | None = None,
        listeners: Sequence[str] | None = None,
        difficulty: Sequence[float] | None = None,
        seed: int = 0,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """Which items or talkers? An option replaces that key of `[select]`. The result's `study` uses the selection.

        Parameters
        ----------
        choose, k
            What to choose, and how many. By default, half of the test items.
        contrast, phases, measure
            The effect that is to be large, as for `power`.
        candidates
            A `where` to choose exposure or talkers from.
        listeners
            Two listeners to tell apart, in place of making the effect large.
        difficulty
            The lowest and the highest predicted accuracy that a chosen test item may have.
        seed
            The same seed gives the same selection.
        jobs, progress
            How to run it: see `Runner`.
        """
        study = self._with("select", locals())
        return study._ask(seed, Runner(jobs, progress=progress), lambda experiment, _: select(experiment))

    @checked_options
    def lists(
        self,
        participants: int,
        *,
        simulate: bool = False,
        effect_scale: Annotated[float, Field(ge=0, le=10)] = 1.0,
        seed: Seed = 0,
        progress: Progress | None = None,
    ) -> Result:
        """Each participant's trials, in the result's table `lists`.

        Parameters
        ----------
        participants
            How many there are in each condition.
        simulate
            Add a simulated `response` to each test trial, to rehearse the analysis on.
        effect_scale
            The share of the first listener's effect that the simulated participants show.
        seed
            The same seed gives the same lists.
        progress
            See `Runner`.
        """
        _require_whole("participants", participants, least=1)
        if effect_scale != 1 and not simulate:
            raise InputError("an effect scale is for simulated responses. Ask for those too, with simulate.")
        return self._ask(
            seed,
            Runner(progress=progress),
            lambda experiment, _: lists(experiment, int(participants), simulate, effect_scale),
        )

    @checked_options
    def advantages(
        self,
        *,
        seed: Seed = 0,
        draws: Annotated[int, Field(ge=2, le=100_000)] = 48,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """Talker variability, talker specificity and accent variability, in a corpus of transcriptions.

        Parameters
        ----------
        seed
            The same seed gives the same numbers.
        draws
            How many choices of talkers and sentences to average over.
        jobs, progress
            How to run it: see `Runner`.
        """
        self._require("transcriptions")
        return self._ask(seed, Runner(jobs, progress=progress), lambda experiment, _: advantages(experiment, draws))

    @checked_options
    def transcribe(self, *, textgrids: Folder | None = None, progress: Progress | None = None) -> Result:
        """A model's guess at the phones of each recording, in the result's table `transcriptions`.

        Parameters
        ----------
        textgrids
            A folder to write TextGrids to, each beside a copy of its recording. None that is there is replaced.
        progress
            See `Runner`.
        """
        self._require("recordings")
        folder = None if textgrids is None else Path(textgrids)
        evidence = self.replace(**dict.fromkeys(set(self.tables) - {"recordings", "prior"}))
        return evidence._ask(
            0,
            Runner(progress=progress),
            lambda experiment, _: transcribe(cast(Recordings, experiment.kind).recorded, folder),
        )

    def _with(self, table: Literal["power", "select"], options: Mapping[str, object]) -> Self:
        """The study with those of the options that are keys of this table."""
        keys = (Power if table == "power" else Select).model_fields
        given = {key: value for key, value in options.items() if key in keys and value is not None}
        return self.replace(**{table: {**_as_table(self.tables.get(table)), **given}})

    def _require(self, table: str) -> None:
        if not getattr(self.spec, table):
            raise InputError(f"{self.path or 'the study'}: this question needs a [{table}] table. Add one.")

    def _ask(self, seed: int, runner: Runner, workflow: Callable[[Experiment, Runner], Findings]) -> Result:
        _require_whole("the seed", seed, least=0)
        with about(str(self.path or "")), single_threaded(), watched(runner.progress, runner.jobs) as progress:
            experiment = self.experiment(seed)
            findings = workflow(experiment, replace(runner, progress=progress))
        read = self._hashes | experiment.kind.hashes | experiment.hashes
        listeners = {recipe.name: experiment.kind.settings(recipe) for recipe in experiment.recipes}
        return replace(
            Result.of(findings),
            answer=[*findings.answer, *experiment.cautions()],
            seed=seed,
            home=self.folder if self.path else None,
            study=self.replace(**findings.changes) if findings.changes else None,
            notes=[*findings.notes, *experiment.notes()],
            inputs={path.resolve(): digest for path, digest in read.items()},
            settings={
                **self.spec.model_dump(exclude={"listeners"}),
                "listeners": listeners,
                **experiment.kind.provenance(),
                **findings.settings,
            },
        )


def _merged(tables: Mapping[str, object], changes: Mapping[str, object]) -> dict[str, object]:
    """The tables with some replaced. A file alone, or `cues`, goes into its table."""
    merged = dict(tables)
    for name, value in changes.items():
        if name in _WITH_A_FILE and (isinstance(value, str | PathLike) or is_frame(value)):
            kept = {key: own for key, own in _as_table(merged.get(name)).items() if key not in ("files", "sheet")}
            merged[name] = kept | {"file": value}
        elif name != "cues":
            merged[name] = value
    if changes.get("cues") is not None:
        merged["tokens"] = {**_as_table(merged.get("tokens")), "cues": _listed(changes["cues"])}
    return {name: value for name, value in merged.items() if value is not None}


def _as_table(value: object) -> Table:
    return value if isinstance(value, Mapping) else {}


def _listed(names: object) -> object:
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else names


def _require_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {quoted(value)}.")


def _labels_in(setting: object) -> list[str]:
    """Every key and text in a study file's tables."""
    if isinstance(setting, dict):
        return _labels_in([*setting, *setting.values()])
    if isinstance(setting, list):
        return [label for item in setting for label in _labels_in(item)]
    return [setting] if isinstance(setting, str) else []
