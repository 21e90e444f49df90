"""Measures how trackers report an absent target and find it again, and what their scores mean."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from alter import AFTER, ALTERATIONS, write_altered
from trackers import Track, open_clip, run_faftrack, run_opencv, sequences_in

RETURN_FRAMES = 15
LEAST_FRAMES = 60
BINS = np.linspace(0, 1, 11)
Runner = Callable[[Path], Track]


def make_cases(binary: Path, sequences: list[Path], seed: int, folder: Path) -> None:
    clips = {s.name: open_clip(binary, s) for s in sequences}
    rng = np.random.default_rng(seed)
    for name, clip in clips.items():
        others = [other for other in clips.values() if other is not clip]
        for kind, alter in ALTERATIONS.items() if len(clip.frames) >= LEAST_FRAMES else ():
            write_altered(alter, clip, others[rng.integers(len(others))], rng, folder / kind / name)


def absence_figures(binary: Path, tracks: dict[Path, Track]) -> str:
    """The share of absent frames called lost, and of cases that are back on the target in time."""
    lost, back = [], []
    for case, track in tracks.items():
        lost += [*track.lost[open_clip(binary, case).truth[:, 2] == 0]]
        on_target = (track.overlaps > 0.5) & ~track.lost
        back.append(on_target[-AFTER:][:RETURN_FRAMES].any())
    return f"{np.mean(lost):.0%} / {np.mean(back):.0%}"


def outcomes(
    tracks: dict[Path, Track],
) -> tuple[NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_]]:
    """For each later frame: its score, whether the box is right, and whether it is lost."""
    rows = [(t.scores[1:], t.overlaps[1:] > 0.5, t.lost[1:]) for t in tracks.values()]
    scores, right, lost = map(np.concatenate, zip(*rows, strict=True))
    return scores, right, lost


def report(
    binary: Path, name: str, run: Runner, sequences: list[Path], cases: Path, figure: Figure
) -> None:
    by_kind = [{case: run(case) for case in sequences_in(cases / kind)} for kind in ALTERATIONS]
    altered = {case: track for tracks in by_kind for case, track in tracks.items()}
    whole = {sequence: run(sequence) for sequence in sequences}
    cells = [absence_figures(binary, tracks) for tracks in (*by_kind, altered)]
    _, right, lost = outcomes(whole)
    cells.append(f"{lost[right].mean():.1%}")

    scores, right, _ = outcomes(whole | altered)
    bins = [np.digitize(scores, BINS[1:-1]) == i for i in range(len(BINS) - 1)]
    error = sum(abs((scores - right)[chosen].sum()) for chosen in bins) / len(scores)
    shown = [chosen for chosen in bins if chosen.sum() >= 50]
    figure.axes[0].plot(
        [scores[c].mean() for c in shown], [right[c].mean() for c in shown], "o-", label=name
    )
    print(f"| {name} | {' | '.join(cells)} | {error:.3f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("sequences", type=Path, help="a folder of OTB sequences")
    parser.add_argument("--nanotrack", type=Path, help="the folder of its models; adds it and CSRT")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    binary, sequences = arguments.build / "faftrack", sequences_in(arguments.sequences)
    if len(sequences) < 2:
        parser.error(f"{arguments.sequences} needs two sequences with a groundtruth_rect.txt")

    def ours(*flags: str) -> Runner:
        return lambda sequence: run_faftrack(binary, sequence, ["--threads=1", *flags])

    runners = {
        "FAF": ours(),
        "FAF, fast": ours("--preset=fast"),
        "Histogram": ours("--model=histogram"),
    }
    if arguments.nanotrack:
        runners["NanoTrack"] = lambda sequence: run_opencv(binary, sequence, arguments.nanotrack)
        runners["CSRT"] = lambda sequence: run_opencv(binary, sequence, None)
    figure = Figure((5.2, 4.4), layout="constrained")
    axes = figure.add_subplot(
        xlabel="Score", ylabel="Share of boxes that overlap the target by half"
    )
    axes.plot([0, 1], [0, 1], ":", color="grey")
    print(f"| Tracker | {' | '.join(ALTERATIONS)} | All | Lost though right | Calibration error |")
    print("|---" + "|--:" * (len(ALTERATIONS) + 3) + "|")
    with tempfile.TemporaryDirectory() as folder:
        make_cases(binary, sequences, arguments.seed, Path(folder))
        for name, run in runners.items():
            report(binary, name, run, sequences, Path(folder), figure)
    axes.legend()
    figure.savefig(arguments.build / "calibration.png", dpi=110)


if __name__ == "__main__":
    main()
