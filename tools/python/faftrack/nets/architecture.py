"""The numbers that fix a network's shape. They travel in checkpoints and in model files."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class BackboneShape:
    """What the two trackers' networks share."""

    # Share of each stage's channels kept at half resolution. All zero is a plain ResNet-18.
    alphas: tuple[float, float, float] = (0.5, 0.5, 0.5)
    stem: int = 64  # Its channels.
    blocks: tuple[int, int, int] = (2, 2, 2)  # In each stage.
    identity: int = 0  # The length of the embedding that tells objects apart, if there is one.

    def __post_init__(self) -> None:
        """Refuses what the runtime would, before hours of training go into it."""
        if len(self.alphas) != 3 or any(a not in (0, 0.25, 0.5, 0.75) for a in self.alphas):
            raise ValueError(f"the alphas {self.alphas} must be three of 0, 0.25, 0.5 and 0.75")
        if len(self.blocks) != 3 or any(count not in range(1, 7) for count in self.blocks):
            raise ValueError(f"the blocks {self.blocks} must be three counts from 1 to 6")
        if self.stem not in (16, 32, 48, 64):
            raise ValueError(f"the stem is {self.stem}, but must be 16, 32, 48 or 64")
        if self.identity not in (0, 128):
            raise ValueError(f"identity is {self.identity}, but must be 0 or 128")


@dataclass(frozen=True, kw_only=True)
class PredictorShape:
    """The widths of the IoU predictor."""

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
        widths = (self.reference8, self.reference16, self.test8, self.test16, self.hidden)
        if any(width not in range(16, 513, 16) or not isinstance(width, int) for width in widths):
            raise ValueError(f"the widths {widths} must be multiples of 16, up to 512")


@dataclass(frozen=True, kw_only=True)
class Architecture(BackboneShape, PredictorShape):
    """FAF's backbone and heads."""

    # The channels of two more layers that feed the classifier. At 0 it reads the backbone's map.
    neck: int = 0

    def __post_init__(self) -> None:
        BackboneShape.__post_init__(self)
        PredictorShape.__post_init__(self)
        if self.neck not in (0, 64, 128, 256):
            raise ValueError(f"the neck is {self.neck}, but must be 0, 64, 128 or 256")


@dataclass(frozen=True)
class HistogramArchitecture(BackboneShape, PredictorShape):
    """The histogram tracker's trunk, and its bag-of-features layers."""

    trunk: str = "octave"  # Or "alexnet", the paper's, whose other fields are fixed.
    codewords: int = 128  # Of all depths together.
    depths: int = 2
    # Otherwise the codewords' responses are compared by plain cross-correlation.
    histograms: bool = True
    predictor: bool = False  # Whether FAF's IoU predictor refines the box.

    def __post_init__(self) -> None:
        BackboneShape.__post_init__(self)
        PredictorShape.__post_init__(self)
        shape = self.codewords, self.depths, self.histograms, self.identity, self.predictor
        if self.trunk == "alexnet" and shape == (512, 2, True, 0, False):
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
            k: tuple(v) if isinstance(v, list) else v for k, v in fields.items() if k not in ignored
        }
        return TRACKERS[tracker](**known)
    except (AttributeError, TypeError) as error:
        raise ValueError(f"the architecture is unreadable: {error}") from error


DCHT = HistogramArchitecture("alexnet", 512, alphas=(0, 0, 0))
ATOM = Architecture(
    reference8=128,
    reference16=256,
    test8=256,
    test16=256,
    hidden=256,
    template=False,
    gaussians=False,
    alphas=(0, 0, 0),
)
RESNET18 = BackboneShape(alphas=(0, 0, 0))
