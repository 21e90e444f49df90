"""Random checkpoints in other projects' layouts, and ATOM's forward pass on one as it stands."""

import sys
from collections import OrderedDict
from types import ModuleType
from unittest import mock

import torch
from torch.nn import functional

from faftrack.nets.prroi import prroi_pool

# Outputs, inputs and kernel size.
ATOM_CONVS = {
    "conv3_1r": (128, 128, 3),
    "conv3_1t": (256, 128, 3),
    "conv3_2t": (256, 256, 3),
    "fc3_1r": (256, 128, 3),
    "conv4_1r": (256, 256, 3),
    "conv4_1t": (256, 256, 3),
    "conv4_2t": (256, 256, 3),
    "fc34_3r": (256, 512, 1),
    "fc34_4r": (256, 512, 1),
}


def weights(*shape):
    return torch.randn(shape) * (shape[0] / torch.Size(shape).numel()) ** 0.5


def norm(name, channels):
    return {
        f"{name}.weight": torch.rand(channels) + 0.5,
        f"{name}.bias": 0.2 * torch.randn(channels),
        f"{name}.running_mean": 0.2 * torch.randn(channels),
        f"{name}.running_var": torch.rand(channels) + 0.5,
        f"{name}.num_batches_tracked": torch.tensor(7),
    }


def resnet_state():
    torch.manual_seed(2)
    state = {"conv1.weight": weights(64, 3, 7, 7), **norm("bn1", 64)}
    inputs = 64
    for number, width in enumerate((64, 64, 128, 128, 256, 256, 512, 512)):
        block = f"layer{number // 2 + 1}.{number % 2}"
        for conv, conv_inputs in ((1, inputs), (2, width)):
            state[f"{block}.conv{conv}.weight"] = weights(width, conv_inputs, 3, 3)
            state |= norm(f"{block}.bn{conv}", width)
        if inputs != width:
            state[f"{block}.downsample.0.weight"] = weights(width, inputs, 1, 1)
            state |= norm(f"{block}.downsample.1", width)
        inputs = width
    return state | {"fc.weight": weights(1000, 512), "fc.bias": torch.zeros(1000)}


def atom_state():
    backbone = {f"feature_extractor.{name}": t for name, t in resnet_state().items()}
    head = {"iou_predictor.weight": weights(1, 512), "iou_predictor.bias": torch.randn(1)}
    for name, (outputs, inputs, size) in ATOM_CONVS.items():
        head[f"{name}.0.weight"] = weights(outputs, inputs, size, size)
        head |= {f"{name}.0.bias": torch.randn(outputs), **norm(f"{name}.1", outputs)}
    for name, inputs in (("fc3_rt", 6400), ("fc4_rt", 2304)):
        head[f"{name}.linear.weight"] = weights(256, inputs)
        head |= {f"{name}.linear.bias": torch.randn(256), **norm(f"{name}.bn", 256)}
    return OrderedDict(backbone | {f"bb_regressor.{name}": t for name, t in head.items()})


def dcht_state():
    torch.manual_seed(3)
    state = {"join.weights": torch.rand(1, 512, 1, 1, 1) + 0.5, **norm("norm.bn", 1)}
    shapes = (96, 3, 11, 11), (256, 48, 5, 5), (384, 256, 3, 3), (384, 192, 3, 3)
    for number, shape in enumerate(shapes, 1):
        kernel = weights(*shape)
        # The first layer sees levels up to 255.
        centred = (kernel - kernel.mean((1, 2, 3), keepdim=True)) / (40 if number == 1 else 1)
        state[f"branch.conv{number}.0.weight"] = centred
        state[f"branch.conv{number}.0.bias"] = 0.1 * torch.randn(shape[0])
        state |= norm(f"branch.conv{number}.1", shape[0])
    state["branch.bof1.conv.weight"] = weights(256, 256, 5, 5)
    state["branch.bof2.conv.weight"] = weights(256, 384, 3, 3)
    return OrderedDict({f"model.{name}": tensor for name, tensor in state.items()})


def _normed(state, name, x):
    parts = "running_mean", "running_var", "weight", "bias"
    return functional.batch_norm(x, *(state[f"model.{name}.{part}"] for part in parts))


def dcht_histograms(state, image):
    def block(number, x, **options):
        kernel, bias = (state[f"model.branch.conv{number}.0.{p}"] for p in ("weight", "bias"))
        x = functional.conv2d(x, kernel, bias, **options)
        return _normed(state, f"branch.conv{number}.1", x).relu()

    def bag(number, x, window):
        codes = functional.conv2d(x, state[f"model.branch.bof{number}.conv.weight"]).abs()
        return functional.avg_pool2d(codes / codes.sum(1, keepdim=True), window, 1)

    x = functional.max_pool2d(block(1, image, stride=2), 3, 2)
    x = functional.max_pool2d(block(2, x, groups=2), 3, 2)
    return torch.cat([bag(1, x, 5), bag(2, block(4, block(3, x), groups=2), 3)], 1)


def dcht_scores(state, template, searched):
    kernel = template.sqrt() * state["model.join.weights"][..., 0] / 16
    return _normed(state, "norm.bn", functional.conv2d(searched.sqrt(), kernel))


def save_atom(state, path, package="ltr.admin", zipped=True, actor="AtomActor"):
    """With the helper objects that pytracking's trainer pickles, from modules that then vanish."""
    modules = {}

    def helper(module, name, **fields):
        parts = f"{package}.{module}".split(".")
        for end in range(1, len(parts) + 1):
            owner = modules.setdefault(".".join(parts[:end]), ModuleType(".".join(parts[:end])))
        setattr(owner, name, type(name, (), {"__module__": owner.__name__}))
        instance = getattr(owner, name)()
        vars(instance).update(fields)
        return instance

    environment = helper("local", "EnvironmentSettings", workspace_dir="")
    meters = OrderedDict(
        loss=helper("stats", "AverageMeter", avg=0.1, history=[0.3, 0.2]),
        rate=helper("stats", "StatValue", val=1e-3, history=[]),
    )
    checkpoint = {
        "epoch": 40,
        "actor_type": actor,
        "net_type": "ATOMnet",
        "net": state,
        "net_info": None,
        "constructor": helper(
            "model_constructor", "NetConstructor", fun_name="atom_resnet18", args=(), kwds={}
        ),
        "optimizer": torch.optim.Adam([torch.zeros(1)]).state_dict(),
        "stats": OrderedDict(train=meters, val=None),
        "settings": helper("settings", "Settings", env=environment, device=torch.device("cuda:0")),
    }
    with mock.patch.dict(sys.modules, modules):
        torch.save(checkpoint, path, _use_new_zipfile_serialization=zipped)


def normalised(state, name, x):
    parts = ("running_mean", "running_var", "weight", "bias")
    return functional.batch_norm(x, *(state[f"{name}.{part}"] for part in parts))


def resnet_features(state, image, prefix=""):
    def unit(x, conv, batch_norm, stride=1):
        kernel = state[f"{prefix}{conv}.weight"]
        x = functional.conv2d(x, kernel, None, stride, kernel.shape[-1] // 2)
        return normalised(state, prefix + batch_norm, x)

    x = functional.max_pool2d(unit(image, "conv1", "bn1", 2).relu(), 3, 2, 1)
    stages = []
    for block in ("layer1.0", "layer1.1", "layer2.0", "layer2.1", "layer3.0", "layer3.1"):
        stride = 2 if block in ("layer2.0", "layer3.0") else 1
        inner = unit(x, f"{block}.conv1", f"{block}.bn1", stride).relu()
        if stride == 2:
            x = unit(x, f"{block}.downsample.0", f"{block}.downsample.1", 2)
        x = (x + unit(inner, f"{block}.conv2", f"{block}.bn2")).relu()
        stages.append(x)
    return stages[3], stages[5]


def atom_forward(state, images, reference_box, boxes):
    """The test image's two feature maps, and each box's predicted IoU."""
    head = {name.removeprefix("bb_regressor."): tensor for name, tensor in state.items()}

    def conv(name, x):
        padding = 0 if name.startswith("fc") else 1
        x = functional.conv2d(x, head[f"{name}.0.weight"], head[f"{name}.0.bias"], 1, padding)
        return normalised(head, f"{name}.1", x).relu()

    def pool(x, rois, bins, stride):
        return prroi_pool(x, rois[None], bins, stride)[0].permute(0, 3, 1, 2)

    def linear(name, x):
        return functional.linear(x.flatten(1), head[f"{name}.weight"], head[f"{name}.bias"])

    r8, r16 = resnet_features(state, images[0], "feature_extractor.")
    a = conv("fc3_1r", pool(conv("conv3_1r", r8), reference_box, 3, 8))
    summary = torch.cat([a, pool(conv("conv4_1r", r16), reference_box, 1, 16)], 1)
    f8, f16 = resnet_features(state, images[1], "feature_extractor.")
    hidden = []
    for level, features, bins, stride in ((3, f8, 5, 8), (4, f16, 3, 16)):
        maps = conv(f"conv{level}_2t", conv(f"conv{level}_1t", features))
        pooled = pool(maps * conv(f"fc34_{level}r", summary), boxes, bins, stride)
        hidden.append(normalised(head, f"fc{level}_rt.bn", linear(f"fc{level}_rt.linear", pooled)))
    return f8, f16, linear("iou_predictor", torch.cat(hidden, 1).relu())
