"""Training on photos that the test paints, and the way from its checkpoint to a track."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from support import CONVERT, FAFTRACK, excerpt, parse_boxes, random_net, refusal, run

from faftrack.nets.architecture import ATOM
from faftrack.nets.iou_net import Levels
from faftrack.train import datasets
from faftrack.train.batches import Batches
from faftrack.train.proposals import fuse_samples, overlap
from faftrack.train.recipe import read_recipe
from faftrack.train.run import Run

RECIPE = """
teacher = "{folder}/teacher.safetensors"
steps = 24
decay_steps = 1
warmup_steps = 2
batch_norm_steps = 20
crop_sides = [96]
batch_pixels = 73728
bfloat16 = false
sources = [{{ layout = "masks", share = 1, images = "photos", labels = "masks" }}]
[architecture]
reference8 = 16
reference16 = 16
test8 = 16
test16 = 16
hidden = 32
"""
OURS_TO_TIMM = {
    "stem.paths.hh": "conv1",
    "stem.norm_high": "bn1",
    "shortcut.paths.hh": "downsample.0",
    "shortcut.norm_high": "downsample.1",
    "conv1.norm_high": "bn1",
    "conv2.norm_high": "bn2",
    ".paths.hh": "",
}


def timm_name(name):
    for ours, theirs in OURS_TO_TIMM.items():
        name = name.replace(ours, theirs)
    return name


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A white ellipse on each black photo, a random teacher, and a recipe."""
    folder = tmp_path_factory.mktemp("data")
    rng = np.random.default_rng(0)
    for name in ("photos", "masks"):
        (folder / name).mkdir()
    for number in range(40):
        mask = np.zeros((400, 400), np.uint8)
        cv2.ellipse(mask, ((200, 200), rng.uniform(40, 90, 2).tolist(), 9.0 * number), 255, -1)
        cv2.imwrite(str(folder / f"photos/{number}.jpg"), mask)
        cv2.imwrite(str(folder / f"masks/{number}.png"), mask)
    teacher = random_net(ATOM).backbone.state_dict()
    save_file({timm_name(k): v for k, v in teacher.items()}, folder / "teacher.safetensors")
    (folder / "recipe.toml").write_text(RECIPE.format(folder=folder))
    return folder


@pytest.fixture(scope="module")
def trained(data):
    run(Path(sys.executable).with_name("faftrack-train"), data / "recipe.toml", data, data / "run")
    return data / "run"


def test_the_losses_fall_and_a_resumed_run_equals_an_unbroken_one(data, trained, tmp_path):
    recipe = read_recipe(data / "recipe.toml")
    for steps in (3, 21, recipe.steps):
        Run(replace(recipe, steps=steps), data, tmp_path, torch.device("cpu")).train()
    log = [json.loads(line) for line in (tmp_path / "log.jsonl").read_text().splitlines()]
    early, late, _ = (row for row in log if row["part"] == "train")
    assert late["distil16"] < early["distil16"]
    assert late["iou"] < early["iou"]
    resumed, unbroken = (torch.load(f / "checkpoint.pt", "cpu")["net"] for f in (tmp_path, trained))
    if not torch.cuda.is_available():  # Otherwise the unbroken run was on the GPU.
        torch.testing.assert_close(resumed, unbroken, rtol=0, atol=0)


def test_the_checkpoint_converts_and_tracks(trained, rendered, tmp_path):
    run(CONVERT, trained / "checkpoint.pt", tmp_path / "new/model.safetensors")
    clip = excerpt(rendered, tmp_path, 5)
    result = run(FAFTRACK, "track", clip, "--model", tmp_path / "new/model.safetensors")
    assert np.isfinite(parse_boxes(result.stdout)).sum() == 20
    assert result.stdout != run(FAFTRACK, "track", clip).stdout


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda c: c["net"].pop("iou.predictor.bias"), "'iou.predictor.bias' is missing"),
        (lambda c: c["net"]["iou.template8"].fill_(np.nan), "'iou.template8' holds NaN"),
        (lambda c: c["architecture"].update(hidden=64), "has shape [32, 400], not [64, 400]"),
        (lambda c: c.pop("architecture"), "not a checkpoint that faftrack-train wrote"),
        (lambda c: c.update(code=Path("anything")), "plain tensors"),
    ],
)
def test_a_bad_checkpoint_is_named_and_leaves_no_output(trained, tmp_path, change, cause):
    content = torch.load(trained / "checkpoint.pt", "cpu")
    change(content)
    torch.save(content, tmp_path / "bad.pt")
    assert cause in refusal(CONVERT, tmp_path / "bad.pt", tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["bad.pt"]


def test_boxes_stay_on_their_objects_through_augmentation(data):
    batches = Batches(replace(read_recipe(data / "recipe.toml"), crop_sides=[160]), data)
    ious = []
    for number in range(20):
        for pixels, box in zip(*batches.draw(number), strict=True):
            x, y, w, h = cv2.boundingRect((pixels[..., 1] > 100).byte().numpy())
            ious.append(overlap(torch.tensor([x - 0.5, y - 0.5, w, h]), box))
    # Half the views are occluded, pasted, loosely boxed or of a part, on purpose.
    assert np.percentile(ious, 70) > 0.92


def test_fusion_blends_a_positive_with_a_negative():
    ious = torch.tensor([[0.9, 0.5, 0.1]])
    features = torch.eye(3)[None, :, None, None]
    torch.manual_seed(0)
    pooled, targets = fuse_samples(Levels(features, features), ious, 500, 1.0)
    shares = pooled.at8[0, 3:, 0, 0]
    assert shares[:, 1].max() == 0
    torch.testing.assert_close(shares.sum(1), torch.ones(500))
    torch.testing.assert_close(targets[0, 3:], shares @ ious[0])
    assert shares[:, 0].var().item() == pytest.approx(1 / 12, rel=0.15)


def corners_of(tracks):
    outlines = [track.sightings[0].outline for track in tracks]
    return [[*outline.min(0), *outline.max(0)] for outline in outlines]


def test_each_layout_gives_its_boxes(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content) if isinstance(content, str) else cv2.imwrite(str(path), content)

    def bndbox(*edges):
        names = ("xmin", "ymin", "xmax", "ymax")
        return f"<bndbox>{''.join(f'<{n}>{e}</{n}>' for n, e in zip(names, edges, strict=True))}</bndbox>"

    mask = np.zeros((100, 200), np.uint8)
    mask[20:60, 10:50] = 255
    write("images/a.jpg", mask)
    write("labels/a.txt", "0 0.15 0.4 0.2 0.4\n")
    head = f"<part><name>head</name>{bndbox(11, 21, 30, 40)}</part>"
    hard = f"<object><difficult>1</difficult>{bndbox(1, 1, 90, 90)}</object>"
    write("labels/a.xml", f"<a><object>{head}{bndbox(11, 21, 50, 60)}</object>{hard}</a>")
    write("images/davis/0.jpg", mask)
    write("labels/davis/0.png", mask)
    for frame in range(1, 11):
        write(f"mot/clip/img1/{frame:06d}.jpg", mask)
    # The second person is hidden behind the first.
    rows = [f"{f},1,11,21,40,40,1,1\n{f},2,11,15,40,40,1,1\n" for f in range(1, 11)]
    write("mot/clip/gt/gt.txt", "".join(rows))

    folders = (tmp_path / "images", tmp_path / "labels")
    assert corners_of(datasets.read_voc(*folders)) == [[10, 20, 50, 60]]
    assert corners_of(datasets.read_voc_heads(*folders)) == [[10, 20, 30, 40]]
    assert corners_of(datasets.read_yolo(*folders)) == [[10, 20, 50, 60]]
    assert corners_of(datasets.read_davis(*folders)) == [[10.5, 20.5, 49.5, 59.5]]
    assert corners_of(datasets.read_mot(tmp_path / "mot", tmp_path / "mot")) == [[10, 20, 50, 60]]
