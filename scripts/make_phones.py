"""Make the built-in English phones, from words said by two synthetic voices.

Needs the extra "speech" and piper-tts. Both voices were trained on public-domain recordings. Takes ten minutes.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from huggingface_hub import hf_hub_download

from accentadapt.design.spec import RecordingSource
from accentadapt.kinds.recordings.collection import BUILT_IN_PHONES, Recorded
from accentadapt.kinds.recordings.vocabulary import Vocabulary
from accentadapt.segments.letters import is_syllabic
from accentadapt.speech.trellis import Tree

VOICES = ["ljspeech", "john"]
# For each voice, by their number of syllables.
WORDS = {1: 800, 2: 200}
TARGET = Path(__file__).parents[1] / "src" / "accentadapt" / "speech" / BUILT_IN_PHONES


def chosen_words(rng):
    """Ordinary words, drawn so that rare phones get their share."""
    known = Vocabulary(RecordingSource(file="."), Path()).words()
    words = pd.DataFrame([own for own in known if 1e-6 < own[2] < 3e-4], columns=["word", "phones", "frequency"])
    for syllables, count in WORDS.items():
        own = words[[sum(map(is_syllabic, phones)) == syllables for phones in words["phones"]]]
        uses = own["phones"].explode().value_counts()
        weights = np.array([max(uses[phone] ** -0.5 for phone in phones) for phones in own["phones"]])
        yield from rng.choice(own["word"], count, replace=False, p=weights / weights.sum())


def synthesize(folder):
    from piper import PiperVoice, SynthesisConfig

    rng = np.random.default_rng(0)
    for name in VOICES:
        file = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
        voice = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", file + end) for end in ("", ".json")))
        (folder / name).mkdir(parents=True, exist_ok=True)
        for word in chosen_words(rng):
            (said,) = voice.synthesize(f"{word}.", SynthesisConfig(length_scale=1.15))
            soundfile.write(folder / name / f"{word}.wav", said.audio_float_array, said.sample_rate)


def is_clear(recorded, row):
    """A voice that was trained on sentences garbles some words. The model's spelling tells which."""
    letters = recorded.encoder.encoded(recorded.sounds[row])[0].letters.astype(float)
    alphabet = recorded.encoder.alphabet
    letters[:, alphabet.blank] = np.logaddexp(letters[:, alphabet.blank], letters[:, alphabet.gap])
    chain = alphabet.chain(recorded.words[row][0].spelling)
    return Tree([chain]).scores(letters)[0] > letters.max(axis=1).sum() - 12


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    if not folder.exists():
        synthesize(folder)
    recorded = Recorded(RecordingSource(file=folder), Path(), None)
    recorded.encoder.encode(recorded.sounds)
    recorded.is_native = np.array([is_clear(recorded, row) for row in range(len(recorded.rows))])
    _, statistics = recorded.learn_phones(None)
    made_with = {"fingerprint": recorded.encoder.model.fingerprint, "layer": recorded.encoder.layer}
    np.savez_compressed(TARGET, **statistics.arrays(), **made_with)
    print(f"{recorded.is_native.sum()} clear words; the rarest state has {statistics.frames.min()} frames")
