"""Many starts, the figures of lost frames and statuses, and the interval between two trackers."""

import json
import shutil
from itertools import product

import numpy as np
import pytest
from pytest import approx

from made_up import (
    QUICK,
    evaluate,
    got10k_labels,
    otb_sequence,
    score,
    truth,
    write,
    write_frames,
    write_rows,
)
from support import FAFTRACK, overlaps, refusal, run, track

STATUSES = "tracked", "uncertain", "lost"
COUNTS = "lost", "on_target", "false_tracked", "right_tracked", "absent"
BOX = [10, 10, 100, 50]


def trials_in(folder):
    return {
        f"{path.parent.name}/{path.stem}": [json.loads(row)["frame"] for row in path.open()]
        for path in folder.glob("starts/*/*.jsonl")
    }


def test_trials_run_toward_the_farther_end_with_the_rows_of_track(tmp_path):
    data, out = tmp_path / "data", tmp_path / "out"
    otb_sequence(data / "a", 17)
    write_rows(otb_sequence(data / "b", 7) / "groundtruth_rect.txt", [[0] * 4, *truth(7)[1:]])
    flags = "--starts=4", "--span=8", "--step=3", "--seed=2"
    (printed,) = json.loads(evaluate(data, out, *flags, "--json").stdout)
    assert trials_in(out) == {
        "a/0": [0, 3, 6],
        "a/4": [4, 7, 10],
        "a/8": [8, 11, 14],
        "a/12": [12, 9, 6],
        "a/16": [16, 13, 10],
        "b/4": [4, 1],
    }
    for start, span in {4: ["--first=4", "--last=11"], 12: ["--last=12", "--first=5"]}.items():
        direction = ["--reverse"] * (start == 12)
        rows = track(data / "a", *span, *direction, *flags[2:], "--format=jsonl", *QUICK)
        assert (out / f"starts/a/{start}.jsonl").read_text() == rows
    assert 0.5 < printed["auc"] == score(data, out)[0]["auc"]
    assert "many starts" in (out / "report.html").read_text()


def test_trials_are_jobs_in_a_stamped_folder(tmp_path):
    data, out = tmp_path / "data", tmp_path / "out"
    otb_sequence(data / "a", 7)
    flags = "--starts=3", "--runs=2"
    evaluate(data, out, *flags, "--shard=0/6")
    listing = evaluate(data, out, *flags, "--list").stdout.splitlines()
    assert listing[:2] == ["finished\ta from frame 0, run 1", "waiting\ta from frame 0, run 2"]
    assert len(listing) == 6
    written = (out / "run_000/starts/a/0.jsonl").stat().st_mtime_ns
    assert json.loads(evaluate(data, out, *flags, "--json").stdout)[0]["runs"] == 2
    assert (out / "run_000/starts/a/0.jsonl").stat().st_mtime_ns == written
    for other in ([], ["--starts=2"], ["--starts=3", "--span=4"], ["--starts=3", "--step=2"]):
        assert "other settings" in evaluate(data, out, "--runs=2", *other, check=False).stderr
    write_rows(data / "a/groundtruth_rect.txt", [*truth(6), BOX])
    assert "6.jsonl: it does not start from" in evaluate(data, out, *flags, check=False).stderr
    assert "requires --starts" in refusal(FAFTRACK, "eval", data, "--step=2")
    assert "whole number from 1" in refusal(FAFTRACK, "eval", data, "--starts=0")


def test_a_sequence_without_truth_for_its_trials_fails_alone(tmp_path):
    data, out = tmp_path / "data", tmp_path / "out"
    otb_sequence(data / "good", 3)
    write_rows(otb_sequence(data / "first-only", 3) / "groundtruth_rect.txt", truth(1))
    write(otb_sequence(data / "broken", 3) / "groundtruth_rect.txt", "1,2,3\n")
    failed = evaluate(data, out, "--starts=5", check=False)
    assert "need a row for every frame" in failed.stderr and "line 1" in failed.stderr
    assert failed.returncode == 1 and trials_in(out) == {"good/0": [0, 1, 2]}


def write_trial(path, frames, boxes, statuses):
    rows = zip(frames, boxes, statuses, strict=True)
    lines = (json.dumps({"frame": f, "box": [*b], "status": s}) + "\n" for f, b, s in rows)
    write(path, "".join(lines))


def guesses(rng, boxes):
    """Boxes from right to far off, and their statuses."""
    noise = rng.normal(size=boxes.shape) * rng.choice([1, 8, 60], (len(boxes), 1))
    found = np.nan_to_num(boxes, nan=30) + noise
    found[:, 2:] = found[:, 2:].clip(2)
    return found, rng.choice(STATUSES, len(boxes), p=[0.6, 0.2, 0.2])


def counts_of(shares, statuses):
    """The shares are overlaps, and NaN where the target is absent."""
    absent, tracked = np.isnan(shares), statuses == "tracked"
    return {
        "lost": np.mean(shares[~absent] < 0.1),
        "on_target": shares[shares >= 0.1].mean(),
        "false_tracked": np.mean(~(shares[tracked] >= 0.1)),
        "right_tracked": tracked[shares >= 0.5].mean(),
        "absent": absent.sum(),
    }


def shares_of(found, boxes):
    return np.where(np.isnan(boxes[:, 0]), np.nan, overlaps(found, np.nan_to_num(boxes)))


def random_truth(rng, count):
    boxes = rng.uniform(20, 70, (count, 4))
    boxes[10:14] = np.nan
    return boxes


def test_trials_are_scored_as_numpy_does(tmp_path):
    rng = np.random.default_rng(0)
    aucs, frames = {}, []
    for name, count in {"a": 50, "b": 23, "c": 31}.items():
        boxes = random_truth(rng, count)
        write_rows(tmp_path / "truth" / f"{name}.txt", boxes)
        for start in set(range(0, count, 10)) - {10}:
            numbers = [*(range(start, count) if start < count / 2 else range(start, -1, -1))]
            found, statuses = guesses(rng, boxes[numbers])
            write_trial(tmp_path / f"ours/starts/{name}/{start}.jsonl", numbers, found, statuses)
            shares = shares_of(found, boxes[numbers])[1:]
            frames.append((shares, statuses[1:]))
            success = shares[~np.isnan(shares), None] > np.linspace(0, 1, 21)
            aucs.setdefault(name, []).append(success.mean())
    (ours,) = score(tmp_path / "truth", tmp_path / "ours")
    means = {name: np.mean(trials) for name, trials in aucs.items()}
    assert {name: one["auc"] for name, one in ours["by_sequence"].items()} == approx(means)
    assert ours["auc"] == approx(np.mean([*means.values()]))
    expected = counts_of(*map(np.concatenate, zip(*frames, strict=True)))
    assert {key: ours[key] for key in COUNTS} == approx(expected)
    assert min(expected.values()) > 0.1


def test_one_pass_has_the_figures_as_far_as_it_has_statuses(tmp_path):
    rng = np.random.default_rng(1)
    boxes, frames = random_truth(rng, 90), []
    write_rows(tmp_path / "truth/a.txt", boxes)
    for folder in ("run1", "run2"):
        found, statuses = guesses(rng, boxes)
        write_rows(tmp_path / "ours" / folder / "a.txt", found)
        side = write(tmp_path / "ours" / folder / "a.status", "\n".join(statuses))
        frames.append((shares_of(found, boxes)[1:], statuses[1:]))
    expected = counts_of(*map(np.concatenate, zip(*frames, strict=True))) | {"absent": 4}
    arguments = tmp_path / "truth", tmp_path / "ours"
    (ours,) = score(*arguments)
    assert {key: ours[key] for key in COUNTS} == approx(expected)
    for text, cause in {"lost\n": "it has 1 row, but", "gone\n": "line 1: 'gone' is not"}.items():
        write(side, text)
        assert f"a.status: {cause}" in refusal(FAFTRACK, "score", *arguments)
    side.unlink()
    (ours,) = score(*arguments)
    unknown = {"false_tracked": None, "right_tracked": None}
    assert {key: ours[key] for key in COUNTS} == approx(expected | unknown)


def test_eval_keeps_statuses_and_resumes_a_folder_without_them(tmp_path):
    data, out = tmp_path / "data", tmp_path / "out"
    otb_sequence(data / "a")
    assert json.loads(evaluate(data, out, "--json").stdout)[0]["false_tracked"] == 0
    rows = track(data / "a", "--format=jsonl", *QUICK).splitlines()
    assert (out / "a.status").read_text().split() == [json.loads(row)["status"] for row in rows]
    (out / "a.status").unlink()
    otb_sequence(data / "b")
    (ours,) = json.loads(evaluate(data, out, "--json").stdout)
    assert (ours["lost"], ours["false_tracked"]) == (0, None)
    assert ours["by_sequence"]["b"]["false_tracked"] == 0


@pytest.fixture
def two(tmp_path):
    """The truth, and two trackers' equal trials."""
    for name in "ab":
        write_rows(tmp_path / f"truth/{name}.txt", [BOX] * 9)
        for start in (0, 3, 6):
            path = tmp_path / f"one/starts/{name}/{start}.jsonl"
            write_trial(path, [start, start + 1], [BOX] * 2, STATUSES[:2])
    shutil.copytree(tmp_path / "one", tmp_path / "other")
    return tmp_path / "truth", tmp_path / "one", tmp_path / "other"


def test_a_missing_trial_is_named(two):
    (two[2] / "starts/b/3.jsonl").unlink()
    for trackers in (two[1:], two[2:]):
        message = refusal(FAFTRACK, "score", two[0], *trackers)
        assert "other/starts/b/3.jsonl: this trial is missing" in message
    assert [[*ours["by_sequence"]] for ours in score(*two, "--common")] == [["a"]] * 2
    assert "only one of it and" in refusal(FAFTRACK, "score", *two[:2], two[0])


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        ([3, 4, 5], "it has 3 frames from 3 to 5, but"),
        ([3, 2], "one/starts/a/3.jsonl has 2 frames from 3 to 4"),
        ([4, 5], "it starts on 3"),
        ([3, 9], "a.txt has 9 rows"),
        ([3, 3], "line 2: frame 3 is out of step"),
        ([3, 4, 6], "line 3: frame 6 is out of step"),
        ([3, -1], "is not JSON with a frame and a box"),
        ([], "it has 0 rows"),
    ],
)
def test_other_frames_are_refused(two, frames, cause):
    count = len(frames)
    write_trial(two[2] / "starts/a/3.jsonl", frames, [BOX] * count, ["lost"] * count)
    assert cause in refusal(FAFTRACK, "score", *two)


@pytest.mark.parametrize("measure", ["auc", "ao"])
def test_the_interval_is_that_of_every_resample(tmp_path, measure):
    rng = np.random.default_rng(2)
    counts = np.array([12, 30, 21, 60, 17, 45])
    for number, count in enumerate(counts):
        boxes, folder = rng.uniform(20, 50, (count, 4)), tmp_path / f"truth/{number}"
        write_rows(folder / "groundtruth.txt", boxes)
        if measure == "ao":
            write_frames(folder, 1)
            got10k_labels(folder, boxes, [8] * count)
        for tracker in ("one", "other"):
            write_rows(tmp_path / tracker / f"{number}.txt", guesses(rng, boxes)[0])
    arguments = tmp_path / "truth", tmp_path / "one", tmp_path / "other"
    one, other = score(*arguments)
    figures = [[it[measure] for it in ours["by_sequence"].values()] for ours in (one, other)]
    drawn = np.array([*product(range(6), repeat=6)])
    weights = (counts - 1 if measure == "ao" else np.ones(6))[drawn]
    means = np.average(np.diff(figures, axis=0)[0][drawn], 1, weights)
    difference = other["difference"]
    assert "difference" not in one and (difference["from"], difference["measure"]) == (
        "one",
        measure,
    )
    assert difference["mean"] == approx(other[measure] - one[measure])
    below = [np.mean(means < difference[end]) for end in ("low", "high")]
    assert below == approx([0.025, 0.975], abs=0.006)
    table = run(FAFTRACK, "score", *arguments, "--html", tmp_path / "report.html").stdout
    text = "{mean:+.3f} (95% interval {low:+.3f} to {high:+.3f})".format(**difference)
    assert table.splitlines()[-1] == f"other against one: {measure.upper()} {text}"
    assert text in (tmp_path / "report.html").read_text()
    assert score(*arguments, "--sequences=0")[1]["difference"]["low"] is None
