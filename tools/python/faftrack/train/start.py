"""Where a run's weights start: an ImageNet ResNet-18 cut into octaves, or an earlier model."""

from collections.abc import Callable
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from torch import Tensor, nn

from faftrack.convert.folding import Norm, scale_and_bias, set_norm
from faftrack.convert.reader import read_weights
from faftrack.nets.backbone import Backbone, Block
from faftrack.nets.faf import FafNet
from faftrack.nets.histogram import OctaveHistograms
from faftrack.nets.octave import OctaveConv


def load_teacher(source: str) -> Backbone:
    """A plain ResNet-18 from a file that the converter reads or, by name, from Hugging Face."""
    is_file = Path(source).exists() or source.endswith((".pth", ".pt", ".safetensors"))
    path = Path(source if is_file else hf_hub_download(source, "model.safetensors"))
    teacher = read_weights(path).backbone
    if any(teacher.alphas):
        raise ValueError(f"{source}: a teacher must be a plain ResNet-18")
    return teacher.requires_grad_(False)


def _copy_slices(student: OctaveConv, kernel: Tensor, norm: dict[str, Tensor]) -> None:
    inputs = {"h": slice(student.source.high), "l": slice(student.source.high, None)}
    outputs = {"h": slice(student.target.high), "l": slice(student.target.high, None)}
    for path, conv in student.paths.items():
        conv.load_state_dict({"weight": kernel[outputs[path[1]], inputs[path[0]]]})
    for side, layer in (("h", student.norm_high), ("l", student.norm_low)):
        if layer is not None:
            layer.load_state_dict({k: v[outputs[side]] if v.ndim else v for k, v in norm.items()})


def _copy_layer(student: OctaveConv, teacher: OctaveConv) -> None:
    _copy_slices(student, teacher.get_parameter("paths.hh.weight"), teacher.norm_high.state_dict())


def initialise_from(student: Backbone, teacher: Backbone) -> None:
    """Cuts each of the teacher's kernels into the four octave paths."""
    _copy_layer(student.stem, teacher.stem)
    for name, block in student.named_modules():
        if not isinstance(block, Block):
            continue
        source = teacher.get_submodule(name)
        assert isinstance(source, Block)
        _copy_layer(block.conv1, source.conv1)
        _copy_layer(block.conv2, source.conv2)
        if block.shortcut is not None and source.shortcut is not None:
            _copy_layer(block.shortcut, source.shortcut)
        elif block.shortcut is not None:
            # The teacher's shortcut is the identity; its activations have a deviation near 0.3.
            channels = sum(block.shortcut.target)
            norm = nn.BatchNorm2d(channels).state_dict()
            norm["weight"] *= 0.3
            norm["bias"] += 0.2
            _copy_slices(block.shortcut, 0.3 * torch.eye(channels)[:, :, None, None], norm)


def continue_from(net: FafNet | OctaveHistograms, path: Path) -> None:
    """Takes the file's backbone, and the rest too if that has the same shape."""
    earlier = read_weights(path)
    if earlier.backbone.alphas != net.backbone.alphas:
        raise ValueError(f"{path}: its alphas {earlier.backbone.alphas} differ from the recipe's")
    net.backbone.load_state_dict(earlier.backbone.state_dict())
    if not isinstance(earlier.net, Backbone) and earlier.net.architecture == net.architecture:
        net.load_state_dict(earlier.net.state_dict())


@torch.no_grad()
def adopt_statistics(model: nn.Module, forward: Callable[[], object]) -> None:
    """Gives each batch norm the statistics of what it sees, without changing what it computes.

    A model file has none, and a first step on batch statistics would otherwise undo its training.
    """

    def adopt(norm: Norm, inputs: tuple[Tensor]) -> None:
        by_channel = inputs[0].float().transpose(0, 1).flatten(1)
        set_norm(norm, *scale_and_bias(norm), by_channel.mean(1), by_channel.var(1))

    norms = [layer for layer in model.modules() if isinstance(layer, Norm)]
    hooks = [norm.register_forward_pre_hook(adopt) for norm in norms]
    forward()
    for hook in hooks:
        hook.remove()
