"""How a crop looks through a real camera: light, blur, resolution and compression."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from faftrack.train.tracks import Pixels


def _relight(crop: Pixels, rng: Generator) -> Pixels:
    levels = (np.arange(256)[:, None] / 255) ** np.exp(rng.normal(0, 0.2))
    gain = np.exp(rng.normal(-0.08, 0.2) + rng.normal(0, 0.04, 3))
    table = 255 * (levels * gain + rng.uniform(-0.03, 0.08))
    return np.asarray(cv2.LUT(crop, table.clip(0, 255).astype(np.uint8)[:, None]), np.uint8)


def grey(crop: Pixels) -> Pixels:
    return np.asarray(np.repeat(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)[..., None], 3, 2), np.uint8)


def _motion_blur(crop: Pixels, rng: Generator) -> Pixels:
    half = int(rng.choice([3, 5, 8]))
    dx, dy = rng.integers(-half, half + 1, 2).tolist()
    streak = np.zeros((2 * half + 1,) * 2, np.float32)
    cv2.line(streak, (half - dx, half - dy), (half + dx, half + dy), (1,))
    return np.asarray(cv2.filter2D(crop, -1, streak / streak.sum()), np.uint8)


def _cheap_camera(crop: Pixels, shrink: float, rng: Generator) -> Pixels:
    """What the tracker sees of a small target in a compressed video."""
    side = round(len(crop) / shrink)
    small = cv2.resize(cv2.GaussianBlur(crop, (0, 0), 0.35 * shrink), (side, side))
    encoded = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 96))])[1]
    decoded = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return np.asarray(cv2.resize(decoded, crop.shape[:2]), np.uint8)


@dataclass(frozen=True)
class Camera:
    """Objects that must be told apart share one, so that its habits do not give them away."""

    monochrome: bool
    negative: bool  # Bright things on a dark ground, as in thermal footage.
    shrink: float  # 0 for a sharp one.

    @staticmethod
    def draw(rng: Generator) -> "Camera":
        monochrome = rng.random() < 0.18
        shrink = np.exp(rng.uniform(0, 1.3)) if rng.random() < 0.35 else 0
        return Camera(monochrome, monochrome and rng.random() < 0.2, shrink)

    def film(self, crop: Pixels, rng: Generator) -> Pixels:
        crop = _relight(np.invert(crop) if self.negative else crop, rng)
        if self.monochrome:
            crop = grey(crop)
        if rng.random() < 0.15:
            crop = _motion_blur(crop, rng)
        if self.shrink:
            crop = _cheap_camera(crop, max(1, self.shrink * np.exp(rng.normal(0, 0.2))), rng)
        return crop
