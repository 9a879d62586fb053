"""`linalg.generic`, `fill` and `copy` on memrefs. On tensors they are carried as opaque ops.

Each is a loop nest: at every point it reads an element of each input, and writes one of each
output. The points are taken in row-major order, as `--convert-linalg-to-loops` takes them.
"""

from __future__ import annotations

from typing import Final, NamedTuple

from polyir.affine.expr import Expr, is_semi_affine
from polyir.affine.intervals import Interval, interval_of
from polyir.dialects.syntax.clauses import SEGMENT_SIZES
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.structured import (
    define_terminator,
    parse_typed_operands,
    write_typed_operands,
)
from polyir.dialects.syntax.subscripts import plain_axis
from polyir.ir.attributes import AffineAttribute, affine_map, identity_map, integer_array
from polyir.ir.core import Application, Effect, EffectKind, Op, OpDefinition, Value
from polyir.ir.evaluation import Evaluator, listed
from polyir.ir.syntax import OpParser, OpPrinter
from polyir.ir.traits import VARIED_SYNTAX
from polyir.ir.types import DYNAMIC, FLOAT, INDEX, INDEX_KIND, INTEGER, MEMREF, Type
from polyir.ir.verify import (
    attribute_of,
    insist,
    integer_of,
    integers_of,
    require,
    require_count,
    require_parts,
    verify_body,
)

_NUMBERS: Final = INDEX_KIND | INTEGER | FLOAT
_LONGEST: Final = 1 << 63
_MAPS: Final = "indexing_maps"
_ITERATORS: Final = "iterator_types"


class LinalgOperand(NamedTuple):
    """An array or a number, the map from a point to its subscripts, and its name in the body."""

    value: Value
    map: AffineAttribute
    argument: Value | None

    @property
    def is_read(self) -> bool:
        """Return whether the body uses its element."""
        return self.argument is not None and self.argument.use_count > 0


class LinalgNest:
    """The loop nest that a verified op stands for. Without a body, it passes its input on."""

    def __init__(self, op: Op) -> None:
        self.body = op.body()
        maps, count = _maps(op), integers_of(op, *SEGMENT_SIZES)[0]
        arguments = [None] * len(maps) if self.body is None else self.body.arguments
        self.operands = [
            LinalgOperand(*each) for each in zip(op.operands, maps, arguments, strict=True)
        ]
        self.inputs, self.outputs = self.operands[:count], self.operands[count:]
        self.rank = maps[0].dim_count

    def extents(self) -> list[tuple[Value, int]]:
        """Return an array and an axis for each loop that has one: the first that it indexes."""
        found: dict[int, tuple[Value, int]] = {}
        for operand in self.operands:
            for axis, result in enumerate(operand.map.results):
                if (loop := plain_axis(result)) is not None:
                    found.setdefault(loop, (operand.value, axis))
        return [found[loop] for loop in sorted(found)]

    def stays_inside(self, operand: LinalgOperand) -> bool:
        """Return whether the types alone show that an array has each element that is asked for."""
        extents, shape = self.extents(), operand.value.type.shape or ()
        lengths = [(value.type.shape or ())[axis] for value, axis in extents]
        for axis, result in enumerate(operand.map.results):
            loop = plain_axis(result)
            if loop is None or extents[loop] != (operand.value, axis):
                low, high = _span(result, lengths)
                if low < 0 or high >= shape[axis]:
                    return False
        return True

    def counters(self) -> list[tuple[Value, int]]:
        """Return the result of each `linalg.index` in the body, with the loop that it counts."""
        ops = [] if self.body is None else self.body.ops()
        return [(op.results[0], integer_of(op, "dim")) for op in ops if op.definition is _INDEX]


def _maps(op: Op) -> list[AffineAttribute]:
    if op.definition is not _GENERIC:
        rank = len(op.operands[-1].type.shape or ())
        whole, single = identity_map(rank), affine_map(rank, 0, [])
        return [whole if value.type.shape else single for value in op.operands]
    entries = attribute_of(op, _MAPS).value
    given = entries if isinstance(entries, list) else []
    maps = [each for each in given if isinstance(each, AffineAttribute) and not each.is_set]
    require(op, len(maps) == len(given) == len(op.operands), "needs a map for each operand")
    return maps


def _parse_operands(parser: OpParser, op: Op) -> None:
    """Read `ins(...) outs(...)`, and stop early at tensors, whose bodies may be long."""
    sizes: list[int] = []
    for keyword in ("ins", "outs"):
        if parser.accept_word(keyword):
            parser.expect("(")
            parse_typed_operands(parser, op)
            parser.expect(")")
        sizes.append(len(op.operands) - sum(sizes))
    if not sizes[1] or op.operands[-1].type.kind != MEMREF:
        raise parser.error(f"'{op.name}' needs a memref as its output", op.start)
    op.set_attribute(SEGMENT_SIZES[0], integer_array(sizes))


def _print_operands(printer: OpPrinter, op: Op) -> None:
    printer.attributes(op, SEGMENT_SIZES)
    count = integers_of(op, *SEGMENT_SIZES)[0]
    printer.write(f" ins({write_typed_operands(op.operands[:count])})" if count else "")
    printer.write(f" outs({write_typed_operands(op.operands[count:])})")


def _parse_named(parser: OpParser, op: Op) -> list[Type]:
    parser.add_attributes(op)
    _parse_operands(parser, op)
    parser.add_attributes(op)
    return []


def _parse_generic(parser: OpParser, op: Op) -> list[Type]:
    parser.add_attributes(op)
    _parse_operands(parser, op)
    if parser.accept_word("attrs"):
        parser.expect("=")
        op.attributes = op.attributes | parser.dictionary()
    parser.add_region(op, [], [])
    return []


def _print_generic(printer: OpPrinter, op: Op) -> None:
    _print_operands(printer, op)
    printer.write(" ")
    printer.region(op.regions[0])


def _element(value: Value) -> Type:
    return value.type.element or value.type


def _verify_operands(op: Op) -> None:
    require_count(op, len(op.results), 0, "result")
    sizes = integers_of(op, *SEGMENT_SIZES)
    fits = len(sizes) == 2 and sizes[0] >= 0 and sizes[1] > 0 and sum(sizes) == len(op.operands)
    require(op, fits, "needs its inputs, and then an output")
    for position, value in enumerate(op.operands):
        is_array = value.type.kind == MEMREF and value.type.shape is not None
        fits = bool((_element(value) if is_array else value.type).kind & _NUMBERS)
        require(op, fits and (is_array or position < sizes[0]), f"cannot work on {value.type}")
    if op.regions:
        elements = tuple([_element(value) for value in op.operands])
        verify_body(op, 0, elements, elements[sizes[0] :])


def _verify_nest(op: Op) -> None:
    nest = LinalgNest(op)
    for value, map_, _ in nest.operands:
        require(op, map_.dim_count == len(map_.names) == nest.rank, "needs maps over its loops")
        is_whole = len(map_.results) == len(value.type.shape or ())
        require(op, is_whole, f"needs a subscript for each axis of {value.name}")
        atoms = [atom for result in map_.results for atom in result.all_atoms().values()]
        require(op, not any(map(is_semi_affine, atoms)), "needs affine maps")
    sizes = [(value.type.shape or ())[axis] for value, axis in nest.extents()]
    require(op, len(sizes) == nest.rank, "needs an axis that gives the length of each loop")
    for _, loop in nest.counters():
        insist(op, loop < nest.rank, f"has no loop {loop} for its 'linalg.index'")
    for value, map_, _ in nest.operands if min(sizes, default=1) > 0 else ():
        for result, size in zip(map_.results, value.type.shape or (), strict=True):
            insist(op, _fits(result, sizes, size), f"has loops that do not fit {value.type}")


def _span(subscript: Expr, lengths: list[int]) -> Interval:
    """Return bounds on a subscript, in loops of these lengths."""
    lasts = [_LONGEST if length == DYNAMIC else max(length - 1, 0) for length in lengths]
    return interval_of(subscript, lambda key: (0, lasts[int(key[1:])]), (-_LONGEST, _LONGEST))


def _fits(subscript: Expr, lengths: list[int], size: int) -> bool:
    """Return False only if loops of these lengths surely do not suit an axis of this size."""
    if size == DYNAMIC or subscript.depth():
        return True
    low, high = _span(subscript, lengths)
    return low >= 0 and high < size and (plain_axis(subscript) is None or high == size - 1)


def _verify_generic(op: Op) -> None:
    require_parts(op, regions=1)
    _verify_operands(op)
    iterators = attribute_of(op, _ITERATORS).value
    is_complete = isinstance(iterators, list) and len(iterators) == _maps(op)[0].dim_count
    require(op, is_complete, "needs an iterator type for each loop")
    _verify_nest(op)


def _verify_named(op: Op) -> None:
    """Only the generic syntax shows the body, and so how an input of another type is converted."""
    require_parts(op, regions=int(op.generic))
    require_count(op, len(op.operands), 2, "operand")
    _verify_operands(op)
    require(op, integers_of(op, *SEGMENT_SIZES) == [1, 1], "takes one input and one output")
    source, target = op.operands
    if op.definition is _FILL:
        require(op, source.type.kind != MEMREF, "needs a number as its input")
    else:
        is_alike = len(source.type.shape or ()) == len(target.type.shape or ())
        require(op, source.type.kind == MEMREF and is_alike, "needs memrefs of one rank")
    require(op, op.generic or _element(source) == _element(target), "converts its input")
    _verify_nest(op)


def _effects(op: Op) -> list[Effect]:
    nest = LinalgNest(op)
    read = nest.inputs + [each for each in nest.outputs if each.is_read]
    return [
        Effect(kind, each.value, may_overrun=not nest.stays_inside(each))
        for kind, operands in ((EffectKind.READ, read), (EffectKind.WRITE, nest.outputs))
        for each in operands
        if each.value.type.kind == MEMREF
    ]


def _evaluate(evaluator: Evaluator, op: Op) -> None:
    nest = LinalgNest(op)
    point = tuple([Value("", INDEX) for _ in range(nest.rank)])
    sizes = listed([f"{evaluator.name(value)}.sizes[{axis}]" for value, axis in nest.extents()])
    weight = len(nest.operands) + (0 if nest.body is None else len(nest.body.ops()))

    def read(operand: LinalgOperand, element: Value) -> None:
        if operand.value.type.kind == MEMREF:
            indices = evaluator.affine(Application(operand.map, point))
            evaluator.load(op, operand.value, indices, element)
        else:
            evaluator.assign([element], [evaluator.name(operand.value)])

    if op.definition is _COPY and nest.body is None:  # It may copy what is uninitialised.
        source, target = evaluator.names(op.operands)
        evaluator.do(f"copy(machine.charged({source}, 2), {target})")
        return
    with evaluator.under(
        f"for {listed(evaluator.names(point))} in machine.points({sizes}, {weight})"
    ):
        for operand in nest.operands:
            if operand.argument is not None and operand.is_read:
                read(operand, operand.argument)
        for counter, loop in nest.counters():
            evaluator.assign([counter], [evaluator.name(point[loop])])
        if nest.body is not None:
            evaluator.block(nest.body)
        results = op.operands[:1] if nest.body is None else nest.body.yielded()
        for output, result in zip(nest.outputs, results, strict=True):
            indices = evaluator.affine(Application(output.map, point))
            evaluator.store(op, output.value, indices, result)


def _check_index(op: Op) -> None:
    owner = op.parent_op()
    require(op, owner is not None and owner.definition is _GENERIC, "must be in a 'linalg.generic'")
    require(op, integer_of(op, "dim") >= 0, "needs the number of a loop")


_YIELD: Final = define_terminator("linalg.yield")
_YIELD.traits |= VARIED_SYNTAX
_INDEX: Final = define(
    "linalg.index",
    Form("$dim {} : index", "index"),
    VARIED_SYNTAX,
    _check_index,
    effects=lambda op: [],  # It is not pure: its result depends on where it stands.
    evaluate=lambda evaluator, op: None,  # Its nest assigns the result.
)
_GENERIC: Final = OpDefinition(
    "linalg.generic",
    VARIED_SYNTAX,
    parse=_parse_generic,
    print=_print_generic,
    verify=_verify_generic,
    attribute_names=(_MAPS, _ITERATORS, *SEGMENT_SIZES),
    effects=_effects,
    terminator=_YIELD,
    evaluate=_evaluate,
)


def _define_named(name: str) -> OpDefinition:
    return OpDefinition(
        name,
        VARIED_SYNTAX,
        parse=_parse_named,
        print=_print_operands,
        verify=_verify_named,
        attribute_names=("cast", *SEGMENT_SIZES),
        effects=_effects,
        terminator=_YIELD,
        evaluate=_evaluate,
    )


_FILL: Final = _define_named("linalg.fill")
_COPY: Final = _define_named("linalg.copy")

DEFINITIONS: Final[list[OpDefinition]] = [_GENERIC, _FILL, _COPY, _INDEX, _YIELD]
