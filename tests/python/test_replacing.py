"""What `faftrack track` may replace, and what a resumed run notices."""

import shutil
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from PIL import Image

from made_up import SIZE, otb_sequence, write
from support import FAFTRACK, TRUTH, ffmpeg, refusal, run, track, wait_until

LIGHT = "--model=histogram", "--threads=1"
START = "--box=20,30,32,24", *LIGHT


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    otb_sequence(folder / "seq", 8)
    ffmpeg("-i", folder / "seq/img/%04d.jpg", folder / "a.mp4")
    ffmpeg("-i", folder / "a.mp4", "-vf", "negate", folder / "b.mp4")
    ffmpeg("-i", folder / "a.mp4", "-pix_fmt", "yuv420p", folder / "a.y4m")
    return folder


@pytest.fixture(autouse=True)
def here(sources, tmp_path, monkeypatch):
    shutil.copytree(sources, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def refused(*arguments):
    """The message of a run that must leave every file as it is."""

    def snapshot():
        return {path: path.stat().st_mtime_ns for path in Path().rglob("*")}

    before = snapshot()
    message = refusal(FAFTRACK, "track", *arguments)
    assert snapshot() == before
    return message


@pytest.mark.parametrize(
    ("flag", "name", "source", "cause"),
    [
        ("--out", "b.mp4", None, "--render"),
        ("--out", "new.MOV", None, "--render"),
        ("--out", "film", "b.mp4", "not a text file"),
        ("--out", "film", "a.y4m", "not a text file"),
        ("--save-state", "film", "b.mp4", "not a saved state"),
        ("--save-state", "boxes.txt", f"seq/{TRUTH}", "not a saved state"),
        ("--out", f"seq/{TRUTH}", None, "ground truth"),
        ("--out", "Ball/Ball_gt.txt", f"seq/{TRUTH}", "ground truth"),
        ("--out", "uav/anno/UAV123/car1.txt", f"seq/{TRUTH}", "ground truth"),
        ("--out", "link.txt", None, "ground truth"),
    ],
)
def test_an_output_replaces_nothing_of_another_kind(here, flag, name, source, cause):
    (here / "uav/data_seq").mkdir(parents=True)
    (here / "link.txt").symlink_to(f"seq/{TRUTH}")
    if source:
        write(here / name, (here / source).read_bytes())
    assert cause in refused("seq/img", *START, flag, name)


def test_an_output_replaces_one_of_its_own_kind(here):
    write(here / "boxes.txt", "as Notepad saves it".encode("utf-16"))
    for last in (1, 2):
        outputs = "--out=boxes.txt", "--save-state=state", "--render=b.mp4"
        track("a.mp4", *START, f"--last={last}", *outputs)
    assert len((here / "boxes.txt").read_text().split()) == 3
    assert len(track("b.mp4", *START).split()) == 3
    assert len(track("a.mp4", "--resume=state").split()) == 5


def test_a_preview_never_replaces_what_a_playlist_or_a_pipe_draws_on(here):
    before = (here / "a.mp4").read_bytes()
    write(here / "list.ffconcat", "ffconcat version 1.0\nfile a.mp4\n")
    refused("list.ffconcat", *START, "--render=a.mp4")
    command = [FAFTRACK, "track", "-", *START, "--render=a.mp4"]
    done = subprocess.run(command, input=(here / "a.y4m").read_bytes(), capture_output=True)
    assert b"the input may come from it" in done.stderr
    assert (here / "a.mp4").read_bytes() == before
    track("a.mp4", *START, "--last=0", "--render=shown.mp4")
    write(here / "list.ffconcat", "ffconcat version 1.0\nfile shown.mp4\n")
    assert "may come from it" in refused("list.ffconcat", *START, "--render=shown.mp4")
    shutil.copyfile("shown.mp4", "broken.mp4.partial")
    assert "may come from it" in refused("list.ffconcat", *START, "--render=broken.mp4")
    track("list.ffconcat", *START, "--render=pictures")
    assert "may come from it" in refused("list.ffconcat", *START, "--render=pictures")


def test_a_preview_folder_has_one_run_at_a_time_and_keeps_other_frames(here):
    command = [FAFTRACK, "track", "-", *START, "--first=4", "--out=first.txt", "--render=shown"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as first:
        first.stdin.write((here / "a.y4m").read_bytes())
        first.stdin.flush()
        wait_until((here / "shown/preview.partial/preview_000004.jpg").exists)
        assert "another run" in refusal(FAFTRACK, "track", "seq", *LIGHT, "--render=shown")
    assert first.returncode == 0
    track("seq", *LIGHT, "--last=1", "--render=shown")
    names = sorted(path.name for path in (here / "shown").iterdir())
    assert names == [f"preview_00000{n}.jpg" for n in (0, 1, 4, 5, 6, 7)]


def test_the_format_follows_the_extension_unless_it_is_given(here):
    for name, form in {"a.csv": "csv", "a.JSONL": "jsonl", "a.xml": "cvat", "a.dat": "txt"}.items():
        track("seq", *LIGHT, "--last=1", "--out", name)
        assert (here / name).read_text() == track("seq", *LIGHT, "--last=1", "--format", form)
    track("seq", *LIGHT, "--last=0", "--out=a.csv", "--format=txt")
    assert (here / "a.csv").read_text() == "20,30,32,24\n"


@pytest.mark.parametrize("frames", ["seq/img", "a.mp4"])
@pytest.mark.parametrize(
    ("flags", "end"),
    [([], None), (["--last=4"], 6), (["--first=1", "--last=4"], 7), (["--last=6"], None)],
)
def test_a_cvat_track_closes_on_a_frame_of_the_task(frames, flags, end):
    label = "--label=<\uffff&\ufffe>"
    root = ET.fromstring(track(frames, *START, label, "--format=cvat", "--step=3", *flags))
    closings = [int(box.get("frame")) for box in root.findall("*/box[@outside='1']")]
    assert closings == ([end] if end else [])
    assert root.find("track").get("label") == "<\ufffd&\ufffd>"


def test_the_summary_counts_lost_and_uncertain_frames(here):
    for number in range(9, 12):
        Image.new("RGB", SIZE).save(here / f"seq/img/{number:04}.jpg")
    done = run(FAFTRACK, "track", "seq/img", *START, "--format=csv")
    lost, uncertain = (done.stdout.count(status) for status in ("lost", "uncertain"))
    assert lost > 1
    assert f"lost on {lost} frames, uncertain on {uncertain}\n" in done.stderr


def test_a_resumed_run_keeps_the_model_parameters_and_flags(here):
    flags = *START, "--set=size_rate=0", "--exact", "--reverse", "--step=2", "--format=csv"
    track("a.mp4", *flags, "--first=4", "--out=rows", "--save-state=state")
    track("a.mp4", "--resume=state", "--set=crop_side=" + crop_side(), "--out=rows")
    assert (here / "rows").read_text() == track("a.mp4", *flags)


def crop_side():
    printed = run(FAFTRACK, "parameters", "--model=histogram").stdout
    return dict(line.split(" = ") for line in printed.splitlines())["crop_side"]


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--set=size_rate=0.125", "is now 0.125"),
        ("--exact", "--exact"),
        ("--label=cat", "labels"),
        ("--format=csv", "its format is txt"),
        ("--no-rotate", "--no-rotate"),
        ("--first=6", "skipped"),
    ],
)
def test_rows_of_other_flags_are_not_appended(flag, cause):
    track("a.mp4", *START, "--last=3", "--out=rows", "--save-state=state")
    assert cause in refused("a.mp4", "--resume=state", "--out=rows", flag)


def test_a_changed_parameter_applies_to_new_rows_and_is_named():
    track("a.mp4", *START, "--last=3", "--save-state=state")
    done = run(FAFTRACK, "track", "a.mp4", "--resume=state", "--set=size_rate=0.125")
    assert "is now 0.125" in done.stderr
    assert done.stdout != track("a.mp4", "--resume=state")


def test_a_resumed_run_drops_no_rows(here):
    track("a.mp4", *START, "--out=rows", "--save-state=state")
    first = (here / "rows").read_text()
    resume = "b.mp4", "--resume=state", "--first=0"
    track(*resume, "--out=rows")
    assert "rows from after the state" in refused(*resume, "--out=rows")
    (here / "rows").rename(here / "rows.partial")
    assert "rows from after the state" in refused(*resume, "--out=rows")
    (here / "rows.partial").unlink()
    assert "no longer there" in refused(*resume, "--out=rows")
    write(here / "rows", "")
    assert "has changed" in refused(*resume, "--out=rows")
    write(here / "others", first[:-9])
    assert "other rows" in refused(*resume, "--out=others")


def test_other_frames_under_the_same_name_are_noticed_but_more_frames_are_not(here):
    whole = (here / "a.y4m").read_bytes()
    write(here / "a.y4m", whole[: whole.rindex(b"FRAME\n")])
    before = track("a.y4m", *START, "--save-state=state")
    write(here / "a.y4m", whole)
    assert before + track("a.y4m", "--resume=state") == track("a.y4m", *START)
    write(here / "a.y4m", whole[:999] + b"?" + whole[1000:])
    assert "other frames under this name" in refused("a.y4m", "--resume=state")
    track("seq", *LIGHT, "--last=3", "--save-state=state")
    shutil.copyfile("seq/img/0001.jpg", "seq/img/0004.jpg")
    assert "other frames under this name" in refused("seq", "--resume=state")


def test_rows_of_a_replaced_video_are_not_continued():
    track("a.mp4", *START, "--last=3", "--out=rows", "--save-state=state")
    shutil.copyfile("b.mp4", "a.mp4")
    resume = "a.mp4", "--resume=state", "--first=4"
    assert "other frames under this name" in refused(*resume, "--out=rows")
    assert len(track(*resume).split()) == 4


@pytest.mark.parametrize(
    ("flags", "passed", "ahead"), [(["--last=3"], 2, 7), (["--reverse", "--first=3"], 7, 2)]
)
def test_a_state_notices_any_replaced_frame_that_it_has_passed(flags, passed, ahead):
    track("seq/img", *START, *flags, "--save-state=state")
    shutil.copyfile("seq/img/0001.jpg", f"seq/img/{ahead:04}.jpg")
    track("seq/img", "--resume=state")
    shutil.copyfile("seq/img/0001.jpg", f"seq/img/{passed:04}.jpg")
    assert "other frames under this name" in refused("seq/img", "--resume=state")
