"""Asking for a kind of memory, or for the protocol of a port."""

from __future__ import annotations

from typing import Final

from polyir.analysis.loops.parallelism import alias_doubt
from polyir.analysis.memory.aliasing import Aliasing
from polyir.dialects.directives.partitions import divides, partition_of
from polyir.dialects.directives.storage import (
    INTERFACE,
    STORAGE,
    interface_attribute,
    memory_space,
    storage_attribute,
)
from polyir.dialects.func.build import annotate
from polyir.ir.core import Value
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.types import MEMREF, stream_in
from polyir.transform.editor import LoopEditor
from polyir.transform.errors import TransformError

_ARRAY_MODES: Final = ("m_axi", "ap_memory", "bram", "s_axilite")
_STREAM_MODES: Final = ("axis", "ap_fifo")
_SCALAR_MODES: Final = ("s_axilite", "ap_none", "ap_vld", "ap_hs", "ap_ack", "ap_stable")


def bind_storage(rewriter: Rewriter, array: Value, kind: str) -> None:
    """Ask for a local array to be a memory such as "ram_2p" or "ram_t2p_uram".

    %a = memref.alloca()    ->    %a = memref.alloca() {hls.storage = "ram_2p"}
    """
    attribute = storage_attribute(kind)
    if attribute is None:
        raise TransformError(
            f"{kind!r} is no memory; write ram_1p, ram_2p, ram_s2p, ram_t2p, ram_1wnr, rom_1p, "
            "rom_2p or rom_np, and then perhaps _bram, _uram or _lutram"
        )
    if array.op is None:
        raise TransformError(f"{array.name} is a parameter, whose memory is up to its caller")
    if memory_space(array.type):
        raise TransformError(f"the type of {array.name} names its memory already")
    annotate(rewriter, array, STORAGE, attribute)


def interface(
    editor: LoopEditor, aliasing: Aliasing, port: Value, mode: str, bundle: str | None
) -> None:
    """Give a parameter of the top function a protocol, and for AXI a bundle.

    %a: memref<8xf32>    ->    %a: memref<8xf32> {hls.interface = "mode=m_axi bundle=in"}
    """
    modes: tuple[str, ...] = _ARRAY_MODES if port.type.kind == MEMREF else _SCALAR_MODES
    modes = modes if stream_in(port.type) is None else _STREAM_MODES
    if mode not in modes:
        raise TransformError(f"the mode of {port.name} can be {', '.join(modes)}, but not {mode!r}")
    if bundle is not None and "axi" not in mode.replace("axis", ""):
        raise TransformError("only m_axi and s_axilite ports have a bundle")
    if mode == "m_axi" and any(map(divides, partition_of(port) or ())):
        raise TransformError(f"{port.name} is partitioned, which an m_axi port cannot be")
    attribute = interface_attribute({"mode": mode} | ({} if bundle is None else {"bundle": bundle}))
    if attribute is None or bundle == "" or " " in (bundle or ""):
        raise TransformError(f"a bundle's name is one word, not {bundle!r}")
    for other in [each for each in editor.function.entry().arguments if each is not port]:
        if MEMREF == port.type.kind == other.type.kind:  # Vitis takes ports to be independent.
            roots = aliasing.root_of(port), aliasing.root_of(other)
            if not aliasing.are_separate(*roots):
                raise TransformError(alias_doubt(*roots))
    annotate(editor.rewriter, port, INTERFACE, attribute)
