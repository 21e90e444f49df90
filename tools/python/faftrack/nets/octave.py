"""Octave convolution (Chen et al. 2019) with its batch norm."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from faftrack import ops
from faftrack.ops import composed


class Split(NamedTuple):
    """Channels at full and at half resolution."""

    high: int
    low: int = 0

    @staticmethod
    def of(channels: int, alpha: float) -> "Split":
        low = int(alpha * channels)
        return Split(channels - low, low)


class Octaves(NamedTuple):
    """A feature map's two frequencies. A plain map has no low one."""

    high: Tensor
    low: Tensor | None = None

    def relu(self) -> "Octaves":
        return Octaves(self.high.relu(), None if self.low is None else self.low.relu())

    def plus(self, other: "Octaves") -> "Octaves":
        low = None if self.low is None or other.low is None else self.low + other.low
        return Octaves(self.high + other.high, low)


class OctaveConv(nn.Module):
    """Up to four convolutions between the frequencies, then batch norm on each output.

    An octave layer strides by pooling its input. A layer with no low frequency on either side is
    an ordinary strided convolution.
    """

    def __init__(
        self, source: Split, target: Split, kernel: int, stride: int = 1, pad: bool = True
    ) -> None:
        super().__init__()
        self.source, self.target = source, target
        self.stride = stride
        self.suits_kernels, self.uses_kernels = kernel == 3 and stride == 1 and pad, False
        step, padding = 1 if source.low or target.low else stride, kernel // 2 if pad else 0
        sides = {
            "hh": (source.high, target.high),
            "hl": (source.high, target.low),
            "lh": (source.low, target.high),
            "ll": (source.low, target.low),
        }
        self.paths = nn.ModuleDict(
            {
                path: nn.Conv2d(inputs, outputs, kernel, step, padding, bias=False)
                for path, (inputs, outputs) in sides.items()
                if inputs and outputs
            }
        )
        self.norm_high = nn.BatchNorm2d(target.high)
        self.norm_low = nn.BatchNorm2d(target.low) if target.low else None

    def forward(self, x: Octaves) -> Octaves:
        weights = dict(self.paths.named_parameters())
        hh = weights["hh.weight"]
        hl, lh, ll = (weights.get(f"{path}.weight") for path in ("hl", "lh", "ll"))
        if self.uses_kernels and not torch.is_autocast_enabled("cpu"):
            high, low = ops.octave_conv2d(x.high, x.low, hh, hl, lh, ll, stride=self.stride)
        elif len(self.paths) > 1:
            high, low = composed.octave_conv2d(x.high, x.low, hh, hl, lh, ll, stride=self.stride)
        else:
            high, low = self.paths["hh"](x.high), None
        return Octaves(self.norm_high(high), None if self.norm_low is None else self.norm_low(low))


def use_kernels(net: nn.Module) -> None:
    """Has a network on the CPU run on faftrack.ops, in the layers where that is faster."""
    for layer in net.modules():
        if isinstance(layer, OctaveConv):
            layer.uses_kernels = layer.suits_kernels
