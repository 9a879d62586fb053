"""The set algebra that is left to isl, and the removal of quantifiers, which may need it."""

from __future__ import annotations

from polyir.affine.conditions import TRUE, AllOf, Condition, Junction, all_of, any_of, equal
from polyir.affine.expr import Expr, variable
from polyir.affine.isl.text import IslText
from polyir.affine.notation.isl_reader import IslReader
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
        found = _transformed("project", [body], condition.variables(), [], self._deadline)
        assert found is not None
        return found.negated() if condition.denied else found


def gist(condition: Condition, given: Condition, names: list[str], deadline: float) -> Condition:
    """Return a condition that agrees with the first wherever `given` holds."""
    found = _transformed("gist", [condition, given], names, [], deadline)
    assert found is not None
    return found


def lexmin(
    condition: Condition, dims: list[str], symbols: list[str], deadline: float
) -> Condition | None:
    """Return the condition of the lexicographically least point, or None if there is none."""
    return _transformed("lexmin", [condition], dims, symbols, deadline)


def minimum(condition: Condition, objective: Expr, deadline: float) -> int | None:
    """Return the minimum of `objective`, or None if it is unbounded.

    The condition must have points, and no quantifiers.
    """
    from polyir.affine.isl.gateway import call_isl

    defined = all_of([condition, equal(variable("$value"), objective)])
    text = IslText().set_over(defined, ["$value", *condition.variables()], [])
    value: int | None = call_isl("minimum", (text,), deadline)
    return value


def _transformed(
    operation: str, inputs: list[Condition], dims: list[str], symbols: list[str], deadline: float
) -> Condition | None:
    from polyir.affine.isl.gateway import call_isl

    opened = [with_open_quantifiers(condition, deadline) for condition in inputs]
    texts = tuple([IslText().set_over(condition, dims, symbols) for condition in opened])
    answer: str | None = call_isl(operation, texts, deadline)
    if answer is None:
        return None
    space, condition = IslReader(answer, "<isl>").read()
    if condition.quantifier_depth():
        raise UndecidedError("isl could not remove a quantifier")
    writer = IslText()
    writer.set_over(TRUE, dims, symbols)
    values = {name: variable(key) for key, name in writer.names.items() if key in symbols}
    values.update({name: variable(dims[index]) for index, name in enumerate(space.dims)})
    return condition.substitute(values)
