"""The converter, on checkpoints in each layout that it reads, and on files that are none."""

import os
import random
import tarfile
from dataclasses import asdict, replace

import pytest
import torch
from safetensors.torch import load_file, save_file

from faftrack.convert.cli import convert
from faftrack.convert.model_file import write_model
from faftrack.convert.reader import read_weights
from faftrack.convert.verify import verify
from faftrack.nets.architecture import Architecture
from faftrack.train.teachers import load_teacher
from foreign_layouts import atom_forward, atom_state, resnet_features, resnet_state, save_atom
from support import (
    CONVERT,
    FAFTRACK,
    ROOT,
    excerpt,
    probe,
    random_images,
    random_net,
    refusal,
    relative_error,
    run,
)

SHIPPED = ROOT / "weights/faf.safetensors"


def assert_refused(source, cause):
    out = source.with_name("out")
    with pytest.raises(ValueError, match=f"{source.name}: .*{cause}"):
        convert(source, out)
    assert not [*source.parent.glob("out*")]


@pytest.mark.parametrize(
    ("package", "zipped"), [("ltr.admin", True), ("dlframework.common.utils", False)]
)
def test_atom_gives_the_same_features_iou_and_box_gradient(tmp_path, package, zipped):
    state = atom_state()
    save_atom(state, tmp_path / "misnamed.safetensors", package, zipped)
    convert(tmp_path / "misnamed.safetensors", tmp_path / "model")
    images = random_images(288)
    boxes = torch.tensor([[115, 105, 58, 70], [110.5, 99.2, 66, 71], [-12.3, 200, 90.5, 120]])
    proposals = boxes[1:].clone().requires_grad_()
    f8, f16, iou = atom_forward(state, images, boxes[:1], proposals)
    iou.sum().backward()
    actual = probe("probe", tmp_path / "model", "float", images, boxes)
    assert (
        relative_error(actual["test.backbone.layer2.1.conv2.high"], f8.permute(0, 2, 3, 1)) < 1e-5
    )
    assert (
        relative_error(actual["test.backbone.layer3.1.conv2.high"], f16.permute(0, 2, 3, 1)) < 1e-5
    )
    assert relative_error(actual["predictions"], iou) < 1e-4
    assert relative_error(actual["box_gradients"], proposals.grad) < 1e-3


def test_a_converted_atom_tracks_with_atoms_parameters(tmp_path, rendered):
    save_atom(atom_state(), tmp_path / "atom.pth")
    assert "preset atom" in run(CONVERT, tmp_path / "atom.pth", tmp_path / "model").stderr
    track = (FAFTRACK, "track", excerpt(rendered, tmp_path, 3), "--model", tmp_path / "model")
    assert run(*track).stdout == run(*track, "--preset=atom").stdout
    assert run(*track).stdout != run(*track, "--preset=paper").stdout


@pytest.mark.parametrize(
    "save",
    [
        save_file,
        lambda state, path: torch.save(state, path, _use_new_zipfile_serialization=False),
        lambda state, path: torch.save(
            {"state_dict": {f"module.{k}": v for k, v in state.items()}}, path
        ),
    ],
)
def test_a_resnet_becomes_a_teacher_but_not_a_tracker(tmp_path, save):
    state = resnet_state()
    save(state, tmp_path / "resnet")
    assert "for training only" in convert(tmp_path / "resnet", tmp_path / "out")
    image = random_images(96)[0]
    features = load_teacher(str(tmp_path / "out"))(image)
    wanted = resnet_features(state, image)
    torch.testing.assert_close((features.f8.high, features.f16), wanted, rtol=1e-4, atol=1e-3)
    assert "a backbone for training" in refusal(FAFTRACK, "track", ".", "--model", tmp_path / "out")


def test_a_model_file_converts_to_itself(tmp_path):
    convert(SHIPPED, tmp_path / "again")
    torch.testing.assert_close(load_file(tmp_path / "again"), load_file(SHIPPED))
    with pytest.raises(ValueError, match="overwrite"):
        convert(tmp_path / "again", tmp_path / "again")


def test_the_neck_can_be_dropped(tmp_path):
    net = random_net(Architecture(neck=64))
    torch.save({"architecture": asdict(net.architecture), "net": net.state_dict()}, tmp_path / "pt")
    convert(tmp_path / "pt", tmp_path / "model", drop_neck=True)
    assert read_weights(tmp_path / "model").net.architecture == Architecture()


def test_swapped_arguments_leave_the_checkpoint(tmp_path):
    torch.save({"net": {}}, tmp_path / "checkpoint.pt")
    before = (tmp_path / "checkpoint.pt").read_bytes()
    with pytest.raises(ValueError, match="is kept"):
        convert(SHIPPED, tmp_path / "checkpoint.pt")
    assert (tmp_path / "checkpoint.pt").read_bytes() == before


@pytest.mark.parametrize("name", ["model.onnx", "model.ONNX", "model.pt"])
def test_safetensors_are_not_written_under_another_formats_name(tmp_path, name):
    with pytest.raises(ValueError, match=r"name it model\.safetensors"):
        convert(SHIPPED, tmp_path / name)
    assert not (tmp_path / name).exists()


def test_the_forward_check_catches_a_wrong_file():
    source, changed = read_weights(SHIPPED), read_weights(SHIPPED).net.requires_grad_(False)
    changed.iou.dense8.norm.bias += 0.5
    with pytest.raises(ValueError, match="box predictions differ"):
        verify(source, write_model(replace(source, net=changed)))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda s: s.pop("bb_regressor.fc3_rt.linear.bias"), "fc3_rt.linear.bias' is missing"),
        (lambda s: s["feature_extractor.bn1.bias"].fill_(torch.nan), "bn1.bias' holds NaN"),
        (lambda s: s["feature_extractor.bn1.running_var"].fill_(-1), "out of range"),
        (lambda s: s["bb_regressor.iou_predictor.weight"].t_(), r"\[512, 1\], not \[1, 512\]"),
        (lambda s: s.update({"bb_regressor.extra": torch.ones(1)}), "extra' is not part"),
        (lambda s: s.update({"feature_extractor.layer1.0.conv3.weight": 0}), "ResNet-50"),
        (lambda s: s.update({"feature_extractor.layer1.2.conv1.weight": 0}), "deeper"),
        (lambda s: s.update({"classifier.weight": 0}), "DiMP"),
    ],
)
def test_a_wrong_tensor_is_named(tmp_path, change, cause):
    state = atom_state()
    change(state)
    save_atom(state, tmp_path / "in")
    assert_refused(tmp_path / "in", cause)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n<!DOCTYPE html><title>Quota exceeded</title>", "web page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
        (tarfile.TarInfo("sys_info").tobuf(), "tar archive"),
        (b"just some text", "neither"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_checkpoint_is_named(tmp_path, content, cause):
    (tmp_path / "in").write_bytes(content)
    assert_refused(tmp_path / "in", cause)


def test_other_networks_are_named(tmp_path):
    torch.save({"encoder.weight": torch.ones(3)}, tmp_path / "in")
    assert "not FAF, ATOM, DCHT or ResNet-18" in refusal(CONVERT, tmp_path / "in", tmp_path / "out")
    save_atom(atom_state(), tmp_path / "in", actor="AtomBBKLActor")
    assert_refused(tmp_path / "in", "predicts no IoU")


def test_a_file_cut_anywhere_is_refused(tmp_path):
    state = {"conv1.weight": torch.ones(4, 4)}
    save_atom(state, tmp_path / "zip")
    save_atom(state, tmp_path / "stream", zipped=False)
    save_file(state, tmp_path / "safetensors")
    rng = random.Random(3)
    for name in ("zip", "stream", "safetensors"):
        whole = (tmp_path / name).read_bytes()
        for length in rng.sample(range(9, len(whole)), 25):
            (tmp_path / "in").write_bytes(whole[:length])
            assert_refused(tmp_path / "in", "cut short")


@pytest.mark.parametrize("zipped", [True, False])
def test_pickled_code_does_not_run(tmp_path, zipped):
    class MakesAFolder:
        def __reduce__(self):
            return os.makedirs, (str(tmp_path / "made"),)

    torch.save(
        {"net": {}, "settings": MakesAFolder()},
        tmp_path / "in",
        _use_new_zipfile_serialization=zipped,
    )
    assert_refused(tmp_path / "in", "pickles os.makedirs")
    assert not (tmp_path / "made").exists()
