"""Measures filling between key frames, against restarting at each key and against interpolation."""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from faftrack.train.calibration import overlaps
from trackers import Boxes, open_clip

BAD_OVERLAP = 0.3


@dataclass
class Outcome:
    """For each frame between two keys on which the target is visible."""

    overlaps: dict[str, NDArray[np.float64]]
    doubted: NDArray[np.bool_]


def fill(
    binary: Path, sequence: Path, rows: list[str], flags: list[str]
) -> dict[int, tuple[list[float], bool]]:
    """Each frame's box, and whether it is in doubt."""
    with tempfile.NamedTemporaryFile("w") as file:
        print("frame,target,x,y,w,h", *rows, sep="\n", file=file, flush=True)
        command = [str(binary), "track", str(sequence), "--keys", file.name, "--format=jsonl"]
        text = subprocess.run(command + flags, capture_output=True, text=True, check=True).stdout
    results = map(json.loads, text.splitlines())
    return {row["frame"]: (row["box"], row["status"] != "tracked") for row in results}


def measure(binary: Path, sequence: Path, gap: int, flags: list[str]) -> Outcome | None:
    truth: Boxes = open_clip(binary, sequence).truth
    visible = np.flatnonzero((truth[:, 2:] > 0).all(1))
    keys = visible[visible % gap == 0]
    if len(keys) < 2:
        return None
    between = np.setdiff1d(visible[(visible > keys[0]) & (visible < keys[-1])], keys)
    flags = [*flags, f"--last={keys[-1]}"]

    def row(frame: int, target: int) -> str:
        return ",".join(map(str, (frame, target, *truth[frame])))

    filled = fill(binary, sequence, [row(key, 0) for key in keys], flags)
    # A new target at each key, gone at the next, is tracked forwards only.
    legs = [(row(first, n), f"{end},{n},,,,") for n, (first, end) in enumerate(pairwise(keys))]
    restarted = fill(binary, sequence, [line for leg in legs for line in leg], flags)
    boxes = {
        "Interpolating": np.stack([np.interp(between, keys, side) for side in truth[keys].T], 1),
        "Restarting at each key": np.array([restarted[frame][0] for frame in between]),
        "Filling": np.array([filled[frame][0] for frame in between]),
    }
    return Outcome(
        {name: overlaps(found, truth[between]) for name, found in boxes.items()},
        np.array([filled[frame][1] for frame in between]),
    )


def report(outcomes: list[Outcome]) -> None:
    means = {
        name: np.array([outcome.overlaps[name].mean() for outcome in outcomes])
        for name in outcomes[0].overlaps
    }
    draws = np.random.default_rng(0).integers(len(outcomes), size=(10_000, len(outcomes)))
    print("| Method | Mean overlap | Over restarting, with a 95% interval |\n|---|--:|--:|")
    for name, values in means.items():
        gains = values - means["Restarting at each key"]
        low, high = np.percentile(gains[draws].mean(1), (2.5, 97.5))
        print(f"| {name} | {values.mean():.3f} | {gains.mean():+.3f} ({low:+.3f} to {high:+.3f}) |")
    bad = np.concatenate([outcome.overlaps["Filling"] < BAD_OVERLAP for outcome in outcomes])
    doubted = np.concatenate([outcome.doubted for outcome in outcomes])
    print(
        f"\n{len(outcomes)} sequences. The stretches worth a look are {doubted.mean():.1%} of"
        f" {len(bad)} frames, and hold {doubted[bad].sum()} of the {bad.sum()} under {BAD_OVERLAP}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to the tracker.")
    parser.add_argument("build", type=Path)
    parser.add_argument("sequences", type=Path, help="a folder of sequences")
    parser.add_argument("--gap", type=int, default=50, help="frames from one key to the next")
    arguments, flags = parser.parse_known_args()
    measured = (
        measure(arguments.build / "faftrack", sequence, arguments.gap, flags)
        for sequence in sorted({p.parent for p in arguments.sequences.glob("*/groundtruth*.txt")})
    )
    outcomes = [outcome for outcome in measured if outcome]
    if not outcomes:
        parser.error(f"{arguments.sequences} has no sequence that is long enough for two keys")
    report(outcomes)


if __name__ == "__main__":
    main()
