"""Precise RoI pooling (Jiang et al. 2018), with both gradients."""

from typing import Any

import torch
from torch import Tensor, nn

from faftrack.ops import _calls
from faftrack.ops._calls import check_shape, check_tensors, describe, empty, floats, memory_format


def _empty_pooled(
    features: Tensor, rois: Tensor, height: int, width: int, scale: float, channels_last: bool
) -> Tensor:
    check_tensors(features=features, rois=rois)
    check_shape("features", features, "N", "C", "H", "W")
    check_shape("rois", rois, "R", 5)
    if min(height, width) < 1:
        raise ValueError(f"there must be bins, not {height} x {width}")
    layout = torch.channels_last if channels_last else torch.contiguous_format
    shape = rois.shape[0], features.shape[1], height, width
    return empty(shape, features, torch.float32, layout)


def _empty_gradients(
    features: Tensor, rois: Tensor, scale: float, by_pooled: Tensor, to_map: bool, to_rois: bool
) -> tuple[Tensor, Tensor]:
    """An operator cannot return None, so a gradient that is not wanted has no rows."""
    check_shape("rois", rois, by_pooled.shape[0], 5)
    shape = features.shape[0] if to_map else 0, *features.shape[1:]
    return (
        empty(shape, features, torch.float32, memory_format(features)),
        empty((rois.shape[0] if to_rois else 0, 5), rois, torch.float32),
    )


@torch.library.custom_op("faftrack::prroi_pool2d", mutates_args=(), device_types=("cpu", "cuda"))
def _pool(
    features: Tensor, rois: Tensor, height: int, width: int, scale: float, channels_last: bool
) -> Tensor:
    pooled = _empty_pooled(features, rois, height, width, scale, channels_last)
    features, rois = features.float(), floats(rois)
    arguments = describe(features), rois.data_ptr(), scale, describe(pooled)
    _calls.library().prroi_pool(_calls.place(features), *arguments)
    return pooled


@torch.library.custom_op("faftrack::prroi_gradients", mutates_args=(), device_types=("cpu", "cuda"))
def _gradients(
    features: Tensor, rois: Tensor, scale: float, by_pooled: Tensor, to_map: bool, to_rois: bool
) -> tuple[Tensor, Tensor]:
    by_features, by_rois = _empty_gradients(features, rois, scale, by_pooled, to_map, to_rois)
    rois, by_pooled = floats(rois), by_pooled.float()
    library, place = _calls.library(), _calls.place(features)
    arguments = rois.data_ptr(), scale, describe(by_pooled)
    if to_map:
        library.prroi_map_gradient(place, describe(by_features), *arguments)
    if to_rois:
        features = features.float()
        library.prroi_roi_gradient(place, describe(features), *arguments, by_rois.data_ptr())
    return by_features, by_rois


def _keep(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:  # noqa: ANN401
    features, rois, _, _, ctx.scale, _ = inputs
    ctx.save_for_backward(features, rois)


def _backward(ctx: Any, by_pooled: Tensor) -> tuple[Tensor | None, ...]:  # noqa: ANN401
    to_map, to_rois = ctx.needs_input_grad[:2]
    by_features, by_rois = _gradients(*ctx.saved_tensors, ctx.scale, by_pooled, to_map, to_rois)
    return by_features if to_map else None, by_rois if to_rois else None, None, None, None, None


_pool.register_fake(_empty_pooled)
_gradients.register_fake(_empty_gradients)
_pool.register_autograd(_backward, setup_context=_keep)


def prroi_pool2d(
    features: Tensor,
    rois: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    *,
    channels_last: bool = False,
) -> Tensor:
    """The exact mean of the bilinearly interpolated features over each bin of each roi.

    Args:
        features: [N, C, H, W], in any memory format. Cell k lies at k / spatial_scale.
        rois: [R, 5], each (batch index, x1, y1, x2, y2). An empty one gives zeros.
        channels_last: The result's memory format, which is otherwise contiguous.

    Returns:
        [R, C, pooled_height, pooled_width], computed in float32 and of the features' type.
    """
    sizes = int(pooled_height), int(pooled_width), float(spatial_scale)
    pooled: Tensor = _pool(features, rois, *sizes, channels_last)
    return pooled.to(features.dtype)


class PrRoIPool2D(nn.Module):
    """`prroi_pool2d` as a module. It takes the place of PreciseRoIPooling's."""

    def __init__(self, pooled_height: int, pooled_width: int, spatial_scale: float) -> None:
        super().__init__()
        self.pooled_height, self.pooled_width = pooled_height, pooled_width
        self.spatial_scale = spatial_scale

    def forward(self, features: Tensor, rois: Tensor) -> Tensor:
        bins = self.pooled_height, self.pooled_width
        return prroi_pool2d(features, rois, *bins, self.spatial_scale)

    def extra_repr(self) -> str:
        return f"{self.pooled_height}, {self.pooled_width}, spatial_scale={self.spatial_scale}"
