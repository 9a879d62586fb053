"""What a callee does, in the terms of one of its calls."""

from __future__ import annotations

from polyir.affine.conditions import Condition, Constraint, all_of
from polyir.affine.expr import Expr
from polyir.affine.solve.solver import Point, Solver
from polyir.analysis.callers import Given
from polyir.analysis.loops.nest import Nest
from polyir.analysis.memory.accesses import Access, through_views
from polyir.analysis.memory.aliasing import Aliasing, RootKind, view_of
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.variables import width_of
from polyir.ir.core import Op, Value
from polyir.ir.symbols import Symbols, callee_name, defined_functions, mentioned_symbols
from polyir.ir.traits import OPAQUE_OP
from polyir.ir.types import INDEX, MEMREF
from polyir.support.errors import LimitError

_MAX_DEPTH = 16
_MAX_ACCESSES = 32  # A callee with more is known only by the arrays that it touches.


class CallTransfer:
    """Takes conditions from a callee's variables to its caller's.

    An argument becomes what the call passes. Any other variable gets a new one, which stands for
    any value that it takes during the call.
    """

    def __init__(self, callee: Nest, caller: Nest, call: Op) -> None:
        self._callee, self._caller = callee, caller
        self._meanings: dict[str, Expr] = {}
        for parameter, operand in zip(
            callee.function.entry().arguments, call.operands, strict=True
        ):
            if width_of(parameter.type):
                self._bind(callee.model.expr_of(parameter), caller.model.expr_of(operand))
            elif parameter.type.kind == MEMREF:
                for sizes in zip(callee.sizes.of(parameter), caller.sizes.of(operand), strict=True):
                    self._bind(*sizes)
        self._passed, self._used = set(self._meanings), list[str]()

    def _bind(self, inner: Expr, outer: Expr) -> None:
        if inner.atoms:  # An i1 is the negative of its variable.
            self._meanings[inner.atoms[0].key] = outer.scaled(inner.coefficients[0])

    def unknown(self) -> Expr:
        """Return a new variable of the caller, which puts whatever depends on it in doubt."""
        found = self._caller.model.variable(Value("%unknown", INDEX))
        self._caller.vague.add(found.atoms[0].key)
        return found

    def conditions(
        self, conditions: list[Condition], exprs: tuple[Expr, ...] = ()
    ) -> list[Condition]:
        """Return the conditions, and the axioms of what they and `exprs` use, in the caller."""
        callee, places = self._callee, [Constraint(each, False) for each in exprs]
        whole = callee.model.with_axioms([*places, *conditions])
        self._used = all_of(whole).variables()
        for key in self._used:
            if key not in self._meanings:
                value = callee.model.values[key]
                is_data = callee.is_parameter(key) or callee.is_data(key)
                self._meanings[key] = (
                    self.unknown()
                    if is_data
                    else self._caller.model.variable(Value(value.name, INDEX))
                )
        axioms = whole[len(places) + len(conditions) :]
        # The range of an argument says nothing of what is passed, which may be unused poison.
        kept = [each for each in axioms if not self._passed.issuperset(each.variables())]
        return [each.substitute(self._meanings) for each in [*conditions, *kept]]

    def expr(self, expr: Expr) -> Expr:
        """Return one of the `exprs` that `conditions` was given, in the caller."""
        return expr.substitute(self._meanings)

    def point_in_callee(self, point: Point) -> Point:
        """Return the variables of the last conditions at a point of the caller's."""
        full = dict.fromkeys(self._caller.model.values, 0) | point
        return {key: self._meanings[key].value_at(full) for key in self._used}


class LinkedNests:
    """The nests of a file's functions, in which a call has the accesses of its callee."""

    def __init__(self, aliasing: Aliasing, solver: Solver, given: Given) -> None:
        self._aliasing, self._solver, self._given = aliasing, solver, given
        self._nests: dict[Op, Nest] = {}
        self._depth = 0

    def of(self, function: Op) -> Nest:
        """Return the nest of a function with a body."""
        if function not in self._nests:
            self._depth += 1
            self._nests[function] = Nest(
                function, self._aliasing, self._solver, self._given, self._accesses_of
            )
            self._depth -= 1
        return self._nests[function]

    def _accesses_of(self, caller: Nest, call: Op, facts: Facts) -> list[Access] | None:
        """The callee's effects are known, so it has a body and is not recursive."""
        function = self._aliasing.symbols.find(callee_name(call), call)
        if function is None or self._depth >= _MAX_DEPTH:
            return None
        callee = self.of(function)
        seen = [each for each in callee.accesses if each.root.kind != RootKind.LOCAL]
        if len(seen) > _MAX_ACCESSES or any(each.root.kind == RootKind.ANYTHING for each in seen):
            return None
        try:
            return [self._in_caller(each, callee, caller, call, facts) for each in seen]
        except LimitError:
            return None

    def _in_caller(
        self, access: Access, callee: Nest, caller: Nest, call: Op, facts: Facts
    ) -> Access:
        root, elements = access.root, access.elements
        base = None if elements is None else elements.base
        view = None if base is None else view_of(base)
        if root.kind == RootKind.PARAMETER:
            operand, parameter = (
                call.operands[root.index],
                callee.function.entry().arguments[root.index],
            )
            root, base = self._aliasing.root_of(operand), operand if base is parameter else None
        elif view is None or view.source is not None:
            base = None
        if elements is None or base is None:
            return Access(call, access.writes, root, None, facts)
        transfer = CallTransfer(callee, caller, call)
        own = access.facts.conditions[len(callee.top.conditions) :]
        conditions = transfer.conditions(own, tuple(elements.indices))
        places: list[Condition] = [Constraint(index, False) for index in elements.indices]
        if access.irregular or callee.model.exactness(own + places):
            conditions.append(Constraint(transfer.unknown(), False))
        found = Access(call, access.writes, root, None, facts.assuming(all_of(conditions)))
        indices = [transfer.expr(index) for index in elements.indices]
        found.elements = through_views(base, indices, elements.lanes, caller.model)
        return found


def call_groups(root: Op) -> list[list[int]]:
    """Return the places in `defined_functions` of the functions that calls connect, in order.

    Any other mention of a function connects too, such as taking its address. So nothing that is
    worked out for one group, or done to it, bears on another.
    """
    symbols, functions = Symbols(root), defined_functions(root)
    group_of = {function: [place] for place, function in enumerate(functions)}
    for function in functions:
        users = [op for op in function.walk() if op.attributes or op.has(OPAQUE_OP)]
        for callee in [symbols.find(name, op) for op in users for name in mentioned_symbols(op)]:
            if callee in group_of and group_of[callee] is not group_of[function]:
                smaller, larger = sorted((group_of[callee], group_of[function]), key=len)
                larger += smaller
                group_of.update({functions[place]: larger for place in smaller})
    return [sorted(group) for group in {id(each): each for each in group_of.values()}.values()]
