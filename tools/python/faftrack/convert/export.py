"""Writes a network as a model file of format 1, which weights/schema.h describes."""

import json
from dataclasses import asdict

import safetensors.torch
import torch
from torch import Tensor, nn

from faftrack.nets.backbone import PIXEL_MEAN, PIXEL_STD
from faftrack.nets.faf import FafNet
from faftrack.nets.iou_net import Dense
from faftrack.nets.octave import OctaveConv

FORMAT_VERSION = 1
# Their inputs are as small as their kernels, so the runtime has them as dense layers.
_CONVS_AS_DENSE = ("iou.summary8", "iou.modulation8", "iou.modulation16")


def _scale_and_bias(norm: nn.BatchNorm1d | nn.BatchNorm2d) -> tuple[Tensor, Tensor]:
    assert norm.running_mean is not None and norm.running_var is not None
    scale = norm.weight / (norm.running_var + norm.eps).sqrt()
    return scale, norm.bias - scale * norm.running_mean


def _fold_conv(layer: OctaveConv) -> dict[str, Tensor]:
    norms = {"h": layer.norm_high, "l": layer.norm_low}
    folded = {side: _scale_and_bias(norm) for side, norm in norms.items() if norm is not None}
    tensors = {"bias": torch.cat([bias for _, bias in folded.values()])}
    for path, conv in layer.paths.items():
        kernel = conv.get_parameter("weight").permute(0, 2, 3, 1)
        tensors[path] = kernel * folded[path[1]][0][:, None, None, None]
    return tensors


def _fold(name: str, layer: nn.Module) -> dict[str, Tensor]:
    if isinstance(layer, OctaveConv):
        tensors = _fold_conv(layer)
        if name in _CONVS_AS_DENSE:
            tensors["weight"] = tensors.pop("hh").flatten(1)
        return tensors
    if isinstance(layer, Dense):
        scale, bias = _scale_and_bias(layer.norm)
        return {"weight": layer.linear.weight * scale[:, None], "bias": bias}
    if name in ("iou", "iou.predictor"):
        return dict(layer.named_parameters(recurse=False))
    return {}


@torch.no_grad()
def model_file(net: FafNet, preset: str) -> bytes:
    """Batch norm is folded in. Matrices are stored as halves, vectors as floats."""
    tensors = {}
    for layer_name, layer in net.named_modules():
        for part, tensor in _fold(layer_name, layer).items():
            name = f"{layer_name}.{part}"
            tensors[name] = (tensor.half() if tensor.ndim > 1 else tensor).detach().contiguous()
            if not tensors[name].isfinite().all():
                raise ValueError(f"tensor {name!r} is out of range once batch norm is folded in")
    architecture = asdict(net.architecture) | {"pixel_mean": PIXEL_MEAN, "pixel_std": PIXEL_STD}
    metadata = {
        "format_version": str(FORMAT_VERSION),
        "tracker": "faf",
        "preset": preset,
        "architecture": json.dumps(architecture),
    }
    return safetensors.torch.save(tensors, metadata)
