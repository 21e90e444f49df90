"""Repacks PyTorch's old stream container as its zip container.

PyTorch 2.16 loads only the zip with weights_only, and ATOM's files predate it. Nothing is
unpickled here: pickletools only lists opcodes, and the result still goes through the safe loader.
"""

import io
import pickletools
import struct
import zipfile
from typing import Any, NamedTuple

_ELEMENT_BYTES = {
    **dict.fromkeys(("Byte", "Char", "Bool"), 1),
    **dict.fromkeys(("Half", "BFloat16", "Short"), 2),
    **dict.fromkeys(("Float", "Int"), 4),
    **dict.fromkeys(("Double", "Long"), 8),
}


class _Opcode(NamedTuple):
    name: str
    argument: Any
    position: int


def _next_pickle(stream: io.BytesIO) -> list[_Opcode]:
    """Its opcodes, with each reference to the memo replaced by what it refers to."""
    opcodes: list[_Opcode] = []
    memo = {}
    for opcode, argument, position in pickletools.genops(stream):
        if opcode.name.endswith("PUT"):
            memo[argument] = opcodes[-1].argument
        else:
            value = memo[argument] if opcode.name.endswith("GET") else argument
            opcodes.append(_Opcode(opcode.name, value, position or 0))
    return opcodes


def repack(data: bytes) -> io.BytesIO:
    """The stream is five pickles (three of preamble, the object, its keys), then the storages."""
    stream = io.BytesIO(data)
    *_, body, keys = (_next_pickle(stream) for _ in range(5))
    pickled, copied_to, element_bytes = bytearray(), body[0].position, {}
    for index in (i for i, opcode in enumerate(body) if opcode.name == "BINPERSID"):
        # A storage is named by (kind, type, key, device, length, view). The zip has no view.
        storage_type, key, _, _, view, _ = body[index - 6 : index]
        if view.name != "NONE":
            raise ValueError("a storage is a view of another")
        kind = storage_type.argument.split()[-1].removesuffix("Storage")
        element_bytes[key.argument] = _ELEMENT_BYTES[kind]
        pickled += data[copied_to : view.position]
        copied_to = view.position + 1
    pickled += data[copied_to : keys[0].position]

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("checkpoint/data.pkl", bytes(pickled))
        archive.writestr("checkpoint/version", "3\n")
        for name in (opcode.argument for opcode in keys if isinstance(opcode.argument, str)):
            size = struct.unpack("<Q", stream.read(8))[0] * element_bytes[name]
            if stream.tell() + size > len(data):
                raise EOFError
            archive.writestr(f"checkpoint/data/{name}", stream.read(size))
    packed.seek(0)
    return packed
