"""Lays out a wheel's native files, with the libraries that they load and the licences of those."""

import argparse
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

# Every Linux system has the C and C++ run-time libraries.
SYSTEM = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so|ld-")
# It uses the system's FFmpeg, as Debian's is under the GPL and must not be carried.
VIDEO_PLUGIN = "libfaftrack-video.so"
# Where installers put packages, seen from where they put commands. The last is pip's --target.
PYTHON = f"python{sysconfig.get_python_version()}{sys.abiflags}"
SITES = (
    f"../lib/{PYTHON}/site-packages",
    f"../lib64/{PYTHON}/site-packages",
    f"../lib/{PYTHON}/dist-packages",
    "..",
)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def own_name(library: str) -> str:
    """The loader shares libraries by name, and another in the process may be of another version."""
    return library.replace(".so", "-wheel.faftrack.so", 1)


def carry(source: Path, copy: Path, libraries: list[str], folders: list[str]) -> None:
    """Copies a program or a library, and has it find the others in folders beside it."""
    shutil.copy(source, copy)
    for name in libraries:
        output_of("patchelf", "--replace-needed", name, own_name(name), copy)
    # Unlike a RUNPATH, this kind of path comes before LD_LIBRARY_PATH.
    path = ":".join(f"$ORIGIN/{folder}" for folder in folders)
    output_of("patchelf", "--force-rpath", "--set-rpath", path, copy)


def copy_licences(packages: list[str], folder: Path) -> None:
    folder.mkdir()
    nanobind = metadata.distribution("nanobind")
    (folder / "nanobind").write_text(nanobind.read_text("licenses/LICENSE") or "")
    header = nanobind.locate_file("nanobind/ext/robin_map/include/tsl/robin_map.h").read_text()
    (folder / "robin-map").write_text(header[: header.index("#ifndef")])
    for package in packages:
        source = Path("/usr/share/doc", package, "copyright")
        if not source.exists():
            print(f"Add the licence of {package} before you pass this wheel on: no {source}")
            continue
        shutil.copy(source, folder / package.removesuffix("-dev"))
        for common in Path("/usr/share/common-licenses").glob("*"):
            if re.search(rf"{common}(?![\w-])", source.read_text(errors="replace")):
                shutil.copy(common, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("built", type=Path)
    parser.add_argument("stage", type=Path)
    parser.add_argument("--plugins", type=Path, nargs="*")
    parser.add_argument("--packages", nargs="*", help="Debian's, for their licences")
    arguments = parser.parse_args()
    built, stage = arguments.built, arguments.stage
    package = stage / "package"
    shutil.rmtree(stage, ignore_errors=True)
    (package / "lib").mkdir(parents=True)
    whole = [plugin for plugin in arguments.plugins if plugin.name != VIDEO_PLUGIN]
    loaded = re.findall(r"(\S+) => (.+) \(0x", output_of("ldd", built / "faftrack", *whole))
    carried = {name: Path(path) for name, path in loaded if not SYSTEM.match(Path(name).name)}
    for name, path in carried.items():
        copy = package / "lib" / own_name(name)
        carry(path, copy, [*carried], ["."])
        output_of("patchelf", "--set-soname", copy.name, copy)
    for plugin in arguments.plugins:
        carry(plugin, package / "lib" / plugin.name, [*carried] if plugin in whole else [], ["."])
    carry(built / "_native.so", package / "_native.so", [*carried], ["lib"])
    carry(built / "faftrack", stage / "faftrack", [*carried], [f"{s}/faftrack/lib" for s in SITES])
    shutil.copy(built / "_native.pyi", package)
    copy_licences(arguments.packages, package / "lib/licenses")


if __name__ == "__main__":
    main()
