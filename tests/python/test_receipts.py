"""What `batch` and `eval` take for finished, what they keep, and folders of earlier releases."""

import gzip
import os
import shutil

import pytest

from made_up import QUICK, evaluate, otb_sequence, write
from support import BUILD, FAFTRACK, ROOT, TRUTH, ffmpeg, run

BOX = "20,30,32,24"
STAMP = "faftrack-settings.ini"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """data/ is both a data set and, by its list, a batch."""
    otb_sequence(tmp_path / "data/a")
    write(tmp_path / "data/list.csv", f"a,{BOX}\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def work(command, *flags, data="data", model=QUICK, program=FAFTRACK):
    source = f"{data}/list.csv" if command == "batch" else data
    return run(program, command, source, "--out=out", *model, *flags, check=False)


def is_finished(command, *flags, **options):
    done = work(command, "--list", *flags, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.startswith("finished")


def swap_two_frames(folder):
    """The names, and the dates that a copy carries, stay."""
    paths = folder / "img/0002.jpg", folder / "img/0006.jpg"
    for path, content in zip(paths, [path.read_bytes() for path in paths[::-1]], strict=True):
        dates = path.stat().st_atime_ns, path.stat().st_mtime_ns
        path.write_bytes(content)
        os.utime(path, ns=dates)


@pytest.fixture(params=["batch", "eval"])
def command(request, here):
    assert work(request.param).returncode == 0
    return request.param


def test_a_copy_of_the_input_is_the_same_and_other_frames_are_not(command, here):
    first = (here / "out/a.txt").read_text()
    shutil.copytree("data", "copy", copy_function=shutil.copyfile)
    assert is_finished(command, data="copy")
    swap_two_frames(here / "copy/a")
    assert "results of another input" in work(command, data="copy").stderr
    assert (here / "out/a.txt").read_text() == first
    swap_two_frames(here / "data/a")
    assert work(command).returncode == 0
    second = run(FAFTRACK, "track", "data/a", *QUICK).stdout
    assert (here / "out/a.txt").read_text() == second != first


def test_an_emptied_result_is_redone_and_a_cut_one_is_named(command, here):
    rows = (here / "out/a.txt").read_text()
    write(here / "out/a.txt", "")
    assert work(command).returncode == 0
    assert (here / "out/a.txt").read_text() == rows
    write(here / "out/a.txt", "".join(rows.splitlines(keepends=True)[:3]))
    assert "cut short" in work(command).stderr
    write(here / "out/a.txt", rows[:-2])
    assert "cut short" in work(command).stderr


def test_an_edited_result_is_kept(command, here):
    rows = (here / "out/a.txt").read_text().splitlines()
    edited = write(here / "out/a.txt", "\n".join([*rows[:-1], "1,2,3,4\n"])).read_text()
    assert is_finished(command) == (command == "batch")  # Scores are of the tracker's own rows.
    swap_two_frames(here / "data/a")
    assert "edited" in work(command).stderr
    assert (here / "out/a.txt").read_text() == edited


def test_a_failed_try_leaves_the_result_and_its_receipt(command, here):
    frame = here / "data/a/img/0003.jpg"
    whole = frame.read_bytes()
    write(frame, whole[:99])
    assert work(command).returncode == 1
    write(frame, whole)
    assert is_finished(command)


@pytest.mark.parametrize("name", ["report.html", "scores.json", "times/b_time.txt", "b.txt"])
def test_eval_keeps_foreign_files(here, name):
    evaluate("data", "out", "--shard=0/1")
    otb_sequence(here / "data/b")
    mine = (here / "data/b" / TRUTH).read_text()
    write(here / "out" / name, mine)
    assert "no eval wrote it" in work("eval").stderr
    assert (here / "out" / name).read_text() == mine


def test_a_result_that_may_be_of_damaged_frames_needs_its_flag(here):
    ffmpeg("-i", "data/a/img/%04d.jpg", "data/a.mp4")
    write(here / "data/list.csv", f"a.mp4,{BOX}\n")
    assert work("batch", "--accept-damage").returncode == 0
    assert not is_finished("batch")
    assert work("batch").returncode == 0
    assert is_finished("batch", "--accept-damage")


def test_a_folder_of_exact_results_needs_that_flag():
    light = "--model=histogram", "--device=auto"
    work("batch", "--exact", model=light)
    info = run(FAFTRACK, "info").stdout
    differs = "int8" in info and "no GPU" in info
    assert ("arithmetic was" in work("batch", model=light).stderr) == differs


@pytest.mark.parametrize("command", ["batch", "eval"])
def test_a_folder_of_the_first_release_goes_on_with_its_model(command, here):
    first = "--model", ROOT / "weights/faf-0.1.safetensors", "--preset=fast", "--set=motion_lead=0"
    assert work(command, model=first).returncode == 0
    lines = (here / "out" / STAMP).read_text().splitlines(keepends=True)
    later = "folder format", "tracker", "parameter motion_lead"
    write(here / "out" / STAMP, "".join(line for line in lines if not line.startswith(later)))
    shutil.rmtree("out/.receipts")
    if command == "batch":
        frames = [(path.name, path.stat()) for path in sorted((here / "data/a/img").iterdir())]
        listing = (
            '"{}" {} {} {}\n'.format(name, it.st_size, *divmod(it.st_mtime_ns, 10**9))
            for name, it in frames
        )
        write(here / "out/.receipts/a.txt.from", f"box {BOX}\n" + "".join(listing))
    assert is_finished(command, model=())
    assert "other settings" in work(command, "--set=size_rate=0.125", model=()).stderr
    shutil.copytree("data/a", "data/b")
    write(here / "data/list.csv", f"a,{BOX}\nb,{BOX}\n")
    done = work(command, model=())
    assert done.returncode == 0 and "earlier release" in done.stderr
    assert (here / "out/b.txt").read_text() == (here / "out/a.txt").read_text()


def test_a_stored_folder_of_format_2_is_finished(here):
    shutil.copytree(ROOT / "tests/fixtures/batch-2", here, dirs_exist_ok=True)
    packed = ROOT / "tests/fixtures/histogram-1.safetensors.gz"
    model = "--model", write(here / "model", gzip.decompress(packed.read_bytes()))
    model += ("--config=list/parameters.ini",)
    assert is_finished("batch", data="list", model=model)
    write(here / "list/frames/1.pgm", (here / "list/frames/2.pgm").read_bytes())
    assert not is_finished("batch", data="list", model=model)


def test_a_batch_passes_over_cards_that_do_not_work(here, monkeypatch):
    monkeypatch.setenv("FAF_EMULATED_CARDS", "busy,full")
    emulated = {"program": BUILD / "tests/faftrack-emulated", "model": ["--model=histogram"]}
    assert work("batch", "--device=cuda:1", **emulated).returncode == 1
    assert not (here / "out").exists()
    done = work("batch", **emulated)
    assert done.returncode == 0
    assert [done.stderr.count(f"without cuda:{card}") for card in (0, 1)] == [1, 1]
    assert "on a CPU" in (here / "out" / STAMP).read_text()


def test_videos_that_share_a_card_get_the_boxes_of_track(here, monkeypatch):
    monkeypatch.setenv("FAF_EMULATED_CARDS", "ok,busy")
    emulated = {"program": BUILD / "tests/faftrack-emulated", "model": ["--model=histogram"]}
    otb_sequence(here / "data/b")
    swap_two_frames(here / "data/b")
    write(here / "data/list.csv", f"a,{BOX}\nb,{BOX}\n")
    done = work("batch", "--last=1", "--threads=2", **emulated)
    assert (done.returncode, done.stderr.count("without cuda:1")) == (0, 1)
    assert "on a GPU" in (here / "out" / STAMP).read_text()
    for name in "ab":
        alone = run(emulated["program"], "track", f"data/{name}", "--last=1", *emulated["model"])
        assert (here / f"out/{name}.txt").read_text() == alone.stdout
