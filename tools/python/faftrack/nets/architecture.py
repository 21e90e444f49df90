"""The numbers that fix a network's shape. They travel in checkpoints and in model files."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any


def _check_alphas(alphas: tuple[float, float, float]) -> None:
    if len(alphas) != 3 or any(a not in (0, 0.25, 0.5, 0.75) for a in alphas):
        raise ValueError(f"the alphas {alphas} must be three of 0, 0.25, 0.5 and 0.75")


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
        _check_alphas(self.alphas)


@dataclass(frozen=True)
class HistogramArchitecture:
    """The histogram tracker's trunk, and its bag-of-features layers."""

    trunk: str = "octave"  # Or "alexnet", the paper's, whose other fields are fixed.
    alphas: tuple[float, float, float] = (0.5, 0.5, 0.5)
    codewords: int = 128  # Of all depths together.
    depths: int = 2
    # Otherwise the codewords' responses are compared by plain cross-correlation.
    histograms: bool = True

    def __post_init__(self) -> None:
        _check_alphas(self.alphas)
        shape = self.codewords, self.depths, self.histograms
        if self.trunk == "alexnet" and shape == (512, 2, True):
            return
        if (
            self.trunk != "octave"
            or self.codewords not in (64, 128, 256)
            or self.depths not in (1, 2)
        ):
            raise ValueError(
                "the trunk must be octave, with 64, 128 or 256 codewords at 1 or 2 depths"
            )


TRACKERS: dict[str, type[Architecture | HistogramArchitecture]] = {
    "faf": Architecture,
    "histogram": HistogramArchitecture,
}


def tracker_of(architecture: Architecture | HistogramArchitecture) -> str:
    return "faf" if isinstance(architecture, Architecture) else "histogram"


def read_architecture(
    tracker: object,
    fields: Any,  # noqa: ANN401
    ignored: Container[str] = (),
) -> Architecture | HistogramArchitecture:
    """From what a file holds."""
    if not isinstance(tracker, str) or tracker not in TRACKERS:
        raise ValueError(f"the tracker {tracker!r} is unknown")
    try:
        known: dict[str, Any] = {
            k: tuple(v) if k == "alphas" else v for k, v in fields.items() if k not in ignored
        }
        return TRACKERS[tracker](**known)
    except (AttributeError, TypeError) as error:
        raise ValueError(f"the architecture is unreadable: {error}") from error


DCHT = HistogramArchitecture("alexnet", (0, 0, 0), 512)
ATOM = Architecture((0, 0, 0), 128, 256, 256, 256, 256, template=False, gaussians=False)
