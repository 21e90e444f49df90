"""Readers for labelled clips."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import overload

import cv2
import numpy as np
from numpy.typing import NDArray

from faftrack.train.tracks import (
    Sighting,
    Track,
    box_outline,
    hull,
    read_image,
    read_rows,
    reading,
    regions,
    usable,
    usable_sizes,
)


def read_davis(images: Path, labels: Path) -> Iterator[Track]:
    """A folder a clip, with a mask for every frame. Each colour but black is an object."""
    for clip in sorted(path for path in images.iterdir() if path.is_dir()):
        objects = defaultdict(list)
        for image in sorted(clip.glob("[!.]*.jpg")):
            mask = labels / clip.name / f"{image.stem}.png"
            colours = (
                cv2.cvtColor(read_image(mask), cv2.COLOR_RGB2RGBA).view("<u4")[..., 0] & 0xFFFFFF
            )
            for colour in np.unique(colours[colours != 0]):
                parts = regions(colours == colour)
                if parts and usable(outline := hull(np.concatenate(parts))):
                    white = colour == 0xFFFFFF  # Then the file is a binary mask of this object.
                    objects[colour].append(Sighting(image, outline, mask if white else None))
        yield from (Track(clip.name, sightings) for sightings in objects.values())


def _hidden_share(box: NDArray[np.float64], others: NDArray[np.float64]) -> float:
    """The most that one nearer person (feet lower in the image) covers of the box."""
    nearer = others[others[:, 3] > box[3]]
    common = (np.minimum(nearer[:, 2:], box[2:]) - np.maximum(nearer[:, :2], box[:2])).clip(0)
    return float(common.prod(1).max(initial=0) / (box[2:] - box[:2]).prod())


def read_mot(images: Path, labels: Path) -> Iterator[Track]:
    """MOTChallenge clips: <clip>/img1 under `images`, <clip>/gt/gt.txt under `labels`."""
    for truth in sorted(labels.glob("*/gt/gt.txt")):
        clip = truth.parents[1].name
        frames: dict[int, dict[int, list[float]]] = defaultdict(dict)
        with reading(truth):
            for row in read_rows(truth):
                frame, person, x, y, w, h, counted, kind = map(float, row.split(",")[:8])
                if counted and kind in (1, -1):
                    frames[int(frame)][int(person)] = [x - 1, y - 1, x - 1 + w, y - 1 + h]
        people = defaultdict(list)
        for number, boxes in sorted(frames.items()):
            image = images / clip / "img1" / f"{number:06d}.jpg"
            everyone = np.array(list(boxes.values()))
            for identity, box in zip(boxes, everyone if image.exists() else (), strict=False):
                if usable(outline := box_outline(*box)) and _hidden_share(box, everyone) < 0.3:
                    people[identity].append(Sighting(image, outline))
        yield from (Track(clip, seen) for seen in people.values() if len(seen) >= 10)


class _BoxFile(Sequence[Sighting]):
    """A clip's visible frames. These sets have millions, so a sighting is made when it is drawn."""

    def __init__(
        self, truth: Path, frames: Path, pattern: str, first: int, hidden: list[Path]
    ) -> None:
        boxes = _numbers(truth, 4)
        visible = usable_sizes(boxes[:, 2:])
        for path in filter(Path.exists, hidden):
            flags = _numbers(path)
            if len(flags) != len(boxes):
                raise ValueError(f"{path}: {len(flags)} flags for {len(boxes)} boxes")
            visible &= flags == 0
        self._frames, self._pattern = frames, pattern
        self._numbers, self._boxes = np.flatnonzero(visible) + first, boxes[visible]

    def __len__(self) -> int:
        return len(self._boxes)

    @overload
    def __getitem__(self, index: int) -> Sighting: ...
    @overload
    def __getitem__(self, index: slice) -> list[Sighting]: ...
    def __getitem__(self, index: int | slice) -> Sighting | list[Sighting]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        x, y, w, h = self._boxes[index]
        image = self._frames / self._pattern.format(self._numbers[index])
        return Sighting(image, box_outline(x, y, x + w, y + h))


def _numbers(path: Path, columns: int = 0) -> NDArray[np.float32]:
    """As rows of that many columns, or else as one list."""
    with reading(path):
        rows = [row.replace(",", " ").split() for row in read_rows(path)]
        if not columns:
            return np.array([number for row in rows for number in row], np.float32)
        if any(len(row) != columns for row in rows):
            raise ValueError(f"each row must be {columns} numbers")
        return np.array(rows, np.float32).reshape(-1, columns)


def _read_clip_folders(
    images: Path, labels: Path, pattern: str, hidden: list[str]
) -> Iterator[Track]:
    for truth in sorted([*labels.glob("*/groundtruth.txt"), *labels.glob("*/*/groundtruth.txt")]):
        clip = truth.parent
        frames = images / clip.relative_to(labels)
        if sightings := _BoxFile(truth, frames, pattern, 1, [clip / name for name in hidden]):
            yield Track(clip.name, sightings)


def read_got10k(images: Path, labels: Path) -> Iterator[Track]:
    return _read_clip_folders(images, labels, "{:08d}.jpg", ["absence.label"])


def read_lasot(images: Path, labels: Path) -> Iterator[Track]:
    hidden = ["full_occlusion.txt", "out_of_view.txt"]
    return _read_clip_folders(images, labels, "img/{:08d}.jpg", hidden)


def read_trackingnet(images: Path, labels: Path) -> Iterator[Track]:
    """The folder above the TRAIN_n chunks."""
    for truth in sorted(labels.glob("TRAIN_*/anno/[!.]*.txt")):
        frames = images / truth.parents[1].name / "frames" / truth.stem
        if sightings := _BoxFile(truth, frames, "{}.jpg", 0, []):
            yield Track(truth.stem, sightings)
