"""A network's convolutions as a list of nodes, with batch norm folded in."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]
Octaves = dict[str, str]  # A node's name for "h", and perhaps one for "l".


@dataclass
class Node:
    op: str  # As ONNX names it.
    inputs: list[str]
    name: str
    size: int = 0
    stride: int = 1


@dataclass
class Graph:
    """The backbone, the neck and the IoU predictor's test branch, from a model file's tensors."""

    tensors: Mapping[str, Floats]
    side: int
    nodes: list[Node] = field(default_factory=list)
    constants: dict[str, Floats] = field(default_factory=dict)
    outputs: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        stem = self._relu(self._layer("backbone.stem", {"h": "image"}, 2))
        x = {"h": self._node("MaxPool", [stem["h"]], 3, 2)}
        for stage, level in ((1, 4), (2, 8), (3, 16)):
            prefix = f"backbone.layer{stage}."
            blocks = sum(n.startswith(prefix) and n.endswith("conv1.bias") for n in self.tensors)
            for block in range(blocks):
                x = self._block(f"{prefix}{block}", x, 1 if block else min(stage, 2))
            if level > 4:
                first = self._relu(self._layer(f"iou.test{level}a", x))
                self.outputs.append(self._relu(self._layer(f"iou.test{level}b", first))["h"])
        if "neck.conv1.bias" in self.tensors:
            x = self._layer("neck.conv2", self._relu(self._layer("neck.conv1", x)))
        self.outputs.append(x["h"])

    def image(self) -> Floats:
        return np.random.default_rng(0).normal(size=(1, 3, self.side, self.side)).astype(np.float32)

    def onnx(self) -> bytes:
        nodes = []
        for node in self.nodes:
            made = helper.make_node(node.op, node.inputs, [node.name])
            pads = [(node.size - 1) // 2] * 4
            window = {"kernel_shape": [node.size] * 2, "strides": [node.stride] * 2, "pads": pads}
            made.attribute.extend(helper.make_attribute(*it) for it in window.items() if node.size)
            nodes.append(made)
        graph = helper.make_graph(
            nodes,
            "network",
            [helper.make_tensor_value_info("image", TensorProto.FLOAT, self.image().shape)],
            [helper.make_tensor_value_info(x, TensorProto.FLOAT, [None] * 4) for x in self.outputs],
            [numpy_helper.from_array(values, name) for name, values in self.constants.items()],
        )
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
        return bytes(model.SerializeToString())

    def _node(self, op: str, inputs: list[str], size: int = 0, stride: int = 1) -> str:
        for node in self.nodes:
            if (node.op, node.inputs, node.size) == (op, inputs, size):
                return node.name  # A pooled map serves several paths.
        self.nodes.append(Node(op, inputs, f"x{len(self.nodes)}", size, stride))
        return self.nodes[-1].name

    def _constant(self, values: Floats) -> str:
        name = f"w{len(self.constants)}"
        self.constants[name] = np.ascontiguousarray(values, np.float32)
        return name

    def _path(self, x: str, kernel: Floats, bias: Floats, octaves: int, stride: int) -> str:
        """`octaves` is how much coarser the output is than the input."""
        for _ in range(octaves):
            x = self._node("AveragePool", [x], 2, 2)
        weights = [self._constant(kernel.transpose(0, 3, 1, 2)), self._constant(bias)]
        x = self._node("Conv", [x, *weights], kernel.shape[1], stride)
        if octaves < 0:
            x = self._node("Resize", [x, "", self._constant(np.array([1, 1, 2, 2], np.float32))])
        return x

    def _layer(self, name: str, x: Octaves, stride: int = 1) -> Octaves:
        plain = "l" not in x and f"{name}.hl" not in self.tensors
        biases = np.split(self.tensors[f"{name}.bias"], [len(self.tensors[f"{name}.hh"])])
        out: Octaves = {}
        for path in ("lh", "hh", "hl", "ll"):
            if (kernel := self.tensors.get(f"{name}.{path}")) is None:
                continue
            source, target = path
            bias = biases[target == "l"] * (source == "h")
            octaves = 0 if plain else stride - 1 + (target == "l") - (source == "l")
            term = self._path(x[source], kernel, bias, octaves, stride if plain else 1)
            out[target] = self._node("Add", [term, out[target]]) if target in out else term
        return out

    def _relu(self, x: Octaves) -> Octaves:
        return {side: self._node("Relu", [name]) for side, name in x.items()}

    def _block(self, name: str, x: Octaves, stride: int) -> Octaves:
        y = self._layer(f"{name}.conv2", self._relu(self._layer(f"{name}.conv1", x, stride)))
        if f"{name}.shortcut.bias" in self.tensors:
            x = self._layer(f"{name}.shortcut", x, stride)
        return self._relu({side: self._node("Add", [y[side], x[side]]) for side in y})


def atom_graph() -> Graph:
    """ATOM's per-frame convolutions. Random weights take as long."""
    layers = {"backbone.stem": (64, 7, 3)}
    for stage, (inputs, width) in enumerate(((64, 64), (64, 128), (128, 256)), 1):
        name = f"backbone.layer{stage}"
        layers |= {
            f"{name}.{conv}": (width, 3, width) for conv in ("0.conv2", "1.conv1", "1.conv2")
        }
        layers[f"{name}.0.conv1"] = width, 3, inputs
        if inputs != width:
            layers[f"{name}.0.shortcut"] = width, 1, inputs
            layers[f"iou.test{width // 16}a"] = 256, 3, width
            layers[f"iou.test{width // 16}b"] = 256, 3, 256
    rng = np.random.default_rng(0)
    tensors = {}
    for name, (outputs, size, inputs) in layers.items():
        tensors[f"{name}.hh"] = rng.normal(0, 0.03, (outputs, size, size, inputs)).astype(
            np.float32
        )
        tensors[f"{name}.bias"] = np.zeros(outputs, np.float32)
    return Graph(tensors, 288)
