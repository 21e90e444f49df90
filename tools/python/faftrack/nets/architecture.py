"""The numbers that fix a network's shape. They travel in checkpoints and in model files."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Architecture:
    """Channel counts of the backbone's low frequency and of the IoU predictor."""

    # Share of each stage's channels kept at half resolution. All zero is a plain ResNet-18.
    alphas: tuple[float, float, float] = (0.5, 0.5, 0.5)
    reference8: int = 64
    reference16: int = 64
    test8: int = 64
    test16: int = 128
    hidden: int = 128
    # Each pooling bin is also modulated by the same bin of the first frame's target.
    template: bool = True
    # The predictor also gives a Gaussian for each box edge, which box voting merges.
    gaussians: bool = True


ATOM = Architecture((0, 0, 0), 128, 256, 256, 256, 256, template=False, gaussians=False)
