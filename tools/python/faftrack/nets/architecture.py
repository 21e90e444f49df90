"""The numbers that fix a network's shape. They travel in checkpoints and in model files."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any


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

    def __post_init__(self) -> None:
        """Refuses what the runtime would, before hours of training go into it."""
        widths = (self.reference8, self.reference16, self.test8, self.test16, self.hidden)
        if any(width not in range(16, 513, 16) or not isinstance(width, int) for width in widths):
            raise ValueError(f"the widths {widths} must be multiples of 16, up to 512")
        if len(self.alphas) != 3 or any(a not in (0, 0.25, 0.5, 0.75) for a in self.alphas):
            raise ValueError(f"the alphas {self.alphas} must be three of 0, 0.25, 0.5 and 0.75")

    @staticmethod
    def from_fields(fields: Any, ignored: Container[str] = ()) -> "Architecture":  # noqa: ANN401
        """From what a file holds."""
        try:
            known: dict[str, Any] = {
                k: tuple(v) if k == "alphas" else v for k, v in fields.items() if k not in ignored
            }
            return Architecture(**known)
        except (AttributeError, TypeError) as error:
            raise ValueError(f"the architecture is unreadable: {error}") from error


ATOM = Architecture((0, 0, 0), 128, 256, 256, 256, 256, template=False, gaussians=False)
