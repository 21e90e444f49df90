"""The networks whose features the backbone imitates, and how each is compared with it."""

from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from torch import Tensor, nn
from torch.nn import functional

from faftrack.convert.containers import read_container
from faftrack.convert.reader import read_weights
from faftrack.nets.backbone import STAGE_CHANNELS, Backbone, Features, normalise
from faftrack.nets.faf import FafNet
from faftrack.nets.octave import OctaveConv, Split
from faftrack.train.batches import TEACHER_SHIFT, Batch
from faftrack.train.dino import Dino, is_dino

Teacher = Backbone | Dino


def load_teacher(source: str) -> Teacher:
    """A plain ResNet-18 or DINOv2, from a file or, by name, from Hugging Face."""
    is_file = Path(source).exists() or source.endswith((".pth", ".pt", ".safetensors"))
    path = Path(source if is_file else hf_hub_download(source, "model.safetensors"))
    if path.suffix == ".safetensors" and is_dino([*(tensors := read_container(path).entries)]):
        return Dino(tensors)
    teacher = read_weights(path).backbone
    if any(teacher.shape.alphas):
        raise ValueError(f"{source}: a teacher must be a plain ResNet-18 or DINOv2")
    return teacher.requires_grad_(False)


def unexplained_variance(student: Tensor, teacher: Tensor) -> Tensor:
    teacher = teacher.float()
    return functional.mse_loss(student.float(), teacher) / teacher.var()


class ResNetDistillation(OctaveConv):
    """Matches both maps. Its own layer maps the stride-8 octaves onto the teacher's map."""

    def __init__(self, student: Backbone) -> None:
        super().__init__(student.split8, Split(STAGE_CHANNELS[1]), 1)
        nn.init.constant_(self.norm_high.weight, 0.2)
        # Striding by pooling puts the student's cells 2 (stride 8) and 6 (stride 16) pixels past
        # the teacher's. Moving the teacher's crop by 4, one cell of the stem, leaves 2 at either.
        self._shift = 1 if any(student.shape.alphas[1:]) else 0

    def measures(
        self, teacher: Teacher, batch: Batch, features: Features, samples: Tensor
    ) -> dict[str, Tensor]:
        assert isinstance(teacher, Backbone)
        cells = slice(self._shift, self._shift + (batch.pixels.shape[1] - TEACHER_SHIFT) // 4)
        wanted = teacher.from_stem(teacher.run_stem(normalise(batch.pixels))[..., cells, cells])
        return {
            "distil16": unexplained_variance(features.f16, wanted.f16),
            "distil8": unexplained_variance(self(features.f8).high.relu(), wanted.f8.high),
        }


class DinoDistillation(nn.Module):
    """Matches the classifier's features to the teacher's, up to a rotation and a gain.

    A learned adapter could undo any distortion, and the online filter would then not inherit the
    teacher's notion of likeness. The rotation is solved from running moments instead (orthogonal
    Procrustes). The teacher sees one clean picture for each track, and its map is warped to
    each view, which costs a fraction of running it on every view.
    """

    moments: Tensor
    covariance: Tensor
    seen: Tensor

    def __init__(self, student_channels: int, teacher_channels: int) -> None:
        super().__init__()
        self.register_buffer("moments", torch.zeros(2, teacher_channels))
        self.register_buffer("covariance", torch.zeros(student_channels, teacher_channels))
        self.register_buffer("seen", torch.zeros(()))

    def measures(
        self, teacher: Teacher, batch: Batch, features: Features, samples: Tensor
    ) -> dict[str, Tensor]:
        maps = teacher(normalise(batch.teacher_pixels)).float()
        with torch.autocast(maps.device.type, enabled=False):
            grids = batch.teacher_grids.reshape(len(maps), 1, -1, 2)
            warped = functional.grid_sample(
                maps, grids.nan_to_num(), padding_mode="border", align_corners=False
            )
            known = grids[..., 0].isfinite().flatten()
            wanted = warped.permute(0, 2, 3, 1).flatten(0, 2)[known]
            given = samples.float().permute(0, 2, 3, 1).flatten(0, 2)[known]
            given = given - given.mean(0)  # They follow a ReLU, and the teacher's are signed.
            learns = torch.is_grad_enabled() or self.seen == 0
            rate = max(1 / self.seen.add_(1).item(), 0.03) if learns else 0
            self.moments.lerp_(torch.stack([wanted.mean(0), wanted.square().mean(0)]), rate)
            mean, square = self.moments
            wanted = (wanted - mean) * (square - mean.square() + 1e-4).rsqrt()
            self.covariance.lerp_(given.detach().T @ wanted / len(given), rate)
            left, _, right = torch.linalg.svd(self.covariance, full_matrices=False)
            agreement = (given * (wanted @ (left @ right).T)).sum()
            explained = agreement * agreement.abs() / (given.square().sum() * wanted.square().sum())
        return {"distil16": 1 - explained}


def distillation(net: FafNet, teacher: Teacher | None) -> ResNetDistillation | DinoDistillation:
    if isinstance(teacher, Dino):
        return DinoDistillation(net.architecture.neck or STAGE_CHANNELS[2], teacher.channels)
    return ResNetDistillation(net.backbone)
