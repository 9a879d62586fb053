"""Turns the ops without effects into terms, by the meaning that their records give the interpreter.

So ops that compute the same, such as `index.add` and `arith.addi`, give the same operation, and the
ops that only rearrange lanes are run on terms as they are on numbers.
"""

from __future__ import annotations

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, Final, NoReturn

from polyir.affine.conditions import FALSE
from polyir.affine.expr import constant
from polyir.analysis.values.arith_adapter import is_partial
from polyir.dialects.arith import ops as arith
from polyir.dialects.math import is_exactly_specified
from polyir.execute.errors import ExecutionError
from polyir.execute.interpreter import lanes, memory, scalars
from polyir.execute.interpreter.formulas import on_constants
from polyir.execute.interpreter.memory import Memref, Tensor
from polyir.ir.attributes import flags_of
from polyir.ir.core import Op, Value
from polyir.ir.evaluation import Evaluator, Formula
from polyir.ir.traits import COMMUTATIVE, MAY_TRAP
from polyir.ir.types import Type, builtin_type
from polyir.polyhedral.adapter import without_arith
from polyir.polyhedral.errors import NotModelledError
from polyir.polyhedral.extraction import Extractor
from polyir.polyhedral.program import Severity
from polyir.polyhedral.terms import Lanes, Literal, Operator, Term, Undefined
from polyir.polyhedral.walker import MAX_LANES, Held

_LIBRARY: Final = {**vars(scalars), **vars(memory), **vars(lanes)}
_ARITH: Final = {id(each.evaluate): each for each in arith.DEFINITIONS}
_MACHINE: Final = SimpleNamespace(charged=lambda array, _: array)


class ExactExtractor(Extractor):
    """Makes a model whose operations say what they compute."""

    def compute(self, op: Op) -> None:
        """Give the results of an op without effects their terms."""
        if op.definition.evaluate is None:
            raise NotModelledError("polyir does not know what it computes")
        try:
            op.definition.evaluate(_TermEvaluator(self, op), op)
        except ExecutionError as error:
            raise NotModelledError(error.message) from None
        except (NotImplementedError, TypeError, AttributeError, NameError):
            raise NotModelledError("it does more than compute on numbers") from None

    def combined(self, op: Op, kind: str, total: Term, value: Term) -> Term:
        """Return one step of a reduction, such as "addf"."""
        if kind not in arith.REDUCTIONS:
            raise NotModelledError(f"polyir does not know the reduction '{kind}'")
        if kind == "assign":
            return value
        return self.applied_formula(op, arith.REDUCTIONS[kind], [total, value], total.type)

    def applied_formula(
        self, op: Op, formula: Formula, operands: Sequence[Term], type_: Type
    ) -> Term:
        """Return the term for a formula on scalars, which is a constant if they all are."""
        if formula is arith.ARITH_SELECT.evaluate:
            return self.recorder.selected(operands[0], operands[1], operands[2], op)
        operation = _operation(op, formula, [each.type for each in operands], type_)
        if operation.function is not None and all(isinstance(e, Literal) for e in operands):
            value = operation.function(*[e.value for e in operands if isinstance(e, Literal)])
            if value is not None:
                return Literal(value, type_, op)
        term = self.recorder.computed(operation, operands, type_, op)
        if operation.kind == op.definition.computes and len(op.results) == 1:
            if op.results[0].type.shape is None:
                self.integers.follow(term, op, operands)
        divisor = operands[-1].number if operands[-1].poison == FALSE else None
        is_safe = divisor is not None and not divisor.atoms
        if is_safe and divisor is not None:  # A negative power divides by its base.
            number = divisor.constant
            is_safe = number >= 0 if "power(" in formula.code else number not in (0, -1)
        if operation.may_trap and not is_safe:
            cause = f"may be undefined ({operation.key})"
            self.recorder.hazard(op, cause, Severity.DOUBTFUL, operands=operands, owner=term)
        return term


def _operation(op: Op, formula: Formula, types: list[Type], result: Type) -> Operator:
    definition = _ARITH.get(id(formula), op.definition)
    kind = definition.computes
    marks = [name for name in ("isExact", "nonNeg") if name in op.attributes]
    relaxed = arith.fastmath_flags(op)
    flags = frozenset([*marks, *relaxed, *flags_of(op.attributes.get("overflowFlags"))])
    function = None
    if not relaxed and (without_arith(kind) != kind or is_exactly_specified(op)):
        function = on_constants(formula, op, types, result)
    return Operator(
        f"{formula.code} {formula.is_exact} {[each.key for each in types]} {result.key}",
        kind,
        flags,
        definition.traits & COMMUTATIVE != 0,
        op.has(MAY_TRAP) or "power(" in formula.code,
        bool(flags) or is_partial(kind),
        function,
    )


class _TermEvaluator(Evaluator):
    """Runs one op's `evaluate` at once. A constant is a number here, and anything else a term."""

    def __init__(self, extractor: ExactExtractor, op: Op) -> None:
        self._extractor, self._op = extractor, op
        self._known: dict[str, Any] = {"machine": _MACHINE}

    def _run(self, code: str) -> Any:
        """The code comes from an op's record, and never holds text from the user's file."""
        return eval(code, {**_LIBRARY, **self._known})

    def name(self, value: Value) -> str:
        held = self._extractor.held.get(value)
        if isinstance(held, Lanes):
            return self.constant(Tensor(held.sizes, [_as_item(each) for each in held.items]))
        return self.constant(_as_item(held) if isinstance(held, Term) else held)

    def constant(self, value: object) -> str:
        self._known[f"k{len(self._known)}"] = value
        return f"k{len(self._known) - 1}"

    def decline(self, reason: str) -> NoReturn:
        raise NotModelledError(reason)

    def do(self, statement: str) -> None:
        if not statement.endswith(" = None"):  # Schedule ops give nothing that may be used.
            raise NotImplementedError

    def temporary(self, code: str) -> str:
        return self.constant(self._run(code))

    def assign(self, values: Sequence[Value], codes: Sequence[str]) -> None:
        found = [self._run(code) for code in codes]
        for value, each in zip(
            values, found if len(found) == len(values) else found[0], strict=True
        ):
            self._extractor.held[value] = self._as_held(each, value.type)

    def _as_held(self, found: Any, type_: Type) -> Held:
        if isinstance(found, Tensor):
            if len(found.items) > MAX_LANES:
                raise NotModelledError(f"it has over {MAX_LANES:,} elements")
            items = [self._as_term(each, type_.scalar()) for each in found.items]
            return Lanes(tuple(found.sizes), tuple(items))
        if isinstance(found, Memref) and isinstance(found.data, tuple):
            return self._extractor.table("a constant", type_, found.items(), self._op)
        return None if found is None else self._as_term(found, type_)

    def _as_term(self, item: Any, type_: Type) -> Term:
        if isinstance(item, Term):
            return item
        if item is scalars.POISON:
            return Undefined(builtin_type(type_), self._op)
        if not isinstance(item, int | float):
            raise NotImplementedError
        return Literal(item, builtin_type(type_), self._op)

    def elementwise(self, op: Op, formula: Formula, result: int = 0) -> None:
        extractor, value = self._extractor, op.results[result]
        type_, held = (
            builtin_type(value.type.scalar()),
            [extractor.held.get(v) for v in op.operands],
        )
        shaped = [each for each in held if isinstance(each, Lanes)]
        count = len(shaped[0].items) if shaped else 1
        columns = [
            each.items if isinstance(each, Lanes) else [extractor.term(operand)] * count
            for each, operand in zip(held, op.operands, strict=True)
        ]
        items = [
            extractor.applied_formula(op, formula, _typed(row, op), type_)
            for row in zip(*columns, strict=True)
        ]
        extractor.held[value] = Lanes(shaped[0].sizes, tuple(items)) if shaped else items[0]

    def combined(self, kind: str, like: Value, left: str, right: str) -> str:
        def step(total: Any, value: Any) -> Any:
            terms = [self._as_term(each, like.type) for each in (total, value)]
            return self._extractor.combined(self._op, kind, *terms)

        return f"{self.constant(step)}({left}, {right})"


def _as_item(term: Term) -> Any:
    if isinstance(term, Literal):
        return term.value
    is_fixed = term.number is not None and term.number == constant(term.number.constant)
    return term.number.constant if is_fixed and term.number and term.poison == FALSE else term


def _typed(operands: Sequence[Term], op: Op) -> Sequence[Term]:
    """Require the widths that an op expects: a fixed-point number stands for its bits."""
    for term, value in zip(operands, op.operands, strict=True):
        if term.type.width != builtin_type(value.type.scalar()).width:
            raise NotModelledError("its operands are not plain numbers")
    return operands
