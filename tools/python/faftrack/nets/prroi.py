"""Precise RoI pooling (Jiang et al. 2018) as two matrix products, so autograd covers the box."""

import torch
from torch import Tensor


def _tent_integral(t: Tensor) -> Tensor:
    t = t.clamp(-1, 1)
    return 0.5 + t - t * t.abs() / 2


def _bin_weights(start: Tensor, length: Tensor, bins: int, cells: int) -> Tensor:
    """[..., bins, cells]: each cell's share in the mean over each bin."""
    step = (length / bins)[..., None, None]
    edges = start[..., None, None] + step * torch.arange(bins + 1, device=start.device)[:, None]
    area = _tent_integral(edges - torch.arange(cells, device=start.device))
    return area.diff(dim=-2) / step


def prroi_pool(features: Tensor, boxes: Tensor, bins: int, stride: int) -> Tensor:
    """Pools [N, C, H, W] under [N, B, 4] boxes (x, y, w, h in pixels) to [N, B, bins, bins, C]."""
    x, y, w, h = (boxes / stride).unbind(-1)
    rows = _bin_weights(y, h, bins, features.shape[2]).to(features.dtype)
    columns = _bin_weights(x, w, bins, features.shape[3]).to(features.dtype)
    cell_weights = rows[:, :, :, None, :, None] * columns[:, :, None, :, None, :]
    pooled = cell_weights.flatten(4).flatten(1, 3) @ features.flatten(2).transpose(1, 2)
    return torch.unflatten(pooled, 1, (-1, bins, bins))
