"""What reaches the tracker and the preview: turns, colours, TIFF and WebP, timing and sound."""

import json
import struct
import subprocess

import cv2
import numpy as np
import pytest
from PIL import Image

from support import FAFTRACK, QUICK, ffmpeg, refusal, rows_of, run, track

PATTERN = ("-f", "lavfi", "-i", "testsrc2=s=96x64:r=10")


@pytest.fixture(scope="module")
def pictures():
    """Six frames of a texture that drifts."""
    texture = cv2.resize(
        np.random.default_rng(1).integers(0, 256, (12, 16, 3), np.uint8), (160, 120)
    )
    return [texture[shift : shift + 64, 2 * shift : 2 * shift + 96].copy() for shift in range(6)]


def saved(pictures, folder, extension="png", **options):
    folder.mkdir()
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(folder / f"{number}.{extension}", **options)
    return folder


def stacked(pictures, path, **options):
    first, *rest = map(Image.fromarray, pictures)
    first.save(path, save_all=True, append_images=rest, **options)
    return path


def piped(path, *flags):
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        return run(FAFTRACK, "track", "-", *flags, stdin=cat.stdout).stdout


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    path = tmp_path_factory.mktemp("stored") / "clip.mp4"
    ffmpeg(*PATTERN, "-frames", "3", path)
    return path.read_bytes()


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_every_turn_and_mirror(stored, tmp_path, degrees, mirrored):
    cos, sin = (round(f(np.radians(degrees))) for f in (np.cos, np.sin))
    x = -1 if mirrored else 1
    matrix = struct.pack(">5i", *(value << 16 for value in (x * cos, sin, 0, -x * sin, cos)))
    at, video = stored.index(b"tkhd") + 44, tmp_path / "clip.mp4"
    video.write_bytes(stored[:at] + matrix + stored[at + len(matrix) :])
    ffmpeg("-i", video, tmp_path / "played.y4m")
    assert track(video, *QUICK) == track(tmp_path / "played.y4m", *QUICK)
    words = f"{degrees} degrees clockwise{', then mirrored' * mirrored}\n"
    assert run(FAFTRACK, "info", video).stdout.endswith(words)


def test_a_change_of_pixel_format_changes_nothing_else(pictures, tmp_path):
    day_and_night = [
        picture if n % 4 < 2 else picture[..., 0] for n, picture in enumerate(pictures)
    ]
    folder = saved(day_and_night, tmp_path / "frames")
    ffmpeg("-i", folder / "%d.png", "-c", "copy", tmp_path / "clip.mov")
    assert track(tmp_path / "clip.mov", *QUICK) == track(folder, *QUICK)


@pytest.mark.parametrize(
    "name", ["a.gif", "a.apng", "a.avi", "a.flv", "a.webm", "a.mov", "a.mjpeg"]
)
def test_what_tracks_as_a_file_tracks_from_a_pipe(tmp_path, name):
    ffmpeg(*PATTERN, "-frames", "12", tmp_path / name)
    rows = track(tmp_path / name, *QUICK)
    assert len(rows.split()) == 12
    assert piped(tmp_path / name, *QUICK) == rows


def test_a_large_piped_file_whose_index_comes_last(tmp_path):
    flags = ("-frames", "12", "-s", "640x480", "-c:v", "rawvideo", "-pix_fmt", "rgb24")
    ffmpeg(*PATTERN, *flags, tmp_path / "a.mov")
    assert piped(tmp_path / "a.mov", *QUICK) == track(tmp_path / "a.mov", *QUICK)


@pytest.mark.parametrize("name", ["a.mp3", "a.m4a", "a.flac"])
def test_an_albums_cover_is_no_video(pictures, tmp_path, name):
    cover = ("-i", saved(pictures, tmp_path / "frames") / "0.png", "-map", "0", "-map", "1")
    attach = ("-c:v", "copy", "-disposition:v", "attached_pic")
    ffmpeg("-f", "lavfi", "-i", "sine=d=0.2", *cover, *attach, tmp_path / name)
    assert "no video stream" in refusal(FAFTRACK, "track", tmp_path / name, *QUICK)


@pytest.mark.parametrize(
    ("extension", "options", "convert"),
    [
        ("tif", {}, lambda picture: picture),
        ("tiff", {"compression": "tiff_lzw"}, lambda picture: picture[..., 0]),
        ("tif", {}, lambda picture: picture[..., 0].astype(np.uint16) * 3 + 7400),
        ("tif", {"big_tiff": True}, lambda picture: cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA)),
        ("webp", {"lossless": True}, lambda picture: picture),
    ],
)
def test_tiff_and_webp_track_as_png_does(pictures, tmp_path, extension, options, convert):
    frames = [*map(convert, pictures)]
    expected = track(saved(frames, tmp_path / "png"), *QUICK)
    assert track(saved(frames, tmp_path / "other", extension, **options), *QUICK) == expected
    stack = stacked(frames, tmp_path / f"stack.{extension}", **options)
    assert track(stack, *QUICK) == expected
    assert piped(stack, *QUICK) == expected


@pytest.mark.parametrize("extension", ["tif", "webp"])
def test_their_orientation_is_honoured(pictures, tmp_path, extension):
    exif = Image.Exif()
    exif[0x112] = 6
    lying = [np.rot90(picture) for picture in pictures]
    folder = saved(lying, tmp_path / "lying", extension, exif=exif, lossless=True)
    assert track(folder, *QUICK) == track(saved(pictures, tmp_path / "png"), *QUICK)


@pytest.mark.parametrize("extension", ["tif", "webp"])
def test_none_of_their_pictures_is_skipped(pictures, tmp_path, extension):
    folder = saved(pictures, tmp_path / "frames", extension)
    stack = stacked(pictures, folder / f"3.{extension}")
    assert f"{stack}: it holds several pictures" in refusal(FAFTRACK, "track", folder, *QUICK)
    stack.write_bytes(stack.read_bytes()[: stack.stat().st_size * 2 // 3])
    assert "cut short" in refusal(FAFTRACK, "track", stack, *QUICK)


def test_tiff_that_cannot_be_read_whole_is_named(pictures, tmp_path):
    imagej = stacked(pictures[:1], tmp_path / "a.tif", description="ImageJ=1.54\nimages=6\n")
    assert "only 1 of its 6 pages" in refusal(FAFTRACK, "track", imagej, *QUICK)
    floats = stacked([np.float32(pictures[0][..., 0])], tmp_path / "b.tif")
    assert "floating-point" in refusal(FAFTRACK, "track", floats, *QUICK)


@pytest.mark.parametrize("size", ["200:100", "199:99"])
def test_the_colours_of_bt2020(tmp_path, size):
    cv2.imwrite(str(tmp_path / "flat.png"), np.full((100, 200, 3), (40, 200, 90), np.uint8))
    filters = f"scale=out_color_matrix=bt2020,format=yuv420p10le,crop={size}:0:0:exact=1"
    flags = ("-vf", filters, "-colorspace", "bt2020nc")
    ffmpeg("-i", tmp_path / "flat.png", *flags, "-c:v", "ffv1", tmp_path / "in.mkv")
    track(tmp_path / "in.mkv", *QUICK, "--render", tmp_path / "out")
    image = cv2.imread(str(tmp_path / "out/preview_000000.jpg"))
    assert np.allclose(image[90, [150, -1]], (40, 200, 90), atol=3)


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """Wide pixels, a pause of a second after frame 9, and a beep from 2 s to 2.2 s."""
    path = tmp_path_factory.mktemp("film") / "film.mp4"
    beep = ("-f", "lavfi", "-i", "aevalsrc='between(t,2,2.2)*sin(3000*t)':d=3")
    filters = "trim=end_frame=20,setsar=4/3,setpts='N+gte(N,10)*10'"
    ffmpeg(*PATTERN, *beep, "-vf", filters, "-fps_mode", "passthrough", path)
    return path


def played(path):
    """Its frames' times, its pixel aspect, and when its sound is first and last loud."""
    entries = ("-show_entries", "packet=pts_time,stream_index:stream=sample_aspect_ratio")
    facts = json.loads(run("ffprobe", "-v", "error", *entries, "-of", "json", path).stdout)
    times = sorted(float(p["pts_time"]) for p in facts["packets"] if p["stream_index"] == 0)
    beep = None
    if len(facts["streams"]) > 1:
        sound = ("-af", "aresample=8000:async=1:first_pts=0", "-ac", "1", "-f", "f32le")
        ffmpeg("-i", path, *sound, path.with_suffix(".raw"))
        beep = (
            np.flatnonzero(abs(np.fromfile(path.with_suffix(".raw"), "<f4")) > 0.2)[[0, -1]] / 8e3
        )
    return times, facts["streams"][0]["sample_aspect_ratio"], beep


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("a.mp4", []),
        ("a.webm", ["--step=3"]),
        ("a.mkv", ["--first=5", "--last=14"]),
        ("a.mov", ["--reverse", "--last=14"]),
    ],
)
def test_a_preview_keeps_the_timing_the_pixel_aspect_and_the_sound(film, tmp_path, name, flags):
    rows = rows_of(film, *QUICK, *flags, "--render", tmp_path / name)
    given = np.array([(row["frame"] + 10 * (row["frame"] >= 10)) / 10 for row in rows])
    assert [row["time"] for row in rows] == pytest.approx(given)
    times, aspect, beep = played(tmp_path / name)
    assert times == pytest.approx(abs(given - given[0]), abs=0.03)
    assert aspect == "4:3"
    assert beep == (None if "--reverse" in flags else pytest.approx([2, 2.2] - given[0], abs=0.04))


def test_a_piped_run_replaces_no_video(film, tmp_path):
    preview, other = tmp_path / "preview.mkv", tmp_path / "other.mkv"
    piped(film, *QUICK, "--render", preview)
    ffmpeg("-i", film, "-c", "copy", other)
    for path in (preview, other):
        with pytest.raises(AssertionError, match="may come from it"):
            piped(film, *QUICK, "--render", path)


def test_a_series_of_webp_files_is_read_whole(tmp_path):
    series = tmp_path / "series"
    ffmpeg(*PATTERN, "-frames", 5, "-c:v", "libwebp", "-f", "image2pipe", series)
    assert len(track(series, *QUICK).split()) == len(piped(series, *QUICK).split()) == 5


def test_joined_files_that_cannot_be_read_whole_are_named(pictures, tmp_path):
    series = tmp_path / "series"
    ffmpeg(*PATTERN, "-frames", 5, "-c:v", "tiff", "-f", "image2pipe", series)
    assert "several TIFF files" in refusal(FAFTRACK, "track", series, *QUICK)
    for name, cause in (("a.tif", "several TIFF files"), ("a.webp", "another WebP file")):
        series.write_bytes(2 * stacked(pictures, tmp_path / name).read_bytes())
        with pytest.raises(AssertionError, match=cause):
            piped(series, *QUICK)


@pytest.mark.parametrize("samples", ["|".join("0" * 10), "0/0"])
def test_odd_sound_is_left_out_of_a_preview(tmp_path, samples):
    film, preview = tmp_path / "film.mkv", tmp_path / "preview.mp4"
    sound = ("-f", "lavfi", "-i", f"aevalsrc={samples}", "-c:a", "pcm_f32le")
    ffmpeg(*PATTERN, *sound, "-t", 1, "-c:v", "ffv1", film)
    done = run(FAFTRACK, "track", film, *QUICK, "--render", preview)
    assert done.stderr.count("without the sound") == 1
    assert len(done.stdout.split()) == len(track(preview, *QUICK).split()) == 10
