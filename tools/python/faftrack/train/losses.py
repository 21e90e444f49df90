"""One forward pass serves all of a network's aims: imitate the teacher, find, recognise and box."""

import torch
from torch import Tensor, nn

from faftrack.nets.backbone import normalise
from faftrack.nets.faf import FafNet
from faftrack.nets.histogram import OctaveHistograms
from faftrack.train.batches import TEACHER_SHIFT, Batch
from faftrack.train.box_losses import box_measures
from faftrack.train.histogram_losses import HistogramLoss
from faftrack.train.matching import classifier_measures, identity_measures
from faftrack.train.recipe import Recipe
from faftrack.train.teachers import Teacher, distillation

_WEIGHTS = {"distil16": 1.0, "distil8": 0.25, "iou": 1.0, "edges": 0.25}
_WEIGHTS |= {"classifier": 0.12, "identity": 0.03, "logistic": 0.2, "rival": 0.1, "size": 0.2}


def total(measures: dict[str, Tensor]) -> Tensor:
    return torch.stack(
        [w * measures[name] for name, w in _WEIGHTS.items() if name in measures]
    ).sum()


class Objective(nn.Module):
    """The network, and the adapter: what its losses learn or remember besides."""

    def __init__(
        self, net: FafNet | OctaveHistograms, teacher: Teacher | None, recipe: Recipe
    ) -> None:
        super().__init__()
        self.net, self.teacher, self._recipe = net, teacher, recipe
        self.adapter = (
            distillation(net, teacher).requires_grad_(teacher is not None)
            if isinstance(net, FafNet)
            else HistogramLoss()
        )
        self._frozen: list[nn.Module] = [
            net.backbone.stem if recipe.train_backbone else net.backbone
        ]
        self._frozen += filter(None, (getattr(net, head) for head in recipe.frozen_heads))
        for part in self._frozen:
            part.requires_grad_(False)

    def use_batch_statistics(self, wanted: bool) -> None:
        self.train(wanted)
        for part in self._frozen:
            part.eval()
        if self.teacher is not None:
            self.teacher.eval()

    def forward(self, batch: Batch, dropout: float) -> dict[str, Tensor]:
        net, recipe = self.net, self._recipe
        features = net.backbone(normalise(batch.pixels[:, :-TEACHER_SHIFT, :-TEACHER_SHIFT]))
        measures: dict[str, Tensor] = {}
        if net.iou is not None and net.iou not in self._frozen:
            measures |= box_measures(net.iou, features, batch, recipe, dropout)
        if isinstance(net, FafNet):
            samples = net.classifier_features(features)
            if self.teacher is not None and not isinstance(self.adapter, HistogramLoss):
                measures |= self.adapter.measures(self.teacher, batch, features, samples)
            if recipe.classifier_loss:
                measures |= classifier_measures(samples, batch, recipe.target_side)
        else:
            measures |= self.adapter(net.resemblance, net.describe(features), batch)
        if net.identity is not None and net.identity not in self._frozen:
            measures |= identity_measures(net.identity, features, batch)
        return measures
