"""Opens a weight file by its content. Nothing that the file names is imported or called."""

import io
import json
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from faftrack.convert.stream import repack

_HEAD_BYTES = 512
_ZIP, _PICKLE = b"PK\x03\x04", b"\x80"
_HELPER_PACKAGES = ("ltr.admin", "dlframework.common.utils")
_HELPER_CLASSES = (
    "model_constructor.NetConstructor",
    "stats.AverageMeter",
    "stats.StatValue",
    "settings.Settings",
    "local.EnvironmentSettings",
)


@dataclass(frozen=True)
class Content:
    """What a file holds. Only safetensors have metadata."""

    entries: dict[str, Any]
    metadata: dict[str, str]


def _load_pickled(path: Path) -> object:
    # pytracking pickles these beside the weights. Empty classes take their fields and do nothing.
    names = [f"{package}.{name}" for package in _HELPER_PACKAGES for name in _HELPER_CLASSES]
    stand_ins = [(type("Inert", (), {}), name) for name in names]
    data = path.read_bytes()
    try:
        archive = io.BytesIO(data) if data.startswith(_ZIP) else repack(data)
        with (
            torch.serialization.safe_globals([*stand_ins]),
            warnings.catch_warnings(action="ignore"),
        ):
            return torch.load(archive, "cpu", weights_only=True)
    except Exception as error:  # A damaged pickle can raise nearly anything.
        if named := re.search(r"GLOBAL ([\w.]+)", str(error)):
            raise ValueError(f"it pickles {named[1]}, which is not loaded; save tensors") from error
        raise ValueError("the checkpoint is cut short or damaged") from error


def parse_safetensors(data: bytes) -> Content:
    try:
        tensors = safetensors.torch.load(data)
    except safetensors.SafetensorError as error:
        raise ValueError("the safetensors file is cut short or damaged") from error
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    return Content(tensors, header.get("__metadata__") or {})


def _other_kind(head: bytes) -> str:
    text = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not head:
        return "the file is empty"
    if text.startswith(b"<"):
        return "it is a web page, not a checkpoint; download the file itself"
    if text.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer; run `git lfs pull` for the file itself"
    if head[257:262] == b"ustar":
        return "it is a tar archive; unpack it, or for torchvision take resnet18-f37072fd.pth"
    return "it is neither a PyTorch checkpoint nor a safetensors file"


def read_container(path: Path) -> Content:
    """Raises ValueError with the cause."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head[4:9] == b"\0\0\0\0{":  # The top of a header's length, and its first character.
        return parse_safetensors(path.read_bytes())
    if not head.startswith((_ZIP, _PICKLE)):
        raise ValueError(_other_kind(head))
    entries = _load_pickled(path)
    if not isinstance(entries, dict):
        raise ValueError(f"it holds a {type(entries).__name__}, not named tensors")
    return Content({str(name): value for name, value in entries.items()}, {})
