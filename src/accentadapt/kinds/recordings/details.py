"""What `predict` says of each recording and each talker, before any exposure."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from accentadapt.arrays import Floats, Integers
from accentadapt.design.stimuli import beside_ours
from accentadapt.kinds.recordings.listener import WordListener
from accentadapt.listener import Listener

# Outside these, people are nearly all wrong or nearly all right, so exposure has little room to show.
FLOOR = 0.35
CEILING = 0.95
_MISHEARINGS = 5
_CONFUSIONS = ["talker", "item", "word", "rank", "heard", "homophones", "p"]


def recording_table(rows: pd.DataFrame, p_correct: Floats, confusions: pd.DataFrame) -> pd.DataFrame:
    """From the hardest to the easiest."""
    ordered = confusions.sort_values("p", ascending=False, kind="stable")
    likeliest = ordered.drop_duplicates(["talker", "item", "word", "heard"]).groupby(["talker", "item"]).head(3)
    sentences = rows[rows["text"].str.contains(" ")].set_index(["talker", "item"]).index
    is_in_a_sentence = likeliest.set_index(["talker", "item"]).index.isin(sentences)
    named = likeliest["heard"].mask(is_in_a_sentence, likeliest["word"] + "→" + likeliest["heard"])
    misheard = named.groupby([likeliest["talker"], likeliest["item"]]).agg(", ".join)
    ours = pd.DataFrame(
        {
            "p_correct": p_correct,
            "at": np.select([p_correct < FLOOR, p_correct > CEILING], ["floor", "ceiling"], ""),
            "misheard_as": misheard.reindex(pd.MultiIndex.from_frame(rows[["talker", "item"]])).fillna("").to_numpy(),
        }
    )
    table = beside_ours(
        pd.DataFrame(), rows[rows.columns.intersection(["talker", "accent", "item", "text", "audio"])], ours
    )
    return table.sort_values("p_correct", kind="stable", ignore_index=True)


def talker_table(recordings: pd.DataFrame) -> pd.DataFrame:
    """From the most intelligible to the least, with 95% limits over each one's recordings."""
    by_talker = recordings.groupby(list(recordings.columns.intersection(["talker", "accent"])), sort=False)
    table = by_talker["p_correct"].agg(recordings="size", p_correct="mean", se="sem").reset_index()
    margins = stdtrit(np.maximum(table["recordings"] - 1, 1), 0.975) * table["se"]
    table["low"] = (table["p_correct"] - margins).clip(lower=0)
    table["high"] = (table["p_correct"] + margins).clip(upper=1)
    return table.drop(columns="se").sort_values("p_correct", ascending=False, kind="stable", ignore_index=True)


def confusion_table(listener: Listener, positions: Integers) -> pd.DataFrame:
    """Each keyword's likeliest mishearings. `p` is the share of all responses that each is expected to take."""
    if not isinstance(listener, WordListener):
        return pd.DataFrame(columns=_CONFUSIONS, dtype=object)
    recorded = listener.recorded
    rows = []
    names = recorded.rows[["talker", "item"]].to_numpy()[positions]
    for position, (talker, item), heard in zip(positions, names, recorded.heard(positions.tolist())):
        spoken = [word.spelling for word in recorded.words[position] if word.is_keyword]
        shares = listener.weights.mishearings(listener.evidence([heard]))
        for word, keyword, own in zip(spoken, heard.keywords, shares):
            rivals = keyword.spellings[1:]
            for rank, place in enumerate(np.argsort(-own[: len(rivals)])[:_MISHEARINGS], start=1):
                first, _, others = str(rivals[place]).partition(" ")
                rows.append((talker, item, word, rank, first, others, own[place]))
    return pd.DataFrame(rows, columns=_CONFUSIONS)
