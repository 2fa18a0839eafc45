"""Write the data files of the manual's tutorials. Everything here is simulated: no one said or heard these tokens."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm

TUTORIALS = Path(__file__).parents[1] / "docs" / "tutorials"


def recalibration(rng):
    """Words with /s/ and /ʃ/, each in a clear and an ambiguous version, and a continuum between the two sounds."""
    words = {
        "s": "dinosaur medicine pencil episode eraser rehearsal tennessee peninsula legacy arkansas",
        "sh": "ambition machinery parachute brochure official publisher glacier negotiate pediatrician vacation",
    }
    clear = {"s": 6800, "sh": 4400}
    ambiguous = 5600
    rows = []
    for category, own in words.items():
        for word in own.split():
            rows.append([f"{word}_clear", "exposure", "clear", category, rng.normal(clear[category], 350)])
            rows.append([f"{word}_ambiguous", "exposure", "ambiguous", category, rng.normal(ambiguous, 150)])
    for step, cog in enumerate(range(5000, 6201, 200), start=1):
        rows.append([f"step{step}", "test", "", "", cog])
    tokens = pd.DataFrame(rows, columns=["item", "block", "version", "category", "cog"])
    return tokens.assign(cog=tokens["cog"].round().astype(int))


def distributional_learning():
    """Two sets of VOTs with the same two peaks, one narrow and one wide, and a test continuum."""
    quantiles = norm.ppf((np.arange(40) + 0.5) / 40)
    rows = []
    for block, sd in (("narrow", 6), ("wide", 14)):
        vots = np.sort(np.concatenate([peak + sd * quantiles for peak in (0, 50)]))
        rows += [[f"{block}{i:02}", block, "", round(vot)] for i, vot in enumerate(vots, start=1)]
    rows += [[f"step{i}", "test", "", vot] for i, vot in enumerate(range(10, 41, 5), start=1)]
    return pd.DataFrame(rows, columns=["item", "block", "category", "vot"])


def pretest_posttest(rng):
    """The vowels of "sheep" and "ship". Native talkers contrast them mostly by F1, and the learner by duration."""
    means = {
        "native": {"ee": [330, 135], "ih": [450, 110]},
        "learner": {"ee": [365, 155], "ih": [385, 95]},
    }
    sd = [35, 20]
    pairs = "sheep-ship beat-bit seat-sit heat-hit leave-live feel-fill peak-pick deep-dip cheap-chip green-grin "
    pairs += "sleep-slip reach-rich feet-fit wheel-will lead-lid bean-bin"
    training = {
        "ee": "tree keep need team please street dream clean speak teach cheese field",
        "ih": "fish big milk swim gift drink thin wish kid bridge print quick",
    }
    rows = []

    def say(talker, accent, block, word_set, pair, item, category, offset):
        f1, duration = rng.normal(np.add(means[accent][category], offset), sd).round().astype(int)
        rows.append([talker, block, word_set, pair, item, category, f1, duration])

    def say_pairs(talker, accent, block, offset):
        for i, pair in enumerate(pairs.split()):
            for category, word in zip(("ee", "ih"), pair.split("-")):
                say(talker, accent, block, "AB"[i % 2], pair, word, category, offset)

    say_pairs("learner", "learner", "test", [0, 0])
    for talker, accent in (("learner", "learner"), ("native1", "native")):
        for category, own in training.items():
            for word in own.split():
                say(talker, accent, "training", "", "", word, category, [0, 0])
    for i in range(2, 8):
        say_pairs(f"native{i}", "native", "corpus", rng.normal(0, [12, 6]))
    return pd.DataFrame(rows, columns=["talker", "block", "set", "pair", "item", "category", "f1", "duration"])


def textgrid(tiers, end):
    """A TextGrid in Praat's short text format. Each tier is a list of (start, end, label), and gaps are filled."""
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", 0, end, "<exists>", len(tiers)]
    for name, labelled in tiers.items():
        intervals = []
        reached = 0
        for start, stop, label in labelled:
            if start > reached:
                intervals.append((reached, start, ""))
            intervals.append((start, stop, label))
            reached = stop
        intervals.append((reached, end, ""))
        lines += ['"IntervalTier"', f'"{name}"', 0, end, len(intervals)]
        lines += [f'{start} {stop} "{label}"' for start, stop, label in intervals]
    return "".join(f"{line}\n" for line in lines)


def final_stops(rng, words, means):
    """A TextGrid of words that end in /d/ or /t/, one a second, with the vowel, closure and burst marked."""
    tiers = {"words": [], "phones": [], "cues": []}
    for second, (word, (onset, vowel, stop)) in enumerate(words.items()):
        durations = rng.normal(means[stop], [0.022, 0.013, 0.014])
        times = (second + np.cumsum([0.2, 0.07, *durations])).round(3).tolist()
        tiers["words"].append((times[0], times[4], word))
        tiers["phones"] += [(times[0], times[1], onset), (times[1], times[2], vowel), (times[2], times[4], stop)]
        tiers["cues"] += zip(times[1:], times[2:], ("vowel", "closure", "burst"))
    return textgrid(tiers, end=len(words))


def textgrids(rng):
    """Three native talkers and one accented talker, whose /d/ and /t/ differ mostly in the burst."""
    pairs = {
        "test": "bad bat B AE1, bed bet B EH1, bid bit B IH1, bud but B AH1, mad mat M AE1, sad sat S AE1, "
        "led let L EH1, kid kit K IH1, nod not N AA1, seed seat S IY1",
        "exposure": "had hat HH AE1, pad pat P AE1, wed wet W EH1, hid hit HH IH1, cod cot K AA1, feed feet F IY1, "
        "ride right R AY1, made mate M EY1, code coat K OW1, rude root R UW1",
    }
    words = {block: {} for block in pairs}
    for block, listed in pairs.items():
        for voiced, voiceless, onset, vowel in map(str.split, listed.split(", ")):
            words[block] |= {voiced: (onset, vowel, "D"), voiceless: (onset, vowel, "T")}
    native = {"D": [0.235, 0.062, 0.062], "T": [0.165, 0.096, 0.088]}
    accented = {"D": [0.185, 0.080, 0.050], "T": [0.180, 0.084, 0.104]}
    grids = {f"n{i}_native": final_stops(rng, words["test"], native) for i in (1, 2, 3)}
    return grids | {f"learner_{block}": final_stops(rng, own, accented) for block, own in words.items()}


if __name__ == "__main__":
    tables = {
        "recalibration": recalibration(np.random.default_rng(1)),
        "distributional-learning": distributional_learning(),
        "pretest-posttest": pretest_posttest(np.random.default_rng(1)),
    }
    for tutorial, table in tables.items():
        table.to_csv(TUTORIALS / tutorial / "simulated-tokens.csv", index=False)
    folder = TUTORIALS / "textgrids" / "simulated"
    folder.mkdir(exist_ok=True)
    for name, text in textgrids(np.random.default_rng(1)).items():
        (folder / f"{name}.TextGrid").write_text(text, encoding="utf-8")
