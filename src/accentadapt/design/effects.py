"""The differences that a schedule lets one ask about: between groups, between phases, and between groups' changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from accentadapt.design.schedule import Schedule, Test
from accentadapt.errors import InputError, listing, nearest, quoted

Pair = tuple[str, str]
# With more phases than this, each is set against the first alone, and not against every other.
_MOST_PAIRED_PHASES = 4


@dataclass(frozen=True)
class Effect:
    """One condition in one phase, less the condition `versus` and the phase `versus_phase` if they are given.

    With both, it is the difference between the two conditions' changes.
    """

    condition: str
    versus: str | None
    phase: str
    versus_phase: str | None = None

    @property
    def conditions(self) -> list[str]:
        return [self.condition] if self.versus is None else [self.condition, self.versus]

    @property
    def phases(self) -> list[str]:
        return [self.phase] if self.versus_phase is None else [self.phase, self.versus_phase]

    @property
    def signs(self) -> dict[Test, int]:
        """The effect is the sum of these tests' means, each with its sign."""
        return {
            Test(condition, phase): condition_sign * phase_sign
            for condition, condition_sign in zip(self.conditions, (1, -1))
            for phase, phase_sign in zip(self.phases, (1, -1))
        }

    @property
    def columns(self) -> dict[str, str]:
        """How a table names it."""
        return {name: value or "" for name, value in vars(self).items()}

    def is_in(self, trials: pd.DataFrame) -> pd.Series:
        return trials["condition"].isin(self.conditions) & trials["phase"].isin(self.phases)

    def is_same_as(self, other: "Effect") -> bool:
        """Whichever way round it is put."""
        return set(self.signs) == set(other.signs)

    def reversed(self) -> "Effect":
        """The same difference, taken the other way."""
        if self.versus is not None:
            return replace(self, condition=self.versus, versus=self.condition)
        assert self.versus_phase is not None
        return replace(self, phase=self.versus_phase, versus_phase=self.phase)

    def described(self, schedule: Schedule) -> str:
        """A noun phrase, which names the phase wherever there is more than one."""
        condition = quoted(self.condition)
        if self.versus_phase is None:
            return f"{condition} over {quoted(self.versus)}{in_phase(self.phase, schedule)}"
        change = f"phase {quoted(self.phase)} over {quoted(self.versus_phase)}"
        if self.versus is not None:
            return f"{condition} over {quoted(self.versus)} in the change {self._from_to}"
        return change if len(schedule.conditions) == 1 else f"{change} in {condition}"

    def subject(self, measure: str, schedule: Schedule) -> str:
        """Of an effect across phases: what differs between its two `sides`, to begin a sentence with."""
        if self.versus is not None:
            return f"The change in {measure} {self._from_to}"
        if len(schedule.conditions) > 1:
            return f"In {quoted(self.condition)}, {measure}"
        return measure[0].upper() + measure[1:]

    @property
    def sides(self) -> tuple[str, str]:
        """Two conditions, if their changes are compared, and otherwise two phases."""
        if self.versus is not None:
            return quoted(self.condition), quoted(self.versus)
        return f"phase {quoted(self.phase)}", quoted(self.versus_phase)

    @property
    def _from_to(self) -> str:
        return f"from phase {quoted(self.versus_phase)} to {quoted(self.phase)}"

    def leaves_out_a_change(self, schedule: Schedule) -> bool:
        """Whether this compares groups in one phase, though both have another."""
        return self.versus_phase is None and len(_shared_phases(schedule, self.conditions)) > 1

    def imbalance(self, schedule: Schedule) -> "Imbalance":
        """How far the tests that are compared differ in their items."""
        table = np.column_stack([schedule.shares[test] for test in self.signs])
        signs = np.array(list(self.signs.values()))
        return Imbalance(in_items=bool(((table > 0) @ signs).any()), in_shares=not np.allclose(table @ signs, 0))


@dataclass(frozen=True)
class Imbalance:
    """Whether some item's difficulty fails to cancel out of an effect: at all, or for being played more often."""

    in_items: bool
    in_shares: bool


def in_phase(phase: str, schedule: Schedule) -> str:
    return f" in phase {quoted(phase)}" if len(schedule.phases) > 1 else ""


def contrasts(schedule: Schedule) -> list[Pair]:
    """Every pair of conditions, with one that has no exposure as the second."""
    ordered = sorted(schedule.conditions, key=lambda condition: condition not in schedule.exposed)
    return list(combinations(ordered, 2))


def every_effect(schedule: Schedule, first: Effect | None = None, answered: pd.DataFrame | None = None) -> list[Effect]:
    """Groups in each phase, from the last; then the groups' changes against each other; then each group's changes.

    With the trials that were `answered`, only effects that have responses in all their tests are given.
    """
    phases = schedule.phases
    changes = [(later, earlier) for earlier, later in combinations(phases, 2)]
    if len(phases) > _MOST_PAIRED_PHASES:
        changes = changes[: len(phases) - 1]
    # The change from the first phase to the last matters most.
    changes.sort(key=lambda change: phases.index(change[1]) - phases.index(change[0]))

    pairs = contrasts(schedule)
    effects = [Effect(*pair, phase) for phase in reversed(phases) for pair in pairs]
    effects += [Effect(*pair, *change) for change in changes for pair in pairs]
    effects += [Effect(condition, None, *change) for change in changes for condition in schedule.conditions]
    if first is not None:
        effects = [first, *(effect for effect in effects if not effect.is_same_as(first))]
    tests = set(schedule.tests if answered is None else answered.groupby(["condition", "phase"]).indices)
    return [effect for effect in effects if set(effect.signs) <= tests]


def chosen_effect(schedule: Schedule, contrast: Pair | None, phases: Pair | None, place: str) -> Effect:
    """The effect that a table of the study file names. What it leaves out must be plain from the schedule."""
    conditions = schedule.conditions
    if contrast is None and phases is not None:
        # A control group that is tested only once has no change to compare.
        tested_twice = [name for name in conditions if set(phases) <= set(_shared_phases(schedule, [name]))]
        conditions = tested_twice if len(tested_twice) == 1 else conditions
    if contrast is None and len(conditions) == 2:
        contrast = contrasts(schedule)[0]
    if contrast is not None or len(conditions) > 1:
        _require_two(contrast, conditions, f"{place}.contrast", "condition", "the expected better one first")
    if contrast is None and phases is None:
        if len(schedule.phases) < 2:
            raise InputError(
                f"{place}: the study has one group and one test, so no effect. Add a condition, or a block with a test."
            )
        phases = (schedule.phases[-1], schedule.phases[0])
    if phases is not None:
        _require_two(phases, schedule.phases, f"{place}.phases", "phase", "the expected larger first")

    condition, versus = contrast or (conditions[0], None)
    if phases is not None:
        effect = Effect(condition, versus, *phases)
    else:
        effect = Effect(condition, versus, (_shared_phases(schedule, contrast or conditions) or schedule.phases)[-1])
    for test in effect.signs:
        if test not in schedule.tests:
            raise InputError(f"{place}: {quoted(test.condition)} has no test in phase {quoted(test.phase)}. Add one.")
    return effect


def _shared_phases(schedule: Schedule, conditions: Sequence[str]) -> list[str]:
    return [phase for phase in schedule.phases if all(Test(name, phase) in schedule.tests for name in conditions)]


def _require_two(given: Pair | None, known: Sequence[str], key: str, noun: str, order: str) -> None:
    if given is None or given[0] == given[1]:
        option = key.partition(".")[2]
        raise InputError(f"{key}: name two of the {noun}s {listing(known)}, {order}, here or with --{option}.")
    for name in given:
        if name not in known:
            raise InputError(
                f"{key}: there is no {noun} {quoted(name)}.{nearest(name, known)} The {noun}s are {listing(known)}."
            )
