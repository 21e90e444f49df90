"""Turns a track into augmented crops. A photo used several times must still show change."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from faftrack.train.camera import Camera, grey
from faftrack.train.pasting import blend, neighbour, occluder
from faftrack.train.tracks import Floats, Pixels, Points, Sighting, Track, box_outline, read_image

CELL = 16  # Pixels in a cell of the classifier's map.
TEACHER_SIDE = 154  # Eleven of DINOv2's patches.
_TEACHER_CONTEXT = 3.4  # Sides of the target that its picture spans, where the photo has them.


@dataclass(frozen=True)
class Framing:
    """A crop's side, and the root of the target's area in it, with its log-normal spread."""

    side: int
    target_side: float
    scale_jitter: float
    views: int  # Of each track.
    max_frame_gap: int


class View(NamedTuple):
    """A square RGB crop. Boxes are x, y, w, h, with pixel i centred on i."""

    pixels: Pixels
    box: Floats
    neighbour: Floats  # A pasted one's box, or zeros.
    neighbour_differs: bool
    twins: NDArray[np.bool_]  # The cells that show a copy of the target.
    # Where each cell lies in the teacher's picture, from -1 to 1. NaN where it shows other things.
    teacher_grid: Floats


class Views(NamedTuple):
    views: list[View]
    teacher_pixels: Pixels  # Around the first view's target, without any augmentation.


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
    return cv2.BORDER_REFLECT if rng.random() < (0.75 if clear else 0.3) else cv2.BORDER_REPLICATE


def _sample(image: Pixels, sources: Floats, border: int) -> Pixels:
    crop = cv2.remap(image, sources[..., 0], sources[..., 1], cv2.INTER_LINEAR, borderMode=border)
    return np.asarray(crop, np.uint8)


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


def _choose_sightings(track: Track, framing: Framing, rng: Generator) -> list[Sighting]:
    count, gap = len(track.sightings), framing.max_frame_gap
    first = int(rng.integers(count))
    others = rng.integers(max(first - gap, 0), min(first + gap + 1, count), framing.views - 1)
    return [track.sightings[int(i)] for i in (first, *others)]


def _cells(values: NDArray[Any]) -> NDArray[Any]:
    """The values at the middle of each whole cell."""
    end = len(values) // CELL * CELL
    return values[CELL // 2 : end : CELL, CELL // 2 : end : CELL]


class _TeacherPicture:
    """The part of a photo around the target, stretched to a square."""

    def __init__(self, image: Pixels, outline: Points, mirror: bool) -> None:
        centre = (outline.min(0) + outline.max(0)) / 2
        extent, size = np.ptp(outline, axis=0), np.array(image.shape[1::-1])
        half = np.maximum(_TEACHER_CONTEXT * np.sqrt(extent.prod()), extent) / 2
        self._start = (centre - half).clip(0, size - 1).astype(int)
        self._end = (centre + half).clip(self._start + 1, size).astype(int)
        self._way = np.array([-1 if mirror else 1, 1])
        (left, top), (right, bottom) = self._start, self._end
        part = image[top:bottom, left:right]
        shrinks = min(part.shape[:2]) > TEACHER_SIDE
        square = cv2.resize(
            part, (TEACHER_SIDE,) * 2, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
        )
        self.pixels = np.asarray(square[:, :: self._way[0]], np.uint8)

    def grid(self, places: Floats, shown: NDArray[np.bool_]) -> Floats:
        grid = (2 * (places + 0.5 - self._start) / (self._end - self._start) - 1) * self._way
        known = shown & (np.abs(grid).max(-1) < 1)
        return np.where(known[..., None], grid, np.nan).astype(np.float32)


def _make_view(
    sighting: Sighting,
    photo: tuple[Pixels, Pixels | None],
    warp: tuple[Floats, Floats],
    teacher: _TeacherPicture,
    other: Pixels,
    rng: Generator,
) -> View:
    """`photo` is the image and its mask, if that outlines the target."""
    (image, mask), (sources, box) = photo, warp
    border = _choose_border(image, sighting.outline, rng)
    crop = _sample(image, sources, border)
    last = np.array(image.shape[1::-1], np.float32) - 1
    places = last - np.abs(_cells(sources) % (2 * last) - last)  # Mirrored back into the photo.
    inside = (np.abs(places - _cells(sources)) < 1).all(-1)
    shown = inside | (border == cv2.BORDER_REFLECT)
    on_target = ((places > sighting.outline.min(0)) & (places < sighting.outline.max(0))).all(-1)
    twins = shown & on_target & ~inside
    beside, differs = np.zeros(4, np.float32), False
    if mask is not None:
        cover = _sample(mask, sources, cv2.BORDER_CONSTANT)
        copy = neighbour(crop, cover, box, rng) if rng.random() < 0.4 else None
        if rng.random() < 0.35:
            crop = blend(crop, other, cover)
            shown &= _cells(cover) > 127
            twins[:] = False
        if copy is not None:
            crop = blend(copy.pixels, crop, copy.cover)
            beside, differs = copy.box, copy.recoloured
            shown &= _cells(copy.cover) < 128
            twins |= (_cells(copy.cover) > 0) & (not differs)
    if rng.random() < 0.15:
        cover = occluder(box, len(crop), rng)
        crop = blend(other, crop, cover)
        shown &= _cells(cover) == 0
    return View(crop, box, beside, differs, twins, teacher.grid(places, shown))


def make_plain_views(track: Track, framing: Framing, rng: Generator) -> Views:
    """With only the paper's changes: place, scale, brightness and rarely grey."""
    monochrome = rng.random() < 0.05
    sightings = _choose_sightings(track, framing, rng)
    teacher = _TeacherPicture(read_image(sightings[0].image), sightings[0].outline, False)
    views = []
    for sighting in sightings:
        scale = framing.target_side / np.sqrt(np.ptp(sighting.outline, axis=0).prod())
        linear = (np.eye(2) * scale * np.exp(rng.normal(0, 0.35))).astype(np.float32)
        sources, box = _warp(sighting.outline, linear, 0, framing.side, rng)
        crop = _sample(read_image(sighting.image), sources, cv2.BORDER_REPLICATE)
        crop = (crop * rng.uniform(0.8, 1.2)).clip(0, 255).astype(np.uint8)
        shown = np.full(_cells(crop).shape[:2], sighting.image == sightings[0].image)
        grid, twins = teacher.grid(_cells(sources), shown), np.zeros_like(shown)
        views.append(View(grey(crop) if monochrome else crop, box, 0 * box, False, twins, grid))
    return Views(views, teacher.pixels)


def make_views(
    track: Track, other: Pixels, framing: Framing, camera: Camera, rng: Generator
) -> Views:
    """`other` lends backgrounds and occluders."""
    sightings = _choose_sightings(track, framing, rng)
    still = len(track.sightings) == 1
    if still and np.ptp(sightings[0].outline, axis=0).min() > 60 and rng.random() < 0.22:
        part = Sighting(sightings[0].image, _part_of(sightings[0].outline, rng))
        sightings = [part] * framing.views
    photos = {
        image: (read_image(image), read_image(mask, cv2.IMREAD_GRAYSCALE) if mask else None)
        for image, mask in {(s.image, s.mask) for s in sightings}
    }
    first, mirror = sightings[0], rng.random() < 0.5
    teacher = _TeacherPicture(photos[first.image][0], first.outline, mirror)
    # People draw loose or tight boxes. One habit in all views teaches the predictor to keep it.
    margins = rng.normal(-0.025, 0.1, (2, 2)).clip(-0.25, 0.2) * (rng.random() < 0.5)
    views = []
    for sighting in sightings:
        outline = _with_margins(sighting.outline, margins)
        turn = rng.normal(0, 0.5 if rng.random() < 0.12 else 0.08)
        linear = _linear_map(outline, mirror ^ (rng.random() < 0.08), turn, framing, rng)
        warp = _warp(outline, linear, rng.uniform(0, 3.5 if still else 1), framing.side, rng)
        backdrop = np.roll(other, rng.integers(framing.side, size=2), (0, 1))
        view = _make_view(sighting, photos[sighting.image], warp, teacher, backdrop, rng)
        if sighting.image != first.image:
            view.teacher_grid[:] = np.nan
        differs = view.neighbour_differs and not camera.monochrome
        views.append(view._replace(pixels=camera.film(view.pixels, rng), neighbour_differs=differs))
    return Views(views, teacher.pixels)
