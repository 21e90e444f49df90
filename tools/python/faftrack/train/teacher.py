"""The ImageNet ResNet-18 that the octave backbone starts from and learns to imitate."""

import re
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from faftrack.nets.backbone import Backbone, Block
from faftrack.nets.octave import OctaveConv

_TIMM_TO_OURS = (
    (r"^conv1\.", "stem.paths.hh."),
    (r"^bn1\.", "stem.norm_high."),
    (r"\.conv(\d)\.", r".conv\1.paths.hh."),
    (r"\.bn(\d)\.", r".conv\1.norm_high."),
    (r"\.downsample\.0\.", ".shortcut.paths.hh."),
    (r"\.downsample\.1\.", ".shortcut.norm_high."),
)


def load_teacher(source: str) -> Backbone:
    """Reads a timm ResNet-18 from a safetensors file or, by name, from Hugging Face."""
    path = source if Path(source).is_file() else hf_hub_download(source, "model.safetensors")
    state = {}
    for name, tensor in load_file(path).items():
        if not name.startswith(("layer4.", "fc.")):
            ours = name
            for pattern, replacement in _TIMM_TO_OURS:
                ours = re.sub(pattern, replacement, ours)
            state[ours] = tensor
    teacher = Backbone((0, 0, 0))
    teacher.load_state_dict(state)
    return teacher.eval().requires_grad_(False)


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
