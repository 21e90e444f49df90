"""Runs each page's examples in order, in a folder with the files that they name."""

import os
import re
import shutil
import sys

import pytest

from support import BUILD, CONVERT, FRAMES, ROOT, encode, excerpt, run

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
MAKEFILES = [ROOT / "Makefile", *ROOT.glob("*/*.mk"), *ROOT.glob("*/*/*.mk")]
BLOCK = re.compile(r"(?:<!-- (file:|tested in) (\S+) -->\n+)?```(\w+)\n(.*?)```", re.DOTALL)


@pytest.fixture(scope="module")
def examples(rendered, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    for name in ("Ball", "Beach"):
        sequence = excerpt(rendered, folder / "otb" / name, FRAMES)
    shutil.copytree(sequence / "img", folder / "frames")
    shutil.copyfile(encode(sequence, folder / "clip.mp4"), folder / "other.mp4")
    return folder


def words(text):
    return " ".join(text.split())


def runnable_lines(script):
    """CI itself runs the build's lines. Their targets must exist."""
    for line in script.splitlines():
        if line.startswith("make"):
            for target in re.findall(r"^make ([a-z-]+)\b", line):
                assert any(f"\n{target}:" in path.read_text() for path in MAKEFILES), target
        elif not line.startswith(("pip ", ".ci/run")):
            yield line.replace("build/faftrack", "faftrack")


@pytest.mark.parametrize("page", [p for p in PAGES if "```" in p.read_text()], ids=lambda p: p.name)
def test_examples(page, examples, tmp_path):
    folder = shutil.copytree(examples, tmp_path / "work")
    path = os.pathsep.join([str(BUILD), str(CONVERT.parent), os.environ["PATH"]])
    options = {"cwd": folder, "env": os.environ | {"PATH": path}}
    python = ""
    for mark, name, language, text in BLOCK.findall(page.read_text()):
        if mark == "file:":
            (folder / name).write_text(text)
        elif mark:
            assert (ROOT / name).is_file()
        elif language in ("c", "cpp"):
            sources = (ROOT / "examples").glob(f"*.{language}")
            assert any(words(text) in words(source.read_text()) for source in sources)
        elif language == "sh":
            run("bash", "-euo", "pipefail", "-c", "\n".join(runnable_lines(text)), **options)
        elif language == "python":
            python += text
    if python:
        run(sys.executable, "-c", python, **options)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
