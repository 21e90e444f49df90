"""The histogram paper's own checkpoints (vivinousi/DCHT)."""

from collections.abc import Mapping

import torch
from torch import Tensor

from faftrack.convert.tensors import checked
from faftrack.nets.architecture import DCHT
from faftrack.nets.histogram import AlexHistograms, UnpaddedConv

_NORM_PARTS = ("weight", "bias", "running_mean", "running_var")
_NORM_EPSILON = 1e-5


def is_dcht(state: Mapping[str, object]) -> bool:
    return any("branch.bof1." in name for name in state)


def _scale_and_bias(tensors: dict[str, Tensor], norm: str) -> tuple[Tensor, Tensor]:
    weight, bias, mean, variance = (tensors[f"{norm}.{part}"] for part in _NORM_PARTS)
    scale = weight / (variance + _NORM_EPSILON).sqrt()
    return scale, bias - scale * mean


@torch.no_grad()
def read_dcht(state: Mapping[str, object]) -> AlexHistograms:
    if not any(name.startswith("model.") for name in state):
        raise ValueError("it is DCHT's starting point for training; use pretrained_model.pth")
    net = AlexHistograms(DCHT)
    layers = {name: conv for name, conv in net.named_children() if isinstance(conv, UnpaddedConv)}
    shapes = {"model.join.weights": [1, DCHT.codewords, 1, 1, 1]}
    shapes |= {f"model.norm.bn.{part}": [1] for part in _NORM_PARTS}
    for name, conv in layers.items():
        kernel = [*conv.weight.permute(0, 3, 1, 2).shape]
        if name.startswith("bof"):
            shapes[f"model.branch.{name}.conv.weight"] = kernel
            continue
        shapes[f"model.branch.{name}.0.weight"] = kernel
        for part in ("0.bias", *(f"1.{part}" for part in _NORM_PARTS)):
            shapes[f"model.branch.{name}.{part}"] = kernel[:1]
    tensors = checked(state, shapes)

    for name, conv in layers.items():
        theirs = f"model.branch.{name}"
        if name.startswith("bof"):
            conv.weight.copy_(tensors[f"{theirs}.conv.weight"].permute(0, 2, 3, 1))
            continue
        scale, bias = _scale_and_bias(tensors, f"{theirs}.1")
        conv.weight.copy_(
            tensors[f"{theirs}.0.weight"].permute(0, 2, 3, 1) * scale.view(-1, 1, 1, 1)
        )
        conv.bias.copy_(scale * tensors[f"{theirs}.0.bias"] + bias)
    net.resemblance.weights.copy_(tensors["model.join.weights"].flatten())
    net.resemblance.logit.copy_(torch.cat(_scale_and_bias(tensors, "model.norm.bn")))
    return net
