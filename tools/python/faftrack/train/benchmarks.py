"""Clips in the tracking benchmarks' layouts, as `faftrack eval --describe` reads them."""

import json
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, overload

import numpy as np

from faftrack.commands import program
from faftrack.train.tracks import Sighting, Track, box_outline, usable_sizes

Clip = dict[str, Any]  # A line of that command.


class _VisibleFrames(Sequence[Sighting]):
    """These sets have millions of frames, so a sighting is made when it is drawn."""

    def __init__(self, clip: Clip) -> None:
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


def evaluate(*arguments: object) -> Iterator[str]:
    """The lines that `faftrack eval` prints. Raises ValueError with its message."""
    command = [program(), "eval", *map(str, arguments)]
    with tempfile.TemporaryFile() as messages:
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=messages, encoding="utf-8"
        ) as process:
            yield from process.stdout or ()
        if process.returncode:
            messages.seek(0)
            cause = messages.read().decode(errors="replace").rpartition("faftrack: ")[2]
            raise ValueError(cause.strip())


def tracks_of(clips: Iterable[Clip]) -> Iterator[Track]:
    """Targets in one piece of footage are one scene, named after the first of them."""
    scenes: dict[str, str] = {}
    for clip in clips:
        scene = scenes.setdefault(clip["footage"], clip["name"])
        if sightings := _VisibleFrames(clip):
            yield Track(scene, sightings)


def _read(images: Path, labels: Path, splits: list[str], *flags: str) -> Iterator[Track]:
    """Every clip in the folder's splits, or in the folder itself if it has none."""
    if images != labels:
        raise ValueError(f"{labels}: a benchmark's images and labels are one folder")
    folders = sorted(path for split in splits for path in labels.glob(split) if path.is_dir())
    for folder in folders or [labels]:
        yield from tracks_of(map(json.loads, evaluate(folder, "--describe", *flags)))


def read_clips(images: Path, labels: Path) -> Iterator[Track]:
    """Any layout that eval recognises. A video's labelled frames are unpacked into `images`."""
    return tracks_of(map(json.loads, evaluate(labels, "--describe", "--out", images)))


def read_got10k(images: Path, labels: Path) -> Iterator[Track]:
    return _read(images, labels, ["train", "val"])


def read_lasot(images: Path, labels: Path) -> Iterator[Track]:
    return _read(images, labels, [], "--benchmark=lasot", "--subset=all")


def read_trackingnet(images: Path, labels: Path) -> Iterator[Track]:
    return _read(images, labels, ["TRAIN_*"])
