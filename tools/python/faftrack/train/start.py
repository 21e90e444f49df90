"""Where a run's weights start: an ImageNet ResNet-18 cut into octaves, or an earlier model."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from faftrack.convert.folding import Norm, scale_and_bias, set_norm
from faftrack.convert.reader import read_weights
from faftrack.convert.tensors import shapes_of
from faftrack.nets.architecture import RESNET18
from faftrack.nets.backbone import Backbone, Block, normalise
from faftrack.nets.faf import FafNet
from faftrack.nets.histogram import OctaveHistograms
from faftrack.nets.octave import OctaveConv, Octaves
from faftrack.train.batches import Batches
from faftrack.train.optimiser import Optimiser
from faftrack.train.recipe import Recipe
from faftrack.train.teachers import Teacher, unexplained_variance

# The front has few weights and sees little of the image, so small patches and batches teach it.
_FRONT_SIDE, _FRONT_PARTS, _FRONT_RATE = 96, 4, 0.015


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


def initialise_from(student: Backbone, teacher: Teacher) -> None:
    """Cuts each of the teacher's kernels into the four octave paths."""
    if not isinstance(teacher, Backbone):
        raise ValueError("a DINOv2 teacher needs start_from")
    if (student.shape.stem, student.shape.blocks) != (RESNET18.stem, RESNET18.blocks):
        raise ValueError("a stem or blocks other than ResNet-18's need start_from")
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


def _refit_front(student: Backbone, earlier: Backbone, recipe: Recipe, batches: Batches) -> None:
    """Teaches a stem and a first stage of another shape to give what the earlier ones gave."""
    front = nn.Sequential(student.stem, student.layer1).train()
    optimiser = Optimiser(front, recipe)
    device = next(student.parameters()).device
    for step in tqdm(range(recipe.front_steps), "front", unit="step"):
        if step % _FRONT_PARTS == 0:
            crops = normalise(batches[step].pixels.to(device))
        images = crops[step % _FRONT_PARTS :: _FRONT_PARTS, :, -_FRONT_SIDE:, -_FRONT_SIDE:]
        wanted, given = (net.layer1(Octaves(net.run_stem(images))) for net in (earlier, student))
        pairs = (pair for pair in zip(given, wanted, strict=True) if pair[0] is not None)
        torch.stack([unexplained_variance(*pair) for pair in pairs]).mean().backward()  # type: ignore[no-untyped-call]
        optimiser.step(_FRONT_RATE * (1 - step / recipe.front_steps))
    front.eval()


def continue_from(net: FafNet | OctaveHistograms, recipe: Recipe, batches: Batches) -> None:
    """Takes each part of the earlier model that has the same shape."""
    earlier = read_weights(Path(recipe.start_from))
    old, new = earlier.backbone.shape, net.backbone.shape
    if (old.alphas, old.blocks[1:]) != (new.alphas, new.blocks[1:]):
        raise ValueError(
            f"{recipe.start_from}: its alphas {old.alphas} or its later blocks {old.blocks[1:]} "
            "differ from the recipe's"
        )

    def parts(whole: nn.Module, backbone: Backbone) -> dict[str, nn.Module]:
        return dict(whole.named_children()) | dict(backbone.named_children())

    known = parts(earlier.net, earlier.backbone)
    for name, part in parts(net, net.backbone).items():
        if name in known and shapes_of(known[name].state_dict()) == shapes_of(part.state_dict()):
            part.load_state_dict(known[name].state_dict())
    if (old.stem, old.blocks[0]) != (new.stem, new.blocks[0]):
        source = earlier.backbone.requires_grad_(False).to(next(net.parameters()).device)
        _refit_front(net.backbone, source, recipe, batches)


@torch.no_grad()
def adopt_statistics(model: nn.Module, forward: Callable[[], object]) -> None:
    """Gives each batch norm the statistics of what it sees, without changing what it computes.

    A model file has none, and a first step on batch statistics would otherwise undo its training.
    A new layer does change: it starts to normalise.
    """

    def adopt(norm: Norm, inputs: tuple[Tensor]) -> None:
        by_channel = inputs[0].float().transpose(0, 1).flatten(1)
        mean, variance = by_channel.mean(1), by_channel.var(1)
        if (norm.weight == 1).all():
            norm.load_state_dict({"running_mean": mean, "running_var": variance}, strict=False)
        else:
            set_norm(norm, *scale_and_bias(norm), mean, variance)

    norms = [layer for layer in model.modules() if isinstance(layer, Norm)]
    hooks = [norm.register_forward_pre_hook(adopt) for norm in norms]
    forward()
    for hook in hooks:
        hook.remove()
