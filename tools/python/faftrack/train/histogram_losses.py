"""The histogram paper's logistic loss, and a loss for the search among boxes of other sizes."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from faftrack.nets.histogram import HISTOGRAM_STRIDE, TEMPLATE_SIDE, Resemblance, signed_root
from faftrack.train.batches import TEACHER_SHIFT, Batch

_POSITIVE_CELLS = 2
_REACH = 7  # Positions on each side of the middle, as in the tracker.
_TRIALS = 5  # For each of an axis's place and length.
_MAX_SPACING = 4  # In cells.


def _taps(centres: Tensor, lengths: Tensor, cells: int) -> Tensor:
    """[..., 4]: a box's taps along one axis, in cells. The outer ones are on its edges."""
    spacing = (lengths / (TEMPLATE_SIDE - 1)).clamp(max=_MAX_SPACING)
    offsets = torch.arange(TEMPLATE_SIDE, device=centres.device) - (TEMPLATE_SIDE - 1) / 2
    return (centres[..., None] + offsets * spacing[..., None]).clamp(0, cells - 1)


def _shares(taps: Tensor, cells: int, cubic: bool) -> Tensor:
    """[..., cells]: linear or Catmull-Rom interpolation, with the border repeated."""
    grid = torch.arange(-1, cells + 1, device=taps.device)
    d = (taps[..., None] - grid).abs()
    near, far = (1.5 * d - 2.5) * d * d + 1, ((2.5 - 0.5 * d) * d - 4) * d + 2
    shares = torch.where(d < 1, near, far * (d < 2)) if cubic else (1 - d).relu()
    return shares @ functional.one_hot(grid.clamp(0, cells - 1)).float()


def _coefficients(responses: Tensor, across: Tensor, down: Tensor) -> Tensor:
    """[N, rows, columns], for each pair of the axes' trials, which are [N, trials, 4]."""
    cells = responses.shape[-1]
    rows = torch.einsum("nabyx,njbx->nayj", responses, _shares(across, cells, cubic=True))
    return torch.einsum("nayj,niay->nij", rows, _shares(down, cells, cubic=True)) / TEMPLATE_SIDE**2


def _logistic(logits: Tensor, positive: Tensor) -> Tensor:
    losses = functional.softplus(torch.where(positive, -logits, logits))
    return (losses[positive].mean() + losses[~positive].mean()) / 2


def _logits(
    resemblance: Resemblance, responses: Tensor, centres: Tensor, lengths: Tensor
) -> Tensor:
    """The trials are [N, 2, trials], across and then down."""
    gain, bias = resemblance.logit
    taps = _taps(centres, lengths, responses.shape[-1])
    logits: Tensor = gain * _coefficients(responses, taps[:, 0], taps[:, 1]) + bias
    return logits


class HistogramLoss(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.log_sharpness = nn.Parameter(torch.tensor(1.5))  # Of the size loss.

    def forward(self, resemblance: Resemblance, maps: Tensor, batch: Batch) -> dict[str, Tensor]:
        side = batch.pixels.shape[1] - TEACHER_SHIFT
        with torch.autocast(maps.device.type, enabled=False):
            cells, sizes = maps.shape[-1], batch.boxes[:, 2:] / HISTOGRAM_STRIDE
            offsets = batch.boxes[:, :2] + batch.boxes[:, 2:] / 2 - (side - 1) / 2
            centres = offsets / HISTOGRAM_STRIDE + (cells - 1) / 2
            across, down = _shares(_taps(centres, sizes, cells), cells, cubic=False).unbind(1)
            templates = signed_root(torch.einsum("ncyx,nay,nbx->nabc", maps, down, across))
            weighted, roots = templates * resemblance.weights, signed_root(maps)

            def respond(order: Tensor) -> Tensor:
                return torch.einsum("nabc,ncyx->nabyx", weighted[order], roots)

            responses, to_strangers = respond(batch.other_views()[:, 0]), respond(batch.strangers())
            placed = self._place_measures(resemblance, responses, to_strangers, centres, sizes)
            return placed | self._size_measures(resemblance, responses, centres, sizes)

    def _place_measures(
        self,
        resemblance: Resemblance,
        responses: Tensor,
        to_strangers: Tensor,
        centres: Tensor,
        sizes: Tensor,
    ) -> dict[str, Tensor]:
        places = (
            torch.arange(-_REACH, _REACH + 1, device=sizes.device) + (responses.shape[-1] - 1) / 2
        )
        grid = places.expand(len(sizes), 2, -1)
        logits = _logits(resemblance, responses, grid, sizes[..., None])
        absent = _logits(resemblance, to_strangers, grid, sizes[..., None]).flatten(1).amax(1)
        across, down = (grid - centres[..., None]).square().unbind(1)
        distances = (down[:, :, None] + across[:, None]).sqrt()
        at_peak = distances.flatten(1).gather(1, logits.flatten(1).argmax(1, keepdim=True))
        # The paper's loss weighs all the background alike. The strongest rival matters most.
        wanted = (-distances.square() / 0.8).flatten(1).softmax(1)
        return {
            "logistic": _logistic(logits, distances <= _POSITIVE_CELLS),
            "rival": functional.cross_entropy(
                torch.cat([logits.flatten(1), absent[:, None]], 1), functional.pad(wanted, (0, 1))
            ),
            "found": (at_peak <= _POSITIVE_CELLS).float().mean(),
        }

    def _size_measures(
        self, resemblance: Resemblance, responses: Tensor, centres: Tensor, sizes: Tensor
    ) -> dict[str, Tensor]:
        steps = torch.linspace(-2, 2, _TRIALS, device=sizes.device)
        jitter = torch.rand(2, len(sizes), 2, 1, device=sizes.device) - 0.5
        shifts = 0.05 * (steps.repeat_interleave(_TRIALS) + jitter[0])
        growths = 0.1 * (steps.repeat(_TRIALS) + jitter[1])
        lengths = sizes[..., None] * growths.exp()
        logits = _logits(
            resemblance, responses, centres[..., None] + shifts * sizes[..., None], lengths
        )
        across, down = (-(shifts / 0.04).square() / 2 - (growths / 0.06).square() / 2).unbind(1)
        wanted = (down[:, :, None] + across[:, None]).flatten(1).softmax(1)
        best = logits.flatten(1).argmax(1, keepdim=True)
        error = growths[:, 0].gather(1, best % _TRIALS**2).abs()
        sharpened = logits.flatten(1) * self.log_sharpness.exp()
        return {"size": functional.cross_entropy(sharpened, wanted), "size_error": error.mean()}
