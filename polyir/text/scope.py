"""The names of values and blocks that are visible while a region is being read."""

from __future__ import annotations

from polyir.ir.core import Block, Op, Region, Value
from polyir.ir.errors import UncertainError
from polyir.ir.syntax import Name
from polyir.ir.traits import OPAQUE_OP
from polyir.ir.types import UNKNOWN, Type, may_match
from polyir.support.scanner import Scanner
from polyir.text.lexical import base_name, plain_name


class Scope:
    """The values of one isolated op. A name that is used before it is defined must wait."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self.visible: dict[str, Value] = {}
        self.defined: list[str] = []  # This is a stack: a region pops what it defined.
        self.awaited: dict[str, Value] = {}
        self._first_use: dict[str, int] = {}
        self.used_early: list[Value] = []
        self.guessed: dict[str, Op] = {}  # We took an opaque op to bind each of these names.

    def lookup(self, name: Name, type_: Type) -> Value:
        """Return the value that a name stands for, or a placeholder until it is defined."""
        key = plain_name(name.text)
        value = self.visible.get(key)
        if value is None:
            if base_name(key) in self.visible:
                raise self._scanner.error(f"'{base_name(key)}' has no such result", name.offset)
            value = self.awaited.setdefault(key, Value(name.text, type_))
            self._first_use.setdefault(key, name.offset)
        if value.type is UNKNOWN:
            value.type = type_  # A use can tell what an opaque op's syntax did not.
        elif not may_match(value.type, type_):
            message = f"'{name.text}' is used as {type_}, but it is {value.type}"
            raise self._scanner.error(message, name.offset)
        return value

    def define(self, name: str, offset: int, type_: Type, block: Block) -> Value:
        """Return a new value of this name, or the placeholder that its earlier uses have."""
        key = plain_name(name)
        if key in self.visible:
            if _has_opaque_op_below(self.visible[key], block):
                raise UncertainError(offset, f"'{key}' hides an outer value")
            raise self._scanner.error(f"'{base_name(key)}' is defined twice", offset)
        if self.guessed and _could_have_used(self.guessed.get(key), block):
            raise UncertainError(self.guessed[key].start, f"'{key}' may be bound or used here")
        value = self.awaited.pop(key, None) if self.awaited else None
        if value is None:
            value = Value(name, type_)
        else:
            if not may_match(value.type, type_):
                message = f"'{name}' is used as {value.type}, but it is {type_}"
                raise self._scanner.error(message, self._first_use[key])
            value.name = value.spelling = name
            value.type = value.type if type_ is UNKNOWN else type_
            self.used_early.append(value)
        self.visible[key] = value
        self.defined.append(key)
        return value

    def leave_region(self, height: int) -> None:
        """Forget the names that were defined since the stack had this height."""
        while len(self.defined) > height:
            del self.visible[self.defined.pop()]

    def close(self) -> None:
        """Raise ParseError if a name was used but never defined."""
        for key, value in self.awaited.items():
            raise self._scanner.error(f"'{value.name}' is not defined", self._first_use[key])


def _has_opaque_op_below(outer: Value, block: Block) -> bool:
    """Return whether an op that may be isolated stands between `outer`'s region and `block`."""
    if outer.block and outer.block.parent.parent.has(OPAQUE_OP) and not outer.block.label:
        return True  # We only guessed that this region has that argument.
    home = outer.home()
    current: Block | None = block
    while current is not None and (home is None or current.parent is not home.parent):
        if current.parent.parent.has(OPAQUE_OP):
            return True
        current = current.parent.parent.parent
    return False


def _could_have_used(op: Op | None, block: Block) -> bool:
    """Return whether `op` may see what `block` defines after it.

    That is so in an earlier block, which `block` may dominate, and in what may be a graph region.
    """
    while op is not None and op.parent is not None:
        if op.parent.parent is block.parent:
            return op.parent is not block or (not op.regions and block.parent.parent.has(OPAQUE_OP))
        op = op.parent_op()
    return False


class Labels:
    """The blocks of one region, by name."""

    def __init__(self, scanner: Scanner, region: Region) -> None:
        self._scanner = scanner
        self._region = region
        self._blocks: dict[str, Block] = {}
        self._awaited: dict[str, int] = {}

    def lookup(self, label: str, offset: int) -> Block:
        """Return the block with this label, which may be defined later."""
        if label not in self._blocks:
            self._blocks[label] = Block(self._region)
            self._awaited[label] = offset
        return self._blocks[label]

    def define(self, label: str, offset: int, entry: Block | None) -> Block:
        """Return the block that a label starts. `entry` is that block, if it exists already."""
        if label in self._blocks and self._awaited.pop(label, -1) < 0:
            raise self._scanner.error(f"the block '{label}' is defined twice", offset)
        block = self._blocks.setdefault(label, entry or Block(self._region))
        block.label = label
        if entry is None:
            self._region.blocks.append(block)
        return block

    def close(self) -> None:
        """Raise ParseError if a label was used but never defined."""
        for label, offset in self._awaited.items():
            raise self._scanner.error(f"the block '{label}' is not defined", offset)


class Checkpoint:
    """Where a reader stood before an op, so that it can read that op in another way."""

    def __init__(self, scope: Scope, labels: Labels, depth: int, counts: tuple[int, int, int]):
        self.scope = scope
        self.labels = labels
        self.depth = depth
        self.counts = counts  # These are the lengths of the reader's own lists.
        self._height = len(scope.defined)
        self._awaited = scope.awaited.copy()

    def restore_scope(self) -> None:
        """Forget the names that were defined or awaited since the checkpoint."""
        self.scope.awaited = self._awaited
        self.scope.leave_region(self._height)
