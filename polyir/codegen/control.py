"""Loops and branches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from polyir.affine.expr import Expr, constant
from polyir.codegen.arithmetic import combined
from polyir.codegen.indices import INT_SPAN, LONG_SPAN, Span
from polyir.codegen.memory import sizes_given
from polyir.codegen.names import Names
from polyir.codegen.numbers import (
    INT,
    LONG,
    Number,
    Scalar,
    UnsupportedError,
    cast,
    digits,
    literal,
)
from polyir.codegen.writer import Rule, Variable, Writer
from polyir.dialects.arith.ops import neutral_element, reduction_kind
from polyir.dialects.directives.loops import given_name
from polyir.ir.core import MapResult, Op, Value
from polyir.ir.types import INDEX_KIND
from polyir.ir.verify import integers_of


def _apply(w: Writer, op: Op) -> None:
    meaning = op.definition.integer(op) if op.definition.integer else None
    assert meaning is not None
    which = "min" if meaning[0] == MapResult.MINIMUM else "max"
    w.let_index(op.results[0], *w.indices.extreme(which, w.affine(meaning[1])))


def _counts_in_int(w: Writer, lower: list[Expr], upper: list[Expr], step: int) -> bool:
    """Whether its start fits, even if it never runs, and so does the step past its end."""
    least, most = constant(INT_SPAN[0]), constant(INT_SPAN[1])
    holds = w.indices.is_non_negative
    return (
        step <= INT_SPAN[1]
        and any(holds(most.minus(end).shifted(1 - step)) for end in upper)
        and any(holds(start.minus(least)) for start in lower)
        and all(holds(most.minus(start)) for start in lower)
    )


@contextmanager
def _counting(
    w: Writer, op: Op, counter: Value, lower: list[Expr], upper: list[Expr], step: Expr
) -> Iterator[None]:
    (start, starts), (end, ends) = w.indices.extreme("max", lower), w.indices.extreme("min", upper)
    names, longest = Names(w.code.names), w.indices.span(step)[1]
    name = names.fresh(given_name(op) or counter.name)
    is_narrow = _counts_in_int(w, lower, upper, longest)
    limits = INT_SPAN if is_narrow else LONG_SPAN
    low = min(max(starts[0], limits[0]), limits[1])
    span: Span = low, max(min(ends[1] - 1, limits[1]), low)
    advance = f"++{name}" if step == constant(1) else f"{name} += {w.indices.code(step)}"
    if not is_narrow and min(ends[1], LONG_SPAN[1]) - 1 + longest > LONG_SPAN[1]:
        advance = f"{name} = polyir::next({name}, {w.indices.code(step)})"
    scalar = w.held[counter] = Scalar(name, INT if is_narrow else LONG)
    w.indices.of(scalar, counter, span)
    header = f"for ({'int' if is_narrow else LONG} {name} = {start}; {name} < {end}; {advance})"
    with w.code.block(header, names):
        yield


@contextmanager
def _counting_integers(w: Writer, op: Op, counter: Value, *bounds: Value) -> Iterator[None]:
    """An `scf.for` on a type of its own, or unsigned. It counts in a type that cannot wrap."""
    own = Number(counter.type.width, "unsignedCmp" in op.attributes)
    wide = LONG if own.width < 63 else Number(own.width + 2)
    start, end, step = [cast(cast(w.scalar(bound), own), wide).code for bound in bounds]
    names = Names(w.code.names)
    name = names.fresh("count")
    header = f"for ({wide} {name} = {start}; {name} < {end}; {name} = {name} + {step})"
    with w.code.block(header, names):
        number = w.number(counter)
        w.held[counter] = w.let(counter.name, number, cast(Scalar(name, wide), number).code)
        yield


@contextmanager
def _loops(w: Writer, op: Op) -> Iterator[None]:
    with ExitStack() as nest:
        roles = op.loop()
        assert roles is not None
        for variable, lower, upper, step in zip(
            roles.variables, roles.lower, roles.upper, roles.steps, strict=True
        ):
            if isinstance(step, int):
                nest.enter_context(
                    _counting(w, op, variable, w.affine(lower), w.affine(upper), constant(step))
                )
            elif variable.type.kind == INDEX_KIND and not roles.is_unsigned:
                start, end, stride = map(w.index, (*lower.operands, *upper.operands, step))
                nest.enter_context(_counting(w, op, variable, [start], [end], stride))
            else:
                nest.enter_context(
                    _counting_integers(w, op, variable, *lower.operands, *upper.operands, step)
                )
        for text in w.pragmas.of_loop(op, w.held):
            w.code.pragma(text)
        with w.inside(op):
            yield


def _variables(w: Writer, values: Sequence[Value]) -> list[Variable]:
    return [w.variable(value) for value in values]


def _bind(variables: Sequence[Variable], values: Sequence[Value]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.bind(value)


def _for(w: Writer, op: Op) -> None:
    body = op.regions[0].blocks[0]
    carried = _variables(w, op.results)
    w.assign(carried, op.operands[len(op.operands) - len(carried) :])
    _bind(carried, body.arguments[1:])
    with _loops(w, op):
        w.assign(carried, w.block(body))
    _bind(carried, op.results)


def _affine_parallel(w: Writer, op: Op) -> None:
    listing = op.attributes["reductions"].value if op.results else []
    assert isinstance(listing, list)
    kinds = [reduction_kind(entry) for entry in listing]
    for kind, result in zip(kinds, op.results, strict=True):
        start, number = neutral_element(kind, result.type), w.number(result)
        if start is None or result.type.element is not None:
            raise UnsupportedError("polyir does not know this reduction")
        w.held[result] = w.let(result.name, number, literal(start, number).code, False)
    with _loops(w, op):
        values = w.block(op.regions[0].blocks[0])
        for kind, result, value in zip(kinds, op.results, values, strict=True):
            total = w.scalar(result)
            w.code.assign(total.code, combined(w, kind, total, w.scalar(value)))


def _scf_parallel(w: Writer, op: Op) -> None:
    body, totals = op.regions[0].blocks[0], _variables(w, op.results)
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


def _reduce(_w: Writer, _op: Op) -> None:
    """Its loop writes it."""


def _generate(w: Writer, op: Op) -> None:
    target, body = w.new_array(op.results[0], sizes_given(w, op)), op.regions[0].blocks[0]
    with _loops(w, op):
        (value,) = w.block(body)
        w.store(target, [w.index(counter) for counter in body.arguments], w.scalar(value))


def _branches(w: Writer, op: Op, headers: Sequence[tuple[str, int]]) -> None:
    """Each header comes with the number of its region."""
    results = _variables(w, op.results)
    for header, region in headers:
        body = op.body(region)
        if body is None or (header == "else" and body.is_empty() and not results):
            continue
        with w.code.block(header), w.inside(op, region):
            w.assign(results, w.block(body))
    _bind(results, op.results)


def _if(w: Writer, op: Op) -> None:
    _branches(w, op, [(f"if ({w.condition(op)})", 0), ("else", 1)])


def _switch(w: Writer, op: Op) -> None:
    flag, regions = cast(w.scalar(op.operands[0]), LONG).code, list(range(len(op.regions)))
    default = regions.pop(0 if op.generic else -1)
    tests = [f"if ({flag} == {digits(case)})" for case in integers_of(op, "cases")]
    headers = [*tests[:1], *["else " + test for test in tests[1:]], "else" if tests else ""]
    _branches(w, op, list(zip(headers, [*regions, default], strict=True)))


def _once(w: Writer, op: Op) -> None:
    body = op.regions[0].blocks[0]
    # No braces: an array that it yields must outlive it.
    for result, value in zip(op.results, w.block(body), strict=True):
        w.held[result] = w.get(value)


def _while(w: Writer, op: Op) -> None:
    before, after = op.blocks()
    carried, results = _variables(w, before.arguments), _variables(w, op.results)
    w.assign(carried, op.operands)
    _bind(carried, before.arguments)
    with w.code.block("while (true)"):
        for text in w.pragmas.of_loop(op, w.held):
            w.code.pragma(text)
        condition, *forwarded = w.block(before)
        w.assign(results, forwarded)
        w.code.say(f"if (!{w.scalar(condition).code}) break;")
        _bind(results, after.arguments)
        w.assign(carried, w.block(after))
    _bind(results, op.results)


def _assert(w: Writer, op: Op) -> None:
    w.code.say(f"assert({w.scalar(op.operands[0]).code});")


RULES: dict[str, Rule] = {
    "affine.apply": _apply,
    "affine.min": _apply,
    "affine.max": _apply,
    "affine.for": _for,
    "scf.for": _for,
    "affine.parallel": _affine_parallel,
    "scf.parallel": _scf_parallel,
    "scf.reduce": _reduce,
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
