"""What a study file may say."""

import re
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from accentadapt.cues.correction.scales import Scale
from accentadapt.design.continuum import Measure
from accentadapt.design.schema import Cell, Count, Distinct, Encoding, Label, Number, Settings, Several, Where, listed
from accentadapt.design.where import columns_of
from accentadapt.files.dictionary import CMUDICT
from accentadapt.files.speech_model import DEFAULT_MODEL
from accentadapt.files.tables import is_frame
from accentadapt.segments.symbols import UNITS, Alphabet

MAX_CUES = 100


EVERY_CUE = "*"


def _file_or_frame(value: object) -> object:
    if not (isinstance(value, str | PathLike) or is_frame(value)):
        raise ValueError("give one file name, in quotation marks. For several, use files")
    return value


def _table_or_switch(value: object) -> object:
    """true stands for a table with every default, and false for none."""
    if isinstance(value, bool):
        return {} if value else None
    return value


def _path_as_text(value: object) -> object:
    return str(value) if isinstance(value, PathLike) else value


def _numbered(value: object) -> object:
    return {str(number): item for number, item in enumerate(value, start=1)} if isinstance(value, list) else value


File = Annotated[Any, AfterValidator(_file_or_frame)]
Dictionaries = Annotated[list[str], BeforeValidator(lambda v: list(map(_path_as_text, listed(v or []))))]
Units = Annotated[dict[Label, Label], BeforeValidator(lambda v: {EVERY_CUE: v} if isinstance(v, str) else v)]


class _Reading(Settings):
    columns: dict[Label, Label] = Field(default={})
    constants: dict[Label, Cell] = Field(default={})
    values: dict[Label, dict[Annotated[Label, BeforeValidator(str)], Cell]] = Field(default={})
    pattern: str | None = None
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: Encoding | None = None


class Part(_Reading):
    """One of several files that make a table."""

    file: File
    units: Units = Field(default={})


class Source(_Reading):
    needs_file: ClassVar[bool] = True

    file: File = None
    files: list[Annotated[Part, BeforeValidator(lambda v: v if isinstance(v, dict) else {"file": v})]] = Field(
        default=[]
    )
    fill_down: Annotated[list[Label], BeforeValidator(listed)] = Field(default=[])
    wide: str | None = None
    where: Where | None = None
    exclude: Where | None = None

    @model_validator(mode="after")
    def _some_file(self) -> Self:
        if (self.file is not None and self.files) or (self.needs_file and not self.has_file):
            raise ValueError("give either file or files")
        if self.wide is not None and "{item}" not in self.wide:
            raise ValueError('wide is the pattern of the items\' headers, such as "{item}" or "{item}_Q1"')
        return self

    @property
    def has_file(self) -> bool:
        return self.file is not None or bool(self.files)


class TokenSource(Source):
    needs_file = False

    cues: Annotated[Distinct[Label], Field(max_length=MAX_CUES)]
    units: Units = Field(default={})
    continuum: Literal[False] | Label | None = None

    @model_validator(mode="after")
    def _units_are_of_cues(self) -> Self:
        if unknown := set(self.units).union(*(part.units for part in self.files)) - {EVERY_CUE, *self.cues}:
            raise ValueError(f'units names "{min(unknown)}", which is not one of the cues')
        return self

    def by_cue(self, units: dict[str, str]) -> dict[str, str]:
        return {cue: unit for cue in self.cues if (unit := units.get(cue, units.get(EVERY_CUE)))}

    @property
    def cue_units(self) -> dict[str, str]:
        """The table's own units, or else those of the first file that states any."""
        stated = [self.by_cue(units) for units in (self.units, *(part.units for part in self.files))]
        return {cue: unit for units in reversed(stated) for cue, unit in units.items()}


class TranscriptionSource(Source):
    alphabet: Alphabet | None = None
    diacritics: Literal["count", "ignore"] = "count"
    units: list[Label] = Field(default=list(UNITS))
    costs: Literal["unit", "features"] = "unit"
    reference: Label | None = None
    dictionary: Dictionaries = Field(default=[])
    text: str | None = None
    skip_unreadable: bool = False
    tiers: dict[Literal["word", "phone", "intended", "produced"], str] = Field(default={})
    accents: dict[Label, Label] = Field(default={})


class RecordingSource(Source):
    model: Annotated[str, BeforeValidator(_path_as_text)] = DEFAULT_MODEL
    layer: Count | None = None
    dictionary: Annotated[Dictionaries, Field(min_length=1)] = Field(default=[CMUDICT])
    frequencies: Annotated[str, BeforeValidator(_path_as_text)] = "en"
    audio_in_report: bool = False


class Step(Settings):
    where: Where | None = None
    apply_to: Where | None = None
    predictors: Annotated[
        dict[Label, list[Label]],
        BeforeValidator(lambda v: v if isinstance(v, dict) else {EVERY_CUE: [v] if isinstance(v, str) else v}),
    ]
    select: bool = False


class Centering(Settings):
    where: Where | None = None
    equal_categories: bool = False


# true for every cue, or a list of cues.
Cues = Annotated[list[Label], BeforeValidator(lambda v: [EVERY_CUE] if v is True else v or [])]


class Correction(Settings):
    scales: Annotated[dict[Label, Scale], BeforeValidator(lambda v: {EVERY_CUE: v} if isinstance(v, str) else v)] = (
        Field(default={})
    )
    nearey: Cues = Field(default=[])
    lobanov: Cues = Field(default=[])
    steps: list[Step] = Field(default=[])
    center_talkers: Annotated[Centering | None, BeforeValidator(_table_or_switch)] = None

    def __bool__(self) -> bool:
        return any(value for _, value in self)


class StatedCategory(Settings):
    mean: list[Number]
    covariance: list[list[Number]]


class Prior(Settings):
    where: Where | None = None
    categories: dict[Label, StatedCategory] | None = None
    familiar: Where | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.where is None) == (self.categories is None):
            raise ValueError("give either where or categories")
        return self


Order = Literal["file", "random"]
Repeat = Annotated[Count, Field(le=10_000)]


class Test(Settings):
    """A key that is not given is taken from the condition's test, or else from [test]."""

    where: Where | None = None
    repeat: Repeat = 1
    order: Order = "file"

    def over(self, default: "Test | None") -> "Test":
        return self if default is None else default.model_copy(update=self.model_dump(exclude_unset=True))


class Block(Settings):
    name: Label | None = None
    where: Where | None = None
    repeat: Repeat = 1
    order: Order = "file"
    label: Label | dict[Label, Annotated[Number, Field(ge=0)]] | None = None
    test: Annotated[Test | None, BeforeValidator(_table_or_switch)] = None


class Version(Settings):
    """What the participants with one list hear, and are tested on."""

    where: Where | None = None
    blocks: list[Block] = Field(default=[])
    test: Test | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.where is not None and self.blocks:
            raise ValueError("give either where or blocks, not both")
        return self


class Condition(Version):
    lists: Annotated[dict[Label, Version], BeforeValidator(_numbered), Field(max_length=200)] = Field(default={})

    def versions(self) -> dict[str, Version]:
        """Each list, with what it leaves out taken from the condition. Without lists there is one, with no name."""
        versions = {}
        for name, own in (self.lists or {"": Version()}).items():
            exposure = own if own.where or own.blocks else self
            blocks = exposure.blocks or [Block(where=exposure.where)]
            versions[name] = Version(blocks=blocks, test=own.test.over(self.test) if own.test else self.test)
        return versions


TaskName = Literal["rating", "categorization", "transcription"]


class Scoring(Settings):
    """What is overlooked in a typed response, beside case and punctuation."""

    homophones: bool = True
    dictionary: Dictionaries = Field(default=[])
    spellings: dict[Label, Several[Label]] | str | Path = Field(default={})
    plurals: bool = False
    tense: bool = False
    digits: bool = False
    articles: bool = False
    double_letters: bool = False
    root_words: bool = False


class ResponseSource(Source):
    task: TaskName
    scoring: Scoring = Scoring()
    scale: tuple[Number, Number] | None = None
    score: Literal["keywords", "all"] = "keywords"
    participant_slopes: bool = True
    trial_by_trial: bool = False
    labelled: bool = True
    categorization: Source | None = None

    @model_validator(mode="after")
    def _ratings_have_a_scale(self) -> Self:
        if self.task == "rating" and not (self.scale and self.scale[0] < self.scale[1]):
            raise ValueError("ratings need their lowest and highest value, as in scale = [1, 7]")
        if self.categorization is not None and self.task != "rating":
            raise ValueError('categorization goes with task = "rating". Remove it')
        return self

    def of_choices(self) -> "ResponseSource | None":
        """The table of categorization responses that goes with these ratings, if there is one."""
        if self.categorization is None:
            return None
        settings = {"task": "categorization", "trial_by_trial": False, "categorization": None}
        return self.model_copy(update={**dict(self.categorization), **settings})


SD = Annotated[Number, Field(ge=0)]


class Variation(Settings):
    """On the scale of the analysis: SDs of the ratings, or log odds. Only the keys given replace the measured ones."""

    intercept: Number = 0.0
    slope: Number = 0.0
    bias: Number = 0.0
    sharpness: Number = 1.0
    lapse: Annotated[Number, Field(ge=0, le=1)] = 0.0
    participant_sd: SD = 0.0
    sensitivity_sd: SD = 0.0
    change_sd: SD = 0.0
    sensitivity_change_sd: SD = 0.0
    item_sd: SD = 0.0
    item_category_sd: SD = 0.0
    item_condition_sd: SD = 0.0
    item_effect_sd: SD = 0.0
    residual_sd: SD = 0.0
    trials: Annotated[Count, Field(le=100)] = 1


class Power(Settings):
    contrast: tuple[Label, Label] | None = None
    phases: tuple[Label, Label] | None = None
    measure: Measure | None = None
    formula: str | None = None
    term: str | None = None
    task: TaskName | None = None
    participants: Annotated[Distinct[Annotated[Count, Field(ge=3, le=5000)]], Field(max_length=50)] = Field(
        default=[12, 24, 48]
    )
    effect_scales: Annotated[Distinct[Annotated[Number, Field(ge=0, le=10)]], Field(max_length=20)] = Field(
        default=[0.0, 0.25, 0.5, 1.0]
    )
    difference: Annotated[Number, Field(gt=0, le=10)] | None = None
    simulations: Annotated[Count, Field(le=1_000_000)] = 250
    target: Annotated[Number, Field(gt=0.05, lt=1)] = 0.8
    test_items: Annotated[list[Annotated[Count, Field(ge=3)]], Field(max_length=20)] | None = None
    exposure: Annotated[list[Annotated[Number, Field(gt=0, le=1)]], Field(max_length=20)] | None = None
    pilot: bool = True
    participant_slopes: bool | None = None
    variation: Variation = Variation()

    @model_validator(mode="after")
    def _formula_has_its_term(self) -> Self:
        if (self.formula is None) != (self.term is None):
            raise ValueError("give formula and term together: your analysis, and the term that it tests")
        if self.formula is not None and self.difference is not None:
            raise ValueError("a difference is for the usual analysis, so give it without a formula")
        return self


Share = Annotated[Number, Field(ge=0, le=1)]


class Select(Settings):
    contrast: tuple[Label, Label] | None = None
    phases: tuple[Label, Label] | None = None
    measure: Measure | None = None
    choose: Literal["test", "exposure", "talkers"] = "test"
    k: Count | None = None
    candidates: Where | None = None
    listeners: tuple[Label, Label] | None = None
    difficulty: tuple[Share, Share] | None = None


class StudySpec(Settings):
    title: str = "Untitled study"
    tokens: TokenSource | None = None
    transcriptions: TranscriptionSource | None = None
    recordings: RecordingSource | None = None
    correction: Correction = Correction()
    prior: Prior | None = None
    conditions: Annotated[dict[Label, Condition], Field(max_length=200)] = Field(default={})
    test: Test | None = None
    listeners: dict[Label, object] = Field(default={})
    listeners_from: object = None
    responses: ResponseSource | None = None
    power: Power | None = None
    select: Select | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if sum(table is not None for table in (self.tokens, self.transcriptions, self.recordings)) != 1:
            raise ValueError("a study has either [tokens], for cues; [transcriptions], for segments; or [recordings]")
        if self.tokens and self.prior is None:
            raise ValueError("there is no [prior]. Add one, to say what listeners heard before the experiment")
        if (
            self.tokens
            and not self.tokens.has_file
            and not (self.has_own_trials and self.prior and self.prior.categories)
        ):
            raise ValueError(
                "tokens: give either file or files. Only a study with trial_by_trial responses that carry their "
                "cues, and with stated [prior.categories], needs none"
            )
        for_cues = self.correction or (self.prior and (self.prior.categories or self.prior.familiar))
        if not self.tokens and (for_cues or any(block.label for block in self.blocks)):
            raise ValueError("[correction], a prior's categories and a block's label are for cues. Remove them")
        if self.recordings and self.responses and not self.responses.labelled:
            raise ValueError("a listener over recordings learns knowing their words, so remove labelled = false")
        if self.transcriptions and self.responses and self.responses.trial_by_trial and not self.responses.labelled:
            raise ValueError("a listener over segments learns knowing what was intended, so remove labelled = false")
        return self

    @property
    def evidence(self) -> str:
        """The name of its table of evidence."""
        return next(name for name in ("tokens", "transcriptions", "recordings") if getattr(self, name))

    @property
    def has_own_trials(self) -> bool:
        """Whether the responses are a table of each participant's own trials."""
        return self.responses is not None and self.responses.trial_by_trial

    @property
    def has_plan(self) -> bool:
        """Whether the study file itself says what is played."""
        return bool(self.conditions or (self.test and not self.has_own_trials))

    @property
    def versions(self) -> list[Version]:
        return [version for condition in self.conditions.values() for version in condition.versions().values()]

    @property
    def blocks(self) -> list[Block]:
        return [block for version in self.versions for block in version.blocks]

    def selecting_columns(self) -> list[str]:
        """Every column that the design's `where`s name."""
        wheres = [part.where for part in (self.prior, *self._tests, *self.blocks) if part]
        return columns_of([*wheres, self.prior.familiar if self.prior else None])

    def columns_named(self) -> list[str]:
        """The columns that only `select` or `power` may need. A large table keeps them too."""
        in_formula = re.findall(r"[\w.]+", self.power.formula or "") if self.power else []
        return [*in_formula, *columns_of([self.select.candidates if self.select else None])]

    @property
    def states_repeats(self) -> bool:
        """Whether any test says how often its items are played."""
        return any(test and "repeat" in test.model_fields_set for test in self._tests)

    @property
    def _tests(self) -> list[Test | None]:
        return [self.test, *(version.test for version in self.versions), *(block.test for block in self.blocks)]

    @property
    def dictionaries(self) -> list[str]:
        source = self.transcriptions or self.recordings
        return source.dictionary if source else []
