"""The networks that a checkpoint or a model file can hold."""

from faftrack.nets.architecture import Architecture, HistogramArchitecture
from faftrack.nets.faf import FafNet
from faftrack.nets.histogram import HistogramNet, histogram_net

TrackerNet = FafNet | HistogramNet


def tracker_net(architecture: Architecture | HistogramArchitecture) -> TrackerNet:
    if isinstance(architecture, Architecture):
        return FafNet(architecture)
    return histogram_net(architecture)
