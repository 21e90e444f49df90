"""The faftrack-train command."""

import argparse
import sys
from pathlib import Path

import cv2
import torch

from faftrack.train.recipe import read_recipe
from faftrack.train.run import Run


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="faftrack-train",
        description="Train a FAF or histogram model. Run it again to resume.",
        epilog="Example: faftrack-train tools/recipes/default.toml data runs/mine",
    )
    parser.add_argument("recipe", type=Path, help="a TOML file, such as tools/recipes/default.toml")
    parser.add_argument("data", type=Path, help="the folder that the recipe's paths start from")
    parser.add_argument(
        "run", type=Path, help="the folder for checkpoint.pt, log.jsonl and curves.png"
    )
    has_gpu = torch.cuda.is_available()
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda" if has_gpu else "cpu")
    parser.add_argument(
        "--workers", type=int, help="processes that draw batches (default: none on the CPU)"
    )
    arguments = parser.parse_args()
    cv2.setNumThreads(0)  # The crops are too small to share out.
    if arguments.device == "cuda" and not has_gpu:
        sys.exit("faftrack-train: PyTorch finds no GPU")
    workers = arguments.workers
    if workers is None:
        workers = 0 if arguments.device == "cpu" else torch.get_num_threads()
    device = torch.device(arguments.device)
    try:
        Run(read_recipe(arguments.recipe), arguments.data, arguments.run, device).train(workers)
    except (OSError, ValueError) as error:
        sys.exit(f"faftrack-train: {error}")


if __name__ == "__main__":
    main()
