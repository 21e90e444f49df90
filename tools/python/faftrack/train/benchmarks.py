"""Clips in the tracking benchmarks' layouts, as `faftrack eval --describe` reads them."""

import json
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, overload

import numpy as np

from faftrack.commands import program
from faftrack.train.tracks import Sighting, Track, box_outline, usable_sizes


class _VisibleFrames(Sequence[Sighting]):
    """These sets have millions of frames, so a sighting is made when it is drawn."""

    def __init__(self, clip: dict[str, Any]) -> None:
        boxes = np.array(clip["boxes"], np.float32)
        shown = np.flatnonzero(usable_sizes(boxes[:, 2:]) & ~np.array(clip["hidden"]))
        self._boxes = boxes[shown]
        self._names = np.array([clip["frames"][i].rpartition("/")[2].encode() for i in shown])
        self._folder = Path(clip["frames"][0]).parent
        if self._folder.suffix == ".zip":  # OpenCV needs TrackingNet's unpacked copy.
            self._folder = self._folder.parents[1] / "frames" / self._folder.stem

    def __len__(self) -> int:
        return len(self._boxes)

    @overload
    def __getitem__(self, index: int) -> Sighting: ...
    @overload
    def __getitem__(self, index: slice) -> list[Sighting]: ...
    def __getitem__(self, index: int | slice) -> Sighting | list[Sighting]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        x, y, w, h = self._boxes[index]
        return Sighting(self._folder / self._names[index].decode(), box_outline(x, y, x + w, y + h))


def _read(images: Path, labels: Path, splits: list[str], *flags: str) -> Iterator[Track]:
    """Every clip in the folder's splits, or in the folder itself if it has none."""
    if images != labels:
        raise ValueError(f"{labels}: a benchmark's images and labels are one folder")
    folders = sorted(path for split in splits for path in labels.glob(split) if path.is_dir())
    for folder in folders or [labels]:
        command = [program(), "eval", str(folder), "--describe", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as reader:
            for clip in map(json.loads, reader.stdout or ()):
                if sightings := _VisibleFrames(clip):
                    yield Track(clip["name"], sightings)
            cause = reader.communicate()[1].decode(errors="replace").rpartition("faftrack: ")[2]
        if reader.returncode:
            raise ValueError(cause.strip())


def read_got10k(images: Path, labels: Path) -> Iterator[Track]:
    return _read(images, labels, ["train", "val"])


def read_lasot(images: Path, labels: Path) -> Iterator[Track]:
    return _read(images, labels, [], "--benchmark=lasot", "--subset=all")


def read_trackingnet(images: Path, labels: Path) -> Iterator[Track]:
    return _read(images, labels, ["TRAIN_*"])
