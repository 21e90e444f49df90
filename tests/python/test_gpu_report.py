"""bench/gpu-report's own work, with shell scripts in place of the programs that need a GPU."""

import os
import tarfile

from support import ROOT, run

PROGRAMS = {
    "faftrack": "echo 'device: cuda:0 (a card)'",
    "faftrack-demo": 'mkdir -p "$1/img"; cd "$1"; touch img/{1..12}.jpg groundtruth_rect.txt',
    "bench": "[[ $1 != *frame* ]] || echo '| frame/one target | cuda | 0.25 ms | | | p99 0.5 ms |'",
    "tests/native": "",
    "tests/stepped": "",
    "compute-sanitizer": "",
}


def report(folder, native):
    for name, script in (PROGRAMS | {"tests/native": native}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (folder / name).chmod(0o755)
    path = f"{folder}:{os.environ['PATH']}"
    return run(ROOT / "bench/gpu-report", folder, env=os.environ | {"PATH": path}, check=False)


def test_verdicts_come_last_and_the_logs_are_in_one_archive(tmp_path):
    result = report(tmp_path, "echo all is well")
    assert result.returncode == 0
    timings, targets, checks, last = result.stdout.split("\n\n")[1:]
    assert "frame/one target" in timings
    assert "| One target | over 5000 fps | 4000 fps | MISSED |" in targets
    assert checks.count("| passed |") == 14
    assert last.startswith("No check failed.")
    with tarfile.open(tmp_path / "gpu-report.tar.gz") as logs:
        assert logs.extractfile("gpu-report/kernel-tests.log").read() == b"all is well\n"


def test_a_check_that_fails_is_tried_without_early_launch(tmp_path):
    result = report(tmp_path, "[[ $1 != *gpu || $FAF_EARLY_LAUNCH = 0 ]]")
    assert result.returncode == 1
    rows = [row.split(" | ") for row in result.stdout.splitlines() if "| kernel tests" in row]
    assert [(name, "passed" in verdict) for name, _, verdict in rows] == [
        ("| kernel tests", False),
        ("| kernel tests, without early launch", True),
    ]
    assert "A check FAILED." in result.stdout.splitlines()[-1]
