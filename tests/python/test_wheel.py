"""pip install: of a wheel from this build's objects, and of a git URL from nothing."""

import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from installing import OUTSIDE, THIS_BUILD, check_command, loaded_by
from support import FAFTRACK, ROOT, refusal, run

PIP = sys.executable, "-m", "pip"


def environment_with(requirement, folder, **variables):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = *PIP, "--python", folder / "bin/python"
    run(*pip, "install", "--no-compile", requirement, cwd=folder, env=OUTSIDE | variables)
    return folder


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", "--no-deps", "--wheel-dir", folder, ROOT, env=THIS_BUILD)
    (file,) = folder.iterdir()
    return file


@pytest.fixture(scope="module")
def venv(wheel, tmp_path_factory):
    return environment_with(wheel, tmp_path_factory.mktemp("a user's venv"))


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The unpacked sdist."""
    folder = tmp_path_factory.mktemp("sdist")
    run(sys.executable, "-m", "build", "--sdist", "--no-isolation", "--outdir", folder, ROOT)
    (file,) = folder.iterdir()
    run("tar", "xf", file, cwd=folder)
    return folder / file.name.removesuffix(".tar.gz")


def check_environment(venv, rendered, folder):
    check_command(venv / "bin/faftrack", rendered, folder)
    example = shutil.copy(ROOT / "examples/track.py", folder)
    lines = run(venv / "bin/python", example, cwd=folder, env={"PATH": "/none"}).stdout.splitlines()
    *box, status = lines[-1].split()
    assert [*map(float, box), status] == pytest.approx([160, 100, 64, 48, "tracked"], abs=4)


def test_the_wheel_tracks(venv, rendered, tmp_path):
    check_environment(venv, rendered, tmp_path)


def test_the_command_is_native_and_every_library_is_carried(venv):
    assert (venv / "bin/faftrack").read_bytes().startswith(b"\x7fELF")
    (package,) = venv.glob("lib/*/site-packages/faftrack")
    for program in (venv / "bin/faftrack", package / "_native.so"):
        folders = {Path(path).resolve().parent for path in loaded_by(program).values()}
        assert folders == {package / "lib"}
    licences = {file.name for file in (package / "lib/licenses").iterdir() if file.stat().st_size}
    assert licences >= {"Apache-2.0", "libhwy", "libjpeg", "libminizip", "libstb", "nanobind"}


def test_no_part_of_ffmpeg_is_carried(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = [Path(name).name for name in archive.namelist()]
    assert "libfaftrack-video.so" in names
    assert not [name for name in names if name.startswith(("libav", "libsw", "libx264"))]


def test_the_command_runs_from_pips_target_folder(wheel, tmp_path):
    run(*PIP, "install", "--no-deps", "--no-compile", "--target", tmp_path, wheel, env=OUTSIDE)
    assert "model:" in run(tmp_path / "bin/faftrack", "info", env={}).stdout


def test_the_weights_are_there_once_with_their_terms(wheel):
    with zipfile.ZipFile(wheel) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    for model in (ROOT / "weights").glob("*.safetensors"):
        tail = model.read_bytes()[-4096:]
        assert sum(content.count(tail) for content in files.values()) == 1
    info = f"faftrack-{run(FAFTRACK, '--version').stdout.strip()}.dist-info"
    assert b"License-Expression: MIT AND LicenseRef-faftrack-weights" in files[f"{info}/METADATA"]
    assert b"non-commercial research only" in files[f"{info}/licenses/weights/README.md"]


def test_only_numpy_comes_along_and_the_other_commands_name_their_extra(venv):
    installed = {path.name.split("-")[0] for path in venv.glob("lib/*/site-packages/*.dist-info")}
    assert installed == {"faftrack", "numpy"}
    for extra in ("convert", "ray", "train"):
        line = refusal("env", "-i", venv / f"bin/faftrack-{extra}", "--help")
        assert f"pip install 'faftrack[{extra}]'" in line


def test_a_type_checker_reads_the_installed_stubs(venv, tmp_path):
    right = (ROOT / "examples/track.py").read_text()
    (tmp_path / "user.py").write_text(right + "tracker.remove('a')\nresult.box.left\n")
    flags = "--strict", "--python-executable", venv / "bin/python"
    mypy = sys.executable, "-m", "mypy", *flags, "user.py"
    report = run(*mypy, cwd=tmp_path, env=OUTSIDE, check=False).stdout
    assert 'incompatible type "str"; expected "int"' in report
    assert '"tuple[float, float, float, float]" has no attribute "left"' in report
    assert "Found 2 errors" in report


def test_a_git_url_builds_from_nothing(source, rendered, tmp_path):
    """The repository is made of the sdist, so that this one build also shows that to be whole."""
    repository = shutil.copytree(source, tmp_path / "git", ignore=lambda *_: ["PKG-INFO"])
    identity = "-c", "user.name=test", "-c", "user.email=test@example.org"
    for step in (["init"], ["add", "."], [*identity, "commit", "--message=All"]):
        run("git", *step, cwd=repository)
    venv = environment_with(f"git+{repository.as_uri()}", tmp_path / "venv", NVCC="")
    check_environment(venv, rendered, tmp_path)


def test_a_failed_source_build_names_the_missing_packages_and_installs_none(source, tmp_path):
    programs = {
        "dpkg-query": '[ "$3" = libhwy-dev ] || echo install ok installed',
        "apt-get": f"touch {tmp_path}/called",
        "sudo": f"touch {tmp_path}/called",
    }
    for name, line in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
        (tmp_path / name).chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{OUTSIDE['PATH']}", "CXX": "false", "NVCC": ""}
    pip = (
        *PIP,
        "wheel",
        "--no-deps",
        "--no-build-isolation",
        shutil.copytree(source, tmp_path / "s"),
    )
    result = run(*pip, cwd=tmp_path, env=OUTSIDE | variables, check=False)
    assert result.returncode != 0
    assert "run: apt-get install libhwy-dev\n" in result.stderr
    assert not (tmp_path / "called").exists()
