"""Each layout's reader, on a folder that holds one object at (10, 20) to (50, 60)."""

import json

import cv2
import numpy as np
import pytest

from faftrack.train.batches import READERS

MASK = np.zeros((100, 200), np.uint8)
MASK[20:60, 10:50] = 255
TWO_OBJECTS = np.stack([MASK // 2, np.roll(MASK, 100, 1) // 2, 0 * MASK], 2)
BOX = [10, 20, 50, 60]
# A mask's outline runs through the centres of its edge pixels.
MASKED = [10.5, 20.5, 49.5, 59.5]


def bndbox(*edges):
    pairs = zip(("xmin", "ymin", "xmax", "ymax"), edges, strict=True)
    return "<bndbox>" + "".join(f"<{name}>{edge}</{name}>" for name, edge in pairs) + "</bndbox>"


VOC = f"""<annotation>
<object><part><name>head</name>{bndbox(11, 21, 30, 40)}</part>{bndbox(11, 21, 50, 60)}</object>
<object><difficult>1</difficult>{bndbox(1, 1, 90, 90)}</object></annotation>"""
COCO = {
    "images": [{"id": 7, "file_name": "a.jpg"}],
    "annotations": [
        {"image_id": 7, "bbox": [10, 20, 40, 40], "segmentation": []},
        {"image_id": 7, "bbox": [10, 20, 40, 40], "segmentation": [[10, 20, 50, 30, 20, 60]]},
        {"image_id": 7, "bbox": [0, 0, 90, 90], "iscrowd": 1},
    ],
}
# The second person is hidden behind the first.
MOT = "".join(f"{f},1,11,21,40,40,1,1\n{f},2,11,15,40,40,1,1\n" for f in range(1, 11))

# The files, the first track's first image, and each track's first box.
LAYOUTS = {
    "masks": ({"i/a.JPG": MASK, "i/._a.JPG": "", "l/a.png": MASK}, "a.JPG", [MASKED]),
    "voc": ({"l/a.xml": VOC}, "a.jpg", [BOX]),
    "voc_heads": ({"l/a.xml": VOC}, "a.jpg", [[10, 20, 30, 40]]),
    "coco": ({"l": json.dumps(COCO)}, "a.jpg", [BOX, BOX]),
    "yolo": ({"i/a.jpg": MASK, "l/a.txt": "0 0.15 0.4 0.2 0.4\n"}, "a.jpg", [BOX]),
    "davis": (
        {"i/c/0.jpg": MASK, "l/c/0.png": TWO_OBJECTS},
        "c/0.jpg",
        [[110.5, 20.5, 149.5, 59.5], MASKED],
    ),
    "mot": (
        {"l/c/gt/gt.txt": MOT} | {f"i/c/img1/{f:06d}.jpg": MASK for f in range(1, 11)},
        "c/img1/000001.jpg",
        [BOX],
    ),
}


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            (folder / name).write_text(content)
        else:
            cv2.imwrite(str(folder / name), content)


@pytest.mark.parametrize(
    "layout", sorted(READERS.keys() - {"clips", "got10k", "lasot", "trackingnet"})
)
def test_the_reader_finds_its_boxes(tmp_path, layout):
    files, first_image, boxes = LAYOUTS[layout]
    write_files(tmp_path, files)
    firsts = [track.sightings[0] for track in READERS[layout](tmp_path / "i", tmp_path / "l")]
    assert [[*first.outline.min(0), *first.outline.max(0)] for first in firsts] == boxes
    assert firsts[0].image == tmp_path / "i" / first_image


@pytest.mark.parametrize(
    ("layout", "name", "content", "cause"),
    [
        ("yolo", "l/a.txt", "0 .5 .5 .2 .2 .9\n" * 5, "a.txt: each row must be five"),
        ("voc", "l/a.xml", VOC[:50], "a.xml: "),
        ("voc", "l/a.xml", "<a><object/></a>", "a.xml: an object has no bndbox"),
        ("coco", "l", '{"images": []}', "l: the entry 'annotations' is missing"),
    ],
)
def test_bad_labels_are_named(tmp_path, layout, name, content, cause):
    write_files(tmp_path, {"i/a.jpg": MASK, name: content})
    with pytest.raises(ValueError, match=cause):
        [*READERS[layout](tmp_path / "i", tmp_path / "l")]
