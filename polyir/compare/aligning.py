"""Makes two programs, of which one came from C, agree in what a C caller does not see.

To C, `float *a` and `float a[64]` are one type, and a reference and its rewrite are seldom given
one name. Both programs are changed in place, and each computes what it did.
"""

from __future__ import annotations

from polyir.compare.check.adapter import global_type, is_variable
from polyir.dialects.func.build import annotate, set_argument_types
from polyir.dialects.func.ops import NOALIAS, is_noalias
from polyir.dialects.memref import build as memref
from polyir.ir.attributes import UNIT, symbol_attribute
from polyir.ir.core import Op, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.nesting import root_of
from polyir.ir.symbols import (
    Symbols,
    callee_name,
    defined_functions,
    is_private,
    mentioned_symbols,
    symbol_name,
    top_level_ops,
)
from polyir.ir.traits import CALL
from polyir.ir.types import DYNAMIC, MEMREF, Type, shaped

_MARKS = ("itypes", "otypes", "ifractions", "ofractions", "top_func", "top")


def align(first: Op, second: Op, noalias: bool) -> None:
    """Align the public functions of two modules. `noalias` says that arrays are promised apart."""
    rewriter, symbols = Rewriter(), [Symbols(first), Symbols(second)]
    ours, theirs = [
        {symbol_name(op): op for op in defined_functions(root) if not is_private(op)}
        for root in (first, second)
    ]
    if len(ours) == len(theirs) == 1 and ours.keys() != theirs.keys():
        (name,), (twin,) = ours, theirs.values()
        if symbols[1].find(name, twin) is None and not _is_called(symbols[1], twin):
            rewriter.set_attribute(twin, "sym_name", symbol_attribute(name))
            theirs = {name: twin}
    _align_variables(rewriter, first, second)
    for name in ours.keys() & theirs.keys():
        pair = ours[name], theirs[name]
        if len(pair[0].entry().arguments) == len(pair[1].entry().arguments):
            _align_marks(rewriter, *pair, noalias)
            if not any(map(_is_called, symbols, pair)):
                _align_sizes(rewriter, *pair)


def _align_variables(rewriter: Rewriter, first: Op, second: Op) -> None:
    """Give a static variable of B the name of one of A, if no other could be its twin."""
    ours, theirs = _lone_variables(first, second), _lone_variables(second, first)
    for type_ in ours.keys() & theirs.keys():
        if len(ours[type_]) == len(theirs[type_]) == 1:
            (twin,), name = theirs[type_], symbol_attribute(symbol_name(ours[type_][0]))
            users = [op for op in second.walk() if symbol_name(twin) in mentioned_symbols(op)]
            old = symbol_attribute(symbol_name(twin))
            if all(op.attributes.get("name") == old for op in users):
                for op in users:
                    rewriter.set_attribute(op, "name", name)
                rewriter.set_attribute(twin, "sym_name", name)


def _lone_variables(root: Op, other: Op) -> dict[Type, list[Op]]:
    """Return, by type, the private variables of a module whose names the other does not have."""
    taken, found = top_level_ops(other), dict[Type, list[Op]]()
    for name, op in top_level_ops(root).items():
        if is_variable(op) and is_private(op) and name not in taken and "::" not in name:
            found.setdefault(global_type(op), []).append(op)
    return found


def _is_called(symbols: Symbols, function: Op) -> bool:
    calls = [op for op in root_of(function).walk() if op.has(CALL)]
    return any(symbols.find(callee_name(op), op) is function for op in calls)


def _align_marks(rewriter: Rewriter, ours: Op, theirs: Op, noalias: bool) -> None:
    """Signs that only one side states change no bit, and B may assume all that A does."""
    for one, other in ((ours, theirs), (theirs, ours)):
        lone = [name for name in _MARKS if name in one.attributes and name not in other.attributes]
        rewriter.remove_attributes(one, lone)
    for k, pair in enumerate(zip(ours.entry().arguments, theirs.entry().arguments, strict=True)):
        marks = is_noalias(ours, k), is_noalias(theirs, k)
        if marks[0] != marks[1] and (marks[0] or noalias):
            annotate(rewriter, pair[marks[0]], NOALIAS, UNIT)


def _align_sizes(rewriter: Rewriter, ours: Op, theirs: Op) -> None:
    pairs = zip(ours.entry().arguments, theirs.entry().arguments, strict=True)
    common = [_narrowest(one.type, other.type) for one, other in pairs]
    for function in (ours, theirs):
        body = function.entry()
        for value, type_ in zip(body.arguments, common, strict=True):
            if type_ is not None and type_ != value.type:
                _narrow(OpBuilder(rewriter, body, body.first, function), value, type_)
        set_argument_types(rewriter, function)


def _narrowest(one: Type, other: Type) -> Type | None:
    """Return the plain memref type with the sizes that either states, unless they conflict."""
    if one.element is None or one.shape is None or other.shape is None:
        return None
    if any(each != shaped(MEMREF, each.shape, one.element) for each in (one, other)):
        return None
    pairs = list(zip(one.shape, other.shape, strict=False))
    if len(one.shape) != len(other.shape) or any(
        m != n and DYNAMIC not in (m, n) for m, n in pairs
    ):
        return None
    return shaped(MEMREF, tuple(map(max, pairs)), one.element)


def _narrow(builder: OpBuilder, argument: Value, type_: Type) -> None:
    users, old = argument.users(), argument.type
    argument.type = type_
    cast = memref.cast(builder, argument, old, argument.name)
    for user in users:
        builder.rewriter.replace_use(user, argument, cast)
