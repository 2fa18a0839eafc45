"""Make the tutorial's recordings: synthetic words, some with a simulated accent.

Needs piper-tts. Both voices were trained on public-domain recordings.
"""

from pathlib import Path

import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

FOLDER = Path(__file__).parents[1] / "docs" / "speech"
EXPOSURE = "thin thumb thought both mouth path bit dish kid miss rich win vote van five safe move give"
TEST = "think thick math faith ship sit fill live vest vase leave boat house green clock north"
ACCENT = str.maketrans({"θ": "s", "ɪ": "i", "v": "b"})
# Each talker's voice, their changes to its phones, and their words by block.
TALKERS = {
    "native": ("john", {}, {"exposure": EXPOSURE, "test": TEST}),
    "ana": ("john", ACCENT, {"exposure": EXPOSURE, "test": TEST}),
    "bo": ("ljspeech", ACCENT, {"test": TEST}),
}

for talker, (name, accent, blocks) in TALKERS.items():
    file = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    voice = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", file + end) for end in ("", ".json")))
    (FOLDER / talker).mkdir(parents=True, exist_ok=True)
    for block, words in blocks.items():
        for word in words.split():
            # The glide of a diphthong is written like the vowel that changes.
            phones = "".join(voice.phonemize(f"{word}.")[0]).translate(accent).replace("ei", "eɪ").replace("ai", "aɪ")
            config = SynthesisConfig(length_scale=1.2, noise_scale=0.3, noise_w_scale=0.2)
            samples = voice.phoneme_ids_to_audio(voice.phonemes_to_ids(list(phones)), config)
            samples = soxr.resample(0.7 * samples / abs(samples).max(), voice.config.sample_rate, 16_000)
            soundfile.write(FOLDER / talker / f"{block}_{word}.mp3", samples, 16_000, compression_level=0.3)
(FOLDER / "README.md").write_text("Synthetic speech with a simulated accent, made by `scripts/make_recordings.py`.\n")
