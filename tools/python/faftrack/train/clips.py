"""Readers for labelled clips."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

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
