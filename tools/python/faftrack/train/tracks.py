"""What every data set is read into: tracks of one object, in one photo or along a clip."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float32]
Floats = NDArray[np.float32]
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
    sightings: Sequence[Sighting]
    kind: str = ""  # Its class, where the labels have one.


@contextmanager
def reading(labels: Path) -> Iterator[None]:
    """Names the file in whatever its parsing raises."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{labels}: the entry {error} is missing") from error
    except (SyntaxError, TypeError, ValueError) as error:
        raise ValueError(f"{labels}: {error}") from error


def read_rows(labels: Path) -> list[str]:
    return [row for row in labels.read_text("utf-8-sig").splitlines() if row.strip()]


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


def usable_sizes(sizes: Points) -> NDArray[np.bool_]:
    short, long = sizes.min(-1), sizes.max(-1)
    return np.asarray((short >= MIN_SIDE) & (long <= MAX_ASPECT * short))


def usable(outline: Points) -> bool:
    return bool(usable_sizes(np.ptp(outline, axis=0)))


def regions(mask: NDArray[np.bool_]) -> list[Points]:
    """The mask's outlines, without specks, in coordinates where pixel i spans i to i + 1."""
    contours = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[
        0
    ]
    largest = max(map(cv2.contourArea, contours), default=0)
    return [c[:, 0].astype(np.float32) + 0.5 for c in contours if cv2.contourArea(c) > largest / 10]


def hull(points: Points) -> Points:
    return np.asarray(cv2.convexHull(points)[:, 0], np.float32)
