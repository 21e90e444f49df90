"""A stand-in for the online classifier, solved in closed form so that gradients pass through it."""

import torch
from torch import Tensor
from torch.nn import functional

from faftrack.nets.backbone import FEATURE_STRIDE

_FILTER_SIDE = 4
_LABEL_SIGMA = 0.9  # In cells.
_REGULARISER = 0.05


def _window_products(a: Tensor, b: Tensor) -> Tensor:
    """[N, cells, cells]: the mean product of each filter window of `a` with each one of `b`."""
    count, channels, side, _ = a.shape
    products = (a.flatten(2).transpose(1, 2) @ b.flatten(2)).view(count, *[side] * 4)
    padded = functional.pad(products, (2, 1) * 4)
    spans = [slice(tap, tap + side) for tap in range(_FILTER_SIDE)]
    rows = torch.stack([padded[:, span, :, span] for span in spans]).sum(0)
    windows = torch.stack([rows[:, :, span, :, span] for span in spans]).sum(0)
    return windows.reshape(count, side**2, side**2) / (channels * _FILTER_SIDE**2)


def _labels(boxes: Tensor, side: int) -> Tensor:
    centres = (boxes[:, :2] + boxes[:, 2:] / 2) / FEATURE_STRIDE
    distances = torch.arange(side, device=boxes.device) - centres[..., None]
    across, down = (-(distances**2) / (2 * _LABEL_SIGMA**2)).exp().unbind(1)
    return (down[:, :, None] * across[:, None]).flatten(1)


def matching_measures(features: Tensor, boxes: Tensor) -> dict[str, Tensor]:
    """Fits a filter to each view. It should fire on the partner's target, and not on a stranger."""
    with torch.autocast(features.device.type, enabled=False):
        x = features.float()
        x = x * (x.square().mean((1, 2, 3), keepdim=True) + 1e-10).rsqrt()
        labels = _labels(boxes, x.shape[-1])
        ridge = _REGULARISER * torch.eye(labels.shape[1], device=x.device)
        duals = torch.linalg.solve(_window_products(x, x) + ridge, labels)[..., None]
        partner = torch.arange(len(x)) ^ 1
        scores = (_window_products(x[partner], x) @ duals)[..., 0]
        on_stranger = (_window_products(x.roll(2, 0), x) @ duals)[..., 0]
        wanted = labels[partner]
        # As in the tracker, background may score as far below zero as it likes.
        error = torch.where(wanted > 0.05, scores - wanted, (scores - wanted).relu())
        squares = error.square().sum(1) + on_stranger.relu().square().sum(1)
        at_peak = wanted.gather(1, scores.argmax(1, keepdim=True))[:, 0]
        found = (at_peak > 0.4) & (scores.amax(1) > on_stranger.amax(1))
        return {"match": (squares / wanted.square().sum(1)).mean(), "found": found.float().mean()}
