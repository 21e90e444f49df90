"""Octave convolution (Chen et al. 2019): whose backward pass is mostly PyTorch's."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from faftrack.ops import _calls
from faftrack.ops._calls import check_shape, check_tensors, describe, empty, floats, memory_format
from faftrack.ops.composed import HIGH, LOW, paths, upsample


def _empty_outputs(
    high: Tensor,
    low: Tensor | None,
    hh: Tensor,
    hl: Tensor | None,
    lh: Tensor | None,
    ll: Tensor | None,
    bias: Tensor | None,
    stride: int,
) -> tuple[Tensor, Tensor]:
    """An operator cannot return None, so an absent low output has no channels."""
    tensors = {"high": high, "low": low, "hh": hh, "hl": hl, "lh": lh, "ll": ll}
    check_tensors(**tensors, bias=bias)
    for name, tensor in tensors.items():
        if tensor is not None and tensor.ndim != 4:  # The library checks the sizes.
            check_shape(name, tensor, *("NCHW" if name in ("high", "low") else "OIKK"))
    if stride not in (1, 2):
        raise ValueError(f"the stride is {stride}, but must be 1 or 2")
    channels = hh.shape[0], 0 if hl is None else hl.shape[0]
    if bias is not None:
        check_shape("bias", bias, sum(channels))
    height, width = ((side + stride - 1) // stride for side in high.shape[2:])
    images, layout = high.shape[0], memory_format(high)
    return (
        empty((images, channels[HIGH], height, width), high, high.dtype, layout),
        empty((images, channels[LOW], height // 2, width // 2), high, high.dtype, layout),
    )


@torch.library.custom_op("faftrack::octave_conv2d", mutates_args=(), device_types=("cpu", "cuda"))
def _convolve(
    high: Tensor,
    low: Tensor | None,
    hh: Tensor,
    hl: Tensor | None,
    lh: Tensor | None,
    ll: Tensor | None,
    bias: Tensor | None,
    stride: int,
) -> tuple[Tensor, Tensor]:
    dtype = high.dtype
    halves = dtype == torch.float16 and _calls.on_gpu(high)
    working = torch.float16 if halves else torch.float32
    high, low = high.to(working), None if low is None else low.to(working)
    outputs = _empty_outputs(high, low, hh, hl, lh, ll, bias, stride)
    weights = [w if w is None or w.dtype == working else w.float() for w in (hh, hl, lh, ll)]
    bias = None if bias is None else floats(bias)
    tensors = [describe(tensor) for tensor in (high, low, *outputs, *weights)]
    arguments = _calls.place(high), tensors, stride, _calls.address(bias)
    # PyTorch's allocator hands this memory on only to later work on the same stream.
    workspace = high.new_empty(_calls.library().octave_workspace(*arguments), dtype=torch.uint8)
    _calls.library().octave_conv(*arguments, workspace.data_ptr(), len(workspace))
    return outputs[HIGH].to(dtype), outputs[LOW].to(dtype)


def _keep(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:  # noqa: ANN401
    *tensors, _, ctx.stride = inputs
    ctx.save_for_backward(*tensors)


def _transposed_layer(
    by_outputs: tuple[Tensor, ...],
    hh: Tensor,
    hl: Tensor | None,
    lh: Tensor | None,
    ll: Tensor | None,
) -> tuple[Tensor, Tensor | None]:
    """The maps' gradients at stride 1. Pooling and upsampling swap, but for a factor of 4."""

    def turned(weight: Tensor | None, factor: float) -> Tensor | None:
        return None if weight is None else weight.flip(2, 3).transpose(0, 1) * factor

    by_low = None if hl is None else by_outputs[LOW]
    weights = turned(hh, 1), turned(lh, 4), turned(hl, 0.25), turned(ll, 1)
    high, low = _convolve(by_outputs[HIGH], by_low, *weights, None, 1)
    return high, None if lh is None else low


def _backward(ctx: Any, *by_outputs: Tensor) -> tuple[Tensor | None, ...]:  # noqa: ANN401
    maps, weights = ctx.saved_tensors[:2], ctx.saved_tensors[2:]
    gradients: list[Tensor | None] = [None] * 8
    to_maps = list(ctx.needs_input_grad[:2])
    # Only here have our kernels been measured to be the faster.
    is_winograd = ctx.stride == 1 and weights[0].shape[2] == 3
    if any(to_maps) and is_winograd and maps[HIGH].is_cpu and maps[HIGH].dtype == torch.float32:
        gradients[:2] = _transposed_layer(by_outputs, *weights)
        to_maps = [False, False]
    for path in paths(weights, ctx.stride):
        slot = 2 + 2 * path.source + path.target
        wanted = [to_maps[path.source], ctx.needs_input_grad[slot], False]
        if not any(wanted):
            continue
        upstream = by_outputs[path.target]
        if path.upsampled:
            upstream = functional.avg_pool2d(upstream, 2, divisor_override=1)
        x, weight = path.pooled(maps[path.source]), path.weight.to(upstream.dtype)
        geometry = [path.stride] * 2, [path.padding] * 2, [1, 1], False, [0, 0], 1
        by_x, by_weight, _ = torch.ops.aten.convolution_backward(
            upstream, x, weight, None, *geometry, wanted
        )
        gradients[slot] = by_weight if wanted[1] else None
        if wanted[0]:
            by_x = upsample(by_x / path.pool**2, path.pool) if path.pool > 1 else by_x
            earlier = gradients[path.source]
            gradients[path.source] = by_x if earlier is None else earlier + by_x
    if ctx.needs_input_grad[6]:
        gradients[6] = torch.cat([upstream.sum((0, 2, 3)) for upstream in by_outputs])
    return tuple(gradients)


_convolve.register_fake(_empty_outputs)
_convolve.register_autograd(_backward, setup_context=_keep)


def octave_conv2d(
    high: Tensor,
    low: Tensor | None,
    hh: Tensor,
    hl: Tensor | None = None,
    lh: Tensor | None = None,
    ll: Tensor | None = None,
    bias: Tensor | None = None,
    stride: int = 1,
) -> tuple[Tensor, Tensor | None]:
    """Convolves a map's two frequencies, and returns the two of the output.

    Args:
        high: [N, C, H, W]. The outputs take its memory format and its type, or autocast's.
        low: [N, C', H / 2, W / 2], or None.
        hh, hl, lh, ll: [outputs, inputs, size, size], from high to high, high to low, and so on.
            Give each path that has both ends. Without `hl`, the low output is None.
        bias: The high outputs', then the low ones'.
    """
    check_tensors(high=high, low=low)
    if not high.is_meta and torch.is_autocast_enabled(high.device.type):
        dtype = torch.get_autocast_dtype(high.device.type)
        high, low = high.to(dtype), None if low is None else low.to(dtype)
    if low is not None and low.dtype != high.dtype:
        raise TypeError(f"low is {low.dtype}, but high is {high.dtype}")
    out_high, out_low = _convolve(high, low, hh, hl, lh, ll, bias, stride)
    return out_high, None if hl is None else out_low


class OctaveConv2d(nn.Module):
    """`octave_conv2d` with its weights. The alphas are the low frequency's share of the channels.

    It takes a map or a pair (high, low), and returns a pair, whose low map may be None.
    """

    hh: nn.Parameter
    hl: nn.Parameter | None
    lh: nn.Parameter | None
    ll: nn.Parameter | None

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int,
        stride: int = 1,
        *,
        alpha_in: float = 0.5,
        alpha_out: float = 0.5,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.inputs, self.outputs = _split(in_channels, alpha_in), _split(out_channels, alpha_out)
        self.kernel_size, self.stride = kernel_size, stride
        bound = 1 / math.sqrt(in_channels * kernel_size**2)  # As nn.Conv2d starts.

        def drawn(*shape: int) -> nn.Parameter | None:
            return nn.Parameter(torch.empty(shape).uniform_(-bound, bound)) if all(shape) else None

        for source, inputs in zip("hl", self.inputs, strict=True):
            for target, outputs in zip("hl", self.outputs, strict=True):
                weight = drawn(outputs, inputs, kernel_size, kernel_size)
                self.register_parameter(source + target, weight)
        self.bias = drawn(out_channels) if bias else None

    def forward(self, x: Tensor | tuple[Tensor, Tensor | None]) -> tuple[Tensor, Tensor | None]:
        high, low = (x, None) if isinstance(x, Tensor) else x
        return octave_conv2d(high, low, self.hh, self.hl, self.lh, self.ll, self.bias, self.stride)

    def extra_repr(self) -> str:
        return f"{self.inputs}, {self.outputs}, {self.kernel_size}, stride={self.stride}"


def _split(channels: int, alpha: float) -> tuple[int, int]:
    if not 0 <= alpha < 1:
        raise ValueError(f"an alpha is {alpha}, but must be at least 0 and under 1")
    return channels - int(alpha * channels), int(alpha * channels)
