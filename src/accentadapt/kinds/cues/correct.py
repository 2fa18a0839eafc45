"""Applying a study's `[correction]` to its token table."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from accentadapt.arrays import Array
from accentadapt.cues.correction import center_talkers, code_predictor, context_effects
from accentadapt.cues.scales import SCALES, lobanov, nearey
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


def correct(frame: pd.DataFrame, cues: Sequence[str], correction: Correction, seed: int) -> tuple[Array, pd.DataFrame]:
    """The corrected cues (n, D), and the context effects that were taken out."""
    values = frame[list(cues)].to_numpy(dtype=float, copy=True)
    complete = ~np.isnan(values).any(axis=1)
    talker = Factor.of(frame, "talker")
    effects = []
    with about("correction"):
        _rescale(frame, values, cues, correction)
        _normalize(frame, values, _positions(correction.nearey, cues), nearey)
    for number, step in enumerate(correction.steps, start=1):
        with about(f"correction step {number}"):
            fitted, applied = (
                matching(frame, step.where) & complete,
                matching(frame, step.apply_to) & complete,
            )
            if not fitted.any():
                raise InputError("every row that where selects has a missing cue.")
            for cue, names in _predictors_by_cue(step, cues).items():
                terms = {
                    name: code_predictor(name, _predictor(frame, name, fitted | applied, complete), fitted, applied)
                    for name in names
                }
                d, rng = cues.index(cue), np.random.default_rng(seed) if step.select else None
                part, found = context_effects(values[:, d], terms, talker.codes, fitted, rng)
                values[applied, d] -= part[applied]
                effects += [(number, cue, *effect) for effect in found]
    if correction.center_talkers:
        with about("correction.center_talkers"):
            values = _center(frame, values, talker, complete, correction.center_talkers)
    with about("correction.lobanov"):
        _normalize(frame, values, _positions(correction.lobanov, cues), lobanov)
    return values, pd.DataFrame(effects, columns=EFFECT_COLUMNS)


def corrected_units(units: Mapping[str, str], cues: Sequence[str], correction: Correction) -> dict[str, str]:
    scales = {cues[d]: SCALES[scale][0] for name, scale in correction.scales.items() for d in _positions([name], cues)}
    changed = {cue: f"log {units.get(cue, '')}".strip() if unit == "log" else unit for cue, unit in scales.items()}
    changed |= {cues[d]: "Nearey log ratio" for d in _positions(correction.nearey, cues)}
    return {**units, **changed, **{cues[d]: "z" for d in _positions(correction.lobanov, cues)}}


def _positions(names: Sequence[str], cues: Sequence[str]) -> list[int]:
    if unknown := set(names) - {EVERY_CUE, *cues}:
        raise InputError(f"{listing(unknown)} is not one of the cues {listing(cues)}.")
    return [d for d, cue in enumerate(cues) if cue in names or EVERY_CUE in names]


def _rescale(frame: pd.DataFrame, values: Array, cues: Sequence[str], correction: Correction) -> None:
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


def _normalize(frame: pd.DataFrame, values: Array, columns: list[int], method: Callable[..., Array]) -> None:
    if columns:
        require_column(frame, "talker")
        complete = ~np.isnan(values).any(axis=1)
        values[:, columns] = method(values[:, columns], Factor.of(frame, "talker").codes, complete)
        if len(flat := frame["talker"][complete & np.isnan(values).any(axis=1)].unique()):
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


def _predictor(frame: pd.DataFrame, name: str, needed: Array, complete: Array) -> Array:
    """Numbers if most cells are numbers, so that one typo cannot turn a count into categories; else text."""
    require_column(frame, name)
    column = frame[name]
    missing = (column.isin(MISSING) | column.isna()).to_numpy()
    if np.isfinite(loose_numbers(column)[~missing]).sum() * 2 > (~missing).sum():
        values = np.where(complete, read_numbers(frame, [name])[:, 0], np.nan)
    else:
        values, missing = np.where(complete, column.to_numpy(), ""), (column == "").to_numpy()
    if (missing & needed).any():
        raise InputError(
            f"row {frame.index[missing & needed][0]} of the tokens has no value for the predictor {quoted(name)}. "
            "Fill it in, or keep the row out of this step with where and apply_to."
        )
    return values


def _center(frame: pd.DataFrame, values: Array, talker: Factor, complete: Array, centering: Centering) -> Array:
    if "talker" not in frame:
        raise InputError('the tokens have no "talker" column. Add one, or set center_talkers = false.')
    rows, category = matching(frame, centering.where) & complete, Factor.of(frame, "category")
    if centering.equal_categories:
        rows &= (frame["category"] != "").to_numpy()
    if absent := sorted(set(talker.take(complete).present()) - set(talker.take(rows).present())):
        raise InputError(f"there are no rows to take the mean of talker {listing(absent)} from. Widen where.")
    return center_talkers(values, talker.codes, rows, category.codes if centering.equal_categories else None)
