"""The tables of a study file that say a selection: narrower `where`s, or a new table of trials."""

from collections.abc import Callable, Iterator, Mapping

import pandas as pd

from accentadapt.analysis.experiment import Experiment
from accentadapt.arrays import Integers
from accentadapt.design import spec
from accentadapt.design.schedule import BOTH, EXPOSURE, TEST
from accentadapt.design.where import Clauses
from accentadapt.workflows.select.gains import Gains
from accentadapt.workflows.select.units import Units

Table = dict[str, object]


def tested_alike(gains: Gains) -> list[str]:
    """The effect's conditions, and any other whose tests have no units but theirs. All must keep the same ones."""
    answered = gains.experiment.schedule.answered
    is_theirs = answered["unit"].isin(gains.schedule.answered["unit"]).groupby(answered["condition"], sort=False).all()
    return list(is_theirs.index[is_theirs])


def with_test(gains: Gains, units: Units, chosen: Integers) -> Table:
    """Every test of the conditions `tested_alike` keeps the chosen units. One with none of the candidates stays."""
    experiment = gains.experiment
    if gains.schedule.own_trials:
        dropped = gains.stimuli["unit"][~pd.Series(units.of_trials).isin(chosen)]
        trials = experiment.schedule.trials
        is_dropped = trials["unit"].isin(dropped) & (trials["role"] != EXPOSURE)
        # A trial that is also learned from must still be played.
        roles = trials["role"].mask(is_dropped & (trials["role"] == BOTH), EXPOSURE)
        return _with_trials(experiment, roles[~(is_dropped & (trials["role"] == TEST))])

    def narrowed(table: object, is_test: bool = False) -> object:
        if isinstance(table, list):
            return [narrowed(item) for item in table]
        if not isinstance(table, dict):
            return table
        if is_test and table.get("where"):
            return table | {"where": units.narrowed(table["where"], experiment.kind.rows, chosen) or table["where"]}
        inside = {key: narrowed(value, key == "test") for key, value in table.items() if key in ("test", "blocks")}
        if "lists" in table:
            inside["lists"] = {name: narrowed(version) for name, version in table["lists"].items()}
        return table | inside

    conditions = {name: _plain(condition) for name, condition in experiment.spec.conditions.items()}
    alike = tested_alike(gains)
    own = {name: narrowed(conditions[name]) for name in alike if name in conditions}
    changes: Table = {"conditions": conditions | own}
    if experiment.spec.test is not None and _uses_shared_test(experiment, alike):
        changes["test"] = narrowed(_plain(experiment.spec.test), is_test=True)
    return changes


def with_exposure(
    gains: Gains, name: str, opened: spec.Condition | None, units: Units, chosen: Integers, kept: pd.DataFrame
) -> Table:
    """`opened` is the condition `name` with every candidate, unless the study is a table of trials."""
    experiment = gains.experiment
    if opened is None:
        trials = experiment.schedule.trials
        is_exposure = (trials["role"] == EXPOSURE) & (trials["condition"] == name)
        return _with_trials(experiment, trials["role"][~is_exposure | trials["stimulus"].isin(kept["stimulus"])])

    versions: dict[str, Table] = {}
    for list_name, version in opened.lists.items():
        blocks = list(
            _narrowed_blocks(version.blocks, lambda where: units.narrowed(where, experiment.kind.rows, chosen))
        )
        is_plain = len(blocks) == 1 and list(blocks[0]) == ["where"]
        versions[list_name] = blocks[0] if is_plain else {"blocks": blocks}
        if version.test is not None:
            versions[list_name]["test"] = _plain(version.test)
    conditions = {own: _plain(condition) for own, condition in experiment.spec.conditions.items()}
    return {"conditions": conditions | {name: versions.get("") or {"lists": versions}}}


def _narrowed_blocks(blocks: list[spec.Block], narrowed: Callable[[Clauses], list[Table]]) -> Iterator[Table]:
    for block in blocks:
        table = _plain(block)
        if block.where is None:
            yield table
        elif where := narrowed(block.where):
            yield table | {"where": where}
        elif block.test is not None or block is blocks[-1]:
            # Nothing is left to hear, but the test after it stays.
            yield {"test": True} | {key: table[key] for key in ("name", "test") if key in table}


def _plain(settings: spec.Test | spec.Block | spec.Condition) -> Table:
    return settings.model_dump(exclude_unset=True, exclude_none=True)


def _uses_shared_test(experiment: Experiment, conditions: list[str]) -> bool:
    own: Mapping[str, spec.Condition] = experiment.spec.conditions
    versions = [version for name in conditions for version in own.get(name, spec.Condition()).versions().values()]
    return any(version.test is None or version.test.where is None for version in versions)


def _with_trials(experiment: Experiment, roles: pd.Series) -> Table:
    """The table of trials with only these rows, in these roles, and without the old responses."""
    source = experiment.spec.responses
    assert source is not None
    frame = experiment.own_trials.table.frame
    trials = frame.iloc[roles.index].assign(role=roles.to_numpy()).drop(columns="response", errors="ignore")
    kept = source.model_dump(
        include={"task", "scale", "score", "participant_slopes", "trial_by_trial", "labelled", "decimal"}
    )
    if "scoring" in source.model_fields_set:
        kept["scoring"] = source.scoring.model_dump(exclude_unset=True)
    return {"responses": {"file": trials.reset_index(drop=True), **kept}}
