"""Runs faftrack and OpenCV's trackers over OTB sequences, decoding included."""

import json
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
    scores: NDArray[np.float64]
    lost: NDArray[np.bool_]
    seconds: float


def parse_boxes(text: str) -> Boxes:
    return np.array(text.replace(",", " ").split(), float).reshape(-1, 4)


def truth_of(sequence: Path) -> Boxes:
    return parse_boxes((sequence / "groundtruth_rect.txt").read_text())


def sequences_in(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.glob("*/groundtruth_rect.txt"))


def frames_of(sequence: Path) -> list[Path]:
    """Those that the truth is for. OTB's David starts late, and a few others end early."""
    images = sorted((sequence / "img").glob("*.jpg"), key=lambda path: int(path.stem))
    count = len(truth_of(sequence))
    return images[-count:] if sequence.name == "David" else images[:count]


def overlaps(boxes: Boxes, truth: Boxes) -> NDArray[np.float64]:
    ends = np.minimum(boxes[:, :2] + boxes[:, 2:], truth[:, :2] + truth[:, 2:])
    common = (ends - np.maximum(boxes[:, :2], truth[:, :2])).clip(0).prod(1)
    return np.asarray(common / (boxes[:, 2:].prod(1) + truth[:, 2:].prod(1) - common).clip(1e-9))


def success_auc(boxes: Boxes, truth: Boxes) -> float:
    return float((overlaps(boxes, truth)[:, None] > np.linspace(0, 1, 21)).mean())


def run_faftrack(binary: Path, sequence: Path, flags: list[str]) -> Track:
    """Times the whole process."""
    command = [str(binary), "track", str(sequence), "--device=cpu", "--format=jsonl", *flags]
    started = time.perf_counter()
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    seconds = time.perf_counter() - started
    rows = [json.loads(line) for line in output.splitlines()]
    boxes, scores, status = (
        np.array([row[key] for row in rows]) for key in ("box", "score", "status")
    )
    return Track(boxes, scores, status == "lost", seconds)


def run_opencv(nanotrack: Path | None, sequence: Path) -> Track:
    """NanoTrack from the folder of its two models, or else CSRT. Loading them is not timed."""
    cv2.setNumThreads(1)
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    if nanotrack is None:
        tracker = cv2.TrackerCSRT.create()  # type: ignore[attr-defined]
    else:
        settings = cv2.TrackerNano.Params()
        settings.backbone = str(next(nanotrack.glob("*backbone*.onnx")))
        settings.neckhead = str(next(nanotrack.glob("*head*.onnx")))
        tracker = cv2.TrackerNano.create(settings)
    first, *later = frames_of(sequence)
    boxes, scores = [tuple(round(value) for value in truth_of(sequence)[0])], [1.0]
    started = time.perf_counter()
    tracker.init(cv2.imread(str(first)), boxes[0])
    for frame in later:
        found, box = tracker.update(cv2.imread(str(frame)))
        boxes.append(box if found else boxes[-1])
        # NanoTrack always reports success, and CSRT has nothing else to report.
        scores.append(float(found) if nanotrack is None else tracker.getTrackingScore())
    seconds = time.perf_counter() - started
    return Track(np.array(boxes, float), np.array(scores), np.array(scores) < 0.5, seconds)
