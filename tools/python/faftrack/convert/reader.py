"""Recognises what a weight file holds, and reads it into a network."""

from pathlib import Path

import torch

from faftrack.convert import dcht, foreign
from faftrack.convert.containers import read_container
from faftrack.convert.model_file import Weights, read_model
from faftrack.convert.tensors import checked, shapes_of
from faftrack.nets.architecture import read_architecture
from faftrack.nets.faf import FafNet
from faftrack.nets.kinds import tracker_net

# Training scripts keep the tensors under one of these keys.
_WRAPPERS = ("net", "state_dict", "model")


def _read(path: Path) -> Weights:
    content = read_container(path)
    if "format_version" in content.metadata:
        return read_model(content)
    entries = content.entries
    inner = next((entries[k] for k in _WRAPPERS if isinstance(entries.get(k), dict)), entries)
    state = {str(name).removeprefix("module."): tensor for name, tensor in inner.items()}
    if "architecture" in entries:
        net = tracker_net(read_architecture(entries.get("tracker", "faf"), entries["architecture"]))
        net.load_state_dict(checked(state, shapes_of(net.state_dict())), strict=False)
        if not isinstance(net, FafNet):
            return Weights(
                net.eval(), "refined" if net.architecture.predictor else "histogram", torch.float16
            )
        # The tuned preset leans on the learned Gaussians.
        return Weights(
            net.eval(), "tuned" if net.architecture.gaussians else "paper", torch.float16
        )
    if dcht.is_dcht(state):
        return Weights(dcht.read_dcht(state).eval(), "dcht")
    if foreign.is_atom(state):
        return Weights(foreign.read_atom(state, entries).eval(), "atom")
    if foreign.is_resnet(state):
        return Weights(foreign.read_resnet(state).eval())
    raise ValueError(
        f"its architecture is not FAF, ATOM, DCHT or ResNet-18 (it starts with {[*state][:2]})"
    )


def read_weights(path: Path) -> Weights:
    """Raises ValueError naming the file and the cause."""
    try:
        return _read(path)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
