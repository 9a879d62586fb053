"""Functions and tables that are built apart, and the modules that join them."""

from __future__ import annotations

from collections.abc import Hashable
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
    # These copies of a function take other arguments.
    versions: dict[Hashable, Definition] = field(default_factory=dict)

    def refer_to(self, other: Definition) -> str:
        """Return the name by which it refers to a function or a table."""
        if other not in self.uses:
            self.uses.append(other)
        return str(self.uses.index(other))


def empty_file(name: str) -> OpBuilder:
    """Return a builder at the end of a new file, whose root op is the builder's `origin`."""
    root = Op(FILE, "file")
    root.source, root.regions = Source("\n", name), (Region(root),)
    return OpBuilder(Rewriter(), root.regions[0].add_block(), None, root)


def link(*tops: Definition) -> Op:
    """Return the root of a new file that has copies of the `tops`, after all that they use."""
    builder = empty_file(tops[0].op.source.filename)
    builder.location = tops[0].op.location()
    module = builder.create(MODULE, regions=([],))
    module.name = "module"
    names, added = dict[Definition, str](), set[Definition]()
    table = NameTable()
    for top in tops:  # They keep their names.
        names[top] = table.fresh(symbol_name(top.op))

    def add(definition: Definition) -> str:
        if definition not in added:
            added.add(definition)
            names[definition] = names.get(definition) or table.fresh(symbol_name(definition.op))
            used = [symbol_attribute(add(each)) for each in definition.uses]
            copy = builder.at(module.entry()).clone(definition.op, {})
            copy.set_attribute("sym_name", symbol_attribute(names[definition]))
            for op, key in references_in(copy):
                op.set_attribute(key, used[int(text_of(op, key))])
        return names[definition]

    for top in tops:
        add(top)
    return builder.origin


def references_in(definition: Op) -> list[tuple[Op, str]]:
    """Return the ops that name a function or a table, each with the attribute that does."""
    ops = [op for op in definition.walk() if op.has(CALL) or op.definition is MEMREF_GET_GLOBAL]
    return [(op, "callee" if op.has(CALL) else "name") for op in ops]
