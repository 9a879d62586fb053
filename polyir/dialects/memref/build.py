"""Typed constructors for the memref ops, under the names that the file's MLIR has for them."""

from __future__ import annotations

from polyir.dialects.memref import ops
from polyir.dialects.memref.views import VIEWS
from polyir.ir.attributes import UNIT, Attribute, string_attribute, symbol_attribute
from polyir.ir.core import Op, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.types import Type

_CAST = next(each for each in VIEWS if each.name == "memref.cast")


def _named_for_version(op: Op) -> Op:
    if not op.source.version.has_memref():
        op.name = op.definition.old_names[0]
    return op


def alloca(
    builder: OpBuilder,
    type_: Type,
    extra: dict[str, Attribute],
    name: str,
    sizes: tuple[Value, ...] = (),
) -> Value:
    """Insert a `memref.alloca`. `sizes` are those that its type leaves open."""
    made = builder.create(ops.MEMREF_ALLOCA, sizes, (type_,), extra, name)
    return _named_for_version(made).results[0]


def alloc(builder: OpBuilder, type_: Type, extra: dict[str, Attribute], name: str) -> Value:
    """Insert a `memref.alloc` of a static shape."""
    made = builder.create(ops.MEMREF_ALLOC, (), (type_,), extra, name)
    return _named_for_version(made).results[0]


def like(builder: OpBuilder, model: Op, type_: Type) -> Op:
    """Insert an allocation of the same kind and name as `model`, of another static shape."""
    name = model.results[0].name
    return _named_for_version(
        builder.create(model.definition, (), (type_,), model.attributes, name)
    )


def load(builder: OpBuilder, memref: Value, indices: tuple[Value, ...], name: str) -> Value:
    """Insert a `memref.load`."""
    assert memref.type.element is not None
    made = builder.create(ops.MEMREF_LOAD, (memref, *indices), (memref.type.element,), name=name)
    return _named_for_version(made).results[0]


def store(builder: OpBuilder, value: Value, memref: Value, indices: tuple[Value, ...]) -> Op:
    """Insert a `memref.store`."""
    return _named_for_version(builder.create(ops.MEMREF_STORE, (value, memref, *indices)))


def copy(builder: OpBuilder, source: Value, target: Value) -> Op:
    """Insert a `memref.copy`."""
    return builder.create(ops.MEMREF_COPY, (source, target))


def cast(builder: OpBuilder, source: Value, type_: Type, name: str) -> Value:
    """Insert a `memref.cast`."""
    return _named_for_version(builder.create(_CAST, (source,), (type_,), name=name)).results[0]


def table_attributes(type_: Type, contents: Attribute) -> dict[str, Attribute]:
    """Return the attributes of a private constant global, apart from its name."""
    return global_attributes(type_, contents, True, True)


def global_attributes(
    type_: Type, contents: Attribute | None, is_private: bool, is_constant: bool
) -> dict[str, Attribute]:
    """Return a global's attributes but its name. Without `contents`, another file defines it."""
    given = {
        "sym_visibility": string_attribute("private") if is_private else None,
        "constant": UNIT if is_constant else None,
        "type": Attribute(type_.key, type_),
        "initial_value": contents,
    }
    return {name: each for name, each in given.items() if each is not None}


def global_(builder: OpBuilder, symbol: str, attributes: dict[str, Attribute]) -> Op:
    """Insert a `memref.global`."""
    named = attributes | {"sym_name": symbol_attribute(symbol)}
    return _named_for_version(builder.create(ops.MEMREF_GLOBAL, (), (), named))


def get_global(builder: OpBuilder, symbol: str, type_: Type, name: str) -> Value:
    """Insert a `memref.get_global`."""
    made = builder.create(
        ops.MEMREF_GET_GLOBAL, (), (type_,), {"name": symbol_attribute(symbol)}, name
    )
    return _named_for_version(made).results[0]
