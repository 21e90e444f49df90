"""An embedding of what is in a box, which tells an object from others of its kind."""

import torch
from torch import Tensor, nn

from faftrack.nets.backbone import STAGE_CHANNELS, Features
from faftrack.nets.iou_net import Dense
from faftrack.nets.octave import Split
from faftrack.nets.prroi import prroi_pool

BINS8, BINS16 = 3, 2


class IdentityNet(nn.Module):
    """Linear in the pooled maps. Stride 8 brings colour and texture, and stride 16 shape."""

    def __init__(self, length: int, split8: Split) -> None:
        super().__init__()
        self.dense8 = Dense(BINS8**2 * split8.high, length // 2)
        self.dense16 = Dense(BINS16**2 * STAGE_CHANNELS[2], length // 2)

    def forward(self, features: Features, boxes: Tensor) -> Tensor:
        """[N, B, length] for [N, B, 4] boxes. Embeddings are compared by their cosine."""
        at8 = self.dense8(prroi_pool(features.f8.high, boxes, BINS8, 8))
        return torch.cat([at8, self.dense16(prroi_pool(features.f16, boxes, BINS16, 16))], -1)
