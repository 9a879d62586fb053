"""Terms: the values of a program, as functions of its inputs and of the loops' iterations."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from polyir.affine.conditions import FALSE, TRUE, Condition
from polyir.affine.expr import Expr, constant
from polyir.analysis.values.variables import width_of
from polyir.ir.core import Op
from polyir.ir.literals import to_bits
from polyir.ir.types import Type

if TYPE_CHECKING:
    from polyir.polyhedral.program import Array, CellAccess, ModelScope


class Operator(NamedTuple):
    """A function without effects. Equal keys mean equal functions, but for the `flags`.

    Flags only add poison or freedom. `kind` is the arith op that it is, if any, and `function`
    computes it on constants, where every target gives the same bits.
    """

    key: str
    kind: str = ""
    flags: frozenset[str] = frozenset()
    is_commutative: bool = False
    may_trap: bool = False
    may_poison: bool = False
    function: Callable[..., Any] | None = None


SELECTION: Final = Operator("select", "arith.select")


class Term:
    """A value. An integer that is affine has its signed `number`, or as an i1 its `truth`.

    Those hold except where it is `poison`.
    """

    def __init__(self, type_: Type, op: Op | None) -> None:
        self.type, self.op = type_, op
        self.number: Expr | None = None
        self.truth: Condition | None = None
        self.poison: Condition = FALSE

    def is_affine(self) -> bool:
        """Return whether the iterations and the symbols determine it in an affine way."""
        return self.number is not None or self.truth is not None


class Literal(Term):
    """A constant, as the interpreter holds it."""

    def __init__(self, value: Any, type_: Type, op: Op | None) -> None:
        super().__init__(type_, op)
        self.value, self.bits = value, to_bits(value, type_)
        if width_of(type_) == 1:
            self.truth = TRUE if value else FALSE
        elif width_of(type_):
            self.number = constant(value)


class Known(Term):
    """An affine integer that no op on other terms gives, such as an induction variable."""

    def __init__(self, number: Expr, type_: Type, op: Op | None) -> None:
        super().__init__(type_, op)
        self.number = number


class Input(Term):
    """A scalar argument of the function, or a lane of one. One `key` is one value."""

    def __init__(self, key: str, type_: Type, op: Op) -> None:
        super().__init__(type_, op)
        self.key = key


class Undefined(Term):
    """Poison, or memory that was never written."""


class Computed(Term):
    """An operation on other terms, which is evaluated in each instance of `scope`."""

    def __init__(
        self,
        operation: Operator,
        operands: tuple[Term, ...],
        type_: Type,
        op: Op,
        scope: ModelScope,
    ) -> None:
        super().__init__(type_, op)
        self.operation, self.operands, self.scope = operation, operands, scope


class Choice(Term):
    """The `first` term where an affine condition holds, and elsewhere the `second`."""

    def __init__(self, condition: Condition, first: Term, second: Term, op: Op) -> None:
        super().__init__(first.type, op)
        self.condition, self.first, self.second = condition, first, second


class Loaded(Term):
    """What an access reads, which dataflow tells."""

    def __init__(self, access: CellAccess) -> None:
        super().__init__(access.array.element, access.op)
        self.access = access


class Initial(Term):
    """What an array holds at the start. Its instances are the array's cells."""

    def __init__(self, array: Array) -> None:
        super().__init__(array.element, array.op)
        self.array = array


class Lanes(NamedTuple):
    """A vector or a tensor, with a term for each element in row-major order."""

    sizes: tuple[int, ...]
    items: tuple[Term, ...]


def parts_of(term: Term) -> tuple[Term, ...]:
    """Return the terms from which a term follows within one instance."""
    if isinstance(term, Choice):
        return term.first, term.second
    return term.operands if isinstance(term, Computed) else ()
