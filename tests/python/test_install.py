"""make install, and programs built against it outside the checkout."""

import shlex
import shutil
from pathlib import Path

import pytest

from installing import OUTSIDE, THIS_BUILD, check_command, loaded_by
from support import FAFTRACK, ROOT, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Staged, then moved to another place than its PREFIX."""
    folder = tmp_path_factory.mktemp("install")
    stage = folder / "a user's stage"
    run("make", "install", f"DESTDIR={stage}", "PREFIX=/opt/faf", cwd=ROOT, env=THIS_BUILD)
    return (stage / "opt/faf").rename(folder / "moved")


@pytest.fixture
def project(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    shutil.copy(ROOT / "tests/install/CMakeLists.txt", tmp_path)
    return tmp_path


def pkg_config(prefix, *flags):
    environment = OUTSIDE | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    return shlex.split(run("pkg-config", *flags, "faftrack", env=environment).stdout)


def check_example(program, prefix, shared):
    """Each example checks its own results."""
    assert run(program, cwd=program.parent, env=OUTSIDE).stdout
    library = loaded_by(program).get("faftrack")
    assert Path(library).resolve().parent == prefix / "lib" if shared else library is None


def test_the_command_tracks(prefix, rendered, tmp_path):
    check_command(prefix / "bin/faftrack", rendered, tmp_path)


def test_the_library_needs_no_decoder_and_comes_with_its_terms(prefix):
    assert set(loaded_by(prefix / "lib/libfaftrack.so")) == {"hwy", "z"}
    assert "non-commercial" in (prefix / "share/doc/faftrack/model-card.md").read_text()
    assert pkg_config(prefix, "--modversion") == run(FAFTRACK, "--version").stdout.split()


@pytest.mark.parametrize("source", ["track.c", "track.cpp", "kernels.cpp"])
def test_pkg_config(prefix, project, source):
    compiler = ("cc", "-std=c99") if source.endswith(".c") else ("c++", "-std=c++20")
    flags = pkg_config(prefix, "--cflags", "--libs")
    run(*compiler, "-Wall", "-Wextra", "-Werror", source, *flags, cwd=project, env=OUTSIDE)
    check_example(project / "a.out", prefix, shared=True)


def test_pkg_config_with_the_static_library(prefix, project):
    flags = pkg_config(prefix, "--cflags", "--libs", "--static")
    flags[flags.index("-lfaftrack")] = "-l:libfaftrack.a"
    run("cc", "track.c", *flags, cwd=project, env=OUTSIDE)
    check_example(project / "a.out", prefix, shared=False)


def configure(project, prefix, check=True, **settings):
    flags = [f"-D{name}={value}" for name, value in settings.items()]
    flags.append(f"-DCMAKE_PREFIX_PATH={prefix}")
    return run("cmake", "-B", "out", *flags, cwd=project, env=OUTSIDE, check=check)


@pytest.mark.parametrize(("language", "source"), [("C", "track.c"), ("CXX", "track.cpp")])
def test_cmake(prefix, project, language, source):
    (version,) = pkg_config(prefix, "--modversion")
    configure(project, prefix, LANGUAGE=language, SOURCE=source, WANTED=version.rpartition(".")[0])
    run("cmake", "--build", "out", "--parallel", cwd=project, env=OUTSIDE)
    check_example(project / "out/shared", prefix, shared=True)
    check_example(project / "out/static", prefix, shared=False)


@pytest.mark.parametrize("version", ["0.0", "99.0"])
def test_cmake_refuses_another_version(prefix, project, version):
    result = configure(project, prefix, check=False, LANGUAGE="NONE", WANTED=version)
    assert "not accepted" in result.stderr
