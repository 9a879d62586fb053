"""The arrays and streams of a design, and which of them each memref is."""

from __future__ import annotations

import math
from collections.abc import Sequence

from polyir.affine.expr import Expr
from polyir.analysis.memory.aliasing import view_of
from polyir.analysis.memory.placement import Placement
from polyir.analysis.values.loop_view import user_name
from polyir.dialects.directives.loops import is_from_stream_hls
from polyir.dialects.directives.partitions import Split, divides
from polyir.dialects.directives.storage import Storage, interface_mode, is_from_scalehls, storage_of
from polyir.dialects.streams.build import DEFAULT_DEPTH
from polyir.dialects.streams.records import depth_of
from polyir.estimation.design.datapaths import Store, StoreWindow
from polyir.estimation.design.interfaces import default_mode, has_axes, keeps_signature
from polyir.estimation.design.numbers import Numbers
from polyir.estimation.design.places import Position
from polyir.ir.core import Op, Value
from polyir.ir.nesting import root_of
from polyir.ir.symbols import Symbols
from polyir.ir.types import MEMREF, Type, builtin_type, stream_in, unwrapped


def is_storage(type_: Type) -> bool:
    """Return whether a value of this type names an array or streams."""
    return unwrapped(type_).kind == MEMREF or stream_in(type_) is not None


class Stores:
    """The present window of each memref. `made` has the stores that the design holds itself."""

    def __init__(self, top: Op, symbols: Symbols, numbers: Numbers) -> None:
        self._top, self._symbols, self._numbers = top, symbols, numbers
        self._placement = Placement(top, symbols, can_split=has_axes)
        self._is_scalehls = is_from_scalehls(root_of(top))
        self._is_stream_hls = any(map(is_from_stream_hls, root_of(top).walk()))
        self._ports = [] if keeps_signature(top) else top.entry().arguments
        self._windows: dict[Value, StoreWindow] = {}
        self._globals: dict[object, StoreWindow] = {}
        self.made: list[Store] = []

    def window(self, memref: Value) -> StoreWindow:
        """Return what a memref is. One of unknown origin counts as a port of its own."""
        if memref not in self._windows:
            self._windows[memref] = StoreWindow(self._store(memref, user_name(memref.name)))
        return self._windows[memref]

    def bind(self, targets: Sequence[Value], sources: Sequence[Value]) -> None:
        """Make each target that is a memref another name for its source."""
        pairs = zip(targets, sources, strict=False)
        self._windows |= {new: self.window(old) for new, old in pairs if is_storage(old.type)}

    def allocate(self, memref: Value, home: Position | None, name: str = "") -> StoreWindow:
        """Make a memref a new store. One without a `home` lasts from call to call."""
        store = self._store(memref, name or user_name(memref.name))
        store.is_left_to_vitis = store.storage == Storage() and not any(
            map(divides, store.partition)
        )
        store.home = home
        self.made.append(store)
        self._windows[memref] = StoreWindow(store)
        return self._windows[memref]

    def view(self, op: Op) -> None:
        """Follow an op that has the `view` interface."""
        memref, view = op.results[0], view_of(op.results[0])
        assert view is not None
        if view.source is None:
            key = self._symbols.find(view.symbol, op) or view.symbol
            if key not in self._globals:
                self._globals[key] = self.allocate(memref, None, view.symbol)
            self._windows[memref] = self._globals[key]
            return
        source, subscript = self.window(view.source), view.subscript
        if view.is_whole or view.is_cast:
            self._windows[memref] = source
        elif subscript is None:
            self._windows[memref] = StoreWindow(source.store, None, op, source.operands)
        else:
            operands, attribute = (
                [*map(self._numbers.number, subscript.operands)],
                subscript.attribute,
            )

            def locate(indices: list[Expr]) -> list[Expr]:
                values = attribute.bind(indices + operands)
                found = [result.substitute(values) for result in attribute.results]
                return found if source.locate is None else source.locate(found)

            placing = (*source.operands, *subscript.operands)
            self._windows[memref] = source._replace(locate=locate, operands=placing)

    def _store(self, memref: Value, name: str) -> Store:
        type_, stream = unwrapped(memref.type), stream_in(memref.type)
        element = (stream and stream.item) or type_.element or type_
        bits = builtin_type(element.element or element).width * math.prod(element.shape or ())
        sizes = self._numbers.sizes(memref) if type_ is memref.type else []
        shape = tuple([-1 if n.atoms else n.constant for n in sizes]) or type_.shape or ()
        store = Store(name, memref.op or memref.parent_op() or self._top, shape, bits)
        store.partition = (Split(),) * len(shape)
        if stream is not None:
            store.storage = Storage("stream", depth=depth_of(memref) or DEFAULT_DEPTH)
        elif memref.type.kind == MEMREF:
            store.partition = self._placement.partition(memref)
            store.storage = storage_of(memref, self._is_scalehls) or Storage()
        mode = interface_mode(memref)
        if not mode and stream is None and memref in self._ports:
            mode = default_mode(memref.type, store.partition, store.storage, self._is_stream_hls)
            store.is_bus_unless_split = mode == "m_axi" and has_axes(type_)
            if mode == "ap_memory" and store.storage.resource == "dram":
                store.storage = Storage()
        if mode == "m_axi":
            store.storage = Storage("dram")
        elif not store.is_stream() and mode in ("ap_fifo", "axis"):
            store.storage = Storage("stream", depth=DEFAULT_DEPTH)
        if store.is_stream() and stream is None:
            store.shape, store.partition = (), ()  # A FIFO ignores subscripts.
        return store
