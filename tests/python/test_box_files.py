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


def test_our_own_csv_is_a_box_file(clip, clean, tmp_path):
    track(clip, "--format=csv", "--label", 'a; "b", 1 2', "--out", tmp_path / "boxes.csv")
    assert track(clip / "img", "--truth", tmp_path / "boxes.csv") == clean
    track(clip, "--format=csv", "--reverse", "--out", tmp_path / "boxes.csv")
    assert "boxes.csv: line 3: frame '10' is not the next" in refusal(
        FAFTRACK, "track", clip, "--truth", tmp_path / "boxes.csv"
    )


def test_a_bad_row_is_named(clip):
    np.savetxt(clip / TRUTH, truth_of(clip), "%g", header="boxes", footer="1 2 3", comments="")
    assert f"{TRUTH}: line 14: the box '1,2,3'" in refusal(FAFTRACK, "track", clip)
