"""The pragmas that say what memory an array is, and the warnings where none can."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from polyir.analysis.memory.aliasing import view_of
from polyir.analysis.memory.placement import Placement, is_declared
from polyir.codegen.unit import TranslationUnit
from polyir.dialects.directives.ignored import warn_of_ignored_on_global
from polyir.dialects.directives.loops import is_from_stream_hls, warn_unhonoured
from polyir.dialects.directives.partitions import (
    PARTITION,
    divides,
    is_partition_layout,
    partition_in_type,
    partition_requests,
    partition_text,
    read_attribute,
)
from polyir.dialects.directives.storage import (
    Storage,
    is_from_scalehls,
    memory_space,
    stated_storage,
    storage_of,
)
from polyir.estimation.design.interfaces import default_mode, has_axes
from polyir.ir.core import Op, Value
from polyir.ir.nesting import defined_by, root_of
from polyir.ir.types import MEMREF


class Memories:
    """The partitions and the kinds of storage of the arrays in `functions`, which make a design."""

    def __init__(self, unit: TranslationUnit, functions: Sequence[Op]) -> None:
        self._symbols, self._root = unit.symbols, root_of(functions[0])
        scope = {op for function in functions for op in function.walk()}
        self._placement = Placement(self._root, unit.symbols, scope, has_axes)

    @cached_property
    def _is_scalehls(self) -> bool:
        return is_from_scalehls(self._root)

    @cached_property
    def _is_stream_hls(self) -> bool:
        return any(map(is_from_stream_hls, self._root.walk()))

    def storage(self, memref: Value) -> Storage | None:
        """Return what a memref's memory space asks for, or None if that is unknown."""
        return storage_of(memref, self._is_scalehls)

    def partitions(self, memref: Value, name: str) -> Iterator[str]:
        """Yield an `array_partition` pragma for each partitioned axis."""
        for axis, split in enumerate(self._placement.partition(memref)):
            if divides(split) and has_axes(memref.type):
                factor = "" if split.kind == "complete" else f" factor={split.factor}"
                yield f"array_partition variable={name} type={split.kind}{factor} dim={axis + 1}"

    def on_chip_port(self, port: Value, name: str) -> str:
        """Return the interface of an array that is to be no `m_axi`, or nothing."""
        if port.type.kind != MEMREF:
            return ""
        storage, partition = self.storage(port) or Storage(), self._placement.partition(port)
        mode = default_mode(port.type, partition, storage, self._is_stream_hls)
        pragma = f"interface mode={mode} port={name}"
        if mode == "ap_fifo":
            return f"{pragma} depth={storage.depth}"
        if storage.ports and self._binds(port):
            pragma += f" storage_type={storage.ports}"
        return "" if mode == "m_axi" else pragma

    def _binds(self, home: Value) -> bool:
        """Return whether a declared array asks for a kind of storage, and can have it."""
        storage = self.storage(home)
        return storage is not None and bool(storage.resource) and not self._obstacle(home, storage)

    def binding(self, memref: Value, name: str) -> list[str]:
        """Return the pragma for an array's storage. A parameter's is up to its caller."""
        storage = self.storage(memref)
        if stated := stated_storage(memref):
            impl = stated.resource and f" impl={stated.resource}"
            return [f"bind_storage variable={name} type={stated.ports}{impl}"]
        if memref.op is None or storage is None or not self._binds(memref):
            return []
        if storage.resource == "stream":
            return [f"stream variable={name} depth={storage.depth}"]
        ports = storage.ports or "ram_2p"  # Vitis needs a type.
        return [f"bind_storage variable={name} type={ports} impl={storage.resource}"]

    def _obstacle(self, home: Value, storage: Storage) -> str:
        """Return why a declared array cannot have this storage, or nothing."""
        partition = self._placement.partition(home)
        if storage.resource in ("", "stream"):
            return ""
        if storage.resource == "dram":
            if home.op is not None:
                return "only a parameter of the top function can lie off the chip"
            return "an m_axi port cannot be partitioned" if any(map(divides, partition)) else ""
        if partition and all(split.kind == "complete" for split in partition):
            return "a complete partition makes it registers"
        return "" if has_axes(home.type) or home.type.shape == () else "it has no static layout"

    def warn_of_lost(self, function: Op, is_top: bool) -> None:
        """Warn of each partition and each memory space in a function that gives no pragma."""
        for op in function.walk():
            for value in [v for v in defined_by(op) if v.type.kind == MEMREF]:
                self._check_partitions(op, value)
                if memory_space(value.type):
                    reason = self._storage_fault(value, is_top)
                    if reason:
                        warn_unhonoured(op, f"the memory space of {value.name} {reason}")

    def _storage_fault(self, memref: Value, is_top: bool) -> str:
        homes, storage, view = self._placement.homes(memref), self.storage(memref), view_of(memref)
        if view is not None and view.source is not None and view.source.type.kind == MEMREF:
            is_same = memory_space(view.source.type) == memory_space(memref.type)
            return "" if is_same else "is ignored: only that of the array's declaration counts"
        if homes != [memref] or not is_declared(memref):
            return ""
        if storage is None:
            return f"is ignored: polyir does not know what {memory_space(memref.type)} stands for"
        if obstacle := self._obstacle(memref, storage):
            return f"is ignored: {obstacle}"
        if memref.op is None and not is_top and storage.resource:
            return "is ignored: its function is not the top, and nothing calls it"
        if memref.op is None and storage.resource not in ("", "dram", "stream"):
            return f"gives only its ports: the {storage.resource} lies outside the design"
        return ""

    def _check_partitions(self, owner: Op, memref: Value) -> None:
        requests, view = partition_requests(memref), view_of(memref)
        layout, in_type = memref.type.layout, partition_in_type(memref.type)
        if view is not None and view.source is not None:
            if partition_in_type(view.source.type):  # Its type only repeats its source's.
                requests = [each for each in requests if each != (owner, in_type)]
        elif layout is not None and is_partition_layout(layout) and in_type is None:
            warn_unhonoured(owner, f"the layout of {memref.name} is ignored: polyir cannot read it")
        elif view is not None and (found := self._symbols.find(view.symbol, owner)):
            warn_of_ignored_on_global(found)
            if PARTITION in found.attributes:
                requests.append((found, read_attribute(found.attributes[PARTITION], found, memref)))
        for op, asked in requests:
            pairs = zip(asked, self._placement.partition(memref), strict=True)
            if any(divides(one) and one != other for one, other in pairs):
                what = f"the partition {partition_text(asked)} of {memref.name}"
                warn_unhonoured(op, f"{what} is not honoured: {self._partition_fault(memref)}")

    def _partition_fault(self, memref: Value) -> str:
        homes = self._placement.homes(memref)
        if not all(map(is_declared, homes)):
            return "it is a view, and only a whole array can be partitioned"
        if not all(has_axes(home.type) for home in homes):
            return "the array needs a static shape, and no strides"
        others = [f"{h.name} is {partition_text(self._placement.partition(h))}" for h in homes]
        return f"another one overrules it, so {' and '.join(dict.fromkeys(others))}"
