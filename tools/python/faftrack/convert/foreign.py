"""Other projects' layouts: torchvision's and timm's ResNet-18, and pytracking's ATOM."""

import re
from collections.abc import Mapping
from typing import Any

from torch import Tensor

from faftrack.convert.tensors import checked, shapes_of
from faftrack.nets.architecture import ATOM, RESNET18
from faftrack.nets.backbone import Backbone
from faftrack.nets.faf import FafNet
from faftrack.nets.iou_net import BINS8, BINS16

_RESNET_NAMES = (
    (r"^stem\.paths\.hh", "conv1"),
    (r"^stem\.norm_high", "bn1"),
    (r"conv(\d)\.paths\.hh", r"conv\1"),
    (r"conv(\d)\.norm_high", r"bn\1"),
    (r"shortcut\.paths\.hh", "downsample.0"),
    (r"shortcut\.norm_high", "downsample.1"),
)
_ATOM_LAYERS = {
    "reference8": "conv3_1r",
    "summary8": "fc3_1r",
    "reference16": "conv4_1r",
    "modulation8": "fc34_3r",
    "modulation16": "fc34_4r",
    "test8a": "conv3_1t",
    "test8b": "conv3_2t",
    "test16a": "conv4_1t",
    "test16b": "conv4_2t",
    "dense8": "fc3_rt",
    "dense16": "fc4_rt",
    "predictor": "iou_predictor",
}
_ATOM_PARTS = ((r"paths\.hh", "0"), ("norm_high", "1"), (r"^norm\.", "bn."))
_BACKBONE, _HEAD = "feature_extractor.", "bb_regressor."


def _renamed(name: str, rules: tuple[tuple[str, str], ...]) -> str:
    for pattern, replacement in rules:
        name = re.sub(pattern, replacement, name)
    return name


def _load_resnet(backbone: Backbone, state: Mapping[str, object], prefix: str) -> None:
    if f"{prefix}layer1.0.conv3.weight" in state:
        raise ValueError("its backbone has bottleneck blocks, as ResNet-50 does; use a ResNet-18")
    if f"{prefix}layer1.2.conv1.weight" in state:
        raise ValueError("its backbone is deeper than ResNet-18")
    shapes = shapes_of(backbone.state_dict())
    names = {ours: prefix + _renamed(ours, _RESNET_NAMES) for ours in shapes}
    unused = (f"{prefix}layer4.", f"{prefix}fc.", _HEAD)
    used = {name: tensor for name, tensor in state.items() if not name.startswith(unused)}
    tensors = checked(used, {names[ours]: shape for ours, shape in shapes.items()})
    backbone.load_state_dict({ours: tensors[name] for ours, name in names.items()}, strict=False)


def is_resnet(state: Mapping[str, object]) -> bool:
    return "conv1.weight" in state or "layer1.0.conv1.weight" in state


def read_resnet(state: Mapping[str, object]) -> Backbone:
    backbone = Backbone(RESNET18)
    _load_resnet(backbone, state, "")
    return backbone


def is_atom(state: Mapping[str, object]) -> bool:
    return any(name.startswith(_HEAD) for name in state)


def _atom_name(ours: str) -> str:
    layer, rest = ours.split(".", 1)
    return f"{_HEAD}{_ATOM_LAYERS[layer]}.{_renamed(rest, _ATOM_PARTS)}"


def _bias_before(running_mean: str) -> str:
    """ATOM's layers have a bias in front of their batch norm."""
    return running_mean.replace("1.running_mean", "0.bias").replace(
        "bn.running_mean", "linear.bias"
    )


def read_atom(state: Mapping[str, object], checkpoint: Mapping[str, Any]) -> FafNet:
    if any(name.startswith("classifier.") for name in state):
        raise ValueError("it is a DiMP-style network, not ATOM")
    if checkpoint.get("actor_type") == "AtomBBKLActor":
        raise ValueError("it was trained with a density loss (atom_prob_ml), and predicts no IoU")
    net = FafNet(ATOM)
    _load_resnet(net.backbone, state, _BACKBONE)

    shapes = {_atom_name(name): shape for name, shape in shapes_of(net.iou.state_dict()).items()}
    means = [name for name in shapes if name.endswith("running_mean")]
    shapes |= {_bias_before(name): shapes[name] for name in means}
    tensors = checked({name: t for name, t in state.items() if name.startswith(_HEAD)}, shapes)
    for name in means:
        tensors[name] = tensors[name] - tensors[_bias_before(name)]
    ours: dict[str, Tensor] = {n: tensors[_atom_name(n)] for n in shapes_of(net.iou.state_dict())}
    for name, bins in (("dense8.linear.weight", BINS8), ("dense16.linear.weight", BINS16)):
        # ATOM flattens a pooled box channel first, and the runtime channel last.
        ours[name] = ours[name].view(ATOM.hidden, -1, bins * bins).transpose(1, 2).flatten(1)
    net.iou.load_state_dict(ours, strict=False)
    return net
