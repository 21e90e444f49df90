"""Things pasted into a crop: occluders, and neighbours of the target's own kind."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from faftrack.train.tracks import Floats, Pixels


class Neighbour(NamedTuple):
    pixels: Pixels
    cover: Pixels
    box: Floats
    recoloured: bool  # Otherwise it is a twin, which only its place tells from the target.


def blend(front: Pixels, back: Pixels, cover: Pixels) -> Pixels:
    share = cv2.GaussianBlur(cover, (3, 3), 0).astype(np.float32) / 255
    return np.asarray(cv2.blendLinear(front, back, share, 1 - share), np.uint8)


def occluder(box: Floats, side: int, rng: Generator) -> Pixels:
    """The cover of an ellipse on the box's edge."""
    angle = rng.uniform(0, 2 * np.pi)
    centre = box[:2] + box[2:] * (0.5 + 0.55 * np.array([np.cos(angle), np.sin(angle)]))
    axes = box[2:] * rng.uniform(0.4, 1.2, 2)
    cover = np.zeros((side, side), np.uint8)
    cv2.ellipse(cover, (centre.tolist(), axes.tolist(), rng.uniform(0, 180)), (255,), -1)
    return cover


def _recolour(crop: Pixels, rng: Generator) -> Pixels:
    """Turns the hue, and then tints and darkens or lightens, which also changes a grey thing."""
    mixing = np.roll(np.eye(3), rng.integers(1, 3), 1) * np.exp(rng.normal(0, 0.25, (3, 1)))
    gain, lift = (0.45, 0) if rng.random() < 0.5 else (0.75, 80)
    changed = cv2.transform(crop, np.column_stack([gain * mixing, np.full(3, lift)]))
    return np.asarray(changed, np.uint8)


def neighbour(crop: Pixels, cover: Pixels, box: Floats, rng: Generator) -> Neighbour:
    """A copy of the target, which stands just behind it or close by."""
    angle, centre = rng.uniform(0, 2 * np.pi), box[:2] + box[2:] / 2
    way = np.array([np.cos(angle), 0.7 * np.sin(angle)])
    place = centre + box[2:] * way / np.abs(way).max() * rng.uniform(0.55, 1.15)
    scale = np.exp(rng.normal(0, 0.12, 2)) * [rng.choice([-1, 1]), 1]
    moving = np.column_stack([np.diag(scale), place - scale * centre])
    pixels, moved = (
        np.asarray(cv2.warpAffine(x, moving, crop.shape[:2]), np.uint8) for x in (crop, cover)
    )
    recoloured, size = rng.random() < 0.6, box[2:] * np.abs(scale)
    return Neighbour(
        _recolour(pixels, rng) if recoloured else pixels,
        np.minimum(moved, np.invert(cover)),
        np.concatenate([place - size / 2, size]).astype(np.float32),
        recoloured,
    )
