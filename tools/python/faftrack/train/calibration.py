"""Fits the parameters that make a result's score the chance that its box is right."""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray

from faftrack.train.proposals import overlap

Floats = NDArray[np.float64]
# Neighbouring frames say much the same, so the old calibration weighs as much as many of them.
_PRIOR_FRAMES = 200


def overlaps(a: Floats, b: Floats) -> Floats:
    return overlap(torch.from_numpy(a), torch.from_numpy(b)).numpy()


def fit_softmax(options: Floats, wanted: NDArray[np.bool_] | Floats) -> Floats:
    """Weights for [frames, options, terms], against one more option whose logit is 0.

    By Newton's method. `wanted` may hold chances. A missing option has NaN. The ridge keeps terms
    that go together from growing apart, and gives one that is always zero a weight of zero. The
    constant comes first.
    """
    exists = np.asarray(np.isfinite(options).all(-1))
    terms = np.concatenate([exists[..., None], np.nan_to_num(options)], -1)
    weights, ridge = np.zeros(terms.shape[-1]), np.diag([1e-3] + [0.3] * options.shape[-1])
    for _ in range(40):
        odds = exists * np.exp(terms @ weights)
        chances = odds / (1 + odds.sum(1, keepdims=True))
        mean = np.einsum("fo,fot->ft", chances, terms)
        curvature = np.einsum("fo,fot,fou->tu", chances, terms, terms) - mean.T @ mean
        gradient = mean.sum(0) - np.einsum("fo,fot->t", wanted, terms)
        weights -= 0.5 * np.linalg.solve(curvature + ridge, gradient + ridge @ weights)
    return weights


def refit_score(
    parameters: Mapping[str, float], scores: Floats, right: NDArray[np.bool_]
) -> dict[str, float]:
    """Platt scaling of the scores that these parameters gave, on frames that were not lost."""
    believed = np.linspace(0.02, 0.98, _PRIOR_FRAMES)
    chances = np.concatenate([scores.clip(1e-4, 1 - 1e-4), believed])
    logits = np.log(chances / (1 - chances))
    wanted = np.concatenate([right.astype(np.float64), believed])
    shift, gain = fit_softmax(logits[:, None, None], wanted[:, None])
    gain = max(gain, 0.1)  # A higher score must not come to mean a worse box.
    fitted = {name: gain * value for name, value in parameters.items() if name.startswith("score_")}
    fitted["score_bias"] += shift
    return {name: round(float(np.clip(value, -100, 100)), 3) for name, value in fitted.items()}
