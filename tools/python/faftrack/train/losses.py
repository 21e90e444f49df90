"""One forward pass serves both aims: imitate the teacher, and judge boxes."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from faftrack.nets.backbone import STAGE_CHANNELS, Backbone, Features, normalise
from faftrack.nets.faf import FafNet
from faftrack.nets.iou_net import EDGE_UNIT, Levels, pool_levels
from faftrack.nets.octave import OctaveConv, Octaves, Split
from faftrack.train.batches import TEACHER_SHIFT, Batch
from faftrack.train.proposals import NEGATIVE_IOU, corners, draw_proposals, fuse_samples, overlap
from faftrack.train.recipe import Recipe

_WEIGHTS = {"distil16": 1.0, "distil8": 0.25, "iou": 1.0, "edges": 0.15}
_WEIGHTS |= {"logistic": 1.0, "rival": 0.5, "size": 1.0}


def total(measures: dict[str, Tensor]) -> Tensor:
    return torch.stack(
        [w * measures[name] for name, w in _WEIGHTS.items() if name in measures]
    ).sum()


def _unexplained_variance(student: Tensor, teacher: Tensor) -> Tensor:
    teacher = teacher.float()
    return functional.mse_loss(student.float(), teacher) / teacher.var()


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
    edges = (corners(proposals) + offsets * unit).detach()
    moved = torch.cat([edges[..., :2], edges[..., 2:] - edges[..., :2]], -1)
    near = overlap(proposals, truth) > NEGATIVE_IOU
    return {"edges": divergence[near].mean(), "refined_iou": overlap(moved, truth)[near].mean()}


class Objective(nn.Module):
    """The network, and the adapter that maps its stride-8 octaves onto the teacher's map."""

    def __init__(self, net: FafNet, recipe: Recipe) -> None:
        super().__init__()
        self.net, self._recipe = net, recipe
        self.adapter = OctaveConv(net.backbone.split8, Split(STAGE_CHANNELS[1]), 1)
        nn.init.constant_(self.adapter.norm_high.weight, 0.2)
        self.adapter.requires_grad_(recipe.train_backbone)
        net.backbone.requires_grad_(recipe.train_backbone)
        net.backbone.stem.requires_grad_(False)

    def use_batch_statistics(self, wanted: bool) -> None:
        self.train(wanted)
        self.net.backbone.train(wanted and self._recipe.train_backbone)
        self.net.backbone.stem.eval()

    def forward(self, batch: Batch, teacher: Backbone | None, dropout: float) -> dict[str, Tensor]:
        """Without a teacher the backbone is frozen."""
        images = normalise(batch.pixels)
        if teacher is None:
            frozen = self.net.backbone(images[..., :-TEACHER_SHIFT, :-TEACHER_SHIFT])
            return self._box_measures(frozen, batch.boxes, dropout)
        # Striding by pooling puts the student's cells 2 (stride 8) and 6 (stride 16) pixels past
        # the teacher's. Moving the teacher's crop by 4, one cell of the stem, leaves 2 at either.
        student = self.net.backbone
        shift = 1 if any(student.alphas[1:]) else 0
        cells = (images.shape[-1] - TEACHER_SHIFT) // 4
        with torch.no_grad():
            stem = teacher.run_stem(images)
            wanted = teacher.from_stem(stem[..., shift : shift + cells, shift : shift + cells])
            if self._recipe.start_from:  # Otherwise the stems are the same layer.
                stem = student.run_stem(images)
        features = student.from_stem(stem[..., :cells, :cells])
        adapted = self.adapter(features.f8).high.relu()
        return {
            "distil16": _unexplained_variance(features.f16, wanted.f16),
            "distil8": _unexplained_variance(adapted, wanted.f8.high),
            **self._box_measures(features, batch.boxes, dropout),
        }

    def _box_measures(self, features: Features, boxes: Tensor, dropout: float) -> dict[str, Tensor]:
        recipe, iou_net = self._recipe, self.net.iou
        # The box losses' noisy gradients would otherwise drown the distillation.
        share = recipe.box_gradient_share
        high, low = features.f8
        f8 = Octaves(
            _damp_gradient(high, share), low if low is None else _damp_gradient(low, share)
        )
        features = Features(f8, _damp_gradient(features.f16, share))

        maps = iou_net.test_maps(features)
        partner = torch.arange(len(boxes)) ^ 1  # Each view is the other's reference.
        modulation = Levels(*(m[partner] for m in iou_net.modulation(features, maps, boxes)))
        proposals, truth = draw_proposals(boxes, recipe.proposals), boxes[:, None]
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
