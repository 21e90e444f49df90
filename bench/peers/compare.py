"""Times faftrack beside its peers on pinned cores, and draws accuracy against speed."""

import argparse
import multiprocessing
import os
import re
import subprocess
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from safetensors.numpy import load_file

from engines import ENGINES, time_engine
from graph import Floats, Graph, atom_graph
from trackers import run_faftrack, run_opencv, sequences_in

ROUNDS = 3
CROP_SIDE = 256  # The default preset's, on which `make bench` times the network.
CORES = sorted(os.sched_getaffinity(0))[:2]
PACKAGES = ("onnxruntime", "openvino", "torch", "opencv-contrib-python-headless")
# Cores and flags.
OURS = {
    "faftrack": (1, []),
    "faftrack, two cores": (2, []),
    "faftrack, fast": (1, ["--preset=fast"]),
    "faftrack, histogram": (1, ["--model=histogram"]),
    "faftrack, AVX2": (1, ["--instructions=avx2"]),
    "faftrack, fast, AVX2": (1, ["--preset=fast", "--instructions=avx2"]),
}


def _in_new_process(engine: str, graph: Graph, cores: int) -> tuple[float, Floats]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(time_engine, engine, graph, CORES[:cores]).result()


def _our_network(build: Path, extent: str, cores: int) -> float:
    os.sched_setaffinity(0, CORES[:cores])
    command = [str(build / "bench"), f"--benchmark_filter=network/{extent}.*int8, {cores} thread"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(re.findall(r"([\d.]+) ms \|", output)[-1])


def compare_networks(build: Path, model: Path) -> None:
    ours, atom = Graph(load_file(model), CROP_SIDE), atom_graph()
    expected = _in_new_process("ONNX Runtime", ours, 1)[1]
    times: dict[str, list[float]] = defaultdict(list)
    for _ in range(ROUNDS):
        for cores in (1, 2):
            for extent in ("IoU maps under the boxes", "whole maps"):
                ms = _our_network(build, extent, cores)
                times[f"This network | faftrack, {extent}"].append(ms)
            for engine in ENGINES:
                milliseconds, features = _in_new_process(engine, ours, cores)
                error = np.linalg.norm(features - expected) / np.linalg.norm(expected)
                if not error < (0.3 if "int8" in engine else 0.05):
                    raise RuntimeError(f"{engine}'s features are off by {error}")
                times[f"This network | {engine}"].append(milliseconds)
            times["ATOM's | ONNX Runtime"].append(_in_new_process("ONNX Runtime", atom, cores)[0])
    print("\n| Convolutions | Engine | ms, one core | ms, two cores |\n|---|---|--:|--:|")
    for name, values in times.items():
        print(
            f"| {name} | {np.median(values[::2]):.2f} | {np.median(values[1::2]):.2f} |", flush=True
        )


def compare_trackers(build: Path, folder: Path, nanotrack: Path) -> dict[str, tuple[float, float]]:
    """Each tracker's mean AUC and milliseconds a frame. They take turns, sequence by sequence."""
    aucs: dict[str, list[float]] = defaultdict(list)
    seconds: dict[str, float] = defaultdict(float)
    binary, frames = build / "faftrack", 0
    for sequence in sequences_in(folder):
        tracks = {}
        for name, (cores, flags) in OURS.items():
            os.sched_setaffinity(0, CORES[:cores])
            tracks[name] = run_faftrack(binary, sequence, flags)
        tracks["NanoTrack"] = run_opencv(binary, sequence, nanotrack)
        tracks["CSRT"] = run_opencv(binary, sequence, None)
        frames += len(tracks["CSRT"].scores)
        for name, track in tracks.items():
            aucs[name].append(track.auc)
            seconds[name] += track.seconds
    return {name: (float(np.mean(aucs[name])), 1000 * seconds[name] / frames) for name in aucs}


def draw(results: dict[str, tuple[float, float]], path: Path) -> None:
    figure = Figure((7, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, (auc, milliseconds) in results.items():
        if "two cores" in name or "AVX2" in name:
            continue
        axes.scatter(1000 / milliseconds, auc, 70, "#1565c0" if name in OURS else "#757575")
        axes.annotate(
            name, (1000 / milliseconds, auc), (0, 8), textcoords="offset points", ha="center"
        )
    axes.set(xlabel="Frames a second on one core, decoding included", ylabel="Success AUC")
    axes.margins(0.12)
    axes.set_xlim(0)
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--sequences", type=Path, help="a folder of OTB sequences")
    parser.add_argument("--nanotrack", type=Path, help="the folder of NanoTrack v2's two models")
    arguments = parser.parse_args()
    if arguments.sequences and not sequences_in(arguments.sequences):
        parser.error(f"{arguments.sequences} has no sequence with a groundtruth_rect.txt")
    if arguments.sequences and not (
        arguments.nanotrack and any(arguments.nanotrack.glob("*.onnx"))
    ):
        parser.error("the trackers' comparison needs the folder of NanoTrack's ONNX models")
    print(", ".join(f"{package} {version(package)}" for package in PACKAGES))
    compare_networks(arguments.build, arguments.model)
    if arguments.sequences:
        results = compare_trackers(arguments.build, arguments.sequences, arguments.nanotrack)
        print("\n| Tracker | AUC | ms a frame | fps |\n|---|--:|--:|--:|")
        for name, (auc, milliseconds) in results.items():
            print(f"| {name} | {auc:.3f} | {milliseconds:.2f} | {1000 / milliseconds:.0f} |")
        draw(results, arguments.build / "peers.png")


if __name__ == "__main__":
    main()
