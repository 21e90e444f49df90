"""The faftrack-convert command."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from faftrack.convert.containers import read_container
from faftrack.convert.drafts import draft_of, write_whole
from faftrack.convert.model_file import write_model
from faftrack.convert.reader import read_weights
from faftrack.convert.verify import verify
from faftrack.nets.backbone import Backbone
from faftrack.nets.faf import FafNet

_OTHER_FORMATS = {".onnx", ".ort", ".engine", ".trt", ".plan", ".tflite", ".mlmodel", ".mlpackage"}
_OTHER_FORMATS |= {".pb", ".h5", ".npz", ".gguf", ".pt", ".pth", ".ckpt", ".tar", ".pkl"}


def _is_replaceable(path: Path) -> bool:
    """Swapped arguments must not cost anyone a checkpoint."""
    try:
        return path.stat().st_size == 0 or "format_version" in read_container(path).metadata
    except (OSError, ValueError):
        return False


def convert(source: Path, destination: Path, drop_neck: bool = False) -> str:
    """Returns a summary. The destination is either complete or left as it was."""
    if any(
        path.exists() and path.samefile(source) for path in (destination, draft_of(destination))
    ):
        raise ValueError(f"{source}: the output would overwrite it")
    if destination.exists() and not _is_replaceable(destination):
        raise ValueError(f"{destination}: it exists and is not a faftrack model, so it is kept")
    if destination.suffix.lower() in _OTHER_FORMATS:
        raise ValueError(
            f"{destination}: only safetensors are written, which {destination.suffix} would belie; "
            f"name it {destination.stem}.safetensors"
        )
    weights = read_weights(source)
    if drop_neck and isinstance(weights.net, FafNet):
        weights.net.neck = None
        weights.net.architecture = replace(weights.net.architecture, neck=0)
    try:
        content = write_model(weights)
        difference = verify(weights, content)
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from error
    destination.parent.mkdir(parents=True, exist_ok=True)
    write_whole(destination, content)
    tracks = not isinstance(weights.net, Backbone)
    kind = f"a tracker with preset {weights.preset}" if tracks else "a backbone, for training only"
    return f"{destination}: {kind}, {len(content) / 1e6:.1f} MB, within {difference:.0e} of PyTorch"


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="faftrack-convert",
        description="Turn a checkpoint into a model for `faftrack track --model`.",
        epilog="Example: faftrack-convert runs/mine/checkpoint.pt mine.safetensors",
    )
    kinds = "from faftrack-train, pytracking's ATOM, DCHT, or a torchvision or timm ResNet-18"
    parser.add_argument("source", metavar="IN", type=Path, help=kinds)
    parser.add_argument("destination", metavar="OUT", type=Path, help="the .safetensors to write")
    parser.add_argument(
        "--drop-neck", action="store_true", help="let the classifier read the backbone's own map"
    )
    arguments = parser.parse_args()
    try:
        print(
            convert(arguments.source, arguments.destination, arguments.drop_neck), file=sys.stderr
        )
    except (OSError, ValueError) as error:
        sys.exit(f"faftrack-convert: {error}")


if __name__ == "__main__":
    main()
