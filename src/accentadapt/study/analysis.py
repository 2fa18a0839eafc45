"""The mixed models that link predictions to responses and compare conditions, for each task."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from accentadapt.arrays import Array
from accentadapt.errors import InputError, listing, nearest, quoted
from accentadapt.stats.formula.matrices import Matrices, model_matrices
from accentadapt.stats.mixed.model import Method, MixedModel
from accentadapt.study.cue_design import CueDesign
from accentadapt.study.design import FINAL, contrasts
from accentadapt.study.segment_design import SegmentDesign
from accentadapt.study.spec import Task

Design: TypeAlias = CueDesign | SegmentDesign
Predictions: TypeAlias = dict[tuple[str, str], Array]


@dataclass(frozen=True, eq=False)
class Analysis:
    """How a study's trials are analysed.

    A trial has a `participant`, `condition`, `phase`, the columns of its stimulus, and an outcome `y` of `trials`.
    With two categories or none intended, `y` is about the first category. Otherwise it is about the intended one.
    """

    task: Task
    categories: tuple[str, ...]
    stimuli: pd.DataFrame
    participant_slopes: bool = True

    @classmethod
    def of(cls, design: Design, task: Task, participant_slopes: bool | None = None) -> "Analysis":
        if isinstance(design, CueDesign) == (task == "transcription"):
            raise InputError(
                'the task is "rating" or "categorization" for tokens, and "transcription" for transcriptions.'
            )
        parts = [
            design.stimuli(c.test).rename_axis("position").reset_index().assign(condition=c.name)
            for c in design.conditions
        ]
        stimuli = pd.concat(parts, ignore_index=True)
        stimuli["recording"] = stimuli.groupby(["talker", "item", "category"], sort=False).ngroup()
        alone = "recording " + stimuli["recording"].astype(str)
        stimuli["unit"] = pd.factorize(alone.where(stimuli["pair"] == "", "pair " + stimuli["pair"]))[0]
        usual = design.spec.responses is None or design.spec.responses.participant_slopes
        slopes = usual if participant_slopes is None else participant_slopes
        return cls(task, design.categories if isinstance(design, CueDesign) else (), stimuli, slopes)

    @property
    def labelled(self) -> bool:
        """Whether there is a right answer, so that one condition can be better than another."""
        return self.task == "transcription" or bool((self.stimuli["category"] != "").all())

    @property
    def crossed(self) -> bool:
        """Whether the effect is the interaction of condition with two intended categories."""
        return self.labelled and len(self.categories) == self.stimuli["category"].nunique() == 2

    @property
    def about_intended(self) -> bool:
        return self.labelled and not self.crossed

    @property
    def unit(self) -> str:
        return "pair" if (self.stimuli["pair"] != "").any() else "item"

    @property
    def method(self) -> Method:
        return "REML" if self.task == "rating" else "logistic"

    @property
    def scale(self) -> str:
        return "SDs of the ratings" if self.task == "rating" else "log odds"

    @property
    def predictor(self) -> str:
        return "log_p" if self.task == "transcription" else "p"

    @property
    def effect_formula(self) -> str:
        """Its last term is the effect: with predictors coded ±1, half the difference between conditions."""
        if not self.crossed:
            return f"{self._response} ~ condition + (1 | participant) + (1 + condition | {self.unit})"
        by_participant = "1 + category" if self.participant_slopes else "1"
        by_unit = "1 + condition*category" if self.unit == "pair" else "1 + condition"
        return f"{self._response} ~ condition*category + ({by_participant} | participant) + ({by_unit} | {self.unit})"

    def link_formula(self, control: str = "") -> str:
        if self.task == "transcription":
            return self.intercepts_formula(f"log_p{control}")
        by_participant = "1 + p" if self.participant_slopes else "1"
        return f"{self._response} ~ p{control} + ({by_participant} | participant) + (1 | {self.unit})"

    def intercepts_formula(self, fixed: str) -> str:
        errors = " + errors" if self.task == "transcription" and self.stimuli["errors"].nunique() > 1 else ""
        return f"{self._response} ~ {fixed}{errors} + (1 | participant) + (1 | {self.unit})"

    @property
    def _response(self) -> str:
        return {"rating": "rating", "categorization": "y", "transcription": "cbind(y, wrong)"}[self.task]

    def matrices(self, formula: str, trials: pd.DataFrame) -> Matrices:
        named = {"rating": trials["y"], "wrong": trials["trials"] - trials["y"], self.unit: trials["unit"]}
        return model_matrices(formula, trials.assign(**named), logistic=self.method == "logistic")

    def effect_test(self, model: MixedModel, rows: pd.DataFrame) -> tuple[Array, tuple[float, float]]:
        """The test of the effect, which is the model's last coefficient, and its 95% limits."""
        test = model.test(np.eye(len(model.estimates))[-1:], self.effect_df(rows["participant"].nunique()))[0]
        estimate, se, df = test[:3]
        margin = stdtrit(df, 0.975) * se
        return test, (estimate - margin, estimate + margin)

    def effect_matrices(self, trials: pd.DataFrame, contrast: tuple[str, str]) -> tuple[pd.DataFrame, Matrices]:
        """The final test's trials in two conditions, and the model that compares them."""
        rows = trials[trials["condition"].isin(contrast) & (trials["phase"] == FINAL)]
        coded = rows.assign(condition=np.where(rows["condition"] == contrast[0], 1.0, -1.0))
        if self.crossed:
            coded["category"] = np.where(rows["category"] == self.categories[0], 1.0, -1.0)
        return rows, self.matrices(self.effect_formula, coded)

    def effect_df(self, participants: int) -> float | None:
        """Wald's z rejects too often for an effect between participants, so logistic models use t."""
        return None if self.task == "rating" else max(participants - 2, 1)

    def oriented(self, trials: pd.DataFrame) -> pd.DataFrame:
        """Add which row of the predictions each trial is about (`target`), and whether reversed (`mirrored`)."""
        position, n = pd.Index(self.categories).get_indexer, len(trials)
        about = position(trials["category"]) if self.about_intended and self.categories else np.zeros(n, int)
        asked = position(trials["rated_as"]) if "rated_as" in trials else about
        return trials.assign(target=asked, mirrored=asked != about)

    def predicted(self, trials: pd.DataFrame, predictions: Predictions) -> Array:
        """Each trial's p or log p."""
        values, (target, position) = np.empty(len(trials)), trials[["target", "position"]].to_numpy().T
        for key, rows in trials.groupby(["condition", "phase"]).indices.items():
            values[rows] = predictions[key][target[rows], position[rows]]
        return np.where(trials["mirrored"], 1 - values, values)


def chosen_contrast(design: Design, given: tuple[str, str] | None, place: str) -> tuple[str, str]:
    """The two conditions named, or the only two that there are."""
    names = [condition.name for condition in design.conditions]
    if given is None and len(names) == 2:
        return contrasts(design.conditions)[0]
    if given is None or given[0] == given[1]:
        raise InputError(
            f"{place}.contrast: name two of the conditions {listing(names)}, the expected better one first, "
            "here or with --contrast."
        )
    for name in given:
        if name not in names:
            raise InputError(
                f"{place}.contrast: there is no condition {quoted(name)}.{nearest(name, names)} The "
                f"conditions are {listing(names)}."
            )
    return given
