"""Ground truth as data sets ship it and people save it."""

import cv2
import numpy as np
import pytest

from support import FAFTRACK, TRUTH, refusal, rows_of, run, track, truth_of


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
    "absent", ["NaN,NaN,NaN,NaN", "0,0,0,0", "-1,-1,-1,-1", "0", "NA,NA,NA,NA"]
)
def test_an_absent_row_keeps_its_place_but_cannot_start(clip, absent):
    rows = (clip / TRUTH).read_text().split()
    rows[2] = absent
    (clip / TRUTH).write_text("\n".join(rows))
    assert rows_of(clip, "--first=3")[0]["box"] == [*map(float, rows[3].split(","))]
    assert "row 3: the target is absent" in refusal(FAFTRACK, "track", clip, "--first=2")


@pytest.mark.parametrize("form", ["csv", "jsonl", "mot", "cvat"])
def test_our_own_results_are_box_files(clip, tmp_path, form):
    flags = clip / "img", "--model=histogram"
    out = "--format", form, "--label", 'a; "b", 1 2', "--out", tmp_path / "boxes"
    track(*flags, "--box=120,80,64,48", "--reverse", *out)
    start = track(*flags, "--truth", tmp_path / "boxes", "--first=11")
    assert start == "120,80,64,48\n"


def test_a_row_that_names_its_image_belongs_to_it(clip, tmp_path):
    (tmp_path / "one.csv").write_text("file,x,y,w,h\nimg\\10.jpg,1,2,30,40")
    flags = clip / "img", "--truth", tmp_path / "one.csv"
    assert "--first 9 starts on its next box" in refusal(FAFTRACK, "track", *flags)
    assert track(*flags, "--first=9", "--last=9") == "1,2,30,40\n"


@pytest.mark.parametrize(
    "flags", [["--label=", "--reverse"], ["--label", "--reverse"], ["--out=", "other.txt"]]
)
def test_a_flag_without_its_value_takes_no_other(clip, flags):
    assert f"{flags[0]} has no value" in refusal(FAFTRACK, "track", clip, *flags)


def test_text_may_come_from_a_pipe(clip):
    command = FAFTRACK, "track", clip / "img", "--truth=/dev/stdin", "--last=0"
    assert run(*command, input="x;y;w;h\n1,5;2;30;40").stdout == "1.5,2,30,40\n"
    printed = run(FAFTRACK, "parameters", "--config=/dev/stdin", input="size_rate = 0.125").stdout
    assert "size_rate = 0.125\n" in printed


@pytest.mark.parametrize("box", ["0.6,0.4,0.07,0.2", "0,0,1,1", ".1,.1,.5,.1,.5,.5,.1,.5"])
def test_a_box_in_fractions_is_refused(clip, tmp_path, box):
    assert "give it in pixels" in refusal(FAFTRACK, "track", clip, "--box", box)
    (tmp_path / "list.csv").write_text(f'"{clip}",{box}')
    message = refusal(FAFTRACK, "batch", tmp_path / "list.csv", "--out", tmp_path / "out")
    assert "line 1: the box" in message and "give it in pixels" in message


@pytest.mark.parametrize(
    "column", ["start_time", "Time (s)", "timestamp_ms", "t", "Frame #", "end"]
)
def test_a_list_cannot_say_when_a_target_starts(tmp_path, column):
    (tmp_path / "list.csv").write_text(f"video,{column},x,y,w,h\na.mp4,8,1,2,30,40")
    message = refusal(FAFTRACK, "batch", tmp_path / "list.csv", "--out", tmp_path / "out")
    assert "a list cannot have the column" in message


def test_an_empty_first_cell_shifts_nothing_in_a_list(clip, tmp_path):
    text = f"label\tvideo\tx\ty\tw\th\tframe_width\n\t{clip}\t1,5\t2\t30\t40\t640"
    (tmp_path / "list.tsv").write_text(text)
    run(FAFTRACK, "batch", tmp_path / "list.tsv", "--out", tmp_path / "out", "--last=0")
    assert [path.read_text() for path in tmp_path.glob("out/*.txt")] == ["1.5,2,30,40\n"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ("\ufeff\n<!DOCTYPE html><p>Sign in", "it is a web page"),
        ("version https://git-lfs.github.com/spec/v1\n", "it is a Git LFS pointer"),
    ],
)
def test_a_failed_download_is_named(tmp_path, content, cause):
    (tmp_path / "model").write_text(content)
    assert cause in refusal(FAFTRACK, "parameters", "--model", tmp_path / "model")


def test_a_bad_row_is_named(clip):
    np.savetxt(clip / TRUTH, truth_of(clip), "%g", header="boxes", footer="1 2 3", comments="")
    assert f"{TRUTH}: line 14: the box '1,2,3'" in refusal(FAFTRACK, "track", clip)
