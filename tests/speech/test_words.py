"""The word listener's arithmetic, against slow and obvious versions."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import accentadapt as aa
from accentadapt.speech.adaptation import Beliefs
from accentadapt.speech.lexicon import Alphabet
from accentadapt.speech.phones import SILENCES
from accentadapt.speech.training import Utterance, train
from accentadapt.speech.trellis import IMPOSSIBLE, Chain, Tree, best_paths


@pytest.mark.parametrize("seed", range(5))
def test_both_searches_find_the_best_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    frames = rng.normal(size=(6, 4))
    chains = [
        Chain([0, *rng.integers(4, size=n)], [-IMPOSSIBLE] * 2 + list(rng.choice([0, 1, -IMPOSSIBLE], n - 1)))
        for n in (2, 3, 3, 5, 12)
    ]

    def by_trying_all(chain):
        totals = [IMPOSSIBLE]
        for steps in product(range(3), repeat=5):
            places = np.cumsum([0, *steps])
            if places[-1] == len(chain.states) - 1:
                cost = sum(chain.skipping[place] for place, step in zip(places[1:], steps) if step == 2)
                totals.append(frames[np.arange(6), np.take(chain.states, places)].sum() - cost)
        return max(totals)

    expected = list(map(by_trying_all, chains))
    assert Tree(chains).scores(frames) == pytest.approx(expected, rel=1e-5, abs=1e-5)
    assert best_paths(frames, chains)[1] == pytest.approx(expected)


def test_a_doubled_letter_needs_a_blank_between():
    alphabet = Alphabet({"a": 1}, blank=0, gap=None)
    held = np.log(np.eye(2)[[0, 1, 1, 0, 0]] + 1e-6)
    once, twice = Tree([alphabet.chain("a"), alphabet.chain("aa")]).scores(held)
    assert once > -0.01 and twice < -10 and alphabet.chain("b") is None


def test_phones_turn_as_the_ideal_adaptors_categories_do_in_any_batches():
    rng = np.random.default_rng(0)
    prior, states, tokens = rng.normal(size=(4, 2)), rng.integers(3, size=20), rng.normal(size=(20, 2))
    stated = {str(n): {"mean": list(mean), "covariance": np.eye(2).tolist()} for n, mean in enumerate(prior)}
    heard = pd.DataFrame(tokens, columns=["x", "y"]).assign(category=states.astype(str))
    shifts = heard.groupby("category").mean().to_numpy() - prior[:3]
    heard[["x", "y"]] -= shifts.sum(axis=0) / len(prior)
    adaptor = aa.IdealAdaptor.from_categories(stated, ["x", "y"], kappa=7, nu=9).expose(heard)
    beliefs = Beliefs.at_first(prior, np.zeros(4, int)).after(states[:1], tokens[:1]).after(states[1:], tokens[1:])
    ours, theirs, before = (own @ [1, 1j] for own in (beliefs.means(7), adaptor.means, prior))
    np.testing.assert_allclose(np.angle(ours - before.mean()), np.angle(theirs - before.mean()))
    np.testing.assert_allclose(abs(ours - before.mean()), abs(before - before.mean()))


def test_training_finds_phones_from_words_alone():
    rng = np.random.default_rng(0)
    sounds = dict(zip(" aistk", 3 * rng.normal(size=(6, 80))))

    def said(word):
        frames = [" "] * 7 + [phone for phone in word for _ in range(rng.integers(3, 10))] + [" "] * 7
        return frames, Utterance(
            np.array([sounds[phone] for phone in frames]) + rng.normal(size=(len(frames), 80)), [word]
        )

    words = list(product("stk", "ai", "stk"))
    space, _ = train([said(word)[1] for word in words * 5], {phone: phone in "ai" for phone in "aistk"}, None)
    truth, new = said(("k", "i", "s"))
    alignment = space.align(space.project(new.features), new.words)
    found = [
        " " if state < SILENCES else space.phones[(state - SILENCES) // 3]
        for state in alignment.states[alignment.places]
    ]
    assert np.mean(np.array(found) == truth) > 0.9
