"""Runs faftrack and OpenCV's trackers over OTB sequences, decoding included, and scores them."""

import json
import subprocess
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Boxes = NDArray[np.float64]


@dataclass
class Clip:
    frames: list[Path]
    truth: Boxes


@dataclass
class Track:
    scores: NDArray[np.float64]
    lost: NDArray[np.bool_]
    seconds: float
    auc: float
    overlaps: NDArray[np.float64]


def sequences_in(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.glob("*/groundtruth_rect.txt"))


def _output(*command: Path | str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@cache
def open_clip(binary: Path, sequence: Path) -> Clip:
    """The frames that `faftrack track` takes. Of the toolkits, got10k takes the same."""
    clip = json.loads(_output(binary, "eval", sequence, "--describe", "--toolkit=got10k"))
    return Clip([*map(Path, clip["frames"])], np.array(clip["boxes"], float))


def _score(binary: Path, sequence: Path, boxes: ArrayLike) -> tuple[float, NDArray[np.float64]]:
    with tempfile.NamedTemporaryFile() as results:
        np.savetxt(results.name, boxes)
        (scores,) = json.loads(
            _output(binary, "score", sequence, results.name, "--json", "--overlaps")
        )
    (figures,) = scores["by_sequence"].values()
    return figures["auc"], np.array(figures["overlaps"][0])


def run_faftrack(binary: Path, sequence: Path, flags: list[str]) -> Track:
    """Times the whole process."""
    started = time.perf_counter()
    output = _output(binary, "track", sequence, "--device=cpu", "--format=jsonl", *flags)
    seconds = time.perf_counter() - started
    rows = [json.loads(line) for line in output.splitlines()]
    boxes, scores, status = (
        np.array([row[key] for row in rows]) for key in ("box", "score", "status")
    )
    return Track(scores, status == "lost", seconds, *_score(binary, sequence, boxes))


def run_opencv(binary: Path, sequence: Path, nanotrack: Path | None) -> Track:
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
    clip = open_clip(binary, sequence)
    first, *later = clip.frames
    boxes, scores = [tuple(round(value) for value in clip.truth[0])], [1.0]
    started = time.perf_counter()
    tracker.init(cv2.imread(str(first)), boxes[0])
    for frame in later:
        found, box = tracker.update(cv2.imread(str(frame)))
        boxes.append(box if found else boxes[-1])
        # NanoTrack always reports success, and CSRT has nothing else to report.
        scores.append(float(found) if nanotrack is None else tracker.getTrackingScore())
    seconds = time.perf_counter() - started
    return Track(
        np.array(scores), np.array(scores) < 0.5, seconds, *_score(binary, sequence, boxes)
    )
