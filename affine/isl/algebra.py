"""The set algebra that is left to isl, and the removal of quantifiers, which may need it."""

from __future__ import annotations

from polyir.affine.algebra.conjunctions import alternatives, is_linear
from polyir.affine.conditions import FALSE, AllOf, Condition, Junction, all_of, any_of, equal
from polyir.affine.expr import Expr, variable
from polyir.affine.isl.text import IslText, as_matrices
from polyir.affine.notation.isl_reader import answer_reader
from polyir.affine.quantifiers import Exists
from polyir.affine.spaces import renaming
from polyir.support.errors import UndecidedError
from polyir.support.names import NameTable


def with_open_quantifiers(condition: Condition, deadline: float) -> Condition:
    """Return a condition without quantifiers, whose extra variables are existential."""
    if not condition.quantifier_depth():
        return condition
    return _Opener(deadline).rewrite(condition, False)


def without_quantifiers(condition: Condition, deadline: float) -> Condition:
    """Return an equivalent condition without quantifiers, over the same variables."""
    return _Opener(deadline).rewrite(condition, True)


class _Opener:
    """A remover of quantifiers, which gives each bound variable a fresh name."""

    def __init__(self, deadline: float) -> None:
        self._deadline = deadline
        self._names = NameTable()

    def rewrite(self, condition: Condition, eliminate: bool) -> Condition:
        """Remove the quantifiers. isl projects out those that are denied, or all if `eliminate`."""
        if not condition.quantifier_depth():
            return condition
        if isinstance(condition, Junction):
            parts = [self.rewrite(part, eliminate) for part in condition.parts]
            return all_of(parts) if isinstance(condition, AllOf) else any_of(parts)
        assert isinstance(condition, Exists)
        fresh = tuple([self._names.numbered("$", 0) for _ in condition.names])
        body = self.rewrite(condition.body.substitute(renaming(condition.names, fresh)), False)
        if not (eliminate or condition.denied):
            return body
        found = _transformed("project", [body], condition.variables(), self._deadline)
        return found.negated() if condition.denied else found


def gist(condition: Condition, given: Condition, names: list[str], deadline: float) -> Condition:
    """Return a condition that agrees with the first wherever `given` holds."""
    return _transformed("gist", [condition, given], names, deadline)


def lexmin(
    condition: Condition, dims: list[str], symbols: list[str], deadline: float
) -> list[tuple[Condition, list[Expr]]] | None:
    """Return the first point on each part of the symbols' values, or None if one has no first."""
    from polyir.affine.isl.gateway import call_isl

    answer = call_isl("lexmin", (text_for_isl(condition, dims, symbols, deadline),), deadline)
    if answer is None:
        return None
    names, pieces = answer_reader(answer).read_function()
    ours = renaming(names, tuple(symbols))
    return [
        (domain.substitute(ours), [value.substitute(ours) for value in values])
        for domain, values in pieces
        if domain != FALSE
    ]


def minimum(condition: Condition, objective: Expr, deadline: float) -> int | None:
    """Return the minimum of `objective`, or None if it is unbounded.

    The condition must have points, and no quantifiers.
    """
    from polyir.affine.isl.gateway import call_isl

    defined = all_of([condition, equal(variable("$value"), objective)])
    text = IslText().set_over(defined, ["$value", *condition.variables()], [])
    value: int | None = call_isl("minimum", (text,), deadline)
    return value


def text_for_isl(condition: Condition, dims: list[str], symbols: list[str], deadline: float) -> str:
    """Return a set in the form that isl reads fastest. Any other variable is existential."""
    condition = with_open_quantifiers(condition, deadline)
    pieces = alternatives(condition)
    if pieces and all(is_linear(piece) for piece in pieces):
        return as_matrices(pieces, dims, symbols)
    return IslText().set_over(condition, dims, symbols)


def _transformed(
    operation: str, inputs: list[Condition], dims: list[str], deadline: float
) -> Condition:
    from polyir.affine.isl.gateway import call_isl

    texts = tuple([text_for_isl(condition, dims, [], deadline) for condition in inputs])
    members = answer_reader(call_isl(operation, texts, deadline)).read()[1]
    condition = members[0].over(tuple(dims)) if members else FALSE
    if condition.quantifier_depth():
        raise UndecidedError("isl could not remove a quantifier")
    return condition
