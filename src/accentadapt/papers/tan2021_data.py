"""The authors' files for Tan, Xie & Jaeger (2021), as studies."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Self
from urllib.parse import quote

import numpy as np
import pandas as pd

import accentadapt as aa
from accentadapt.errors import AccentAdaptError, listing

URL = (
    "https://raw.githubusercontent.com/hlplab/computational_modeling_of_accent_adaptation_swedish_english/"
    "cd29399de8e0b6342f3f9ddc18760e6cf4d9e35b/data/"
)
_IDENTIFICATION = "English/English_perception_identification_Xie et al 2017.csv"
_ENGLISH_EXPOSURE = "English/English_perception_rating_exposure_Xie et al 2017.csv"
_ENGLISH_RATINGS = "English/English_perception_rating_test_Xie et al 2017.csv"
_ENGLISH_NATIVE = "English/English_production_Li et al 2020.csv"
_ENGLISH_ACCENTED = "English/English_production_exposure+test_Xie et al 2017.csv"
_SWEDISH_RESPONSES = "Swedish/Swedish_perception_rating_exposure+test_Tan et al 2020.csv"
_SWEDISH_TOKENS = "Swedish/Swedish_production_exposure+test_Tan et al 2019.csv"
SHA256 = {
    _IDENTIFICATION: "1b3c760fa7eba4d757d46f31dbee14c81ddff3edbd805d9aef5852f5608f5bfd",
    _ENGLISH_EXPOSURE: "2d1ada8f393893e74b5957687e02092431a0eafbf90e357005e7e601eb38a391",
    _ENGLISH_RATINGS: "1ac65572636532005d5445d44c52c088f39ba7abec0cc6007a9f556ef8c47579",
    _ENGLISH_NATIVE: "b8a538818b09f37357c5fc99fb3899550209d02ce2814782a09a18d805ececc4",
    _ENGLISH_ACCENTED: "67a7ac6c63e10d5203ee268dfe8a4558acf436f39580c95ec9e4e84ab1485729",
    _SWEDISH_RESPONSES: "0d03a32d91acfc2cd3d9f938f574c44bbc963b3e5fc6b28a77165f5f1ad102f7",
    _SWEDISH_TOKENS: "24adc67af8b9aadc8ed640d898a69376f18b12674030a41357fe8485c73576f1",
}

CUES = ["vowel", "closure", "burst"]
EXPOSED = "d-exposure"
CONTROL = "control"
_GROUPS = {"experimental": EXPOSED, "/d/-exposure": EXPOSED}
# The paper's exclusions.
_TALKERS = ["E3", "E7", "E9", "E12"]
_PARTICIPANTS = [100, 111]
_WORDS = ["voart", "voard", "hoart", "hoard"]
_FOLD_PAIRS = 15
_WORD_SHAPE = {"where": {"accent": "non-native", "category": "d"}, "predictors": ["syllable", "phon_ctxt_stress"]}


def download(url: str = URL, cache: Path | None = None) -> Path:
    """Fetch the files once, checked against their hashes, and return their folder."""
    import pooch

    folder = cache or pooch.os_cache("accentadapt") / "tan2021"
    files = pooch.create(folder, url, registry=SHA256, urls={name: url + quote(name) for name in SHA256})
    remedy = f"Fetch the folder {url} some other way, and give it with --data."
    for name in SHA256:
        try:
            files.fetch(name)
        except OSError as error:
            raise AccentAdaptError(
                f'could not download "{name}" ({type(error).__name__}). Are you offline? {remedy}'
            ) from None
        except ValueError:
            raise AccentAdaptError(f'the download of "{name}" does not have the expected hash. {remedy}') from None
    return folder


@dataclass(frozen=True, eq=False)
class Files:
    folder: Path
    hashes: dict[Path, str]

    def read(self, name: str, **columns: str) -> pd.DataFrame:
        """The authors' table, with our names for some of its columns."""
        path = self.folder / name
        table = aa.load(path)
        self.hashes[path] = sha256(path.read_bytes()).hexdigest()
        if missing := set(columns.values()) - set(table):
            raise aa.InputError(f"{path}: there is no column {listing(missing)}. Is this the authors' file?")
        return table.assign(**{ours: table[theirs] for ours, theirs in columns.items()})

    def tokens(self, name: str, **columns: str) -> pd.DataFrame:
        rows = self.read(name, item="Word", category="Sound", **columns)
        return rows.assign(category=rows["category"].str.strip("/"), **{cue: 1000 * rows[cue] for cue in CUES})

    def english(self) -> aa.Study:
        native = self.tokens(_ENGLISH_NATIVE, talker="Speaker").assign(accent="native", block="corpus", pair="")
        accented = self.tokens(_ENGLISH_ACCENTED, block="Block.Type", pair="Item.MinimalPair")
        tokens = pd.concat(
            [accented.assign(talker="M5", accent="non-native"), native[~native["talker"].isin(_TALKERS)]], join="inner"
        )
        who = {"condition": "Group", "item": "Word"}
        ratings = self.read(
            _ENGLISH_RATINGS, participant="Participant", rated_as="Rating.for", response="Rating.Answer", **who
        )
        choices = self.read(_IDENTIFICATION, right="Spelling1.ACC", sound="Sound", **who)
        choices["response"] = np.where((choices["sound"] == "d") == (choices["right"] == 1), "d", "t")
        both = ["num_of_segments", "onset_has_lateral", "onset_has_rhotic"]
        predictors = {
            "vowel": [*both, "coda_has_lateral"],
            "closure": [*both, "coda_has_lateral", "onset_has_nasal"],
            "burst": [*both, "onset_has_nasal", "coda_has_nasal"],
        }
        responses: dict[str, object] = {"file": _grouped(ratings), "categorization": {"file": _grouped(choices)}}
        return _study("English", tokens, {"accent": "native"}, predictors, {"accent": "native"}, responses)

    def swedish(self) -> aa.Study:
        tokens = self.tokens(_SWEDISH_TOKENS, accent="language", block="Block.Type", pair="Item.MinimalPair")
        tokens = tokens[~tokens["item"].isin(_WORDS)].assign(talker=lambda rows: rows["accent"])
        ratings = self._swedish_trials().query("position == 'final'")
        # One word is in two pairs, so recordings are joined on pair and category.
        words = tokens.query("accent == 'non-native' and block == 'test'").set_index(["pair", "category"])["item"]
        place = {"pair": "S" + ratings["item"].map(_as_text), "category": ratings["item_cond"].str[1].str.lower()}
        ratings = ratings.drop(columns="item").assign(**place).join(words, on=list(place), how="inner")
        context = ["phon_ctxt_canonical_vl", "phon_ctxt_n"]
        predictors = {"vowel": context, "closure": context, "burst": ["num_of_segments", context[0]]}
        prior = [{"accent": "native", "block": "exposure"}, {"accent": "native", "category": "t"}]
        return _study("Swedish", tokens, {"accent": "native", "block": "test"}, predictors, prior, {"file": ratings})

    def exposure_accuracy(self) -> dict[str, pd.DataFrame]:
        """Each participant's lexical decisions: their accuracy `overall`, and on the `critical` words."""
        english = self.read(_ENGLISH_EXPOSURE, condition="Group", overall="Accuracy")
        decisions = self._swedish_trials().dropna(subset="right")
        critical = decisions["right"].where(decisions["item_cond"].isin(["ETW", "ECW"]))
        swedish = decisions.assign(overall=decisions["right"], critical=critical).groupby(["participant", "condition"])
        return {"English": _grouped(english), "Swedish": swedish[["overall", "critical"]].mean().reset_index()}

    def _swedish_trials(self) -> pd.DataFrame:
        columns = {"response": "rating_1.response", "right": "key_resp_2.corr", "rated_as": "rating_for"}
        rows = self.read(_SWEDISH_RESPONSES, **columns)
        exposed = rows["participant"].isin(rows.loc[rows["item_cond"] == "ETW", "participant"])
        return rows.assign(condition=np.where(exposed, EXPOSED, CONTROL))[~rows["participant"].isin(_PARTICIPANTS)]


@dataclass(frozen=True, eq=False)
class Language:
    """One language's analyses. `observers` and their `predictions` for the test tokens are by condition."""

    tokens: pd.DataFrame
    observers: dict[str, aa.Listener]
    predictions: dict[str, pd.DataFrame]
    compared: aa.Result

    @classmethod
    def of(cls, study: aa.Study, seed: int) -> Self:
        tokens = study.tokens()
        accented = tokens[tokens["accent"] == "non-native"]
        observer = study.listener()
        observers = {CONTROL: observer, EXPOSED: observer.expose(accented[accented["block"] == "exposure"])}
        predictions = {name: own.predict(accented[accented["block"] == "test"]) for name, own in observers.items()}
        return cls(tokens, observers, predictions, study.compare(seed=seed, fold_items=_FOLD_PAIRS))

    @cached_property
    def ratings(self) -> pd.DataFrame:
        """Each rating's `score`, as goodness of /d/, beside the observer's `p_d`."""
        posteriors = pd.concat(self.predictions, names=["condition"]).reset_index(level=0)
        return self.compared.scores.merge(posteriors[["condition", "pair", "category", "p_d"]])


def _as_text(cell: object) -> str:
    return f"{cell:g}" if isinstance(cell, float) else str(cell)


def _grouped(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(condition=rows["condition"].replace(_GROUPS))


def _study(
    title: str, tokens: pd.DataFrame, context: object, predictors: object, prior: object, responses: dict[str, object]
) -> aa.Study:
    return aa.Study(
        title=title,
        tokens={"file": tokens, "cues": CUES, "units": "ms"},
        correction={"center_talkers": True, "steps": [{"where": context, "predictors": predictors}, _WORD_SHAPE]},
        prior={"where": prior},
        conditions={CONTROL: {}, EXPOSED: {"where": {"accent": "non-native", "block": "exposure"}}},
        test={"where": {"accent": "non-native", "block": "test"}},
        responses={"task": "rating", "scale": [1, 7], **responses},
    )
