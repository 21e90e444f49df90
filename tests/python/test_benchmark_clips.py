"""Training's clips from the benchmarks' layouts, each with one object at (10, 20) to (50, 60)."""

import os
import zipfile

import pytest

from faftrack.train.batches import READERS
from made_up import got10k_labels, write, write_frames, write_rows
from support import BUILD

# Hidden, seen, absent, and too small to train on.
ROWS = [[1, 1, 30, 30], [10, 20, 40, 40], [0, 0, 0, 0], [1, 1, 4, 4]]


@pytest.fixture(autouse=True)
def built_command(monkeypatch):
    monkeypatch.setenv("PATH", str(BUILD), prepend=os.pathsep)


def images_of(layout, folder):
    seen = [one for track in READERS[layout](folder, folder) for one in track.sightings[:]]
    assert {(*one.outline.min(0), *one.outline.max(0)) for one in seen} == {(10, 20, 50, 60)}
    assert all(one.image.is_file() for one in seen)
    return [str(one.image.relative_to(folder)) for one in seen]


def test_got10k_gives_its_labelled_splits(tmp_path):
    for clip in ("train/a", "val/b", "test/c"):
        write_frames(tmp_path / clip, 4, 8)
        got10k_labels(tmp_path / clip, ROWS, [0, 8, 8, 8])
    assert images_of("got10k", tmp_path) == ["train/a/00000002.jpg", "val/b/00000002.jpg"]
    assert images_of("got10k", tmp_path / "val") == ["b/00000002.jpg"]
    write(tmp_path / "val/b/groundtruth.txt", "1,2,3")
    with pytest.raises(ValueError, match=r"b/groundtruth\.txt: line 1"):
        images_of("got10k", tmp_path)
    with pytest.raises(ValueError, match="are one folder"):
        next(READERS["got10k"](tmp_path / "train", tmp_path / "val"))


def test_lasot_gives_every_clip(tmp_path):
    for clip in (tmp_path / "cat/cat-1", tmp_path / "train/train-2"):
        write_frames(clip / "img", 4, 8)
        write_rows(clip / "groundtruth.txt", ROWS)
        write(clip / "out_of_view.txt", "1,0,0,0")
        write(clip / "full_occlusion.txt", "0,0,0,0")
    write(tmp_path / "testing_set.txt", "train-2")
    assert images_of("lasot", tmp_path) == [
        "cat/cat-1/img/00000002.jpg",
        "train/train-2/img/00000002.jpg",
    ]


def test_trackingnet_gives_the_unpacked_frames_of_every_chunk(tmp_path):
    for chunk in ("TRAIN_0", "TRAIN_1", "TEST"):
        write_frames(tmp_path / chunk / "frames/c", 3, 1, first=0)
        write_rows(tmp_path / chunk / "anno/c.txt", ROWS[1:])
    with zipfile.ZipFile(write(tmp_path / "TRAIN_1/zips/c.zip", ""), "w") as archive:
        for frame in (tmp_path / "TRAIN_1/frames/c").iterdir():
            archive.write(frame, frame.name)
    assert images_of("trackingnet", tmp_path) == [f"TRAIN_{n}/frames/c/0.jpg" for n in (0, 1)]
