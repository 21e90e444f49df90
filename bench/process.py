"""Times the whole command on the demo's clip, at several lengths and frame sizes."""

import argparse
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import cv2

CORES = sorted(os.sched_getaffinity(0))[:2]
# Height and frames. Two frames give the time from the start to the second frame's box.
JOBS = (
    (480, 2),
    (1080, 2),
    (480, 20),
    (480, 2000),
    (480, 20000),
    (240, 500),
    (1080, 500),
    (2160, 500),
)
DISTINCT_FRAMES = 50


def make_clip(demo: Path, folder: Path, height: int, frames: int) -> str:
    """Plays the demo forwards and backwards. Returns the start box."""
    size = 640 if height == 480 else height * 16 // 9, height
    (folder / "img").mkdir()
    for number in range(min(frames, DISTINCT_FRAMES)):
        image = cv2.imread(str(demo / f"img/{number + 1}.jpg"))
        assert image is not None
        cv2.imwrite(str(folder / f"{number}.jpg"), cv2.resize(image, size))
        scale = size[0] / image.shape[1], height / image.shape[0]
    for number in range(frames):
        last = DISTINCT_FRAMES - 1
        source = folder / f"{abs((number + last) % (2 * last) - last)}.jpg"
        (folder / f"img/{number}.jpg").symlink_to(source)
    box = (demo / "groundtruth_rect.txt").read_text().splitlines()[0].split(",")
    return ",".join(str(float(value) * scale[i % 2]) for i, value in enumerate(box))


def measure(command: list[str], cores: int) -> tuple[float, float, float]:
    """Milliseconds in all and for a later frame, and the peak resident megabytes."""
    os.sched_setaffinity(0, CORES[:cores])
    started = time.perf_counter()
    result = subprocess.run(
        ["time", "-f", "%M kB", *command], capture_output=True, text=True, check=True
    )
    elapsed = time.perf_counter() - started
    fps, kilobytes = (float(re.findall(rf"([\d.]+) {u}", result.stderr)[-1]) for u in ("fps", "kB"))
    return 1000 * elapsed, 1000 / fps, kilobytes * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    build = parser.parse_args().build
    print(
        "| Clip | Cores | Whole process, ms | A later frame, ms | Peak MB |\n|---|--:|--:|--:|--:|"
    )
    for height, frames in JOBS:
        with tempfile.TemporaryDirectory() as folder:
            box = make_clip(build / "demo", Path(folder), height, frames)
            command = [
                str(build / "faftrack"),
                "track",
                f"{folder}/img",
                "--device=cpu",
                f"--box={box}",
            ]
            for cores in (1, 2):
                runs = sorted(measure(command, cores) for _ in range(5 if frames < 100 else 1))
                whole, frame, megabytes = runs[len(runs) // 2]
                figures = f"{whole:.0f} | {frame:.2f} | {megabytes:.0f}"
                print(f"| {height}p, {frames} frames | {cores} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
