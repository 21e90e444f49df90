"""Model files, which docs/converter.md describes. A backbone alone is for training."""

import json
from dataclasses import asdict, dataclass, field

import safetensors.torch
import torch
from torch import nn

from faftrack.convert.containers import Content
from faftrack.convert.folding import fold, unfold
from faftrack.convert.tensors import checked, shapes_of
from faftrack.nets.architecture import RESNET18, PredictorShape, read_architecture, tracker_of
from faftrack.nets.backbone import PIXEL_MEAN, PIXEL_STD, Backbone
from faftrack.nets.histogram import AlexHistograms
from faftrack.nets.kinds import TrackerNet, tracker_net

FORMAT_VERSIONS = ("1", "2")
# The fields that format 2 added, with the values that format 1 implies.
_FORMAT_1_IMPLIES = {"stem": 64, "blocks": (2, 2, 2), "neck": 0, "identity": 0, "predictor": False}
_PIXELS = {"pixel_mean": PIXEL_MEAN, "pixel_std": PIXEL_STD}
_RAW_PIXELS = {"pixel_mean": (0, 0, 0), "pixel_std": (1 / 255,) * 3}


@dataclass(frozen=True)
class Weights:
    """A network in evaluation mode, and how its model file is to be written."""

    net: TrackerNet | Backbone
    preset: str = "tuned"
    precision: torch.dtype = torch.float32
    parameters: dict[str, float] = field(default_factory=dict)  # They replace the preset's.

    @property
    def backbone(self) -> Backbone:
        if isinstance(self.net, AlexHistograms):
            raise ValueError("it has no ResNet backbone")
        return self.net if isinstance(self.net, Backbone) else self.net.backbone


def _layers(net: TrackerNet | Backbone) -> dict[str, nn.Module]:
    return dict(net.named_modules(prefix="backbone" if isinstance(net, Backbone) else ""))


def write_model(weights: Weights) -> bytes:
    tensors = {
        name: (tensor.to(weights.precision) if tensor.ndim > 1 else tensor).contiguous()
        for name, tensor in fold(_layers(weights.net)).items()
    }
    for name, tensor in tensors.items():
        if not tensor.isfinite().all():
            raise ValueError(f"tensor {name!r} is out of range once batch norm is folded in")
    metadata = {"format_version": "1", "tracker": "none"}
    if not isinstance(net := weights.net, Backbone):
        pixels = _RAW_PIXELS if isinstance(net, AlexHistograms) else _PIXELS
        # Written in the oldest format that holds it, so that more releases can read it.
        shape = asdict(net.architecture)
        shape = {k: v for k, v in shape.items() if _FORMAT_1_IMPLIES.get(k) != v}
        if getattr(net, "iou", None) is None:
            shape = {k: v for k, v in shape.items() if k not in asdict(PredictorShape())}
        needs_2 = weights.parameters or shape.keys() & _FORMAT_1_IMPLIES.keys()
        metadata = {
            "format_version": "2" if needs_2 else "1",
            "tracker": tracker_of(net.architecture),
            "preset": weights.preset,
            "architecture": json.dumps(shape | pixels),
        }
        if weights.parameters:
            metadata["parameters"] = json.dumps(weights.parameters)
    return safetensors.torch.save(tensors, metadata)


def read_model(content: Content) -> Weights:
    metadata = content.metadata
    if (version := metadata["format_version"]) not in FORMAT_VERSIONS:
        raise ValueError(f"it has format version {version!r}, but this release reads up to 2")
    net: TrackerNet | Backbone = Backbone(RESNET18)
    if metadata.get("tracker") != "none":
        fields = json.loads(metadata.get("architecture", "null"))
        net = tracker_net(read_architecture(metadata.get("tracker"), fields, _PIXELS))
    layers = _layers(net)
    unfold(checked(content.entries, shapes_of(fold(layers))), layers)
    halves = any(tensor.dtype == torch.float16 for tensor in content.entries.values())
    precision = torch.float16 if halves else torch.float32
    parameters = json.loads(metadata.get("parameters", "{}"))
    return Weights(net.eval(), metadata.get("preset", "tuned"), precision, parameters)
