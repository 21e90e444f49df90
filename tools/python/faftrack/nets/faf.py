"""Everything in the FAF tracker that is trained offline."""

from torch import Tensor, nn

from faftrack.nets.architecture import Architecture
from faftrack.nets.backbone import STAGE_CHANNELS, Backbone, Features
from faftrack.nets.identity import IdentityNet
from faftrack.nets.iou_net import IouNet
from faftrack.nets.octave import OctaveConv, Octaves, Split


class Neck(nn.Module):
    """Ends without a ReLU: signed features suit a linear filter, and a teacher's are signed."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        split16 = Split(STAGE_CHANNELS[2])
        self.conv1 = OctaveConv(split16, split16, 3)
        self.conv2 = OctaveConv(split16, Split(channels), 1)

    def forward(self, f16: Tensor) -> Tensor:
        result: Octaves = self.conv2(self.conv1(Octaves(f16)).relu())
        return result.high


class FafNet(nn.Module):
    """The backbone and its heads. The classifier is learned online, in C++."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.backbone = Backbone(architecture)
        split8 = self.backbone.split8
        self.iou = IouNet(architecture, split8)
        self.neck = Neck(architecture.neck) if architecture.neck else None
        self.identity = (
            IdentityNet(architecture.identity, split8) if architecture.identity else None
        )

    def classifier_features(self, features: Features) -> Tensor:
        return features.f16 if self.neck is None else self.neck.forward(features.f16)
