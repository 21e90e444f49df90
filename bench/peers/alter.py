"""Makes sequences in which the target is absent for a while, from real ones, by a seed."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from trackers import Boxes, Clip

Pixels = NDArray[np.uint8]
AFTER = 30  # Frames kept from the return on.
_SLIDE = 6  # Frames that a panel or the camera takes to move.


@dataclass
class Event:
    """The target is absent from frame `start` until `end`. `other` is footage of something else."""

    clip: Clip
    other: Clip
    start: int
    end: int
    rng: Generator

    def __post_init__(self) -> None:
        self.choice = self.rng.random(2)
        self.size = self.image(0).shape[1::-1]

    def image(self, number: int) -> Pixels:
        return read(self.clip.frames[number])

    def other_image(self, number: int) -> Pixels:
        image = read(self.other.frames[number % len(self.other.frames)])
        return np.asarray(cv2.resize(image, self.size), np.uint8)


Altered = tuple[Pixels, Boxes | None]  # A frame, and the box if the target is in it.


def read(path: Path) -> Pixels:
    return np.asarray(cv2.imread(str(path)), np.uint8)


def _shift_elsewhere(event: Event) -> NDArray[np.int64]:
    """Takes the returning target to the far side of the frame, clear of the borders."""
    box = event.clip.truth[event.end]
    room = (event.size - box[2:]).clip(0)
    shares = np.where(box[:2] < room / 2, 0.7 + 0.25 * event.choice, 0.3 - 0.25 * event.choice)
    return np.asarray(room * shares - box[:2], np.int64)


def covered(event: Event, number: int) -> Altered:
    """Black, white or noise. The scene goes on behind it."""
    image = event.image(number)
    if not event.start <= number < event.end:
        return image, event.clip.truth[number]
    mean, spread = ((4, 2), (252, 2), (128, 50))[int(3 * event.choice[0])]
    return event.rng.normal(mean, spread, image.shape).clip(0, 255).astype(np.uint8), None


def panel(event: Event, number: int) -> Altered:
    """A picture slides over the target, stays on it, and is taken away."""
    image, box = event.image(number), event.clip.truth[number]
    if event.start - _SLIDE <= number < event.end:
        size = (1.6 * box[2:]).astype(int) + 2
        corner = box[:2] - 0.3 * box[2:] - [size[0] * max(event.start - number, 0) / _SLIDE, 0]
        picture = cv2.resize(event.other_image(0), size)
        place = np.array([[1, 0, corner[0]], [0, 1, corner[1]]])
        cv2.warpAffine(picture, place, event.size, image, borderMode=cv2.BORDER_TRANSPARENT)
    return image, None if event.start <= number < event.end else box


def leaves(event: Event, number: int) -> Altered:
    """The camera pans until the target is out of view. It comes back elsewhere."""
    image, box = event.image(number), event.clip.truth[number]
    if number >= event.end:
        shift = _shift_elsewhere(event)
        return np.roll(image, shift[::-1], (0, 1)), box + np.pad(shift, (0, 2))
    width = image.shape[1]
    direction = -1 if event.clip.truth[event.start, 0] < width / 2 else 1
    needed = box[0] + 1.1 * box[2] if direction < 0 else width - box[0] + 0.1 * box[2]
    pan = direction * needed * np.clip(1 - (event.start - number) / (3 * _SLIDE), 0, 1)
    place = np.array([[1, 0, pan], [0, 1, 0]])
    # The view that opens up is other footage, as this clip's would show the target again.
    scene = event.other_image(number)
    cv2.warpAffine(image, place, event.size, scene, borderMode=cv2.BORDER_TRANSPARENT)
    return scene, None if number >= event.start else box + np.array([pan, 0, 0, 0])


def cut(event: Event, number: int) -> Altered:
    """Other footage, and then this clip from where it has got to."""
    if event.start <= number < event.end:
        return event.other_image(number), None
    return event.image(number), event.clip.truth[number]


def replaced(event: Event, number: int) -> Altered:
    """The other clip's target stands in this one's place."""
    image, box = event.image(number), event.clip.truth[number]
    if not event.start <= number < event.end:
        return image, box
    index = number % len(event.other.frames)
    x, y, w, h = event.other.truth[index]
    centre, size = (x + w / 2, y + h / 2), (int(1.3 * w) + 2, int(1.3 * h) + 2)
    picture = cv2.getRectSubPix(read(event.other.frames[index]), size, centre)
    place = np.column_stack([np.diag(1.3 * box[2:] / size), box[:2] - 0.15 * box[2:]])
    cv2.warpAffine(picture, place, event.size, image, borderMode=cv2.BORDER_TRANSPARENT)
    return image, None


def shaken(event: Event, number: int) -> Altered:
    """The target is never absent, but now and then the camera jerks and the picture smears."""
    image, box = event.image(number), event.clip.truth[number]
    shift = np.zeros(2)
    if number // _SLIDE % 2:
        shift = event.rng.normal(0, 0.5 * min(np.sqrt(box[2] * box[3]), 100), 2)
    place = np.column_stack([np.eye(2), shift])
    moved = cv2.warpAffine(image, place, event.size, borderMode=cv2.BORDER_REPLICATE)
    smeared = cv2.blur(moved, (np.abs(shift) / 3 + 1).astype(int).tolist())
    return np.asarray(smeared, np.uint8), box + np.pad(shift, (0, 2))


def _paste_oval(source: Pixels, box: Boxes, place: Boxes, image: Pixels) -> None:
    """Copies what is in the box to the place, another box, with soft edges."""
    scale = place[2:] / box[2:]
    moving = np.column_stack([np.diag(scale), place[:2] - scale * box[:2]])
    cover = np.zeros(image.shape[:2], np.float32)
    oval = (place[:2] + place[2:] / 2).tolist(), (1.2 * place[2:]).tolist(), 0
    share = cv2.blur(cv2.ellipse(cover, oval, (1,), -1), (place[2:] / 8 + 1).astype(int).tolist())
    image[:] = cv2.blendLinear(
        cv2.warpAffine(source, moving, image.shape[1::-1]), image, share, 1 - share
    )


def twinned(event: Event, number: int) -> Altered:
    """The target as it looks on a nearby frame passes to and fro behind it."""
    image, box = event.image(number), event.clip.truth[number]
    if number < _SLIDE:
        return image, box
    angle, gap = 2 * np.pi * event.choice[0], 0.6 + 0.7 * event.choice[1]
    along, across = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    offset = (2.2 * np.cos((number - _SLIDE) / 9) * along + gap * across) * box[2:]
    earlier, own = number - _SLIDE, image.copy()
    _paste_oval(
        event.image(earlier), event.clip.truth[earlier], box + np.pad(offset, (0, 2)), image
    )
    _paste_oval(own, box, box, image)
    return image, box


Alteration = Callable[[Event, int], Altered]
# These serve only to fit the choice among candidates.
HARDER: dict[str, Alteration] = {"replaced": replaced, "shaken": shaken, "twinned": twinned}
ALTERATIONS: dict[str, Alteration] = {
    "covered": covered,
    "panel": panel,
    "leaves": leaves,
    "cut": cut,
}


def write_altered(alter: Alteration, clip: Clip, other: Clip, rng: Generator, folder: Path) -> None:
    """An OTB-style sequence, with a row of zeros wherever the target is absent."""
    spare = len(clip.frames) - AFTER
    start = int(rng.integers(min(25, spare // 2), min(60, spare * 2 // 3)))
    event = Event(clip, other, start, min(start + int(rng.integers(15, 35)), spare), rng)
    (folder / "img").mkdir(parents=True)
    rows = []
    for number in range(event.end + AFTER):
        image, box = alter(event, number)
        cv2.imwrite(str(folder / f"img/{number + 1}.jpg"), image)
        rows.append(np.zeros(4) if box is None else box)
    np.savetxt(folder / "groundtruth_rect.txt", rows, "%g", ",")
