"""How tensors reach the library, which trusts the addresses that it is given."""

from functools import cache
from importlib import import_module
from typing import Any

import torch
from torch import Tensor

Description = tuple[int, tuple[int, ...], tuple[int, ...], bool]


@cache
def library() -> Any:  # noqa: ANN401
    """Loaded on first use, so that the networks can be defined in a checkout that is not built."""
    return import_module("faftrack._native")


def on_gpu(tensor: Tensor) -> bool:
    return tensor.is_cuda


def place(tensor: Tensor) -> tuple[int, int]:
    """The tensor's GPU and PyTorch's current stream there, or -1 and PyTorch's threads."""
    if not on_gpu(tensor):
        return -1, torch.get_num_threads()
    return tensor.get_device(), torch.cuda.current_stream(tensor.device).cuda_stream


def address(tensor: Tensor | None) -> int:
    return 0 if tensor is None else tensor.data_ptr()


def describe(tensor: Tensor | None) -> Description:
    if tensor is None:
        return 0, (0, 0, 0, 0), (0, 0, 0, 0), False
    return tensor.data_ptr(), tensor.shape, tensor.stride(), tensor.dtype == torch.float16


def empty(
    shape: tuple[int, ...],
    beside: Tensor,
    dtype: torch.dtype,
    layout: torch.memory_format = torch.contiguous_format,
) -> Tensor:
    return torch.empty(shape, dtype=dtype, device=beside.device, memory_format=layout)


def floats(tensor: Tensor) -> Tensor:
    return tensor.float().contiguous()


def memory_format(tensor: Tensor) -> torch.memory_format:
    """The format that the tensor is nearer to."""
    channels_last = tensor.shape[1] > 1 and tensor.stride(1) < tensor.stride(3)
    return torch.channels_last if channels_last else torch.contiguous_format


def check_shape(name: str, tensor: Tensor, *sizes: int | str) -> None:
    """A size that is given as text may be anything."""
    if tensor.ndim != len(sizes) or any(
        not isinstance(wanted, str) and wanted != size
        for wanted, size in zip(sizes, tensor.shape, strict=True)
    ):
        raise ValueError(
            f"{name} has the shape {tuple(tensor.shape)}, "
            f"but must have ({', '.join(map(str, sizes))})"
        )


def check_tensors(**tensors: Tensor | None) -> None:
    """All are on one device, and none has more precision than the kernels keep."""
    given = {name: tensor for name, tensor in tensors.items() if tensor is not None}
    first, device = next((name, tensor.device) for name, tensor in given.items())
    for name, tensor in given.items():
        if tensor.device != device:
            raise ValueError(f"{name} is on {tensor.device}, but {first} is on {device}")
        if tensor.dtype not in (torch.float32, torch.float16, torch.bfloat16):
            raise TypeError(f"{name} is {tensor.dtype}, but must be float32, float16 or bfloat16")
