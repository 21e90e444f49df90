"""Follows a square across frames that it draws itself. It needs only faftrack and NumPy."""

import numpy as np
from numpy.typing import NDArray

import faftrack

PATTERN = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8).repeat(8, 0).repeat(8, 1)


def draw(number: int) -> NDArray[np.uint8]:
    frame = np.full((360, 640, 3), 128, np.uint8)
    x, y = 120 + 4 * number, 80 + 2 * number
    frame[y : y + 48, x : x + 64] = PATTERN
    return frame


tracker = faftrack.Tracker()
tracker.add(draw(0), (120, 80, 64, 48))
for number in range(1, 11):
    for result in tracker.track(draw(number)):
        print(*(f"{value:.1f}" for value in result.box), result.status)
