"""A training run's settings, read from a TOML file."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_type_hints

from faftrack.nets.architecture import Architecture, HistogramArchitecture, read_architecture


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

    architecture: Architecture | HistogramArchitecture
    sources: list[Source]
    steps: int
    seed: int = 0
    bfloat16: bool = True
    held_back: Sequence[str] = ()

    teacher: str = "timm/resnet18.tv_in1k"
    start_from: str = ""
    front_steps: int = 400
    train_backbone: bool = True
    frozen_heads: Sequence[str] = ()
    classifier_loss: bool = False
    box_gradient_share: float = 0.35

    optimiser: str = "muon"
    learning_rate: float = 2e-3
    weight_decay: float = 0.03
    warmup_steps: int = 100
    decay_steps: int = 0
    drop_every: int = 0
    drop_factor: float = 0.2
    batch_norm_steps: int = 7000
    dropout: float = 0

    crop_sides: Sequence[int] = (160, 192, 160, 256, 192)
    batch_pixels: int = 32 * 160**2
    target_side: float = 57.6
    scale_jitter: float = 0.22
    strong_augmentation: bool = True
    views: int = 2
    max_frame_gap: int = 40
    proposals: int = 24
    fused_samples: int = 6
    fusion_beta: float = 1.0

    def __post_init__(self) -> None:
        for name, kind in get_type_hints(Recipe).items():
            value = getattr(self, name)
            if kind in (bool, int, float, str) and type(value) not in {kind, kind is float and int}:
                raise ValueError(f"{name} must be of type {kind.__name__}, not {value!r}")
            if kind in (int, float) and not value >= 0:
                raise ValueError(f"{name} must not be negative")
        rules = {
            "optimiser must be muon or adam": self.optimiser in ("muon", "adam"),
            "crop_sides must be multiples of 32, from 96 to 512": self.crop_sides
            and all(side in range(96, 513, 32) for side in self.crop_sides),
            "steps, proposals and fusion_beta must be positive": self.steps
            and self.proposals
            and self.fusion_beta,
            "there must be sources, each with a positive share": self.sources
            and all(source.share > 0 for source in self.sources),
            "frozen_heads may list iou and identity": set(self.frozen_heads) <= {"iou", "identity"},
            "views must be from 2 to 8": 2 <= self.views <= 8,
            "target_side must be from 16 to 80": 16 <= self.target_side <= 80,
            "histograms are trained on the octave trunk": isinstance(
                self.architecture, Architecture
            )
            or self.architecture.trunk == "octave",
            "a frozen octave backbone needs start_from": self.train_backbone
            or self.start_from
            or not any(self.architecture.alphas),
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise ValueError(broken[0])


def _read_settings(path: Path) -> dict[str, Any]:
    settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    if settings.get("start_from"):
        settings["start_from"] = str(path.parent / settings["start_from"])
    if "extends" not in settings:
        return settings
    return _read_settings(path.parent / settings.pop("extends")) | settings


def read_recipe(path: Path) -> Recipe:
    try:
        settings = _read_settings(path)
        architecture = read_architecture(
            settings.pop("tracker", "faf"), settings.pop("architecture", {})
        )
        sources = [Source(**source) for source in settings.pop("sources", [])]
        return Recipe(architecture, sources, **settings)
    except (RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from error
