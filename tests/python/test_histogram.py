"""The histogram networks against PyTorch, the author's checkpoints, and whole tracks."""

from dataclasses import asdict

import pytest
import torch
from safetensors.torch import load_file
from torch.nn import functional

from faftrack.convert.cli import convert
from faftrack.nets.architecture import HistogramArchitecture
from faftrack.nets.histogram import signed_root
from foreign_layouts import dcht_histograms, dcht_scores, dcht_state
from support import (
    BUILD,
    FAFTRACK,
    excerpt,
    overlaps,
    parse_boxes,
    probe,
    random_images,
    random_net,
    refusal,
    relative_error,
    run,
    truth_of,
)

# Program, device, and the error allowed as a share of the RMS value. The roots are halves.
DEVICES = [("probe", "float", 1.5e-3), ("probe", "int8", 5e-2), ("probe-emulated", "cuda", 3e-3)]
NO_BOXES = torch.zeros(1, 4)


@pytest.mark.parametrize(("program", "device", "tolerance"), DEVICES)
@pytest.mark.parametrize(
    "fields", [{}, {"depths": 1, "codewords": 64, "alphas": (0, 0, 0)}, {"histograms": False}]
)
def test_the_light_network_matches_pytorch(tmp_path, fields, program, device, tolerance):
    net = random_net(HistogramArchitecture(**fields))
    checkpoint = {
        "tracker": "histogram",
        "architecture": asdict(net.architecture),
        "net": net.state_dict(),
    }
    torch.save(checkpoint, tmp_path / "pt")
    convert(tmp_path / "pt", tmp_path / "model")
    images = random_images(96)
    actual = probe(program, tmp_path / "model", device, images, NO_BOXES)
    assert (
        relative_error(actual["roots"], signed_root(net(images[1])).permute(0, 2, 3, 1)) < tolerance
    )


@pytest.mark.parametrize(("program", "device", "tolerance"), DEVICES)
def test_the_authors_checkpoint_gives_the_authors_scores(tmp_path, program, device, tolerance):
    state = dcht_state()
    torch.save(state, tmp_path / "pth")
    convert(tmp_path / "pth", tmp_path / "model")
    side = 160 if device == "cuda" else 256
    images = 128 + 40 * random_images(side)
    actual = probe(program, tmp_path / "model", device, images, NO_BOXES)
    first = (side - 128) // 2
    template = dcht_histograms(state, images[0, ..., first : first + 127, first : first + 127])
    searched = dcht_histograms(state, images[1, ..., :-1, :-1])
    assert relative_error(actual["roots"], searched.sqrt().permute(0, 2, 3, 1)) < tolerance

    cells = searched.shape[-1]
    responses = torch.from_numpy(actual["responses"]).view(4, cells, 4, 24)[..., :cells]
    by_tap = responses.permute(2, 0, 3, 1).reshape(1, 16, cells, cells)
    gain, bias = load_file(tmp_path / "model")["resemblance.logit"]
    logits = gain * functional.conv2d(by_tap, torch.eye(16).view(1, 16, 4, 4)) / 16 + bias
    expected = dcht_scores(state, template, searched)
    assert (logits - expected).abs().max() < 20 * tolerance * expected.std()


def test_the_authors_network_tracks_with_the_authors_parameters(tmp_path, rendered):
    torch.save(dcht_state(), tmp_path / "pth")
    assert "preset dcht" in convert(tmp_path / "pth", tmp_path / "model")
    track = (FAFTRACK, "track", excerpt(rendered, tmp_path, 6), "--model", tmp_path / "model")
    # Even random features find what has hardly changed.
    assert overlaps(parse_boxes(run(*track).stdout), truth_of(tmp_path)).min() > 0.5
    assert "this model takes 128 to 288" in refusal(*track, "--set=crop_side=320")
    assert "needs the preset histogram, refined or dcht" in refusal(*track, "--preset=fast")


def test_the_authors_other_files_are_refused(tmp_path):
    state = dcht_state()
    backbone = {name.removeprefix("model."): tensor for name, tensor in state.items()}
    ungrouped = state | {"model.branch.conv2.0.weight": torch.zeros(256, 96, 5, 5)}
    for broken, cause in ((backbone, "starting point"), (ungrouped, "conv2.0.weight' has shape")):
        torch.save(broken, tmp_path / "pth")
        with pytest.raises(ValueError, match=cause):
            convert(tmp_path / "pth", tmp_path / "model")


def test_the_built_in_model_tracks_alike_on_every_device(tmp_path, rendered):
    def track(program, *flags):
        return parse_boxes(run(program, "track", tmp_path, "--model=histogram", *flags).stdout)

    truth = truth_of(excerpt(rendered, tmp_path, 12))
    exact = track(FAFTRACK, "--device=cpu", "--exact")
    assert overlaps(exact, truth).min() > 0.7
    assert overlaps(track(BUILD / "tests/faftrack-emulated", "--device=cuda"), exact).min() > 0.97
    alone = track(FAFTRACK, "--device=cpu", "--threads=1")
    assert overlaps(alone, exact).min() > 0.95
    assert (track(FAFTRACK, "--device=cpu", "--threads=3") == alone).all()
    assert "needs the preset tuned" in refusal(FAFTRACK, "track", tmp_path, "--preset=histogram")
