"""Times faftrack's whole frame beside ONNX Runtime on ATOM's convolutions alone."""

import argparse
import re
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import NodeProto, TensorProto, helper, numpy_helper

SIDE = 288
ROUNDS = 3
RUNS_A_ROUND = 30


class Graph:
    """ATOM's per-frame layers with batch norm folded in. Random weights take as long."""

    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._weights: list[TensorProto] = []
        self._channels = {"image": 3}
        x = self._node("MaxPool", [self._relu_conv("image", 64, 7, 2)], 64, 3, 2)
        stages = []
        for channels in (64, 128, 256):
            x = self._block(self._block(x, channels), channels)
            stages.append(x)
        self._outputs = [self._relu_conv(self._relu_conv(x, 256), 256) for x in stages[1:]]

    def serialise(self) -> bytes:
        image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, SIDE, SIDE])
        outputs = [helper.make_tensor_value_info(x, TensorProto.FLOAT, None) for x in self._outputs]
        graph = helper.make_graph(self._nodes, "atom", [image], outputs, self._weights)
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
        return bytes(model.SerializeToString())

    def _node(
        self, op: str, inputs: list[str], channels: int, size: int = 0, stride: int = 1
    ) -> str:
        name = f"x{len(self._nodes)}"
        node = helper.make_node(op, inputs, [name])
        window = {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": [size // 2] * 4}
        node.attribute.extend(helper.make_attribute(*item) for item in window.items() if size)
        self._nodes.append(node)
        self._channels[name] = channels
        return name

    def _constant(self, *shape: int) -> str:
        values = np.random.default_rng(len(self._weights)).normal(0, 0.03, shape).astype(np.float32)
        self._weights.append(numpy_helper.from_array(values, f"w{len(self._weights)}"))
        return self._weights[-1].name

    def _conv(self, x: str, channels: int, size: int = 3, stride: int = 1) -> str:
        kernel = self._constant(channels, self._channels[x], size, size)
        return self._node("Conv", [x, kernel, self._constant(channels)], channels, size, stride)

    def _relu_conv(self, x: str, channels: int, size: int = 3, stride: int = 1) -> str:
        return self._node("Relu", [self._conv(x, channels, size, stride)], channels)

    def _block(self, x: str, channels: int) -> str:
        stride = channels // self._channels[x]
        residual = self._conv(self._relu_conv(x, channels, 3, stride), channels)
        shortcut = x if stride == 1 else self._conv(x, channels, 1, stride)
        return self._node("Relu", [self._node("Add", [residual, shortcut], channels)], channels)


def onnx_milliseconds(model: bytes, threads: int) -> float:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    feed = {"image": np.random.default_rng(0).normal(size=(1, 3, SIDE, SIDE)).astype(np.float32)}
    times = []
    for _ in range(RUNS_A_ROUND):
        started = time.perf_counter()
        session.run(None, feed)
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def faftrack_milliseconds(command: list[str]) -> tuple[float, float]:
    """A frame after the first, and the whole process divided by the frames."""
    started = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    elapsed = time.perf_counter() - started
    fps = float(re.findall(r"([\d.]+) fps", result.stderr)[-1])
    return 1000 / fps, 1000 * elapsed / len(result.stdout.splitlines())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faftrack", type=Path)
    parser.add_argument("sequence", type=Path, help="a folder with img/ and ground truth")
    arguments = parser.parse_args()
    model = Graph().serialise()
    print(f"Milliseconds a frame on {arguments.sequence.name}, median of {ROUNDS} rounds\n")
    print(
        f"| Threads | ONNX Runtime {onnxruntime.__version__}, convolutions only "
        "| faftrack frame | whole process | `--exact` frame | whole process |\n" + "|--:" * 6 + "|"
    )
    for threads in (1, 2):
        track = [str(arguments.faftrack), "track", str(arguments.sequence), "--device=cpu"]
        track.append(f"--threads={threads}")
        rounds = [
            (
                onnx_milliseconds(model, threads),
                *faftrack_milliseconds(track),
                *faftrack_milliseconds([*track, "--exact"]),
            )
            for _ in range(ROUNDS)
        ]
        print(f"| {threads} | " + " | ".join(f"{ms:.2f}" for ms in np.median(rounds, 0)) + " |")


if __name__ == "__main__":
    main()
