"""The C++ networks against the PyTorch ones, layer by layer, through the converter."""

from dataclasses import asdict

import pytest
import torch
from torch.nn.functional import max_pool2d

from faftrack.convert.cli import convert
from faftrack.nets.architecture import ATOM, Architecture
from faftrack.nets.backbone import Block
from faftrack.nets.iou_net import pool_levels
from faftrack.nets.octave import OctaveConv
from support import probe, random_images, random_net, relative_error

ARCHITECTURES = {
    "default": Architecture(),
    "atom": ATOM,
    "mixed": Architecture(
        reference8=32, reference16=16, test8=48, test16=16, hidden=32, alphas=(0.25, 0, 0.75)
    ),
    "format 2": Architecture(stem=32, blocks=(1, 2, 3), neck=128, identity=128),
}
# Program, device, crop side, and the error allowed in a layer, as a share of its RMS value.
# Model files hold halves, which accounts for the float figure.
DEVICES = {
    "float": ("probe", "float", 288, 1.5e-3),
    "int8": ("probe", "int8", 160, 5e-2),
    "emulated": ("probe-emulated", "cuda", 96, 3e-3),
}
SIDE_OF_BOXES = 96
BOXES = [[30, 25, 40, 44], [28.5, 27.2, 41, 38], [-9.5, 40.3, 50.5, 70], [50.1, 20.9, 17, 33]]


def record_layers(net, into):
    """Each convolution's output as the runtime has it: after any shortcut, ReLU and max-pool."""
    for name, layer in net.named_modules():
        fused_into_block = name.endswith(("conv2", "shortcut"))
        as_dense = name.startswith(("iou.summary", "iou.modulation"))
        if isinstance(layer, Block | OctaveConv) and not fused_into_block and not as_dense:
            key = f"{name}.conv2" if isinstance(layer, Block) else name

            def hook(_layer, _inputs, output, key=key):
                for side, values in output.relu()._asdict().items():
                    if values is not None:
                        pooled = max_pool2d(values, 3, 2, 1) if key == "backbone.stem" else values
                        into[f"{key}.{side}"] = pooled.permute(0, 2, 3, 1)

            layer.register_forward_hook(hook)


def expected_outputs(net, images, boxes):
    layers, expected = {}, {}
    record_layers(net, layers)
    features = net.backbone(images[0])
    modulation = net.iou.modulation(features, net.iou.test_maps(features), boxes[:1])
    for name, values in layers.items():
        if not name.startswith("iou."):
            expected[f"reference.{name}"] = values
    layers.clear()

    proposals = boxes[None, 1:].clone().requires_grad_()
    features = net.backbone(images[1])
    pooled = pool_levels(net.iou.test_maps(features), proposals)
    if net.neck is not None:
        layers["neck.conv2.high"] = net.neck(features.f16).permute(0, 2, 3, 1)
        expected["embeddings"] = net.identity(features, proposals)
    predictions = net.iou.predict(pooled, modulation)
    predictions[..., 0].sum().backward()
    return expected | {
        **{f"test.{name}": values for name, values in layers.items()},
        "modulation8": modulation.at8.expand_as(pooled.at8[:, :1]),
        "modulation16": modulation.at16.expand_as(pooled.at16[:, :1]),
        "predictions": predictions,
        "box_gradients": proposals.grad,
    }


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_layer_and_the_box_gradient_match(tmp_path, architecture, device):
    program, device_name, side, tolerance = DEVICES[device]
    net = random_net(ARCHITECTURES[architecture])
    torch.save({"architecture": asdict(net.architecture), "net": net.state_dict()}, tmp_path / "pt")
    convert(tmp_path / "pt", tmp_path / "model")
    images = random_images(side)
    boxes = torch.tensor(BOXES) * side / SIDE_OF_BOXES
    actual = probe(program, tmp_path / "model", device_name, images, boxes)
    expected = expected_outputs(net, images, boxes)
    assert set(actual) == set(expected)
    for name, values in expected.items():
        # The gradient jumps when rounding moves a hidden unit across zero. The share of such
        # units goes with the rounding error, so the jump goes with its root.
        allowed = tolerance**0.5 if name == "box_gradients" else tolerance
        assert relative_error(actual[name], values) < allowed, name
