"""`faftrack eval` and `faftrack score` on a user's own videos, with box files or key files."""

import json
import os

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from made_up import QUICK, box_at, evaluate, score, truth, write, write_frames, write_rows
from support import FAFTRACK, ffmpeg, parse_boxes, run

FRAMES = 12
HEADER = ["frame", "target", "x", "y", "w", "h"]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    folder = tmp_path_factory.mktemp("video")
    write_frames(folder, FRAMES)
    ffmpeg("-i", folder / "%04d.jpg", "-q:v", "2", "-c:v", "mpeg4", folder / "clip.mp4")
    return (folder / "clip.mp4").read_bytes()


@pytest.fixture
def data(tmp_path, video):
    return write(tmp_path / "data/a.mp4", video).parent


def write_keys(path, *targets):
    rows = [[f, n, *box_at(f)] for n, frames in enumerate(targets) for f in frames]
    return write_rows(path, [HEADER, *rows])


def test_a_video_with_a_box_file_gets_the_boxes_of_track(data, video, tmp_path):
    out = tmp_path / "out"
    write_rows(data / "a.txt", truth(FRAMES))
    write(data / "a.json", '{"camera": "notes"}')
    write(data / "b/video.mp4", video)
    write_rows(data / "b/groundtruth.txt", truth(FRAMES))
    write(data / "c.mp4", video)
    write_rows(data / "c.csv", [["frame", *"xywh"], *([f + 1, *box_at(f)] for f in range(FRAMES))])
    write(data / "unlabelled.mp4", video)
    assert "not taken as its sequences: unlabelled.mp4" in evaluate(data, out).stderr
    boxes = run(FAFTRACK, "track", data / "a.mp4", "--truth", data / "a.txt", *QUICK).stdout
    assert [(out / f"{name}.txt").read_text() for name in "abc"] == [boxes] * 3
    a, b, c = score(data, out)[0]["by_sequence"].values()
    assert a == b == c and a["sr50"] == 1


def test_only_the_keys_after_the_first_are_scored(data, tmp_path):
    write_keys(data / "a.mp4.keys.csv", [3, 6, 9])
    boxes = [[1, 1, 2, 2]] * FRAMES
    boxes[6] = box_at(6)
    write_rows(tmp_path / "theirs/a.txt", boxes)
    (theirs,) = score(data, tmp_path / "theirs")
    assert (theirs["ao"], theirs["absent"]) == (0.5, 0)

    evaluate(data, tmp_path / "out")
    found = parse_boxes((tmp_path / "out/a.txt").read_text())
    assert np.flatnonzero(~np.isnan(found[:, 0])).tolist() == list(range(3, 10))
    flags = "--truth", data / "a.mp4.keys.csv", "--first=3", "--out", tmp_path / "a.csv"
    run(FAFTRACK, "track", data / "a.mp4", *flags, *QUICK)
    ours, tracked = score(data / "a.mp4", tmp_path / "out", tmp_path / "a.csv")
    assert ours["ao"] == approx(tracked["ao"]) and ours["sr50"] == 1


def test_many_starts_begin_on_keys(data, tmp_path):
    write_keys(data / "a.csv", [1, 2, 7, 11], [5, 9])
    write_frames(data / "folder", FRAMES)
    write_keys(data / "folder.keys.csv", [3, 10])
    write_frames(data / "dense", FRAMES)
    write_rows(data / "dense/groundtruth.txt", truth(FRAMES))
    done = evaluate(data, tmp_path / "out", "--starts=6", "--json")
    starts = {
        folder.name: sorted(int(file.stem) for file in folder.glob("*.jsonl"))
        for folder in (tmp_path / "out/starts").iterdir()
    }
    assert starts == {"a-0": [1, 7], "a-1": [5, 9], "folder": [3, 10], "dense": [0, 6]}
    (scores,) = json.loads(done.stdout)
    assert (scores["sr50"], scores["absent"]) == (approx(1), 0)


def test_describe_unpacks_the_labelled_frames(data, tmp_path):
    write_keys(data / "a.csv", [2, 11], [11])
    lines = run(FAFTRACK, "eval", data, "--describe", "--out", tmp_path / "frames").stdout
    first, second = map(json.loads, lines.splitlines())
    assert (first["numbers"], first["boxes"]) == ([2, 11], [box_at(2), box_at(11)])
    assert first["footage"] == second["footage"] == str(data / "a.mp4")
    assert second["frames"] == first["frames"][1:]
    for path, box in zip(first["frames"], first["boxes"], strict=True):
        card = np.abs(np.array(Image.open(path), int) - 128).max(2).mean(0) > 10
        assert np.flatnonzero(card)[0] == approx(box[0], abs=1)


def described(data, *flags):
    """Each sequence's labelled frames, and the messages."""
    done = run(FAFTRACK, "eval", data, "--describe", *flags)
    clips = map(json.loads, done.stdout.splitlines())
    return {clip["name"]: clip["numbers"] for clip in clips}, done.stderr


def test_the_pages_side_file_stands_in_for_its_original(data):
    os.utime(write_keys(data / "a.csv", [1, 2]), (9, 9))
    side = write_keys(data / "a.csv.keys.csv", [1, 2, 5])
    numbers, said = described(data)
    assert numbers == {"a": [1, 2, 5]} and "newer" not in said and "model-made" not in said
    os.utime(side, (0, 0))
    assert "a.csv is newer than a.csv.keys.csv" in described(data)[1]


def test_the_trackers_own_rows_count_only_where_it_was_sure(data):
    statuses = ["tracked", "uncertain", "lost", "tracked"]
    rows = [[f, n, *box_at(f), 0.5, status] for n in (0, 1) for f, status in enumerate(statuses)]
    write_rows(data / "a.csv", [[*HEADER, "score", "status"], *rows])
    numbers, said = described(data)
    assert numbers == {"a-0": [0, 3], "a-1": [0, 3]}
    assert said.count("model-made") == 1


def test_a_name_may_hold_a_comma(data, video):
    for name in ("a", "cat", "cat, day 1"):
        write(data / f"{name}.mp4", video)
        write_keys(data / f"{name}.csv", [1, 2])
    assert [*described(data, "--sequences=cat, day 1")[0]] == ["cat, day 1"]
    assert [*described(data, "--sequences=cat,a")[0]] == ["a", "cat"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.txt": truth(5)}, "it has 5 rows, but"),
        ({"a.csv": [HEADER, [12, 0, 1, 2, 3, 4]]}, "a box on frame 12, but the frames are 0 to 11"),
        ({"a.txt": truth(FRAMES), "a.csv": truth(FRAMES)}, "several box files"),
    ],
)
def test_labels_that_may_not_be_the_videos_are_refused(data, tmp_path, files, cause):
    for name, rows in files.items():
        write_rows(data / name, rows)
    done = evaluate(data, tmp_path / "out", check=False)
    assert done.returncode == 1 and cause in done.stderr
