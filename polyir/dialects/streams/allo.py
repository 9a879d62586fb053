"""Allo's streams, which began in the hcl dialect. Their subscripts are constants."""

from __future__ import annotations

from typing import Final

from polyir.affine.expr import constant
from polyir.dialects.streams.records import access_at, define_access, define_new
from polyir.dialects.syntax.forms import Form
from polyir.ir.attributes import affine_map
from polyir.ir.core import Application, Op, OpDefinition, StreamAccess
from polyir.ir.verify import integers_of, require

_GET: Final = Form("( %S , ~indices ) {} : S -> V", "V")
_PUT: Final = Form("( %S , ~indices , %V ) {} : S contains V", "")


def _define_access(name: str, form: Form) -> OpDefinition:
    is_write = form is _PUT

    def verify_parts(op: Op) -> None:
        form.verify(op)
        require(op, len(op.operands) == 1 + is_write, "needs constants as its subscripts")

    def access_of(op: Op) -> StreamAccess:
        indices = [constant(index) for index in integers_of(op, "indices")]
        return access_at(op, is_write, Application(affine_map(0, 0, indices), ()))

    return define_access(
        name,
        verify_parts,
        access_of,
        parse=form.parse,
        print=form.print,
        attribute_names=form.attribute_names,
    )


DEFINITIONS: Final[list[OpDefinition]] = [
    record
    for dialect in ("allo", "hcl")
    for record in (
        define_new(f"{dialect}.stream_construct", "( ) {} : S"),
        _define_access(f"{dialect}.stream_get", _GET),
        _define_access(f"{dialect}.stream_put", _PUT),
    )
]
