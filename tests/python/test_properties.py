"""The fuzz targets of tests/fuzz, on seeded mutations of their seeds."""

from support import BUILD, run


def test_each_parser_keeps_its_invariants():
    report = run(BUILD / "tests/properties", errors="replace").stdout
    assert "test cases: 1 | 1 passed" in " ".join(report.split())
