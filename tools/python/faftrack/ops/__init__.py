"""The kernels as PyTorch operators, on the CPU or a GPU. docs/kernels.md describes them."""

from faftrack.ops.octave import OctaveConv2d, octave_conv2d
from faftrack.ops.prroi import PrRoIPool2D, prroi_pool2d
from faftrack.ops.vote import vote_boxes

__all__ = ["OctaveConv2d", "PrRoIPool2D", "octave_conv2d", "prroi_pool2d", "vote_boxes"]
