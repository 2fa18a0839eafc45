"""A wav2vec model's convolutions as matrix products. They give what its own do, in a half to a fifth of the time."""

from typing import TYPE_CHECKING

from accentadapt.errors import optional

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Conv1d


class OverSamples:
    """One with a stride, and no padding."""

    def __init__(self, convolution: "Conv1d") -> None:
        self.stride = convolution.stride[0]
        self._kernel = convolution.weight.detach().transpose(1, 2).flatten(1).contiguous()
        self._bias = convolution.bias

    def __call__(self, values: "Tensor") -> "Tensor":
        """For one sound, as (time, channels)."""
        linear = optional("torch", "speech").nn.functional.linear
        step = self.stride * values.shape[1]
        windows = values.flatten().unfold(0, self._kernel.shape[1], step)
        # Overlapping windows would be copied, so the overlap has a product of its own.
        found = linear(windows[:, :step], self._kernel[:, :step], self._bias)
        return found.addmm_(windows[:, step:], self._kernel[:, step:].T)


class OverFrames:
    """The one that tells frames their positions. It is longer than a word, so most of it would fall on padding."""

    def __init__(self, convolution: "Conv1d") -> None:
        assert convolution.bias is not None
        self._groups = convolution.groups
        self._padding = int(convolution.padding[0])
        self._bias = convolution.bias.detach().view(self._groups, 1, 1, -1)
        # As (taps, groups, channels in, channels out).
        self._taps = convolution.weight.detach().unflatten(0, (self._groups, -1)).permute(3, 0, 2, 1).contiguous()

    def __call__(self, values: "Tensor") -> "Tensor":
        """For (sounds, channels, frames)."""
        sounds, _, frames = values.shape
        given = values.unflatten(1, (self._groups, -1)).permute(1, 3, 0, 2).contiguous()
        length = frames + 2 * self._padding - len(self._taps) + 1
        found = self._bias.repeat(1, length, sounds, 1)
        for shift, tap in enumerate(self._taps, start=-self._padding):
            first = max(0, -shift)
            last = min(length, frames - shift)
            if first < last:
                found[:, first:last].flatten(1, 2).baddbmm_(given[:, first + shift : last + shift].flatten(1, 2), tap)
        return found.permute(2, 0, 3, 1).flatten(1, 2)
