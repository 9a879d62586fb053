"""Memory for a single value, which a rewrite keeps from one loop or iteration to another."""

from __future__ import annotations

from polyir.dialects.affine import build as affine
from polyir.dialects.hcl.marks import sign_marks_on
from polyir.dialects.memref import build as memref
from polyir.ir.attributes import identity_map
from polyir.ir.core import Application, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.types import COMPLEX, FLOAT, INDEX_KIND, INTEGER, MEMREF, VECTOR, shaped
from polyir.text.lexical import base_name
from polyir.transform.errors import TransformError


class ScalarSlot:
    """Memory that takes one value from an iteration to later ones."""

    def __init__(self, builder: OpBuilder, value: Value) -> None:
        if not value.type.kind & (INDEX_KIND | INTEGER | FLOAT | VECTOR | COMPLEX):
            raise TransformError(
                f"{value.name} is no number, so it cannot be kept between iterations"
            )
        self._name = base_name(value.name)
        self._marks = sign_marks_on(value.op)
        name = self._name + "_slot" if self._name[1:].isidentifier() else "%slot"
        self.memref = memref.alloca(builder, shaped(MEMREF, (), value.type), self._marks, name)
        self._subscript = Application(identity_map(0), ())

    def store(self, builder: OpBuilder, value: Value) -> None:
        """Insert the store of a value."""
        affine.store(builder, value, self.memref, self._subscript, self._marks)

    def load(self, builder: OpBuilder) -> Value:
        """Insert a load, and return its result."""
        return affine.load(builder, self.memref, self._subscript, self._marks, self._name)
