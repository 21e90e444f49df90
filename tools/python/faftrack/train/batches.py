"""Draws batches of view pairs. A batch depends on the seed and its number alone."""

import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from faftrack.train import clips, photos
from faftrack.train.recipe import Recipe
from faftrack.train.tracks import Track
from faftrack.train.views import Framing, View, make_pair, make_plain_pair

# The teacher reads each crop this many pixels further on; losses.py says why.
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
    "got10k": clips.read_got10k,
    "lasot": clips.read_lasot,
    "trackingnet": clips.read_trackingnet,
}


class Batch(NamedTuple):
    """Views 2i and 2i + 1 show the same object."""

    pixels: Tensor
    boxes: Tensor


def _held_back(track: Track) -> bool:
    return zlib.crc32(track.scene.encode()) % HELD_BACK_ONE_IN == 0


class Batches(Dataset[Batch]):
    """The recipe's sources, split by scene into a training part and a held-back part."""

    def __init__(self, recipe: Recipe, root: Path) -> None:
        self._recipe = recipe
        self._parts: dict[bool, list[tuple[float, list[Track]]]] = {False: [], True: []}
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
                if chosen := [track for track in tracks if _held_back(track) == held_back]:
                    part.append((source.share, chosen))
        if not all(self._parts.values()):
            raise ValueError(f"{root}: too few scenes to train on some and hold some back")

    def __getitem__(self, number: int) -> Batch:
        return self.draw(number)

    def draw(self, number: int, held_back: bool = False) -> Batch:
        rng = np.random.default_rng([self._recipe.seed, held_back, number])
        part = self._parts[held_back]
        shares = np.array([share for share, _ in part])
        # Small crops are cheap, but with one size alone the network reads a box's place and size
        # off the zero padding, and fails on any other. So validation uses another.
        sides = [HELD_BACK_CROP_SIDE] if held_back else self._recipe.crop_sides
        side = sides[number % len(sides)]
        pairs = max(2, self._recipe.batch_pixels // (2 * side**2))
        side += TEACHER_SHIFT
        framing = Framing(side, self._recipe.target_side, self._recipe.scale_jitter)
        views: list[View] = []
        other = np.full((side, side, 3), 128, np.uint8)
        for source in rng.choice(len(part), pairs, p=shares / shares.sum()):
            tracks = part[source][1]
            track, gap = tracks[rng.integers(len(tracks))], self._recipe.max_frame_gap
            if self._recipe.strong_augmentation:
                views += make_pair(track, gap, other, framing, rng)
            else:
                views += make_plain_pair(track, gap, framing, rng)
            # Rolled, so that its own object does not land behind the next one.
            other = np.roll(views[-1].pixels, side // 2, axis=int(rng.integers(2)))
        return Batch(
            torch.from_numpy(np.stack([view.pixels for view in views])),
            torch.from_numpy(np.stack([view.box for view in views])),
        )
