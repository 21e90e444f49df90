"""Times 1, 8 and 32 targets on the demo's clip, through the command, C++ and Python."""

import argparse
import re
import subprocess
import tempfile
import time
import timeit
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

import faftrack

Rows = NDArray[np.float64]


@dataclass
class Job:
    build: Path
    folder: Path
    model: str
    threads: int
    boxes: Rows

    def by_command(self) -> float:
        """Seconds for a later frame, with its decoding and its rows."""
        flags = ["--device=cpu", f"--model={self.model}", f"--threads={self.threads}"]
        flags += ["--format=jsonl", *("--box=" + ",".join(map(str, box)) for box in self.boxes)]
        command = [str(self.build / "faftrack"), "track", str(self.folder), *flags]
        summary = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return 1 / float(re.findall(r"([\d.]+) fps", summary)[-1])

    def in_cpp(self) -> Rows:
        """For each later frame, the call's seconds and the last target's box."""
        words = self.build / "time-calls", self.folder, self.model, self.threads, *self.boxes.flat
        return np.loadtxt(subprocess.check_output([*map(str, words)], text=True).splitlines())

    def in_python(self) -> Rows:
        files = sorted(self.folder.iterdir())
        first, *later = (cv2.imread(str(file), cv2.IMREAD_COLOR_RGB) for file in files)
        tracker = faftrack.Tracker(self.model, device="cpu", threads=self.threads)
        for box in self.boxes:
            tracker.add(first, box)
        rows = []
        for frame in later:
            started = time.perf_counter()
            last = tracker.track(frame)[-1].box
            rows.append((time.perf_counter() - started, *last))
        return np.array(rows)


def table_row(job: Job, runs: int) -> str:
    """Every run does the same work, so a call's least time is the one that was least disturbed."""
    command, *calls = zip(
        *((job.by_command(), job.in_cpp(), job.in_python()) for _ in range(runs)), strict=True
    )
    cpp_rows, python_rows = np.array(calls)
    np.testing.assert_allclose(python_rows[..., 1:], cpp_rows[..., 1:], atol=1e-4)
    cpp, python = (rows[..., 0].min(axis=0).mean() for rows in (cpp_rows, python_rows))
    count = len(job.boxes)
    each = " | ".join(f"{1000 * seconds / count:.2f}" for seconds in (min(command), cpp, python))
    return f"| {job.model} | {count} | {each} | {python / cpp - 1:+.1%} |"


def empty_call_microseconds() -> float:
    tracker, frame = faftrack.Tracker(device="cpu", threads=1), np.zeros((360, 640, 3), np.uint8)
    return 1000 * min(timeit.repeat(lambda: tracker.track(frame), number=1000))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--frames", type=int, default=41, help="up to 100")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    demo = arguments.build.absolute() / "demo"
    truth = np.loadtxt(demo / "groundtruth_rect.txt", delimiter=",")[0]
    # All lie on the ball, so that none is lost and each does a whole frame's work.
    boxes = truth + np.random.default_rng(0).integers(-3, 4, (32, 4))
    print("| Model | Targets | Command, ms | C++, ms | Python, ms | Python over C++ |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for number in range(1, arguments.frames + 1):
            Path(folder, f"{number:03}.jpg").symlink_to(demo / f"img/{number}.jpg")
        for model in ("faf", "histogram"):
            for count in (1, 8, 32):
                job = Job(arguments.build, Path(folder), model, arguments.threads, boxes[:count])
                print(table_row(job, arguments.runs), flush=True)
    print(f"\nA call from Python without targets takes {empty_call_microseconds():.1f} µs.")


if __name__ == "__main__":
    main()
