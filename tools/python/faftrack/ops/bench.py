"""Times an operator at your own shape, beside the same maths in PyTorch's own operators.

With no operator named, it runs a tracker's shapes and a detector's.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from faftrack.ops import OctaveConv2d, composed, prroi_pool2d

USUAL = (
    "prroi 1 64 36 36 --rois 10 --bins 5 5",
    "prroi 27 64 20 20 --rois 25 --bins 5 5",
    "prroi 1 256 200 304 --rois 128 --bins 7 7",
    "octave 1 64 72 72 --alpha 0.125",
    "octave 1 128 36 36",
    "octave 1 256 18 18",
    "octave 1 256 200 304",
)


class Rivals(NamedTuple):
    ours: Callable[[], Sequence[Tensor | None]]
    theirs: Callable[[], Sequence[Tensor | None]]


def _draw(shape: Sequence[int], given: argparse.Namespace) -> Tensor:
    layout = torch.channels_last if given.channels_last else torch.contiguous_format
    values = torch.randn(*shape, device=given.device, dtype=getattr(torch, given.dtype))
    return values.contiguous(memory_format=layout)


def _prroi(given: argparse.Namespace) -> Rivals:
    images, channels, height, width = given.shape
    features = _draw(given.shape, given).requires_grad_()
    sides = torch.tensor([width, height])
    size = sides * (0.1 + 0.3 * torch.rand(images, given.rois, 2))
    corner = (sides - size) * torch.rand_like(size)
    index = torch.arange(images)[:, None, None].expand(-1, given.rois, 1)
    rois = torch.cat([index, corner, corner + size], -1).flatten(0, 1)
    boxes = torch.cat([corner, size], -1).to(given.device).requires_grad_()
    rois = rois.to(given.device).requires_grad_()
    down, across = given.bins
    by_ours = _draw((len(rois), channels, down, across), given)
    by_theirs = by_ours.permute(0, 2, 3, 1).contiguous().view(images, -1, down, across, channels)

    # Both return what they have in one form: the gradients for the map, and for x2 and y2.
    def ours() -> list[Tensor]:
        pooled = prroi_pool2d(features, rois, down, across, 1, channels_last=given.channels_last)
        by_features, by_rois = torch.autograd.grad(pooled, (features, rois), by_ours)
        return [by_features, by_rois[:, 3:]]

    def theirs() -> list[Tensor]:
        pooled = composed.prroi_pool(features, boxes, down, across)
        by_features, by_boxes = torch.autograd.grad(pooled, (features, boxes), by_theirs)
        return [by_features, by_boxes.flatten(0, 1)[:, 2:]]

    return Rivals(ours, theirs)


def _octave(given: argparse.Namespace) -> Rivals:
    images, channels, height, width = given.shape
    sizes = channels, given.outputs or channels, given.kernel, given.stride
    layer = OctaveConv2d(*sizes, alpha_in=given.alpha, alpha_out=given.alpha, bias=False)
    high = _draw((images, layer.inputs[0], height, width), given)
    low = _draw((images, layer.inputs[1], height // 2, width // 2), given)
    for weight in layer.requires_grad_(False).parameters():
        weight.data = _draw(weight.shape, given) / channels
    maps = high, low if low.numel() else None
    weights = layer.hh, layer.hl, layer.lh, layer.ll
    return Rivals(
        lambda: layer(maps), lambda: composed.octave_conv2d(*maps, *weights, stride=given.stride)
    )


def _milliseconds(rivals: Rivals, given: argparse.Namespace) -> list[float]:
    """Medians. The two take turns, so that a change in the machine's load meets both."""
    on_gpu = given.device.type == "cuda"
    clock = time.process_time if given.cpu_time else time.perf_counter
    repeats = 10 if on_gpu else 1  # A wait takes longer than a small kernel.
    times: list[list[float]] = [[], []]
    while len(times[0]) < 3 or repeats * sum(map(sum, times)) < given.seconds:
        for call, taken in zip(rivals, times, strict=True):
            if on_gpu:
                torch.cuda.synchronize(given.device)
            start = clock()
            for _ in range(repeats):
                call()
            if on_gpu:
                torch.cuda.synchronize(given.device)
            taken.append((clock() - start) / repeats)
    return [1000 * statistics.median(taken) for taken in times]


def _measure(given: argparse.Namespace) -> str:
    torch.manual_seed(0)
    rivals = _prroi(given) if given.operator == "prroi" else _octave(given)
    difference = max(
        float((a.detach() - b.detach()).abs().max() / b.detach().abs().max())
        for a, b in zip(rivals.ours(), rivals.theirs(), strict=True)
        if a is not None and b is not None
    )
    ours, theirs = _milliseconds(rivals, given)
    return (
        f"{ours:.3f} ms, PyTorch {theirs:.3f} ms: {theirs / ours:.2f} times as fast, "
        f"differing by {difference:.0e}"
    )


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m faftrack.ops.bench", description=__doc__)
    add = parser.add_argument
    add("operator", nargs="?", choices=["prroi", "octave"], help="prroi includes both gradients")
    add("shape", nargs="*", type=_positive, help="the input's N C H W")
    add("--device", type=torch.device, default="cuda" if torch.cuda.is_available() else "cpu")
    add("--dtype", choices=["float32", "float16", "bfloat16"], default="float32")
    add("--channels-last", action="store_true")
    add("--threads", type=_positive, default=torch.get_num_threads())
    add("--seconds", type=float, default=1, help="to spend on each shape")
    add("--cpu-time", action="store_true", help="count CPU time, for a machine that is busy")
    add = parser.add_argument_group("prroi").add_argument
    add("--rois", type=_positive, default=10, help="on each image, of 0.1 to 0.4 of its sides")
    add("--bins", type=_positive, nargs=2, default=[7, 7], metavar=("DOWN", "ACROSS"))
    add = parser.add_argument_group("octave").add_argument
    add("--outputs", type=_positive, help="channels; by default C")
    add("--alpha", type=float, default=0.5, help="the low frequency's share of the channels")
    add("--kernel", type=_positive, default=3)
    add("--stride", type=_positive, default=1)
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _parser()
    chosen = parser.parse_args(arguments)
    torch.set_num_threads(chosen.threads)
    torch.backends.cudnn.benchmark = True
    print(f"{chosen.device}, {chosen.dtype}, threads: {chosen.threads}")
    for line in [""] if chosen.operator else USUAL:
        given = argparse.Namespace(**vars(chosen))
        given = parser.parse_args(line.split(), given) if line else given
        if len(given.shape) != 4:
            parser.error(f"the shape is {given.shape}, but must be N C H W")
        try:
            print(f"{given.operator} {' x '.join(map(str, given.shape))}: {_measure(given)}")
        except ValueError as error:
            parser.error(str(error))


if __name__ == "__main__":
    main()
