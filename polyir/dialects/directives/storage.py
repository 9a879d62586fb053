"""The kind of memory that a memref's memory space asks for, in every dialect's spelling.

| Spelling | From |
|---|---|
| `#hls.mem<uram_t2p>`, or its number from 4 to 12 | ScaleHLS |
| `34`: 16 times the resource's number, plus the ports' | Allo |
| `"stream:4;S"` | Allo and HeteroCL |

What polyir imports keeps its types plain. It has `hls.storage = "ram_2p_bram"` on an array, and
`hls.interface = "mode=m_axi bundle=a"` on a port or, for the block's own, on the function.
"""

from __future__ import annotations

import re
from typing import Final, NamedTuple

from polyir.dialects.func.build import annotation
from polyir.ir.attributes import Attribute, string_attribute
from polyir.ir.core import Op, Value
from polyir.ir.types import MEMREF, Type, is_queue

STORAGE: Final = "hls.storage"
INTERFACE: Final = "hls.interface"
INTERFACE_MODES: Final = r"ap_\w+|axis|s_axilite|m_axi|bram"  # This is a regular expression.
_OPTIONS: Final = re.compile(r"\w+(=\w+)?( \w+(=\w+)?)*|", re.ASCII)
# Vitis also takes a mode as a bare word, and in either case.
_MODE: Final = re.compile(rf"(?<!\S)(?:mode=)?({INTERFACE_MODES})(?!\S)", re.IGNORECASE)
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


def _named_storage(name: str) -> Storage | None:
    """Read Vitis's name for a memory: its ports, and perhaps its resource."""
    ports, _, resource = name.rpartition("_")
    if resource not in _ALLO_RESOURCES.values():
        ports, resource = name.removesuffix("_auto"), ""
    return Storage(resource, ports) if ports and ports in _ALLO_PORTS else None


def storage_attribute(name: str) -> Attribute | None:
    """Return the attribute for a memory such as "ram_2p_bram", or None if there is no such."""
    return None if _named_storage(name) is None else string_attribute(name)


def stated_storage(memref: Value) -> Storage | None:
    """Return what an array's own attribute asks for, if it has one that can be read."""
    given = annotation(memref, STORAGE)
    return None if given is None else _named_storage(str(given.value))


def storage_of(memref: Value, is_scalehls: bool) -> Storage | None:
    """Return what a memref's memory space or attribute asks for, or None if that is unknown."""
    space = memory_space(memref.type)
    return read_storage(space, is_scalehls) if space else stated_storage(memref) or Storage()


def interface_attribute(options: dict[str, str]) -> Attribute | None:
    """Return the attribute for the options of an interface, unless one is no plain word."""
    text = " ".join([f"{key}={value}" if value else key for key, value in options.items()])
    return string_attribute(text) if _OPTIONS.fullmatch(text) else None


def interface_options(given: Attribute | None) -> str | None:
    """Return the options in such an attribute, if they are plain words."""
    text = None if given is None else given.value
    return text if isinstance(text, str) and _OPTIONS.fullmatch(text) else None


def interface_mode(port: Value) -> str:
    """Return the protocol that a parameter asks for, such as "m_axi", or nothing."""
    found = _MODE.search(interface_options(annotation(port, INTERFACE)) or "")
    return found[1].lower() if found else ""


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
