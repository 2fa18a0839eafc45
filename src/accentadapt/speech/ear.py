"""A pretrained speech model, which stands for the ear and for a lifetime of native speech."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from accentadapt.arrays import Array, Floats
from accentadapt.errors import InputError, listing, optional, quoted
from accentadapt.speech.convolutions import OverFrames, OverSamples

if TYPE_CHECKING:
    from torch import Tensor

RATE = 16_000
# Seconds between the model's frames.
FRAME = 0.02
# The models were trained on sentences, and mishear a word that has no silence around it.
SILENCE = 0.15
MODEL_TYPES = ("wav2vec2", "hubert", "wavlm", "whisper")
# Sound that is this many dB below a recording's peak is silence, beyond a margin of some seconds.
_QUIET = 40
_MARGIN = 0.1
# So is a room's noise, if some stretch of this many seconds has only that, and it is this many dB below the peak.
# A shorter or louder stretch may be a weak fricative.
_PAUSE = 0.5
_NOISE = 25
# So many frames can be cut from each end, and the next still hears nothing but the silence.
_SILENT_FRAMES = 5
_WHISPER_LEVEL = 0.05
# Each takes its own memory.
_MOST_BATCHES_AT_ONCE = 4


class Prepared(NamedTuple):
    """`start` is the time in the recording, in seconds, of the first of the `samples`."""

    samples: Array
    start: float


class Encoded(NamedTuple):
    """One layer's `features` (frames, size). If the model spells, also the log probabilities of its `letters`."""

    features: Array
    letters: Array


def prepared(channels: Floats, rate: int) -> Prepared:
    """At the model's rate and level, and with the same silence, however the recording was made."""
    samples = channels[channels.var(axis=1).argmax()]
    samples = optional("soxr", "speech").resample(samples - samples.mean(), rate, RATE)
    step = RATE // 100
    energy = np.add.reduceat(samples**2, np.arange(0, len(samples), step))
    threshold = energy.max() * 10 ** (-_QUIET / 10)
    size = round(_PAUSE * RATE / step)
    noise = np.convolve(energy, np.ones(size) / size, "valid").min()
    if len(energy) > size and noise < energy.max() * 10 ** (-_NOISE / 10):
        threshold = max(threshold, 3 * noise)
    loud = np.flatnonzero(energy >= threshold)
    first = max(loud[0] * step - round(_MARGIN * RATE), 0)
    last = (loud[-1] + 1) * step + round(_MARGIN * RATE)
    padded = np.pad(samples[first:last], round(SILENCE * RATE))
    return Prepared((padded / padded.std()).astype(np.float32), first / RATE - SILENCE)


class Ear:
    """`layer` counts from 1. Only transformers' own code is run, never any in the model's folder."""

    def __init__(self, folder: Path, model_type: str, spells: bool, layer: int) -> None:
        if model_type not in MODEL_TYPES:
            raise InputError(f"the model is of the type {quoted(model_type)}. It must be {listing(MODEL_TYPES)}.")
        self._torch = torch = optional("torch", "speech")
        transformers = optional("transformers", "speech")
        self._layer = layer
        self._spells = spells
        self._device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        loader = transformers.AutoModelForCTC if spells else transformers.AutoModel
        try:
            with _quietly():
                model = loader.from_pretrained(folder, trust_remote_code=False, dtype=torch.float32)
                self._mel = (
                    transformers.WhisperFeatureExtractor(model.config.num_mel_bins) if model_type == "whisper" else None
                )
        except Exception as error:  # a damaged file may raise anything
            raise InputError(f"the model cannot be loaded ({str(error)[:200]}). Download it again.") from None
        self._model = (model.encoder if self._mel else model).eval().to(self._device)
        self._base = self._model if self._mel else model.base_model
        # Several threads may be encoding, and each must get its own batch's features.
        self._kept = threading.local()
        if not self._mel:
            self._convolutions = [OverSamples(own.conv) for own in self._base.feature_extractor.conv_layers]
            positions = self._base.encoder.pos_conv_embed.conv
            positions.forward = OverFrames(positions)
            self._base.encoder.layers[layer - 1].register_forward_hook(self._keep)

    def _keep(self, layer: object, given: object, output: "Tensor") -> None:
        self._kept.features = _first(output)

    @contextmanager
    def on_all_cores(self, batches: int) -> Iterator[int]:
        """Gives how many threads should encode. Cores do more on batches of their own than on shares of one."""
        from joblib import cpu_count

        cores = cpu_count(only_physical_cores=True)
        threads = min(cores, batches, _MOST_BATCHES_AT_ONCE) if self._device.type == "cpu" else 1
        before = self._torch.get_num_threads()
        self._torch.set_num_threads(cores // threads)
        try:
            # oneDNN keeps a copy of the weights for each length of batch, which comes to gigabytes.
            with self._torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):
                yield threads
        finally:
            self._torch.set_num_threads(before)

    def encode(self, sounds: Sequence[Array]) -> list[Encoded]:
        """For `prepared` sounds, what each would give alone. Sounds of about one length waste least."""
        with self._torch.inference_mode():
            features, letters, lengths = self._whisper(sounds) if self._mel else self._wav2vec(sounds)
        kept = features.cpu().numpy()
        spelt = np.zeros((*kept.shape[:2], 0)) if letters is None else letters.log_softmax(-1).cpu().numpy()
        return [Encoded(kept[i, :length], spelt[i, :length]) for i, length in enumerate(lengths)]

    def _wav2vec(self, sounds: Sequence[Array]) -> "tuple[Tensor, Tensor | None, list[int]]":
        # The convolutions normalize over time, so padding would change them. Each sound goes through them alone.
        frames, is_real = self._padded(list(map(self._convolved, sounds)))
        projected = _first(self._base.feature_projection(frames))
        last = self._base.encoder(projected, attention_mask=is_real)[0]
        return self._kept.features, self._model.lm_head(last) if self._spells else None, is_real.sum(dim=1).tolist()

    def _convolved(self, sound: Array) -> "Tensor":
        """What the model's `feature_extractor` gives, as (frames, size).

        The frames of the silence at each end are all alike, so one will do.
        """
        torch = self._torch
        values = torch.from_numpy(sound).to(self._device)[:, None]
        layers = self._base.feature_extractor.conv_layers
        for number, (layer, convolution) in enumerate(zip(layers, self._convolutions)):
            values = convolution(values)
            norm = getattr(layer, "layer_norm", None)
            if isinstance(norm, torch.nn.GroupNorm):
                values = torch.nn.functional.batch_norm(values, None, None, norm.weight, norm.bias, True, eps=norm.eps)
            elif norm is not None:
                values = norm(values)
            if number == 0:
                spared = _SILENT_FRAMES * round(FRAME * RATE) // convolution.stride
                values = values[spared:-spared]
            values = layer.activation(values)
        return torch.cat([values[:1].expand(_SILENT_FRAMES, -1), values, values[-1:].expand(_SILENT_FRAMES, -1)])

    def _whisper(self, sounds: Sequence[Array]) -> "tuple[Tensor, None, list[int]]":
        """Its encoder, on the sound alone. Padding every word to 30 s, as it expects, would take 40 times as long."""
        gelu = self._torch.nn.functional.gelu
        encoder = self._base
        each = []
        for sound in sounds:
            mel = self._mel(sound * _WHISPER_LEVEL, sampling_rate=RATE, padding="longest", return_tensors="pt")  # type: ignore[misc]
            own = gelu(encoder.conv2(gelu(encoder.conv1(mel.input_features.to(self._device)))))[0].T
            each.append(own + encoder.embed_positions.weight[: len(own)])
        frames, is_real = self._padded(each)
        for layer in encoder.layers[: self._layer]:
            frames = _first(layer(frames, is_real[:, None, None].expand(-1, 1, frames.shape[1], -1)))
        return frames, None, is_real.sum(dim=1).tolist()

    def _padded(self, each: "list[Tensor]") -> "tuple[Tensor, Tensor]":
        torch = self._torch
        frames = torch.nn.utils.rnn.pad_sequence(each, batch_first=True)
        lengths = torch.tensor([len(own) for own in each], device=self._device)
        return frames, torch.arange(frames.shape[1], device=self._device) < lengths[:, None]


def _first(output: "Tensor | tuple[Tensor, ...]") -> "Tensor":
    return output[0] if isinstance(output, tuple) else output


@contextmanager
def _quietly() -> Iterator[None]:
    """Transformers reports on weights that only training uses."""
    logging = optional("transformers", "speech").logging
    level = logging.get_verbosity()
    had_bars = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()
