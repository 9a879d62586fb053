"""The memref dialect: allocation, access and globals."""

from __future__ import annotations

from typing import Any, Final

from polyir.dialects.arith.ops import reduction_kind
from polyir.dialects.effects import allocates, frees
from polyir.dialects.memref.hints import HINTS
from polyir.dialects.memref.views import VIEWS
from polyir.dialects.syntax.clauses import (
    SEGMENT_SIZES,
    parse_symbol,
    parse_trailing_type,
    require_arity,
    require_segments,
)
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.subscripts import write_subscript
from polyir.dialects.syntax.type_rules import (
    is_static,
    require_elements,
    require_reducible,
    require_same_array,
)
from polyir.ir.attributes import SYMBOL_MAP, UNIT, identity_map, type_attribute
from polyir.ir.core import Application, Effect, EffectKind, MapResult, Op, OpDefinition, Value, View
from polyir.ir.errors import InvalidOpError
from polyir.ir.evaluation import Evaluator, expression
from polyir.ir.symbols import VISIBILITIES
from polyir.ir.syntax import OpParser, OpPrinter, count, name_list
from polyir.ir.traits import (
    AFFINE_OPERANDS,
    ALLOCATION,
    LOAD,
    MAY_TRAP,
    NO_EFFECTS,
    ON_STACK,
    STORE,
    TYPED_REFERENCE,
    VARIED_SYNTAX,
)
from polyir.ir.types import DYNAMIC, INDEX, MEMREF, OPAQUE, TENSOR, VECTOR, Type, may_match
from polyir.ir.verify import (
    affine_attribute_of,
    insist,
    require,
    require_count,
    require_indices,
    require_parts,
    require_type,
    text_of,
)

SIZE_OF: Final = expression("size_of({0}, {1})")
_ON_MEMREFS: Final = {"T": MEMREF, "U": MEMREF}


def require_subscript_count(op: Op, memref: Value, given: int) -> None:
    """Require the number of subscripts `given` to be the rank of `memref`."""
    shape = memref.type.shape
    if memref.type.kind != OPAQUE and (shape is None or len(shape) != given):
        rank = "no rank" if shape is None else f"rank {len(shape)}"
        raise InvalidOpError(op, f"has {count(given, 'subscript')}, but {memref.type} has {rank}")


def require_subscripts_after(op: Op, position: int) -> None:
    """Require one operand for each axis after the array at `position`."""
    require_subscript_count(op, op.operands[position], len(op.operands) - position - 1)


def access_effects(op: Op) -> list[Effect]:
    """Return the effect of a load or a store: affine or not, of an element or of a vector."""
    kind, position = (EffectKind.WRITE, 1) if op.has(STORE) else (EffectKind.READ, 0)
    memref, value = op.operands[position], (op.operands if position else op.results)[0]
    subscript, element, shape = subscript_of(op, position), memref.type.element, value.type.shape
    if value.type.kind != VECTOR or (element is not None and element.kind == VECTOR):
        return [Effect(kind, memref, subscript, value)]
    if shape is not None and len(shape) == 1 and shape[0] > 0:
        return [Effect(kind, memref, subscript, value, shape[0])]
    return [Effect(kind, memref, None, value)]


def subscript_of(op: Op, position: int) -> Application:
    """Return the subscript that follows the memref at `position` among the operands."""
    indices = op.operands[position + 1 :]
    if op.has(AFFINE_OPERANDS):
        return Application(affine_attribute_of(op, "map"), indices)
    return Application(identity_map(len(indices)), indices)


def define_access(name: str, items: str, traits: int, **rest: Any) -> OpDefinition:
    """Return the record of a load or a store, as `traits` say, whose syntax `items` gives."""
    position, is_vector = 1 if traits & STORE else 0, items.endswith("V")

    def check(op: Op) -> None:
        size = len(subscript_of(op, position).attribute.results)
        require_subscript_count(op, op.operands[position], size)
        if is_vector:
            _check_lanes(op, op.operands[position].type, (op.results or op.operands)[0].type)

    results = "" if position else "V" if is_vector else "elem(T)"
    form = Form(items, results, {"T": MEMREF, "V": VECTOR})

    def print_affine(printer: OpPrinter, op: Op) -> None:
        """A fast path: passes rewrite the subscripts of most affine accesses."""
        if len(op.attributes) > 1:
            form.print(printer, op)
            return
        memref, subscript = op.operands[position], write_subscript(subscript_of(op, position))
        stored = f" {op.operands[0].name}," if position else ""
        printer.write(f"{stored} {memref.name}[{subscript}] : {memref.type.text}")

    if traits & AFFINE_OPERANDS and not is_vector:
        rest["print"] = print_affine
    return define(
        name, form, traits, check, effects=access_effects, evaluate=_evaluate_access, **rest
    )


def _check_lanes(op: Op, memref: Type, vector: Type) -> None:
    element = memref.element
    if element is not None and vector.kind == VECTOR:
        fits = may_match(element, vector if element.kind == VECTOR else vector.scalar())
        insist(op, fits, f"cannot access {memref} as {vector}")


def _check_update(op: Op) -> None:
    require_subscripts_after(op, 1)
    type_, element = op.results[0].type, op.operands[1].type.element
    insist(op, element is None or may_match(element, type_), f"needs a value of {element}")
    require_reducible(op, reduction_kind(op.attributes["kind"]), type_)


def _evaluate_access(evaluator: Evaluator, op: Op) -> None:
    position = 1 if op.has(STORE) else 0
    memref, subscript = op.operands[position], subscript_of(op, position)
    is_affine = op.has(AFFINE_OPERANDS)
    indices = evaluator.affine(subscript) if is_affine else evaluator.names(subscript.operands)
    if op.results:
        evaluator.load(op, memref, indices, op.results[0])
    else:
        evaluator.store(op, memref, indices, op.operands[0])


def _evaluate_update(evaluator: Evaluator, op: Op) -> None:
    value, memref, old = op.operands[0], op.operands[1], op.results[0]
    indices, new = evaluator.names(op.operands[2:]), Value("", old.type)
    evaluator.load(op, memref, indices, old)
    kind = reduction_kind(op.attributes["kind"])
    updated = evaluator.combined(kind, old, evaluator.name(old), evaluator.name(value))
    evaluator.assign([new], [updated])
    evaluator.store(op, memref, indices, new)


def _evaluate_get_global(evaluator: Evaluator, op: Op) -> None:
    name = evaluator.constant(text_of(op, "name"))
    evaluator.assign(op.results, [f"machine.find_global({evaluator.constant(op)}, {name})"])


def _update_effects(op: Op) -> list[Effect]:
    subscript = subscript_of(op, 1)
    return [Effect(kind, op.operands[1], subscript) for kind in (EffectKind.READ, EffectKind.WRITE)]


def _copy_effects(op: Op) -> list[Effect]:
    source, target = op.operands
    return [Effect(EffectKind.READ, source), Effect(EffectKind.WRITE, target, None, source)]


def _parse_allocation(parser: OpParser, op: Op) -> list[Type]:
    sizes = parser.names_in("(", ")")
    symbols = parser.names_in("[", "]") if parser.sees("[") else []
    type_ = parse_trailing_type(parser, op)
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
    require_arity(op, len(op.operands), 1)
    require_indices(op, op.operands)
    type_ = op.results[0].type
    require(op, type_.kind == MEMREF and type_.shape is not None, "must give a ranked memref")
    sizes = (type_.shape or ()).count(DYNAMIC)
    require(op, len(op.operands) >= sizes, "needs an operand for each dynamic size")
    require_segments(op, [sizes, len(op.operands) - sizes])


def _define_allocation(name: str, traits: int) -> OpDefinition:
    return OpDefinition(
        "memref." + name,
        ALLOCATION | traits,
        parse=_parse_allocation,
        print=_print_allocation,
        verify=_verify_allocation,
        old_names=(name,),
        attribute_names=("alignment", *SEGMENT_SIZES),
        effects=allocates,
        evaluate=expression("machine.charged(allocate({T}, {all}), 64)"),
    )


def _parse_global(parser: OpParser, op: Op) -> list[Type]:
    if parser.sees('"'):
        op.set_attribute("sym_visibility", parser.attribute(False))
    if parser.accept_word("constant"):
        op.set_attribute("constant", UNIT)
    parse_symbol(parser, op, "sym_name", "@table")
    parser.expect(":")
    op.set_attribute("type", type_attribute(parser.read_type()))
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
    assert isinstance(type_, Type)
    require(op, is_static(type_), f"needs a static shape, not {type_}")
    if "sym_visibility" in op.attributes:
        require(op, text_of(op, "sym_visibility") in VISIBILITIES, "has an unknown visibility")
    if op.attributes.get("initial_value", UNIT) is not UNIT:
        require_elements(op, op.attributes["initial_value"], type_)


def _check_get_global(op: Op) -> None:
    text_of(op, "name")
    require(op, op.attributes["name"].resolved.startswith("@"), "needs a symbol as 'name'")
    require(op, is_static(op.results[0].type), "must give a memref of a static shape")


def verify_global_against(getter: Op, target: Op) -> None:
    """Require a `memref.get_global` to name a global of its own type."""
    require(getter, target.definition is MEMREF_GLOBAL, "names something that is not a global")
    type_ = target.attributes["type"].value
    assert isinstance(type_, Type)
    require_type(getter, getter.results[0], type_)


def _global_view(op: Op) -> View:
    view = View(None, None, False)
    view.symbol = text_of(op, "name")
    return view


def size_as_map(op: Op) -> tuple[MapResult, Application] | None:
    """Return the `integer` interface of a `dim` op: its second operand picks an axis."""
    return MapResult.AXIS, Application(SYMBOL_MAP, op.operands[1:])


MEMREF_GLOBAL: Final = OpDefinition(
    "memref.global",
    parse=_parse_global,
    print=_print_global,
    verify=_verify_global,
    old_names=("global_memref",),
    attribute_names=("sym_visibility", "constant", "sym_name", "type", "initial_value"),
)

MEMREF_ALLOC: Final = _define_allocation("alloc", 0)
MEMREF_ALLOCA: Final = _define_allocation("alloca", ON_STACK)
VECTOR_LOAD: Final = define_access("vector.load", "%T [ %index* ] {} : T , V", LOAD | VARIED_SYNTAX)
VECTOR_STORE: Final = define_access(
    "vector.store", "%V , %T [ %index* ] {} : T , V", STORE | VARIED_SYNTAX
)
MEMREF_LOAD: Final = define_access(
    "memref.load", "%T [ %index* ] {} : T", LOAD, old_names=("load",), vector_form=VECTOR_LOAD
)
MEMREF_STORE: Final = define_access(
    "memref.store",
    "%elem(T) , %T [ %index* ] {} : T",
    STORE,
    old_names=("store",),
    vector_form=VECTOR_STORE,
)
MEMREF_COPY: Final = define(
    "memref.copy",
    Form("%T , %U {} : T to U", "", _ON_MEMREFS),
    check=require_same_array,
    effects=_copy_effects,
    evaluate=expression("copy(machine.charged({0}, 2), {1})"),
)
MEMREF_GET_GLOBAL: Final = define(
    "memref.get_global",
    Form("$name : T {}", "T", _ON_MEMREFS),
    NO_EFFECTS | TYPED_REFERENCE,
    _check_get_global,
    view=_global_view,
    evaluate=_evaluate_get_global,
    old_names=("get_global_memref",),
)

DEFINITIONS: Final[list[OpDefinition]] = [
    *VIEWS,
    *HINTS,
    *[MEMREF_GLOBAL, MEMREF_GET_GLOBAL, MEMREF_ALLOC, MEMREF_ALLOCA, MEMREF_COPY],
    *[MEMREF_LOAD, MEMREF_STORE, VECTOR_LOAD, VECTOR_STORE],
    define(
        "memref.atomic_rmw",
        Form("?kind %V , %T [ %index* ] {} : ( V , T ) -> V", "V", _ON_MEMREFS),
        VARIED_SYNTAX,
        _check_update,
        effects=_update_effects,
        evaluate=_evaluate_update,
        old_names=("atomic_rmw",),
    ),
    define(
        "memref.dealloc",
        Form("%T {} : T", "", _ON_MEMREFS),
        effects=frees,
        evaluate=expression("free({0})"),
        old_names=("dealloc",),
    ),
    define(
        "memref.dim",
        Form("{} %T , %index {} : T", "index", {"T": MEMREF | TENSOR}),
        NO_EFFECTS | MAY_TRAP | VARIED_SYNTAX,
        integer=size_as_map,
        evaluate=SIZE_OF,
        old_names=("dim",),
    ),
    define(
        "memref.rank",
        Form("%T {} : T", "index", {"T": MEMREF | TENSOR}),
        NO_EFFECTS,
        old_names=("rank",),
        evaluate=expression("len({0}.sizes)"),
    ),
]
