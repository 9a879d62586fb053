"""The builder, which makes ops at an insertion point. Dialects' typed constructors take one."""

from __future__ import annotations

from polyir.ir.attributes import Attribute
from polyir.ir.core import NO_ATTRIBUTES, Block, Op, OpDefinition, Region, Value
from polyir.ir.editing.cloning import clone
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.types import Type


class OpBuilder:
    """Inserts ops into `block`: before the op `anchor`, or at the end if that is None.

    New ops belong to the file of `origin`, and messages about them cite `location`, which starts
    as that op's. The printer makes the names of their results unique.
    """

    def __init__(self, rewriter: Rewriter, block: Block, anchor: Op | None, origin: Op) -> None:
        self.rewriter, self.block, self.anchor, self.origin = rewriter, block, anchor, origin
        self.location = origin.location()
        self.version = origin.source.version

    @staticmethod
    def before(rewriter: Rewriter, op: Op) -> OpBuilder:
        """Return a builder that inserts just before `op`."""
        assert op.parent is not None
        return OpBuilder(rewriter, op.parent, op, op)

    @staticmethod
    def after(rewriter: Rewriter, op: Op) -> OpBuilder:
        """Return a builder that inserts between `op` and the op that now follows it."""
        assert op.parent is not None
        return OpBuilder(rewriter, op.parent, op.next, op)

    def at(self, block: Block, anchor: Op | None = None) -> OpBuilder:
        """Return a builder like this one, with another insertion point."""
        builder = OpBuilder(self.rewriter, block, anchor, self.origin)
        builder.location = self.location
        return builder

    def insert(self, op: Op) -> Op:
        """Move an op to the insertion point, and return it."""
        self.rewriter.move(op, self.block, self.anchor)
        return op

    def create(
        self,
        definition: OpDefinition,
        operands: tuple[Value, ...] = (),
        types: tuple[Type, ...] = (),
        attributes: dict[str, Attribute] = NO_ATTRIBUTES,
        name: str = "%0",
        regions: tuple[list[Value] | None, ...] = (),
    ) -> Op:
        """Insert a new op, whose results have `types` and are called `name`, and return it.

        Each entry of `regions` lists the arguments of a region's one block; None leaves it empty.
        """
        op = Op(definition, definition.name)
        op.source, op.cited = self.origin.source, self.location
        op.lead = op.start = op.body_end = op.stop = op.end = self.origin.start
        op.operands, op.attributes = operands, attributes
        op.changed = op.rewritten = True
        for index, type_ in enumerate(types):
            op.results += (Value(name if len(types) == 1 else f"{name}#{index}", type_),)
            op.results[-1].op = op
        for arguments in regions:
            op.regions += (Region(op),)
            if arguments is not None:
                block = op.regions[-1].add_block()
                for argument in arguments:
                    block.add_argument(argument)
        op.record_uses()
        return self.insert(op)

    def value(
        self,
        definition: OpDefinition,
        operands: tuple[Value, ...],
        type_: Type,
        attributes: dict[str, Attribute] = NO_ATTRIBUTES,
        name: str = "%0",
    ) -> Value:
        """Insert a new op with one result, and return that result."""
        return self.create(definition, operands, (type_,), attributes, name).results[0]

    def clone(self, op: Op, values: dict[Value, Value], keeps_comments: bool = True) -> Op:
        """Insert a copy of `op`, and return it. `values` is as for `cloning.clone`."""
        copies = clone(op, values)
        for original, copy in copies.items():
            original.operand_spellings = original.spelled_operands()  # Later copies share these.
            copy.changed, copy.operand_spellings = True, original.operand_spellings
        if not keeps_comments:
            copies[op].lead, copies[op].notes = op.start, None
        return self.insert(copies[op])
