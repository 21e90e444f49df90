"""`faftrack eval` where a benchmark or a toolkit departs from the usual."""

import io
import json
import zipfile

import pytest
from PIL import Image

from made_up import (
    box_at,
    evaluate,
    frame,
    got10k_labels,
    score,
    truth,
    write,
    write_frames,
    write_rows,
)
from support import FAFTRACK, refusal, run


@pytest.mark.parametrize("model", ["histogram", "faf"])
def test_frames_may_change_size(tmp_path, model):
    folder = tmp_path / "val/GOT-10k_Val_000001"
    write_frames(folder, 6, 8)
    got10k_labels(folder, truth(6), [8] * 6)
    for place, size in ((2, (100, 80)), (3, (640, 480))):
        image = Image.new("RGB", size, "grey")
        image.paste(Image.open(io.BytesIO(frame(box_at(place)[0]))))
        image.save(folder / f"{place + 1:08}.jpg")
    done = run(FAFTRACK, "eval", folder, "--out", tmp_path / "out", "--model", model, "--json")
    assert json.loads(done.stdout)[0]["sr50"] == 1


@pytest.mark.parametrize(
    ("name", "absent"), [("data", True), ("VOT2019-LT", False), ("votlt2020/sequences", False)]
)
def test_a_set_whose_targets_leave_gets_no_resets(tmp_path, name, absent):
    data, out = tmp_path / name, tmp_path / "out"
    write_frames(data / "ballet/color", 4, 8)
    write_rows(data / "ballet/groundtruth.txt", [*truth(3), ["nan"] * 4 if absent else box_at(3)])
    write(tmp_path / "theirs/baseline/ballet/ballet_001.txt", "1\n" + "1,1,2,2\n" * 3)
    assert "long-term VOT set" in refusal(FAFTRACK, "eval", data, "--out", out)
    assert "long-term VOT set" in refusal(FAFTRACK, "score", data, tmp_path / "theirs")
    assert (
        json.loads(evaluate(data, out, "--benchmark=plain", "--json").stdout)[0]["absent"] == absent
    )


def test_lasots_extension_is_a_subset(tmp_path):
    for name in ("cat-1", "atv-1", "paddle-10"):
        write_rows(tmp_path / f"annos/{name}.txt", truth(3))
        write(tmp_path / f"annos/absent/{name}.txt", "0\n0\n0\n")
        write_rows(tmp_path / f"out/{name}.txt", truth(3))
    (ours,) = score(tmp_path / "annos", tmp_path / "out", "--subset=extension")
    assert list(ours["by_sequence"]) == ["atv-1", "paddle-10"]
    (tmp_path / "annos/cat-1.txt").unlink()
    assert score(tmp_path / "annos", tmp_path / "out")[0]["benchmark"] == "LaSOT extension"


@pytest.mark.parametrize("folder", ["Yo-yos_ce1", "tpl_Yo_yos_ce1"])
def test_pytrackings_names_for_tc128(tmp_path, folder):
    write_frames(tmp_path / "data" / folder / "img", 3)
    write_rows(tmp_path / "data" / folder / "Yo-yos_ce1_gt.txt", truth(3))
    evaluate(tmp_path / "data", tmp_path / "out", "--toolkit=pytracking")
    names = {path.stem for path in tmp_path.glob("out/*.txt")}
    assert names == {"tpl_Yo_yos_ce1", "tpl_Yo_yos_ce1_time"}


def test_pytracking_has_got10ks_files_flat_and_its_server_nested(tmp_path):
    name, out = "GOT-10k_Val_000001", tmp_path / "out"
    write_frames(tmp_path / "val" / name, 3, 8)
    got10k_labels(tmp_path / "val" / name, truth(3), [8] * 3)
    evaluate(tmp_path / "val", out, "--toolkit=pytracking", "--runs=2")
    files = sorted(str(path.relative_to(out)) for path in out.rglob("GOT*.txt"))
    assert files == [f"run_00{n}/{name}{end}.txt" for n in (0, 1) for end in ("", "_time")]
    with zipfile.ZipFile(out / "submission.zip") as archive:
        ends = "001", "002", "time"
        assert sorted(archive.namelist()) == [f"{name}/{name}_{end}.txt" for end in ends]
        assert archive.read(f"{name}/{name}_002.txt") == (out / files[2]).read_bytes()
