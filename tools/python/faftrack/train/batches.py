"""Draws batches of views. A batch depends on the seed and its number alone."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from faftrack.train import benchmarks, clips, photos
from faftrack.train.camera import Camera
from faftrack.train.recipe import Recipe
from faftrack.train.tracks import Track
from faftrack.train.views import Framing, Views, make_plain_views, make_views

# A ResNet teacher reads each crop this many pixels further on; teachers.py says why.
TEACHER_SHIFT = 4
HELD_BACK_ONE_IN = 16
HELD_BACK_CROP_SIDE = 288
# Each takes a folder of images and its labels.
READERS: dict[str, Callable[[Path, Path], Iterator[Track]]] = {
    "masks": photos.read_masks,
    "voc": photos.read_voc,
    "voc_heads": photos.read_voc_heads,
    "coco": photos.read_coco,
    "yolo": photos.read_yolo,
    "davis": clips.read_davis,
    "mot": clips.read_mot,
    "clips": benchmarks.read_clips,
    "got10k": benchmarks.read_got10k,
    "lasot": benchmarks.read_lasot,
    "trackingnet": benchmarks.read_trackingnet,
}


class Batch(NamedTuple):
    """The fields of views.View, stacked. A track's views follow each other."""

    pixels: Tensor
    boxes: Tensor
    neighbours: Tensor
    neighbour_differs: Tensor
    twins: Tensor
    teacher_grids: Tensor
    # For each track:
    teacher_pixels: Tensor
    objects: Tensor  # Equal numbers for a track that was drawn twice.
    scenes: Tensor

    @property
    def views(self) -> int:
        return len(self.pixels) // len(self.objects)

    def _indices(self) -> Tensor:
        return torch.arange(len(self.pixels), device=self.pixels.device).view(-1, self.views)

    def other_views(self) -> Tensor:
        """[N, views - 1]: for each view, the others of its track."""
        turns = [self._indices().roll(-turn, 1).flatten() for turn in range(1, self.views)]
        return torch.stack(turns, 1)

    def strangers(self) -> Tensor:
        """[N]: for each view, one of the track that was drawn as its lookalike."""
        return self._indices().view(-1, 2, self.views).flip(1).flatten()


def _number(name: str) -> int:
    return zlib.crc32(name.encode())


class _Tracks:
    """One source's tracks, drawn in twos that are hard to tell apart."""

    def __init__(self, share: float, tracks: list[Track]) -> None:
        self.share, self.tracks = share, tracks
        self._alike: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index, track in enumerate(tracks):
            self._alike[track.kind,].append(index)
            self._alike[track.kind, track.scene].append(index)

    def draw_two(self, rng: np.random.Generator) -> tuple[int, int]:
        """Of one kind, and if there are two in a scene, often of that scene."""
        first = int(rng.integers(len(self.tracks)))
        track = self.tracks[first]
        in_scene = self._alike[track.kind, track.scene]
        alike = in_scene if len(in_scene) > 1 and rng.random() < 0.5 else self._alike[track.kind,]
        second = alike[rng.integers(max(len(alike) - 1, 1))]
        return first, alike[-1] if second == first else second


class Batches(Dataset[Batch]):
    """The recipe's sources, split by scene into a training part and a held-back part."""

    def __init__(self, recipe: Recipe, root: Path) -> None:
        self._recipe = recipe
        self._parts: dict[bool, list[_Tracks]] = {False: [], True: []}
        for source in recipe.sources:
            if source.layout not in READERS:
                raise ValueError(f"unknown layout '{source.layout}'; use {', '.join(READERS)}")
            tracks = list(READERS[source.layout](root / source.images, root / source.labels))
            if not tracks:
                raise ValueError(f"{root / source.images}: no labelled object found")
            # Found later, a missing image would stop every resumed run at the same batch.
            for image in {track.sightings[end].image for track in tracks for end in (0, -1)}:
                if not image.is_file():
                    raise ValueError(f"{image}: it has labels, but the image is missing")
            for held_back, part in self._parts.items():
                chosen = [t for t in tracks if self._holds_back(t.scene) == held_back]
                if chosen:
                    part.append(_Tracks(source.share, chosen))
        if not all(self._parts.values()):
            raise ValueError(f"{root}: too few scenes to train on some and hold some back")

    def _holds_back(self, scene: str) -> bool:
        named = self._recipe.held_back
        return scene in named if named else _number(scene) % HELD_BACK_ONE_IN == 0

    def __getitem__(self, number: int) -> Batch:
        return self.draw(number)

    def draw(self, number: int, held_back: bool = False) -> Batch:
        recipe = self._recipe
        rng = np.random.default_rng([recipe.seed, held_back, number])
        part = self._parts[held_back]
        shares = np.array([source.share for source in part])
        # Small crops are cheap, but with one size alone the network reads a box's place and size
        # off the zero padding, and fails on any other. So validation uses another.
        sides = [HELD_BACK_CROP_SIDE] if held_back else recipe.crop_sides
        side = sides[number % len(sides)]
        twos = max(1, recipe.batch_pixels // (2 * recipe.views * side**2))
        side += TEACHER_SHIFT
        framing = Framing(
            side, recipe.target_side, recipe.scale_jitter, recipe.views, recipe.max_frame_gap
        )
        drawn: list[Views] = []
        objects, scenes = [], []
        other = np.full((side, side, 3), 128, np.uint8)
        for source in rng.choice(len(part), twos, p=shares / shares.sum()):
            camera = Camera.draw(rng)
            for index in part[source].draw_two(rng):
                track = part[source].tracks[index]
                if recipe.strong_augmentation:
                    drawn.append(make_views(track, other, framing, camera, rng))
                else:
                    drawn.append(make_plain_views(track, framing, rng))
                objects.append(index * len(part) + source)
                scenes.append(_number(track.scene))
            other = drawn[-1].views[-1].pixels
        by_view = zip(*(view for views in drawn for view in views.views), strict=True)
        by_track = [views.teacher_pixels for views in drawn], objects, scenes
        return Batch(*(torch.from_numpy(np.array(field)) for field in (*by_view, *by_track)))
