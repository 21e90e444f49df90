"""The manual's tables say what the parameter table and the presets do."""

import re

import pytest

from support import FAFTRACK, ROOT, run

PRESETS = {"faf": ["tuned", "fast", "paper"], "histogram": ["refined", "histogram", "dcht"]}
SECTIONS = {"all": "Both trackers", "faf": "FAF", "histogram": "The histogram tracker"}
ROW = re.compile(r'^  ROW\((\w+), \w+, (\w+),[^"]*"([^"]*)"', re.MULTILINE)


def declared(tracker: str) -> dict[str, str]:
    """Each parameter's help."""
    table = (ROOT / "kernels/rules/parameter_table.h").read_text()
    return {name: text for owner, name, text in ROW.findall(table) if owner == tracker}


def documented(tracker: str) -> dict[str, dict[str, str]]:
    """Each parameter's cells, by their column's heading."""
    page = (ROOT / "docs/parameters.md").read_text()
    section = page.split(f"\n## {SECTIONS[tracker]}\n")[1].split("\n#")[0]
    heading, _, *rows = (
        [cell.strip(" `") for cell in line.split("|")[1:-1]]
        for line in section.splitlines()
        if line.startswith("|")
    )
    return {row[0]: dict(zip(heading, row, strict=True)) for row in rows}


def printed(*flags: str) -> dict[str, float]:
    lines = run(FAFTRACK, "parameters", *flags).stdout.splitlines()
    return {name: float(value) for name, value in (line.split(" = ") for line in lines)}


@pytest.mark.parametrize("tracker", SECTIONS)
def test_the_manual_has_each_rows_help(tracker: str) -> None:
    meanings = {name: cells["Meaning"] for name, cells in documented(tracker).items()}
    assert meanings
    assert meanings == declared(tracker)


@pytest.mark.parametrize(("tracker", "preset"), [(t, p) for t in PRESETS for p in PRESETS[t]])
def test_the_manual_has_each_presets_values(tracker: str, preset: str) -> None:
    values = {}
    for name, cells in (documented("all") | documented(tracker)).items():
        # An empty cell repeats the first preset's.
        values[name] = float(cells[preset] or list(cells.values())[1])
    assert printed(f"--preset={preset}") == pytest.approx(values, rel=1e-3)


def test_a_config_may_list_the_other_trackers_parameters() -> None:
    assert printed("--preset=dcht", "--set=distractor_ratio=100") == printed("--preset=dcht")
