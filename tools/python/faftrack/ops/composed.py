"""The operators made of PyTorch's own, for any device and type. The benchmark's baseline."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

HIGH, LOW = 0, 1


class Path(NamedTuple):
    """One of an octave layer's convolutions, with the pooling before it."""

    source: int
    target: int
    weight: Tensor
    pool: int
    stride: int
    upsampled: bool

    @property
    def padding(self) -> int:
        return self.weight.shape[2] // 2

    def pooled(self, x: Tensor) -> Tensor:
        return functional.avg_pool2d(x, self.pool) if self.pool > 1 else x


def paths(weights: tuple[Tensor | None, ...], stride: int) -> Iterator[Path]:
    """Those of hh, hl, lh and ll that are there."""
    plain = all(weight is None for weight in weights[1:])
    for index, weight in enumerate(weights):
        source, target = divmod(index, 2)
        octaves = 0 if plain else stride - 1 + target - source
        if weight is not None:
            pool = 2 ** max(octaves, 0)
            yield Path(source, target, weight, pool, stride if plain else 1, octaves < 0)


def upsample(x: Tensor, factor: int) -> Tensor:
    return functional.interpolate(x, scale_factor=float(factor)) if factor > 1 else x


def octave_conv2d(
    high: Tensor, low: Tensor | None, *weights: Tensor | None, stride: int = 1
) -> tuple[Tensor, Tensor | None]:
    """As `faftrack.ops.octave_conv2d`, without the bias."""
    sums: dict[int, Tensor] = {}
    for path in paths(weights, stride):
        x = high if path.source == HIGH or low is None else low
        term = functional.conv2d(path.pooled(x), path.weight, None, path.stride, path.padding)
        term = upsample(term, 2 if path.upsampled else 1)
        sums[path.target] = sums[path.target].add_(term) if path.target in sums else term
    return sums[HIGH], sums.get(LOW)


def _tent_integral(t: Tensor) -> Tensor:
    t = t.clamp(-1, 1)
    return 0.5 + t - t * t.abs() / 2


def _bin_weights(start: Tensor, length: Tensor, bins: int, cells: int) -> Tensor:
    """[..., bins, cells]: each cell's share in the mean over each bin."""
    step = (length / bins)[..., None, None]
    edges = start[..., None, None] + step * torch.arange(bins + 1, device=start.device)[:, None]
    area = _tent_integral(edges - torch.arange(cells, device=start.device))
    return area.diff(dim=-2) / step


def prroi_pool(features: Tensor, boxes: Tensor, down: int, across: int) -> Tensor:
    """Pools [N, C, H, W] under [N, B, 4] boxes (x, y, w, h in cells) to [N, B, down, across, C]."""
    x, y, w, h = boxes.unbind(-1)
    rows = _bin_weights(y, h, down, features.shape[2]).to(features.dtype)
    columns = _bin_weights(x, w, across, features.shape[3]).to(features.dtype)
    pooled_rows = torch.einsum("nbiy,ncyx->nbixc", rows, features)
    return columns[:, :, None] @ pooled_rows
