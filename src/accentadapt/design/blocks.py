"""From the conditions and blocks of a study file to a schedule."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from accentadapt.design import spec
from accentadapt.design.schedule import EXPOSURE, LAST_PHASE, ONLY_CONDITION, TEST, Schedule
from accentadapt.design.stimuli import Stimuli
from accentadapt.errors import InputError, about, quoted

MAX_TRIALS = 5_000_000


@dataclass(frozen=True)
class _Part:
    """A block's exposure, or its test. `place` is where the study file says so."""

    role: str
    phase: str
    played: spec.Block | spec.Test
    place: str
    block: int = 0


def planned_schedule(conditions: Mapping[str, spec.Condition], test: spec.Test | None, source: Stimuli) -> Schedule:
    """One list for each condition, or for each of its counterbalanced versions."""
    conditions = conditions or {ONLY_CONDITION: spec.Condition()}
    last_phase = _last_phase(conditions)
    lists: list[pd.DataFrame] = []
    for name, condition in conditions.items():
        for list_name, version in condition.versions().items():
            place = f"conditions.{name}" + (f".lists.{list_name}" if list_name else "")
            parts = list(_parts(version, test, last_phase, place))
            lists.append(_trials(parts, source).assign(list=len(lists), list_name=list_name, condition=name))
    schedule = Schedule.of(pd.concat(lists), source.stimuli)
    by_spelling: dict[str, str] = {}
    for phase in schedule.phases:
        if by_spelling.setdefault(phase.casefold(), phase) != phase:
            raise InputError(
                f"there are phases {quoted(by_spelling[phase.casefold()])} and {quoted(phase)}. Spell them alike."
            )
    return schedule


def _last_phase(conditions: Mapping[str, spec.Condition]) -> str:
    """A control group that names no phase is tested in the phase that the others end with."""
    endings = {
        version.blocks[-1].name for condition in conditions.values() for version in condition.versions().values()
    }
    names = [name for name in endings if name]
    return names[0] if len(names) == 1 else LAST_PHASE


def _parts(version: spec.Version, shared: spec.Test | None, last_phase: str, place: str) -> Iterator[_Part]:
    usual = version.test.over(shared) if version.test else shared
    phases = []
    exposed = False
    for number, block in enumerate(version.blocks, start=1):
        is_last = number == len(version.blocks)
        # A named block with nothing to hear can only be a test.
        is_tested = is_last or block.test is not None or (block.name is not None and block.where is None)
        if block.name and usual and block.where and block.where == usual.where and "test" not in block.model_fields_set:
            raise InputError(
                f"{place}: a block's where is exposure, so {quoted(block.name)} would teach the test items. For a "
                "test, give only its name. If you do mean exposure, add test = false."
            )
        if block.where is not None:
            exposed = True
            yield _Part(EXPOSURE, EXPOSURE if is_tested else block.name or EXPOSURE, block, place, number)
        elif block.label is not None or block.repeat > 1:
            raise InputError(
                f"{place}: block {number} has no where, so nothing to label or repeat. Add a where or, to repeat "
                "its test, write test = { repeat = 2 }."
            )
        if not is_tested:
            continue

        test = (block.test or spec.Test()).over(usual)
        if block.where is None and "order" in block.model_fields_set:
            test = test.model_copy(update={"order": block.order})
        if test.where is None:
            raise InputError("there is no [test]. Add one, with a where that selects the test rows.")
        phase = block.name or (last_phase if is_last else f"after block {number}" if exposed else "pretest")
        if phase in phases:
            raise InputError(f"{place}: two tests are called {quoted(phase)}. Give each block a name of its own.")
        phases.append(phase)
        is_shared = shared is not None and test.where == shared.where
        yield _Part(TEST, phase, test, "test" if is_shared else f"{place}.test")


def _trials(parts: list[_Part], source: Stimuli) -> pd.DataFrame:
    tables = []
    total = 0
    passes = 0
    for part in parts:
        played = part.played
        assert played.where is not None
        with about(part.place):
            stimuli = source.select(played.where)
            total += len(stimuli) * played.repeat
            if total > MAX_TRIALS:
                raise InputError(f"the {part.role} makes a list of {total:,} rows, over the limit of {MAX_TRIALS:,}.")
        # Each pass through the stimuli is shuffled by itself, so that repeats stay spread out.
        which_pass = passes + np.repeat(np.arange(played.repeat), len(stimuli))
        passes += played.repeat
        columns = {
            "stimulus": np.tile(stimuli, played.repeat),
            "role": part.role,
            "phase": part.phase,
            "block": part.block,
            "shuffled": which_pass if played.order == "random" else -1,
        }
        tables.append(pd.DataFrame(columns | (_label(played) if isinstance(played, spec.Block) else {})))
    trials = pd.concat(tables, ignore_index=True)
    return trials.assign(trial=np.arange(1, len(trials) + 1))


def _label(block: spec.Block) -> dict[str, object]:
    """An uncertain label leaves the stimulus unlabelled, with those weights as its own prior."""
    if isinstance(block.label, dict):
        return {"label": "", **{f"prior_{category}": weight for category, weight in block.label.items()}}
    return {} if block.label is None else {"label": block.label}
