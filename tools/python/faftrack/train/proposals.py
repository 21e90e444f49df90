"""Boxes drawn around the truth, and FAF's fusion of positive with negative ones."""

import torch
from torch import Tensor

from faftrack.nets.iou_net import Levels

_SPREADS = (0.03, 0.06, 0.1, 0.15, 0.25, 0.45)
POSITIVE_IOU, NEGATIVE_IOU = 0.7, 0.3


def corners(boxes: Tensor) -> Tensor:
    return torch.cat([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]], -1)


def from_corners(edges: Tensor) -> Tensor:
    return torch.cat([edges[..., :2], edges[..., 2:] - edges[..., :2]], -1)


def overlap(a: Tensor, b: Tensor) -> Tensor:
    """IoU of boxes given as x, y, w, h."""
    start = torch.maximum(a[..., :2], b[..., :2])
    end = torch.minimum(corners(a)[..., 2:], corners(b)[..., 2:])
    common = (end - start).clamp(min=0).prod(-1)
    return common / (a[..., 2:].prod(-1) + b[..., 2:].prod(-1) - common)


def draw_proposals(truth: Tensor, count: int) -> Tensor:
    """[N, count, 4] Gaussian boxes around the [N, 4] truth, from very tight to far off."""
    spreads = truth.new_tensor(_SPREADS)[torch.arange(count) % len(_SPREADS), None]
    noise = spreads * torch.randn(len(truth), count, 4, device=truth.device)
    corner, size = truth[:, None, :2], truth[:, None, 2:]
    reach = (size * size.prod(-1, keepdim=True).sqrt()).sqrt()
    new_size = size * (1.3 * noise[..., 2:]).exp()
    return torch.cat([corner + (size - new_size) / 2 + 0.8 * reach * noise[..., :2], new_size], -1)


def swallow_neighbours(proposals: Tensor, truth: Tensor, neighbours: Tensor, count: int) -> Tensor:
    """Grows the first proposals over the neighbour, where there is one, as a drifting box does."""
    own, beside = corners(truth)[:, None], corners(neighbours)[:, None]
    both = torch.cat([own.minimum(beside)[..., :2], own.maximum(beside)[..., 2:]], -1)
    growth = (both - own) * (neighbours[:, None, 2:3] > 0)
    edges = corners(proposals[:, :count]) + growth * torch.rand_like(proposals[:, :count, :1])
    return torch.cat([from_corners(edges), proposals[:, count:]], 1)


def fuse_samples(pooled: Levels, ious: Tensor, count: int, beta: float) -> tuple[Levels, Tensor]:
    """Appends `count` blends of a positive and a negative proposal's features and IoUs."""
    if count == 0:
        return pooled, ious

    def pick(qualifies: Tensor) -> Tensor:
        # The small floor serves the rare view with no qualifying proposal.
        chosen = torch.multinomial(qualifies + 1e-6, count, replacement=True)
        return torch.nn.functional.one_hot(chosen, ious.shape[1])

    share = torch.distributions.Beta(beta, beta).sample((len(ious), count, 1)).to(ious.device)
    blend = share * pick(ious > POSITIVE_IOU) + (1 - share) * pick(ious < NEGATIVE_IOU)

    def extend(x: Tensor) -> Tensor:
        fused = blend.to(x.dtype) @ x.flatten(2)
        return torch.cat([x, torch.unflatten(fused, 2, x.shape[2:])], 1)

    fused_ious = (blend * ious[:, None]).sum(-1)
    return Levels(*map(extend, pooled)), torch.cat([ious, fused_ious], 1)
