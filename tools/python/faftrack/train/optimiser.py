"""Muon for the hidden weights and Adam for the rest, or Adam for all as in the paper."""

import torch
from torch import Tensor, nn

from faftrack.train.recipe import Recipe

# Muon's authors chose these for a steep slope at zero (Jordan et al. 2024).
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_MOMENTUM = 0.9


def _orthogonalise(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    x: Tensor = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Optimiser:
    """PyTorch's own Muon takes no convolution kernels."""

    def __init__(self, model: nn.Module, recipe: Recipe) -> None:
        trained = {name: p for name, p in model.named_parameters() if p.requires_grad}
        muon = recipe.optimiser == "muon"
        hidden = {n for n, p in trained.items() if muon and p.ndim > 1 and "predictor" not in n}
        self._hidden = [p for name, p in trained.items() if name in hidden]
        self._weight_decay = recipe.weight_decay
        self._precision = torch.bfloat16 if recipe.bfloat16 else torch.float32
        self.momenta = [torch.zeros_like(p) for p in self._hidden]
        rest = [p for name, p in trained.items() if name not in hidden]
        betas, decay = ((0.9, 0.99), 0.0) if muon else ((0.9, 0.999), recipe.weight_decay)
        self.adam = torch.optim.Adam(rest, betas=betas, weight_decay=decay)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for weight, momentum in zip(self._hidden, self.momenta, strict=True):
            assert weight.grad is not None
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            nesterov = weight.grad.lerp(momentum, _MOMENTUM)
            direction = _orthogonalise(nesterov.to(self._precision).flatten(1))
            # Scaled to the size of a typical Adam step, so that one rate serves both.
            size = 0.2 * max(direction.shape) ** 0.5
            weight.mul_(1 - rate * self._weight_decay)
            weight.sub_(direction.reshape(weight.shape), alpha=rate * size)
            weight.grad = None
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
        self.adam.zero_grad()


def learning_rate(recipe: Recipe, step: int) -> float:
    """Warm-up, a plateau, then a linear decay: a run can be lengthened until the decay starts."""
    rising = (step + 1) / max(recipe.warmup_steps, 1)
    falling = (recipe.steps - step) / max(recipe.decay_steps, 1)
    drops = step // recipe.drop_every if recipe.drop_every else 0
    return recipe.learning_rate * min(rising, 1, falling) * recipe.drop_factor**drops
