"""Fits the parameters that turn a tracker's evidence into its score, and prints them."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from absence import make_cases, outcomes
from alter import ALTERATIONS
from trackers import run_faftrack, sequences_in

TERMS = ("score_per_peak", "score_per_overlap")


def fit_logistic(evidence: NDArray[np.float64], right: NDArray[np.bool_]) -> NDArray[np.float64]:
    """By Newton's method. The small ridge gives a term that is always zero a weight of zero."""
    weights = np.zeros(evidence.shape[1])
    for _ in range(30):
        chance = 1 / (1 + np.exp(-evidence @ weights))
        curvature = (evidence.T * chance * (1 - chance)) @ evidence + 1e-3 * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, evidence.T @ (chance - right) + 1e-3 * weights)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faftrack", type=Path)
    parser.add_argument("sequences", type=Path, help="OTB-style folders, other than the test set")
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="for faftrack, such as --model")
    arguments = parser.parse_args()
    sequences = sequences_in(arguments.sequences)
    columns = []
    with tempfile.TemporaryDirectory() as folder:
        make_cases(arguments.faftrack, sequences, 0, Path(folder))
        # One alteration of each, so that absence is not most of the footage.
        for first, kind in enumerate(ALTERATIONS):
            sequences = sequences + sequences_in(Path(folder, kind))[first :: len(ALTERATIONS)]
        # The score steers nothing, so each run has the same boxes and shows one term alone.
        for term in TERMS:
            flags = [f"--set={name}={int(name == term)}" for name in ("score_bias", *TERMS)]
            tracks = {
                s: run_faftrack(arguments.faftrack, s, arguments.flags + flags) for s in sequences
            }
            scores, right, lost = outcomes(tracks)
            columns.append(np.log(scores / (1 - scores))[~lost])
    weights = fit_logistic(np.column_stack([np.ones(len(columns[0])), *columns]), right[~lost])
    for name, weight in zip(("score_bias", *TERMS), weights, strict=True):
        print(f"--set {name}={weight:.2f}", end=" ")
    print(f"--set lost_score_bias={fit_logistic(np.ones((lost.sum(), 1)), right[lost])[0]:.2f}")


if __name__ == "__main__":
    main()
