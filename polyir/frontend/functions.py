"""Builds a function and its ops, with their names, their marks of sign, and what is hoisted."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from polyir.dialects.arith import build as arith
from polyir.dialects.directives.fractions import FRACTIONS, fractions_attribute
from polyir.dialects.func import build as func
from polyir.dialects.func.ops import NOALIAS
from polyir.dialects.registry import REGISTRY
from polyir.frontend.errors import TranslationError
from polyir.frontend.linking import Definition, empty_file
from polyir.frontend.promotion import BOOL
from polyir.frontend.types import ArrayType, Kind, ScalarType
from polyir.frontend.values import TypedMemref, TypedValue
from polyir.ir.attributes import UNIT, Attribute, string_attribute
from polyir.ir.core import NO_ATTRIBUTES, Block, Op, Value
from polyir.ir.nesting import enclosing
from polyir.ir.source import Location
from polyir.ir.types import Type, function_type
from polyir.support.limits import MAX_NESTING, ROOMY_NESTING, TOO_DEEP
from polyir.support.names import NameTable
from polyir.support.runtime import allow_nesting
from polyir.transform.loop_attributes import LoopAttributes

# These cannot fail, so they move out of loops and branches, where they are affine symbols.
_HOISTED = {"addi", "subi", "muli", "minsi", "maxsi", "extsi", "extui", "trunci"}
_HOISTED |= {"index_cast", "index_castui"}
_FILE_DEPTH = 2  # A module and a function enclose the body.


class FunctionBuilder(ABC):
    """Builds one function. `builder` has the insertion point and the location of new ops.

    What is hoisted goes to the end of the function's `body`. A loop or a guard is therefore
    filled in detached blocks, and inserted when it is complete. The ops that stay behind in such
    blocks still count as users, which does no harm, as linking copies the function.
    """

    def __init__(
        self,
        name: str,
        parameters: dict[str, ScalarType | ArrayType],
        results: Sequence[ScalarType | ArrayType],
        location: Location,
        may_alias: Container[str] = (),
    ) -> None:
        self.name = identifier(name)
        self.builder = empty_file(f"<kernel {self.name}>")
        self.builder.location = location
        signature = function_type(ir_types(parameters.values()), ir_types(results))
        function = func.function(self.builder, self.name, signature)
        function.set_attribute("itypes", _signs(parameters.values()))
        function.set_attribute("otypes", _signs(results))
        for side, types in (("itypes", list(parameters.values())), ("otypes", list(results))):
            if fractions := _fractions(types):
                function.set_attribute(FRACTIONS[side], fractions)
        self.definition = Definition(function)
        self.body = self.builder.block = function.entry()
        # These values are affine symbols. Each maps to whether it follows from parameters alone.
        self.outermost = dict.fromkeys(self.body.arguments, True)
        self._names, self._count = NameTable(), 0
        self._hoisted: dict[Hashable, Value] = {}
        self.warnings: list[tuple[Location, str]] = []
        for position, (parameter, type_) in enumerate(parameters.items()):
            self.body.arguments[position].name = self.fresh(parameter)
            if isinstance(type_, ArrayType) and parameter not in may_alias:
                rewriter = self.builder.rewriter
                func.set_argument_attribute(rewriter, function, position, NOALIAS, UNIT)

    @abstractmethod
    def convert(self, operand: Any, type_: ScalarType) -> TypedValue:
        """Convert as an assignment does."""

    def fresh(self, hint: str = "") -> str:
        """Return an unused name for a value: one like `hint`, or else the next number."""
        self._count += not hint
        return "%" + (self._names.fresh(identifier(hint)) if hint else str(self._count - 1))

    def warn(self, message: str, location: Location | None = None) -> None:
        """Keep a warning about `location`, or else about what is being built."""
        self.warnings.append((location or self.builder.location, message))

    @contextmanager
    def block(self, block: Block | None = None) -> Iterator[Block]:
        """Build meanwhile at the end of `block`, or in a new block that is detached."""
        outer, self.builder.block = self.builder.block, block or Block(self.body.parent)
        yield self.builder.block
        self.builder.block = outer

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Undo all that is built meanwhile."""
        size, uses = len(self.body.ops()), list(self.definition.uses)
        saved = self._names, self._count, dict(self._hoisted), list(self.warnings), uses
        self._names = NameTable(outer=self._names)
        with self.block():
            yield
        for op in reversed(self.body.ops()[size:]):
            self.builder.rewriter.erase(op)
        self._names, self._count, self._hoisted, self.warnings, self.definition.uses = saved

    def finish(self, returned: Iterable[TypedValue | TypedMemref]) -> None:
        """End the function, and hold it to the limit on nesting that text is held to."""
        func.return_(self.builder, values_of(returned))
        depth = _FILE_DEPTH + max(len(enclosing(op)) for op in self.definition.op.walk())
        if depth > MAX_NESTING:
            raise TranslationError(TOO_DEEP)
        if depth >= ROOMY_NESTING:
            allow_nesting()

    def make_loop_names_unique(self) -> None:
        """Rename each loop that has an earlier one's name: `i` is followed by `i_1` and `i_2`."""
        LoopAttributes(self.definition.op, self.builder.rewriter).make_names_unique()

    def results(self, op: Op, types: Iterable[ScalarType]) -> list[TypedValue]:
        """Number the results of a new op, and return them with their types."""
        for value in op.results:
            value.name = self.fresh()
        return [self._typed(*pair) for pair in zip(op.results, types, strict=True)]

    def _typed(self, value: Value, type_: ScalarType) -> TypedValue:
        if self.builder.block is self.body:
            self.outermost[value] = False
        return TypedValue(value, type_)

    def end_with_yield(self, values: list[TypedValue]) -> None:
        """End a block of a loop or a guard, unless the terminator is implicit."""
        terminator = self.builder.block.parent.parent.definition.terminator
        if values and terminator:
            self.builder.create(terminator, values_of(values))

    def reference(self, definition: Definition) -> str:
        """Return the name by which this function refers to a function or a table."""
        return self.definition.refer_to(definition)

    def _hoist(self, key: Hashable, build: Callable[[], Value], *operands: Value) -> Value:
        """Call `build` at the end of the function's body, once for each `key` and `operands`."""
        if (key, operands) not in self._hoisted:
            with self.block(self.body):
                value = self._hoisted[key, operands] = build()
            self.outermost[value] = all(self.outermost[each] for each in operands)
        return self._hoisted[key, operands]

    def op(
        self,
        name: str,
        type_: ScalarType,
        *operands: Any,
        flags: dict[str, Attribute] = NO_ATTRIBUTES,
    ) -> TypedValue:
        """Build an op of arith, unless `name` has a dialect. Constant operands get `type_`."""
        definition = REGISTRY.find(name if "." in name else "arith." + name)
        marks = self.marks_of(type_) | flags
        typed = [x if isinstance(x, TypedValue) else self.convert(x, type_) for x in operands]
        values = values_of(typed)

        def build() -> Value:
            assert definition is not None
            return self.builder.value(definition, values, type_.ir_type, marks, self.fresh())

        if name in _HOISTED and all(each in self.outermost for each in values):
            return TypedValue(
                self._hoist((name, type_.ir_type, *marks.items()), build, *values), type_
            )
        return self._typed(build(), type_)

    def marks_of(self, type_: ScalarType) -> dict[str, Attribute]:
        """Return the attributes of an op that computes a number of this type."""
        return sign_marks(type_)

    def test(self, predicate: str, left: TypedValue, right: Any) -> TypedValue:
        """Build a comparison. A constant on the right gets the type of `left`."""
        right = right if isinstance(right, TypedValue) else self.convert(right, left.type)
        flag = arith.compare(self.builder, predicate, left.value, right.value, self.fresh())
        return self._typed(flag, BOOL)

    def assert_that(self, holds: TypedValue, message: str) -> Op:
        """Build the op that stops the program, with a message, unless a flag is true."""
        assertion = REGISTRY.find("cf.assert")
        assert assertion is not None
        return self.builder.create(
            assertion, (holds.value,), (), {"msg": string_attribute(message)}
        )


def values_of(operands: Iterable[TypedValue | TypedMemref]) -> tuple[Value, ...]:
    """Return the SSA values of typed operands."""
    return tuple(each.value for each in operands)


def ir_types(types: Iterable[ScalarType | ArrayType]) -> tuple[Type, ...]:
    """Return the MLIR types that represent these types."""
    return tuple(each.ir_type for each in types)


def identifier(name: str) -> str:
    """Spell a name in ASCII, as MLIR's bare names are."""
    return re.sub(r"[^A-Za-z0-9_]", lambda match: f"u{ord(match[0]):04x}", name)


def sign_marks(type_: ScalarType) -> dict[str, Attribute]:
    """Return the attributes by which HLS tools tell that an op gives an unsigned number."""
    return {} if type_.signed or type_ == BOOL else {"unsigned": UNIT}


def _signs(types: Iterable[ScalarType | ArrayType]) -> Attribute:
    """Return the string by which HLS tools tell the signs of a function's arguments or results."""
    elements = [type_.element if isinstance(type_, ArrayType) else type_ for type_ in types]
    signs = ["_" if t.kind in (Kind.FLOAT, Kind.INDEX) else "us"[t.signed] for t in elements]
    return string_attribute("".join(signs))


def _fractions(types: Iterable[ScalarType | ArrayType]) -> Attribute | None:
    """Return the string that tells which arguments or results are fixed-point, if any is."""
    elements = [type_.element if isinstance(type_, ArrayType) else type_ for type_ in types]
    return fractions_attribute([t.fraction if t.kind == Kind.FIXED else None for t in elements])
