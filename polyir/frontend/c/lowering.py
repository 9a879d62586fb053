"""The state that the parts of a translation share, and what each may ask of the others."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import NamedTuple, TypeVar

from polyir.dialects.directives.c_types import VOID, CKind, CType, CTypeError
from polyir.frontend.c.building import bits
from polyir.frontend.c.building.arithmetic import CBuilder, binary, known, scalar_type
from polyir.frontend.c.building.flow import Flow
from polyir.frontend.c.building.memory import CMemory, Operand
from polyir.frontend.c.building.places import Address, Cells, Place, Register
from polyir.frontend.c.reading.clang import Node
from polyir.frontend.c.reading.declared import DeclaredTypes
from polyir.frontend.c.reading.unit import CUnit, Survey, start_of
from polyir.frontend.c.sizes import evaluate
from polyir.frontend.errors import TranslationError
from polyir.frontend.linking import Definition
from polyir.frontend.promotion import BOOL
from polyir.frontend.types import int32, int64
from polyir.frontend.values import TypedValue
from polyir.support.errors import ArgumentValueError

_Result = TypeVar("_Result")


class Unchanging(NamedTuple):
    """A variable that never changes, and so is only a name for its value."""

    value: Operand


Binding = Address | Unchanging


@dataclass
class CDesign:
    """What has been made of a file so far: each function and each global, once for each key.

    One bit cannot be poison by itself, so an array that is set bit by bit must start as zero.
    `cleared` has the ids of those, and `unset_arrays` has the others that have no initialiser.
    """

    unit: CUnit
    indexed_structs: set[str] = field(default_factory=set)  # These are the ids of parameters.
    cleared: set[str] = field(default_factory=set)
    unset_arrays: list[tuple[str, Cells]] = field(default_factory=list)
    definitions: dict[Hashable, Definition] = field(default_factory=dict)
    array_parameters: dict[Hashable, list[Cells]] = field(default_factory=dict)
    inlined_nodes: int = 0
    has_divided: bool = False


@dataclass
class CScope:
    """One translation of a C function, in a function of its own or inlined.

    `exits` has a flag for each construct that is open, which is set when a jump leaves that.
    """

    function: Node
    survey: Survey
    types: DeclaredTypes
    bindings: dict[str, Unchanging | Place] = field(default_factory=dict)
    exits: list[tuple[str, Register]] = field(default_factory=list)
    taken: set[Register] = field(default_factory=set)  # Some jump sets these flags.
    result: Address | None = None
    result_type: CType = VOID


class CLowering(ABC):
    """Translates into one MLIR function. `scopes` ends with the C function that is being read."""

    def __init__(self, design: CDesign, out: CBuilder) -> None:
        self.design, self.unit, self.out = design, design.unit, out
        self.flow = Flow(out)
        self.memory = CMemory(out, self.flow)
        self.scopes: list[CScope] = []

    @property
    def scope(self) -> CScope:
        """The C function that is being read."""
        return self.scopes[-1]

    def enter(self, function: Node) -> CScope:
        """Start to read a function, or the initialiser of a global."""
        self.scopes.append(
            CScope(function, self.unit.survey(function), types_in(self.unit, function))
        )
        return self.scope

    @contextmanager
    def placing_errors(self) -> Iterator[None]:
        """Report what cannot be translated as an error at the place that was reached."""
        try:
            yield
        except (TranslationError, CTypeError, ArgumentValueError) as error:
            raise self.out.builder.location.error(str(error)) from None

    def at(self, node: Node, act: Callable[[Node], _Result]) -> _Result:
        """Act on a node, which new ops and errors then cite unless it is in polyir's headers."""
        builder = self.out.builder
        outer = builder.location
        if not self.unit.is_library(node):
            builder.location = self.unit.text.locate(start_of(node))
        result = act(node)
        builder.location = outer
        return result

    def type_of(self, node: Node, key: str = "type") -> CType:
        """Return the type of a node."""
        return self.scope.types.of(node, key)

    @abstractmethod
    def value(self, node: Node) -> Operand:
        """Evaluate an expression. One of type void gives an arbitrary number."""

    @abstractmethod
    def place(self, node: Node) -> Place:
        """Return the object that an expression names, or else a temporary with its value."""

    @abstractmethod
    def call(self, node: Node) -> Unchanging | Place:
        """Make a call, and return the object that it refers to, or else its value."""

    @abstractmethod
    def binding(self, id_: str) -> Unchanging | Place:
        """Return what a variable or an enumerator is."""

    @abstractmethod
    def run(self, statements: list[Node], is_block: bool = True) -> None:
        """Translate some statements. If they are a block, their arrays end with it."""

    def number(self, node: Node) -> TypedValue:
        """Evaluate an expression that is a number."""
        found = self.value(node)
        if not isinstance(found, TypedValue):
            raise TranslationError("polyir cannot take a pointer for a number, or test it for null")
        return found

    def truth(self, node: Node) -> TypedValue:
        """Evaluate a condition."""
        return self.out.convert(self.number(node), BOOL)

    def pointer(self, node: Node) -> Address:
        """Evaluate an expression that is a pointer or an aggregate."""
        found = self.value(node)
        if not isinstance(found, Address):
            raise TranslationError("polyir cannot take a number for a pointer")
        return found

    def address(self, node: Node) -> Address:
        """Return the object that an expression names, which must be more than some bits."""
        found = self.place(node)
        if not isinstance(found, Address):
            raise TranslationError("polyir cannot refer or point to some bits of a number")
        return found

    def converted(self, value: TypedValue, type_: CType) -> TypedValue:
        """Convert a number as an assignment does."""
        return bits.assigned(self.out, value, scalar_type(type_), type_.format)

    def put(self, target: Address, value: Operand, type_: CType) -> None:
        """Set an object of any type."""
        if isinstance(value, Address) and type_.kind is not CKind.POINTER:
            self.memory.copy(target, value, type_)
        else:
            self.memory.store(target, value)

    def spelled_integer(self, text: str, offset: int) -> TypedValue:
        """Evaluate the text of a size or of a pragma's number, with the names at an offset."""
        return evaluate(self.out, text, partial(self._named_integer, offset))

    def _named_integer(self, offset: int, name: str) -> TypedValue:
        local = self.scope.survey.variables_named(name, offset)[-1:]
        given = self.scope.function.get("given", {}).get(name)
        if not local and given is not None:
            return self._as_int(int(given))
        candidates = local or self.unit.constants.get(name, [])
        found = [self.binding(each["id"]) for each in candidates]
        values = [each.value for each in found if isinstance(each, Unchanging)]
        if found and len(values) == len(found) and isinstance(values[0], TypedValue):
            if len({known(each) for each in values}) == 1:
                is_enumerator = "number" in candidates[0]
                return self._as_int(known(values[0])) if is_enumerator else values[0]
        raise TranslationError(f"polyir needs '{name}' to be a number that never changes")

    def _as_int(self, number: int) -> TypedValue:
        """Return an enumerator or a template's argument, whose own type is not kept."""
        return self.out.convert(number, int32 if int32._holds(number) else int64)

    def size(self, size: int | str | None, offset: int) -> TypedValue:
        """Return the size of an array's axis, as its type gives it."""
        if size is None:
            raise TranslationError("polyir does not know the size of this array")
        return (
            self.spelled_integer(size, offset) if isinstance(size, str) else self.memory.index(size)
        )

    def elements_in(self, type_: CType, offset: int) -> TypedValue:
        """Return how many elements an array has on all its axes, or 1 for any other type."""
        for size in [each for each in type_.axes()[0] if isinstance(each, str)]:
            for name in re.findall(r"\w+", size):  # The type may be older than the name's variable.
                local = self.scope.survey.variables_named(name, offset)
                is_own = not local or local[0]["kind"] == "ParmVarDecl"
                if len(local) > 1 or (not is_own and name in self.unit.constants):
                    raise TranslationError(
                        f"an array's size has '{name}', which names two variables here; rename one"
                    )
        sizes = [self.size(each, offset) for each in type_.axes()[0]]
        return reduce(partial(binary, self.out, "*"), sizes, self.memory.index(1))

    def with_constant_sizes(self, type_: CType, offset: int) -> CType:
        """Return an array's type with a number for each size that is constant."""
        if type_.kind is not CKind.ARRAY:
            return type_
        size = type_.size
        if isinstance(size, str) and known(value := self.size(size, offset)) is not None:
            size = known(value)
        return replace(type_, size=size, inner=self.with_constant_sizes(type_.element, offset))


def types_in(unit: CUnit, function: Node) -> DeclaredTypes:
    """Return the types as a function names them."""
    if "types" not in function:
        function["types"] = DeclaredTypes(unit, unit.survey(function).types)
    found: DeclaredTypes = function["types"]
    return found
