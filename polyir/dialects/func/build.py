"""Typed constructors for the func ops, and ways to change a function."""

from __future__ import annotations

from polyir.dialects.func.ops import FUNC, FUNC_CALL, FUNC_RETURN, argument_attributes, signature_of
from polyir.ir.attributes import (
    Attribute,
    array_attribute,
    dictionary_attribute,
    symbol_attribute,
    type_attribute,
)
from polyir.ir.core import Op, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.types import Type


def function(builder: OpBuilder, symbol: str, signature: Type) -> Op:
    """Insert a `func.func` with an empty body."""
    attributes = {"sym_name": symbol_attribute(symbol), "function_type": type_attribute(signature)}
    arguments = [Value("%arg", type_) for type_ in signature.inputs]
    return builder.create(FUNC, (), (), attributes, regions=(arguments,))


def call(builder: OpBuilder, symbol: str, values: tuple[Value, ...], types: tuple[Type, ...]) -> Op:
    """Insert a `func.call` that passes `values`, and whose results have `types`."""
    return builder.create(FUNC_CALL, values, types, {"callee": symbol_attribute(symbol)})


def return_(builder: OpBuilder, values: tuple[Value, ...]) -> None:
    """Insert a `func.return`, under the short name that every MLIR reads in a function."""
    builder.create(FUNC_RETURN, values).name = "return"


def set_argument_attribute(
    rewriter: Rewriter, function: Op, index: int, name: str, attribute: Attribute
) -> None:
    """Set one attribute of the argument at `index`."""
    listed = [argument_attributes(function, k) for k in range(len(signature_of(function).inputs))]
    listed[index] = listed[index] | {name: attribute}
    entries = [dictionary_attribute(each) for each in listed]
    rewriter.set_attribute(function, "arg_attrs", array_attribute(entries))
