"""Runs each C++ test case as a test of its own, so that there is one report for everything."""

import re

import pytest

from support import BUILD, run


def cases(program, *filters):
    listing = run(BUILD / "tests" / program, "--list-test-cases", *filters).stdout.splitlines()
    names = [line for line in listing if not line.startswith(("[doctest]", "="))]
    assert names
    return [(program, name) for name in names]


@pytest.mark.parametrize(
    ("program", "name"),
    [
        *cases("native"),
        *cases("sanitized", "--test-suite=gpu"),
        *cases("monitored", "--test-suite=gpu"),
        *cases("cuda-host"),
        *cases("fragments"),
    ],
)
def test_cpp(program, name):
    output = run(BUILD / "tests" / program, "--test-case=" + name.replace(",", r"\,")).stdout
    if "SKIPPED: " in output:
        assert program == "native"
        pytest.skip(output.split("SKIPPED: ")[1].splitlines()[0])
    summary = " ".join(output.split())
    assert "test cases: 1 | 1 passed" in summary
    assert re.search(r"assertions: [1-9]", summary), "the case checks nothing"


def test_every_gpu_case_also_runs_on_the_emulator():
    on_cards = {name for _, name in cases("native", "--test-suite=gpu,hardware")}
    emulated = {name for _, name in cases("sanitized", "--test-suite=gpu") + cases("cuda-host")}
    # NVIDIA's libraries are machine code, which the emulator cannot run.
    assert on_cards - emulated == {"CUDA agrees with cuDNN and cuBLAS"}
