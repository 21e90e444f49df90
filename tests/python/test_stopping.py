"""Runs that stop early, and runs that go on from a saved state."""

import fcntl
import os
import resource
import shutil
import signal
import subprocess
import sys
import termios
import xml.etree.ElementTree as ET

import cv2
import pytest

from support import FAFTRACK, encode, ffmpeg, refusal, run, track, wait_until

TARGETS = ("--box=80,150,70,70", "--box=480,200,70,50", "--label=ball", "--label=grass")


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


def test_ctrl_c_keeps_everything_so_far(clip, state, tmp_path):
    video, out, preview = (tmp_path / name for name in ("clip.y4m", "out.csv", "preview.mp4"))
    ffmpeg("-i", clip / "img/%d.jpg", "-pix_fmt", "yuv420p", video)
    whole = track(video, *TARGETS, "--format=csv")
    out.write_text("earlier")
    partial = tmp_path / "out.csv.partial"
    flags = ("--format=csv", "--out", out)
    command = [FAFTRACK, "track", "-", *TARGETS, *flags, "--save-state", state, "--render", preview]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        data = video.read_bytes()
        process.stdin.write(data[: len(data) * 3 // 4])
        process.stdin.flush()
        wait_until(lambda: partial.exists() and len(partial.read_text().split()) >= 9)
        assert "another run is writing" in refusal(FAFTRACK, "track", clip, "--out", out)
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
        assert b"interrupted (the rows so far are in " in process.stderr.read()
    assert out.read_text() == "earlier"
    assert not preview.exists()
    frames = len(partial.read_text().split()) // 2
    assert cv2.VideoCapture(f"{preview}.partial").get(cv2.CAP_PROP_FRAME_COUNT) == frames
    track(video, "--resume", state, f"--first={frames}", *flags)
    assert out.read_text() == whole


@pytest.mark.parametrize("errors", [subprocess.DEVNULL, subprocess.STDOUT])
def test_one_sigterm_ends_a_run_whose_reader_has_stalled(clip, state, errors):
    flags = (*TARGETS, "--model=histogram", "--format=jsonl")
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)  # A pipe of one page has room only when empty.
    command = [FAFTRACK, "track", clip, *flags, "--save-state", state]
    with subprocess.Popen(command, stdout=writer, stderr=errors) as process:
        os.close(writer)
        wait_until(
            lambda: int.from_bytes(fcntl.ioctl(reader, termios.FIONREAD, bytes(4)), sys.byteorder)
        )
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    with os.fdopen(reader) as rows:
        assert rows.read() + track(clip, "--resume", state) == track(clip, *flags)


def test_lack_of_memory_is_named(clip):
    def confine():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    boxes = ["--box=9,9,50,50"] * 1024
    done = run(
        FAFTRACK, "track", clip, *boxes, "--device=cpu", "--last=0", check=False, preexec_fn=confine
    )
    assert done.returncode == 1
    assert "not enough memory" in done.stderr


def limit():
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))


def test_a_full_disk_leaves_whole_rows(clip, clean, tmp_path):

    result = run(FAFTRACK, "track", clip, "--out", tmp_path / "out", check=False, preexec_fn=limit)
    assert result.returncode == 1
    assert "out: File too large (the rows so far" in result.stderr
    assert (tmp_path / "out.partial").read_text() == clean[: clean.rindex("\n", 0, 200) + 1]
    assert not (tmp_path / "out").exists()


def test_a_bad_frame_leaves_the_boxes_and_a_state_to_go_on_from(clip, state, tmp_path):
    whole, good = track(clip, "--format=csv"), (clip / "img/6.jpg").read_bytes()
    (clip / "img/6.jpg").write_bytes(good[:999])
    refusal(FAFTRACK, "track", clip, "--format=cvat", "--out", tmp_path / "out.xml")
    assert len(ET.parse(tmp_path / "out.xml.partial").findall("*/box[@outside='0']")) == 5
    flags = ("--format=csv", "--out", tmp_path / "out")
    refusal(FAFTRACK, "track", clip, *flags, "--save-state", state)
    (clip / "img/6.jpg").write_bytes(good)
    kept = (tmp_path / "out.partial").read_text()
    assert "cannot continue" in refusal(
        FAFTRACK, "track", clip, *flags, "--resume", state, "--first=2"
    )
    assert run(
        FAFTRACK, "track", clip, *flags, "--resume", state, check=False, preexec_fn=limit
    ).returncode
    assert (tmp_path / "out.partial").read_text() == kept
    (tmp_path / "out.partial").write_text(kept.replace("tracked", "mended"))
    assert "cannot continue" in refusal(FAFTRACK, "track", clip, *flags, "--resume", state)
    (tmp_path / "out.partial").write_text(kept)
    track(clip, *flags, "--resume", state)
    assert (tmp_path / "out").read_text() == whole


@pytest.mark.parametrize("model", ["--preset=fast", "--model=histogram"])
@pytest.mark.parametrize(
    ("both", "stop"), [([], "--last=4"), (["--reverse", "--step=2"], "--first=6")]
)
def test_a_resumed_run_equals_an_unbroken_one(clip, state, tmp_path, model, both, stop):
    both = [encode(clip, tmp_path / "clip.mp4"), "--format=jsonl", *both]
    before = track(*both, *TARGETS, model, "--seed=5", stop, "--save-state", state)
    after = track(*both, *[model] * model.startswith("--model"), "--resume", state)
    assert before + after == track(*both, *TARGETS, model, "--seed=5")


def test_a_state_carries_over_to_the_next_file(clip, clean, state, tmp_path):
    before = track(clip, "--last=4", "--save-state", state)
    rest = shutil.copytree(clip / "img", tmp_path / "rest")
    for number in range(1, 6):
        (rest / f"{number}.jpg").unlink()
    assert "not saved on this input" in refusal(FAFTRACK, "track", rest, "--resume", state)
    assert before + track(rest, "--resume", state, "--first=0") == clean


def test_a_state_that_does_not_fit_is_named(clip, state, tmp_path):
    xml = ("--format=cvat", "--out", tmp_path / "out.xml")
    track(clip, "--last=4", "--save-state", state, *xml)
    small = encode(clip, tmp_path / "small.mp4", "-s", "320x180")
    for cause, *arguments in (
        ("model", clip, "--model=histogram"),
        ("crop_side", clip, "--preset=fast"),
        ("320 x 180", small, "--first=0"),
        ("no frame is left", clip, "--last=4"),
        ("going forwards", clip, "--reverse"),
        ("overwrite", clip, "--save-state", state),
    ):
        message = refusal(FAFTRACK, "track", *arguments, "--resume", state)
        assert f"{state}: " in message
        assert cause in message
    assert "give another --out" in refusal(FAFTRACK, "track", clip, "--resume", state, *xml)
    state.write_bytes(state.read_bytes()[:-9])
    assert f"{state}: " in refusal(FAFTRACK, "track", clip, "--resume", state)


@pytest.mark.parametrize("form", ["txt", "cvat"])
def test_an_output_that_cannot_be_made_is_named(clip, state, form):
    state.touch()
    assert "state/out: " in refusal(
        FAFTRACK, "track", clip, "--format", form, "--out", state / "out"
    )


def test_a_private_file_stays_private(clip, state):
    state.touch(0o600)
    track(clip, "--save-state", state)
    assert (state.stat().st_mode & 0o777, state.stat().st_size > 0) == (0o600, True)
