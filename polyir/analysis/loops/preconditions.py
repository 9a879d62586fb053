"""The arguments of a function with which a failure happens in no iteration."""

from __future__ import annotations

from typing import NamedTuple

from polyir.affine.algebra.conjunctions import alternatives, inhabited
from polyir.affine.conditions import Condition, Constraint, all_of, any_of, conjunction
from polyir.affine.expr import variable
from polyir.affine.integer_set import IntegerSet, make_set
from polyir.affine.isl.algebra import without_quantifiers
from polyir.affine.quantifiers import exists
from polyir.affine.simplification import simplified
from polyir.affine.spaces import BARE, Space
from polyir.analysis.loops.nest import Nest


class _Escape(NamedTuple):
    """Some parameters, when they are `safe`, and what is `given` of them anyway."""

    parameters: list[str]
    safe: Condition
    given: Condition


class Preconditions:
    """The preconditions of one function. A load and a store mostly share theirs."""

    def __init__(self, nest: Nest) -> None:
        self._nest = nest
        self._escapes: dict[Condition, _Escape | None] = {}
        self._sets: dict[Condition, IntegerSet] = {}

    def can_avoid(self, failing: Condition) -> bool:
        """Return whether some arguments keep `failing` false throughout."""
        return self._escape(failing) is not None

    def avoiding(self, failing: Condition) -> IntegerSet | None:
        """Return the arguments that keep `failing` false throughout, or None if there are none."""
        escape = self._escape(failing)
        if escape is not None and failing not in self._sets:
            names = self._nest.names(escape.parameters)
            keys = list(dict.fromkeys(escape.parameters + escape.given.variables()))
            shortest = simplified(escape.safe, escape.given, keys, self._nest.solver)
            renamed = shortest.substitute({key: variable(name) for key, name in names.items()})
            self._sets[failing] = make_set(Space((), tuple(names.values()), BARE), renamed)
        return self._sets.get(failing)

    def _escape(self, failing: Condition) -> _Escape | None:
        if failing not in self._escapes:
            self._escapes[failing] = self._find_escape(failing)
        return self._escapes[failing]

    def _find_escape(self, failing: Condition) -> _Escape | None:
        nest = self._nest
        whole = all_of(nest.model.with_axioms([failing]))
        parameters = [key for key in whole.variables() if nest.is_parameter(key)]
        if not parameters:
            return None
        unsafe = exists([key for key in whole.variables() if key not in parameters], whole)
        safe = self._explicit(unsafe).negated()
        given = nest.model.with_axioms([safe, *nest.top.conditions])[1:]
        if nest.solver.find_point([safe, *given]) is None:
            return None
        return _Escape(parameters, safe, all_of(given))

    def _explicit(self, condition: Condition) -> Condition:
        """One plain piece needs no isl, whose start takes longer than most analyses do."""
        pieces = alternatives(condition) if condition.quantifier_depth() else None
        if pieces is not None and len(pieces := inhabited(pieces, [], self._nest.solver)) < 2:
            keys = condition.variables()
            ordered = [sorted(piece, key=lambda each: _rank(each, keys)) for piece in pieces]
            return any_of([conjunction(piece) for piece in ordered])
        return without_quantifiers(condition, self._nest.solver.deadline)


def _rank(constraint: Constraint, keys: list[str]) -> tuple[int, bool]:
    """Order constraints as isl does: by their last variable, and lower bounds first."""
    last = max(map(keys.index, constraint.variables()), default=None)
    return (-1, False) if last is None else (last, constraint.expr.coefficient(keys[last]) < 0)
