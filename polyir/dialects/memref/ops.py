"""The memref dialect: allocation, access and globals."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from polyir.affine.notation.mlir import positional
from polyir.dialects.arith import reduction_kind
from polyir.dialects.memref.views import VIEWS
from polyir.dialects.syntax.forms import Form, define
from polyir.ir.attributes import UNIT, AffineAttribute, Attribute, affine_map, identity_map
from polyir.ir.core import (
    AFFINE_OPERANDS,
    ALLOCATE,
    FREE,
    MAY_TRAP,
    NO_EFFECTS,
    READ,
    SIZE_OF,
    VARIED_SYNTAX,
    WRITE,
    Application,
    Effect,
    Op,
    OpDefinition,
    Value,
    View,
)
from polyir.ir.errors import InvalidOpError
from polyir.ir.evaluation import Evaluator, expression
from polyir.ir.syntax import OpParser, OpPrinter, count, name_list
from polyir.ir.types import DYNAMIC, INDEX, MEMREF, OPAQUE, TENSOR, VECTOR, Type
from polyir.ir.verify import require, require_count, require_indices, require_parts, text_of

_ON_MEMREFS: Final = {"T": MEMREF, "U": MEMREF}
_AXIS: Final = affine_map(0, 1, [positional("s", 0)])


def require_subscript_count(op: Op, memref: Value, given: int) -> None:
    shape = memref.type.shape
    if memref.type.kind != OPAQUE and (shape is None or len(shape) != given):
        rank = "no rank" if shape is None else f"rank {len(shape)}"
        raise InvalidOpError(op, f"has {count(given, 'subscript')}, but {memref.type} has {rank}")


def require_subscripts_after(op: Op, position: int) -> None:
    """The operands that follow the array at `position` are its subscripts."""
    require_subscript_count(op, op.operands[position], len(op.operands) - position - 1)


def access_effects(op: Op, kind: int, subscript: Application) -> list[Effect]:
    """Of a load or a store, of an element or of a vector."""
    memref = op.operands[1 if kind == WRITE else 0]
    type_, element = (op.operands if kind == WRITE else op.results)[0].type, memref.type.element
    if type_.kind != VECTOR or (element is not None and element.kind == VECTOR):
        return [Effect(kind, memref, subscript)]
    if type_.shape is not None and len(type_.shape) == 1 and type_.shape[0] > 0:
        return [Effect(kind, memref, subscript, type_.shape[0])]
    return [Effect(kind, memref)]


def evaluate_access(evaluator: Evaluator, op: Op) -> None:
    position, subscript = 0 if op.results else 1, op.attributes.get("map")
    memref, operands = op.operands[position], op.operands[position + 1 :]
    indices = evaluator.names(operands)
    if isinstance(subscript, AffineAttribute) and op.has(AFFINE_OPERANDS):
        indices = evaluator.affine(Application(subscript, operands))
    if op.results:
        evaluator.load(op, memref, indices, op.results[0])
    else:
        evaluator.store(op, memref, indices, op.operands[0])


def _evaluate_update(evaluator: Evaluator, op: Op) -> None:
    value, memref, old = op.operands[0], op.operands[1], op.results[0]
    indices, new = evaluator.names(op.operands[2:]), Value("", old.type)
    evaluator.load(op, memref, indices, old)
    kind = reduction_kind(op.attributes["kind"])
    evaluator.assign(
        [new], [evaluator.combined(kind, old, evaluator.name(old), evaluator.name(value))]
    )
    evaluator.store(op, memref, indices, new)


def _evaluate_get_global(evaluator: Evaluator, op: Op) -> None:
    name = evaluator.constant(text_of(op, "name"))
    evaluator.assign(op.results, [f"machine.find_global({evaluator.constant(op)}, {name})"])


def _define_access(name: str, items: str, results: str, kind: int, traits: int = 0) -> OpDefinition:
    position, is_update = 1 if kind == WRITE else 0, kind == WRITE and bool(results)
    evaluate = _evaluate_update if is_update else evaluate_access

    def check(op: Op) -> None:
        require_subscripts_after(op, position)

    def effects(op: Op) -> list[Effect]:
        indices = op.operands[position + 1 :]
        subscript = Application(identity_map(len(indices)), indices)
        found = [Effect(kind, op.operands[position], subscript)]
        return [Effect(READ, op.operands[1], subscript), *found] if is_update else found

    form = Form(items, results, _ON_MEMREFS)
    return define(
        "memref." + name, form, traits, check, effects=effects, old_names=(name,), evaluate=evaluate
    )


def _parse_allocation(parser: OpParser, op: Op) -> list[Type]:
    sizes = parser.names_in("(", ")")
    symbols = parser.names_in("[", "]") if parser.sees("[") else []
    parser.add_attributes(op)
    parser.expect(":")
    type_ = parser.read_type()
    needed = (type_.shape or ()).count(DYNAMIC)
    if len(sizes) != needed:
        message = f"{type_} needs {count(needed, 'size')}, but is given {len(sizes)}"
        raise parser.error(message, op.start)
    parser.add_operands(op, sizes + symbols, [INDEX] * (len(sizes) + len(symbols)))
    return [type_]


def _print_allocation(printer: OpPrinter, op: Op) -> None:
    type_ = op.results[0].type
    sizes = (type_.shape or ()).count(DYNAMIC)
    printer.write(f"({name_list(op.operands[:sizes])})")
    if len(op.operands) > sizes:
        printer.write(f"[{name_list(op.operands[sizes:])}]")
    printer.attributes(op, ())
    printer.write(f" : {type_}")


def _verify_allocation(op: Op) -> None:
    require_parts(op)
    require_count(op, len(op.results), 1, "result")
    require_indices(op, op.operands)
    type_ = op.results[0].type
    require(op, type_.kind == MEMREF and type_.shape is not None, "must give a ranked memref")
    enough = len(op.operands) >= (type_.shape or ()).count(DYNAMIC)
    require(op, enough, "needs an operand for each dynamic size")


def _define_allocation(name: str) -> OpDefinition:
    return OpDefinition(
        "memref." + name,
        parse=_parse_allocation,
        print=_print_allocation,
        verify=_verify_allocation,
        old_names=(name,),
        attribute_names=("alignment", "operandSegmentSizes", "operand_segment_sizes"),
        effects=lambda op: [Effect(ALLOCATE, op.results[0])],
        evaluate=expression("machine.charged(allocate({T}, {all}), 64)"),
    )


def _parse_global(parser: OpParser, op: Op) -> list[Type]:
    if parser.sees('"'):
        op.set_attribute("sym_visibility", parser.attribute(False))
    if parser.accept_word("constant"):
        op.set_attribute("constant", UNIT)
    if not parser.sees("@"):
        raise parser.expected("a symbol, such as '@table'")
    op.set_attribute("sym_name", parser.attribute(False))
    parser.expect(":")
    type_ = parser.read_type()
    op.set_attribute("type", Attribute(type_.text, type_))
    if parser.accept("="):
        uninitialized = parser.accept_word("uninitialized")
        op.set_attribute("initial_value", UNIT if uninitialized else parser.attribute())
    parser.add_attributes(op)
    return []


def _print_global(printer: OpPrinter, op: Op) -> None:
    attributes = op.attributes
    if "sym_visibility" in attributes:
        printer.write(" " + attributes["sym_visibility"].text)
    if "constant" in attributes:
        printer.write(" constant")
    printer.write(f" {attributes['sym_name']} : {attributes['type']}")
    if "initial_value" in attributes:
        value = attributes["initial_value"]
        printer.write(" = uninitialized" if value is UNIT else f" = {value}")
    printer.attributes(op, op.definition.attribute_names)


def _verify_global(op: Op) -> None:
    require_parts(op)
    require_count(op, len(op.operands) + len(op.results), 0, "value")
    text_of(op, "sym_name")
    type_ = op.attributes.get("type", UNIT).value
    require(op, isinstance(type_, Type) and type_.kind == MEMREF, "needs a memref type")


def _global_view(op: Op) -> View:
    view = View(None, None, False)
    view.symbol = text_of(op, "name")
    return view


def _check_global_name(op: Op) -> None:
    text_of(op, "name")


def size_meaning(op: Op) -> tuple[int, Application] | None:
    return SIZE_OF, Application(_AXIS, op.operands[1:])


def _on_operands(*kinds: int) -> Callable[[Op], list[Effect]]:
    return lambda op: [Effect(kind, op.operands[index]) for index, kind in enumerate(kinds)]


MEMREF_GLOBAL: Final = OpDefinition(
    "memref.global",
    parse=_parse_global,
    print=_print_global,
    verify=_verify_global,
    old_names=("global_memref",),
    attribute_names=("sym_visibility", "constant", "sym_name", "type", "initial_value"),
)

DEFINITIONS: Final[list[OpDefinition]] = [
    *VIEWS,
    MEMREF_GLOBAL,
    _define_allocation("alloc"),
    _define_allocation("alloca"),
    _define_access("load", "%T [ %index* ] {} : T", "elem(T)", READ),
    _define_access("store", "%elem(T) , %T [ %index* ] {} : T", "", WRITE),
    _define_access(
        "atomic_rmw", "?kind %V , %T [ %index* ] {} : ( V , T ) -> V", "V", WRITE, VARIED_SYNTAX
    ),
    define(
        "memref.dealloc",
        Form("%T {} : T", "", _ON_MEMREFS),
        effects=_on_operands(FREE),
        evaluate=expression("free({0})"),
        old_names=("dealloc",),
    ),
    define(
        "memref.copy",
        Form("%T , %U {} : T to U", "", _ON_MEMREFS),
        effects=_on_operands(READ, WRITE),
        evaluate=expression("copy(machine.charged({0}, 2), {1})"),
    ),
    define(
        "memref.dim",
        Form("{} %T , %index {} : T", "index", {"T": MEMREF | TENSOR}),
        NO_EFFECTS | MAY_TRAP | VARIED_SYNTAX,
        integer=size_meaning,
        evaluate=expression("size_of({0}, {1})"),
        old_names=("dim",),
    ),
    define(
        "memref.rank",
        Form("%T {} : T", "index"),
        NO_EFFECTS,
        old_names=("rank",),
        evaluate=expression("len({0}.sizes)"),
    ),
    define(
        "memref.get_global",
        Form("$name : T {}", "T", _ON_MEMREFS),
        NO_EFFECTS,
        _check_global_name,
        view=_global_view,
        evaluate=_evaluate_get_global,
        old_names=("get_global_memref",),
    ),
]
