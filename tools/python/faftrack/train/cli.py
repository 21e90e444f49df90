"""The faftrack-train command."""

import argparse
import sys
from pathlib import Path

import cv2
import torch

from faftrack.train.fine_tuning import DEFAULT_STEPS, fine_tune
from faftrack.train.recipe import read_recipe
from faftrack.train.run import Run


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="faftrack-train",
        description="Fine-tune a model on your clips, or train one by a recipe. "
        "Run it again to resume.",
        epilog="Example: faftrack-train --from faf clips runs/mine",
    )
    parser.add_argument(
        "recipe", type=Path, nargs="?", help="a TOML file, such as tools/recipes/default.toml"
    )
    parser.add_argument(
        "data", type=Path, help="the clips, or the folder that the recipe's paths start from"
    )
    parser.add_argument("run", type=Path, help="the folder for the checkpoint, logs and model")
    parser.add_argument(
        "--from",
        dest="start",
        metavar="MODEL",
        help="in place of a recipe: fine-tune faf, histogram or a model file",
    )
    parser.add_argument("--steps", type=int, help=f"of fine-tuning (default: {DEFAULT_STEPS})")
    has_gpu = torch.cuda.is_available()
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda" if has_gpu else "cpu")
    parser.add_argument(
        "--workers", type=int, help="processes that draw batches (default: none on the CPU)"
    )
    arguments = parser.parse_intermixed_args()
    if (arguments.recipe is None) == (arguments.start is None):
        parser.error("give either a recipe or --from MODEL")
    if arguments.steps is not None and (arguments.recipe or arguments.steps < 1):
        parser.error("--steps needs --from, and must be positive")
    cv2.setNumThreads(0)  # The crops are too small to share out.
    if arguments.device == "cuda" and not has_gpu:
        sys.exit("faftrack-train: PyTorch finds no GPU")
    workers = arguments.workers
    if workers is None:
        workers = 0 if arguments.device == "cpu" else torch.get_num_threads()
    device = torch.device(arguments.device)
    try:
        if arguments.recipe:
            Run(read_recipe(arguments.recipe), arguments.data, arguments.run, device).train(workers)
        else:
            steps = arguments.steps or DEFAULT_STEPS
            fine_tune(arguments.start, arguments.data, arguments.run, steps, device, workers)
    except (OSError, RuntimeError, ValueError) as error:
        sys.exit(f"faftrack-train: {error}")


if __name__ == "__main__":
    main()
