"""Precise RoI pooling for the networks, which have as many boxes on each image."""

import torch
from torch import Tensor

from faftrack.ops import composed, prroi_pool2d


def prroi_pool(features: Tensor, boxes: Tensor, bins: int, stride: int) -> Tensor:
    """Pools [N, C, H, W] under [N, B, 4] boxes (x, y, w, h in pixels) to [N, B, bins, bins, C]."""
    if not features.is_cpu:  # Training on a GPU does not need a library that was built with nvcc.
        return composed.prroi_pool(features, boxes / stride, bins, bins)
    images = torch.arange(len(boxes), dtype=torch.float32)[:, None, None]
    corner, size = boxes.float().chunk(2, -1)
    rois = torch.cat([images.expand(-1, boxes.shape[1], 1), corner, corner + size], -1)
    pooled = prroi_pool2d(features, rois.flatten(0, 1), bins, bins, 1 / stride, channels_last=True)
    return torch.unflatten(pooled.permute(0, 2, 3, 1), 0, boxes.shape[:2])
