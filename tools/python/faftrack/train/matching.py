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


def classifier_measures(samples: Tensor, batch: Batch, target_side: float) -> dict[str, Tensor]:
    """Solves for a filter on a track's other views, as the tracker does on its memory. That must
    peak on the target in this view, and nowhere in a view of a lookalike."""
    with torch.autocast(samples.device.type, enabled=False):
        samples = samples.float()
        samples = samples * samples.square().mean((1, 2, 3), keepdim=True).rsqrt()
        patches = functional.unfold(samples, _FILTER_SIDE, padding=_FILTER_SIDE // 2).mT
        patches = patches * patches.shape[-1] ** -0.5
        labels, twins = _labels(batch.boxes, samples.shape[-1], target_side / 4), batch.twins
        # The dual form, as there are fewer cells than weights.
        memory = batch.other_views()
        known = (patches * ~twins.flatten(1)[..., None])[memory].flatten(1, 2)
        ridge = _RIDGE * torch.eye(known.shape[1], device=known.device)
        duals = torch.linalg.solve(known @ known.mT + ridge, labels[memory].flatten(1))
        filters = duals[:, None] @ known

        def logits(views: Tensor | slice, ignored: Tensor) -> Tensor:
            responses = torch.bmm(filters, patches[views].mT)[:, 0]
            return (_SCORE_GAIN * responses).masked_fill(ignored, -1e4)

        strangers, scenes = batch.strangers(), batch.scenes.repeat_interleave(batch.views)
        own = logits(slice(None), twins.flatten(1) & (labels < 0.01))
        # The target itself may be in sight beside a lookalike of the same scene.
        absent = logits(strangers, (scenes == scenes[strangers])[:, None])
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
