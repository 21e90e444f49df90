"""Compares a written model file with its source in a forward pass."""

import torch
from torch import Tensor
from torch.nn import functional

from faftrack.convert.containers import parse_safetensors
from faftrack.convert.model_file import Weights, read_model
from faftrack.nets.backbone import Backbone
from faftrack.nets.faf import FafNet
from faftrack.nets.histogram import AlexHistograms
from faftrack.nets.iou_net import pool_levels

# Rounding the weights to halves costs about a tenth of this.
_TOLERANCE = 1e-2
_BOXES = ((40, 36, 50, 58), (44, 33, 47, 66), (20, 50, 70, 41), (61, 60, 30, 35))


@torch.no_grad()
def _outputs(weights: Weights) -> dict[str, Tensor]:
    noise = torch.randn(1, 3, 16, 16, generator=torch.Generator().manual_seed(0))
    image = functional.interpolate(noise, 128, mode="bicubic")
    if isinstance(weights.net, AlexHistograms):
        return {"histograms": weights.net(image)}
    features, boxes = weights.backbone(image), torch.tensor(_BOXES, dtype=torch.float32)
    outputs = {"stride-8 features": features.f8.high, "stride-16 features": features.f16}
    if isinstance(net := weights.net, Backbone):
        return outputs
    if isinstance(net, FafNet):
        outputs["classifier's features"] = net.classifier_features(features)
    else:
        outputs["histograms"] = net.describe(features)
    if net.iou is not None:
        maps = net.iou.test_maps(features)
        modulation = net.iou.modulation(features, maps, boxes[:1])
        outputs["box predictions"] = net.iou.predict(pool_levels(maps, boxes[None]), modulation)
    if net.identity is not None:
        outputs["identity embeddings"] = net.identity(features, boxes[None])
    return outputs


def verify(source: Weights, written: bytes) -> float:
    """The largest relative difference. Raises ValueError if it is too large."""
    converted = _outputs(read_model(parse_safetensors(written)))
    worst = 0.0
    for name, wanted in _outputs(source).items():
        error = float((converted[name] - wanted).norm() / wanted.norm().clamp(min=1e-6))
        if not error < _TOLERANCE:
            raise ValueError(f"the converted model's {name} differ from PyTorch's by {error:.1%}")
        worst = max(worst, error)
    return worst
