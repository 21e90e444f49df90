"""The histogram tracker's networks (Nousi, Tefas and Pitas 2020)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from faftrack.nets.architecture import HistogramArchitecture
from faftrack.nets.backbone import STAGE_CHANNELS, Backbone, Features
from faftrack.nets.identity import IdentityNet
from faftrack.nets.iou_net import IouNet
from faftrack.nets.octave import OctaveConv, Octaves, Split

HISTOGRAM_STRIDE = 8
TEMPLATE_SIDE = 4


def histograms(codes: Tensor, window: int) -> Tensor:
    """A bag-of-features layer after its codeword convolution."""
    magnitudes = codes.float().abs()
    return functional.avg_pool2d(magnitudes / (magnitudes.sum(1, keepdim=True) + 1e-18), window, 1)


def signed_root(x: Tensor) -> Tensor:
    return x * (x.abs() + 1e-12).rsqrt()


class Resemblance(nn.Module):
    """The weights of the Bhattacharyya coefficient, and the line from that to a logit."""

    def __init__(self, channels: int, gain: float = 1, bias: float = 0) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.ones(channels))
        self.logit = nn.Parameter(torch.tensor([gain, bias], dtype=torch.float32))


class OctaveHistograms(nn.Module):
    """Histograms of the octave backbone's maps. The deep codewords also see the sharper map."""

    WINDOW = 3

    def __init__(self, architecture: HistogramArchitecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.backbone = Backbone(architecture)
        split8, target = self.backbone.split8, Split(architecture.codewords // architecture.depths)
        self.codewords = nn.ModuleList(
            [OctaveConv(Split(split8.high, STAGE_CHANNELS[2]), target, 3)]
        )
        if architecture.depths == 2:
            self.codewords.append(OctaveConv(split8, target, 3))
        # Unrelated histograms have a coefficient near 0.85.
        gain = 40 / architecture.depths if architecture.histograms else 0.1
        bias = -37 if architecture.histograms else -1
        self.resemblance = Resemblance(architecture.codewords, gain, bias)
        self.iou = IouNet(architecture, split8) if architecture.predictor else None
        self.identity = (
            IdentityNet(architecture.identity, split8) if architecture.identity else None
        )

    def forward(self, image: Tensor) -> Tensor:
        return self.describe(self.backbone(image))

    def describe(self, features: Features) -> Tensor:
        """Histograms, or for the ablation the signed squares of plain features."""
        inputs = Octaves(features.f8.high, features.f16), features.f8
        codes = [layer(x).high for layer, x in zip(self.codewords, inputs, strict=False)]
        if self.architecture.histograms:
            return torch.cat([histograms(x, self.WINDOW) for x in codes], 1)
        plain = functional.avg_pool2d(torch.cat(codes, 1).float(), self.WINDOW, 1)
        return plain * plain.abs()


class UnpaddedConv(nn.Module):
    """With batch norm folded in."""

    def __init__(
        self, inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1
    ) -> None:
        super().__init__()
        self.stride, self.groups = stride, groups
        self.weight = nn.Parameter(torch.zeros(outputs, size, size, inputs // groups))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        kernel = self.weight.permute(0, 3, 1, 2)
        return functional.conv2d(x, kernel, self.bias, self.stride, groups=self.groups)


class AlexHistograms(nn.Module):
    """The paper's own network, on RGB from 0 to 255."""

    def __init__(self, architecture: HistogramArchitecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.conv1 = UnpaddedConv(3, 96, 11, stride=2)
        self.conv2 = UnpaddedConv(96, 256, 5, groups=2)
        self.conv3 = UnpaddedConv(256, 384, 3)
        self.conv4 = UnpaddedConv(384, 384, 3, groups=2)
        self.bof1 = UnpaddedConv(256, 256, 5)
        self.bof2 = UnpaddedConv(384, 256, 3)
        self.resemblance = Resemblance(architecture.codewords)

    def forward(self, image: Tensor) -> Tensor:
        x = functional.max_pool2d(self.conv1(image).relu(), 3, 2)
        x = functional.max_pool2d(self.conv2(x).relu(), 3, 2)
        deep = self.conv4(self.conv3(x).relu()).relu()
        return torch.cat([histograms(self.bof1(x), 5), histograms(self.bof2(deep), 3)], 1)


HistogramNet = OctaveHistograms | AlexHistograms


def histogram_net(architecture: HistogramArchitecture) -> HistogramNet:
    return (AlexHistograms if architecture.trunk == "alexnet" else OctaveHistograms)(architecture)
