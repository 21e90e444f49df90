"""Runs a graph in each inference engine. Each is timed in a new process, on cores of its own."""

import logging
import os
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from graph import Floats, Graph

Run = Callable[[], Sequence[Any]]
_WARM_UP_RUNS = 10
_TIMED_RUNS = 40


def _quantised(graph: Graph) -> bytes:
    from onnxruntime import quantization

    class OneImage(quantization.CalibrationDataReader):  # type: ignore[misc]
        images = iter([{"image": graph.image()}])

        def get_next(self) -> dict[str, Floats] | None:
            return next(self.images, None)

    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        source.write_bytes(graph.onnx())
        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(
            source, target, OneImage(), per_channel=True, activation_type=unsigned
        )
        return target.read_bytes()


def _onnx_runtime(graph: Graph, threads: int, int8: bool = False) -> Run:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    model = _quantised(graph) if int8 else graph.onnx()
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    feed = {"image": graph.image()}
    return lambda: session.run(None, feed)


def _openvino(graph: Graph, threads: int, int8: bool = False) -> Run:
    """Its default precision is bf16 on a CPU that has it."""
    import openvino

    core = openvino.Core()
    model = core.read_model(_quantised(graph) if int8 else graph.onnx())
    settings = {"INFERENCE_NUM_THREADS": threads, "PERFORMANCE_HINT": "LATENCY"}
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    image = graph.image()
    return lambda: request.infer([image], share_inputs=True, share_outputs=True).to_tuple()


def _pytorch(graph: Graph, threads: int) -> Run:
    import torch
    from torch.nn import functional as f

    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)

    def placed(values: Floats) -> torch.Tensor:
        layout = torch.channels_last if values.ndim == 4 else torch.contiguous_format
        return torch.from_numpy(values).contiguous(memory_format=layout)

    ops: dict[str, Callable[..., torch.Tensor]] = {
        "Conv": lambda n, x, kernel, bias: f.conv2d(x, kernel, bias, n.stride, n.size // 2),
        "MaxPool": lambda _, x: f.max_pool2d(x, 3, 2, 1),
        "AveragePool": lambda _, x: f.avg_pool2d(x, 2),
        "Resize": lambda _, x, __: f.interpolate(x, scale_factor=2),
        "Add": lambda _, a, b: a.add_(b),
        "Relu": lambda _, x: x.relu_(),
    }
    known = {name: placed(v) for name, v in (graph.constants | {"image": graph.image()}).items()}

    def run() -> list[torch.Tensor]:
        for node in graph.nodes:
            known[node.name] = ops[node.op](node, *(known[name] for name in node.inputs if name))
        return [known[name] for name in graph.outputs]

    return run


ENGINES: dict[str, Callable[[Graph, int], Run]] = {
    "ONNX Runtime": _onnx_runtime,
    "OpenVINO": _openvino,
    "PyTorch": _pytorch,
    "ONNX Runtime, int8": lambda graph, threads: _onnx_runtime(graph, threads, int8=True),
    "OpenVINO, int8": lambda graph, threads: _openvino(graph, threads, int8=True),
}


def time_engine(name: str, graph: Graph, cores: list[int]) -> tuple[float, Floats]:
    """The median in milliseconds, and the last output."""
    os.sched_setaffinity(0, cores)
    warnings.simplefilter("ignore")
    run = ENGINES[name](graph, len(cores))
    times = []
    for _ in range(_WARM_UP_RUNS + _TIMED_RUNS):
        started = time.perf_counter()
        outputs = run()
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times[_WARM_UP_RUNS:]), np.asarray(
        outputs[-1], np.float32
    ).copy()
