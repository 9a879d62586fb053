"""What an op's record may ask of the reader and the printer."""

from __future__ import annotations

from polyir.ir.attributes import AffineAttribute, Attribute, bare_or_quoted
from polyir.ir.core import Block, Op, Region, Value
from polyir.ir.types import Type
from polyir.support.scanner import Scanner


class Name:
    """A value's name, and where it stands in the text."""

    __slots__ = ("offset", "text")

    def __init__(self, text: str, offset: int) -> None:
        self.text = text
        self.offset = offset


class OpParser(Scanner):
    """What a record's `parse` may ask of the reader."""

    def name(self) -> Name:
        """Read the name of a value."""
        raise NotImplementedError

    def argument(self) -> Name:
        """Read a name that an op's header gives to an argument of its region, and its location."""
        raise NotImplementedError

    def add_operand(self, op: Op, name: Name, type_: Type) -> None:
        """Look the value up, check its type, and append it to the operands."""
        raise NotImplementedError

    def add_successor(self, op: Op) -> None:
        """Read a block's label, and append that block to the successors."""
        raise NotImplementedError

    def add_region(self, op: Op, names: list[Name], types: list[Type]) -> Region:
        """Read `{...}`. The names and types are those of the entry block's arguments."""
        raise NotImplementedError

    def read_type(self) -> Type:
        """Read a type."""
        raise NotImplementedError

    def type_body(self, name: str) -> Type:
        """Read the `<...>` of the dialect's type `name`, and return that type."""
        raise NotImplementedError

    def attribute(self, typed: bool = True) -> Attribute:
        """Read an attribute. Unless `typed`, a colon after it is left for the caller."""
        raise NotImplementedError

    def dictionary(self) -> dict[str, Attribute]:
        """Read `{name = value, ...}`."""
        raise NotImplementedError

    def affine_attribute(self, is_set: bool) -> AffineAttribute:
        """Read a map or a set, inline or by its alias."""
        raise NotImplementedError

    def skip_location(self) -> None:
        """Skip `loc(...)`, if it is there."""
        raise NotImplementedError

    def names(self) -> list[Name]:
        """Read `%a, %b`, or nothing."""
        found: list[Name] = []
        if self.sees("%"):
            found.append(self.name())
            while self.accept(","):
                found.append(self.name())
        return found

    def names_in(self, opener: str, closer: str) -> list[Name]:
        """Read names between two brackets."""
        self.expect(opener)
        found = self.names()
        self.expect(closer)
        return found

    def arguments(self) -> list[Name]:
        """Read `(%i, %j)`."""
        found: list[Name] = []
        self.expect("(")
        while self.more(")", not found):
            found.append(self.argument())
        return found

    def types(self) -> list[Type]:
        """Read `i32, f32`."""
        found = [self.read_type()]
        while self.accept(","):
            found.append(self.read_type())
        return found

    def result_types(self) -> list[Type]:
        """Read `i32`, or `(i32, f32)`."""
        if not self.accept("("):
            return [self.read_type()]
        found: list[Type] = []
        while self.more(")", not found):
            found.append(self.read_type())
        return found

    def arrow_types(self) -> list[Type]:
        """Read `->` and result types, if they are there."""
        return self.result_types() if self.accept("->") else []

    def add_operands(self, op: Op, names: list[Name], types: list[Type]) -> None:
        """Append an operand for each name, which must have the type in its position."""
        if len(names) != len(types):
            place = names[0].offset if names else op.start
            raise self.error(
                f"{count(len(names), 'operand')} for {count(len(types), 'type')}", place
            )
        for index, name in enumerate(names):
            self.add_operand(op, name, types[index])

    def add_attributes(self, op: Op) -> None:
        """Read `{name = value, ...}`, if it is there."""
        if self.sees("{") and not self.sees("{-#"):
            op.attributes = op.attributes | self.dictionary()


class OpPrinter:
    """What a record's `print` may ask of the printer."""

    def write(self, text: str) -> None:
        """Write text on the current line."""
        raise NotImplementedError

    def new_line(self) -> None:
        """Start a line, indented as the op is."""
        raise NotImplementedError

    def region(self, region: Region) -> None:
        """Write a region, with its braces."""
        raise NotImplementedError

    def spelling(self, attribute: Attribute) -> str:
        """Return the text of an attribute, in the style of the file."""
        raise NotImplementedError

    def attributes(self, op: Op, hidden: tuple[str, ...], keyword: str = "") -> None:
        """Write ` {name = value, ...}` for the attributes that are not `hidden`, if any."""
        shown = {name: value for name, value in op.attributes.items() if name not in hidden}
        if shown:
            self.write(f"{keyword} {self.dictionary(shown)}")

    def dictionary(self, attributes: dict[str, Attribute]) -> str:
        """Return the text `{name = value, ...}`."""
        entries: list[str] = []
        for name, value in attributes.items():
            key = bare_or_quoted(name)
            entries.append(key if value.text == "unit" else f"{key} = {self.spelling(value)}")
        return "{" + ", ".join(entries) + "}"


def count(number: int, noun: str) -> str:
    """Return words such as "1 operand" or "2 operands"."""
    return f"{number} {noun}" + ("" if number == 1 else "s")


def name_list(values: tuple[Value, ...]) -> str:
    """Return the values' names, with commas."""
    return ", ".join([value.name for value in values])


def types_of(values: tuple[Value, ...]) -> tuple[Type, ...]:
    """Return the type of each value."""
    return tuple([value.type for value in values])


def argument_types(block: Block) -> tuple[Type, ...]:
    """Return the types of a block's arguments."""
    return tuple([value.type for value in block.arguments])
