"""The syntax and the records of the scf ops."""

from __future__ import annotations

from typing import Final

from polyir.dialects.scf import evaluation
from polyir.dialects.scf.forall import FORALL
from polyir.dialects.syntax.clauses import (
    SEGMENT_SIZES,
    parse_attributes_clause,
    parse_signature,
    require_condition,
    require_segments,
)
from polyir.dialects.syntax.structured import (
    define_terminator,
    parse_assignments,
    parse_body,
    parse_branches,
    parse_typed_operands,
    print_arrow_types,
    print_body,
    print_branches,
    print_iter_args,
    verify_branches,
    write_assignments,
    write_typed_operands,
)
from polyir.ir.attributes import SYMBOL_MAP, UNIT, integer_array
from polyir.ir.core import Application, LoopRoles, Op, OpDefinition, Value
from polyir.ir.syntax import Name, OpParser, OpPrinter, argument_types, name_list, types_of
from polyir.ir.traits import (
    BRANCHING,
    CONDITIONAL,
    MAY_DIVERGE,
    NO_EFFECTS,
    OPAQUE_OP,
    PINNED,
    RUNS_ONCE,
    TERMINATOR,
    TESTS,
    WHILE_LOOP,
)
from polyir.ir.types import I1, INDEX, INDEX_KIND, INTEGER, OPAQUE, Type, function_type
from polyir.ir.verify import (
    integers_of,
    only_block,
    require,
    require_count,
    require_indices,
    require_parts,
    require_type,
    require_types,
    verify_body,
)

SCF_YIELD: Final = define_terminator("scf.yield", ("loop.yield", "loop.terminator"))


def _parse_if(parser: OpParser, op: Op) -> list[Type]:
    parser.add_operand(op, parser.name(), I1)
    return parse_branches(parser, op)


def _print_if(printer: OpPrinter, op: Op) -> None:
    printer.write(" " + op.operands[0].name)
    print_branches(printer, op)


def _verify_if(op: Op) -> None:
    require_count(op, len(op.operands), 1, "operand")
    require_type(op, op.operands[0], I1)
    verify_branches(op)


def _parse_for(parser: OpParser, op: Op) -> list[Type]:
    if parser.accept_word("unsigned"):
        op.set_attribute("unsignedCmp", UNIT)
    arguments = [parser.argument()]
    parser.expect("=")
    operands = [parser.name()]
    for keyword in ("to", "step"):
        parser.expect_word(keyword)
        operands.append(parser.name())
    initial = parse_assignments(parser, arguments) if parser.accept_word("iter_args") else []
    types = parser.arrow_types()
    type_ = parser.read_type() if parser.accept(":") else INDEX
    parser.add_operands(op, operands, [type_] * 3)
    parser.add_operands(op, initial, types)
    parse_body(parser, op, arguments, [type_, *types])
    return types


def _print_for(printer: OpPrinter, op: Op) -> None:
    variable, operands = op.entry().arguments[0], op.operands
    printer.write(" unsigned" if "unsignedCmp" in op.attributes else "")
    printer.write(f" {variable} = {operands[0]} to {operands[1]} step {operands[2]}")
    print_iter_args(printer, op)
    printer.write("" if variable.type.kind == INDEX_KIND else f" : {variable.type}")
    print_body(printer, op)


def _verify_for(op: Op) -> None:
    require_parts(op, regions=1)
    results = types_of(op.results)
    require_count(op, len(op.operands), 3 + len(results), "operand")
    type_ = op.operands[0].type
    require(op, bool(type_.kind & (INDEX_KIND | INTEGER | OPAQUE)), "must count in integers")
    require_types(op, types_of(op.operands), (type_, type_, type_, *results), "has operands")
    verify_body(op, 0, (type_, *results), results)


def _parse_while(parser: OpParser, op: Op) -> list[Type]:
    arguments: list[Name] = []
    initial = parse_assignments(parser, arguments) if parser.sees("(") else []
    signature = parse_signature(parser)
    parser.add_operands(op, initial, list(signature.inputs))
    parser.add_region(op, arguments, list(signature.inputs))
    parser.expect_word("do")
    parser.add_region(op, [], [])
    parse_attributes_clause(parser, op)
    return list(signature.outputs)


def _print_while(printer: OpPrinter, op: Op) -> None:
    if op.operands:
        printer.write(" " + write_assignments(op.entry().arguments, op.operands))
    printer.write(f" : {function_type(types_of(op.operands), types_of(op.results))} ")
    printer.region(op.regions[0])
    printer.write(" do ")
    printer.region(op.regions[1])
    printer.attributes(op, (), " attributes")


def _verify_while(op: Op) -> None:
    require_parts(op, regions=2)
    carried, results, before = types_of(op.operands), types_of(op.results), only_block(op, 0)
    require_types(op, argument_types(before), carried, "has the block arguments")
    test = before.terminator()
    require(op, test is not None and test.definition is SCF_CONDITION, "needs an 'scf.condition'")
    require_types(op, types_of(before.yielded()[1:]), results, "forwards")
    verify_body(op, 1, results, carried)


def _parse_condition(parser: OpParser, op: Op) -> list[Type]:
    parser.add_operands(op, parser.names_in("(", ")"), [I1])
    parser.add_attributes(op)
    parse_typed_operands(parser, op)
    return []


def _print_condition(printer: OpPrinter, op: Op) -> None:
    printer.write(f"({op.operands[0]})")
    printer.attributes(op, ())
    if len(op.operands) > 1:
        printer.write(" " + write_typed_operands(op.operands[1:]))


def _parse_execute_region(parser: OpParser, op: Op) -> list[Type]:
    types = parser.arrow_types()
    if parser.accept_word("no_inline"):
        op.set_attribute("no_inline", UNIT)
    parse_body(parser, op, [], [])
    return types


def _print_execute_region(printer: OpPrinter, op: Op) -> None:
    print_arrow_types(printer, op)
    printer.write(" no_inline" if "no_inline" in op.attributes else "")
    print_body(printer, op)


def _verify_execute_region(op: Op) -> None:
    require_parts(op, regions=1)
    require(op, bool(op.regions[0].blocks), "needs a block")
    require_count(op, len(op.operands) + len(op.entry().arguments), 0, "argument")
    for block in op.regions[0].blocks:
        last = block.last
        if last is not None and last.definition is SCF_YIELD:
            require_types(last, types_of(block.yielded()), types_of(op.results), "yields")
        else:
            leaves = last is not None and (last.has(OPAQUE_OP) or bool(last.successors))
            require(op, leaves, "needs each block to end with 'scf.yield' or a branch")


def _parse_switch(parser: OpParser, op: Op) -> list[Type]:
    parser.add_operand(op, parser.name(), INDEX)
    parser.add_attributes(op)
    types = parser.types() if parser.accept("->") else []
    cases: list[int] = []
    while parser.accept_word("case"):
        cases.append(parser.integer())
        parser.add_region(op, [], [])
    parser.expect_word("default")
    parser.add_region(op, [], [])
    op.set_attribute("cases", integer_array(cases))
    return types


def _print_switch(printer: OpPrinter, op: Op) -> None:
    printer.write(" " + op.operands[0].name)
    printer.attributes(op, ("cases",))
    if op.results:
        printer.write(" -> " + ", ".join([value.type.text for value in op.results]))
    labels = [f"case {case} " for case in integers_of(op, "cases")] + ["default "]
    for label, region in zip(labels, op.regions, strict=True):
        printer.new_line()
        printer.write(label)
        printer.region(region)


def _verify_switch(op: Op) -> None:
    """Regions stand in the order of the text: the default is first only in generic syntax."""
    cases = integers_of(op, "cases")
    require_parts(op, regions=len(cases) + 1)
    require(op, len(set(cases)) == len(cases), "has a case twice")
    require_count(op, len(op.operands), 1, "operand")
    require_indices(op, op.operands)
    for index in range(len(op.regions)):
        verify_body(op, index, (), types_of(op.results))


def _parse_parallel(parser: OpParser, op: Op) -> list[Type]:
    variables = parser.arguments()
    indices = [INDEX] * len(variables)
    for literal in ("=", "to", "step"):
        parser.expect(literal)
        parser.add_operands(op, parser.names_in("(", ")"), indices)
    initial = parser.names_in("(", ")") if parser.accept_word("init") else []
    types = parser.arrow_types()
    parser.add_operands(op, initial, types)
    parse_body(parser, op, variables, indices)
    return types


def _print_parallel(printer: OpPrinter, op: Op) -> None:
    variables = tuple(op.entry().arguments)
    rank = len(variables)
    printer.write(f" ({name_list(variables)})")
    for index, literal in enumerate(("=", "to", "step")):
        printer.write(f" {literal} ({name_list(op.operands[index * rank : (index + 1) * rank])})")
    if op.results:
        printer.write(f" init ({name_list(op.operands[3 * rank :])})")
    print_arrow_types(printer, op)
    print_body(printer, op)


def _verify_parallel(op: Op) -> None:
    require_parts(op, regions=1)
    bounds = 3 * len(only_block(op, 0).arguments)
    require_count(op, len(op.operands), bounds + len(op.results), "operand")
    require_indices(op, (*op.operands[:bounds], *op.entry().arguments))
    require_segments(op, [bounds // 3] * 3 + [len(op.results)])
    require(op, bounds > 0, "needs an induction variable")
    results, ops = types_of(op.results), op.entry().ops()
    require_types(op, types_of(op.operands[bounds:]), results, "starts with")
    reduced = [v for each in ops if each.definition.verify is _verify_reduce for v in each.operands]
    require_types(op, types_of(tuple(reduced)), results, "reduces")
    last = op.entry().terminator()
    if last is not None:
        is_plain = last.definition is SCF_YIELD and not last.operands
        require(last, is_plain, f"cannot end a block of '{op.name}'")


def _parse_reduce(parser: OpParser, op: Op) -> list[Type]:
    """Read `(%a : f32) {...}`. Before MLIR 18 it was `(%a) : f32 {...}`, and no terminator."""
    if parser.accept("("):
        names = parser.names()
        old = parser.accept(")")
        parser.expect(":")
        parser.add_operands(op, names, parser.types())
        if old:
            op.set_attribute("types_follow", UNIT)
        else:
            parser.expect(")")
    for index in range(len(op.operands)):
        if index:
            parser.expect(",")
        parser.add_region(op, [], [])
    parser.add_attributes(op)
    return []


def _print_reduce(printer: OpPrinter, op: Op) -> None:
    if "types_follow" in op.attributes:
        printer.write(f"({op.operands[0]}) : {op.operands[0].type}")
    elif op.operands:
        printer.write(f"({write_typed_operands(op.operands)})")
    for index, region in enumerate(op.regions):
        printer.write(", " if index else " ")
        printer.region(region)
    printer.attributes(op, ("types_follow",))


def _verify_reduce(op: Op) -> None:
    require_parts(op, regions=len(op.operands))
    require_count(op, len(op.results), 0, "result")
    owner = op.parent_op()
    if owner is not None and not owner.has(OPAQUE_OP):
        require(op, owner.definition.verify is _verify_parallel, "must be in an 'scf.parallel'")
    for index, value in enumerate(op.operands):
        verify_body(op, index, (value.type, value.type), (value.type,))


def _bounds(values: tuple[Value, ...]) -> list[Application]:
    return [Application(SYMBOL_MAP, (value,)) for value in values]


def _for_roles(op: Op) -> LoopRoles:
    lower, upper = _bounds(op.operands[:1]), _bounds(op.operands[1:2])
    roles = LoopRoles(op.entry().arguments[:1], lower, upper, [op.operands[2]], op.operands[3:])
    roles.is_unsigned = "unsignedCmp" in op.attributes
    return roles


def _parallel_roles(op: Op) -> LoopRoles:
    variables, rank = op.entry().arguments.copy(), len(op.entry().arguments)
    lower, upper = _bounds(op.operands[:rank]), _bounds(op.operands[rank : 2 * rank])
    return LoopRoles(variables, lower, upper, [*op.operands[2 * rank : 3 * rank]], is_parallel=True)


SCF_CONDITION: Final = OpDefinition(
    "scf.condition",
    TERMINATOR | NO_EFFECTS | TESTS,
    parse=_parse_condition,
    print=_print_condition,
    verify=require_condition,
)
_REDUCE_RETURN: Final = define_terminator("scf.reduce.return", ("loop.reduce.return",))
SCF_IF: Final = OpDefinition(
    "scf.if",
    NO_EFFECTS | CONDITIONAL | BRANCHING,
    parse=_parse_if,
    print=_print_if,
    verify=_verify_if,
    evaluate=evaluation.evaluate_if,
    old_names=("loop.if",),
    terminator=SCF_YIELD,
)
SCF_FOR: Final = OpDefinition(
    "scf.for",
    NO_EFFECTS | MAY_DIVERGE,
    parse=_parse_for,
    print=_print_for,
    verify=_verify_for,
    loop=_for_roles,
    evaluate=evaluation.evaluate_for,
    old_names=("loop.for",),
    attribute_names=("unsignedCmp",),
    terminator=SCF_YIELD,
)
SCF_WHILE: Final = OpDefinition(
    "scf.while",
    NO_EFFECTS | MAY_DIVERGE | WHILE_LOOP,
    parse=_parse_while,
    print=_print_while,
    verify=_verify_while,
    evaluate=evaluation.evaluate_while,
    terminator=SCF_YIELD,
)

DEFINITIONS: Final[list[OpDefinition]] = [
    SCF_YIELD,
    SCF_CONDITION,
    SCF_IF,
    SCF_FOR,
    _REDUCE_RETURN,
    *FORALL,
    SCF_WHILE,
    OpDefinition(
        "scf.execute_region",
        NO_EFFECTS | MAY_DIVERGE | RUNS_ONCE,
        parse=_parse_execute_region,
        print=_print_execute_region,
        verify=_verify_execute_region,
        evaluate=evaluation.evaluate_region,
        attribute_names=("no_inline",),
    ),
    OpDefinition(
        "scf.index_switch",
        NO_EFFECTS,
        parse=_parse_switch,
        print=_print_switch,
        verify=_verify_switch,
        evaluate=evaluation.evaluate_switch,
        attribute_names=("cases",),
        terminator=SCF_YIELD,
    ),
    OpDefinition(
        "scf.parallel",
        NO_EFFECTS | MAY_DIVERGE,
        parse=_parse_parallel,
        print=_print_parallel,
        verify=_verify_parallel,
        loop=_parallel_roles,
        evaluate=evaluation.evaluate_parallel,
        old_names=("loop.parallel",),
        attribute_names=SEGMENT_SIZES,
    ),
    OpDefinition(
        "scf.reduce",
        PINNED,  # It may be a terminator.
        parse=_parse_reduce,
        print=_print_reduce,
        verify=_verify_reduce,
        evaluate=evaluation.evaluate_reduce,
        old_names=("loop.reduce",),
        attribute_names=("types_follow",),
        terminator=_REDUCE_RETURN,
    ),
]
