"""ATOM's IoU predictor, with an optional template term and Gaussian box edges."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from faftrack.nets.architecture import PredictorShape
from faftrack.nets.backbone import STAGE_CHANNELS, Features
from faftrack.nets.octave import OctaveConv, Octaves, Split
from faftrack.nets.prroi import prroi_pool

BINS8, BINS16 = 5, 3
# The predicted edge offsets and deviations count tenths of the box's side.
EDGE_UNIT = 0.1


class Levels(NamedTuple):
    """One tensor for stride 8 and one for stride 16."""

    at8: Tensor
    at16: Tensor


def _plain(layer: nn.Module, x: Tensor) -> Tensor:
    result: Octaves = layer(Octaves(x))
    return result.high.relu()


def pool_levels(maps: Levels, boxes: Tensor) -> Levels:
    return Levels(prroi_pool(maps.at8, boxes, BINS8, 8), prroi_pool(maps.at16, boxes, BINS16, 16))


class Dense(nn.Module):
    """A linear layer over [N, B, bins, bins, C], with batch norm."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, pooled: Tensor) -> Tensor:
        hidden: Tensor = self.norm(self.linear(pooled.flatten(2).flatten(0, 1)))
        return torch.unflatten(hidden, 0, pooled.shape[:2])


class IouNet(nn.Module):
    """Scores boxes on a test frame, given the target's box on a reference frame."""

    def __init__(self, shape: PredictorShape, split8: Split) -> None:
        super().__init__()
        split16 = Split(STAGE_CHANNELS[2])
        test8, test16 = Split(shape.test8), Split(shape.test16)
        summary = Split(shape.test8 + shape.reference16)
        self.reference8 = OctaveConv(split8, Split(shape.reference8), 3)
        self.summary8 = OctaveConv(Split(shape.reference8), test8, 3, pad=False)
        self.reference16 = OctaveConv(split16, Split(shape.reference16), 3)
        self.modulation8 = OctaveConv(summary, test8, 1)
        self.modulation16 = OctaveConv(summary, test16, 1)
        self.test8a = OctaveConv(split8, test8, 3)
        self.test8b = OctaveConv(test8, test8, 3)
        self.test16a = OctaveConv(split16, test16, 3)
        self.test16b = OctaveConv(test16, test16, 3)
        self.template = shape.template
        if shape.template:
            self.template8 = nn.Parameter(torch.ones(shape.test8))
            self.template16 = nn.Parameter(torch.ones(shape.test16))
        self.dense8 = Dense(BINS8**2 * shape.test8, shape.hidden)
        self.dense16 = Dense(BINS16**2 * shape.test16, shape.hidden)
        self.predictor = nn.Linear(2 * shape.hidden, 9 if shape.gaussians else 1)

    def test_maps(self, features: Features) -> Levels:
        return Levels(
            _plain(self.test8b, self.test8a(features.f8).high.relu()),
            _plain(self.test16b, _plain(self.test16a, features.f16)),
        )

    def modulation(self, features: Features, maps: Levels, box: Tensor) -> Levels:
        """The factors on the pooled test maps, from the reference frame's [N, 4] box."""

        def pooled(x: Tensor, bins: int, stride: int) -> Tensor:
            return prroi_pool(x, box[:, None], bins, stride)[:, 0].permute(0, 3, 1, 2)

        at8 = _plain(self.summary8, pooled(self.reference8(features.f8).high.relu(), 3, 8))
        at16 = pooled(_plain(self.reference16, features.f16), 1, 16)
        summary = torch.cat([at8, at16], 1)
        factors8 = _plain(self.modulation8, summary).permute(0, 2, 3, 1)[:, None]
        factors16 = _plain(self.modulation16, summary).permute(0, 2, 3, 1)[:, None]
        if not self.template:
            return Levels(factors8, factors16)
        target = pool_levels(maps, box[:, None])
        return Levels(
            (factors8 + self.template8 * target.at8).to(target.at8.dtype),
            (factors16 + self.template16 * target.at16).to(target.at16.dtype),
        )

    def predict(self, pooled: Levels, modulation: Levels, dropout: float = 0) -> Tensor:
        """[N, B, 1 or 9]: 2 IoU - 1, then offsets and log variances of x1, y1, x2, y2."""
        at8 = self.dense8(pooled.at8 * modulation.at8).relu()
        at16 = self.dense16(pooled.at16 * modulation.at16).relu()
        hidden = nn.functional.dropout(torch.cat([at8, at16], -1), dropout, dropout > 0)
        with torch.autocast(at8.device.type, enabled=False):
            outputs: Tensor = self.predictor(hidden.float())
        return outputs
