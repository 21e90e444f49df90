"""Fits the weights of the choice among candidates and of the score, and prints them as flags."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from alter import AFTER, ALTERATIONS, HARDER, write_altered
from faftrack.train.calibration import Floats, fit_softmax, overlaps
from trackers import open_clip, sequences_in

# In the order that bench/choice/evidence.cpp prints them.
SCORE_TERMS = ("peak", "overlap", "choice", "first_likeness", "unconfirmed")
CHOICE_TERMS: tuple[str, ...] = ("peak", "relative_peak", "recent_likeness", "first_likeness")
CHOICE_TERMS += ("nearness", "continuity", "steadiness", "distractor")
CANDIDATES = 4
# Real clips seldom have a lookalike beside the target, and only those show what motion is worth.
KINDS = ("twinned", "panel", "shaken", "twinned", "leaves", "replaced", "twinned", "cut")


def fit_signed(options: Floats, wanted: NDArray[np.bool_], names: tuple[str, ...]) -> Floats:
    """Drops any term whose weight has a senseless sign, as few clips can give one by chance."""
    signs = np.array([-1 if name in ("distractor", "unconfirmed") else 1 for name in names])
    kept = np.ones(len(names))
    while ((weights := fit_softmax(options * kept, wanted))[1:] * signs).min() < -1e-6:
        kept[(weights[1:] * signs).argmin()] = 0
    return weights


def make_trials(binary: Path, sequences: list[Path], folder: Path) -> list[tuple[Path, int]]:
    """Each sequence and its frame step. A long one is also tried with an alteration."""
    rng = np.random.default_rng(0)
    kinds = [(ALTERATIONS | HARDER)[name] for name in KINDS]
    trials = [(sequence, int(rng.integers(2, 6))) for sequence in sequences]
    for number, sequence in enumerate(sequences):
        clip = open_clip(binary, sequence)
        # Targets in one video share the start of their names, and are no absence for each other.
        others = [s for s in sequences if s.name.rsplit("-", 1)[0] not in sequence.name]
        if len(clip.frames) > AFTER + 15:
            other = open_clip(binary, others[rng.integers(len(others))])
            if not (folder / sequence.name).exists():
                kind, seeded = kinds[number % len(kinds)], np.random.default_rng(number)
                write_altered(kind, clip, other, seeded, folder / sequence.name)
            trials.append((folder / sequence.name, int(rng.integers(1, 4))))
    return trials


def gather(build: Path, trials: list[tuple[Path, int]], model: str, settings: list[str]) -> Floats:
    """A row for each frame: whether the track was sound, the truth, and what the tracker printed.

    It is sound while the last confirmed box was on the target. After that no choice is right.
    """
    rows = []
    for sequence, step in trials:
        command = [str(part) for part in (build / "evidence", model, sequence, step, *settings)]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        truth = open_clip(build / "faftrack", sequence).truth[step::step]
        truth, found = np.nan_to_num(truth), np.loadtxt(printed.splitlines(), ndmin=2)
        confirmed = found[:, 3 + len(SCORE_TERMS)] == 0
        sound = [True]
        for on_target, counts in zip(overlaps(truth, found[:, :4]) > 0.3, confirmed, strict=True):
            sound.append(on_target if counts else sound[-1])
        rows.append(np.column_stack([sound[:-1], truth, found]))
    return np.concatenate(rows)


def fit(rows: Floats) -> dict[str, float]:
    sound, truth, boxes, evidence, candidates = np.split(rows, [1, 5, 9, 9 + len(SCORE_TERMS)], 1)
    candidates = candidates.reshape(len(rows), CANDIDATES, -1)
    offsets = np.abs(candidates[..., :2] - (truth[:, :2] + truth[:, 2:] / 2)[:, None])
    distances = np.nan_to_num((offsets / (truth[:, None, 2:] + 1e-9)).max(-1), nan=np.inf)
    is_target = (distances < 0.5) & (distances == distances.min(1, keepdims=True))
    # A candidate on the target's edge is neither right nor wrong.
    clear = (sound[:, 0] > 0) & (np.abs(distances.min(1) - 0.6) > 0.1)
    names = ["choice_bias", *(f"choice_per_{term}" for term in CHOICE_TERMS)]
    weights = [*fit_signed(candidates[clear, :, 2:], is_target[clear], CHOICE_TERMS)]

    right = overlaps(truth, boxes)[:, None] > 0.5
    lost = np.isnan(evidence[:, 0])
    names += ["score_bias", *(f"score_per_{term}" for term in SCORE_TERMS), "lost_score_bias"]
    weights += [*fit_signed(evidence[~lost, None], right[~lost], SCORE_TERMS)]
    weights += [*fit_softmax(evidence[lost, None, :0], right[lost])]
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("sequences", type=Path, help="OTB-style folders, other than the test set")
    parser.add_argument("--model", default="faf")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=NUMBER")
    parser.add_argument("--rounds", type=int, default=2, help="each tracks with the last fit")
    arguments = parser.parse_args()
    rounds, fitted = [], list[str]()
    with tempfile.TemporaryDirectory() as folder:
        sequences = sequences_in(arguments.sequences)
        trials = make_trials(arguments.build / "faftrack", sequences, Path(folder))
        for _ in range(arguments.rounds):
            rounds.append(gather(arguments.build, trials, arguments.model, arguments.set + fitted))
            # The choice learns from the mistakes of every round. The score rests on the choice's
            # logit, which has the last round's scale.
            last = fit(rounds[-1])
            weights = last | {
                k: v for k, v in fit(np.concatenate(rounds)).items() if "score" not in k
            }
            fitted = [f"{name}={weight}" for name, weight in weights.items()]
    print(*(f"--set {setting}" for setting in fitted))


if __name__ == "__main__":
    main()
