"""The training loop, with its checkpoint."""

from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader
from tqdm import tqdm

from faftrack.convert.drafts import drafting
from faftrack.nets.architecture import read_architecture, tracker_of
from faftrack.nets.faf import FafNet
from faftrack.nets.histogram import AlexHistograms
from faftrack.nets.kinds import tracker_net
from faftrack.nets.octave import use_kernels
from faftrack.train.batches import Batch, Batches
from faftrack.train.log import Log
from faftrack.train.losses import Objective, total
from faftrack.train.optimiser import Optimiser, learning_rate
from faftrack.train.recipe import Recipe
from faftrack.train.start import adopt_statistics, continue_from, initialise_from
from faftrack.train.teachers import load_teacher

CHECKPOINT_EVERY = 100
VALIDATE_EVERY = 500
VALIDATION_BATCHES = 24


Module = TypeVar("Module", bound=nn.Module)


def _placed(module: Module, device: torch.device) -> Module:
    module.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if device.type == "cpu":
        use_kernels(module)
    return module


def _means(rows: list[dict[str, Tensor]]) -> dict[str, float]:
    return {name: round(sum(row[name].item() for row in rows) / len(rows), 4) for name in rows[0]}


class Run:
    """A run that lives in a folder, and carries on from the checkpoint that it finds there."""

    def __init__(self, recipe: Recipe, data: Path, folder: Path, device: torch.device) -> None:
        torch.manual_seed(recipe.seed)
        self._recipe, self._device = recipe, device
        self._checkpoint, self._log = folder / "checkpoint.pt", Log(folder)
        net = tracker_net(recipe.architecture)
        assert not isinstance(net, AlexHistograms)  # The recipe refuses it.
        distils = recipe.train_backbone and isinstance(net, FafNet)
        teacher = load_teacher(recipe.teacher) if distils else None
        self._batches = Batches(recipe, data)
        resumes = self._checkpoint.exists()
        if not recipe.start_from:
            initialise_from(net.backbone, teacher or load_teacher(recipe.teacher))
        elif not resumes:
            continue_from(_placed(net, device), recipe, self._batches)
        self._objective = _placed(Objective(net, teacher, recipe), device)
        self._optimiser = Optimiser(self._objective, recipe)
        self._step = 0
        if resumes:
            self._restore()
        elif recipe.start_from:
            adopt_statistics(net, lambda: self._measure(self._batches[0], 0, training=False))

    def train(self, workers: int = 0) -> None:
        """`workers` processes draw batches ahead, which changes nothing but the speed."""
        recent = []
        steps = self._recipe.steps
        batches = DataLoader(
            self._batches, None, sampler=range(self._step, steps), num_workers=workers
        )
        for batch in tqdm(batches, initial=self._step, total=steps, unit="step"):
            measures = self._measure(batch, self._step, training=True)
            loss = total(measures)
            if not loss.isfinite():
                raise ValueError(f"the loss is {loss.item()} at step {self._step}; lower the rate")
            loss.backward()  # type: ignore[no-untyped-call]
            self._optimiser.step(learning_rate(self._recipe, self._step))
            recent.append({name: value.detach() for name, value in measures.items()})
            self._step += 1
            if self._step % CHECKPOINT_EVERY == 0 or self._step == steps:
                self._save()
                self._log.add(self._step, "train", _means(recent))
                recent = []
            if self._step % VALIDATE_EVERY == 0 or self._step == steps:
                self._log.add(self._step, "held_back", self.validate())
                self._log.draw_curves()

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        batches = (self._batches.draw(n, held_back=True) for n in range(VALIDATION_BATCHES))
        return _means([self._measure(batch, n, training=False) for n, batch in enumerate(batches)])

    def _measure(self, batch: Batch, number: int, training: bool) -> dict[str, Tensor]:
        recipe = self._recipe
        torch.manual_seed(recipe.seed * 1_000_003 + number)
        # Batch statistics speed up the early steps. Later they only add noise, as a batch is a
        # few crops of one size.
        self._objective.use_batch_statistics(training and number < recipe.batch_norm_steps)
        placed = Batch(*(x.to(self._device) for x in batch))
        with torch.autocast(self._device.type, torch.bfloat16, recipe.bfloat16):
            dropout = recipe.dropout if training else 0
            measures: dict[str, Tensor] = self._objective(placed, dropout)
        return measures

    def _save(self) -> None:
        state = {
            "tracker": tracker_of(self._recipe.architecture),
            "architecture": asdict(self._recipe.architecture),
            "net": self._objective.net.state_dict(),
            "adapter": self._objective.adapter.state_dict(),
            "momenta": self._optimiser.momenta,
            "adam": self._optimiser.adam.state_dict(),
            "step": self._step,
        }
        with drafting(self._checkpoint) as draft:
            torch.save(state, draft)

    def _restore(self) -> None:
        state = torch.load(self._checkpoint, self._device, weights_only=True)
        if read_architecture(state["tracker"], state["architecture"]) != self._recipe.architecture:
            raise ValueError(f"{self._checkpoint}: its architecture differs from the recipe's")
        adapter = self._objective.adapter
        same_teacher = state["adapter"].keys() == adapter.state_dict().keys()
        if len(state["momenta"]) != len(self._optimiser.momenta) or not same_teacher:
            raise ValueError(f"{self._checkpoint}: it trains other layers; use it as start_from")
        self._objective.net.load_state_dict(state["net"])
        adapter.load_state_dict(state["adapter"])
        self._optimiser.momenta = state["momenta"]
        self._optimiser.adam.load_state_dict(state["adam"])
        self._step = state["step"]
