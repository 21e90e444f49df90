"""Checks a file's tensors against the ones that a network needs."""

from collections.abc import Mapping

from torch import Tensor


def checked(state: Mapping[str, object], shapes: dict[str, list[int]]) -> dict[str, Tensor]:
    """The tensors as floats. Raises ValueError naming the first one that is wrong."""
    tensors = {}
    for name, shape in shapes.items():
        tensor = state.get(name)
        if not isinstance(tensor, Tensor):
            raise ValueError(f"tensor {name!r} is missing")
        if [*tensor.shape] != shape:
            raise ValueError(f"tensor {name!r} has shape {[*tensor.shape]}, not {shape}")
        if not tensor.is_floating_point():
            raise ValueError(f"tensor {name!r} has type {tensor.dtype}, not a float type")
        if not tensor.isfinite().all():
            raise ValueError(f"tensor {name!r} holds NaN or infinity")
        tensors[name] = tensor.detach().float()
    for name in state:
        if name not in shapes and not str(name).endswith("num_batches_tracked"):
            raise ValueError(f"tensor {name!r} is not part of the architecture")
    return tensors


def shapes_of(state: Mapping[str, Tensor]) -> dict[str, list[int]]:
    return {name: [*tensor.shape] for name, tensor in state.items() if tensor.is_floating_point()}
