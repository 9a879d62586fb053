"""Values, ops, blocks and regions, and the record that defines a kind of op.

These classes refer to one another, so they share a file. They only hold data and walk it;
`polyir.ir.editing.rewriter` changes it.

Each op and region remembers where it stood in the source, so that the printer can copy what
no pass touched. The spans of a block's ops tile its text:

    ...previous op⏎  // a comment⏎  %0 = arith.addi %a, %b : i32 loc(#loc3)  // another
                  ^lead             ^start                      ^body_end   ^stop      ^end
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import Any, Final

from polyir.ir.attributes import AffineAttribute, Attribute, identity_map
from polyir.ir.source import NO_SOURCE, Location, Source
from polyir.ir.traits import AFFINE_SCOPE, ISOLATED, NO_EFFECTS, OPAQUE_OP, SYMBOL_TABLE, TERMINATOR
from polyir.ir.types import UNKNOWN, Type, is_queue


class EffectKind(Enum):
    """What an op does to an array."""

    READ = "read"
    WRITE = "write"
    ALLOCATE = "allocate"
    FREE = "free"


class MapResult(Enum):
    """How an op's integer result follows from the results of a map."""

    ONLY = "only"
    MINIMUM = "minimum"
    MAXIMUM = "maximum"
    AXIS = "axis"  # The op gives the size of that axis of its first operand.


class Addressing(Enum):
    """How an element of a view is found in its source."""

    SUBSCRIPT = "subscript"  # The view's `subscript` gives its indices there.
    ORDER = "order"  # In each group of axes, it has the same place in row-major order.
    BASE = "base"  # It lies at `address` from the source's base, in elements.
    BYTES = "bytes"  # The source holds bytes, and the view's elements follow from `address` on.


NO_ATTRIBUTES: Final[dict[str, Attribute]] = {}
REVISION: Final = [0]  # It grows with every change to any op, so an equal one means no change.


class Value:
    """An op's result, or a block's argument."""

    __slots__ = ("block", "name", "op", "position", "spelling", "type", "use_count", "used_by")

    def __init__(self, name: str, type_: Type) -> None:
        self.name = name  # This is `%x`, or `%x#1` in a group of results.
        self.spelling = name  # A renaming leaves this name, which the source has, alone.
        self.type = type_
        self.op: Op | None = None
        self.block: Block | None = None
        self.position = 0  # It had this place among the block's arguments when it was added.
        self.use_count = 0
        self.used_by: list[Op] = []  # Former users may stay, so that dropping a use is quick.

    def __repr__(self) -> str:
        return self.name

    def users(self) -> list[Op]:
        """Return the ops that have this value as an operand, each once."""
        found = [op for op in self.used_by if not op.erased and op.uses(self)]
        return found if len(found) < 2 else list(dict.fromkeys(found))

    def home(self) -> Block | None:
        """Return the block that defines this value."""
        return self.block if self.op is None else self.op.parent

    def parent_op(self) -> Op | None:
        """Return the op in whose region this value is defined."""
        home = self.home()
        return None if home is None else home.parent.parent


# An op that may wait for another process, or wake one, writes this. It stands for all streams, and
# for all memory that another process can see.
OTHER_PROCESSES: Final = Value("what other processes see", UNKNOWN)


class Op:
    """An operation, with the spans of the source text that it was read from."""

    __slots__ = (
        "attributes", "body_end", "changed", "cited", "definition", "displaced", "end", "erased",
        "generic", "lead", "moved", "name", "next", "notes", "operand_spellings", "operands",
        "parent", "previous", "properties", "regions", "results", "rewritten", "source", "start",
        "stop", "successors",
    )  # fmt: skip

    def __init__(self, definition: OpDefinition, name: str) -> None:
        self.definition = definition
        self.name = name  # This is the file's spelling: `addi` in an old one, for `arith.addi`.
        self.operands: tuple[Value, ...] = ()
        self.results: tuple[Value, ...] = ()
        self.attributes = NO_ATTRIBUTES  # Ops share these, so they are replaced, never updated.
        self.regions: tuple[Region, ...] = ()
        self.successors: tuple[Block, ...] = ()
        self.parent: Block | None = None
        self.previous: Op | None = None
        self.next: Op | None = None
        self.erased = False

        self.source: Source = NO_SOURCE
        self.lead = 0
        self.start = 0
        self.body_end = 0
        self.stop = 0
        self.end = 0
        self.cited: Location | None = None  # If set, messages cite this rather than `start`.
        self.generic = False
        self.properties: tuple[str, ...] = ()  # These attributes stood in `<{...}>`.
        self.changed = False  # It, or something in it, differs from the source.
        self.moved = False  # It is not where the source has it, so it is indented anew.
        self.displaced = False  # It has moved in this copy of the module, so its names give way.
        self.rewritten = False  # Its own text is stale, beyond the names of values.
        self.operand_spellings: list[str] | None = None  # These are kept once operands change.
        self.notes: list[str] | None = None  # These comments come from erased ops.

    def __repr__(self) -> str:
        return f"<{self.name} at line {line_of(self)}>"

    def location(self) -> Location:
        """Return the place in the user's file that messages about this op cite."""
        return self.cited or Location(self.source, self.start)

    def has(self, traits: int) -> bool:
        """Return whether the op has any of these traits."""
        return self.definition.traits & traits != 0

    def uses(self, value: Value) -> bool:
        """Return whether `value` is one of its operands."""
        return any(operand is value for operand in self.operands)

    def parent_op(self) -> Op | None:
        """Return the op whose region holds this one."""
        return None if self.parent is None else self.parent.parent.parent

    def body(self, index: int = 0) -> Block | None:
        """Return the entry block of a region, or None if the region is empty."""
        if index < len(self.regions) and self.regions[index].blocks:
            return self.regions[index].blocks[0]
        return None

    def entry(self) -> Block:
        """Return the entry block of the first region, which must have one."""
        return self.regions[0].blocks[0]

    def blocks(self) -> list[Block]:
        """Return the blocks of all its regions."""
        return [block for region in self.regions for block in region.blocks]

    def walk(self) -> list[Op]:
        """Return this op and every op in it, in the order of the text."""
        found: list[Op] = []
        self._collect(found)
        return found

    def _collect(self, found: list[Op]) -> None:
        found.append(self)
        for region in self.regions:
            for block in region.blocks:
                op = block.first
                while op is not None:
                    if op.regions:
                        op._collect(found)
                    else:
                        found.append(op)
                    op = op.next

    def set_attribute(self, name: str, attribute: Attribute) -> None:
        """Set an attribute of an op under construction. Passes go through the rewriter."""
        self.attributes = self.attributes.copy()
        self.attributes[name] = attribute

    def extra_attributes(self) -> dict[str, Attribute]:
        """Return the attributes whose meaning the op's record does not cover."""
        known = self.definition.attribute_names
        return {name: value for name, value in self.attributes.items() if name not in known}

    def has_extra_attributes(self) -> bool:
        """Return whether `extra_attributes` would return any."""
        unknown = len(self.attributes)
        for name in self.definition.attribute_names:
            if not unknown:
                break
            if name in self.attributes:
                unknown -= 1
        return unknown > 0

    def effects(self) -> list[Effect] | None:
        """Return what the op itself does to memory, or None if its record does not list that."""
        return None if self.definition.effects is None else self.definition.effects(self)

    def loop(self) -> LoopRoles | None:
        """Return the roles of its operands if it is a counted loop."""
        return None if self.definition.loop is None else self.definition.loop(self)

    def condition(self) -> Application | None:
        """Return the integer set that it tests, if it is an affine guard."""
        return None if self.definition.condition is None else self.definition.condition(self)

    def integer(self) -> tuple[MapResult, Application] | None:
        """Return the map that its integer result follows from, if there is one."""
        return None if self.definition.integer is None else self.definition.integer(self)

    def stream_access(self) -> StreamAccess | None:
        """Return the roles of its values if it reads or writes a stream."""
        find = self.definition.stream_access
        return None if find is None else find(self)

    def record_uses(self) -> None:
        """Enter this op in the use lists of its operands."""
        for value in self.operands:
            value.use_count += 1
            value.used_by.append(self)

    def mark_changed(self) -> None:
        """Tell the printer that this op, and so each op around it, differs from the source."""
        REVISION[0] += 1
        current: Op | None = self
        while current is not None and not current.changed:
            current.changed = True
            current = current.parent_op()

    def spelled_operands(self) -> list[str]:
        """Return the names that its source text has for its operands."""
        return self.operand_spellings or [value.spelling for value in self.operands]

    def own_spans(self) -> list[tuple[int, int]]:
        """Return its stretches of the source around its regions, without a trailing comment."""
        spans: list[tuple[int, int]] = []
        position = self.start
        for region in self.regions:
            if region.end:
                spans.append((position, region.start))
                position = region.end
        spans.append((position, self.stop))
        return spans


class Block:
    """A list of ops with arguments.

    `label_lead` and `label_end` span its label, and `first_start` is where its ops began.
    """

    __slots__ = (
        "arguments", "first", "first_start", "label", "label_end", "label_lead", "last", "notes",
        "parent",
    )  # fmt: skip

    def __init__(self, parent: Region) -> None:
        self.parent = parent
        self.arguments: list[Value] = []
        self.first: Op | None = None
        self.last: Op | None = None
        self.label = ""
        self.label_lead = 0
        self.label_end = 0
        self.first_start = 0
        self.notes: list[str] | None = None  # These comments come from erased ops at its end.

    def ops(self) -> list[Op]:
        """Return its ops, in a list that later changes leave alone."""
        found: list[Op] = []
        op = self.first
        while op is not None:
            found.append(op)
            op = op.next
        return found

    def terminator(self) -> Op | None:
        """Return its terminator, or None where the custom syntax leaves that implicit."""
        return self.last if self.last is not None and self.last.has(TERMINATOR) else None

    def yielded(self) -> tuple[Value, ...]:
        """Return the operands of its terminator."""
        terminator = self.terminator()
        return () if terminator is None else terminator.operands

    def statements(self) -> list[Op]:
        """Return its ops without the terminator."""
        return self.ops()[:-1] if self.terminator() is not None else self.ops()

    def is_empty(self) -> bool:
        """Return whether it holds nothing but a terminator."""
        return self.first is None or self.first is self.terminator()

    def add_argument(self, value: Value) -> None:
        """Append an argument."""
        value.block, value.position = self, len(self.arguments)
        self.arguments.append(value)

    def link(self, op: Op, before: Op | None) -> None:
        """Insert `op`, at the end if `before` is None, and mark nothing as changed."""
        previous = self.last if before is None else before.previous
        op.parent, op.previous, op.next = self, previous, before
        if previous is None:
            self.first = op
        else:
            previous.next = op
        if before is None:
            self.last = op
        else:
            before.previous = op

    def unlink(self, op: Op) -> None:
        """Take `op` out, and mark nothing as changed."""
        if op.previous is None:
            self.first = op.next
        else:
            op.previous.next = op.next
        if op.next is None:
            self.last = op.previous
        else:
            op.next.previous = op.previous
        op.parent = op.previous = op.next = None


class Region:
    """A list of blocks.

    Its text is `{` and a comment up to `head_end`, the blocks, and from `tail` to `}`. `end` is 0
    if the source does not spell it.
    """

    __slots__ = ("blocks", "end", "head_end", "parent", "start", "tail")

    def __init__(self, parent: Op) -> None:
        self.parent = parent
        self.blocks: list[Block] = []
        self.start = 0
        self.head_end = 0
        self.tail = 0
        self.end = 0

    def add_block(self) -> Block:
        """Append an empty block, and return it."""
        self.blocks.append(Block(self))
        return self.blocks[-1]


class Application:
    """An affine map or set, and the values that it is applied to: dimensions, then symbols."""

    __slots__ = ("attribute", "operands")

    def __init__(self, attribute: AffineAttribute, operands: tuple[Value, ...]) -> None:
        self.attribute = attribute
        self.operands = operands

    def repeats(self, other: Application) -> bool:
        """Return whether both apply the very same attribute to the same values."""
        return self.attribute is other.attribute and self.operands == other.operands


class LoopRoles:
    """The loop interface: what the operands and block arguments of a counted loop are for.

    Induction variable `variables[k]` runs from the largest result of `lower[k]` to below the
    smallest of `upper[k]`, by `steps[k]`. The block's other arguments are the `iter_args`, which
    start as `inits`. A parallel loop has none: its results are reductions.
    """

    __slots__ = ("inits", "is_parallel", "is_unsigned", "lower", "steps", "upper", "variables")

    def __init__(
        self,
        variables: list[Value],
        lower: list[Application],
        upper: list[Application],
        steps: list[int | Value],
        inits: tuple[Value, ...] = (),
        is_parallel: bool = False,
    ) -> None:
        self.variables, self.lower, self.upper, self.steps = variables, lower, upper, steps
        self.inits, self.is_parallel = inits, is_parallel
        self.is_unsigned = False

    def bounds(self) -> list[Application]:
        """Return the lower and the upper bound of each induction variable, in turn."""
        return [side[k] for k in range(len(self.variables)) for side in (self.lower, self.upper)]


class Effect:
    """What an op does to a memref: to `lanes` adjacent elements at `subscript`, or to any.

    `value`, where it is known, is what the op reads from there or writes there. Without a
    subscript, the op touches only elements that the memref has, unless it `may_overrun`.
    """

    __slots__ = ("kind", "lanes", "may_overrun", "memref", "subscript", "value")

    def __init__(
        self,
        kind: EffectKind,
        memref: Value,
        subscript: Application | None = None,
        value: Value | None = None,
        lanes: int = 1,
        may_overrun: bool = False,
    ) -> None:
        self.may_overrun = may_overrun
        self.kind, self.memref, self.subscript = kind, memref, subscript
        self.value, self.lanes = value, lanes

    def only_reads(self) -> bool:
        """Return whether it leaves memory as it was. A read of a FIFO does not: it pops."""
        return self.kind is EffectKind.READ and not is_queue(self.memref.type)


class StreamAccess:
    """The stream interface: a blocking read or write of one item, `value`.

    `subscript` picks from an array of streams, and has no results for a single one. A read that
    drops its item has no `value`.
    """

    __slots__ = ("is_write", "stream", "subscript", "value")

    def __init__(
        self, is_write: bool, stream: Value, subscript: Application, value: Value | None
    ) -> None:
        self.is_write, self.stream, self.subscript, self.value = is_write, stream, subscript, value


class ViewGeometry:
    """The sizes of a view, and where its elements lie in its source.

    `sizes` has the source's sizes as its dimensions, and `address` has the view's indices; the
    operands of both are their symbols alone. A group pairs axes of the view with axes of the
    source. A view that `covers` its source has exactly the same elements.
    """

    __slots__ = ("address", "addressing", "covers", "groups", "sizes")

    def __init__(self, addressing: Addressing, sizes: Application | None) -> None:
        self.addressing, self.sizes = addressing, sizes
        self.address: Application | None = None
        self.groups: list[tuple[list[int], list[int]]] = []
        self.covers = False


class View:
    """A memref that shares `source`'s memory, or that of the global named `symbol`.

    `subscript`, if known, maps the view's indices (as dimensions) to the source's; its
    operands are the symbols alone. `keeps_base` says that both count their offsets from one
    address, in elements of one size. A view that `is_whole` has the source's shape and indices.
    `geometry` tells more of the view's op, on demand, since only bounds need that.
    """

    __slots__ = ("geometry", "is_cast", "is_whole", "keeps_base", "source", "subscript", "symbol")

    def __init__(self, source: Value | None, subscript: Application | None, keeps_base: bool):
        self.source = source
        self.subscript = subscript
        self.keeps_base = keeps_base
        self.symbol = ""
        self.is_cast = False  # Only the type changes, perhaps to or from one without a rank.
        self.geometry: Callable[[Op], ViewGeometry | None] | None = None
        rank = 0 if subscript is None else len(subscript.attribute.results)
        self.is_whole = subscript is not None and subscript.attribute is identity_map(rank)


class OpDefinition:
    """All that polyir knows about one kind of op.

    An op with neither NO_EFFECTS nor `effects` may do anything. `parse` and `print` take the
    protocols of `polyir.ir.syntax`; `verify` raises `polyir.ir.errors.InvalidOpError`.
    """

    def __init__(
        self,
        name: str,
        traits: int = 0,
        *,
        parse: Callable[[Any, Op], list[Type]] | None = None,
        print: Callable[[Any, Op], None] | None = None,
        verify: Callable[[Op], None] | None = None,
        old_names: tuple[str, ...] = (),
        attribute_names: tuple[str, ...] = (),
        effects: Callable[[Op], list[Effect]] | None = None,
        condition: Callable[[Op], Application] | None = None,
        loop: Callable[[Op], LoopRoles] | None = None,
        integer: Callable[[Op], tuple[MapResult, Application] | None] | None = None,
        index_maps: Callable[[Op], list[Application]] | None = None,
        computes: str = "",
        without_results: OpDefinition | None = None,
        view: Callable[[Op], View] | None = None,
        stream_access: Callable[[Op], StreamAccess] | None = None,
        forwarded: Callable[[Op], list[tuple[Value, Value]]] | None = None,
        referenced_symbol: str = "",
        vector_form: OpDefinition | None = None,
        terminator: OpDefinition | None = None,
        evaluate: Callable[[Any, Op], None] | None = None,
    ) -> None:
        self.name = name
        self.traits = traits
        self.parse = parse  # It reads what follows the name, and returns the result types.
        self.print = print
        self.verify = verify
        self.old_names = old_names
        self.attribute_names = attribute_names  # This record covers the meaning of these.
        self.effects = effects
        self.condition = condition  # A guard that lacks this tests its first operand.
        self.loop = loop
        self.integer = integer
        self.index_maps = index_maps  # Each gives one result. No affine op may absorb them.
        self.computes = computes or name  # The arith op of this name gives the same result.
        self.without_results = without_results  # That is its record where no result is named.
        self.view = view
        self.stream_access = stream_access
        self.forwarded = forwarded  # It pairs arguments of its block with the operands they are.
        self.referenced_symbol = referenced_symbol  # This attribute may name a function.
        self.vector_form = vector_form  # That op does this load or store on adjacent elements.
        self.terminator = terminator  # That op ends its blocks.
        self.evaluate = evaluate  # It states the op's meaning; see `polyir.ir.evaluation`.


UNKNOWN_OP: Final = OpDefinition("unknown", OPAQUE_OP)
ALIAS: Final = OpDefinition("alias", NO_EFFECTS)  # This is `#map = ...` or `!type = ...`.
METADATA: Final = OpDefinition("metadata", NO_EFFECTS)  # This is `{-# ... #-}`.
# The root op has a block for each `// -----` chunk of the file.
FILE: Final = OpDefinition("file", ISOLATED | AFFINE_SCOPE | SYMBOL_TABLE)


def line_of(op: Op) -> int:
    """Return the line that messages about `op` cite."""
    return op.location().line()


def describe_op(op: Op) -> str:
    """Return words such as "the affine.for on line 3"."""
    return f"the {op.name} on line {line_of(op)}"
