"""Batch norm folded into the layer before it, as model files have it, and the way back."""

import torch
from torch import Tensor, nn

from faftrack.nets.histogram import Resemblance, UnpaddedConv
from faftrack.nets.iou_net import Dense, IouNet
from faftrack.nets.octave import OctaveConv

Norm = nn.BatchNorm1d | nn.BatchNorm2d
# A batch norm and the weights that feed it, by their names in the file.
Unit = tuple[Norm, dict[str, Tensor]]

# Their inputs are as small as their kernels, so the runtime has them as dense layers.
_CONVS_AS_DENSE = ("iou.summary8", "iou.modulation8", "iou.modulation16")
# Unfolded weights get the size of trained ones, since the optimiser's steps have a fixed size.
_TRAINED_RMS = 0.05


def _units(name: str, layer: nn.Module) -> list[Unit]:
    """The weights are views, in the file's order of axes."""
    if isinstance(layer, Dense):
        return [(layer.norm, {f"{name}.weight": layer.linear.weight})]
    if not isinstance(layer, OctaveConv):
        return []
    units: list[Unit] = []
    for side, norm in (("h", layer.norm_high), ("l", layer.norm_low)):
        kernels = {
            f"{name}.{'weight' if name in _CONVS_AS_DENSE else path}": conv.get_parameter("weight")
            for path, conv in layer.paths.items()
            if path[1] == side
        }
        if norm is not None:
            units.append(
                (norm, {key: kernel.permute(0, 2, 3, 1) for key, kernel in kernels.items()})
            )
    return units


def _unnormalised(name: str, layer: nn.Module) -> dict[str, Tensor]:
    if isinstance(layer, IouNet | Resemblance | UnpaddedConv) or name == "iou.predictor":
        return {f"{name}.{part}": p for part, p in layer.named_parameters(recurse=False)}
    return {}


def _by_output(factors: Tensor, weights: Tensor) -> Tensor:
    return factors.view(-1, *[1] * (weights.ndim - 1))


def scale_and_bias(norm: Norm) -> tuple[Tensor, Tensor]:
    assert norm.running_mean is not None and norm.running_var is not None
    scale = norm.weight / (norm.running_var + norm.eps).sqrt()
    return scale, norm.bias - scale * norm.running_mean


def set_norm(norm: Norm, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor) -> None:
    """Makes the layer compute scale * x + bias, with these statistics."""
    weight, shift = scale * (variance + norm.eps).sqrt(), bias + scale * mean
    state = {"weight": weight, "bias": shift, "running_mean": mean, "running_var": variance}
    norm.load_state_dict(state, strict=False)


@torch.no_grad()
def fold(layers: dict[str, nn.Module]) -> dict[str, Tensor]:
    tensors: dict[str, Tensor] = {}
    for name, layer in layers.items():
        tensors |= {key: tensor.detach() for key, tensor in _unnormalised(name, layer).items()}
        biases = []
        for norm, weights in _units(name, layer):
            scale, bias = scale_and_bias(norm)
            biases.append(bias)
            for key, weight in weights.items():
                scaled = weight * _by_output(scale, weight)
                tensors[key] = scaled.flatten(1) if name in _CONVS_AS_DENSE else scaled
        if biases:
            tensors[f"{name}.bias"] = torch.cat(biases)
    return tensors


@torch.no_grad()
def unfold(tensors: dict[str, Tensor], layers: dict[str, nn.Module]) -> None:
    """Sets the layers so that, in evaluation mode, they compute what the tensors do."""
    for name, layer in layers.items():
        for key, parameter in _unnormalised(name, layer).items():
            parameter.copy_(tensors[key])
        first = 0
        for norm, weights in _units(name, layer):
            rows = torch.cat([tensors[key].flatten(1) for key in weights], 1)
            scale = rows.square().mean(1).sqrt().clamp(min=1e-8) / _TRAINED_RMS
            for key, weight in weights.items():
                weight.copy_(tensors[key].view(weight.shape) / _by_output(scale, weight))
            bias = tensors[f"{name}.bias"][first : first + len(scale)]
            set_norm(norm, scale, bias, torch.zeros_like(scale), torch.ones_like(scale))
            first += len(scale)
