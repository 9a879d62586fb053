"""The public view of a module's ops, regions and values. A handle follows the IR as it changes."""

from __future__ import annotations

from polyir.ir import core, edit
from polyir.ir.attributes import AffineAttribute, Attribute
from polyir.support.errors import ArgumentValueError, error_at
from polyir.text.attribute_reader import AttributeReader


class _Handle:
    __slots__ = ("_target",)
    _target: object

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Handle) and self._target is other._target

    def __hash__(self) -> int:
        return id(self._target)


class Value(_Handle):
    """An op's result, or a block's argument."""

    __slots__ = ()
    _target: core.Value

    def __init__(self, target: core.Value) -> None:
        self._target = target

    def __repr__(self) -> str:
        return f"<value {self.name}>"

    @property
    def name(self) -> str:
        return self._target.name

    @property
    def type(self) -> str:
        """Empty if an unknown op's syntax does not tell."""
        return self._target.type.text

    @property
    def definition(self) -> Operation | None:
        """None for a block's argument."""
        return None if self._target.op is None else Operation(self._target.op)

    @property
    def users(self) -> list[Operation]:
        return [Operation(op) for op in self._target.users()]

    def replace_uses_with(self, other: Value) -> None:
        """In every op but the one that defines `other`."""
        for user in self._target.users():
            if user is not other._target.op:
                edit.replace_use(user, self._target, other._target)


class Region(_Handle):
    """The body of an op."""

    __slots__ = ()
    _target: core.Region

    def __init__(self, target: core.Region) -> None:
        self._target = target

    def __repr__(self) -> str:
        return f"<region of {self._target.parent!r}>"

    @property
    def arguments(self) -> list[Value]:
        """Of its first block."""
        return [Value(value) for block in self._target.blocks[:1] for value in block.arguments]

    @property
    def operations(self) -> list[Operation]:
        """Of all its blocks, in order."""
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
        return op.name if op.has(core.OPAQUE_OP) else op.definition.name

    @property
    def line(self) -> int:
        """In the text that was read."""
        return self._target.source.place(self._target.start)[0]

    @property
    def operands(self) -> list[Value]:
        return [Value(value) for value in self._target.operands]

    @property
    def results(self) -> list[Value]:
        return [Value(value) for value in self._target.results]

    @property
    def regions(self) -> list[Region]:
        return [Region(region) for region in self._target.regions]

    @property
    def parent(self) -> Operation | None:
        """The op whose region holds it."""
        owner = self._target.parent_op()
        return None if owner is None or owner.definition is core.FILE else Operation(owner)

    @property
    def attributes(self) -> dict[str, str]:
        """A copy, as text. It is empty for an unknown op in custom syntax."""
        found = self._target.attributes.items()
        return {name: _text(each) for name, each in found}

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
        """`text` is MLIR's, such as `"4 : i32"` or `"unit"`."""
        self._require_syntax()
        reader = AttributeReader(text, "<attribute>")
        attribute = reader.attribute()
        if reader.next_character():
            raise error_at(text, reader.position, "expected the end of the text", "<attribute>")
        edit.set_attribute(self._target, str(name), attribute)

    def set_operand(self, index: int, value: Value) -> None:
        self._require_syntax()
        operands = list(self._target.operands)
        operands[index] = value._target
        edit.set_operands(self._target, tuple(operands))

    def move_before(self, other: Operation) -> None:
        """`Module.verify` tells whether the program is still valid."""
        self._home()
        if other == self or other in self.walk():
            raise ArgumentValueError(f"{self} cannot move into itself")
        edit.move(self._target, other._home(), other._target)

    def erase(self) -> None:
        """Its results must be unused."""
        self._home()
        for result in [each for each in self.results if each.users]:
            raise ArgumentValueError(
                f"{self} cannot be erased: {result.users[0]} uses {result.name}"
            )
        edit.erase(self._target)

    def walk(self, name: str | None = None) -> list[Operation]:
        """The ops within it, in the order of the text; or only those of one name."""
        inner = self._target.walk()[1:]
        found = [Operation(op) for op in inner if op.definition not in (core.ALIAS, core.METADATA)]
        return [each for each in found if name in (None, each.name)]


def _text(attribute: Attribute) -> str:
    if isinstance(attribute, AffineAttribute):
        return f"affine_{'set' if attribute.is_set else 'map'}<{attribute.body()}>"
    return attribute.resolved
