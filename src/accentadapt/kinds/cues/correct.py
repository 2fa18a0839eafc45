"""Applying a study's `[correction]` to its token table."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from accentadapt.arrays import Floats, Mask
from accentadapt.cues.correction.context import center_talkers, code_predictor, context_effects
from accentadapt.cues.correction.scales import SCALES, lobanov, nearey
from accentadapt.cues.tokens import Factor
from accentadapt.design.spec import EVERY_CUE, Centering, Correction, Step
from accentadapt.design.where import columns_of, matching, require_column
from accentadapt.errors import InputError, about, listing, quoted
from accentadapt.files.numbers import MISSING, loose_numbers, read_numbers

EFFECT_COLUMNS = ["step", "cue", "predictor", "level", "estimate", "se"]


def correction_columns(correction: Correction) -> list[str]:
    wheres = [where for step in correction.steps for where in (step.where, step.apply_to)]
    wheres.append(correction.center_talkers.where if correction.center_talkers else None)
    names = [name for step in correction.steps for names in step.predictors.values() for name in names]
    return [*columns_of(wheres), *names]


class Corrected(NamedTuple):
    """The cues' `values` (n, D), the context `effects` that were taken out, and any `centre` that talkers now share."""

    values: Floats
    effects: pd.DataFrame
    centre: pd.Series | None


def correct(
    frame: pd.DataFrame, cues: Sequence[str], correction: Correction, seed: int, centre: pd.Series | None = None
) -> Corrected:
    """Talkers are centred on the table's grand mean, unless another table's `centre` is given, by cue."""
    values = frame[list(cues)].to_numpy(dtype=float, copy=True)
    with about("correction"):
        _rescale(frame, values, cues, correction)
        _normalize(frame, values, _positions(correction.nearey, cues), nearey)
    effects = []
    for number, step in enumerate(correction.steps, start=1):
        with about(f"correction step {number}"):
            effects += [(number, *effect) for effect in _take_out_context(frame, values, cues, step, seed)]
    if correction.center_talkers:
        with about("correction.center_talkers"):
            values, grand_mean = _center(frame, values, correction.center_talkers)
        centre = pd.Series(grand_mean, cues) if centre is None else centre
        values += centre[list(cues)].to_numpy()
    with about("correction.lobanov"):
        _normalize(frame, values, _positions(correction.lobanov, cues), lobanov)
    return Corrected(values, pd.DataFrame(effects, columns=EFFECT_COLUMNS), centre)


def corrected_units(units: Mapping[str, str], cues: Sequence[str], correction: Correction) -> dict[str, str]:
    corrected = dict(units)
    for name, scale in correction.scales.items():
        for cue in (cues[position] for position in _positions([name], cues)):
            unit, _ = SCALES[scale]
            corrected[cue] = f"log {units.get(cue, '')}".strip() if unit == "log" else unit
    for names, unit in ((correction.nearey, "Nearey log ratio"), (correction.lobanov, "z")):
        corrected |= {cues[position]: unit for position in _positions(names, cues)}
    return corrected


def _complete(values: Floats) -> Mask:
    return np.asarray(~np.isnan(values).any(axis=1))


def _take_out_context(
    frame: pd.DataFrame, values: Floats, cues: Sequence[str], step: Step, seed: int
) -> list[tuple[object, ...]]:
    """Correct the values in place, and return each cue's context effects."""
    complete = _complete(values)
    fitted = matching(frame, step.where) & complete
    applied = matching(frame, step.apply_to) & complete
    if not fitted.any():
        raise InputError("every row that where selects has a missing cue.")
    talker = Factor.of(frame, "talker").codes
    effects: list[tuple[object, ...]] = []
    for cue, names in _predictors_by_cue(step, cues).items():
        terms = {}
        for name in names:
            terms[name] = code_predictor(name, _predictor(frame, name, fitted | applied, complete), fitted, applied)
        column = cues.index(cue)
        rng = np.random.default_rng(seed) if step.select else None
        explained, found = context_effects(values[:, column], terms, talker, fitted, rng)
        values[applied, column] -= explained[applied]
        effects += [(cue, *effect) for effect in found]
    return effects


def _positions(names: Sequence[str], cues: Sequence[str]) -> list[int]:
    if unknown := set(names) - {EVERY_CUE, *cues}:
        raise InputError(f"{listing(unknown)} is not one of the cues {listing(cues)}.")
    return [d for d, cue in enumerate(cues) if cue in names or EVERY_CUE in names]


def _rescale(frame: pd.DataFrame, values: Floats, cues: Sequence[str], correction: Correction) -> None:
    scales = {d: scale for name, scale in correction.scales.items() for d in _positions([name], cues)}
    if set(scales) & set(logged := _positions(correction.nearey, cues)):
        raise InputError("nearey takes logs of its own, so leave its cues out of scales.")
    for d in (*scales, *logged):
        for row in np.flatnonzero(values[:, d] <= 0):
            raise InputError(
                f"row {frame.index[row]} has {values[row, d]:g} for {quoted(cues[d])}, but its scale needs values "
                "above 0. If it was not measured, leave the cell empty."
            )
    for d, scale in scales.items():
        values[:, d] = SCALES[scale][1](values[:, d])


def _normalize(frame: pd.DataFrame, values: Floats, columns: list[int], method: Callable[..., Floats]) -> None:
    if columns:
        require_column(frame, "talker")
        complete = _complete(values)
        values[:, columns] = method(values[:, columns], Factor.of(frame, "talker").codes, complete)
        if len(flat := frame["talker"][complete & ~_complete(values)].unique()):
            raise InputError(f"talker {listing(flat)} has a cue that does not vary, so it has no z-scores.")


def _predictors_by_cue(step: Step, cues: Sequence[str]) -> dict[str, list[str]]:
    if EVERY_CUE in step.predictors:
        return {**dict.fromkeys(cues, step.predictors[EVERY_CUE]), **_named(step, cues)}
    return _named(step, cues)


def _named(step: Step, cues: Sequence[str]) -> dict[str, list[str]]:
    named = {cue: names for cue, names in step.predictors.items() if cue != EVERY_CUE}
    if unknown := set(named) - set(cues):
        raise InputError(f"predictors names {listing(unknown)}, but the cues are {listing(cues)}.")
    return named


def _predictor(frame: pd.DataFrame, name: str, needed: Mask, complete: Mask) -> np.ndarray:
    """Numbers if most cells are numbers, so that one typo cannot turn a count into categories; else text."""
    require_column(frame, name)
    column = frame[name]
    missing = (column.isin(MISSING) | column.isna()).to_numpy()
    if np.isfinite(loose_numbers(column)[~missing]).sum() * 2 > (~missing).sum():
        values = np.where(complete, read_numbers(frame, [name])[:, 0], np.nan)
    else:
        values = np.where(complete, column.to_numpy(), "")
        missing = (column == "").to_numpy()
    if (missing & needed).any():
        raise InputError(
            f"row {frame.index[missing & needed][0]} of the tokens has no value for the predictor {quoted(name)}. "
            "Fill it in, or keep the row out of this step with where and apply_to."
        )
    return values


def _center(frame: pd.DataFrame, values: Floats, centering: Centering) -> tuple[Floats, Floats]:
    if "talker" not in frame:
        raise InputError('the tokens have no "talker" column. Add one, or set center_talkers = false.')
    talker = Factor.of(frame, "talker")
    complete = _complete(values)
    rows = matching(frame, centering.where) & complete
    category = Factor.of(frame, "category")
    if centering.equal_categories:
        rows &= (frame["category"] != "").to_numpy()
    if absent := sorted(set(talker.take(complete).present()) - set(talker.take(rows).present())):
        raise InputError(f"there are no rows to take the mean of talker {listing(absent)} from. Widen where.")
    return center_talkers(values, talker.codes, rows, category.codes if centering.equal_categories else None)
