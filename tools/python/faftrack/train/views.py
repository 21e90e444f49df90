"""Turns a track into two augmented crops. A still used twice must still show change."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from faftrack.train.tracks import Pixels, Points, Sighting, Track, box_outline, read_image

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Framing:
    """A crop's side, and the root of the target's area in it, with its log-normal spread."""

    side: int
    target_side: float
    scale_jitter: float


@dataclass(frozen=True)
class View:
    """A square RGB crop and the target's box (x, y, w, h), with pixel i centred on i."""

    pixels: Pixels
    box: Floats


def _linear_map(
    outline: Points, mirror: bool, turn: float, framing: Framing, rng: Generator
) -> Floats:
    cos, sin = np.cos(turn), np.sin(turn)
    stretch = np.exp(rng.normal(0, 0.08))
    linear = np.array([[cos, -sin], [sin, cos]]) @ np.array(
        [[stretch * (-1 if mirror else 1), rng.normal(0, 0.05)], [0, 1 / stretch]]
    )
    side = np.sqrt(np.ptp(outline @ linear.T, axis=0).prod())
    scale = (
        framing.target_side
        * np.exp(np.clip(rng.normal(0, framing.scale_jitter), -0.55, 0.45))
        / side
    )
    return np.asarray(linear * scale, np.float32)


def _warp(
    outline: Points, linear: Floats, bend: float, side: int, rng: Generator
) -> tuple[Floats, Floats]:
    """Where each crop pixel reads the image, and the target's box in the crop."""
    moved = (outline - 0.5) @ linear.T
    room = ((side - np.ptp(moved, axis=0)) / 2 - 12).clip(0, 48)
    shift = (side - 1) / 2 + rng.uniform(-room, room) - (moved.min(0) + moved.max(0)) / 2
    knots = rng.normal(0, bend, (side // 28, side // 28, 2)).astype(np.float32)
    field = np.asarray(cv2.resize(knots, (side, side), interpolation=cv2.INTER_CUBIC), np.float32)
    unbent = points = moved + shift
    for _ in range(3):  # Solves point + field(point) = unbent by fixed-point iteration.
        column, row = points.round().clip(0, side - 1).astype(int).T
        points = unbent - field[row, column]
    field[..., 0] += np.arange(side, dtype=np.float32)
    field[..., 1] += np.arange(side, dtype=np.float32)[:, None]
    inverse = cv2.invertAffineTransform(np.column_stack([linear, shift]))
    box = np.concatenate([points.min(0), np.ptp(points, axis=0)])
    return np.asarray(cv2.transform(field, inverse), np.float32), box.astype(np.float32)


def _choose_border(image: Pixels, outline: Points, rng: Generator) -> int:
    """The tracker repeats the border, but a mirrored photo teaches more than streaks do."""
    clear = outline.min() > 3 and (outline.max(0) < np.array(image.shape[1::-1]) - 3).all()
    return cv2.BORDER_REFLECT if rng.random() < (0.85 if clear else 0.3) else cv2.BORDER_REPLICATE


def _sample(image: Pixels, sources: Floats, border: int) -> Pixels:
    crop = cv2.remap(image, sources[..., 0], sources[..., 1], cv2.INTER_LINEAR, borderMode=border)
    return np.asarray(crop, np.uint8)


def _blend(front: Pixels, back: Pixels, cover: Pixels) -> Pixels:
    share = cv2.GaussianBlur(cover, (3, 3), 0).astype(np.float32) / 255
    return np.asarray(cv2.blendLinear(front, back, share, 1 - share), np.uint8)


def _occlude(crop: Pixels, box: Floats, other: Pixels, rng: Generator) -> Pixels:
    angle = rng.uniform(0, 2 * np.pi)
    centre = box[:2] + box[2:] * (0.5 + 0.55 * np.array([np.cos(angle), np.sin(angle)]))
    axes = box[2:] * rng.uniform(0.4, 1.1, 2)
    cover = np.zeros(crop.shape[:2], np.uint8)
    cv2.ellipse(cover, (centre.tolist(), axes.tolist(), rng.uniform(0, 180)), (255,), -1)
    return _blend(other, crop, cover)


def _relight(crop: Pixels, rng: Generator) -> Pixels:
    levels = (np.arange(256)[:, None] / 255) ** np.exp(rng.normal(0, 0.2))
    gain = np.exp(rng.normal(-0.08, 0.2) + rng.normal(0, 0.04, 3))
    table = 255 * (levels * gain + rng.uniform(-0.03, 0.08))
    return np.asarray(cv2.LUT(crop, table.clip(0, 255).astype(np.uint8)[:, None]), np.uint8)


def _grey(crop: Pixels) -> Pixels:
    return np.asarray(np.repeat(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)[..., None], 3, 2), np.uint8)


def _motion_blur(crop: Pixels, rng: Generator) -> Pixels:
    dx, dy = rng.integers(-5, 6, 2).tolist()
    streak = np.zeros((11, 11), np.float32)
    cv2.line(streak, (5 - dx, 5 - dy), (5 + dx, 5 + dy), (1,))
    return np.asarray(cv2.filter2D(crop, -1, streak / streak.sum()), np.uint8)


def _cheap_camera(crop: Pixels, shrink: float, rng: Generator) -> Pixels:
    """What the tracker sees of a small target in a compressed video."""
    side = round(len(crop) / shrink)
    small = cv2.resize(cv2.GaussianBlur(crop, (0, 0), 0.35 * shrink), (side, side))
    encoded = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 96))])[1]
    decoded = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return np.asarray(cv2.resize(decoded, crop.shape[:2]), np.uint8)


def _part_of(outline: Points, rng: Generator) -> Points:
    """Any piece of an object: people also track what no data set calls an object."""
    start, extent = outline.min(0), np.ptp(outline, axis=0)
    size = np.maximum(np.sqrt(extent.prod()) * rng.uniform(0.25, 0.6, 2), 12)
    corner = start + extent * rng.uniform(0.25, 0.75, 2) - size / 2
    return box_outline(*corner, *(corner + size))


def _with_margins(outline: Points, margins: NDArray[np.float64]) -> Points:
    """Stretches the outline so that its box's edges move out by these shares of its sides."""
    start, extent = outline.min(0), np.ptp(outline, axis=0)
    stretched = start - margins[0] * extent + (outline - start) * (1 + margins.sum(0))
    return np.asarray(stretched, np.float32)


def _choose_sightings(track: Track, gap: int, rng: Generator) -> tuple[Sighting, Sighting]:
    count = len(track.sightings)
    first = int(rng.integers(count))
    second = int(rng.integers(max(first - gap, 0), min(first + gap + 1, count)))
    return track.sightings[first], track.sightings[second]


def make_plain_pair(track: Track, gap: int, framing: Framing, rng: Generator) -> list[View]:
    """Two views with only the paper's changes: place, scale, brightness and rarely grey."""
    grey = rng.random() < 0.05
    views = []
    for sighting in _choose_sightings(track, gap, rng):
        scale = framing.target_side / np.sqrt(np.ptp(sighting.outline, axis=0).prod())
        linear = (np.eye(2) * scale * np.exp(rng.normal(0, 0.35))).astype(np.float32)
        sources, box = _warp(sighting.outline, linear, 0, framing.side, rng)
        crop = _sample(read_image(sighting.image), sources, cv2.BORDER_REPLICATE)
        crop = (crop * rng.uniform(0.8, 1.2)).clip(0, 255).astype(np.uint8)
        views.append(View(_grey(crop) if grey else crop, box))
    return views


def make_pair(
    track: Track, gap: int, other: Pixels, framing: Framing, rng: Generator
) -> list[View]:
    """Two views of the track's object. `other` lends backgrounds and occluders."""
    sightings = _choose_sightings(track, gap, rng)
    still = len(track.sightings) == 1
    if still and rng.random() < 0.1:
        part = Sighting(sightings[0].image, _part_of(sightings[0].outline, rng))
        sightings = part, part
    images = {path: read_image(path) for path in {s.image for s in sightings}}
    mirror, grey = rng.random() < 0.5, rng.random() < 0.15
    shrink = rng.uniform(1, 3) if rng.random() < 0.4 else 0
    # People draw loose or tight boxes. One habit in both views teaches the predictor to keep it.
    margins = rng.normal(-0.01, 0.09, (2, 2)).clip(-0.2, 0.2) * (rng.random() < 0.35)
    views = []
    for sighting in sightings:
        outline = _with_margins(sighting.outline, margins)
        turn = rng.normal(0, 0.5 if rng.random() < 0.15 else 0.08)
        linear = _linear_map(outline, mirror ^ (rng.random() < 0.08), turn, framing, rng)
        bend = rng.uniform(0, 3.5 if still else 1)
        sources, box = _warp(outline, linear, bend, framing.side, rng)
        border = _choose_border(images[sighting.image], sighting.outline, rng)
        crop = _sample(images[sighting.image], sources, border)
        if sighting.mask is not None and rng.random() < 0.25:
            mask = read_image(sighting.mask, cv2.IMREAD_GRAYSCALE)
            crop = _blend(crop, other, _sample(mask, sources, border))
        elif rng.random() < 0.15:
            crop = _occlude(crop, box, other, rng)
        crop = _relight(crop, rng)
        if grey:
            crop = _grey(crop)
        if rng.random() < 0.15:
            crop = _motion_blur(crop, rng)
        if shrink:
            crop = _cheap_camera(crop, max(1, shrink * np.exp(rng.normal(0, 0.2))), rng)
        views.append(View(crop, box))
    return views
