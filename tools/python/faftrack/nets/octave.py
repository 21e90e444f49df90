"""Octave convolution (Chen et al. 2019) with its batch norm."""

from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional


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


def pool(x: Tensor) -> Tensor:
    return functional.avg_pool2d(x, 2)


def upsample(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0, mode="nearest")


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
        self.pools = stride == 2 and (source.low > 0 or target.low > 0)
        step, padding = 1 if self.pools else stride, kernel // 2 if pad else 0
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
        source_high = pool(x.high) if self.pools else x.high
        high = self.paths["hh"](source_high)
        if x.low is not None:
            from_low = self.paths["lh"](x.low)
            high = high + (from_low if self.pools else upsample(from_low))
        if self.norm_low is None:
            return Octaves(self.norm_high(high))
        low = self.paths["hl"](pool(source_high))
        if x.low is not None:
            low = low + self.paths["ll"](pool(x.low) if self.pools else x.low)
        return Octaves(self.norm_high(high), self.norm_low(low))
