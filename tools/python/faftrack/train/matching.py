"""Losses on finding a target again in another view: by a ridge filter, and by its embedding."""

import torch
from torch import Tensor
from torch.nn import functional

from faftrack.nets.backbone import Features
from faftrack.nets.identity import IdentityNet
from faftrack.train.batches import Batch
from faftrack.train.views import CELL

_FILTER_SIDE = 3
_RIDGE = 0.3  # As a share of a patch's mean square norm.
_SCORE_GAIN = 14  # From a filter's response to a logit.
_COSINE_GAIN = 14
_BOX_NOISE = 0.07


def _labels(boxes: Tensor, cells: int, deviation: float) -> Tensor:
    """[N, cells * cells]: a Gaussian on each box's centre."""
    middles = CELL * torch.arange(cells, device=boxes.device) + (CELL - 1) / 2
    gaps = middles - (boxes[:, :2] + boxes[:, 2:] / 2)[..., None]
    across, down = (-gaps.square() / (2 * deviation**2)).exp().unbind(1)
    return (down[:, :, None] * across[:, None]).flatten(1)


def _patch_products(samples: Tensor, views: int) -> Tensor:
    """[tracks, views, cells, views, cells]: the dot products among a track's patches.

    They are sums of the products among its cells, which cost a ninth as much.
    """
    side, pad = samples.shape[-1], _FILTER_SIDE // 2
    cells = samples.permute(0, 2, 3, 1).reshape(-1, views * side**2, samples.shape[1])
    products = (cells @ cells.mT).view(-1, views, side, side, views, side, side)
    for axes in ((2, 5), (3, 6)):
        total = products.clone()
        for shift in range(1, pad + 1):
            for source, target in ((0, shift), (shift, 0)):
                moved, kept = products, total
                for axis in axes:
                    moved = moved.narrow(axis, source, side - shift)
                    kept = kept.narrow(axis, target, side - shift)
                kept += moved
        products = total
    return products.flatten(5).flatten(2, 3)


def _ridge_filters(samples: Tensor, labels: Tensor, batch: Batch) -> Tensor:
    """[N, taps, C]: each view's filter, from the other views of its track."""
    count, channels, side, _ = samples.shape
    views, memory = batch.views, batch.other_views()
    # The dual form, as there are fewer cells than weights.
    tracks, others = memory[:, :1, None] // views, memory % views
    products = _patch_products(samples, views).transpose(2, 3)
    products = products[tracks, others[:, :, None], others[:, None]].transpose(2, 3)
    known = ~batch.twins.flatten(1)[memory].flatten(1)
    products = products.flatten(3).flatten(1, 2) * (known[:, :, None] & known[:, None])
    ridge = _RIDGE * torch.eye(known.shape[1], device=known.device)
    duals = torch.linalg.solve(products + ridge, labels[memory].flatten(1)) * known
    # A tap sums the cells under it, so the duals shift the other way.
    taps = functional.unfold(
        duals.reshape(-1, 1, side, side), _FILTER_SIDE, padding=_FILTER_SIDE // 2
    )
    filters = taps.flip(1) @ samples.flatten(2).mT[memory.flatten()]
    return filters.view(count, views - 1, -1, channels).sum(1)


def _responses(filters: Tensor, samples: Tensor) -> Tensor:
    """[N, cells * cells]"""
    by_tap = filters.flip(1) @ samples.flatten(2)
    side = samples.shape[-1]
    return functional.fold(by_tap, side, _FILTER_SIDE, padding=_FILTER_SIDE // 2).flatten(1)


def classifier_measures(samples: Tensor, batch: Batch, target_side: float) -> dict[str, Tensor]:
    """Solves for a filter on a track's other views, as the tracker does on its memory. That must
    peak on the target in this view, and nowhere in a view of a lookalike."""
    with torch.autocast(samples.device.type, enabled=False):
        samples = samples.float()
        weights = _FILTER_SIDE**2 * samples.shape[1]
        samples = samples * (weights * samples.square().mean((1, 2, 3), keepdim=True)).rsqrt()
        labels, twins = _labels(batch.boxes, samples.shape[-1], target_side / 4), batch.twins
        filters = _ridge_filters(samples, labels, batch)

        def logits(maps: Tensor, ignored: Tensor) -> Tensor:
            return (_SCORE_GAIN * _responses(filters, maps)).masked_fill(ignored, -1e4)

        strangers, scenes = batch.strangers(), batch.scenes.repeat_interleave(batch.views)
        own = logits(samples, twins.flatten(1) & (labels < 0.01))
        # The target itself may be in sight beside a lookalike of the same scene.
        absent = logits(samples[strangers], (scenes == scenes[strangers])[:, None])
        chances = torch.cat([own, absent], 1).log_softmax(1)
        labels = functional.pad(labels, (0, absent.shape[1]))
        wanted = functional.normalize(labels.square() * (labels > 0.01), 1)
        return {
            "classifier": -(wanted * chances).sum(1).mean(),
            "found": (labels.gather(1, chances.argmax(1, keepdim=True)) > 0.2).float().mean(),
        }


def identity_measures(net: IdentityNet, features: Features, batch: Batch) -> dict[str, Tensor]:
    """Two views of an object must be more alike than any two different things in the batch, so
    that one threshold serves every target."""
    corner, size = batch.boxes[:, :2], batch.boxes[:, 2:]
    way = functional.normalize(torch.randn_like(size), torch.inf)
    background = torch.cat([corner + 1.1 * size * way, size], 1)
    differs = batch.neighbour_differs[:, None]
    boxes = torch.stack([batch.boxes, torch.where(differs, batch.neighbours, background)], 1)
    noise = _BOX_NOISE * torch.randn_like(boxes) * boxes[..., 2:].repeat(1, 1, 2)
    targets, beside = functional.normalize(net(features, boxes + noise).float(), dim=-1).unbind(1)

    objects = batch.objects.repeat_interleave(batch.views)
    same = objects[:, None] == objects
    with torch.autocast(boxes.device.type, enabled=False):
        cosines, to_beside = targets @ targets.T, targets @ beside.T
    positives = cosines.gather(1, batch.other_views())
    has_twin = (batch.neighbours[:, 2] > 0) & ~batch.neighbour_differs
    negatives = torch.cat([cosines[~same], to_beside[same & ~has_twin]])
    bar = (_COSINE_GAIN * negatives).logsumexp(0) - torch.tensor(len(targets)).log()
    to_strangers = cosines.gather(1, batch.strangers()[:, None])
    return {
        "identity": functional.softplus(bar - _COSINE_GAIN * positives).mean(),
        "recognised": (positives > to_strangers.amax()).float().mean(),
    }
