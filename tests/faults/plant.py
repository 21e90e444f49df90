"""Writes a kernel with one fault of faults.toml into a folder. Usage: plant.py NAME FOLDER"""

import shutil
import sys
import tomllib
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main(name: str, folder: Path) -> None:
    groups = tomllib.loads((HERE / "faults.toml").read_text())
    fault = (groups["tests"] | groups["first_use"])[name]
    source = Path("kernels", fault["file"])
    text = (HERE.parents[1] / source).read_text()
    if fault["right"] not in text:
        sys.exit(f"cannot plant the fault {name}: {source} has no {fault['right']!r}")
    shutil.rmtree(folder, ignore_errors=True)
    (folder / source).parent.mkdir(parents=True)
    (folder / source).write_text(text.replace(fault["right"], fault["wrong"]))
    (folder / "kernel.cu").write_text(f'#include "kernels/{fault.get("kernel", fault["file"])}"\n')


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
