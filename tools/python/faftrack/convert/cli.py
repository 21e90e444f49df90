"""The faftrack-convert command."""

import argparse
import sys
from pathlib import Path

from faftrack.convert.checkpoint import read_checkpoint
from faftrack.convert.export import model_file


def convert(source: Path, destination: Path) -> None:
    """The destination is either complete or left as it was."""
    if destination.exists() and destination.samefile(source):
        raise ValueError("the output would overwrite it")
    content = model_file(read_checkpoint(source), "tuned")
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial = destination.with_name(f"{destination.name}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(destination)
    finally:
        partial.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="faftrack-convert",
        description="Turn a checkpoint into a model for `faftrack --model`.",
    )
    parser.add_argument("source", metavar="IN", type=Path, help="a checkpoint from faftrack-train")
    parser.add_argument("destination", metavar="OUT", type=Path, help="the .safetensors to write")
    arguments = parser.parse_args()
    try:
        convert(arguments.source, arguments.destination)
    except ValueError as error:
        sys.exit(f"faftrack-convert: {arguments.source}: {error}")
    except OSError as error:
        sys.exit(f"faftrack-convert: {error}")


if __name__ == "__main__":
    main()
