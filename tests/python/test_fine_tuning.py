"""faftrack-train --from: from a few clips to a model that carries its own calibration."""

import os
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import faftrack
from faftrack.convert.model_file import write_model
from faftrack.convert.reader import read_weights
from faftrack.train.calibration import refit_score
from faftrack.train.fine_tuning import fine_tune
from support import BUILD, FAFTRACK, ROOT, encode, excerpt, refusal, rows_of, run, truth_of

TRAIN = Path(sys.executable).with_name("faftrack-train")
CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def command_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", str(BUILD), prepend=os.pathsep)


@pytest.fixture(scope="module")
def videos(rendered, tmp_path_factory):
    """One video with a box for each frame, and one with key frames."""
    folder = tmp_path_factory.mktemp("videos")
    clip = excerpt(rendered, tmp_path_factory.mktemp("clip"), 10)
    for name in ("boxed", "keyed"):
        encode(clip, folder / f"{name}.mp4")
    np.savetxt(folder / "boxed.txt", truth_of(clip), "%g", ",")
    keys = [[frame, 0, *truth_of(clip)[frame]] for frame in (0, 4, 9)]
    header = {"header": "frame,target,x,y,w,h", "comments": ""}
    np.savetxt(folder / "keyed.mp4.keys.csv", keys, "%g", ",", **header)
    return folder


def test_only_the_head_learns_and_the_model_carries_its_score(
    videos, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("faftrack.train.run.VALIDATION_BATCHES", 1)
    fine_tune("faf", videos, tmp_path / "run", 2, CPU, 0)
    said = capsys.readouterr().out
    assert re.search(r"^Held back: (boxed|keyed)\S*$", said, re.MULTILINE)
    before, after = map(float, re.search(r"(\S+) before, (\S+) after", said).groups())
    assert min(before, after) > 0.6

    model = tmp_path / "run/model.safetensors"
    old, new = (read_weights(p).net for p in (ROOT / "weights/faf.safetensors", model))
    image = torch.randn(1, 3, 96, 96)
    torch.testing.assert_close(new.backbone(image), old.backbone(image), rtol=0, atol=0.02)
    assert not torch.equal(new.iou.predictor.weight, old.iou.predictor.weight)
    preset, fitted = faftrack.Model().parameters, faftrack.Model(model).parameters
    changed = {name for name in preset if preset[name] != fitted[name]}
    assert "score_bias" in changed
    assert all(name.startswith("score_") for name in changed)


def test_a_run_keeps_other_files_and_needs_two_clips(videos, clip, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/model.safetensors").write_text("precious")
    with pytest.raises(ValueError, match="it holds other files"):
        fine_tune("faf", videos, tmp_path / "mine", 1, CPU, 0)
    assert [path.read_text() for path in (tmp_path / "mine").iterdir()] == ["precious"]
    assert "needs two clips" in refusal(TRAIN, "--from", "faf", clip, tmp_path / "run")
    assert not (tmp_path / "run/start.safetensors").exists()


def test_a_run_is_not_carried_on_with_other_labels(videos, tmp_path, monkeypatch):
    monkeypatch.setattr("faftrack.train.run.VALIDATION_BATCHES", 1)
    data = shutil.copytree(videos, tmp_path / "data")
    with pytest.raises(ValueError, match="mistyped"):
        fine_tune("histogram", tmp_path / "mistyped", tmp_path / "run", 1, CPU, 0)
    # The page's simplest result: one key. That clip cannot be the test.
    (data / "keyed.mp4.keys.csv").write_text("frame,target,x,y,w,h\n0,0,100,90,50,50\n")
    fine_tune("histogram", data, tmp_path / "run", 1, CPU, 0)
    assert [path.name for path in (tmp_path / "run/after/starts").iterdir()] == ["boxed"]
    shutil.copy(videos / "keyed.mp4.keys.csv", data)
    with pytest.raises(ValueError, match="differs in its labels"):
        fine_tune("histogram", data, tmp_path / "run", 1, CPU, 0)


def test_a_model_files_parameters_replace_its_presets(clip, tmp_path):
    def written(parameters):
        weights = read_weights(ROOT / "weights/histogram.safetensors")
        (tmp_path / "model").write_bytes(write_model(replace(weights, parameters=parameters)))
        return "--model", tmp_path / "model"

    assert max(row["score"] for row in rows_of(clip, *written({"score_bias": -99}))[1:]) < 0.01
    printed = run(FAFTRACK, "parameters", *written({"score_bias": -99}), "--set=score_bias=1")
    assert "score_bias = 1\n" in printed.stdout
    for wrong, cause in (({"scor": 1}, "are wrong"), ({"score_bias": "1"}, "are unreadable")):
        assert f"its parameters {cause}" in refusal(FAFTRACK, "parameters", *written(wrong))


def test_the_score_is_refitted_to_the_share_of_right_boxes():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 3, 20_000)
    right = rng.random(len(logits)) < 1 / (1 + np.exp(1 - logits / 2))
    old = {"score_bias": -4, "score_per_peak": 10, "size_rate": 0.3}
    fitted = refit_score(old, 1 / (1 + np.exp(-logits)), right)
    assert fitted == pytest.approx({"score_bias": -3, "score_per_peak": 5}, abs=0.15)
    unmoved = refit_score(old, np.zeros(0), np.zeros(0, bool))
    assert unmoved == pytest.approx({"score_bias": -4, "score_per_peak": 10}, abs=0.1)
