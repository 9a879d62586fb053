"""Functions and tables that are built apart, and the modules that join them."""

from __future__ import annotations

from dataclasses import dataclass, field

from polyir.dialects.builtin import MODULE
from polyir.dialects.memref.ops import MEMREF_GET_GLOBAL
from polyir.ir.attributes import symbol_attribute
from polyir.ir.core import FILE, Op, Region
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.source import Source
from polyir.ir.symbols import symbol_name
from polyir.ir.traits import CALL
from polyir.ir.verify import text_of
from polyir.support.names import NameTable


@dataclass(eq=False)
class Definition:
    """A function or a table. Names may clash until it is linked, so it calls `uses[k]` `@"k"`."""

    op: Op
    uses: list[Definition] = field(default_factory=list)


def empty_file(name: str) -> OpBuilder:
    """Return a builder at the end of a new file, whose root op is the builder's `origin`."""
    root = Op(FILE, "file")
    root.source, root.regions = Source("\n", name), (Region(root),)
    return OpBuilder(Rewriter(), root.regions[0].add_block(), None, root)


def link(top: Definition) -> Op:
    """Return the root of a new file that has a copy of `top`, after copies of all that it uses."""
    builder = empty_file(top.op.source.filename)
    builder.location = top.op.location()
    module = builder.create(MODULE, regions=([],))
    module.name = "module"
    table, names = NameTable(), dict[Definition, str]()

    def add(definition: Definition) -> str:
        if definition not in names:
            names[definition] = table.fresh(symbol_name(definition.op))
            used = [symbol_attribute(add(each)) for each in definition.uses]
            copy = builder.at(module.entry()).clone(definition.op, {})
            copy.set_attribute("sym_name", symbol_attribute(names[definition]))
            for op in copy.walk():
                if op.has(CALL) or op.definition is MEMREF_GET_GLOBAL:
                    key = "callee" if op.has(CALL) else "name"
                    op.set_attribute(key, used[int(text_of(op, key))])
        return names[definition]

    add(top)
    return builder.origin
