"""A training run's settings, read from a TOML file."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from faftrack.nets.architecture import Architecture


@dataclass(frozen=True)
class Source:
    """A labelled folder under the data root, and its share of the training pairs."""

    layout: str
    images: str
    labels: str
    share: float


@dataclass(frozen=True)
class Recipe:
    """docs/training.md describes each setting."""

    architecture: Architecture
    sources: list[Source]
    teacher: str
    steps: int
    decay_steps: int
    warmup_steps: int = 100
    batch_norm_steps: int = 7000
    crop_sides: Sequence[int] = (160, 192, 160, 256, 192)
    batch_pixels: int = 32 * 160**2
    learning_rate: float = 2e-3
    weight_decay: float = 0.03
    proposals: int = 24
    fused_samples: int = 6
    fusion_beta: float = 1.0
    box_gradient_share: float = 0.35
    bfloat16: bool = True
    seed: int = 0


def read_recipe(path: Path) -> Recipe:
    settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    try:
        shape = settings.pop("architecture", {})
        if "alphas" in shape:
            shape["alphas"] = tuple(shape["alphas"])
        sources = [Source(**source) for source in settings.pop("sources", [])]
        return Recipe(Architecture(**shape), sources, **settings)
    except TypeError as error:
        raise ValueError(f"{path}: {error}") from error
