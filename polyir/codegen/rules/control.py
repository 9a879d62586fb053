"""The rules that write loops and branches."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from polyir.affine.expr import Expr, constant
from polyir.affine.intervals import Interval
from polyir.codegen.indices import INT_RANGE, LONG_RANGE, index_type
from polyir.codegen.names import Names
from polyir.codegen.numbers import INT, LONG, CannotEmitError, Number, Scalar, cast, digits, literal
from polyir.codegen.rules.arithmetic import combined
from polyir.codegen.rules.memory import sizes_given
from polyir.codegen.tidy.overwrites import CountedLoop
from polyir.codegen.writer import CVariable, CWriter, Rule
from polyir.dialects.affine.loops import reduction_kinds
from polyir.dialects.arith.ops import neutral_element
from polyir.dialects.directives.loops import given_name
from polyir.dialects.scf.evaluation import switch_regions
from polyir.ir.core import LoopRoles, MapResult, Op, Value
from polyir.ir.types import INDEX
from polyir.ir.verify import integers_of

_LETTERS = "ijklmnpqrs"


def _apply(w: CWriter, op: Op) -> None:
    meaning = op.integer()
    assert meaning is not None
    which = "min" if meaning[0] == MapResult.MINIMUM else "max"
    w.let_index(op.results[0], *w.indices.extreme(which, w.affine(meaning[1])))


def _counts_in_int(w: CWriter, lower: list[Expr], upper: list[Expr], step: int) -> bool:
    """Return whether an `int` holds a loop's start, even if unrun, and the step past its end."""
    least, most = constant(INT_RANGE[0]), constant(INT_RANGE[1])
    holds = w.indices.is_non_negative
    return (
        step <= INT_RANGE[1]
        and any(holds(most.minus(end).shifted(1 - step)) for end in upper)
        and any(holds(start.minus(least)) for start in lower)
        and all(holds(most.minus(start)) for start in lower)
    )


def _labelled(w: CWriter, op: Op, header: str) -> str:
    wish = w.pragmas.label_of(op)
    return f"{w.code.labels.fresh(wish)}: {header}" if wish else header


def _counter_name(w: CWriter, op: Op, variable: Value, names: Names) -> str:
    """Take the loop's name, or its variable's, or a letter if a printer only numbered that."""
    is_label = w.pragmas.label_of(op) == given_name(op)
    wish = variable.name if is_label else given_name(op) or variable.name
    letter = re.fullmatch(r"%(arg)?\d+", wish) and next(filter(names.claim, _LETTERS), "")
    return letter or names.fresh(wish)


@contextmanager
def _index_loop(
    w: CWriter, op: Op, variable: Value, lower: list[Expr], upper: list[Expr], step: Expr
) -> Iterator[None]:
    """Write a loop on an index, from the largest of `lower` to below the smallest of `upper`."""
    (start, starts), (end, ends) = w.indices.extreme("max", lower), w.indices.extreme("min", upper)
    names, longest = Names(w.code.names), w.indices.span(step)[1]
    name = _counter_name(w, op, variable, names)
    is_narrow = _counts_in_int(w, lower, upper, longest)
    limits = (INT_RANGE[0], INT_RANGE[1] - max(longest, 1)) if is_narrow else LONG_RANGE
    low = min(max(starts[0], limits[0]), limits[1])
    span: Interval = low, max(min(ends[1] - 1, limits[1]), low)
    advance = f"++{name}" if step == constant(1) else f"{name} += {w.indices.code(step)}"
    if not is_narrow and min(ends[1], LONG_RANGE[1]) - 1 + longest > LONG_RANGE[1]:
        advance = f"{name} = polyir::next({name}, {w.indices.code(step)})"
    scalar = w.held[variable] = Scalar(name, INT if is_narrow else LONG)
    counter, length = w.indices.of(scalar, variable, span), upper[0].minus(lower[0])
    header = f"for ({index_type(is_narrow)} {name} = {start}; {name} < {end}; {advance})"
    if not advance.startswith(f"{name} = "):
        w.code.pragmas(w.pragmas.before_loop(op))
    with w.code.block(_labelled(w, op, header), names):
        if len(lower) == len(upper) == 1 and not length.atoms and not step.atoms and longest > 0:
            trips = -(-length.constant // longest)
            w.overwrites.in_loop(CountedLoop(counter, lower[0], longest, trips))
        yield


@contextmanager
def _wide_loop(
    w: CWriter, op: Op, variable: Value, unsigned: bool, *bounds: Value
) -> Iterator[None]:
    """Write an `scf.for` that is unsigned or not on `index`, in a type that cannot wrap."""
    own = Number(variable.type.width, unsigned)
    wide = LONG if own.width < 63 else Number(own.width + 2)
    start, end, step = [cast(cast(w.scalar(bound), own), wide).code for bound in bounds]
    names = Names(w.code.names)
    name = names.fresh("count")
    header = f"for ({wide} {name} = {start}; {name} < {end}; {name} = {name} + {step})"
    with w.code.block(_labelled(w, op, header), names):
        w.define(variable, cast(Scalar(name, wide), w.number(variable)).code)
        yield


def _roles(op: Op) -> LoopRoles:
    roles = op.loop()
    assert roles is not None
    return roles


@contextmanager
def _loops(w: CWriter, op: Op) -> Iterator[None]:
    with ExitStack() as nest:
        roles = _roles(op)
        for axis, variable in enumerate(roles.variables):
            lower, upper, step = roles.lower[axis], roles.upper[axis], roles.steps[axis]
            if isinstance(step, int) or (variable.type == INDEX and not roles.is_unsigned):
                starts, ends = w.affine(lower), w.affine(upper)
                stride = constant(step) if isinstance(step, int) else w.index(step)
                nest.enter_context(_index_loop(w, op, variable, starts, ends, stride))
            else:
                bounds = (*lower.operands, *upper.operands, step)
                nest.enter_context(_wide_loop(w, op, variable, roles.is_unsigned, *bounds))
            w.code.pragmas(w.pragmas.of_trips(op, axis, w.indices.facts))
        w.code.pragmas(w.pragmas.of_loop(op, w.held))
        yield


def _variables(w: CWriter, values: Sequence[Value]) -> list[CVariable]:
    return [w.variable(value) for value in values]


def _bind(variables: Sequence[CVariable], values: Sequence[Value]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.bind(value)


def _for(w: CWriter, op: Op) -> None:
    body, carried = op.entry(), _variables(w, op.results)
    w.assign(carried, _roles(op).inits)
    _bind(carried, body.arguments[1:])
    with _loops(w, op):
        w.assign(carried, w.block(body))
    _bind(carried, op.results)


def _affine_parallel(w: CWriter, op: Op) -> None:
    kinds = reduction_kinds(op)
    for kind, result in zip(kinds, op.results, strict=True):
        start, number = neutral_element(kind, result.type), w.number(result)
        if start is None or result.type.element is not None:
            raise CannotEmitError("polyir does not know this reduction")
        w.define(result, literal(start, number).code, is_pure=False)
    with _loops(w, op):
        values = w.block(op.entry())
        for kind, result, value in zip(kinds, op.results, values, strict=True):
            total = w.scalar(result)
            w.code.assign(total.code, combined(w, kind, total, w.scalar(value)))


def _scf_parallel(w: CWriter, op: Op) -> None:
    body, totals = op.entry(), _variables(w, op.results)
    w.assign(totals, op.operands[3 * len(body.arguments) :])
    _bind(totals, op.results)
    with _loops(w, op):
        w.block(body)
        reductions = [each for each in body.ops() if each.definition.name == "scf.reduce"]
        parts = [pair for r in reductions for pair in zip(r.operands, r.blocks(), strict=False)]
        for total, (value, block) in zip(totals, parts, strict=False):
            total.bind(block.arguments[0])
            w.held[block.arguments[1]] = w.get(value)
            w.assign([total], w.block(block))


def _generate(w: CWriter, op: Op) -> None:
    target, body = w.new_array(op.results[0], sizes_given(w, op)), op.entry()
    with _loops(w, op):
        (value,) = w.block(body)
        w.store(target, [w.index(variable) for variable in body.arguments], w.scalar(value))


def _branches(w: CWriter, op: Op, headers: Sequence[tuple[str, int]]) -> None:
    """Write a chain of branches. Each header comes with the index of its region."""
    results = _variables(w, op.results)
    for header, region in headers:
        body = op.body(region)
        if body is None or (header == "else" and body.is_empty() and not results):
            continue
        with w.code.block(header):
            w.assign(results, w.block(body))
    _bind(results, op.results)


def _if(w: CWriter, op: Op) -> None:
    _branches(w, op, [(f"if ({w.condition(op)})", 0), ("else", 1)])


def _switch(w: CWriter, op: Op) -> None:
    flag = cast(w.scalar(op.operands[0]), LONG).code
    tests = [f"if ({flag} == {digits(case)})" for case in integers_of(op, "cases")]
    headers = [*tests[:1], *["else " + test for test in tests[1:]], "else" if tests else ""]
    _branches(w, op, list(zip(headers, switch_regions(op), strict=True)))


def _once(w: CWriter, op: Op) -> None:
    # It gets no braces, since an array that it yields must outlive it.
    for result, value in zip(op.results, w.block(op.entry()), strict=True):
        w.held[result] = w.get(value)


def _while(w: CWriter, op: Op) -> None:
    before, after = op.blocks()
    carried, results = _variables(w, before.arguments), _variables(w, op.results)
    w.assign(carried, op.operands)
    _bind(carried, before.arguments)
    with w.code.block(_labelled(w, op, "while (true)")):
        w.code.pragmas(w.pragmas.of_loop(op, w.held))
        condition, *forwarded = w.block(before)
        w.assign(results, forwarded)
        w.code.leave("break;", f"!{w.scalar(condition).code}")
        _bind(results, after.arguments)
        w.assign(carried, w.block(after))
    _bind(results, op.results)


def _assert(w: CWriter, op: Op) -> None:
    w.code.say(f"assert({w.scalar(op.operands[0]).code});")


RULES: dict[str, Rule] = {
    "affine.apply": _apply,
    "affine.min": _apply,
    "affine.max": _apply,
    "affine.for": _for,
    "scf.for": _for,
    "affine.parallel": _affine_parallel,
    "scf.parallel": _scf_parallel,
    "scf.forall": _scf_parallel,
    "scf.forall.in_parallel": lambda w, op: None,
    "memref.alloca_scope": _once,
    "scf.reduce": lambda w, op: None,  # Its loop writes it.
    "tensor.generate": _generate,
    "affine.if": _if,
    "scf.if": _if,
    "scf.index_switch": _switch,
    "scf.execute_region": _once,
    "hls.dataflow.dispatch": _once,
    "hls.dataflow.task": _once,
    "scf.while": _while,
    "cf.assert": _assert,
}
