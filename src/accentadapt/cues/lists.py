"""Lists of trials on arrays: the same steps as `expose` and `predict` take, without their data frames.

Participants whose lists have the same pattern of steps are run side by side, along a first axis of the arrays.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from accentadapt.arrays import Floats, Integers
from accentadapt.cues.stream import Stream
from accentadapt.cues.tokens import Tokens
from accentadapt.trials import Step, Trials, joined

if TYPE_CHECKING:
    from accentadapt.cues.base import CueListener

# With fewer lists than this, and few steps in each, running them one by one is as quick and needs less memory.
_FEW = 10


@dataclass(frozen=True, eq=False)
class _Stack:
    """Lists side by side, as a stream (lists, 1, trials, cues). The 1 is for the members of a batch.

    `sizes` says how many answers each list has. One that is shorter than the longest is padded.
    """

    lists: list[int]
    sizes: list[int]
    steps: list[Step]
    stream: Stream


def predict_lists(listener: "CueListener", trials: Trials) -> Floats:
    terms = (listener.cues, listener.categories)
    tokens = trials.once(("tokens", terms), lambda: Tokens.of(trials.rows, *terms))
    one_voice = not listener.knows_voices or trials.once("one voice", lambda: np.ptp(tokens.voices()) == 0)
    has_many_steps = (trials.answered & trials.heard).any() or len(trials.lists) >= _FEW or listener.goes_token_by_token
    if not (listener.side_by_side and one_voice and has_many_steps):
        return _one_by_one(listener, trials, tokens)

    stacks = trials.once(("stacks", terms), lambda: _stacks(listener, trials, tokens), for_these_lists=True)
    answers: dict[int, Floats] = {}
    for stack in stacks:
        together = _side_by_side(listener, stack)
        answers |= {number: own[..., :size] for number, size, own in zip(stack.lists, stack.sizes, together)}
    return joined([answers[number] for number in sorted(answers)])


def _one_by_one(listener: "CueListener", trials: Trials, tokens: Tokens) -> Floats:
    def taken(which: Integers) -> Tokens:
        return trials.once((listener.cues, which.tobytes()), lambda: tokens.take(which), for_these_lists=True)

    def hear(current: "CueListener", which: Integers, labelled: bool) -> "CueListener":
        return current.expose(taken(which) if labelled else taken(which).unlabelled())

    return trials.each_list(listener, lambda current, which: current.probabilities(taken(which)), hear)


def _side_by_side(listener: "CueListener", stack: _Stack) -> Floats:
    """(lists, members, categories, answers)."""

    def part_of(part: slice, labelled: bool) -> Stream:
        stream = stack.stream.at(part)
        return stream if labelled else stream._replace(labels=np.zeros_like(stream.labels))

    answers = []
    for step in stack.steps:
        is_heard = step is not stack.steps[-1] and (step.heard or listener.learn_in_test)
        is_one_token = step.part.stop - step.part.start == 1
        heard = part_of(step.part, labelled=step.heard)
        if step.answered and is_heard and is_one_token:
            answer, listener = listener.respond_and_hear(heard)
            answers.append(answer)
            continue
        if step.answered and listener.learn_in_test and not is_one_token:
            answers += listener.follow([part_of(step.part, labelled=False)])
        elif step.answered:
            answers.append(listener.respond(heard))
        if is_heard:
            listener = listener.hear(heard)
    return _along_trials(answers)


def _along_trials(answers: list[Floats]) -> Floats:
    """Members of a batch may agree at first, and differ only once they have learned."""
    leading = np.broadcast_shapes(*{answer.shape[:-1] for answer in answers})
    whole = [a if a.shape[:-1] == leading else np.broadcast_to(a, (*leading, a.shape[-1])) for a in answers]
    return np.concatenate(whole, axis=-1)


def _stacks(listener: "CueListener", trials: Trials, tokens: Tokens) -> list[_Stack]:
    """Each list goes with the longest one whose roles begin as its own do."""
    roles = (trials.answered + 2 * trials.heard).astype(np.uint8)
    members: dict[bytes, list[int]] = {}
    for number in sorted(range(len(trials.lists)), key=lambda number: -len(trials.lists[number])):
        if trials.answered[trials.lists[number]].any():
            own = roles[trials.lists[number]].tobytes()
            members.setdefault(next((longer for longer in members if longer.startswith(own)), own), []).append(number)

    whole = listener.stream(tokens)
    stacks = []
    for numbers in members.values():
        lists = [trials.lists[number] for number in numbers]
        rows = np.array([np.pad(own, (0, len(lists[0]) - len(own)), "edge") for own in lists])[:, None]
        labels = np.moveaxis(whole.labels[:, rows], 0, -2)
        priors = None if whole.own is None else np.moveaxis(whole.own[:, rows], 0, -2)
        stream = Stream(whole.x[rows], labels, priors, tokens.voice(0))
        sizes = [int(trials.answered[own].sum()) for own in lists]
        stacks.append(_Stack(numbers, sizes, trials.steps(lists[0]), stream))
    return stacks
