"""The public view of a module's ops, regions and values. A handle follows the IR as it changes."""

from __future__ import annotations

from polyir.ir import core
from polyir.ir.attributes import AffineAttribute
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.traits import OPAQUE_OP
from polyir.support.errors import ArgumentTypeError, ArgumentValueError, error_at
from polyir.text.attribute_reader import AttributeReader


class _Handle:
    __slots__ = ("_target",)
    _target: object

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Handle) and self._target is other._target

    def __hash__(self) -> int:
        return id(self._target)


class ValueHandle(_Handle):
    """An op's result, or a block's argument."""

    __slots__ = ()
    _target: core.Value

    def __init__(self, target: core.Value) -> None:
        self._target = target

    def __repr__(self) -> str:
        return f"<value {self.name}>"

    @property
    def name(self) -> str:
        """Its name, such as `%x`."""
        return self._target.name

    @property
    def type(self) -> str:
        """Its type, as text; empty if an opaque op's syntax does not tell."""
        return self._target.type.text

    @property
    def definition(self) -> Operation | None:
        """The op that defines it, or None for a block's argument."""
        return None if self._target.op is None else Operation(self._target.op)

    @property
    def users(self) -> list[Operation]:
        """The ops that have it as an operand."""
        return [Operation(op) for op in self._target.users()]

    def replace_uses_with(self, other: ValueHandle) -> None:
        """Make its users use `other` instead, except for the op that defines `other`."""
        for user in self._target.users():
            if user is not other._target.op:
                Rewriter().replace_use(user, self._target, other._target)


class RegionHandle(_Handle):
    """The body of an op."""

    __slots__ = ()
    _target: core.Region

    def __init__(self, target: core.Region) -> None:
        self._target = target

    def __repr__(self) -> str:
        return f"<region of {self._target.parent!r}>"

    @property
    def arguments(self) -> list[ValueHandle]:
        """The arguments of its first block."""
        return [
            ValueHandle(value) for block in self._target.blocks[:1] for value in block.arguments
        ]

    @property
    def operations(self) -> list[Operation]:
        """The ops of all its blocks, in order."""
        return [Operation(op) for block in self._target.blocks for op in block.ops()]


class Operation(_Handle):
    """An op. `Module.lookup` and `Module.walk` give them."""

    __slots__ = ()
    _target: core.Op

    def __init__(self, target: core.Op) -> None:
        self._target = target

    def __repr__(self) -> str:
        return repr(self._target)

    @property
    def name(self) -> str:
        """Today's name, such as "arith.addi", whatever the file calls it."""
        op = self._target
        return op.name if op.has(OPAQUE_OP) else op.definition.name

    @property
    def line(self) -> int:
        """Its line in the text that was read."""
        return core.line_of(self._target)

    @property
    def operands(self) -> list[ValueHandle]:
        """Its operands, in order."""
        return [ValueHandle(value) for value in self._target.operands]

    @property
    def results(self) -> list[ValueHandle]:
        """Its results, in order."""
        return [ValueHandle(value) for value in self._target.results]

    @property
    def regions(self) -> list[RegionHandle]:
        """Its regions, in order."""
        return [RegionHandle(region) for region in self._target.regions]

    @property
    def parent(self) -> Operation | None:
        """The op whose region holds it."""
        owner = self._target.parent_op()
        return None if owner is None or owner.definition is core.FILE else Operation(owner)

    @property
    def attributes(self) -> dict[str, str]:
        """A copy of its attributes, as text. An opaque op in custom syntax has none."""
        found = self._target.attributes.items()
        return {
            name: each.key() if isinstance(each, AffineAttribute) else each.resolved
            for name, each in found
        }

    def _home(self) -> core.Block:
        if self._target.erased or self._target.parent is None:
            raise ArgumentValueError(f"{self} has been erased")
        return self._target.parent

    def _require_syntax(self) -> None:
        if self._target.definition.print is None and not self._target.generic:
            raise ArgumentValueError(
                f"polyir does not know the syntax of {self}, so it cannot change that"
            )

    def set_attribute(self, name: str, text: str) -> None:
        """Set an attribute from its text in MLIR, such as `"4 : i32"` or `"unit"`."""
        self._require_syntax()
        if not isinstance(text, str):
            raise ArgumentTypeError(f"an attribute is given as text, not {type(text).__name__}")
        reader = AttributeReader(str(text), "<attribute>")
        attribute = reader.attribute()
        if reader.next_character():
            raise error_at(text, reader.position, "expected the end of the text", "<attribute>")
        Rewriter().set_attribute(self._target, str(name), attribute)

    def set_operand(self, index: int, value: ValueHandle) -> None:
        """Replace the operand at `index`."""
        self._require_syntax()
        operands = list(self._target.operands)
        operands[index] = value._target
        Rewriter().set_operands(self._target, tuple(operands))

    def move_before(self, other: Operation) -> None:
        """Move it to just before `other`. `Module.verify` tells whether that was valid."""
        self._home()
        if other == self or other in self.walk():
            raise ArgumentValueError(f"{self} cannot move into itself")
        Rewriter().move(self._target, other._home(), other._target)

    def erase(self) -> None:
        """Remove it. Its results must be unused."""
        self._home()
        for result in [each for each in self.results if each.users]:
            raise ArgumentValueError(
                f"{self} cannot be erased: {result.users[0]} uses {result.name}"
            )
        Rewriter().erase(self._target)

    def walk(self, name: str | None = None) -> list[Operation]:
        """Return the ops within it, in the order of the text; or only those of one name."""
        inner = self._target.walk()[1:]
        found = [Operation(op) for op in inner if op.definition not in (core.ALIAS, core.METADATA)]
        return [each for each in found if name in (None, each.name)]


# These are the handles' public names. The IR's own classes have them in the source.
Value, Region = ValueHandle, RegionHandle
