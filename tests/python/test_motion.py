"""Motion, identity and shape, on clips that the test paints."""

import cv2
import numpy as np
import pytest

import faftrack
from support import overlaps

BOTH = pytest.mark.parametrize("model", ["faf", "histogram"])


def ground(width, height, colour=(150, 140, 120), seed=0):
    coarse = np.random.default_rng(seed).normal(0, 9, (height // 24, width // 24, 3)) + colour
    return cv2.resize(coarse.clip(0, 255).astype(np.uint8), (width, height))


def paint_beetle(frame, x, y, side=44, shell=(170, 30, 30), spots=(15, 15, 15)):
    """Returns its box."""
    cv2.ellipse(frame, ((x - 0.5, y - 0.5), (side, 0.7 * side), 0), shell, -1, cv2.LINE_AA)
    for dx, dy in ((-0.25, -0.1), (0.05, 0.15), (0.25, -0.12)):
        spot = (x + dx * side, y + dy * side), (0.16 * side,) * 2, 0
        cv2.ellipse(frame, spot, spots, -1, cv2.LINE_AA)
    return x - side / 2, y - 0.35 * side, side, 0.7 * side


def follow(model, background, frames, paint):
    """`paint` draws a frame's things and gives the target's box. Returns overlaps and results."""
    tracker = faftrack.Tracker(model, device="cpu", threads=1)
    truth, results = [], []
    for number in range(frames):
        frame = background.copy()
        box = paint(frame, number)
        if number == 0:
            tracker.add(frame, box)
            continue
        truth.append(box)
        results += tracker.track(frame)
    return overlaps(np.array([r.box for r in results]), np.array(truth, float)), results


@BOTH
def test_a_still_scene_gives_a_still_box_under_sensor_noise(model):
    rng = np.random.default_rng(1)

    def paint(frame, _):
        x, y, w, h = paint_beetle(frame, 160, 120)
        frame[:] = (frame + rng.normal(0, 1, frame.shape)).round().clip(0, 255)
        return x - 4, y + 2, w, h + 6  # Not the box that the model would draw.

    assert follow(model, ground(320, 240), 25, paint)[0].min() > 0.999


@BOTH
def test_a_creeping_target_is_not_taken_for_a_still_one(model):
    ious, _ = follow(model, ground(320, 240), 50, lambda f, n: paint_beetle(f, 150 + n / 4, 120))
    assert ious[-10:].min() > 0.75


@BOTH
def test_the_crop_keeps_up_with_a_fast_target(model):
    places = 40 + np.cumsum(np.minimum(np.arange(24) * 6, 52))
    ious, _ = follow(model, ground(1280, 240), 24, lambda f, n: paint_beetle(f, places[n], 120, 26))
    assert ious.min() > 0.4


@BOTH
@pytest.mark.parametrize("speed", [5, 8])
def test_twins_that_pass_each_other_are_not_swapped(model, speed):
    def paint(frame, number):
        paint_beetle(frame, 350 - speed * number, 146)
        return paint_beetle(frame, 70 + speed * number, 120)

    ious, results = follow(model, ground(420, 260), 270 // speed, paint)
    assert ious[-1] > 0.5
    assert results[-1].status == "tracked"


def test_another_object_is_not_tracked_after_a_loss_and_the_target_is_taken_back():
    def paint(frame, number):
        if number >= 16:
            paint_beetle(frame, 130 + number, 140, shell=(40, 60, 170))
        if 10 <= number < 36:
            return 0, 0, 1, 1
        return paint_beetle(frame, 110 + number, 120 if number < 10 else 60)

    ious, results = follow("faf", ground(320, 240), 48, paint)
    assert "tracked" not in [result.status for result in results[9:35]]
    assert ious[-1] > 0.6
    assert results[-1].status == "tracked"


@pytest.mark.parametrize("side", [22, 92])
def test_a_sudden_change_of_size_is_followed(side):
    def paint(frame, number):
        return paint_beetle(frame, 140 + number, 120, 44 if number < 8 else side)

    assert follow("faf", ground(320, 240), 26, paint)[0][-3:].min() > 0.6


@BOTH
def test_a_box_of_fifty_to_one_keeps_its_shape(model):
    def paint(frame, number):
        x, y = 60 + 2 * number, 100 + 2 * number
        frame[y : y + 5, x : x + 250] = 20, 20, 90
        frame[y : y + 5, x + 60 : x + 90] = 250, 220, 0
        return x, y, 250, 5

    _, results = follow(model, ground(480, 320), 25, paint)
    x, y, w, h = results[-1].box
    assert w / h == pytest.approx(50, rel=0.01)
    assert w == pytest.approx(250, rel=0.2)
    assert np.hypot(x + w / 2 - 233, y + h / 2 - 150.5) < 12


def test_a_few_pixels_in_4k_are_held_at_speed_and_through_a_short_absence():
    def paint(frame, number):
        x, y = 900 + 14 * number, 700 + 4 * number
        if not 12 <= number < 15:
            frame[y : y + 5, x : x + 5] = 255
        return x, y, 5, 5

    ious, results = follow("faf", ground(3840, 2160, (40, 50, 70)), 22, paint)
    assert np.delete(ious, range(11, 15)).min() > 0.1
    assert results[-1].status != "lost"
