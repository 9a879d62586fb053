"""The kind of memory that a memref's memory space asks for, in every dialect's spelling.

| Spelling | From |
|---|---|
| `#hls.mem<uram_t2p>`, or its number from 4 to 12 | ScaleHLS |
| `34`: 16 times the resource's number, plus the ports' | Allo |
| `"stream:4;S"` | Allo and HeteroCL |
"""

from __future__ import annotations

import re
from typing import Final, NamedTuple

from polyir.ir.core import Op, Value
from polyir.ir.types import MEMREF, Type, is_queue

_NAMED: Final = re.compile(r"#\w+(?:\.mem\w*<|<mem\w*\s)\s*(\w+)\s*>")
_ON_CHIP: Final = re.compile(r"(lutram|bram|uram)_(1p|2p|s2p|t2p)")
_STREAM: Final = re.compile(r'"stream:(\d{1,9})(?:;[^"]*)?"')
_NUMBER: Final = re.compile(r"(\d{1,9})(?:\s*:\s*\w+)?")
# ScaleHLS's lower numbers have had several meanings.
_SCALEHLS: Final = dict(
    enumerate(
        [f"{ram}_{ports}" for ram in ("bram", "uram") for ports in ("1p", "2p", "s2p", "t2p")]
        + ["dram"],
        4,
    )
)
_ALLO_RESOURCES: Final = {1: "bram", 2: "uram", 3: "lutram", 4: "srl"}
_ALLO_PORTS: Final = (
    "", "ram_1p", "ram_2p", "ram_t2p", "ram_1wnr", "ram_s2p", "rom_1p", "rom_2p", "rom_np",
)  # fmt: skip


class Storage(NamedTuple):
    """A resource, such as "uram", "dram" or "stream", with its ports or its depth if given."""

    resource: str = ""
    ports: str = ""
    depth: int = 0


def memory_space(memref: Type) -> str:
    """Return the text of a memref's memory space, or nothing."""
    assert memref.element is not None
    rest = memref.key.partition(memref.element.key + ", ")[2][:-1]
    return rest.removeprefix(memref.layout.text if memref.layout else "").removeprefix(", ")


def is_from_scalehls(root: Op) -> bool:
    """Return whether a file has ScaleHLS's ops or attributes, and so its numbers for memories."""
    marks = {"top_func", "func_directive", "loop_directive"}
    return any(op.name.startswith("hls.") or marks & op.attributes.keys() for op in root.walk())


def read_storage(space: str, is_scalehls: bool) -> Storage | None:
    """Return what a memory space asks for, or None if polyir does not know it."""
    if stream := _STREAM.fullmatch(space):
        return Storage("stream", depth=int(stream[1])) if int(stream[1]) else None
    name = named[1].lower() if (named := _NAMED.fullmatch(space)) else ""
    if number := _NUMBER.fullmatch(space):
        resource, ports = divmod(int(number[1]), 16)
        if resource in _ALLO_RESOURCES and ports < len(_ALLO_PORTS):
            return Storage(_ALLO_RESOURCES[resource], _ALLO_PORTS[ports])
        name = _SCALEHLS.get(int(number[1]), "") if is_scalehls else ""
    if on_chip := _ON_CHIP.fullmatch(name):
        return Storage(on_chip[1], "ram_" + on_chip[2])
    if name == "dram":
        return Storage("dram")
    return Storage() if not space or name == "unknown" else None


def is_plain_memory(memref: Value) -> bool:
    """Return whether an access to `memref` only reads or writes. In a stream, each one counts."""
    type_ = memref.type
    if type_.kind != MEMREF or type_.element is None or is_queue(type_):
        return False
    return read_storage(memory_space(type_), False) is not None


def bundle_of(parameter: Value) -> str:
    """Return the name of the bundle that ScaleHLS's `hls.axi.port` gives a port, or nothing."""
    for port in [op for op in parameter.users() if op.definition.name == "hls.axi.port"]:
        bundle = port.operands[0].op
        if bundle is not None and "name" in bundle.attributes:
            return re.sub(r"\W", "_", str(bundle.attributes["name"].value), flags=re.ASCII)
    return ""
