"""Box voting for a batch of objects."""

import math
from typing import Literal

import torch
from torch import Tensor

from faftrack.ops import _calls
from faftrack.ops._calls import check_shape, check_tensors, floats

Rule = Literal["best_three", "deviations_from_iou", "learned_gaussians"]
_RULES = ("best_three", "deviations_from_iou", "learned_gaussians")  # In the library's order.


def _empty_winners(
    boxes: Tensor, predictions: Tensor, rule: str, scores: Tensor | None, max_aspect: float
) -> Tensor:
    check_tensors(boxes=boxes, predictions=predictions, scores=scores)
    if rule not in _RULES:
        raise ValueError(f"the rule is '{rule}', but must be one of {', '.join(_RULES)}")
    check_shape("boxes", boxes, "N", "B", 4)
    extra = (9,) if rule == "learned_gaussians" else ()
    check_shape("predictions", predictions, *boxes.shape[:2], *extra)
    if scores is not None:
        side = scores.shape[-1] if scores.ndim else 0
        check_shape("scores", scores, boxes.shape[0], side, side)
    return boxes.new_empty((boxes.shape[0], 4), dtype=torch.float32)


@torch.library.custom_op("faftrack::vote_boxes", mutates_args=(), device_types=("cpu", "cuda"))
def _vote(
    boxes: Tensor, predictions: Tensor, rule: str, scores: Tensor | None, max_aspect: float
) -> Tensor:
    winners = _empty_winners(boxes, predictions, rule, scores, max_aspect)
    arrays = floats(boxes), floats(predictions), winners, None if scores is None else floats(scores)
    addresses = [_calls.address(array) for array in arrays]
    side = 0 if scores is None else scores.shape[-1]
    _calls.library().vote_boxes(
        _calls.place(boxes), _RULES.index(rule), *boxes.shape[:2], addresses, side, max_aspect
    )
    return winners


_vote.register_fake(_empty_winners)


def vote_boxes(
    boxes: Tensor,
    predictions: Tensor,
    rule: Rule = "deviations_from_iou",
    scores: Tensor | None = None,
    max_aspect: float = math.inf,
) -> Tensor:
    """Merges each object's boxes into one. It has no gradient.

    Args:
        boxes: [N, B, 4], as x, y, w, h. B is at most 32.
        predictions: [N, B], each 2 IoU - 1, or NaN for no vote. "learned_gaussians" takes
            [N, B, 9], with four offsets and four log variances after that.
        scores: [N, side, side], which weigh each box at its centre.
        max_aspect: A box whose sides differ by this factor or more has no vote.

    Returns:
        [N, 4] in float32, with zeros for an object whose boxes have no vote.
    """
    scores = None if scores is None else scores.detach()
    winners: Tensor = _vote(boxes.detach(), predictions.detach(), rule, scores, max_aspect)
    return winners
