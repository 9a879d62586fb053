"""Which attributes and ops of single dialects `check` has to know."""

from __future__ import annotations

from polyir.compare.structure.adapter import is_global
from polyir.dialects.builtin import MODULE
from polyir.dialects.directives.loops import AttributeRole, attributes_in_role
from polyir.dialects.directives.signatures import SIGNATURE
from polyir.dialects.func.ops import argument_attributes, signature_of
from polyir.ir.attributes import Attribute
from polyir.ir.core import FILE, Op
from polyir.ir.symbols import defined_functions
from polyir.ir.traits import FUNCTION_LIKE
from polyir.ir.types import Type


def is_module(op: Op) -> bool:
    """Return whether `op` is a builtin module, or the file, which stands for one."""
    return op.definition in (FILE, MODULE)


def is_variable(op: Op) -> bool:
    """Return whether `op` defines a global that may be written."""
    return is_global(op) and "initial_value" in op.attributes and "constant" not in op.attributes


def is_from_c(root: Op) -> bool:
    """Return whether a module has a function that was read from C or C++."""
    return any(SIGNATURE in op.attributes for op in defined_functions(root))


def is_layout_cast(op: Op) -> bool:
    """Return whether `op` asserts a layout, which the interpreter takes on trust."""
    if op.name not in ("memref.cast", "memref_cast") or not op.operands or not op.results:
        return False
    source, target = op.operands[0].type.layout, op.results[0].type.layout
    is_dynamic = source is not None and source.results is None
    return source is not None and is_dynamic and (target is None or target.text != source.text)


def global_type(op: Op) -> Type:
    """Return the memref type of a global."""
    type_ = op.attributes["type"].value
    assert isinstance(type_, Type)
    return type_


def stated_attributes(op: Op) -> dict[str, Attribute]:
    """Return the attributes of a symbol and of its arguments and results, by their descriptions.

    HLS directives are left out: they change the hardware, and never a value.
    """
    directives = attributes_in_role(op, AttributeRole.REQUEST, AttributeRole.ESTIMATE)
    groups = {"": {k: v for k, v in op.extra_attributes().items() if k not in directives}}
    if op.has(FUNCTION_LIKE):
        for index in range(len(signature_of(op).inputs)):
            groups[f" of argument {index + 1}"] = argument_attributes(op, index)
        for index in range(len(signature_of(op).outputs)):
            groups[f" of result {index + 1}"] = argument_attributes(op, index, "res")
    return {
        f"the attribute '{name}'{owner}": attribute
        for owner, attributes in groups.items()
        for name, attribute in attributes.items()
        if not name.startswith("hls.")
    }
