"""A video's frames by number and by time, and what `info` says of it."""

import subprocess

import numpy as np
import pytest

from support import BUILD, FAFTRACK, QUICK, ffmpeg, refusal, rows_of, run, track

H264 = ("-c:v", "libx264", "-g", "12", "-sc_threshold", "0")
# Each with the fewest key frames that must be found among its 60 frames.
KINDS = {
    "b-frames.mp4": (5, *H264),
    "open-groups.mkv": (5, *H264, "-x264-params", "open-gop=1:b-adapt=0"),
    "broadcast.ts": (5, *H264),
    "fragments.mp4": (5, *H264, "-movflags", "frag_keyframe+empty_moov"),
    "interlaced.mp4": (5, *H264, "-flags", "+ildct"),
    "refreshed.mp4": (1, *H264, "-intra-refresh", "1"),
    "hevc.mp4": (5, "-c:v", "libx265", "-preset", "ultrafast", "-g", "12"),
    "vp8.webm": (5, "-c:v", "libvpx", "-g", "12", "-auto-alt-ref", "1", "-cpu-used", "8"),
    "vp9.webm": (5, "-g", "12", "-cpu-used", "8"),
    "mpeg2.ts": (5, "-c:v", "mpeg2video", "-bf", "2"),
    "mpeg4.avi": (5, "-c:v", "mpeg4"),
    "jpeg.avi": (60, "-c:v", "mjpeg"),
    "no-stamps.avi": (1, *H264),
    "raw.h264": (1, *H264),
}


def pattern(path, *flags, frames=60):
    source = ("-f", "lavfi", "-i", "testsrc2=s=64x48:r=30000/1001")
    ffmpeg(*source, "-frames", frames, "-fps_mode", "passthrough", *flags, path)
    return path


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return pattern(tmp_path_factory.mktemp("access") / "clip.mp4", *H264, frames=150)


def frames_and_keys(path):
    return [*map(int, run(BUILD / "tests/random-access", path).stdout.split())]


@pytest.mark.parametrize("name", KINDS)
def test_any_frame_is_the_one_that_counting_gives(tmp_path, name):
    fewest_keys, *flags = KINDS[name]
    frames, keys = frames_and_keys(pattern(tmp_path / name, *flags))
    assert frames == 60
    assert keys >= fewest_keys


def test_frames_that_an_edit_hides_are_not_counted(video, tmp_path):
    ffmpeg("-ss", "0.55", "-i", video, "-c", "copy", tmp_path / "trimmed.mp4")
    assert frames_and_keys(tmp_path / "trimmed.mp4") == [150 - 17, 12]


def test_stamps_that_are_not_in_the_order_shown(tmp_path):
    ffmpeg("-i", pattern(tmp_path / "raw.h264", *H264), "-c", "copy", tmp_path / "wrapped.mp4")
    frames, _ = frames_and_keys(tmp_path / "wrapped.mp4")
    assert frames == len(track(tmp_path / "wrapped.mp4", *QUICK).split())


@pytest.mark.parametrize("name", ["b-frames.mp4", "open-groups.mkv", "broadcast.ts"])
def test_a_late_start_does_not_decode_what_comes_before(tmp_path, name):
    path = pattern(tmp_path / name, *KINDS[name][1:], "-crf", "5", frames=120)
    expected = rows_of(path, *QUICK, "--first=110")
    noisy = path.with_stem("noisy")
    ffmpeg("-i", path, "-c", "copy", "-bsf:v", r"noise=amount=29*between(n\,61\,64)", noisy)
    assert "damaged" in refusal(FAFTRACK, "track", noisy, *QUICK)
    assert rows_of(noisy, *QUICK, "--first=110") == expected


def test_times_choose_frames_in_a_file_and_a_pipe(video):
    rows = rows_of(video, *QUICK, "--first=75", "--last=119")
    assert [row["time"] for row in rows] == pytest.approx(np.arange(75, 120) * 1.001 / 30, abs=1e-3)
    times = ("--first=0:02.5", "--last=0:04")
    assert rows_of(video, *QUICK, *times) == rows
    assert rows_of(video, *QUICK, "--first=0:02.503", "--last=0:03.971") == rows
    with subprocess.Popen(["cat", video], stdout=subprocess.PIPE) as cat:
        piped = run(FAFTRACK, "track", "-", *QUICK, *times, stdin=cat.stdout).stdout
    assert piped == track(video, *QUICK, *times)
    backwards = rows_of(video, *QUICK, *times, "--reverse", "--step=20")
    assert [row["frame"] for row in backwards] == [119, 99, 79]


def test_times_that_choose_no_frame_are_named(video, rendered, tmp_path):
    for cause, *arguments in (
        ("last frame is at 4.972 s", video, "--first=0:05"),
        ("no frame between", video, "--first=0:01.01", "--last=0:01.02"),
        ("no timestamps", pattern(tmp_path / "raw.h264"), "--first=0:01"),
        ("no times", rendered, "--last=0:01"),
    ):
        assert cause in refusal(FAFTRACK, "track", *arguments, *QUICK)


def info(*arguments, **options):
    lines = run(FAFTRACK, "info", *arguments, **options).stdout.splitlines()
    return {name: value.strip() for name, value in (line.split(":") for line in lines)}


def test_info(video, rendered, tmp_path):
    assert info(video) == {
        "size": "64 x 48",
        "rate": "29.97 fps",
        "length": "150 frames, 5.005 s",
        "rotation": "0 degrees clockwise",
    }
    with subprocess.Popen(["cat", video], stdout=subprocess.PIPE) as cat:
        assert info("-", stdin=cat.stdout)["length"] == "5.005 s"
    wide = info(pattern(tmp_path / "wide.mkv", "-vf", "setsar=4/3"))
    assert (wide["size"], wide["rate"]) == ("64 x 48, pixel aspect 1.333", "29.97 fps")
    assert info(rendered) == {"size": "640 x 360", "length": "100 frames"}
    assert "no such file" in refusal(FAFTRACK, "info", tmp_path / "none.mp4")


def test_times_choose_frames_of_a_high_speed_camera(tmp_path):
    fast = tmp_path / "fast.mp4"
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=64x48:r=2000", "-frames", 60, fast)
    for first, last, frame in (("0:00.002", "0:00.003", 4), ("0:00.02", "0:00.021", 40)):
        rows = rows_of(fast, *QUICK, "--first", first, "--last", last)
        assert [row["frame"] for row in rows] == [frame, frame + 1, frame + 2]
