"""The fuzz targets of tests/fuzz, on seeded mutations of their seeds."""

from support import BUILD, run


def test_each_parser_keeps_its_invariants():
    assert "1 passed" in run(BUILD / "tests/properties", errors="replace").stdout
