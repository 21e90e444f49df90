"""The IoU predictor's losses, on proposals and on FAF's fused samples."""

from torch import Tensor
from torch.nn import functional

from faftrack.nets.backbone import Features
from faftrack.nets.iou_net import EDGE_UNIT, IouNet, Levels, pool_levels
from faftrack.nets.octave import Octaves
from faftrack.train.batches import Batch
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


def box_measures(
    iou_net: IouNet, features: Features, batch: Batch, recipe: Recipe, dropout: float
) -> dict[str, Tensor]:
    boxes = batch.boxes
    # The box losses' noisy gradients would otherwise drown the distillation.
    share = recipe.box_gradient_share
    high, low = features.f8
    f8 = Octaves(_damp_gradient(high, share), low if low is None else _damp_gradient(low, share))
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
    if recipe.architecture.gaussians:
        measures |= _edge_measures(outputs[:, : recipe.proposals], proposals, truth)
    return measures
