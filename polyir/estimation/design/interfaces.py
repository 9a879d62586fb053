"""The interface of a top function's array that asks for none, for `emit` and estimates alike."""

from __future__ import annotations

from polyir.affine.expr import ZERO
from polyir.codegen.arrays import laid_out
from polyir.codegen.c_signatures import drop_in
from polyir.codegen.numbers import LONG
from polyir.dialects.directives.c_types import CTypeError
from polyir.dialects.directives.partitions import Partition, divides
from polyir.dialects.directives.storage import Storage
from polyir.ir.core import Op
from polyir.ir.types import MEMREF, Type


def has_axes(type_: Type) -> bool:
    """Return whether C++ declares an array of this type with its axes, and not as a pointer."""
    return type_.shape is not None and laid_out("", LONG, type_, lambda _: ZERO).axes is not None


def keeps_signature(top: Op) -> bool:
    """Return whether a function is written as C declared it, and so gets no interfaces."""
    try:
        return drop_in(top, False) is not None
    except CTypeError:
        return False


def default_mode(type_: Type, partition: Partition, storage: Storage, is_stream_hls: bool) -> str:
    """Return "m_axi", unless the array needs "ap_fifo" or "ap_memory".

    Stream-HLS plans its designs for arrays on the chip, so theirs stay there.
    """
    if type_.kind != MEMREF:
        return "m_axi"
    if storage.resource == "stream":
        return "ap_fifo"
    if any(map(divides, partition)):
        return "ap_memory"
    is_on_chip = storage.resource != "dram" and (bool(storage.resource) or is_stream_hls)
    return "ap_memory" if is_on_chip and (has_axes(type_) or type_.shape == ()) else "m_axi"
