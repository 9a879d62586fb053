"""Typed constructors for the func ops, and ways to change a function."""

from __future__ import annotations

from polyir.dialects.func.ops import argument_attributes, signature_of
from polyir.ir.attributes import Attribute, array_attribute, dictionary_attribute
from polyir.ir.core import Op
from polyir.ir.rewriter import Rewriter


def set_argument_attribute(
    rewriter: Rewriter, function: Op, index: int, name: str, attribute: Attribute
) -> None:
    """Set one attribute of the argument at `index`."""
    listed = [argument_attributes(function, k) for k in range(len(signature_of(function).inputs))]
    listed[index] = listed[index] | {name: attribute}
    entries = [dictionary_attribute(each) for each in listed]
    rewriter.set_attribute(function, "arg_attrs", array_attribute(entries))
