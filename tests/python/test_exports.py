"""Result formats, read back by public readers, and previews."""

import csv
import io
import json
import xml.etree.ElementTree as ET

import cv2
import numpy as np
import pytest

from support import FAFTRACK, FRAMES, TOOLKITS, encode, ffmpeg, refusal, rows_of, run, track

LABELS = ['<b & "c">, é\'s;', "=1+1"]
LOST = (4, 5)


@pytest.fixture
def targets(clip, clean):
    """The arguments for two labelled targets, which are hidden on the frames in LOST."""
    for frame in LOST:
        cv2.imwrite(str(clip / f"img/{frame + 1}.jpg"), np.zeros((360, 640), np.uint8))
    boxes = (f"--box={box}" for box in (clean.split()[0], "480,200,70,50"))
    return clip, *boxes, *(f"--label={label}" for label in LABELS)


def seen(rows):
    """Frame, target and box wherever the target is not lost."""
    assert {row["status"] for row in rows if row["frame"] in LOST} == {"lost"}
    kept = [[row["frame"], row["target"], *row["box"]] for row in rows if row["status"] != "lost"]
    return np.array(sorted(kept))


def toolkit(script, *arguments):
    return json.loads(run(TOOLKITS / "bin/python", "-c", script, *arguments).stdout)


def test_csv(targets):
    table = csv.DictReader(io.StringIO(track(*targets, "--format=csv")))
    for cells, row in zip(table, rows_of(*targets), strict=True):
        assert row["label"] == LABELS[row["target"]]
        assert cells["label"] == [LABELS[0], "'=1+1"][row["target"]]
        assert [float(cells[key]) for key in "xywh"] == row["box"]
        assert all(cells[key] == str(row[key]) for key in ("frame", "target", "score", "status"))


def test_motmetrics_reads_mot(targets, tmp_path):
    track(*targets, "--format=mot", "--out", tmp_path / "mot.txt")
    script = """import sys, motmetrics
table = motmetrics.io.loadtxt(sys.argv[1], fmt="mot15-2D").reset_index()
print(table[["FrameId", "Id", "X", "Y", "Width", "Height"]].to_json(orient="values"))"""
    # It takes 1 from x and y, as MOTChallenge counts pixels from 1.
    read = np.array(toolkit(script, tmp_path / "mot.txt")) + np.array([-1, -1, 1, 1, 0, 0])
    assert np.allclose(read, seen(rows_of(*targets)))


def test_datumaro_reads_cvat(targets, tmp_path):
    targets = (*targets, "--last=9")
    track(*targets, "--format=cvat", "--out", tmp_path / "annotations.xml")
    script = """import json, sys, datumaro
data = datumaro.Dataset.import_from(sys.argv[1], "cvat")
names = data.categories()[datumaro.AnnotationType.label]
print(json.dumps([
    [item.attributes["frame"], box.attributes["track_id"], *box.get_bbox(), names[box.label].name]
    for item in data for box in item.annotations if not box.attributes["outside"]]))"""
    read = sorted(toolkit(script, tmp_path / "annotations.xml"))
    assert [row.pop() for row in read] == [LABELS[row[1]] for row in read]
    assert np.allclose(read, seen(rows_of(*targets)), atol=0.02)


@pytest.mark.parametrize("as_video", [False, True])
def test_cvat_ends_each_visible_stretch(targets, tmp_path, as_video):
    frames = encode(targets[0], tmp_path / "clip.mp4") if as_video else targets[0]
    for flags, ends in (([], [4]), (["--last=11"], [4]), (["--last=9"], [4, 10])):
        root = ET.fromstring(track(frames, targets[1], "--format=cvat", *flags))
        assert [int(box.get("frame")) for box in root.findall("*/box[@outside='1']")] == ends
    assert root.findtext("meta/task/original_size/width") == "640"
    root = ET.fromstring(track(frames, "--box=9,9,50,50", "--format=cvat", "--reverse"))
    numbers = [int(box.get("frame")) for box in root.iter("box")]
    assert numbers == sorted(numbers)
    assert root.findtext("meta/task/size") == str(FRAMES)


@pytest.mark.parametrize("name", ["folder", "a: 'b'.mp4", "c.MKV"])
def test_previews_show_each_box_in_the_colour_of_its_status(targets, tmp_path, name):
    out = tmp_path / "new" / name
    rows = rows_of(*targets[:2], "--first=2", "--render", out)
    assert [*out.parent.iterdir()] == [out]
    if out.is_file():
        ffmpeg("-i", out, "-start_number", "2", out.parent / "preview_%06d.jpg")
    paths = sorted((out if out.is_dir() else out.parent).glob("preview*"))
    for path, row in zip(paths, rows, strict=True):
        assert path.name == f"preview_{row['frame']:06}.jpg"
        x, y, w, h = row["box"]
        image = cv2.imread(str(path)).astype(int)
        _, green, red = image[round(y + h) - 1, round(x) : round(x + w)].mean(0)
        assert (red - green if row["status"] == "lost" else green - red) > 40
        assert row["status"] != "uncertain"


@pytest.mark.parametrize("matrix", ["bt601", "bt709"])
@pytest.mark.parametrize("levels", ["tv", "pc"])
@pytest.mark.parametrize("layout", ["yuv420p", "yuv420p10le", "yuv422p10le"])
def test_a_videos_colours_come_through(tmp_path, matrix, levels, layout):
    cv2.imwrite(str(tmp_path / "flat.png"), np.full((99, 199, 3), (40, 200, 90), np.uint8))
    filters = f"scale=out_color_matrix={matrix}:out_range={levels},format={layout}"
    tags = ("-colorspace", matrix.replace("bt601", "smpte170m"), "-color_range", levels)
    ffmpeg("-i", tmp_path / "flat.png", "-vf", filters, *tags, "-c:v", "ffv1", tmp_path / "in.mkv")
    track(tmp_path / "in.mkv", "--box=0,0,9,9", "--render", tmp_path / "out.mp4")
    ffmpeg("-i", tmp_path / "out.mp4", tmp_path / "out.png")
    assert np.allclose(cv2.imread(str(tmp_path / "out.png"))[50, 150], (40, 200, 90), atol=4)


def test_a_preview_replaces_only_an_earlier_preview(clip, tmp_path):
    out = tmp_path / "previews"
    track(clip, "--render", out)
    (out / "mine.jpg").touch()
    track(clip, "--render", out, "--last=0")
    assert sorted(path.name for path in out.iterdir()) == [
        "mine.jpg",
        *(f"preview_{n:06}.jpg" for n in range(FRAMES)),
    ]
    assert "among these frames" in refusal(FAFTRACK, "track", clip, "--render", clip / "img")
    video = encode(clip, tmp_path / "clip.mp4")
    for flag in ("--render", "--out", "--save-state"):
        assert "overwrite" in refusal(FAFTRACK, "track", video, "--box=1,1,9,9", flag, video)
    assert "share" in refusal(FAFTRACK, "track", clip, "--render", video, "--out", video)
