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
        prog="faftrack-train", description="Train a FAF model. Run it again to resume."
    )
    parser.add_argument("recipe", type=Path, help="a TOML file, such as tools/recipes/default.toml")
    parser.add_argument("data", type=Path, help="the folder that the recipe's paths start from")
    parser.add_argument("run", type=Path, help="the folder for checkpoint.pt and log.jsonl")
    arguments = parser.parse_args()
    cv2.setNumThreads(0)  # The crops are too small to share out.
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        Run(read_recipe(arguments.recipe), arguments.data, arguments.run, device).train()
    except (OSError, ValueError) as error:
        sys.exit(f"faftrack-train: {error}")


if __name__ == "__main__":
    main()
