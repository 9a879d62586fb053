"""Adds ops to a module, from MLIR's own syntax."""

from __future__ import annotations

import re

from polyir.api.handles import Operation, RegionHandle, ValueHandle
from polyir.api.module import Module
from polyir.ir import core
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.symbols import contents_of
from polyir.support.errors import ArgumentTypeError, ArgumentValueError, ParseError
from polyir.text.lexical import STRING_TEXT

_HOLE = re.compile(rf"{STRING_TEXT}|(?<![\w$.])\$(\d+)")


class Builder:
    """A place in a module: just before an op, or at the end of a region or of the module.

    >>> import polyir
    >>> module = polyir.parse("")
    >>> function = Builder(module).add("func.func @double(%x: i32) -> i32 { return %x : i32 }")
    >>> (x,), (end,) = function.regions[0].arguments, function.walk()
    >>> end.set_operand(0, Builder(end).add("arith.addi $0, $0 : i32", x).results[0])

    The end of a region is before its terminator.
    """

    def __init__(self, place: Module | RegionHandle | Operation) -> None:
        if not isinstance(place, Module | RegionHandle | Operation):
            raise ArgumentTypeError(
                f"expected a Module, a Region or an Operation, not {type(place).__name__}"
            )
        self._place = place

    def add(self, text: str, *values: ValueHandle) -> Operation:
        """Add one op, with its regions. `$0`, `$1` and so on stand for `values`.

        Its results need no names, unless it is of a kind that polyir does not know.
        """
        op = _read(text, values)
        if op.results and not op.results[0].name:
            op = _read(
                f"%v{f':{len(op.results)}' * (len(op.results) > 1)} = {text.lstrip()}", values
            )
        assert op.parent is not None
        stand_ins, builder = op.parent.arguments, self._builder()
        op.parent.unlink(op)
        builder.insert(op)
        builder.rewriter.replace_values(stand_ins, [value._target for value in values])
        return Operation(op)

    def _builder(self) -> OpBuilder:
        place, rewriter = self._place, Rewriter()
        if isinstance(place, Operation):
            return OpBuilder(rewriter, place._home(), place._target, place._target)
        region = contents_of(place._root)[1][0] if isinstance(place, Module) else place._target
        owner = region.parent
        rewriter.ensure_body(owner, owner.regions.index(region))
        block = region.blocks[-1]
        return OpBuilder(rewriter, block, block.terminator(), owner)


def _read(text: str, values: tuple[ValueHandle, ...]) -> core.Op:
    """Read one op, in a wrapper whose block's arguments stand in for the values."""

    def filled(found: re.Match[str]) -> str:
        if found[1] is not None and int(found[1]) >= len(values):
            raise ArgumentValueError(f"{found[0]} has no value: {len(values)} were given")
        return found[0] if found[1] is None else f"%.{found[1]}"

    types = [value._target.type.key for value in values]
    if not all(types):
        raise ArgumentValueError("a value's type is not known, as an opaque op defines it")
    arguments = ", ".join([f"%.{index}: {type_}" for index, type_ in enumerate(types)])
    try:
        wrapper = Module(
            f'"polyir.holder"() ({{ ^bb0({arguments}):\n{_HOLE.sub(filled, text)}\n}}) : () -> ()'
        )
    except ParseError as error:
        raise ParseError(
            error.message, "<builder>", max(error.line - 1, 1), error.column, error.excerpt
        ) from None
    holders = wrapper._root.entry().ops()
    ops = [op for holder in holders for block in holder.blocks() for op in block.ops()]
    if len(ops) != 1:
        raise ArgumentValueError(f"add() takes one op, not {len(ops)}")
    return ops[0]
