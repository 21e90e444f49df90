"""Readers for labelled photos."""

import json
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

from faftrack.train.tracks import (
    Points,
    Sighting,
    Track,
    box_outline,
    hull,
    read_image,
    read_rows,
    reading,
    regions,
    usable,
)


def _photos(folder: Path) -> list[Path]:
    photos = (p for p in folder.rglob("*") if p.suffix.lower() in (".jpg", ".jpeg", ".png"))
    return sorted(path for path in photos if not path.name.startswith("."))


def _still(image: Path, outline: Points, kind: object, mask: Path | None = None) -> list[Track]:
    """Empty if the object is too small or too thin."""
    track = Track(image.stem, [Sighting(image, outline, mask)], str(kind))
    return [track] if usable(outline) else []


def read_masks(images: Path, labels: Path) -> Iterator[Track]:
    """Photos with a binary mask each, as in DUTS and ECSSD. Each region is an object."""
    for image in _photos(images):
        mask = labels / image.relative_to(images).with_suffix(".png")
        covered = read_image(mask, cv2.IMREAD_GRAYSCALE) >= 128
        for region in regions(covered):
            yield from _still(image, hull(region), "", mask)


def _voc_outline(node: ElementTree.Element) -> Points:
    if node.find("bndbox") is None:
        raise ValueError("an object has no bndbox")
    x1, y1, x2, y2 = (
        float(node.findtext(f"bndbox/{edge}", "")) for edge in ("xmin", "ymin", "xmax", "ymax")
    )
    return box_outline(x1 - 1, y1 - 1, x2, y2)


def _read_voc(images: Path, labels: Path, query: str) -> Iterator[Track]:
    for label in sorted(labels.glob("[!.]*.xml")):
        with reading(label):
            image = images / f"{label.stem}.jpg"
            for node in ElementTree.parse(label).findall(query):
                if node.findtext("difficult") != "1":
                    yield from _still(image, _voc_outline(node), node.findtext("name"))


def read_voc(images: Path, labels: Path) -> Iterator[Track]:
    return _read_voc(images, labels, "object")


def read_voc_heads(images: Path, labels: Path) -> Iterator[Track]:
    """The heads that VOC's person layout task labels."""
    return _read_voc(images, labels, "object/part[name='head']")


def read_yolo(images: Path, labels: Path) -> Iterator[Track]:
    """Rows of class, centre and size, as shares of the image's size."""
    for image in _photos(images):
        label = labels / image.relative_to(images).with_suffix(".txt")
        if not label.exists():
            continue
        size = np.array(read_image(image, cv2.IMREAD_GRAYSCALE).shape[::-1])
        with reading(label):
            rows = [np.array(row.split(), float) for row in read_rows(label)]
            if any(len(row) != 5 for row in rows):
                raise ValueError("each row must be five numbers: class, centre and size")
        for row in rows:
            centre, half = size * row[1:3], size * row[3:] / 2
            yield from _still(image, box_outline(*(centre - half), *(centre + half)), row[0])


def read_coco(images: Path, labels: Path) -> Iterator[Track]:
    """`labels` is the JSON file of instances. Crowds are left out."""
    with reading(labels):
        yield from _coco_instances(images, labels)


def _coco_instances(images: Path, labels: Path) -> Iterator[Track]:
    content = json.loads(labels.read_bytes())
    paths = {image["id"]: images / image["file_name"] for image in content["images"]}
    for instance in content["annotations"]:
        if instance.get("iscrowd"):
            continue
        x, y, w, h = instance["bbox"]
        outline = box_outline(x, y, x + w, y + h)
        if (polygons := instance.get("segmentation")) and isinstance(polygons, list):
            outline = hull(np.concatenate(polygons).astype(np.float32).reshape(-1, 2))
        yield from _still(paths[instance["image_id"]], outline, instance.get("category_id"))
