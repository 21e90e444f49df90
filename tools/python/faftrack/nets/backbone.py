"""A ResNet up to layer3, with octave convolutions."""

from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional

from faftrack.nets.architecture import BackboneShape
from faftrack.nets.octave import OctaveConv, Octaves, Split

STAGE_CHANNELS = (64, 128, 256)
PIXEL_MEAN = (0.485, 0.456, 0.406)
PIXEL_STD = (0.229, 0.224, 0.225)


class Features(NamedTuple):
    """The maps at stride 8 and 16."""

    f8: Octaves
    f16: Tensor


class Block(nn.Module):
    """A residual block. The shortcut is a 1x1 convolution wherever the shape changes."""

    def __init__(self, source: Split, middle: Split, target: Split, stride: int) -> None:
        super().__init__()
        self.conv1 = OctaveConv(source, middle, 3, stride)
        self.conv2 = OctaveConv(middle, target, 3)
        self.shortcut = OctaveConv(source, target, 1, stride) if source != target else None

    def forward(self, x: Octaves) -> Octaves:
        residual: Octaves = self.conv2(self.conv1(x).relu())
        return residual.plus(x if self.shortcut is None else self.shortcut(x)).relu()


def _stage(source: Split, middle: Split, target: Split, count: int, stride: int) -> nn.Sequential:
    splits = [source, *[middle] * (count - 1), target]
    blocks = (Block(splits[i], middle, splits[i + 1], 1 if i else stride) for i in range(count))
    return nn.Sequential(*blocks)


class Backbone(nn.Module):
    """The last convolution joins the frequencies, so the classifier sees one sharp map."""

    def __init__(self, shape: BackboneShape) -> None:
        super().__init__()
        stem, joined = Split(shape.stem), Split(STAGE_CHANNELS[2])
        one, two, three = map(Split.of, STAGE_CHANNELS, shape.alphas)
        self.shape, self.split8 = shape, two
        self.stem = OctaveConv(Split(3), stem, 7, 2)
        self.layer1 = _stage(stem, one, one, shape.blocks[0], 1)
        self.layer2 = _stage(one, two, two, shape.blocks[1], 2)
        self.layer3 = _stage(two, three, joined, shape.blocks[2], 2)

    def forward(self, image: Tensor) -> Features:
        return self.from_stem(self.run_stem(image))

    def run_stem(self, image: Tensor) -> Tensor:
        return functional.max_pool2d(self.stem(Octaves(image)).high, 3, 2, 1).relu()

    def from_stem(self, stem: Tensor) -> Features:
        f8 = self.layer2(self.layer1(Octaves(stem)))
        return Features(f8, self.layer3(f8).high)


def normalise(pixels: Tensor) -> Tensor:
    """[N, H, W, 3] RGB bytes to the network's [N, 3, H, W] input."""
    unit = pixels.float() / 255
    return ((unit - unit.new_tensor(PIXEL_MEAN)) / unit.new_tensor(PIXEL_STD)).permute(0, 3, 1, 2)
