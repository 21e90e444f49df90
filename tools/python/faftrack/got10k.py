"""A tracker for the got10k toolkit's experiments. It needs that toolkit."""

from collections.abc import Iterable
from typing import Any, SupportsFloat

import numpy as np
from got10k import trackers
from numpy.typing import NDArray
from PIL.Image import Image

from faftrack import opencv


def _pixels(image: Image) -> NDArray[np.uint8]:
    """The toolkit's VOT experiment hands over grey and palette images as they are."""
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


class TrackerFAF(trackers.Tracker):  # type: ignore[misc]
    """`name` is that of the results' folder. The other arguments are those of `Tracker`."""

    def __init__(self, *arguments: Any, name: str = "FAF", **options: Any) -> None:
        super().__init__(name, is_deterministic=True)
        self._single = opencv.TrackerFAF(*arguments, **{"format": "rgb", **options})
        self.tracker = self._single.tracker

    def init(self, image: Image, box: Iterable[SupportsFloat]) -> None:
        self._single.init(_pixels(image), box)

    def update(self, image: Image) -> NDArray[np.float64]:
        return np.array(self.tracker.track(_pixels(image))[0].box)
