"""Reads a training checkpoint into a network, without running anything that the file names."""

import pickle
from pathlib import Path
from typing import Any

import torch

from faftrack.nets.architecture import Architecture
from faftrack.nets.faf import FafNet


def _unpickle(path: Path) -> Any:  # noqa: ANN401
    with path.open("rb") as file:
        try:
            return torch.load(file, "cpu", weights_only=True)
        except (EOFError, IndexError, KeyError, OSError, RuntimeError, pickle.PickleError) as error:
            raise ValueError("not a PyTorch checkpoint of plain tensors, or cut short") from error


def _check_tensors(state: dict[str, Any], expected: dict[str, torch.Tensor]) -> None:
    if unknown := sorted(state.keys() - expected.keys()):
        raise ValueError(f"tensor {unknown[0]!r} is not part of the architecture")
    for name, wanted in expected.items():
        tensor = state.get(name)
        if not isinstance(tensor, torch.Tensor):
            raise ValueError(f"tensor {name!r} is missing")
        if tensor.shape != wanted.shape:
            raise ValueError(f"tensor {name!r} has shape {[*tensor.shape]}, not {[*wanted.shape]}")
        if not tensor.isfinite().all():
            raise ValueError(f"tensor {name!r} holds NaN or infinity")


def read_checkpoint(path: Path) -> FafNet:
    """Raises ValueError with the cause."""
    content = _unpickle(path)
    try:
        net, state = FafNet(Architecture(**content["architecture"])), dict(content["net"])
    except (IndexError, KeyError, TypeError) as error:
        raise ValueError("not a checkpoint that faftrack-train wrote") from error
    _check_tensors(state, net.state_dict())
    net.load_state_dict(state)
    return net.eval()
