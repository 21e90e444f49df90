"""The tests, the monitor and the first-use check must notice a kernel broken on purpose."""

import tomllib

import pytest

from support import BUILD, ROOT, refusal, run

FAULTS = tomllib.loads((ROOT / "tests/faults/faults.toml").read_text())


@pytest.mark.parametrize("name", FAULTS["tests"])
def test_the_fault_is_caught(name):
    fault, program = FAULTS["tests"][name], BUILD / "faults" / name / "tests"
    result = run(program, f"--test-case={fault['case']}", "--abort-after=1", check=False)
    assert result.returncode != 0
    assert fault["finding"] in result.stdout + result.stderr


@pytest.mark.parametrize("name", FAULTS["first_use"])
def test_a_card_that_miscalculates_is_refused_every_time(clip, name):
    program = BUILD / "faults" / name / "faftrack"
    assert "failed its check against the CPU" in refusal(program, "track", clip, "--device=cuda")
    passed_over = run(program, "track", clip)
    assert passed_over.stderr.count("failed its check against the CPU") == 1
    assert passed_over.stdout == run(program, "track", clip, "--device=cpu").stdout
