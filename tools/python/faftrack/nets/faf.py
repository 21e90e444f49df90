"""Everything in the FAF tracker that is trained offline."""

from torch import nn

from faftrack.nets.architecture import Architecture
from faftrack.nets.backbone import Backbone
from faftrack.nets.iou_net import IouNet


class FafNet(nn.Module):
    """The backbone and the IoU predictor. The classifier is learned online, in C++."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.backbone = Backbone(architecture.alphas)
        self.iou = IouNet(architecture, self.backbone.split8)
