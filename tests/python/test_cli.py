"""The faftrack command, as its users call it."""

import json
import shutil
import struct

import cv2
import numpy as np
import pytest

from support import FAFTRACK, ROOT, excerpt, overlaps, parse_boxes, refusal, run, truth_of

FRAMES = 12
TRUTH = "groundtruth_rect.txt"


@pytest.fixture
def clip(rendered, tmp_path):
    return excerpt(rendered, tmp_path / "a clip, é", FRAMES)


@pytest.fixture(scope="module")
def clean(rendered, tmp_path_factory):
    return track(excerpt(rendered, tmp_path_factory.mktemp("clean"), FRAMES))


def track(*arguments):
    return run(FAFTRACK, "track", *arguments).stdout


def recode(clip, extension, convert=lambda image: image, flags=()):
    for path in [*(clip / "img").iterdir()]:
        image = convert(cv2.imread(str(path)))
        path.unlink()
        path.with_suffix(extension).write_bytes(cv2.imencode(extension, image, flags)[1].tobytes())


def test_rows_follow_the_target_and_start_with_the_box(clip, clean):
    boxes = parse_boxes(clean)
    assert np.array_equal(boxes[0], truth_of(clip)[0])
    assert overlaps(boxes, truth_of(clip)).min() > 0.75
    assert (boxes[1:] != boxes[1:].round()).any()


def test_a_plain_folder_with_a_box_gives_the_same_rows(clip, clean):
    assert track(clip / "img", "--box", clean.split()[0], "--threads", "3") == clean


@pytest.mark.parametrize(
    "flags", [["--box=-5.5,-2,90,80", "--seed=-3"], ["--box", "-5.5,-2,90,80"]]
)
def test_flags_take_negative_numbers(clip, flags):
    assert track(clip, *flags).split()[0] == "-5.5,-2,90,80"


def test_jsonl_goes_to_a_file_in_new_folders(clip, clean, tmp_path):
    out = tmp_path / "new" / "folders" / "boxes.jsonl"
    result = run(FAFTRACK, "track", clip, "--format", "jsonl", "--out", out)
    assert result.stdout == ""
    assert f"{FRAMES} frames" in result.stderr
    assert [*out.parent.iterdir()] == [out]
    rows = [json.loads(line) for line in out.read_text().splitlines()]
    for number, (row, box) in enumerate(zip(rows, parse_boxes(clean), strict=True)):
        assert 0.25 < row.pop("score") <= 1
        assert row == {"frame": number, "target": 0, "box": [*box], "status": "tracked"}


def test_out_may_be_a_link_or_a_device(clip, clean, tmp_path):
    (tmp_path / "real").write_text("old")
    (tmp_path / "link").symlink_to("real")
    track(clip, "--out", tmp_path / "link")
    assert (tmp_path / "real").read_text() == clean
    assert track(clip, "--out", "/dev/stdout") == clean
    assert "No space left" in refusal(FAFTRACK, "track", clip, "--out", "/dev/full")


def test_the_model_file_tracks_as_the_built_in_model(clip, clean):
    assert track(clip, "--model", ROOT / "weights/faf.safetensors") == clean
    assert track(clip, "--preset", "tuned") == clean


def test_presets_are_starting_points_for_set(clip, clean):
    paper, atom = (track(clip, "--preset", name) for name in ("paper", "atom"))
    assert len({clean, paper, atom}) == 3
    assert track(clip, "--set=voting=0", "--preset=paper", "--set", "fused_samples=0") == atom


def test_stray_files_and_the_style_of_names_change_nothing(clip, clean):
    for path in [*(clip / "img").iterdir()]:
        path.rename(path.with_name(f"Take7_{int(path.stem) - 1}.JPEG"))
    for stray in ("._Take7_1.JPEG", ".DS_Store", "Thumbs.db", "notes.txt"):
        (clip / "img" / stray).write_text("not a frame")
    assert track(clip) == clean


@pytest.mark.parametrize("extension", [".png", ".bmp", ".ppm"])
def test_lossless_copies_track_the_same(clip, extension):
    recode(clip, ".png")
    expected = track(clip)
    recode(clip, extension)
    assert track(clip) == expected
    assert overlaps(parse_boxes(expected), truth_of(clip)).min() > 0.75


def test_exif_orientation_is_applied(clip):
    """Frame n has orientation n. OpenCV's reading of it is the reference."""
    upright = excerpt(clip, clip / "upright", 8)
    turned = excerpt(clip, clip / "turned", 8)
    for number, path in enumerate(sorted((turned / "img").iterdir()), 1):
        order, mark = ("<", b"II") if number % 2 else (">", b"MM")
        tiff = mark + struct.pack(f"{order}HIHHHIHHI", 42, 8, 1, 0x112, 3, 1, number, 0, 0)
        segment = b"\xff\xe1" + struct.pack(">H", len(tiff) + 8) + b"Exif\0\0" + tiff
        image = cv2.imread(str(path))
        stored = image.transpose(1, 0, 2) if number >= 5 else image
        stored = stored[
            :: -1 if number in (3, 4, 6, 7) else 1, :: -1 if number in (2, 3, 7, 8) else 1
        ]
        jpeg = cv2.imencode(".jpg", stored)[1].tobytes()
        path.write_bytes(jpeg[:2] + segment + jpeg[2:])
        assert cv2.absdiff(cv2.imread(str(path)), image).mean() < 3
    assert overlaps(parse_boxes(track(turned)), parse_boxes(track(upright))).min() > 0.9


def test_names_and_files_that_could_be_misread_are_refused(tmp_path):
    for name in ("t0.25", "t0.5"):
        cv2.imwrite(str(tmp_path / f"{name}.pgm"), np.zeros((9, 9), np.uint16))
    assert "has decimals" in refusal(FAFTRACK, "track", tmp_path, "--box=1,1,4,4")
    (tmp_path / "t0.5.pgm").rename(tmp_path / "t0.50.pgm")
    assert len(track(tmp_path, "--box=1,1,4,4").split()) == 2


def test_grey_progressive_jpegs_track(clip):
    flags = (cv2.IMWRITE_JPEG_PROGRESSIVE, 1)
    recode(clip, ".jpg", lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), flags)
    assert overlaps(parse_boxes(track(clip)), truth_of(clip)).min() > 0.7


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n\r\n",
        lambda text: text.replace(",", "\t").rstrip(),
        lambda text: text.splitlines()[0],
    ],
)
def test_truth_as_people_save_it(clip, clean, change):
    (clip / TRUTH).write_text(change((clip / TRUTH).read_text()))
    assert track(clip) == clean


def test_otb_late_start(tmp_path):
    """Only the frames from 300 on are images here, and the 305th is where the run must stop."""
    folder = tmp_path / "David"
    (folder / "img").mkdir(parents=True)
    for number in range(1, 771):
        (folder / "img" / f"{number:04d}.png").touch()
    for number in range(300, 305):
        cv2.imwrite(str(folder / "img" / f"{number:04d}.png"), np.zeros((32, 32), np.uint8))
    (folder / TRUTH).write_text("4,4,9,9\n" * 471)
    result = run(FAFTRACK, "track", ".", cwd=folder, check=False)
    assert len(result.stdout.split()) == 5
    assert "0305.png: the file is empty" in result.stderr


def test_an_empty_first_truth_file_is_passed_over(clip, clean):
    (clip / TRUTH).rename(clip / "groundtruth_rect.2.txt")
    (clip / "groundtruth_rect.1.txt").touch()
    assert track(clip) == clean
    (clip / "groundtruth_rect.1.txt").write_text("1,1,5,5")
    assert "two targets" in refusal(FAFTRACK, "track", clip)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--box", "1,2,3"], "'1,2,3' is not four numbers"),
        (["--box", ""], "'' is not four numbers"),
        (["--box", "1,2,0,4"], "1,2,0,4 has no area"),
        (["--box", "nan,2,3,4"], "nan,2,3,4 must have finite"),
        (["--box", "700,2,3,4"], "700,2,3,4 lies outside the 640 x 360 image"),
        (["--device", "gpu"], "device 'gpu' is not"),
        (["--device", "cuda:99"], "cannot use cuda:99"),
        (["--threads", "-1"], "threads is -1"),
        (["--format", "xml"], "xml"),
        (["--set", "voting=2"], "voting is 2"),
        (["--preset", "best"], "no preset 'best'"),
        (["--set", "voting"], "NAME=NUMBER"),
        (["--model", "no\nsuch"], "model no?such: No such file"),
        (["--model", ROOT / "README.md"], "README.md: not a safetensors file"),
        (["--frobnicate"], "--frobnicate"),
    ],
)
def test_a_bad_flag_is_named_and_the_output_is_untouched(clip, tmp_path, flags, cause):
    out = tmp_path / "out.txt"
    out.write_text("earlier results")
    assert cause in refusal(FAFTRACK, "track", clip, "--out", out, *flags)
    assert [*tmp_path.glob("out*")] == [out]
    assert out.read_text() == "earlier results"


def test_a_bad_folder_is_named(clip, tmp_path):
    assert "nowhere: no such file or folder" in refusal(FAFTRACK, "track", tmp_path / "nowhere")
    assert "holds no JPEG" in refusal(FAFTRACK, "track", tmp_path)
    assert "no ground truth" in refusal(FAFTRACK, "track", clip / "img")
    (clip / "img/3.jpg").unlink()
    assert "12 rows for 11 frames" in refusal(FAFTRACK, "track", clip)
    shutil.copyfile(clip / "img/4.jpg", clip / "img/04.png")
    assert "same frame number" in refusal(FAFTRACK, "track", clip)


@pytest.mark.parametrize("name", [TRUTH, "img/5.jpg"])
def test_the_output_never_replaces_an_input(clip, name):
    before = (clip / name).read_bytes()
    assert "overwrite" in refusal(FAFTRACK, "track", clip, "--out", clip / name)
    assert (clip / name).read_bytes() == before


@pytest.mark.parametrize("extension", [".jpg", ".png", ".bmp", ".ppm"])
@pytest.mark.parametrize("kept", [0, 0.001, 0.5, 0.99])
def test_a_cut_frame_is_named_and_earlier_rows_are_kept(clip, tmp_path, extension, kept):
    recode(clip, extension)
    frame = clip / "img" / f"4{extension}"
    frame.write_bytes(frame.read_bytes()[: int(kept * frame.stat().st_size)])
    assert f"{frame}: " in refusal(
        FAFTRACK, "track", clip, "--out", tmp_path / "out", "--threads=4"
    )
    assert not (tmp_path / "out").exists()
    assert len((tmp_path / "out.partial").read_text().split()) == 3


def test_a_change_of_size_is_named(clip):
    (clip / "img/2.jpg").write_bytes(
        cv2.imencode(".jpg", np.zeros((20, 30), np.uint8))[1].tobytes()
    )
    assert "2.jpg: it is 30 x 20 pixels, but the first" in refusal(FAFTRACK, "track", clip)


def test_info_and_the_choice_of_device(clip):
    info = run(FAFTRACK, "info").stdout
    assert info.startswith("faftrack 0.")
    assert "device: cpu (" in info
    assert "model:  faf (FAF, format 1" in info
    has_gpu = "no GPU" not in info
    assert ("on cuda:" in run(FAFTRACK, "track", clip).stderr) == has_gpu
    assert (run(FAFTRACK, "track", clip, "--device=cuda", check=False).returncode == 0) == has_gpu
