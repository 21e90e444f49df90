"""`track --keys`, the data sets, and `render`."""

import json
import subprocess

import cv2
import numpy as np
import pytest

from support import (
    FAFTRACK,
    FRAMES,
    TOOLKITS,
    encode,
    overlaps,
    refusal,
    rows_of,
    run,
    track,
    truth_of,
)

LIGHT = "--model=histogram"
HEADER = "frame,target,x,y,w,h,label\n"
CAT, DOG = 'a "cat", <é>', "=dog"
# The cat is gone on frames 8 and 9. The dog starts late, and hangs over the frame's edge.
KEYS = {
    (0, 0): [100.1, 120.3, 70.7, 50.9],
    (5, 0): [110.5, 125.25, 72, 51],
    (8, 0): None,
    (10, 0): [120, 130, 70, 50],
    (3, 4): [600, 200, 70, 50],
}
LABELS = {0: CAT, 4: DOG}
PRESENT = {(f, 0) for f in (*range(8), 10, 11)} | {(f, 4) for f in range(3, FRAMES)}


def write_keys(path, keys, labels=None):
    rows = []
    for (frame, target), box in keys.items():
        label = (labels or {}).get(target, "").replace('"', '""')
        rows.append(",".join(map(str, (frame, target, *(box or [""] * 4), f'"{label}"\n'))))
    path.write_text(HEADER + "".join(rows))
    return path


@pytest.fixture
def keyed(clip, tmp_path):
    return clip, LIGHT, "--keys", write_keys(tmp_path / "keys.csv", KEYS, LABELS)


def with_keys(keyed, path, text=None):
    if text is not None:
        path.write_text(text)
    return (*keyed[:-1], path)


def by_place(rows):
    return {(row["frame"], row["target"]): row for row in rows}


def test_targets_run_from_their_keys_until_they_are_gone(keyed):
    rows = by_place(rows_of(*keyed))
    assert set(rows) == PRESENT
    for place, box in KEYS.items():
        if box:
            assert (rows[place]["box"], rows[place]["status"]) == (box, "tracked")
    assert {(row["target"], row["label"]) for row in rows.values()} == set(LABELS.items())
    # After its last key, a target is tracked as --box would.
    alone = rows_of(keyed[0], LIGHT, "--box=600,200,70,50", "--first=3")
    assert [row["box"] for row in alone] == [rows[f, 4]["box"] for f in range(3, FRAMES)]
    lines = [line.split("\t") for line in track(*keyed).splitlines()]
    assert [line[0].startswith("NaN") for line in lines] == [f in (8, 9) for f in range(FRAMES)]
    assert [line[1].startswith("NaN") for line in lines] == [f < 3 for f in range(FRAMES)]


def test_a_range_a_pipe_and_a_preview_change_no_box(keyed, tmp_path):
    video = encode(keyed[0], tmp_path / "clip.mkv")
    rows = rows_of(video, *keyed[1:])
    picked = rows_of(video, *keyed[1:], "--first=4", "--last=10", "--step=3")
    assert picked == [row for row in rows if row["frame"] in (4, 7, 10)]
    assert rows_of(video, *keyed[1:], "--render", tmp_path / "seen.mp4") == rows
    command = [FAFTRACK, "track", "-", *keyed[1:], "--format=jsonl"]
    piped = subprocess.run(command, input=video.read_bytes(), capture_output=True, check=True)
    assert [json.loads(line) for line in piped.stdout.splitlines()] == rows


def test_a_cut_is_bridged_from_both_sides_and_named(clip, tmp_path):
    """The picture is mirrored from frame 6 on, so neither key's track reaches the other key."""
    truth = truth_of(clip)
    for frame in range(6, FRAMES):
        path = str(clip / f"img/{frame + 1}.jpg")
        cv2.imwrite(path, cv2.imread(path)[::-1, ::-1])
        truth[frame, :2] = (640, 360) - truth[frame, :2] - truth[frame, 2:]
    keys = write_keys(tmp_path / "keys.csv", {(f, 0): [*truth[f]] for f in (0, FRAMES - 1)})
    result = run(FAFTRACK, "track", clip, LIGHT, "--keys", keys, "--format=jsonl")
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert overlaps(np.array([row["box"] for row in rows]), truth).min() > 0.5
    doubted = [row["frame"] for row in rows if row["status"] != "tracked"]
    assert {5, 6} & set(doubted)
    assert f"target 0: frames {doubted[0]}" in result.stderr


def test_every_kind_of_key_file_gives_the_same(keyed, tmp_path):
    expected = track(*keyed, "--format=csv")
    track(*keyed, "--out", tmp_path / "out.xml")
    assert track(*with_keys(keyed, tmp_path / "out.xml"), "--format=csv") == expected
    track(*keyed, "--format=coco", "--out", tmp_path / "coco")
    coco = tmp_path / "coco/annotations/instances_train.json"
    assert by_place(rows_of(*with_keys(keyed, coco))).keys() == PRESENT
    mot = "".join(
        ",".join(map(str, (frame + 1, target + 1, *(box or [0] * 4), 1, -1, -1, "-1\n")))
        for (frame, target), box in KEYS.items()
    )
    named = (f"--label={CAT}", f"--label={DOG}", "--format=csv")
    assert track(*with_keys(keyed, tmp_path / "mot.txt", mot), *named) == expected
    excel = "\ufeffTarget;Frame;X;Y;W;H\r\n" + "".join(
        ";".join(map(str, (target, frame, *(box or [""] * 4)))).replace(".", ",") + "\r\n"
        for (frame, target), box in reversed(KEYS.items())
    )
    assert track(*with_keys(keyed, tmp_path / "excel.csv", excel), *named) == expected


@pytest.mark.parametrize(
    "image",
    [
        lambda f: {"file_name": f"frame_{f:06}.PNG"},
        lambda f: {"file_name": f"img\\{f + 1}.jpg"},
        lambda f: {"file_name": f"x{f + 1:04}.jpg"},
        lambda f: {"frame_index": f},
        lambda f: {"frame_id": f},
        lambda f: {"frame_id": f + 1, "prev_image_id": f - 1},
    ],
)
def test_coco_keys_as_cvat_and_others_write_them(keyed, tmp_path, image):
    annotations = [
        {"image_id": frame + 1, "category_id": target + 1}
        | {"bbox": KEYS.get((frame, target), [1, 1, 9, 9])}
        | {"attributes": {"track_id": target, "keyframe": (frame, target) in KEYS}}
        for frame, target in PRESENT
    ]
    coco = {
        "categories": [{"id": target + 1, "name": name} for target, name in LABELS.items()],
        "images": [{"id": frame + 1} | image(frame) for frame in range(FRAMES)],
        "annotations": annotations,
    }
    from_coco = with_keys(keyed, tmp_path / "coco.json", json.dumps(coco, indent=1))
    assert rows_of(*from_coco) == rows_of(*keyed)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER, "no key with a box"),
        (HEADER + "12,0,1,2,30,40\n", "key on frame 12, but the input has 12 frames"),
        (HEADER + "0,0,1,2,30,40\n9,0,700,2,30,40\n", "target 0 on frame 9"),
        (HEADER + "0,cat,1,2,30,40\n", "not a number"),
        (HEADER + "0,0,1,2,30,40\n0,0,5,2,30,40\n", "several boxes"),
        (HEADER + "0,0,0.1,0.2,0.3,0.4\n", "pixels"),
        ("1,2,30,40\n", "no frame numbers"),
        ('{"images":[{"id":1,"frame_id":0}],"annotations":[{"image_id":1}]}', "no track_id"),
        (
            '{"images":[{"id":1,"file_name":"a7.jpg"}],"annotations":[{"image_id":1}]}',
            "which frame",
        ),
        (
            '{"images":[{"id":1,"file_name":"frame_000001.jpg"},'
            '{"id":2,"file_name":"frame_000002.jpg"}],"annotations":[{"image_id":1}]}',
            "which frame",
        ),
        ('{"annotations":[{"image_id":1', "not whole COCO"),
    ],
)
def test_bad_keys_are_refused_with_the_cause(keyed, tmp_path, text, cause):
    out = tmp_path / "out.csv"
    assert cause in refusal(FAFTRACK, "track", *with_keys(keyed, keyed[-1], text), "--out", out)
    assert not [*tmp_path.glob("out*")]


def test_no_output_replaces_the_keys_and_a_short_video_is_noticed(keyed, tmp_path):
    assert "overwrite" in refusal(FAFTRACK, "track", *keyed, "--out", keyed[-1])
    video = encode(keyed[0], tmp_path / "clip.mp4")
    for late in ((12, 0), (12, 1)):
        write_keys(keyed[-1], {(0, 0): KEYS[0, 0], late: KEYS[0, 0]})
        assert "key on frame 12" in refusal(FAFTRACK, "track", video, *keyed[1:])


READERS = """import json, sys, datumaro, supervision
from pathlib import Path
from pycocotools.coco import COCO
folder, read = Path(sys.argv[1]), {}
for kind, path in (("coco", "coco"), ("yolo", "yolo"), ("cvat", "cvat.xml")):
    data = datumaro.Dataset.import_from(str(folder / path), kind)
    names = data.categories()[datumaro.AnnotationType.label]
    read["datumaro " + kind] = [
        [int(item.id[6:]), names[box.label].name, *box.get_bbox()]
        for item in data for box in item.annotations
        if not box.attributes.get("outside") and (kind == "cvat" or item.media.data.any())]
read["keys"] = [
    [int(item.id[6:]), box.attributes["track_id"]]
    for item in data for box in item.annotations if box.attributes["key"]]
coco = COCO(folder / "coco/annotations/instances_train.json")
read["pycocotools"] = [
    [coco.imgs[box["image_id"]]["frame_index"], coco.cats[box["category_id"]]["name"], *box["bbox"]]
    for box in coco.anns.values()]
parts = ("images/train", "labels/train", "data.yaml")
data = supervision.DetectionDataset.from_yolo(*(str(folder / "yolo" / part) for part in parts))
read["supervision"] = [
    [int(path[-10:-4]), data.classes[name], x, y, right - x, bottom - y]
    for path, _, boxes in data
    for (x, y, right, bottom), name in zip(boxes.xyxy.tolist(), boxes.class_id)]
print(json.dumps(read))"""


def test_public_readers_load_the_exports(keyed, tmp_path):
    cv2.imwrite(str(keyed[0] / "img/10.jpg"), np.zeros((360, 640), np.uint8))
    rows = [row for row in rows_of(*keyed) if row["status"] != "lost"]
    assert 9 not in {row["frame"] for row in rows}
    for name, out in (("yolo", "yolo"), ("coco", "coco/"), ("cvat", "cvat.xml")):
        track(*keyed, f"--format={name}", "--out", f"{tmp_path}/{out}")
    images = {int(path.stem[6:]) for path in (tmp_path / "yolo/images/train").iterdir()}
    assert images == {row["frame"] for row in rows}
    read = json.loads(run(TOOLKITS / "bin/python", "-c", READERS, tmp_path).stdout.splitlines()[-1])
    assert {*map(tuple, read.pop("keys"))} == set(KEYS)
    for reader, boxes in read.items():
        expected = sorted([row["frame"], row["label"], *row["box"]] for row in rows)
        for box in expected if reader != "datumaro cvat" else ():
            box[4] = min(box[4], 640 - box[2])
        assert [box[:2] for box in sorted(boxes)] == [box[:2] for box in expected], reader
        assert np.allclose([b[2:] for b in sorted(boxes)], [b[2:] for b in expected], atol=0.02)


def test_a_videos_frames_come_out_as_they_went_in(keyed, tmp_path):
    """Those between two keys have waited on disk."""
    video = encode(keyed[0], tmp_path / "clip.mp4")
    track(video, *keyed[1:], "--format=yolo", "--out", tmp_path / "data")
    for frame in (0, 3, 10):
        written = cv2.imread(str(tmp_path / f"data/images/train/frame_{frame:06}.jpg"))
        sources = (cv2.imread(str(keyed[0] / f"img/{f + 1}.jpg")) for f in range(FRAMES))
        errors = [cv2.absdiff(written, source).mean() for source in sources]
        assert np.argmin(errors) == frame
        assert errors[frame] < 4


def test_a_data_set_replaces_only_an_earlier_one(keyed, tmp_path):
    out = tmp_path / "data"
    command = (FAFTRACK, "track", *keyed, "--format=yolo", "--out", out)
    run(*command, "--last=3")
    track(keyed[0], LIGHT, "--format=coco", "--out", out, "--last=0")
    names = sorted(path.name for path in out.rglob("*.*"))
    assert names == [".faftrack-receipt", "frame_000000.jpg", "instances_train.json"]
    assert "lies in" in refusal(*command, "--render", out / "seen.mp4")
    assert "lies in" in refusal(*command[:2], out / "images/train", *command[3:])
    (out / "images/notes.txt").touch()
    assert "notes.txt" in refusal(*command)
    (out / "images/notes.txt").unlink()
    (out / "annotations/instances_train.json").write_text("{}")
    assert "instances_train.json was edited" in refusal(*command)
    (out / ".faftrack-receipt").unlink()
    assert "did not write" in refusal(*command)
    assert "writes a folder" in refusal(*command[:-2])
    assert not [*tmp_path.rglob("*.partial")]


def test_only_an_unedited_export_of_the_same_input_is_replaced(clip, tmp_path):
    video, out = encode(clip, tmp_path / "a.mp4"), tmp_path / "data"
    flags = LIGHT, "--box=9,9,50,50", "--last=1", "--format=yolo", "--out", out
    track(video, *flags)
    video = video.rename(tmp_path / "moved.mp4")
    for other in (clip, encode(clip, tmp_path / "a.mp4", "-vf", "negate")):
        assert "another input" in refusal(FAFTRACK, "track", other, *flags)
    for name in ("data.yaml", "labels/train/frame_000001.txt", "images/train/frame_000000.jpg"):
        written = (out / name).read_bytes()
        (out / name).unlink()
        assert f"{name} was deleted" in refusal(FAFTRACK, "track", video, *flags)
        (out / name).write_bytes(written[::-1])
        assert f"{name} was edited" in refusal(FAFTRACK, "track", video, *flags)
        assert (out / name).read_bytes() == written[::-1]
        (out / name).write_bytes(written)
    track(video, *flags)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.mp4.keys.csv", b"1,1,10,10,24,24,1,-1,-1,-1\n"),
        ("mine.csv", f"# checked\n{HEADER}0,0,10,10,24,24,\u00e9\n".encode("utf-16")),
        ("cvat.xml", b"<annotations><meta><dumped>2025</dumped></meta></annotations>"),
        ("coco.txt", b'{"images": [], "annotations": []}'),
    ],
    ids=["by name", "table", "cvat", "coco"],
)
def test_no_result_replaces_a_key_file(clip, tmp_path, name, content):
    out = tmp_path / name
    out.write_bytes(content)
    assert "ground truth" in refusal(FAFTRACK, "track", clip, LIGHT, "--out", out)
    assert out.read_bytes() == content


def test_a_track_that_was_drawn_in_cvat_has_its_keyframes(keyed, tmp_path):
    drawn = [(1, True, 40), (2, False, 300), (3, True, 44)]
    boxes = "".join(
        f'<box frame="{frame}" xtl="{x}" ytl="40" xbr="{x + 20}" ybr="60" keyframe="{key:d}">'
        '<attribute name="key">false</attribute></box>'
        for frame, key, x in drawn
    )
    xml = track(*keyed, "--format=cvat").replace(
        "</annotations>", f'<track id="5" label="new">{boxes}</track></annotations>'
    )
    coco = {
        "images": [{"id": frame, "frame_index": frame} for frame, _, _ in drawn],
        "annotations": [
            {"image_id": frame, "category_id": 1, "bbox": [x, 40, 20, 20]}
            | {"attributes": {"track_id": 5, "key": False, "keyframe": key}}
            for frame, key, x in drawn
        ],
    }
    for name, text in (("new.xml", xml), ("new.json", json.dumps(coco))):
        rows = by_place(rows_of(*with_keys(keyed, tmp_path / name, text), "--last=3"))
        assert [rows[frame, 5]["box"][0] == x for frame, _, x in drawn] == [True, False, True]


def test_a_failed_run_leaves_the_earlier_data_set_and_a_readable_draft(keyed, tmp_path):
    out = tmp_path / "data"
    command = (FAFTRACK, "track", keyed[0], LIGHT, "--format=coco", "--out", out)
    run(*command, "--last=0")
    (keyed[0] / "img/4.jpg").write_bytes(b"damaged")
    assert "data.partial" in refusal(*command)
    for folder, frames in ((out, 1), (out / "data.partial", 3)):
        coco = json.loads((folder / "annotations/instances_train.json").read_text())
        assert len(coco["images"]) == len([*folder.glob("images/train/*")]) == frames
    run(*command, "--last=1")
    assert sorted(path.name for path in out.iterdir()) == [
        ".faftrack-receipt",
        "annotations",
        "images",
    ]


def pictures(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_render_draws_what_track_drew(keyed, tmp_path):
    for name in ("out.csv", "out.jsonl"):
        track(*keyed, "--out", tmp_path / name, "--render", tmp_path / "tracked")
        run(FAFTRACK, "render", keyed[0], tmp_path / name, "--render", tmp_path / name[4:])
        assert pictures(tmp_path / name[4:]) == pictures(tmp_path / "tracked")
    # Plain rows have no frame numbers.
    track(*keyed, "--first=10", "--out", tmp_path / "out.txt")
    command = (FAFTRACK, "render", keyed[0], tmp_path / "out.txt", "--render", tmp_path / "plain")
    assert "2 rows for 12 frames" in refusal(*command)
    run(*command, "--first=10")
    _, green, red = cv2.imread(str(tmp_path / "plain/preview_000010.jpg"))[179, 120:190].mean(0)
    assert green - red > 40
