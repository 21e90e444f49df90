"""A stand-in for OpenCV's trackers. It does not need OpenCV."""

from collections.abc import Iterable
from typing import Any, SupportsFloat

from faftrack import Status, Tracker


class TrackerFAF:
    """Follows one target through BGR or grey images. It takes the arguments of `Tracker`."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self.tracker = Tracker(*arguments, **{"format": "bgr", **options})
        self._score = 0.0

    @classmethod
    def create(cls, *arguments: Any, **options: Any) -> "TrackerFAF":
        return cls(*arguments, **options)

    def init(self, image: object, boundingBox: Iterable[SupportsFloat]) -> None:  # noqa: N803
        """Starts on a target, and forgets any earlier one."""
        if self.tracker.targets:
            self.tracker.restart(0, image, boundingBox)
        else:
            self.tracker.add(image, boundingBox)
        self._score = 1.0

    def update(self, image: object) -> tuple[bool, tuple[int, int, int, int]]:
        """False if the target is lost, and its box in whole pixels, as cv2.rectangle wants it."""
        results = self.tracker.track(image)
        if not results:
            raise RuntimeError("call init() before update()")
        self._score = results[0].score
        x, y, w, h = map(round, results[0].box)
        return results[0].status != Status.LOST, (x, y, max(w, 1), max(h, 1))

    def getTrackingScore(self) -> float:  # noqa: N802
        """The chance that the last box overlaps the target by half."""
        return self._score
