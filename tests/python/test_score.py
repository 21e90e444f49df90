"""`faftrack score`: each benchmark's rules, each toolkit's files, and the report."""

import json
import os
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from made_up import (
    QUICK,
    SIZE,
    ask_toolkits,
    got10k_labels,
    otb_sequence,
    score,
    truth,
    write,
    write_frames,
    write_list,
    write_rows,
)
from support import FAFTRACK, ROOT, refusal, run

BOX = [10, 10, 100, 50]
NAN = [np.nan] * 4


def shifted(by):
    """Overlaps BOX by (100 - by) / (100 + by)."""
    return [10 + by, 10, 100, 50]


def wandering(rng, count):
    """Some cross the frame's edges. Whole numbers make overlaps fall right on thresholds."""
    boxes = np.hstack([rng.uniform(-10, 110, (count, 2)), rng.uniform(8, 70, (count, 2))])
    return boxes.round(rng.choice([0, 2]))


def near(rng, boxes):
    noise = rng.normal(size=boxes.shape) * rng.choice([0, 1, 4, 20], (len(boxes), 1))
    found = (boxes + noise).round(rng.choice([0, 3]))
    found[:, 2:] = found[:, 2:].clip(2)
    return found


def test_one_pass_measures_agree_with_got10k(tmp_path):
    rng = np.random.default_rng(1)
    for name, count in {"Bird2": 99, "Deer": 71, "Man": 134}.items():
        boxes = wandering(rng, count)
        write_frames(tmp_path / "otb" / name / "img", count)
        write_rows(tmp_path / "otb" / name / "groundtruth_rect.txt", boxes, "\t")
        write_rows(tmp_path / "on-otb" / f"{name}.txt", near(rng, boxes))
    for name, count in {"uav2": 133, "uav6": 109}.items():
        boxes = wandering(rng, count)
        write_rows(tmp_path / "on-uav" / f"{name}.txt", near(rng, boxes))
        boxes[20:45] = np.nan
        write_rows(tmp_path / "uav/anno/UAV123" / f"{name}.txt", boxes)
    answers = ask_toolkits(
        ["got10k", "OTB", tmp_path / "otb", tmp_path / "on-otb"],
        ["got10k", "UAV123", tmp_path / "uav", tmp_path / "on-uav"],
    )
    scores = score(tmp_path / "otb", tmp_path / "on-otb")
    scores += score(tmp_path / "uav", tmp_path / "on-uav", "--drop-absent")
    for ours, theirs in zip(scores, answers, strict=True):
        overall = theirs["overall"]
        assert 0.3 < ours["auc"] == approx(overall["success_score"])
        assert ours["precision"] == approx(overall["precision_score"])
        assert ours["sr50"] == approx(overall["success_rate"])
        for curve in ("success", "precision"):
            assert ours["curves"][curve]["values"] == approx(overall[f"{curve}_curve"])
        for name, figures in theirs["seq_wise"].items():
            assert ours["by_sequence"][name]["auc"] == approx(figures["success_score"])


def test_got10k_measures_agree_with_its_toolkit(tmp_path):
    rng = np.random.default_rng(2)
    for number, count in enumerate((30, 80, 55), 1):
        name, boxes = f"GOT-10k_Val_{number:06}", wandering(rng, count)
        write_frames(tmp_path / "got/val" / name, count, 8)
        got10k_labels(tmp_path / "got/val" / name, boxes, rng.integers(0, 9, count))
        write_rows(tmp_path / "results" / name / f"{name}_time.txt", [[0.1]] * count)
        for repeat in (1, 2, 3):
            write_rows(tmp_path / "results" / name / f"{name}_00{repeat}.txt", near(rng, boxes))
    write_list(tmp_path / "got/val")
    (theirs,) = ask_toolkits(["got10k", "GOT10k", tmp_path / "got", tmp_path / "results"])
    (ours,) = score(tmp_path / "got", tmp_path / "results")
    assert (ours["benchmark"], ours["runs"]) == ("GOT-10k val", 3)
    assert 0.3 < ours["ao"] == approx(theirs["overall"]["ao"])
    assert ours["sr50"] == approx(theirs["overall"]["sr"])
    assert ours["sr75"] == approx(theirs["overall"]["succ_curve"][75])
    assert ours["curves"]["success"]["values"] == approx(theirs["overall"]["succ_curve"])


def rotated(rng, boxes):
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2 * boxes[:, None, 2:]
    turns = np.exp(1j * rng.choice([0, 0.3, -0.8, 1.2], (len(boxes), 1)))
    points = (corners @ [1, 1j]) * turns + ((boxes[:, :2] + boxes[:, 2:] / 2) @ [1, 1j])[:, None]
    return np.stack([points.real, points.imag], 2).reshape(-1, 8).round(2)


def with_resets(rng, regions, chance):
    rows = [[1]]
    while len(rows) < len(regions):
        rows += [[2], [0], [0], [0], [0], [1]] if rng.random() < chance else [regions[len(rows)]]
    return rows[: len(regions)]


def test_vot_measures_agree_with_its_toolkit(tmp_path):
    rng = np.random.default_rng(3)
    dataset, results, binary = tmp_path / "vot", tmp_path / "text", tmp_path / "binary"
    for name, count, chance in (("ants", 420, 0), ("ball", 260, 0.01), ("crab", 150, 0.05)):
        boxes = wandering(rng, count)
        write_frames(dataset / name / "color", count, 8)
        write(dataset / name / "sequence", "channels.color=color/%08d.jpg\nfps=30\n")
        write_rows(dataset / name / "groundtruth.txt", rotated(rng, boxes))
        for repeat, found in enumerate((near(rng, boxes), rotated(rng, near(rng, boxes))), 1):
            path = results / "baseline" / name / f"{name}_00{repeat}.txt"
            write_rows(path, with_resets(rng, found, chance))
    write_list(dataset)
    shutil.copytree(results, binary)
    years = {"2016": (108, 371), "2018": (100, 356), "2019": (46, 291)}
    _, *answers = ask_toolkits(
        ["vot_binary", binary], *(["vot", dataset, results, *ends] for ends in years.values())
    )
    failures = sum(path.read_text().split().count("2") for path in results.rglob("*.txt"))
    for year, theirs in zip(years, answers, strict=True):
        for ours in score(dataset, results, binary, "--subset", year):
            assert {key: ours[key] for key in theirs} == approx(theirs, abs=1e-5)
            assert 0 < ours["robustness"] == approx(100 * failures / (2 * 830))


def test_expected_overlap_pads_a_failed_run_with_zeros(tmp_path):
    for name, rows in {"a": [BOX] * 299, "b": [BOX] * 20 + [[2]] + [[0]] * 2}.items():
        write(tmp_path / "VOT2019" / name / "sequence", "width={}\nheight={}\n".format(*SIZE))
        write_rows(tmp_path / "VOT2019" / name / "groundtruth.txt", [BOX] * (len(rows) + 1))
        write_rows(tmp_path / "ours/baseline" / name / f"{name}_001.txt", [[1], *rows])
        write_rows(tmp_path / "ours/realtime" / name / f"{name}_001.txt", [[1]])
        write_rows(tmp_path / "once" / f"{name}.txt", [BOX] * (len(rows) + 1))
    (ours,) = score(tmp_path / "VOT2019", tmp_path / "ours")
    assert ours["eao"] == approx(np.mean([(1 + 20 / n) / 2 for n in range(46, 292)]))
    assert (ours["accuracy"], ours["by_sequence"]["b"]["eao"]) == (1, None)
    (once,) = score(tmp_path / "VOT2019", tmp_path / "once")
    assert once["auc"] == approx(20 / 21) and "eao" not in once
    both = tmp_path / "ours", tmp_path / "once"
    assert "with resets" in refusal(FAFTRACK, "score", tmp_path / "VOT2019", *both)
    assert "with resets" in refusal(
        FAFTRACK, "score", tmp_path / "VOT2019", both[0], "--benchmark=otb"
    )


def figures(ours):
    return ours["auc"], ours["precision"], ours["normalised_precision"]


def test_otb_rules_for_the_first_frame_and_for_empty_rows(tmp_path):
    write_rows(tmp_path / "truth.txt", [BOX, BOX, BOX, [0, 0, 0, 0], NAN, BOX])
    write_rows(tmp_path / "found.txt", [shifted(90), shifted(20), shifted(21), BOX, BOX, NAN])
    (ours,) = score(tmp_path / "truth.txt", tmp_path / "found.txt", "--overlaps")
    assert ours["by_sequence"]["truth"]["overlaps"] == [approx([1, 80 / 120, 79 / 121, 0, 0, 0])]
    assert figures(ours) == approx(((20 + 14 + 14) / 21 / 6, 4 / 6, 4 / 6))


@pytest.mark.parametrize("layout", ["download", "toolkit"])
def test_lasot_rules(tmp_path, layout):
    rows = [BOX, BOX, BOX, BOX, BOX, [0, 10, 100, 50]]
    name = "licenseplate-6"
    if layout == "download":
        folder = tmp_path / "lasot/licenseplate" / name
        write_rows(folder / "groundtruth.txt", rows)
        write(folder / "full_occlusion.txt", "0,0,0,1,0,0")
        write(folder / "out_of_view.txt", "0,0,0,0,1,0")
    else:
        write_rows(tmp_path / "lasot/annos" / f"{name}.txt", rows)
        write(tmp_path / "lasot/annos/absent" / f"{name}.txt", "0\n0\n0\n1\n1\n0\n")
    results = tmp_path / "ATOM_tracking_result"
    write_rows(results / f"{name}.txt", [BOX, shifted(20), NAN, BOX, BOX, rows[5]], " ")
    (ours,) = score(tmp_path / "lasot", results)
    assert (ours["name"], ours["benchmark"]) == ("ATOM", "LaSOT test")
    assert figures(ours) == approx(((20 + 14 + 14) / 21 / 6, 4 / 6, 4 / 6))


def test_trackingnet_rules(tmp_path):
    write_rows(tmp_path / "TRAIN_0/anno/x_0.txt", [BOX, [10.4, 9.6, 100, 50]])
    (tmp_path / "TRAIN_0/zips").mkdir()
    write_rows(tmp_path / "found/x_0.txt", [shifted(50), shifted(9.7)])
    (ours,) = score(tmp_path / "TRAIN_0", tmp_path / "found")
    assert figures(ours) == approx(((1 + 16.5 / 20) / 2,) * 3)


@pytest.fixture
def folder(tmp_path):
    for name in ("Jogging-1", "Human4-2", "Deer"):
        write_rows(tmp_path / "truth" / f"{name}.txt", [BOX] * 4)
    write(tmp_path / "truth/README.txt", "Three sequences")
    return tmp_path


def write_results(folder, names=("Jogging-1", "Human4-2", "Deer"), by=20, separator=","):
    for name in names:
        write_rows(folder / f"{name}.txt", [shifted(by)] * 4, separator)
        write_rows(folder / f"{name}_time.txt", [[0.1]] * 4)
    return folder


def test_every_toolkits_names_and_runs(folder):
    write_results(folder / "atom/default_000", ("Jogging_1", "Human4_2", "Deer"), 20, "\t")
    write_results(folder / "atom/default_001", ("jogging_1", "human4_2", "tpl_Deer"), 100, "\t")
    write_results(folder / "got/archive/inner", ("Jogging.1", "Human4", "Deer"))
    write(folder / "got/__MACOSX/Deer.txt", "\0")
    atom, got = score(folder / "truth", folder / "atom", f"{folder}/got/")
    assert (atom["name"], atom["runs"], got["name"]) == ("atom", 2, "got")
    aucs = [(20 + 3 * 14) / 84, 20 / 84]
    assert [run["auc"] for run in atom["by_run"]] == approx(aucs)
    assert (atom["auc"], got["auc"]) == approx((np.mean(aucs), aucs[0]))
    table = run(FAFTRACK, "score", folder / "truth", folder / "atom", folder / "got").stdout
    counts = ["Lost", "On target", "False tracked", "Right tracked", "Absent"]
    spread = "(2 runs, AUC 0.238 to 0.738)"
    assert [re.split(r"\s\s+", line.strip()) for line in table.splitlines()] == [
        ["AUC", "Precision", "Norm. precision", *counts, "Tracker"],
        ["0.738", "1.000", "1.000", "0.000", "0.667", "-", "-", "0", "got"],
        ["0.488", "0.625", "0.625", "0.500", "0.667", "-", "-", "0", f"atom {spread}"],
        ["got against atom: AUC +0.250 (95% interval +0.250 to +0.250)"],
    ]


def test_pytrackings_folder_may_hold_several_benchmarks(folder):
    results = write_results(folder / "atom")
    write_results(results, ["tpl_Deer"], by=0)
    for benchmark, auc in {"otb": 62 / 84, "tc128": 20 / 21}.items():
        (ours,) = score(folder / "truth", results, "--benchmark", benchmark, "--common")
        assert ours["auc"] == approx(auc)
    assert ours["sequences"] == 1


def test_trackers_are_compared_only_on_the_same_sequences(folder):
    whole, part = write_results(folder / "whole"), write_results(folder / "part", ["Deer"])
    message = refusal(FAFTRACK, "score", folder / "truth", whole, part)
    assert "part/Human4-2.txt: it is missing: there are results for 1 of 3" in message
    for flags in (["--common"], ["--sequences", "deer"]):
        scores = score(folder / "truth", whole, part, *flags)
        assert [list(ours["by_sequence"]) for ours in scores] == [["Deer"]] * 2
    said = run(FAFTRACK, "score", folder / "truth", part, "--common").stderr
    assert "left out for lack of results: Human4-2, Jogging-1" in said


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("Deer.txt", "1,2,3,4\n" * 3, r"Deer.txt: it has 3 rows, but .*truth/Deer.txt has 4"),
        ("Deer.txt", "1,2,3,4\n" * 5, "it has 5 rows"),
        ("Deer.txt", "", "it has 0 rows"),
        ("Deer.txt", "1,2,3,4\n1,2,3\n", "Deer.txt: line 2"),
        ("human4.txt", "", "are both results for Human4-2"),
        ("../other/Deer.txt", "", r"several sets of results \(other, own\)"),
    ],
)
def test_bad_results_are_refused(folder, name, text, cause):
    write(write_results(folder / "all/own", ("Jogging-1", "Human4_2", "Deer")) / name, text)
    assert re.search(cause, refusal(FAFTRACK, "score", folder / "truth", folder / "all"))


def test_every_format_of_track_gets_the_same_score(tmp_path):
    sequence = otb_sequence(tmp_path / "data/card")
    names = {"txt": "txt", "jsonl": "jsonl", "csv": "csv", "mot": "mot.txt", "cvat": "xml"}
    for form, ending in names.items():
        out = tmp_path / form / f"card.{ending}"
        run(FAFTRACK, "track", sequence, *QUICK, "--format", form, "--out", out)
    scores = score(tmp_path / "data", *(tmp_path / form for form in names))
    assert scores[0]["ao"] > 0.7
    assert [ours["ao"] for ours in scores] == approx([scores[0]["ao"]] * 5, abs=1e-5)
    assert [ours["false_tracked"] for ours in scores] == [None, 0, 0, None, 0]
    rows = (tmp_path / "jsonl/card.jsonl").read_text().splitlines(keepends=True)
    piped = FAFTRACK, "score", sequence, "/dev/stdin", "--json"
    assert json.loads(run(*piped, input="".join(rows)).stdout)[0]["ao"] == scores[0]["ao"]
    assert "frame 2 but not frame 1" in run(*piped, input="".join(rows[::2]), check=False).stderr


def test_omitted_and_empty_rows_keep_their_frames(tmp_path):
    box = "10,10,100,50"
    write(tmp_path / "truth.csv", f"x,y,w,h\n{box}\n{box}\n,,,\n{box}\n{box}\n")
    write(tmp_path / "mot.txt", f"1,1,{box},1,-1,-1,-1\n4,1,{box},1,-1,-1,-1\n")
    write(tmp_path / "pandas.csv", f"x,y,w,h\n{box}\n,,,\n,,,\n{box}\n,,,\n")
    write(tmp_path / "whole.txt", f"{box}\n" * 5)
    for true, found, expected in [
        ("truth.csv", "whole.txt", [1, 1, 0, 1, 1]),
        ("whole.txt", "mot.txt", [1, 0, 0, 1, 0]),
        ("whole.txt", "pandas.csv", [1, 0, 0, 1, 0]),
    ]:
        (ours,) = score(tmp_path / true, tmp_path / found, "--overlaps")
        assert [it["overlaps"] for it in ours["by_sequence"].values()] == [[expected]]


@pytest.mark.parametrize(
    ("name", "true", "found"),
    [
        ("Tiger1", truth(354), truth(354)[5:]),
        ("Tiger1", truth(354)[5:], truth(354)),
        ("monkey-17", truth(8), truth(12)),
        ("paddle-1", truth(2703), truth(2500)),
        ("paddle-1", truth(2703), truth(2500) + [[1, 1, 2, 2]] * 203),
        ("paddle-1", truth(2500), truth(2703)),
        ("paddle-10", truth(2011), truth(2421)),
        ("Board", [*truth(8), [0, 0, 0, 0]], truth(8)),
    ],
)
def test_lengths_on_which_toolkits_disagree(tmp_path, name, true, found):
    write_rows(tmp_path / "truth" / f"{name}.txt", true)
    write_rows(tmp_path / "found" / f"{name}.txt", found)
    (ours,) = score(tmp_path / "truth", tmp_path / "found")
    assert ours["ao"] == approx(8 / 9 if name == "Board" else 1)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(errors="replace"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_has_the_curves_and_keeps_names_as_text(folder):
    sequence, tracker = "<img src=x onerror='f()'>", '<b>"R&amp;D"'
    write_rows(folder / "truth" / f"{sequence}.txt", [BOX] * 4)
    names = "Jogging-1", "Human4-2", "Deer", sequence
    results = [
        write_results(folder / name, names, by)
        for name, by in ((os.fsdecode(b"caf\xe9"), 100), (tracker, 20))
    ]
    assert score(folder / "truth", *results, "--html", folder / "report.html")[1]["name"] == tracker
    page = Page(folder / "report.html")
    assert {sequence, tracker, f"[0.738] {tracker}", "0.238"} <= set(page.texts)
    assert not {"img", "b"} & {tag for tag, _ in page.tags}
    assert {a.get("src") or a.get("href") for _, a in page.tags} == {None, "data:,"}
    worse, better, *others = (
        np.array([point.split(",") for point in attributes["points"].split()], float)
        for tag, attributes in page.tags
        if tag == "polyline"
    )
    heights = (better[-1, 1] - better[:, 1]) / (better[-1, 1] - better[0, 1])
    assert list(heights) == [1] * 14 + [0.25] * 6 + [0]
    assert (len(worse), len(others)) == (21, 4)


def test_the_report_overwrites_no_input(folder):
    results = write_results(folder / "own")
    (folder / "link.html").symlink_to(results / "Deer.txt")
    for path in (folder / "truth/Deer.txt", folder / "link.html"):
        before = path.read_text()
        assert "overwrite" in refusal(FAFTRACK, "score", folder / "truth", results, "--html", path)
        assert path.read_text() == before


def test_atoms_published_boxes_get_their_published_scores():
    published = Path(os.environ.get("FAF_OTB100", ROOT / "otb100"))
    if not published.exists():
        pytest.skip("FAF_OTB100 names a folder with OTB-100's truth/ and ATOM/")
    (atom,) = score(published / "truth", published / "ATOM")
    assert (round(atom["auc"], 3), round(atom["precision"], 3)) == (0.667, 0.879)
