"""Video files, streams and standard input."""

import socket
import subprocess
import threading

import numpy as np
import pytest

from support import (
    FAFTRACK,
    FRAMES,
    QUICK,
    TRUTH,
    encode,
    excerpt,
    ffmpeg,
    overlaps,
    parse_boxes,
    refusal,
    rows_of,
    run,
    track,
    truth_of,
)


@pytest.fixture(scope="module")
def source(rendered, tmp_path_factory):
    return excerpt(rendered, tmp_path_factory.mktemp("source"), FRAMES)


@pytest.fixture(scope="module")
def video(source):
    return encode(source, source / "clip.mp4")


@pytest.fixture(scope="module")
def start(source):
    return f"--truth={source / TRUTH}"


@pytest.fixture(scope="module")
def boxes(video, start):
    return track(video, start)


@pytest.fixture(scope="module")
def lossless(source, tmp_path_factory):
    """A folder of PNG files, and a video of the same pixels."""
    folder = tmp_path_factory.mktemp("lossless")
    ffmpeg("-i", source / "img/%d.jpg", "-compression_level", "1", folder / "%d.png")
    ffmpeg("-i", folder / "%d.png", "-c:v", "copy", folder / "clip.mov")
    return folder, folder / "clip.mov"


def test_a_video_tracks_like_its_frames(boxes, clean, lossless, start):
    assert overlaps(parse_boxes(boxes), parse_boxes(clean)).min() > 0.9
    assert track(lossless[1], start) == track(lossless[0], start)


@pytest.mark.parametrize("name", ["-i a;$(b) 'é'\n%03d.mp4", "concat:a|b.MP4", "no extension"])
def test_any_file_name(video, start, boxes, tmp_path, name):
    (tmp_path / name).write_bytes(video.read_bytes())
    assert run(FAFTRACK, "track", start, "--", name, cwd=tmp_path).stdout == boxes


@pytest.mark.parametrize("container", ["mp4", "ts", "mkv", "y4m"])
def test_standard_input(video, start, boxes, tmp_path, container):
    copy = tmp_path / f"clip.{container}"
    ffmpeg("-i", video, *(["-c", "copy"] if container != "y4m" else []), copy)
    with copy.open("rb") as file:
        assert run(FAFTRACK, "track", "-", start, stdin=file).stdout == boxes
    with subprocess.Popen(["cat", copy], stdout=subprocess.PIPE) as cat:
        assert run(FAFTRACK, "track", "-", start, stdin=cat.stdout).stdout == boxes
    assert run("bash", "-c", '"$0" track <(cat "$1") "$2"', FAFTRACK, copy, start).stdout == boxes


def test_a_stream_and_its_password(video, start, boxes, tmp_path):
    ffmpeg("-i", video, "-c", "copy", tmp_path / "clip.ts")

    def serve():
        with server.accept()[0] as client:
            client.sendall((tmp_path / "clip.ts").read_bytes())

    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        threading.Thread(target=serve, daemon=True).start()
        assert track(f"tcp://{address}", start) == boxes
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        message = refusal(FAFTRACK, "track", f"tcp://me:secret@{address}?key=secret", start)
    assert address in message
    assert "secret" not in message


@pytest.mark.parametrize("times", ["N*N*N/TB/200", "floor(N/3)/TB", "(N+500)/TB/1000"])
def test_one_row_for_each_frame_whatever_the_timestamps(video, start, boxes, tmp_path, times):
    timing = ("-vf", f"settb=1/1000,setpts={times}", "-fps_mode", "passthrough")
    ffmpeg("-i", video, *timing, "-enc_time_base", "1/1000", "-c:v", "ffv1", tmp_path / "odd.mkv")
    assert track(tmp_path / "odd.mkv", start) == boxes


def test_a_phone_video_is_turned_as_players_do(video, start, boxes, tmp_path):
    stored = tmp_path / "stored.mp4"
    ffmpeg("-i", video, "-vf", "transpose=cclock", "-qp", "0", "-preset", "ultrafast", stored)
    data = stored.read_bytes()
    at = data.index(b"tkhd") + 44  # The track's matrix.
    clockwise = np.array([0, 1 << 16, 0, -1 << 16, 0], ">i4").tobytes()
    stored.write_bytes(data[:at] + clockwise + data[at + len(clockwise) :])
    assert track(stored, start) == boxes
    assert "360 x 640" in refusal(FAFTRACK, "track", stored, "--no-rotate", "--box=400,9,9,9")


@pytest.mark.parametrize(
    "filters",
    [
        "format=yuv420p10le",
        "format=yuv444p",
        "format=gray",
        "format=rgb24,crop=639:359:0:0,format=yuv420p",
        "format=gray,format=gray16le,lut=7400+val/257",
    ],
)
def test_pixel_formats(source, start, tmp_path, filters):
    video = encode(source, tmp_path / "clip.mkv", "-vf", filters, "-c:v", "ffv1")
    assert overlaps(parse_boxes(track(video, start)), truth_of(source)).min() > 0.7


@pytest.mark.parametrize(
    "flags",
    [
        {"first": 3, "last": 9},
        {"first": 1, "step": 4},
        {"reverse": True},
        {"reverse": True, "step": 3, "first": 1},
        {"reverse": True, "step": 2, "first": 2, "last": "010"},
    ],
)
def test_picked_frames_keep_their_numbers(source, lossless, start, tmp_path, flags):
    numbers = [*range(flags.get("first", 0), int(flags.get("last", FRAMES - 1)) + 1)]
    numbers = numbers[:: -1 if "reverse" in flags else 1][:: flags.get("step", 1)]
    for place, number in enumerate(numbers):
        (tmp_path / f"{place}.png").symlink_to(lossless[0] / f"{number + 1}.png")
    expected = rows_of(tmp_path, "--box", ",".join(map(str, truth_of(source)[numbers[0]])))
    expected = [row | {"frame": number} for row, number in zip(expected, numbers, strict=True)]
    for frames in lossless:
        rows = rows_of(frames, start, *(f"--{k}={v}" for k, v in flags.items()))
        times = [row.pop("time") for row in rows if not frames.is_dir()]
        assert times == ([] if frames.is_dir() else pytest.approx([n / 25 for n in numbers]))
        assert rows == expected


@pytest.fixture(scope="module")
def broadcast(rendered, tmp_path_factory):
    """60 frames, with a key frame in every 20."""
    flags = ("-frames", "60", "-g", "20", "-pix_fmt", "yuv420p", "-preset", "veryfast")
    return encode(rendered, tmp_path_factory.mktemp("broadcast") / "clip.ts", *flags)


@pytest.mark.parametrize("container", ["mp4", "mkv", "avi"])
@pytest.mark.parametrize("harm", ["cut", "overwritten"])
def test_damage_is_named_and_the_rows_are_kept(broadcast, tmp_path, container, harm):
    video = tmp_path / f"clip.{container}"
    ffmpeg("-i", broadcast, "-c", "copy", "-movflags", "faststart", video)
    whole, data = track(video, *QUICK), video.read_bytes()
    at = len(data) * 3 // 4
    rest = b"" if harm == "cut" else np.random.default_rng(1).bytes(4000) + data[at + 4000 :]
    video.write_bytes(data[:at] + rest)
    message = refusal(FAFTRACK, "track", video, *QUICK, "--out", tmp_path / "out")
    kept = (tmp_path / "out.partial").read_text()
    assert f"{video}: it is cut or damaged at or soon after frame {len(kept.split())} " in message
    assert whole.startswith(kept)
    assert len(kept.split()) > 20
    assert not (tmp_path / "out").exists()
    assert len(track(video, *QUICK, "--last=9").split()) == 10
    assert len(track(video, *QUICK, "--accept-damage").split()) >= len(kept.split())


@pytest.mark.parametrize("container", ["mp4", "avi"])
def test_a_cut_between_two_frames_is_named(broadcast, tmp_path, container):
    video = tmp_path / f"clip.{container}"
    ffmpeg("-i", broadcast, "-c:v", "mjpeg", "-movflags", "faststart", video)
    data = video.read_bytes()
    video.write_bytes(data[: data.index(b"\xff\xd9", len(data) // 2) + 2])
    assert "cut or damaged" in refusal(FAFTRACK, "track", video, *QUICK)


def test_a_broadcast_is_joined_at_its_next_key_frame(broadcast, tmp_path):
    data = broadcast.read_bytes()
    (tmp_path / "late.ts").write_bytes(data[len(data) // 188 // 4 * 188 :])
    assert track(tmp_path / "late.ts", *QUICK) == track(broadcast, *QUICK, "--first=20")


def test_a_change_of_size_is_named(video, tmp_path):
    ffmpeg("-i", video, "-c", "copy", tmp_path / "a.h264")
    ffmpeg("-i", video, "-s", "320x180", tmp_path / "b.h264")
    with (tmp_path / "a.h264").open("ab") as joined:
        joined.write((tmp_path / "b.h264").read_bytes())
    assert "a.h264: frame 12: it is 320 x 180 pixels, but the first frame is 640 x 360" in refusal(
        FAFTRACK, "track", tmp_path / "a.h264", *QUICK
    )


def test_what_is_no_video_is_named(video, rendered, tmp_path):
    (tmp_path / "cut.mp4").write_bytes(video.read_bytes()[:9000])
    ffmpeg("-f", "lavfi", "-i", "sine=d=0.1", tmp_path / "sound.wav")
    for path in (tmp_path / "cut.mp4", tmp_path / "sound.wav", rendered / TRUTH):
        message = refusal(FAFTRACK, "track", path, *QUICK)
        assert f"{path}: it is " in message
        assert "not a video" in message


def test_only_video_loads_ffmpeg_and_it_needs_no_program(video, source):
    for frames, loaded in ((video, True), (source, False)):
        result = run(FAFTRACK, "track", frames, *QUICK, env={"PATH": "/none", "LD_DEBUG": "files"})
        assert ("libavcodec" in result.stderr) == loaded


def test_counts_that_disagree_are_named(video, rendered):
    assert "no frame 12, only 0 to 11" in refusal(FAFTRACK, "track", video, *QUICK, "--last=12")
    message = refusal(FAFTRACK, "track", video, "--truth", rendered / TRUTH)
    assert "100 rows for 12 frames" in message


def test_a_cameras_multipart_stream_ends_well(video, tmp_path):
    ffmpeg("-i", video, "-f", "mpjpeg", tmp_path / "camera")
    assert len(track(tmp_path / "camera", *QUICK).split()) == FRAMES
