"""`faftrack batch`: its list, its outputs, shards, and going on after a stop."""

import os
import shutil
import signal
import subprocess

import pytest

from support import FAFTRACK, excerpt, ffmpeg, refusal, run, track, wait_until

FAST = ["--preset", "fast"]
BOX, OTHER = "120,80,64,48", "300.5,200,40,50"


@pytest.fixture(scope="module")
def sources(rendered, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    shutil.copytree(excerpt(rendered, folder / "sequence", 3) / "img", folder / "frames")
    for name, frames in [("a.mp4", 4), ("b.mp4", 5)]:
        images = rendered / "img/%d.jpg"
        ffmpeg("-start_number", frames, "-i", images, "-frames", frames, folder / name)
    ffmpeg("-stream_loop", 2000, "-i", folder / "b.mp4", "-c", "copy", folder / "long.mp4")
    return folder


@pytest.fixture
def here(sources, tmp_path, monkeypatch):
    """The videos and the list are in data/, which is not the current folder."""
    shutil.copytree(sources, tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def write_list(here, *rows):
    (here / "data/list.csv").write_text("\n".join(rows) + "\n")


def command(*flags, out="out"):
    return [FAFTRACK, "batch", "data/list.csv", "--out", out, *FAST, *flags]


def tracked(video, *flags):
    return track(video, *FAST, *flags)


def results(folder):
    files = [path for path in folder.rglob("*") if path.suffix in (".txt", ".csv")]
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def waiting(*flags):
    rows = [line.split("\t") for line in run(*command("--list", *flags)).stdout.splitlines()]
    return [name for state, name in rows if state == "waiting"]


def test_results_equal_those_of_track(here):
    write_list(here, f"a.mp4,{BOX},car", f"frames/,{BOX}", f'./a.mp4,{OTHER},"=a, ""b"""')
    flags = ["--format", "csv", "--first", 1, "--seed", 3]
    run(*command(*flags, "--render"))
    two = ["--box", BOX, "--label", "car", "--box", OTHER, "--label", '=a, "b"']
    assert results(here / "out") == {
        "a.mp4.csv": tracked("data/a.mp4", *two, *flags, "--render", "alone.mp4"),
        "frames.csv": tracked("data/frames", "--box", BOX, *flags),
    }
    previews = ["out/a.mp4.preview.mp4", "alone.mp4"]
    assert len({run("ffmpeg", "-i", path, "-f", "md5", "-").stdout for path in previews}) == 1


NAME = "2024 05 trip; é.mp4"
LISTS = {
    "plain": f"{NAME},120.5,80,64,48,red car",
    "excel": f"\ufeffsep=,\r\nMy clips,,\r\n,,\r\nVideo,X,Y,W,H,Label\r\n{NAME},120.5,80,64,48,"
    "red car\r\n,,,,,\r\n",
    "semicolons": f'"{NAME}";120,5;80;64;48;red car',
    "tabs": f"note\tfile\tx\ty\twidth\theight\tclass\na, b\t{NAME}\t120.5\t80\t64\t48\tred car",
    "index": f",path,x,y,w,h,label\n0,{NAME},120.5,80,64,48,red car",
    "spaces": f'# a comment\n"{NAME}"  120.5 80 64 48 "red car"',
    "corners": "filename,width,height,class,xmin,ymin,xmax,ymax\n"
    f"{NAME},640,360,red car,120.5,80,184.5,128",
    "one cell": f'# label,bbox,video\nred car,"[120.5, 80, 64, 48]",{NAME}',
}


@pytest.mark.parametrize("form", [*LISTS, "utf-16"])
def test_a_list_reads_the_same_however_it_was_saved(here, form):
    (here / "data/frames").rename(here / "data" / NAME)
    text = LISTS[form].encode() if form in LISTS else LISTS["tabs"].encode(form)
    (here / "data/list.csv").write_bytes(text)
    run(*command("--format", "csv", "--last", 0))
    [_, row] = results(here / "out")[NAME + ".csv"].replace('"', "").splitlines()
    assert row == "0,0,red car,120.5,80,64,48,1,tracked"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([""], "lists no videos"),
        (["a.mp4,1,2,3", f"b.mp4,{BOX}"], "line 1: 'a.mp4,1,2,3' is not"),
        ([f"a.mp4,{BOX}", "b.mp4"], "line 2: 'b.mp4' is not"),
        ([f"a.mp4,7,{BOX}"], "line 1"),
        (["video,a,b,c,d", f"a.mp4,{BOX}"], "line 1"),
        (["a.mp4,1,2,0,4"], "line 1: its start box lacks"),
        (["video,x,y,w,h", "a.mp4,,,,"], "line 2: its start box lacks"),
        (["video,x,y,w,h", f",{BOX}"], "line 2: it names no video"),
        (["video,x,y,w,h", "a.mp4,1,5,2,5,3,4"], "line 2: it has more fields"),
        (["video,frame,x,y,w,h", f"a.mp4,9,{BOX}"], "the column 'frame'"),
        ([f"a.mp4,{BOX},a\x1bb"], "line 1: the label"),
    ],
)
def test_a_bad_list_is_refused_before_anything_is_written(here, rows, cause):
    write_list(here, *rows)
    message = refusal(*command())
    assert message.startswith("faftrack: data/list.csv: ")
    assert cause in message
    assert not (here / "out").exists()


def test_a_row_is_never_taken_for_a_header(here):
    (here / "data/frames").rename(here / "data/clip")
    write_list(here, f"clip,{BOX},box", f"a.mp4,{BOX}")
    assert sorted(waiting()) == ["a.mp4", "clip"]


def test_namesakes_get_outputs_of_their_own(here):
    copies = {"data/x/a.mp4": "b", "a.mp4": "b", "far/a.mp4": "a"}
    for path, source in copies.items():
        (here / path).parent.mkdir(exist_ok=True)
        shutil.copyfile(here / f"data/{source}.mp4", path)
    videos = ["a.mp4", "x/a.mp4", "../a.mp4", f"{here}/far/a.mp4"]
    write_list(here, *(f"{video},{100 + i},80,64,48" for i, video in enumerate(videos)))
    run(*command("--last", 0))
    names = {text[:3]: name for name, text in results(here / "out").items()}
    assert [names["100"], names["101"], names["102"]] == [
        "a.mp4.txt",
        "x/a.mp4.txt",
        "a.mp4-4a9d09ef.txt",
    ]
    assert names["103"].startswith("a.mp4-")


def test_only_what_changed_is_redone(here):
    write_list(here, f"a.mp4,{BOX}", f"b.mp4,{BOX}", f"frames,{BOX}")
    assert sorted(waiting()) == ["a.mp4", "b.mp4", "frames"]
    assert not (here / "out").exists()
    run(*command())
    assert waiting() == []
    assert len(waiting("--render")) == len(waiting("--format", "mot")) == 3

    untouched = (here / "out/frames.txt").stat().st_mtime_ns
    write_list(here, f"frames,{BOX}", f"a.mp4,{OTHER}", f"b.mp4,{BOX}")
    shutil.copyfile(here / "data/a.mp4", here / "data/b.mp4")
    run(*command())
    assert (here / "out/frames.txt").stat().st_mtime_ns == untouched
    assert results(here / "out")["a.mp4.txt"] == tracked("data/a.mp4", "--box", OTHER)
    assert results(here / "out")["b.mp4.txt"] == tracked("data/a.mp4", "--box", BOX)

    shutil.copyfile(here / "data/frames/1.jpg", here / "data/frames/2.jpg")
    os.utime(here / "data/b.mp4")
    (here / "out/a.mp4.txt").unlink()
    assert sorted(waiting()) == ["a.mp4", "frames"]


def test_other_settings_are_refused_by_name(here):
    write_list(here, f"frames,{BOX}")
    run(*command())
    before = results(here / "out")
    assert 'seed was "0" and is now "1"' in refusal(*command("--seed", 1))
    assert "parameter size_rate was" in refusal(*command("--set", "size_rate=0.5", "--list"))
    assert "--step was" in refusal(*command("--step", 2))
    assert "model was" in refusal(*command()[:5], "--model", "histogram")
    if "int8" in run(FAFTRACK, "info").stdout:
        assert "arithmetic was" in refusal(*command("--exact", "--device", "cpu"))
    (here / "out/faftrack-settings.ini").unlink()
    assert "unknown settings" in refusal(*command())
    assert results(here / "out") == before


def test_a_folder_from_before_a_parameter_goes_on_with_the_value_that_it_implies(here):
    write_list(here, f"frames,{BOX}")
    run(*command("--set=motion_lead=0"))
    stamp = here / "out/faftrack-settings.ini"
    lines = stamp.read_text().splitlines(keepends=True)
    stamp.write_text("".join(line for line in lines if "motion_lead" not in line))
    run(*command("--set=motion_lead=0"))
    assert 'motion_lead was "0" and is now "1"' in refusal(*command())


def test_settings_that_cannot_run_leave_no_stamp(here):
    write_list(here, f"a.mp4,{BOX}", f"b.mp4,{BOX}")
    refusal(*command("--device", "cuda:99"))
    assert refusal(*command(out="data/a.mp4")) == "faftrack: data/a.mp4: Not a directory\n"
    assert "from 0 to N - 1" in refusal(*command("--shard", "2/2"))
    assert not (here / "out").exists()


def test_shards_at_once_equal_one_run(here):
    write_list(here, *(f"{video},{BOX}" for video in ["a.mp4", "b.mp4", "frames"]))
    shards = [f"{i}/4" for i in range(4)]
    assert [waiting("--shard", shard) for shard in shards] == [*([v] for v in waiting()), []]
    processes = [subprocess.Popen(command("--shard", shard, "--threads", "1")) for shard in shards]
    assert [process.wait() for process in processes] == [0] * 4
    assert waiting() == []
    run(*command(out="whole"))
    assert results(here / "out") == results(here / "whole")
    assert len(results(here / "out")) == 3


def test_a_failed_video_does_not_stop_the_others(here):
    write_list(here, f"none.mp4,{BOX}", "b.mp4,900,9,9,9", f"a.mp4,{BOX}")
    done = run(*command("--threads", 1), check=False)
    outside, missing, summary = done.stderr.splitlines()
    assert done.returncode == 1
    assert "b.mp4 failed" in outside and "outside" in outside
    assert "none.mp4 failed" in missing and "No such file" in missing
    assert "2 of 3 jobs failed" in summary
    assert list(results(here / "out")) == ["a.mp4.txt"]


def test_no_file_of_the_users_is_overwritten(here):
    (here / "data/frames.txt").write_text("mine")
    write_list(here, f"frames,{BOX}")
    assert "no batch wrote it" in run(*command(out="data"), check=False).stderr
    assert (here / "data/frames.txt").read_text() == "mine"
    write_list(here, f"a.mp4,{BOX}", f"a.mp4.preview.mp4,{BOX}")
    assert "would overwrite the video" in refusal(*command("--render", out="data"))


def test_ctrl_c_stops_every_job_and_leaves_none_finished(here):
    write_list(here, f"long.mp4,{BOX}", f"a.mp4,{BOX}")
    with subprocess.Popen(command("--threads", "1"), stderr=subprocess.PIPE, text=True) as batch:
        wait_until((here / "out/long.mp4.txt.partial").exists)
        batch.send_signal(signal.SIGINT)
        [message] = batch.stderr.read().splitlines()
    assert batch.returncode == -signal.SIGINT
    assert "interrupted with 2 of 2 jobs left" in message
    assert waiting() == ["long.mp4", "a.mp4"]
    assert results(here / "out") == {}
