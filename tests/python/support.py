"""What the Python tests share."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn

from faftrack.nets.kinds import tracker_net
from faftrack.train import calibration

ROOT = Path(__file__).resolve().parents[2]
BUILD_NAME = os.environ.get("FAF_BUILD", "build")
BUILD = ROOT / BUILD_NAME
FAFTRACK = BUILD / "faftrack"
FRAMES = 12  # Of the fixture `clip`.
TRUTH = "groundtruth_rect.txt"
QUICK = ("--box=20,15,24,20", "--model=histogram")  # Where any box will do.
CONVERT = Path(sys.executable).with_name("faftrack-convert")
# An environment with the public toolkits that read our files and drive our command.
TOOLKITS = Path(os.environ.get("TOOLKITS", BUILD / "toolkits")).absolute()
# Real OTB sequences, which are not part of the project.
OTB = Path(os.environ.get("FAF_OTB", ROOT / "otb"))


def run(*command, check=True, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


def refusal(*command):
    """The one line that a failing command prints."""
    result = run(*command, check=False)
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1, result.stderr
    return result.stderr


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def track(*arguments):
    return run(FAFTRACK, "track", *arguments).stdout


def recode(clip, extension, convert=lambda image: image, flags=()):
    for path in [*(clip / "img").iterdir()]:
        image = convert(cv2.imread(str(path)))
        path.unlink()
        path.with_suffix(extension).write_bytes(cv2.imencode(extension, image, flags)[1].tobytes())


def ffmpeg(*arguments):
    run("ffmpeg", "-nostdin", "-v", "error", "-y", *arguments)


def encode(clip, video, *flags):
    """A sequence's frames as a video: H.264 unless the flags say otherwise."""
    flags = flags or ("-pix_fmt", "yuv420p", "-preset", "veryfast", "-crf", "15")
    ffmpeg("-i", clip / "img/%d.jpg", *flags, video)
    return video


def rows_of(*arguments):
    return [json.loads(row) for row in track(*arguments, "--format=jsonl").splitlines()]


def parse_boxes(text):
    return np.array(text.replace(",", " ").split(), float).reshape(-1, 4)


def truth_of(sequence):
    return parse_boxes((sequence / TRUTH).read_text())


def overlaps(a, b):
    assert a.shape == b.shape
    return calibration.overlaps(a, b)


def excerpt(sequence, folder, frames):
    """A copy of a sequence's first frames and rows."""
    (folder / "img").mkdir(parents=True)
    for image in sorted((sequence / "img").iterdir(), key=lambda path: int(path.stem))[:frames]:
        shutil.copyfile(image, folder / "img" / image.name)
    np.savetxt(folder / TRUTH, truth_of(sequence)[:frames], "%g", ",")
    return folder


def random_net(architecture):
    """Every batch norm has statistics of its own, so that a mistake in folding them shows."""
    torch.manual_seed(1)
    net = tracker_net(architecture).eval().requires_grad_(False)
    for layer in net.modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.weight.uniform_(0.8, 1.6)
            layer.bias.uniform_(-0.2, 0.3)
            layer.running_mean.uniform_(-0.2, 0.2)
            layer.running_var.uniform_(0.5, 1.5)
    for head in filter(None, (net.iou, getattr(net, "resemblance", None))):
        for gains in head.parameters(recurse=False):
            gains.uniform_(0.5, 1.5)
    return net


def random_images(side):
    """A reference and a test image. Coarse noise makes the deep maps vary from place to place."""
    coarse = nn.functional.interpolate(2 * torch.randn(2, 3, 6, 6), side)
    return (coarse + torch.randn(2, 3, side, side))[:, None]


def probe(program, model, device, images, boxes):
    """Every layer's output from C++, channels last. The first box is the reference's."""
    folder = model.parent
    for name, image in zip(("reference", "test"), images, strict=True):
        np.pad(image[0].permute(1, 2, 0), [(0, 0), (0, 0), (0, 1)]).tofile(folder / name)
    boxes.numpy().tofile(folder / "boxes")
    run(BUILD / "tests" / program, model, device, images.shape[-1], folder)
    return {path.stem: np.fromfile(path, np.float32) for path in folder.glob("*.out")}


def relative_error(actual, expected):
    wanted = expected.detach().flatten().numpy()
    return np.linalg.norm(actual - wanted) / np.linalg.norm(wanted)
