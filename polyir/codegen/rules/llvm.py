"""The rules for what Polygeist leaves: the LLVM dialect's numbers and strings, and libm's calls."""

from __future__ import annotations

from dataclasses import replace

from polyir.affine.expr import ZERO, constant
from polyir.codegen import functions
from polyir.codegen.arrays import ONE, CArray
from polyir.codegen.numbers import CannotEmitError, Number, cast, literal
from polyir.codegen.rules.arithmetic import ScalarOp, scalar_code
from polyir.codegen.unit import initialiser
from polyir.codegen.writer import CWriter, Rule, by_name
from polyir.dialects.libm import library_function
from polyir.dialects.llvm.numbers import INTRINSICS, constant_value
from polyir.dialects.llvm.strings import byte_strides, bytes_of, string_named_by
from polyir.ir.attributes import RUNTIME
from polyir.ir.core import Op
from polyir.ir.symbols import symbol_name
from polyir.ir.verify import integers_of

_BYTE = Number(8)


def _undefined(w: CWriter, op: Op) -> None:
    """Any value will do, but C++ may not even copy an uninitialised one."""
    w.held[op.results[0]] = literal(0, w.number(op.results[0]))


def _constant(w: CWriter, op: Op) -> None:
    w.held[op.results[0]] = literal(constant_value(op), w.number(op.results[0]))


def _cast(w: CWriter, op: Op) -> None:
    w.define(op.results[0], cast(w.scalar(op.operands[0]), w.number(op.results[0])).code)


def _operation(w: CWriter, op: Op, name: str) -> ScalarOp:
    result = w.number(op.results[0])
    return ScalarOp(w, name, [w.scalar(value) for value in op.operands], result.width, result)


def _intrinsic(w: CWriter, op: Op) -> None:
    twin = INTRINSICS[op.definition.name][0].partition(".")[2]
    w.define(op.results[0], scalar_code(_operation(w, op, twin)))


def _call(w: CWriter, op: Op) -> None:
    name = library_function(w.unit.callee(op))
    if name:
        w.define(op.results[0], _operation(w, op, name).library())
    else:
        functions.RULES["func.call"](w, op)


def _address(w: CWriter, op: Op) -> None:
    unit, string = w.unit, string_named_by(op, w.unit.symbols)
    if string is None:
        raise CannotEmitError("only the address of a constant string is written as C++")
    if string not in unit.globals:
        name, data = unit.names.fresh("g_" + symbol_name(string), w.code.names), bytes_of(string)
        dims = (max(len(data), 1),)
        contents = initialiser(data or [0], _BYTE, dims)
        unit.global_lines.append(f"const {_BYTE} {name}[{dims[0]}] = {contents};\n")
        unit.globals[string] = CArray(name, _BYTE, dims, [constant(len(data))], ZERO, [ONE])
    w.held[op.results[0]] = unit.globals[string]


def _offset(w: CWriter, op: Op) -> None:
    """A pointer is its string with an offset, and no variable."""
    string, operands = w.array(op.operands[0]), iter(op.operands[1:])
    offset = string.offset
    for entry, stride in zip(integers_of(op, "indices"), byte_strides(op), strict=False):
        index = w.index(next(operands)) if entry == RUNTIME else constant(entry)
        offset = offset.plus(index, stride)
    w.held[op.results[0]] = replace(string, offset=offset)


def _load(w: CWriter, op: Op) -> None:
    string = w.array(op.operands[0])
    byte = w.element(replace(string, offset=ZERO), [string.offset])
    w.define(op.results[0], cast(byte, w.number(op.results[0])).code)


RULES: dict[str, Rule] = by_name(
    ("llvm.mlir.undef", _undefined),
    ("llvm.mlir.constant", _constant),
    ("llvm.mlir.cast", _cast),
    (" ".join(INTRINSICS), _intrinsic),
    ("func.call llvm.call", _call),
    ("llvm.mlir.addressof", _address),
    ("llvm.getelementptr", _offset),
    ("llvm.load", _load),
)
