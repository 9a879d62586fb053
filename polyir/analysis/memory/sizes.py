"""The sizes of memrefs, as expressions of an integer model."""

from __future__ import annotations

from collections.abc import Sequence

from polyir.affine.expr import ZERO, Expr, constant
from polyir.analysis.memory.aliasing import before_cast, geometry_of, view_of
from polyir.analysis.values.integer_model import IntegerModel
from polyir.analysis.values.to_affine_map import is_linear
from polyir.ir.core import Application, MapResult, Op, Value
from polyir.ir.traits import ALLOCATION
from polyir.ir.types import DYNAMIC, INDEX, MEMREF


class Sizes:
    """The sizes in one function, which must not change meanwhile.

    A size that no op tells is the first `dim` that asks for it, or else a variable of its own.
    """

    def __init__(self, model: IntegerModel) -> None:
        self._model = model
        self._sizes: dict[tuple[Value, int], Expr] = {}
        model.known_size = self._known

    def note(self, op: Op) -> None:
        """Learn from an op. In the order of the text, a chain of views then needs no recursion."""
        meaning = op.integer()
        if meaning is not None and meaning[0] == MapResult.AXIS:
            axis = self._model.results(meaning[1])[0]
            if not axis.atoms:
                size = self._model.expr_of(op.results[0])
                self._sizes.setdefault((op.operands[0], axis.constant), size)
        elif op.has(ALLOCATION):
            axes = [axis for axis, size in enumerate(op.results[0].type.shape or ()) if size < 0]
            for position, operand in zip(axes, op.operands, strict=False):
                self._sizes[op.results[0], position] = self._model.expr_of(operand)
        elif op.definition.view is not None and op.results[0].type.kind == MEMREF:
            self._note_view(op.results[0])
        elif op.definition.forwarded is not None:
            for argument, _ in op.definition.forwarded(op):
                self._note_view(argument)

    def _note_view(self, memref: Value) -> None:
        shape = memref.type.shape or ()
        if DYNAMIC not in shape:
            return
        view, geometry, source = view_of(memref), geometry_of(memref), before_cast(memref)
        sizes: list[Expr] = []
        if source is not None:
            sizes = self.of(source)
        elif view is not None and view.source and geometry is not None and geometry.sizes:
            sizes = applied(geometry.sizes, self.of(view.source), self._model)
        for axis, size in enumerate(sizes if len(sizes) == len(shape) else []):
            if is_linear(size):
                self._sizes[memref, axis] = size

    def _known(self, memref: Value, axis: int) -> Expr | None:
        return self._sizes.get((memref, axis))

    def of(self, memref: Value) -> list[Expr]:
        """Return the size of each axis of a memref."""
        found: list[Expr] = []
        for axis, size in enumerate(memref.type.shape or ()):
            if size < 0 and (memref, axis) not in self._sizes:
                stated = self._model.stated_size(memref, axis)
                if stated is not None:
                    self._sizes[memref, axis] = stated
            if size < 0 and (memref, axis) not in self._sizes:
                stand_in = Value(f"{memref.name}_size{axis}", INDEX)
                stand_in.op, stand_in.block = memref.op, memref.block
                self._sizes[memref, axis] = self._model.size_variable(stand_in)
            found.append(constant(size) if size >= 0 else self._sizes[memref, axis])
        return found


def applied(application: Application, dimensions: list[Expr], model: IntegerModel) -> list[Expr]:
    """Return the results of a map whose operands are its symbols alone."""
    symbols = [model.expr_of(value) for value in application.operands]
    arguments = application.attribute.bind(dimensions + symbols)
    return [result.substitute(arguments) for result in application.attribute.results]


def row_major_address(indices: Sequence[Expr], inner_sizes: Sequence[int]) -> Expr:
    """Return an element's place in a contiguous array, given all its sizes but the first."""
    address = indices[0] if indices else ZERO
    for index, size in zip(indices[1:], inner_sizes, strict=True):
        address = address.scaled(size).plus(index)
    return address
