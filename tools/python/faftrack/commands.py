"""The commands that need an extra. Without it they say what to install."""

import shutil
import sys
import sysconfig
from importlib import import_module


def program() -> str:
    """The faftrack command. Outside an activated environment, it need not be on the PATH."""
    return shutil.which("faftrack") or f"{sysconfig.get_path('scripts')}/faftrack"


def _run(extra: str, module: str) -> object:
    try:
        return import_module(module).main()
    except ModuleNotFoundError as error:
        remedy = f"pip install 'faftrack[{extra}]'"
        sys.exit(f"faftrack-{extra}: {error.name} is not installed. Run: {remedy}")


def convert() -> object:
    return _run("convert", "faftrack.convert.cli")


def train() -> object:
    return _run("train", "faftrack.train.cli")


def ray() -> object:
    return _run("ray", "faftrack.cluster")
