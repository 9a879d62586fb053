"""Typed constructors for the func ops, and ways to change a function."""

from __future__ import annotations

from polyir.dialects.func.ops import FUNC, FUNC_CALL, FUNC_RETURN, argument_attributes, signature_of
from polyir.ir.attributes import (
    Attribute,
    array_attribute,
    dictionary_attribute,
    string_attribute,
    symbol_attribute,
    type_attribute,
)
from polyir.ir.core import Op, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.nesting import as_parameter
from polyir.ir.types import Type, function_type


def function(builder: OpBuilder, symbol: str, signature: Type) -> Op:
    """Insert a `func.func` with an empty body."""
    attributes = {"sym_name": symbol_attribute(symbol), "function_type": type_attribute(signature)}
    arguments = [Value("%arg", type_) for type_ in signature.inputs]
    return builder.create(FUNC, (), (), attributes, regions=(arguments,))


def declaration(builder: OpBuilder, symbol: str, signature: Type) -> Op:
    """Insert a `func.func` without a body."""
    attributes = {"sym_name": symbol_attribute(symbol), "function_type": type_attribute(signature)}
    attributes["sym_visibility"] = string_attribute("private")
    return builder.create(FUNC, (), (), attributes, regions=(None,))


def call(builder: OpBuilder, symbol: str, values: tuple[Value, ...], types: tuple[Type, ...]) -> Op:
    """Insert a `func.call` that passes `values`, and whose results have `types`."""
    return builder.create(FUNC_CALL, values, types, {"callee": symbol_attribute(symbol)})


def return_(builder: OpBuilder, values: tuple[Value, ...]) -> None:
    """Insert a `func.return`, under the short name that every MLIR reads in a function."""
    builder.create(FUNC_RETURN, values).name = "return"


def set_argument_attribute(
    rewriter: Rewriter, function: Op, index: int, name: str, attribute: Attribute | None
) -> None:
    """Set one attribute of the argument at `index`, or remove it if `attribute` is None."""
    listed = [argument_attributes(function, k) for k in range(len(signature_of(function).inputs))]
    changed = (listed[index] | {name: attribute}).items()
    listed[index] = {key: each for key, each in changed if each is not None}
    entries = [dictionary_attribute(each) for each in listed]
    rewriter.set_attribute(function, "arg_attrs", array_attribute(entries))


def annotate(rewriter: Rewriter, value: Value, name: str, attribute: Attribute) -> None:
    """Set an attribute of a function's argument, or else of the op that gives a value."""
    if value.op is not None:
        rewriter.set_attribute(value.op, name, attribute)
    elif (owner := value.parent_op()) is not None:
        index = owner.entry().arguments.index(value)
        set_argument_attribute(rewriter, owner, index, name, attribute)


def annotation(value: Value, name: str) -> Attribute | None:
    """Return an attribute that `annotate` has set."""
    if value.op is not None:
        return value.op.attributes.get(name)
    parameter = as_parameter(value)
    return None if parameter is None else argument_attributes(*parameter).get(name)


def set_argument_types(rewriter: Rewriter, function: Op) -> None:
    """Give a function the type that the arguments of its body now have."""
    inputs, old = tuple([each.type for each in function.entry().arguments]), signature_of(function)
    if inputs != old.inputs:
        key = "function_type" if "function_type" in function.attributes else "type"
        rewriter.set_attribute(function, key, type_attribute(function_type(inputs, old.outputs)))
