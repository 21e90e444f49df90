"""`faftrack eval` on each benchmark's layout, read back by the toolkits, and when runs go wrong."""

import json
import shutil
import signal
import subprocess
import zipfile

import numpy as np
import pytest
from pytest import approx

from made_up import (
    QUICK,
    ask_toolkits,
    box_at,
    evaluate,
    frame,
    got10k_labels,
    otb_sequence,
    score,
    truth,
    write,
    write_frames,
    write_list,
    write_rows,
)
from support import FAFTRACK, parse_boxes, refusal, run, wait_until


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def lengths(folder):
    return {path.stem: len(path.read_text().splitlines()) for path in folder.glob("*.txt")}


def followed(dataset, out, *flags):
    """What was recognised, and how many frames of each sequence were tracked well."""
    done = evaluate(dataset, out, "--json", *flags)
    (scores,) = json.loads(done.stdout)
    assert min(figures["sr50"] for figures in scores["by_sequence"].values()) == approx(1)
    assert scores["benchmark"] in done.stderr.splitlines()[0] or scores["benchmark"] == "Sequences"
    return scores["benchmark"], lengths(out)


def two_targets(folder, first, second):
    write_frames(folder / "img", 6)
    write_rows(folder / "groundtruth_rect.1.txt", first)
    write_rows(folder / "groundtruth_rect.2.txt", second, "\t")


def test_otb_with_its_quirks(data, out):
    root = data / "OTB100"
    otb_sequence(root / "David", 471, first=300, unlabelled=range(1, 300))
    otb_sequence(root / "Football1", 74, unlabelled=range(75, 82))
    otb_sequence(root / "BlurCar1/BlurCar1", first=247)
    otb_sequence(root / "Board", digits=5)
    otb_sequence(root / "Tiger1", 354, unlabelled=range(1, 6))
    two_targets(root / "Jogging", truth(6), truth(6))
    two_targets(root / "Human4", [], truth(6))
    for stray in ("__MACOSX/Board/img/._1.jpg", ".DS_Store", "Board.zip", "Board/img/Thumbs.db"):
        write(root / stray, "stray")
    short = dict.fromkeys(("BlurCar1", "Board", "Jogging-1", "Jogging-2", "Human4-2"), 6)
    assert followed(data, out) == ("OTB", {"David": 471, "Football1": 74, "Tiger1": 349} | short)
    assert lengths(out / "times")["David_time"] == 471
    assert "<svg" in (out / "report.html").read_text()
    assert json.loads((out / "scores.json").read_text())[0]["auc"] == score(data, out)[0]["auc"]


def test_each_run_has_the_boxes_of_track_with_its_seed(data, out):
    otb_sequence(data / "a")
    flags = "--preset=fast", "--device=cpu"
    run(FAFTRACK, "eval", data, "--out", out, "--runs=2", "--seed=5", *flags)
    boxes = [run(FAFTRACK, "track", data / "a", "--seed", seed, *flags).stdout for seed in (5, 6)]
    assert [(out / f"run_00{n}/a.txt").read_text() for n in (0, 1)] == boxes
    assert boxes[0] != boxes[1]
    assert score(data, out)[0]["runs"] == 2


def test_plain_folders_one_sequence_and_the_default_folder(data, out):
    for name in ("a b", "c"):
        write_frames(data / name, 5)
        write_rows(data / name / "groundtruth.txt", truth(5))
    assert followed(data, out) == ("Sequences", {"a b": 5, "c": 5})
    run(FAFTRACK, "eval", ".", *QUICK, cwd=data / "c")
    assert lengths(data / "c/results/Sequences") == {"c": 5}
    assert "no sequences with frames" in refusal(FAFTRACK, "eval", out)
    assert "no subsets" in refusal(FAFTRACK, "eval", data, "--subset=test")
    assert "no sequence 'd'" in refusal(FAFTRACK, "eval", data, "--sequences=c,d")


def nfs_sequence(folder, rate, frames, rows):
    write_frames(folder / rate / folder.name, frames, 5)
    ends = [[0, x, y, x + w, y + h, 1, 0, 0, 1, '"toy"'] for x, y, w, h in rows]
    write_rows(folder / rate / f"{folder.name}.txt", ends, " ")


def test_nfs_at_both_rates_and_repacked(data, out):
    only_every_eighth = [box_at(i // 8) if i % 8 == 0 else [1, 1, 2, 2] for i in range(49)]
    nfs_sequence(data / "nfs/bee", "30", 6, only_every_eighth)
    nfs_sequence(data / "nfs/bee", "240", 9, truth(10))
    nfs_sequence(data / "nfs/cup", "30", 7, truth(6))
    assert followed(data / "nfs", out / "30") == ("NfS 30", {"bee": 6, "cup": 6})
    assert followed(data / "nfs", out / "240", "--subset=240") == ("NfS 240", {"bee": 9})
    write_frames(data / "repack/sequences/bee", 6, 5)
    write_rows(data / "repack/anno/nfs_bee.txt", truth(6), "\t")
    found = followed(data / "repack", out / "repack", "--toolkit=pytracking")
    assert found == ("NfS 30", {"nfs_bee": 6, "nfs_bee_time": 6})


def tc128_sequence(folder):
    write_frames(folder / "img", 6, first=3, unlabelled=(1, 2, 9))
    write_rows(folder / f"{folder.name}_gt.txt", truth(6))
    write(folder / f"{folder.name}_frames.txt", "3,8")


def test_tc128_takes_the_stated_frames(data, out):
    tc128_sequence(data / "Temple-color-128/Ball_ce1")
    assert followed(data, out) == ("TC-128", {"Ball_ce1": 6})
    clip = json.loads(run(FAFTRACK, "eval", data, "--describe").stdout)
    assert [path[-8:] for path in clip["frames"]] == [f"000{n}.jpg" for n in range(3, 9)]
    assert (clip["name"], clip["boxes"]) == ("Ball_ce1", truth(6))


def test_uav123_and_its_variants(data, out):
    videos = data / "data_seq/UAV123"
    write_frames(videos / "bird1", 5, 6, unlabelled=(6, 774, 781))
    write_frames(videos / "bird1", 6, 6, first=775)
    write_frames(videos / "car1_s", 4, 6)
    write_frames(data / "data_seq/UAV123_10fps/bird1", 7, 6, first=259, unlabelled=(1, 258))
    for name, count in {
        "UAV123/bird1_1": 5,
        "UAV123/bird1_2": 6,
        "UAV123/car1_s": 4,
        "UAV20L/bird1": 5,
        "UAV123_10fps/bird1_2": 7,
    }.items():
        write_rows(data / f"anno/{name}.txt", truth(count))
    write(data / "anno/UAV123/att/bird1_1.txt", "1,0,1")
    assert followed(data, out / "1") == ("UAV123", {"bird1_1": 5, "bird1_2": 6, "car1_s": 4})
    assert followed(data, out / "2", "--subset=uav20l") == ("UAV20L", {"bird1": 5})
    assert followed(data, out / "3", "--subset=UAV123_10fps") == ("UAV123_10fps", {"bird1_2": 7})
    assert "only UAV123, UAV123_10fps, UAV20L" in refusal(FAFTRACK, "eval", data, "--subset=x")


def test_lasot_and_its_test_split(data, out):
    for name in ("cat-1", "cat-2", "zebra-10"):
        folder = data / name.split("-")[0] / name
        write_frames(folder / "img", 4, 8)
        write_rows(folder / "groundtruth.txt", truth(4))
        for flags in ("full_occlusion", "out_of_view"):
            write(folder / f"{flags}.txt", "0,0,0,0")
    assert followed(data, out, "--subset=test") == ("LaSOT test", {"cat-1": 4, "zebra-10": 4})
    assert followed(data, out) == ("LaSOT all", {"cat-1": 4, "cat-2": 4, "zebra-10": 4})
    write(data / "testing_set.txt", "cat-2\n")
    assert list(score(data, out)[0]["by_sequence"]) == ["cat-2"]
    write(data / "cat/cat-2/out_of_view.txt", "0,0,0")
    assert "out_of_view.txt: it has 3 values, but the truth has 4" in refusal(
        FAFTRACK, "score", data, out
    )


def got10k(root):
    for split in ("Val", "Test"):
        for number in (1, 2):
            folder = root / split.lower() / f"GOT-10k_{split}_00000{number}"
            write_frames(folder, 5, 8)
            write_rows(folder / "groundtruth.txt", truth(1))
            if split == "Val":
                got10k_labels(folder, truth(5), [8] * 5)
        write_list(root / split.lower())
    return root


def test_got10k_test_split_is_packed_for_the_server(data):
    out = got10k(data) / "results"
    for _ in range(2):  # The second time, the results are inside the data set.
        assert evaluate(data, out, "--subset=test", "--runs=3").stdout == ""
    with zipfile.ZipFile(out / "submission.zip") as archive:
        names = [f"GOT-10k_Test_00000{number}" for number in (1, 2)]
        ends = "001", "002", "003", "time"
        assert sorted(archive.namelist()) == [f"{n}/{n}_{end}.txt" for n in names for end in ends]
        boxes = parse_boxes(archive.read(f"{names[1]}/{names[1]}_003.txt").decode())
    assert boxes == approx(np.array(truth(5)), abs=4)
    assert "only its server" in refusal(FAFTRACK, "score", data / "test", out)
    (data / "test" / names[0] / "00000003.jpg").unlink()
    failed = evaluate(data / "test", data / "again", check=False)
    assert "00000004.jpg: the frame before it is missing" in failed.stderr


def test_trackingnet_from_zips_as_from_folders(data, out):
    for name in ("-aB_0", "unpacked_1"):
        write_rows(data / f"TEST/anno/{name}.txt", truth(1))
    write_frames(data / "TEST/frames/unpacked_1", 12, 1, first=0)
    zipped = write(data / "TEST/zips/-aB_0.zip", "")
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in sorted(range(12), key=str):
            archive.writestr(f"{number}.jpg", frame(box_at(number)[0]))
        archive.writestr("__MACOSX/._0.jpg", "")
    assert (
        "TrackingNet TEST, 2 sequences (the whole benchmark has 511)" in evaluate(data, out).stderr
    )
    with zipfile.ZipFile(out / "submission.zip") as archive:
        assert archive.namelist() == ["-aB_0.txt", "unpacked_1.txt"]
        assert archive.read("-aB_0.txt") == archive.read("unpacked_1.txt")
        assert parse_boxes(archive.read("-aB_0.txt").decode()) == approx(np.array(truth(12)), abs=5)
    whole = zipped.read_bytes()
    for damaged, cause in (
        (whole[:-99], "not a whole zip"),
        (whole[:300] + b"?" + whole[301:], "0.jpg: it is damaged"),
    ):
        write(zipped, damaged)
        assert cause in evaluate(data, out / "again", check=False).stderr


def vot_sequence(folder, count, jumps=(), images="color"):
    """On the frames in `jumps`, the truth is far from the card."""
    write_frames(folder / images, count, 8)
    boxes = [[120, 90, 20, 20] if i in jumps else box_at(i) for i in range(count)]
    corners = [[x, y, x + w, y, x + w, y + h, x, y + h] for x, y, w, h in boxes]
    write_rows(folder / "groundtruth.txt", corners)
    if images:
        write(folder / "sequence", f"channels.color={images}/%08d.jpg\nformat=default\nfps=30\n")


def test_vot_restarts_five_frames_after_a_failure(data, out):
    vot_sequence(data / "new", 16, jumps=(3, 13), images="rgb")
    vot_sequence(data / "old", 4, images="")
    vot_sequence(data / "unlisted", 4)
    write(data / "list.txt", "new\r\nold\r\n")
    assert "not taken as its sequences: unlisted" in evaluate(data, out).stderr
    assert {path.name for path in (out / "baseline").iterdir()} == {"new", "old"}
    rows = (out / "baseline/new/new_001.txt").read_text().split()
    assert "".join(row if len(row) == 1 else "b" for row in rows) == "1bb200001bbbb200"
    start = "--box={},{},33,25".format(*box_at(8))
    again = run(FAFTRACK, "track", data / "new/rgb", "--first=8", start, *QUICK).stdout.split()
    assert rows[9:13] == again[1:5]
    assert score(data, out)[0]["robustness"] == approx(100 * 2 / 20)
    evaluate(data, out.with_name("once"), "--benchmark=plain")
    assert lengths(out.with_name("once")) == {"new": 16, "old": 4}


def test_the_toolkits_read_what_was_written(data, out):
    otb_sequence(data / "otb/Tiger1", 354)
    two_targets(data / "otb/Jogging", truth(6), truth(6))
    two_targets(data / "otb/Human4", [], truth(6))
    tc128_sequence(data / "tc/Ball_ce1")
    nfs_sequence(data / "nfs/bee", "240", 9, truth(9))
    got10k(data / "got")
    vot_sequence(data / "vot2019/a", 70, jumps=(55,))
    write_list(data / "vot2019")
    kinds = {"otb": "OTB", "tc": "TColor128", "nfs": "NfS", "got": "GOT10k"}
    *ours, vot = (
        json.loads(evaluate(data / name, out / name, "--toolkit=got10k", "--json").stdout)[0]
        for name in (*kinds, "vot2019")
    )
    *theirs, their_vot = ask_toolkits(
        *(["got10k", kind, data / name, out / name] for name, kind in kinds.items()),
        ["vot", data / "vot2019", out / "vot2019", 46, 291],
    )
    for own, overall in zip(ours, (answer["overall"] for answer in theirs), strict=True):
        key, their_key = ("ao", "ao") if "ao" in overall else ("auc", "success_score")
        assert 0.6 < own[key] == approx(overall[their_key])
        assert overall["speed_fps"] > 0
    assert {key: vot[key] for key in their_vot} == approx(their_vot, abs=1e-5)
    assert vot["failures"] == 1


@pytest.mark.parametrize(
    ("damaged", "cause"),
    [
        ("img/0004.jpg", "groundtruth_rect.txt: it has 6 rows, but"),
        ("groundtruth_rect.txt", "groundtruth_rect.txt: No such file"),
        ("img", "it has no frames"),
    ],
)
def test_a_broken_sequence_is_named_and_the_others_are_kept(data, out, damaged, cause):
    otb_sequence(data / "good")
    path = otb_sequence(data / "broken") / damaged
    path.rename(data / ".aside")
    write(data / "packed.zip", "")
    failed = evaluate(data, out, check=False)
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "broken failed: " in failed.stderr and cause in failed.stderr
    assert "not taken as its sequences: packed.zip" in failed.stderr
    assert lengths(out) == {"good": 6} and not (out / "report.html").exists()
    (data / ".aside").rename(path)
    date = (out / "good.txt").stat().st_mtime_ns
    assert followed(data, out) == ("OTB", {"good": 6, "broken": 6})
    assert (out / "good.txt").stat().st_mtime_ns == date


def test_a_listed_sequence_that_is_missing_is_an_error(data, out):
    shutil.rmtree(got10k(data) / "val/GOT-10k_Val_000002")
    failed = evaluate(data, out, check=False)
    assert failed.returncode == 1 and "GOT-10k_Val_000002 failed" in failed.stderr
    assert not (out / "submission.zip").exists()


def test_an_interrupted_run_goes_on_to_the_same_results(data, out):
    for name in "abcdef":
        otb_sequence(data / name, 60)
    command = [FAFTRACK, "eval", data, "--out", out / "twice", "--threads=1", *QUICK]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until((out / "twice/a.txt").exists)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.stderr.read()
    assert set(lengths(out / "twice").values()) == {60} and len(lengths(out / "twice")) < 6
    assert "it is missing" in refusal(FAFTRACK, "score", data, out / "twice")
    write(out / "twice/f.txt.partial", "1,2,3,4\n")
    assert evaluate(data, out / "twice").stdout == evaluate(data, out / "once").stdout
    assert (out / "twice/f.txt").read_text() == (out / "once/f.txt").read_text()


def test_shards_make_up_the_whole(data, out):
    for name, count in {"a": 4, "b": 6, "c": 5}.items():
        otb_sequence(data / name, count)
    assert evaluate(data, out, "--shard=0/2").stdout == ""
    listing = evaluate(data, out, "--list").stdout
    assert listing == "finished\tb\nwaiting\tc\nfinished\ta\n"
    evaluate(data, out, "--shard=1/2")
    assert lengths(out) == {"a": 4, "b": 6, "c": 5} and not (out / "report.html").exists()


def test_results_of_other_settings_or_data_are_never_mixed_in(data, out):
    otb_sequence(data / "a")
    evaluate(data, out)
    otb_sequence(data / "b")
    for flag in (
        "--seed=1",
        "--runs=2",
        "--set=size_rate=0.5",
        "--toolkit=got10k",
        "--benchmark=vot",
    ):
        assert "other settings" in evaluate(data, out, flag, check=False).stderr
    write_rows(data / "a/groundtruth_rect.txt", truth(7)[1:])
    assert "a.txt: it does not start from" in evaluate(data, out, check=False).stderr
    assert lengths(out) == {"a": 6}


def test_results_never_replace_the_truth(data):
    write_frames(data / "TRAIN_0/frames/a", 4, 1, first=0)
    path = write_rows(data / "TRAIN_0/anno/a.txt", truth(4))
    assert "unknown settings" in evaluate(data, path.parent, check=False).stderr
    assert parse_boxes(path.read_text()).tolist() == truth(4)
