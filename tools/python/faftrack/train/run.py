"""The training loop, with its checkpoint and log."""

import json
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from faftrack.nets.faf import FafNet
from faftrack.train.batches import Batch, Batches
from faftrack.train.losses import Objective, total
from faftrack.train.optimiser import Optimiser
from faftrack.train.recipe import Recipe
from faftrack.train.teacher import initialise_from, load_teacher

CHECKPOINT_EVERY = 100
VALIDATE_EVERY = 500
VALIDATION_BATCHES = 24


def learning_rate(recipe: Recipe, step: int) -> float:
    """Warm-up, a plateau, then a linear decay: a run can be lengthened until the decay starts."""
    rising, falling = (step + 1) / recipe.warmup_steps, (recipe.steps - step) / recipe.decay_steps
    return recipe.learning_rate * min(rising, 1, falling)


def _means(rows: list[dict[str, Tensor]]) -> dict[str, float]:
    return {name: round(sum(row[name].item() for row in rows) / len(rows), 4) for name in rows[0]}


class Run:
    """A run that lives in a folder, and carries on from the checkpoint that it finds there."""

    def __init__(self, recipe: Recipe, data: Path, folder: Path, device: torch.device) -> None:
        torch.manual_seed(recipe.seed)
        self._recipe, self._device = recipe, device
        self._checkpoint, self._log = folder / "checkpoint.pt", folder / "log.jsonl"
        self._batches = Batches(recipe, data)
        self._teacher = load_teacher(recipe.teacher)
        net = FafNet(recipe.architecture)
        initialise_from(net.backbone, self._teacher)
        net.backbone.stem.requires_grad_(False)
        self._objective = Objective(net, recipe)
        for module in (self._teacher, self._objective):
            module.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        precision = torch.bfloat16 if recipe.bfloat16 else torch.float32
        self._optimiser = Optimiser(self._objective, recipe.weight_decay, precision)
        self._step = 0
        folder.mkdir(parents=True, exist_ok=True)
        if self._checkpoint.exists():
            self._restore()

    def train(self) -> None:
        recent = []
        steps = self._recipe.steps
        for step in tqdm(range(self._step, steps), initial=self._step, total=steps, unit="step"):
            measures = self._measure(step, held_back=False)
            total(measures).backward()  # type: ignore[no-untyped-call]
            self._optimiser.step(learning_rate(self._recipe, step))
            recent.append({name: value.detach() for name, value in measures.items()})
            self._step = step + 1
            if self._step % CHECKPOINT_EVERY == 0 or self._step == steps:
                self._save()
                self._record("train", _means(recent))
                recent = []
            if self._step % VALIDATE_EVERY == 0 or self._step == steps:
                self._record("held_back", self.validate())

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        return _means([self._measure(n, held_back=True) for n in range(VALIDATION_BATCHES)])

    def _measure(self, number: int, held_back: bool) -> dict[str, Tensor]:
        torch.manual_seed(self._recipe.seed * 2**32 + number)
        batch = Batch(*(x.to(self._device) for x in self._batches.draw(number, held_back)))
        # Batch statistics speed up the early steps. Later they only add noise, as a batch is a
        # few crops of one size.
        self._objective.train(not held_back and number < self._recipe.batch_norm_steps)
        with torch.autocast(self._device.type, torch.bfloat16, self._recipe.bfloat16):
            measures: dict[str, Tensor] = self._objective(batch, self._teacher)
        return measures

    def _record(self, part: str, measures: dict[str, float]) -> None:
        with self._log.open("a") as log:
            print(json.dumps({"step": self._step, "part": part, **measures}), file=log)

    def _save(self) -> None:
        partial = self._checkpoint.with_suffix(".partial")
        state = {
            "architecture": asdict(self._recipe.architecture),
            "net": self._objective.net.state_dict(),
            "adapter": self._objective.adapter.state_dict(),
            "momenta": self._optimiser.momenta,
            "adam": self._optimiser.adam.state_dict(),
            "step": self._step,
        }
        torch.save(state, partial)
        partial.replace(self._checkpoint)

    def _restore(self) -> None:
        state = torch.load(self._checkpoint, self._device, weights_only=True)
        if state["architecture"] != asdict(self._recipe.architecture):
            raise ValueError(f"{self._checkpoint}: its architecture differs from the recipe's")
        self._objective.net.load_state_dict(state["net"])
        self._objective.adapter.load_state_dict(state["adapter"])
        self._optimiser.momenta = state["momenta"]
        self._optimiser.adam.load_state_dict(state["adam"])
        self._step = state["step"]
