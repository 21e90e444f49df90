"""Runs faftrack and OpenCV's trackers over OTB sequences, decoding included."""

import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

Boxes = NDArray[np.float64]


@dataclass
class Track:
    boxes: Boxes
    seconds: float


def parse_boxes(text: str) -> Boxes:
    return np.array(text.replace(",", " ").split(), float).reshape(-1, 4)


def truth_of(sequence: Path) -> Boxes:
    return parse_boxes((sequence / "groundtruth_rect.txt").read_text())


def success_auc(boxes: Boxes, truth: Boxes) -> float:
    ends = np.minimum(boxes[:, :2] + boxes[:, 2:], truth[:, :2] + truth[:, 2:])
    common = (ends - np.maximum(boxes[:, :2], truth[:, :2])).clip(0).prod(1)
    overlaps = common / (boxes[:, 2:].prod(1) + truth[:, 2:].prod(1) - common).clip(1e-9)
    return float((overlaps[:, None] > np.linspace(0, 1, 21)).mean())


def run_faftrack(binary: Path, sequence: Path, flags: list[str]) -> tuple[Track, list[Path]]:
    """Times the whole process. Also returns the frames that the truth is for."""
    started = time.perf_counter()
    command = [str(binary), "track", str(sequence), "--device=cpu", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    track = Track(parse_boxes(result.stdout), time.perf_counter() - started)
    images = sorted((sequence / "img").glob("*.jpg"), key=lambda path: int(path.stem))
    first = images.index(sequence / "img" / re.findall(r"from (\S+) on", result.stderr)[0])
    return track, images[first : first + len(track.boxes)]


def run_opencv(nanotrack: Path | None, frames: list[Path], start: Boxes) -> Track:
    """NanoTrack from the folder of its two models, or else CSRT. Loading them is not timed."""
    cv2.setNumThreads(1)
    if nanotrack is None:
        tracker = cv2.TrackerCSRT.create()  # type: ignore[attr-defined]
    else:
        settings = cv2.TrackerNano.Params()
        settings.backbone = str(next(nanotrack.glob("*backbone*.onnx")))
        settings.neckhead = str(next(nanotrack.glob("*head*.onnx")))
        tracker = cv2.TrackerNano.create(settings)
    started = time.perf_counter()
    boxes = [tuple(round(value) for value in start)]
    tracker.init(cv2.imread(str(frames[0])), boxes[0])
    for frame in frames[1:]:
        found, box = tracker.update(cv2.imread(str(frame)))
        boxes.append(box if found else boxes[-1])
    return Track(np.array(boxes, float), time.perf_counter() - started)
