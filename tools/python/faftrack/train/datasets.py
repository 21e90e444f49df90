"""Reads labelled folders into tracks: one object, seen in one photo or along a clip."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float32]
Pixels = NDArray[np.uint8]

MIN_SIDE = 16
MAX_ASPECT = 5


@dataclass(frozen=True)
class Sighting:
    """An object in one image. The outline's bounding box stays tight under a warp."""

    image: Path
    outline: Points
    mask: Path | None = None


@dataclass(frozen=True)
class Track:
    """All sightings of one object. Tracks of one scene are held back together."""

    scene: str
    sightings: list[Sighting]


def read_image(path: Path, flags: int = cv2.IMREAD_COLOR_RGB) -> Pixels:
    image = cv2.imread(str(path), flags | cv2.IMREAD_IGNORE_ORIENTATION)
    if image is None:
        raise ValueError(f"{path}: not a readable image")
    return np.asarray(image, np.uint8)


def box_outline(x1: float, y1: float, x2: float, y2: float) -> Points:
    """An octagon that touches the box's sides: objects seldom fill the corners."""
    x = np.array([0.25, 0.75, 1, 1, 0.75, 0.25, 0, 0])
    y = np.roll(x, 2)
    return np.stack([x1 + x * (x2 - x1), y1 + y * (y2 - y1)], 1).astype(np.float32)


def _usable(outline: Points) -> bool:
    short, long = sorted(np.ptp(outline, axis=0))
    return bool(short >= MIN_SIDE and long <= MAX_ASPECT * short)


def _stills(image: Path, outlines: list[Points], mask: Path | None = None) -> Iterator[Track]:
    for outline in filter(_usable, outlines):
        yield Track(image.stem, [Sighting(image, outline, mask)])


def _contours(mask: Path) -> list[Points]:
    """The mask's regions, without specks, in coordinates where pixel i spans i to i + 1."""
    binary = (read_image(mask, cv2.IMREAD_GRAYSCALE) >= 128).astype(np.uint8)
    contours = cv2.findContours(binary, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    largest = max(map(cv2.contourArea, contours), default=0)
    return [c[:, 0].astype(np.float32) + 0.5 for c in contours if cv2.contourArea(c) > largest / 10]


def _hull(points: Points) -> Points:
    return np.asarray(cv2.convexHull(points)[:, 0], np.float32)


def read_masks(images: Path, labels: Path) -> Iterator[Track]:
    """Photos with a binary mask each, as in DUTS and ECSSD. Each region is an object."""
    for image in sorted(images.glob("*.jpg")):
        mask = labels / f"{image.stem}.png"
        yield from _stills(image, [_hull(region) for region in _contours(mask)], mask)


def _voc_outline(node: ElementTree.Element) -> Points:
    x1, y1, x2, y2 = (
        float(node.findtext(f"bndbox/{edge}", "")) for edge in ("xmin", "ymin", "xmax", "ymax")
    )
    return box_outline(x1 - 1, y1 - 1, x2, y2)


def _read_voc(images: Path, labels: Path, query: str) -> Iterator[Track]:
    for label in sorted(labels.glob("*.xml")):
        nodes = ElementTree.parse(label).findall(query)
        outlines = [_voc_outline(node) for node in nodes if node.findtext("difficult") != "1"]
        yield from _stills(images / f"{label.stem}.jpg", outlines)


def read_voc(images: Path, labels: Path) -> Iterator[Track]:
    return _read_voc(images, labels, "object")


def read_voc_heads(images: Path, labels: Path) -> Iterator[Track]:
    """The heads that VOC's person layout task labels."""
    return _read_voc(images, labels, "object/part[name='head']")


def read_yolo(images: Path, labels: Path) -> Iterator[Track]:
    """Rows of class, centre and size, as shares of the image's size."""
    for image in sorted(images.rglob("*.jpg")):
        label = labels / image.relative_to(images).with_suffix(".txt")
        if not label.exists():
            continue
        size = np.array(read_image(image, cv2.IMREAD_GRAYSCALE).shape[::-1])
        rows = np.array(label.read_text().split(), float).reshape(-1, 5)
        corners = [(size * (r[1:3] - r[3:] / 2), size * (r[1:3] + r[3:] / 2)) for r in rows]
        yield from _stills(image, [box_outline(*start, *end) for start, end in corners])


def read_davis(images: Path, labels: Path) -> Iterator[Track]:
    """A folder a clip, with one object's mask on every frame."""
    for clip in sorted(path for path in images.iterdir() if path.is_dir()):
        sightings = []
        for image in sorted(clip.glob("*.jpg")):
            regions = _contours(labels / clip.name / f"{image.stem}.png")
            if regions and _usable(outline := _hull(np.concatenate(regions))):
                sightings.append(Sighting(image, outline))
        if sightings:
            yield Track(clip.name, sightings)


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
        for row in csv.reader(truth.read_text().splitlines()):
            frame, person, x, y, w, h, counted, kind = map(float, row[:8])
            if counted and kind in (1, -1):
                frames[int(frame)][int(person)] = [x - 1, y - 1, x - 1 + w, y - 1 + h]
        people = defaultdict(list)
        for number, boxes in sorted(frames.items()):
            image = images / clip / "img1" / f"{number:06d}.jpg"
            everyone = np.array(list(boxes.values()))
            for identity, box in zip(boxes, everyone if image.exists() else (), strict=False):
                if _usable(outline := box_outline(*box)) and _hidden_share(box, everyone) < 0.3:
                    people[identity].append(Sighting(image, outline))
        yield from (Track(clip, seen) for seen in people.values() if len(seen) >= 10)


READERS: dict[str, Callable[[Path, Path], Iterator[Track]]] = {
    "masks": read_masks,
    "voc": read_voc,
    "voc_heads": read_voc_heads,
    "yolo": read_yolo,
    "davis": read_davis,
    "mot": read_mot,
}
