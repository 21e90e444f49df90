"""One forward pass serves all of FAF's aims: imitate the teacher, find, recognise and box."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from faftrack.nets.backbone import Features, normalise
from faftrack.nets.faf import FafNet
from faftrack.nets.iou_net import EDGE_UNIT, Levels, pool_levels
from faftrack.nets.octave import Octaves
from faftrack.train.batches import TEACHER_SHIFT, Batch
from faftrack.train.matching import classifier_measures, identity_measures
from faftrack.train.proposals import (
    NEGATIVE_IOU,
    corners,
    draw_proposals,
    from_corners,
    fuse_samples,
    overlap,
    swallow_neighbours,
)
from faftrack.train.recipe import Recipe
from faftrack.train.teachers import Teacher, distillation

_WEIGHTS = {"distil16": 1.0, "distil8": 0.25, "iou": 1.0, "edges": 0.25}
_WEIGHTS |= {"classifier": 0.12, "identity": 0.03, "logistic": 1.0, "rival": 0.5, "size": 1.0}


def total(measures: dict[str, Tensor]) -> Tensor:
    return torch.stack(
        [w * measures[name] for name, w in _WEIGHTS.items() if name in measures]
    ).sum()


def _damp_gradient(x: Tensor, share: float) -> Tensor:
    damped = x.view_as(x)
    if damped.requires_grad:
        damped.register_hook(lambda gradient: gradient * share)  # type: ignore[no-untyped-call]
    return damped


def _edge_measures(outputs: Tensor, proposals: Tensor, truth: Tensor) -> dict[str, Tensor]:
    """The KL loss of He et al. (2019), and the overlap that the predicted edges reach."""
    unit = EDGE_UNIT * proposals[..., 2:].repeat(1, 1, 2)
    offsets, log_variances = outputs[..., 1:5], outputs[..., 5:].clamp(-5, 5)
    wanted = (corners(truth) - corners(proposals)) / unit
    error = functional.smooth_l1_loss(offsets, wanted, reduction="none")
    divergence = (error * (-log_variances).exp() + log_variances / 2).mean(-1)
    moved = from_corners(corners(proposals) + offsets * unit).detach()
    near = overlap(proposals, truth) > NEGATIVE_IOU
    return {"edges": divergence[near].mean(), "refined_iou": overlap(moved, truth)[near].mean()}


class Objective(nn.Module):
    """The network, and its comparison with the teacher. Without one, the backbone is frozen."""

    def __init__(self, net: FafNet, teacher: Teacher | None, recipe: Recipe) -> None:
        super().__init__()
        self.net, self.teacher, self._recipe = net, teacher, recipe
        self.adapter = distillation(net, teacher).requires_grad_(teacher is not None)
        net.backbone.requires_grad_(teacher is not None)
        net.backbone.stem.requires_grad_(False)

    def use_batch_statistics(self, wanted: bool) -> None:
        self.train(wanted)
        self.net.backbone.train(wanted and self.teacher is not None)
        self.net.backbone.stem.eval()
        if self.teacher is not None:
            self.teacher.eval()

    def forward(self, batch: Batch, dropout: float) -> dict[str, Tensor]:
        net = self.net
        features = net.backbone(normalise(batch.pixels[:, :-TEACHER_SHIFT, :-TEACHER_SHIFT]))
        samples = net.classifier_features(features)
        measures = self._box_measures(features, batch, dropout)
        if self.teacher is not None:
            measures |= self.adapter.measures(self.teacher, batch, features, samples)
        if net.neck is not None:
            measures |= classifier_measures(samples, batch, self._recipe.target_side)
        if net.identity is not None:
            measures |= identity_measures(net.identity, features, batch)
        return measures

    def _box_measures(self, features: Features, batch: Batch, dropout: float) -> dict[str, Tensor]:
        recipe, iou_net, boxes = self._recipe, self.net.iou, batch.boxes
        # The box losses' noisy gradients would otherwise drown the distillation.
        share = recipe.box_gradient_share
        high, low = features.f8
        f8 = Octaves(
            _damp_gradient(high, share), low if low is None else _damp_gradient(low, share)
        )
        features = Features(f8, _damp_gradient(features.f16, share))

        maps = iou_net.test_maps(features)
        reference = batch.other_views()[:, 0]
        modulation = Levels(*(m[reference] for m in iou_net.modulation(features, maps, boxes)))
        proposals, truth = draw_proposals(boxes, recipe.proposals), boxes[:, None]
        proposals = swallow_neighbours(proposals, boxes, batch.neighbours, recipe.proposals // 6)
        pooled, ious = fuse_samples(
            pool_levels(maps, proposals),
            overlap(proposals, truth),
            recipe.fused_samples,
            recipe.fusion_beta,
        )
        outputs = iou_net.predict(pooled, modulation, dropout)
        measures = {"iou": functional.mse_loss(outputs[..., 0], 2 * ious - 1)}
        if self.net.architecture.gaussians:
            measures |= _edge_measures(outputs[:, : recipe.proposals], proposals, truth)
        return measures
