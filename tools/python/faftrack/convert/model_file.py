"""Model files of format 1, which weights/schema.h describes. A backbone alone is for training."""

import json
from dataclasses import asdict, dataclass

import safetensors.torch
import torch
from torch import nn

from faftrack.convert.containers import Content
from faftrack.convert.folding import fold, unfold
from faftrack.convert.tensors import checked, shapes_of
from faftrack.nets.architecture import Architecture
from faftrack.nets.backbone import PIXEL_MEAN, PIXEL_STD, Backbone
from faftrack.nets.faf import FafNet

FORMAT_VERSION = "1"
_PIXELS = {"pixel_mean": PIXEL_MEAN, "pixel_std": PIXEL_STD}


@dataclass(frozen=True)
class Weights:
    """A network in evaluation mode, and how its model file is to be written."""

    net: FafNet | Backbone
    preset: str = "tuned"
    precision: torch.dtype = torch.float32

    @property
    def backbone(self) -> Backbone:
        return self.net.backbone if isinstance(self.net, FafNet) else self.net


def _layers(net: FafNet | Backbone) -> dict[str, nn.Module]:
    return dict(net.named_modules(prefix="" if isinstance(net, FafNet) else "backbone"))


def write_model(weights: Weights) -> bytes:
    tensors = {
        name: (tensor.to(weights.precision) if tensor.ndim > 1 else tensor).contiguous()
        for name, tensor in fold(_layers(weights.net)).items()
    }
    for name, tensor in tensors.items():
        if not tensor.isfinite().all():
            raise ValueError(f"tensor {name!r} is out of range once batch norm is folded in")
    metadata = {"format_version": FORMAT_VERSION, "tracker": "none"}
    if isinstance(weights.net, FafNet):
        architecture = json.dumps(asdict(weights.net.architecture) | _PIXELS)
        metadata |= {"tracker": "faf", "preset": weights.preset, "architecture": architecture}
    return safetensors.torch.save(tensors, metadata)


def read_model(content: Content) -> Weights:
    metadata = content.metadata
    if (version := metadata["format_version"]) != FORMAT_VERSION:
        raise ValueError(
            f"it has format version {version!r}, but this release reads {FORMAT_VERSION}"
        )
    net: FafNet | Backbone = Backbone((0, 0, 0))
    if metadata.get("tracker") != "none":
        fields = json.loads(metadata.get("architecture", "null"))
        net = FafNet(Architecture.from_fields(fields, ignored=_PIXELS))
    layers = _layers(net)
    unfold(checked(content.entries, shapes_of(fold(layers))), layers)
    halves = any(tensor.dtype == torch.float16 for tensor in content.entries.values())
    precision = torch.float16 if halves else torch.float32
    return Weights(net.eval(), metadata.get("preset", "tuned"), precision)
