"""The first blocks of DINOv2 (Oquab et al. 2023), from the tensors that Hugging Face names."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

# Later blocks know what kind of thing a patch shows, but less well which one and where.
DEPTH = 9
_PATCH, _HEAD_CHANNELS, _EPSILON = 14, 64, 1e-6


def is_dino(names: list[str]) -> bool:
    return f"encoder.layer.{DEPTH - 1}.layer_scale1.lambda1" in names


class Dino(nn.Module):
    def __init__(self, tensors: dict[str, Tensor]) -> None:
        super().__init__()
        self.channels = tensors["embeddings.cls_token"].shape[-1]
        for name, tensor in tensors.items():
            self.register_buffer(name.replace(".", "/"), tensor.float())

    def _get(self, name: str) -> Tensor:
        return self.get_buffer(name.replace(".", "/"))

    def _affine(self, name: str) -> tuple[Tensor, Tensor]:
        return self._get(f"{name}.weight"), self._get(f"{name}.bias")

    def _block(self, x: Tensor, prefix: str) -> Tensor:
        def linear(name: str, inputs: Tensor) -> Tensor:
            return functional.linear(inputs, *self._affine(f"{prefix}.{name}"))

        def norm(name: str, inputs: Tensor) -> Tensor:
            weight, bias = self._affine(f"{prefix}.{name}")
            return functional.layer_norm(inputs, [self.channels], weight, bias, _EPSILON)

        normed = norm("norm1", x)
        query, key, value = (
            torch.unflatten(linear(f"attention.attention.{name}", normed), 2, (-1, _HEAD_CHANNELS))
            for name in ("query", "key", "value")
        )
        attended = functional.scaled_dot_product_attention(
            query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2)
        )
        mixed = linear("attention.output.dense", attended.transpose(1, 2).flatten(2))
        x = x + mixed * self._get(f"{prefix}.layer_scale1.lambda1")
        hidden = functional.gelu(linear("mlp.fc1", norm("norm2", x)))
        return x + linear("mlp.fc2", hidden) * self._get(f"{prefix}.layer_scale2.lambda1")

    def forward(self, image: Tensor) -> Tensor:
        """A layer-normalised map with a cell for each patch."""
        projection = self._affine("embeddings.patch_embeddings.projection")
        patches = functional.conv2d(image, *projection, stride=_PATCH)
        positions = self._get("embeddings.position_embeddings")
        side = math.isqrt(positions.shape[1] - 1)
        grid = positions[:, 1:].mT.reshape(1, -1, side, side)
        patches = patches + functional.interpolate(grid, patches.shape[2:], mode="bicubic")
        summary = self._get("embeddings.cls_token") + positions[:, :1]
        x = torch.cat([summary.expand(len(image), -1, -1), patches.flatten(2).mT], 1)
        for block in range(DEPTH):
            x = self._block(x, f"encoder.layer.{block}")
        return functional.layer_norm(x[:, 1:], [self.channels]).mT.reshape(patches.shape)
