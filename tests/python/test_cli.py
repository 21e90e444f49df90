"""The faftrack command's flags and refusals."""

import json
import shutil

import numpy as np
import pytest

from support import (
    FAFTRACK,
    FRAMES,
    ROOT,
    TRUTH,
    overlaps,
    parse_boxes,
    refusal,
    run,
    track,
    truth_of,
)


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
        (["--first", "12"], "it has no frame 12, only 0 to 11"),
        (["--first", "5", "--last", "4"], "--first 5 is after --last 4"),
        (["--step", "0"], "'0' is not a whole number from 1"),
        (["--label", "a", "--label", "b"], "2 labels for 1 targets"),
        (["--label", "a\nb"], "is not a line of UTF-8 text"),
        (["--render", "preview.txt"], "render to .mp4"),
        (["--box=1,1,9,9"] * 1025, "over 1024 targets"),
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


def test_info_and_the_choice_of_device(clip):
    info = run(FAFTRACK, "info").stdout
    assert info.startswith("faftrack 0.")
    assert "device: cpu (" in info
    assert "model:  faf (FAF, format 2" in info
    has_gpu = "no GPU" not in info
    assert ("on cuda:" in run(FAFTRACK, "track", clip).stderr) == has_gpu
    assert (run(FAFTRACK, "track", clip, "--device=cuda", check=False).returncode == 0) == has_gpu


@pytest.mark.parametrize(
    "box",
    ["100,0,1,360", "120.25,180.5,0.5,0.75", "-60,150,100,68", "0,0,640,360", "639,359,900,900"],
)
def test_any_box_with_visible_area_is_tracked(clip, box):
    boxes = parse_boxes(track(clip, f"--box={box}"))
    assert np.array_equal(boxes[0], parse_boxes(box)[0])
    assert len(boxes) == FRAMES
    assert np.isfinite(boxes).all()
    assert (boxes[:, 2:] > 0).all()


def test_each_of_several_targets_goes_as_it_would_alone(clip, clean):
    boxes = [clean.split()[0], "300,100,60,60", "480,200,70,50"]
    rows = track(clip, *(f"--box={box}" for box in boxes)).splitlines()
    alone = [track(clip, "--box", box).split() for box in boxes]
    assert [tuple(row.split("\t")) for row in rows] == [*zip(*alone, strict=True)]


def test_every_parameter_is_documented_and_can_be_set_from_a_file(clip, tmp_path):
    printed = run(FAFTRACK, "parameters", "--preset=fast").stdout
    manual = (ROOT / "docs/parameters.md").read_text()
    assert [line for line in printed.splitlines() if f"`{line.split()[0]}`" not in manual] == []
    (tmp_path / "fast.ini").write_text(printed)
    assert track(clip, "--config", tmp_path / "fast.ini") == track(clip, "--preset=fast")


@pytest.mark.parametrize(
    "text",
    [
        b"preset = fast\nvoting = 0\nsize_rate = 0.5\n",
        b"\xef\xbb\xbf; mine\r\n[all]\r\n\r\nVoting=False\r\nsize-rate\t.5 # slow\r\nPreset=Fast",
        b"---\npreset: 'fast'\nvoting: off\nsize_rate: 5e-1\n",
        b'{\n  "preset": "fast",\n  "voting": false,\n  "size_rate": 0.5\n}\n',
        b'{"preset": "fast", "voting": false, "size_rate": 0.5}',
        "preset = “fast”\r\nvoting\xa0= no\r\nsize_rate = +0.5\r\n".encode("utf-16"),
    ],
)
def test_config_as_people_type_it(tmp_path, text):
    (tmp_path / "config").write_bytes(text)
    expected = run(FAFTRACK, "parameters", "--preset=fast", "--set=voting=0", "--set=size_rate=0.5")
    assert "crop_side = 160\n" in expected.stdout
    assert "size_rate = 0.5\n" in expected.stdout
    assert run(FAFTRACK, "parameters", "--config", tmp_path / "config").stdout == expected.stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\nvotin = 1", "config: line 2: there is no parameter 'votin'"),
        ("size_rate = 0,5", "line 1: size_rate is '0,5'"),
        ("size_rate = 7", "line 1: size_rate is 7"),
        ("voting", "line 1: 'voting' is not name = value"),
        ("voting = 1\nvoting = 0", "line 2: 'voting' has another value on line 1"),
        ("voting = 1; proposals = 99", "line 1: proposals is 99"),
    ],
)
def test_a_bad_config_is_named(tmp_path, text, cause):
    (tmp_path / "config").write_text(text)
    assert cause in refusal(FAFTRACK, "parameters", "--config", tmp_path / "config")
