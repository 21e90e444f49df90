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
from torch.nn import functional

from faftrack.convert.reader import read_weights
from faftrack.convert.verify import verify
from faftrack.nets.iou_net import Levels
from faftrack.train.batches import READERS, Batches
from faftrack.train.optimiser import learning_rate
from faftrack.train.proposals import fuse_samples, overlap
from faftrack.train.recipe import read_recipe
from faftrack.train.run import Run
from foreign_layouts import resnet_state
from support import CONVERT, FAFTRACK, ROOT, excerpt, parse_boxes, run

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
    save_file(resnet_state(), folder / "teacher.safetensors")
    (folder / "recipe.toml").write_text(RECIPE.format(folder=folder))
    return folder


@pytest.fixture(scope="module")
def trained(data):
    run(
        Path(sys.executable).with_name("faftrack-train"),
        data / "recipe.toml",
        data,
        data / "run",
        "--device=cpu",
    )
    return data / "run"


@pytest.fixture
def short_validation(monkeypatch):
    monkeypatch.setattr("faftrack.train.run.VALIDATION_BATCHES", 1)


@pytest.mark.usefixtures("short_validation")
def test_the_losses_fall_and_a_resumed_run_equals_an_unbroken_one(data, trained, tmp_path):
    recipe = read_recipe(data / "recipe.toml")
    for steps in (3, recipe.batch_norm_steps, recipe.steps):
        Run(replace(recipe, steps=steps), data, tmp_path, torch.device("cpu")).train()
    log = [json.loads(line) for line in (tmp_path / "log.jsonl").read_text().splitlines()]
    early, late, _ = (row for row in log if row["part"] == "train")
    assert late["distil16"] < early["distil16"]
    assert late["iou"] < early["iou"]
    resumed, unbroken = (torch.load(f / "checkpoint.pt", "cpu")["net"] for f in (tmp_path, trained))
    torch.testing.assert_close(resumed, unbroken, rtol=0, atol=0)


def test_the_checkpoint_converts_and_tracks(trained, rendered, tmp_path):
    run(CONVERT, trained / "checkpoint.pt", tmp_path / "new/model.safetensors")
    clip = excerpt(rendered, tmp_path, 5)
    result = run(FAFTRACK, "track", clip, "--model", tmp_path / "new/model.safetensors")
    assert np.isfinite(parse_boxes(result.stdout)).sum() == 20
    assert result.stdout != run(FAFTRACK, "track", clip).stdout


def test_histogram_training_lowers_its_loss_and_the_result_tracks(data, rendered, tmp_path):
    small = {"sources": read_recipe(data / "recipe.toml").sources, "bfloat16": False}
    recipe = read_recipe(ROOT / "tools/recipes/histogram.toml")
    recipe = replace(recipe, batch_pixels=1, warmup_steps=2, decay_steps=1, **small)
    losses = []
    for steps in (1, 20):
        training = Run(replace(recipe, steps=steps), data, tmp_path, torch.device("cpu"))
        training.train()
        losses.append(json.loads((tmp_path / "log.jsonl").read_text().splitlines()[-1])["logistic"])
    assert losses[1] < losses[0]
    run(CONVERT, tmp_path / "checkpoint.pt", tmp_path / "model")
    result = run(FAFTRACK, "track", excerpt(rendered, tmp_path, 5), "--model", tmp_path / "model")
    assert np.isfinite(parse_boxes(result.stdout)).sum() == 20


def test_boxes_stay_on_their_objects_through_augmentation(data):
    batches = Batches(replace(read_recipe(data / "recipe.toml"), crop_sides=[160]), data)
    ious = []
    for number in range(20):
        for pixels, box in zip(*batches.draw(number)[:2], strict=True):
            x, y, w, h = cv2.boundingRect((pixels[..., 1] > 100).byte().numpy())
            ious.append(overlap(torch.tensor([x - 0.5, y - 0.5, w, h]), box))
    # Most views have a neighbour, an occluder, another ground or a loose box, on purpose.
    assert np.percentile(ious, 88) > 0.92


def test_a_views_cells_read_the_teachers_picture_where_it_shows_the_same(data):
    batches = Batches(replace(read_recipe(data / "recipe.toml"), crop_sides=[160], views=3), data)
    agreements = []
    for number in range(12):
        batch = batches.draw(number)
        pictures = batch.teacher_pixels.repeat_interleave(3, 0)[:, None, ..., 1].float()
        grids = batch.teacher_grids
        taught = functional.grid_sample(pictures, grids.nan_to_num(), align_corners=False)[:, 0]
        cells = batch.pixels[:, 8:160:16, 8:160:16, 1].float()
        for wanted, shown, known in zip(taught, cells, grids[..., 0].isfinite(), strict=True):
            if known.sum() > 20 and wanted[known].std() > 30:
                # Some cameras give a negative.
                agreements.append(abs(np.corrcoef(wanted[known], shown[known])[0, 1]))
    assert len(agreements) > 20
    assert np.median(agreements) > 0.93


def test_lookalikes_are_drawn_in_twos_and_neighbours_stand_beside_the_target(data):
    batches = Batches(replace(read_recipe(data / "recipe.toml"), batch_pixels=900_000), data)
    batch = batches.draw(0)
    objects = batch.objects.repeat_interleave(batch.views)
    assert (objects[batch.other_views()[:, 0]] == objects).all()
    assert (objects[batch.strangers()] != objects).all()
    pasted = batch.neighbours[:, 2] > 0
    assert 0.15 < pasted.float().mean() < 0.5
    assert overlap(batch.neighbours, batch.boxes)[pasted].max() < 0.4


def random_dino(channels=64):
    torch.manual_seed(0)
    shapes = {"embeddings.patch_embeddings.projection": (channels, 3, 14, 14)}
    tensors = {"embeddings.cls_token": torch.zeros(1, 1, channels)}
    tensors["embeddings.position_embeddings"] = torch.zeros(1, 17, channels)
    square = ["attention.attention." + name for name in ("query", "key", "value")]
    for prefix in (f"encoder.layer.{block}." for block in range(9)):
        for name in (*square, "attention.output.dense", "mlp.fc1", "mlp.fc2"):
            shapes[prefix + name] = (channels, channels)
        shapes |= {f"{prefix}norm{i}": (channels,) for i in (1, 2)}
        tensors |= {f"{prefix}layer_scale{i}.lambda1": torch.full([channels], 0.1) for i in (1, 2)}
    for name, shape in shapes.items():
        tensors |= {f"{name}.weight": torch.randn(shape) / 8, f"{name}.bias": torch.zeros(shape[0])}
    return tensors


def test_a_narrower_network_with_a_neck_and_an_embedding_learns_from_dino(data, trained, tmp_path):
    save_file(random_dino(), tmp_path / "dino.safetensors")
    recipe = read_recipe(data / "recipe.toml")
    shape = replace(recipe.architecture, stem=16, blocks=(1, 2, 2), neck=64, identity=128)
    recipe = replace(
        recipe,
        architecture=shape,
        teacher=str(tmp_path / "dino.safetensors"),
        start_from=str(trained / "checkpoint.pt"),
        front_steps=8,
        classifier_loss=True,
        batch_norm_steps=0,
        views=3,
    )
    for steps in (1, 16):
        Run(replace(recipe, steps=steps), data, tmp_path, torch.device("cpu")).train()
    log = [json.loads(line) for line in (tmp_path / "log.jsonl").read_text().splitlines()]
    early, late = (row for row in log if row["part"] == "held_back")
    for loss in ("distil16", "classifier", "identity"):
        assert late[loss] < early[loss], loss
    with pytest.raises(ValueError, match="a DINOv2 teacher needs start_from"):
        Run(replace(recipe, start_from=""), data, tmp_path / "other", torch.device("cpu"))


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


@pytest.mark.usefixtures("short_validation")
def test_training_goes_on_from_the_shipped_weights(data, tmp_path):
    """One tiny step must leave the shipped network as it was."""
    shipped = ROOT / "weights/faf.safetensors"
    changes = {
        "architecture": read_weights(shipped).net.architecture,
        "start_from": str(shipped),
        "learning_rate": 1e-9,
        "batch_norm_steps": 0,
    }
    recipe = replace(read_recipe(data / "recipe.toml"), steps=1, **changes)
    Run(recipe, data, tmp_path, torch.device("cpu")).train()
    assert verify(read_weights(tmp_path / "checkpoint.pt"), shipped.read_bytes()) < 5e-3
    assert (tmp_path / "curves.png").stat().st_size > 0


@pytest.mark.usefixtures("short_validation")
def test_the_papers_recipe_trains_the_predictor_alone(data, tmp_path):
    small = read_recipe(data / "recipe.toml")
    sizes = {"sources": small.sources, "crop_sides": [96], "batch_pixels": 1, "bfloat16": False}
    recipe = replace(read_recipe(ROOT / "tools/recipes/paper.toml"), steps=2, **sizes)
    Run(recipe, data, tmp_path, torch.device("cpu")).train(workers=1)
    image = torch.randn(1, 3, 96, 96)
    before, after = (read_weights(p) for p in (Path(recipe.start_from), tmp_path / "checkpoint.pt"))
    torch.testing.assert_close(after.backbone(image), before.backbone(image), rtol=0, atol=1e-4)
    assert after.net.architecture.test8 == 256
    rates = [learning_rate(replace(recipe, steps=40000), step) for step in (0, 14999, 15000, 39999)]
    assert rates == pytest.approx([1e-3, 1e-3, 2e-4, 4e-5])


@pytest.mark.parametrize("path", sorted((ROOT / "tools/recipes").rglob("*.toml")), ids=str)
def test_each_recipe_names_known_layouts_and_files(path):
    recipe = read_recipe(path)
    assert {source.layout for source in recipe.sources} <= set(READERS)
    assert not recipe.start_from or Path(recipe.start_from).is_file()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("stepz = 1", "stepz"),
        ("steps = '9'", "steps must be of type int"),
        ("crop_sides = [100]", "multiples of 32"),
        ("architecture = { hidden = 100 }", "multiples of 16"),
        ("steps = ", "line 2"),
    ],
)
def test_a_bad_recipe_is_named(data, tmp_path, setting, cause):
    (tmp_path / "bad.toml").write_text(f"extends = '{data}/recipe.toml'\n{setting}\n")
    with pytest.raises(ValueError, match=f"bad.toml: .*{cause}"):
        read_recipe(tmp_path / "bad.toml")
