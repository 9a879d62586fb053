"""`affine.for` and `affine.parallel`."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Final

from polyir.affine.expr import Expr
from polyir.dialects.arith.ops import neutral_element, reduction_kind
from polyir.dialects.syntax.clauses import require_segments
from polyir.dialects.syntax.structured import (
    define_terminator,
    evaluate_loop,
    parse_assignments,
    parse_body,
    print_arrow_types,
    print_body,
    print_iter_args,
)
from polyir.dialects.syntax.subscripts import (
    InlineReader,
    inline_texts,
    parse_application,
    write_application,
)
from polyir.dialects.syntax.type_rules import require_reducible
from polyir.ir.attributes import (
    SYMBOL_MAP,
    UNIT,
    AffineAttribute,
    Attribute,
    affine_map,
    array_attribute,
    constant_map,
    integer_array,
    integer_attribute,
)
from polyir.ir.core import Application, LoopRoles, Op, OpDefinition, Value
from polyir.ir.evaluation import Evaluator
from polyir.ir.syntax import Name, OpParser, OpPrinter, name_list, types_of
from polyir.ir.traits import AFFINE_OPERANDS, INLINE_MAPS, NO_EFFECTS
from polyir.ir.types import INDEX, Type
from polyir.ir.verify import (
    affine_attribute_of,
    integer_of,
    integers_of,
    only_block,
    require,
    require_count,
    require_indices,
    require_parts,
    require_types,
    verify_body,
)

AFFINE_YIELD: Final = define_terminator("affine.yield", ("affine.terminator",))


def _parse_bound(parser: OpParser, op: Op, keyword: str) -> AffineAttribute:
    start, has_keyword = parser.position, parser.accept_word(keyword)
    if parser.sees("%"):
        parser.add_operand(op, parser.name(), INDEX)
        return SYMBOL_MAP
    if parser.sees("-") or parser.next_character().isdigit():
        return constant_map(parser.index())
    if not (parser.sees("#") or parser.sees("(") or parser.sees("affine_map")):
        raise parser.expected("a loop bound: a number, a value or a map")
    bound = parse_application(parser, op, False)
    if len(bound.results) > 1 and not has_keyword:
        raise parser.error(f"a bound with several results needs '{keyword}' before it", start)
    return bound


def _parse_for(parser: OpParser, op: Op) -> list[Type]:
    arguments = [parser.argument()]
    parser.expect("=")
    lower = _parse_bound(parser, op, "max")
    parser.expect_word("to")
    upper = _parse_bound(parser, op, "min")
    step = parser.index() if parser.accept_word("step") else 1
    op.attributes = {
        "lowerBoundMap": lower,
        "upperBoundMap": upper,
        "step": integer_attribute(step),
    }
    types: list[Type] = []
    if parser.accept_word("iter_args"):
        initial = parse_assignments(parser, arguments)
        types = parser.arrow_types()
        parser.add_operands(op, initial, types)
    parse_body(parser, op, arguments, [INDEX, *types])
    return types


def _for_roles(op: Op) -> LoopRoles:
    lower = affine_attribute_of(op, "lowerBoundMap", "lower_bound")
    upper = affine_attribute_of(op, "upperBoundMap", "upper_bound")
    middle, end = len(lower.names), len(lower.names) + len(upper.names)
    starts = [Application(lower, op.operands[:middle])]
    ends = [Application(upper, op.operands[middle:end])]
    steps: list[int | Value] = [integer_of(op, "step")]
    return LoopRoles(op.entry().arguments[:1], starts, ends, steps, op.operands[end:])


def _write_bound(printer: OpPrinter, bound: Application, keyword: str) -> str:
    attribute = bound.attribute
    if len(attribute.results) > 1:
        return f"{keyword} {write_application(printer, bound)}"
    if not attribute.names and not attribute.text:
        return str(attribute.results[0].constant)
    return bound.operands[0].name if attribute is SYMBOL_MAP else write_application(printer, bound)


def _print_for(printer: OpPrinter, op: Op) -> None:
    loop = _for_roles(op)
    printer.write(f" {loop.variables[0].name} = {_write_bound(printer, loop.lower[0], 'max')}")
    printer.write(f" to {_write_bound(printer, loop.upper[0], 'min')}")
    if loop.steps != [1]:
        printer.write(f" step {loop.steps[0]}")
    print_iter_args(printer, op)
    print_body(printer, op)


def _verify_for(op: Op) -> None:
    require_parts(op, regions=1)
    results = types_of(op.results)
    verify_body(op, 0, (INDEX, *results), results)
    lower, upper = [bound.attribute for bound in _for_roles(op).bounds()]
    bounds = len(lower.names) + len(upper.names)
    require_count(op, len(op.operands), bounds + len(results), "operand")
    require_segments(op, [len(lower.names), len(upper.names), len(results)])
    require_indices(op, op.operands[:bounds])
    require_types(op, types_of(op.operands[bounds:]), results, "starts with")
    require(op, bool(lower.results and upper.results), "needs bounds with a result")
    require(op, integer_of(op, "step") > 0, "needs a positive step")


def _parse_bound_groups(parser: OpParser, op: Op, side: str, keyword: str) -> None:
    """Read one side's bounds, such as `(0, max(%i, 2))`."""
    reader, results, sizes = InlineReader(parser), list[Expr](), list[int]()
    parser.expect("(")
    while parser.more(")", not sizes):
        if parser.accept_word(keyword):
            parser.expect("(")
            group = reader.expressions(")")
        else:
            group = [reader.expression()]
        results += group
        sizes.append(len(group))
    names: list[Name] = []
    op.set_attribute(side + "BoundsMap", reader.finish(results, names))
    op.set_attribute(side + "BoundsGroups", integer_array(sizes))
    parser.add_operands(op, names, [INDEX] * len(names))


def _parse_parallel(parser: OpParser, op: Op) -> list[Type]:
    variables = parser.arguments()
    parser.expect("=")
    _parse_bound_groups(parser, op, "lower", "max")
    parser.expect_word("to")
    _parse_bound_groups(parser, op, "upper", "min")
    steps = [1] * len(variables)
    if parser.accept_word("step"):
        parser.expect("(")
        steps = []
        while parser.more(")", not steps):
            steps.append(parser.index())
    op.set_attribute("steps", integer_array(steps))
    reductions: list[Attribute] = []
    if parser.accept_word("reduce"):
        parser.expect("(")
        while parser.more(")", not reductions):
            reductions.append(parser.attribute(False))
    op.set_attribute("reductions", array_attribute(reductions))
    types = parser.arrow_types()
    parse_body(parser, op, variables, [INDEX] * len(variables))
    return types


def _bound_groups(op: Op, side: str) -> list[Application]:
    bounds = affine_attribute_of(op, side + "BoundsMap")
    size = len(bounds.names)
    operands = op.operands[:size] if side == "lower" else op.operands[len(op.operands) - size :]
    has_groups = side + "BoundsGroups" in op.attributes
    sizes = integers_of(op, side + "BoundsGroups") if has_groups else [1] * len(bounds.results)
    fits = sum(sizes) == len(bounds.results) and min(sizes, default=1) > 0
    require(op, fits, f"needs at least one {side} bound for each induction variable")
    groups: list[Application] = []
    taken = 0
    for length in sizes:
        results = bounds.results[taken : taken + length]
        part = affine_map(bounds.dim_count, size - bounds.dim_count, results)
        groups.append(Application(part, operands))
        taken += length
    return groups


def _parallel_roles(op: Op) -> LoopRoles:
    variables, steps = only_block(op, 0).arguments, integers_of(op, "steps")
    lower, upper = _bound_groups(op, "lower"), _bound_groups(op, "upper")
    require_count(op, len(lower), len(variables), "lower bound")
    require_count(op, len(upper), len(variables), "upper bound")
    require_count(op, len(steps), len(variables), "step")
    return LoopRoles(variables.copy(), lower, upper, [*steps], is_parallel=True)


def _write_bound_groups(groups: list[Application], keyword: str) -> str:
    texts = [inline_texts(group) for group in groups]
    return ", ".join([t[0] if len(t) == 1 else f"{keyword}({', '.join(t)})" for t in texts])


def _print_parallel(printer: OpPrinter, op: Op) -> None:
    loop = _parallel_roles(op)
    printer.write(f" ({name_list(tuple(loop.variables))})")
    printer.write(f" = ({_write_bound_groups(loop.lower, 'max')})")
    printer.write(f" to ({_write_bound_groups(loop.upper, 'min')})")
    if any(step != 1 for step in loop.steps):
        printer.write(f" step ({', '.join([str(step) for step in loop.steps])})")
    if op.results:
        printer.write(f" reduce ({op.attributes['reductions'].text[1:-1]})")
    print_arrow_types(printer, op)
    print_body(printer, op)


def _verify_parallel(op: Op) -> None:
    require_parts(op, regions=1)
    inputs = [len(affine_attribute_of(op, side + "BoundsMap").names) for side in ("lower", "upper")]
    require_count(op, len(op.operands), sum(inputs), "operand")
    require_indices(op, op.operands)
    rank = len(_parallel_roles(op).variables)
    require(op, all(step > 0 for step in integers_of(op, "steps")), "needs positive steps")
    verify_body(op, 0, (INDEX,) * rank, types_of(op.results))
    require_count(op, len(reduction_kinds(op)), len(op.results), "reduction")
    for index, kind in enumerate(reduction_kinds(op)):
        require_reducible(op, kind, op.results[index].type)


def reduction_kinds(loop: Op) -> list[str]:
    """Return the kind of each reduction of an `affine.parallel`."""
    listing = loop.attributes.get("reductions", UNIT).value
    return [reduction_kind(entry) for entry in listing] if isinstance(listing, list) else []


def _bound_codes(evaluator: Evaluator, loop: LoopRoles, axis: int) -> list[str]:
    start = evaluator.extreme("max", evaluator.affine(loop.lower[axis]))
    end = evaluator.extreme("min", evaluator.affine(loop.upper[axis]))
    return [start, end, str(loop.steps[axis])]


def _evaluate_for(evaluator: Evaluator, op: Op) -> None:
    loop = _for_roles(op)
    evaluate_loop(evaluator, op, loop.variables[0], _bound_codes(evaluator, loop, 0), "")


def _evaluate_parallel(evaluator: Evaluator, op: Op) -> None:
    """Run the iterations in the order of a nest of sequential loops."""
    kinds = reduction_kinds(op)
    starts = [neutral_element(kinds[k], result.type) for k, result in enumerate(op.results)]
    if None in starts:
        evaluator.decline("polyir does not know this reduction")
    evaluator.assign(op.results, [evaluator.constant(start) for start in starts])
    loop = _parallel_roles(op)
    with ExitStack() as nest:
        for axis, variable in enumerate(loop.variables):
            nest.enter_context(evaluator.loop(variable, *_bound_codes(evaluator, loop, axis)))
        for k, code in enumerate(evaluator.block(op.entry())):
            total = op.results[k]
            updated = evaluator.combined(kinds[k], total, evaluator.name(total), code)
            evaluator.assign([total], [updated])


AFFINE_FOR: Final = OpDefinition(
    "affine.for",
    NO_EFFECTS | AFFINE_OPERANDS,
    parse=_parse_for,
    print=_print_for,
    verify=_verify_for,
    attribute_names=(
        "lowerBoundMap", "upperBoundMap", "step", "lower_bound", "upper_bound",
        "operandSegmentSizes",
    ),
    loop=_for_roles,
    evaluate=_evaluate_for,
    terminator=AFFINE_YIELD,
)  # fmt: skip
AFFINE_PARALLEL: Final = OpDefinition(
    "affine.parallel",
    NO_EFFECTS | AFFINE_OPERANDS | INLINE_MAPS,
    parse=_parse_parallel,
    print=_print_parallel,
    verify=_verify_parallel,
    attribute_names=(
        "lowerBoundsMap", "lowerBoundsGroups", "upperBoundsMap", "upperBoundsGroups", "steps",
        "reductions",
    ),
    loop=_parallel_roles,
    evaluate=_evaluate_parallel,
    terminator=AFFINE_YIELD,
)  # fmt: skip
