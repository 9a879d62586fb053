"""The index dialect. Each op computes what an arith op does on `index`, which has 64 bits."""

from __future__ import annotations

from typing import Final

from polyir.dialects.arith.ops import ARITH_CMPI, ARITH_CONSTANT, predicate_of
from polyir.dialects.arith.ops import DEFINITIONS as ARITH
from polyir.dialects.syntax.clauses import require_arity
from polyir.dialects.syntax.forms import Form, define
from polyir.ir.attributes import Attribute, constant_map, integer_attribute
from polyir.ir.core import Application, Op, OpDefinition
from polyir.ir.evaluation import expression
from polyir.ir.syntax import OpParser, OpPrinter, name_list
from polyir.ir.traits import CONSTANT, ELEMENTWISE, NO_EFFECTS, VARIED_SYNTAX
from polyir.ir.types import I1, INDEX, INDEX_KIND, INTEGER, Type
from polyir.ir.verify import attribute_of, insist, require_indices, require_type

_ARITH: Final = {definition.name: definition for definition in ARITH}
_BINARY: Final = {
    "add": "addi", "sub": "subi", "mul": "muli", "and": "andi", "or": "ori", "xor": "xori",
    "divs": "divsi", "divu": "divui", "rems": "remsi", "remu": "remui",
    "ceildivs": "ceildivsi", "ceildivu": "ceildivui", "floordivs": "floordivsi",
    "maxs": "maxsi", "maxu": "maxui", "mins": "minsi", "minu": "minui",
    "shl": "shli", "shrs": "shrsi", "shru": "shrui",
}  # fmt: skip


def _check_cast(op: Op) -> None:
    source, result = op.operands[0].type, op.results[0].type
    fits = source.kind | result.kind == INDEX_KIND | INTEGER
    insist(op, fits, f"cannot turn {source} into {result}")


def _like(name: str, twin: str, form: Form) -> OpDefinition:
    """Return the record of an op that means what `arith.twin` does, but takes no vectors."""
    model = _ARITH["arith." + twin]
    traits = model.traits & ~ELEMENTWISE | VARIED_SYNTAX
    check = _check_cast if "cast" in name else None
    return define(
        "index." + name, form, traits, check, evaluate=model.evaluate, computes=model.name
    )


def _parse_comparison(parser: OpParser, op: Op) -> list[Type]:
    predicate = parser.word("a predicate")
    op.set_attribute("pred", Attribute(f"#index<cmp_predicate {predicate}>"))
    parser.add_operands(op, parser.names_in("(", ")"), [INDEX, INDEX])
    parser.add_attributes(op)
    return [I1]


def _print_comparison(printer: OpPrinter, op: Op) -> None:
    printer.write(f" {predicate_of(op)}({name_list(op.operands)})")
    printer.attributes(op, ("pred",))


def _verify_comparison(op: Op) -> None:
    require_arity(op, 2, 1)
    require_indices(op, op.operands)
    require_type(op, op.results[0], I1)
    predicate_of(op)


def _define_constant(name: str, type_: Type) -> OpDefinition:
    def parse(parser: OpParser, op: Op) -> list[Type]:
        parser.add_attributes(op)
        value = (
            parser.attribute(False) if type_ is I1 else integer_attribute(parser.integer(), INDEX)
        )
        op.set_attribute("value", value)
        return [type_]

    def print_(printer: OpPrinter, op: Op) -> None:
        number = op.attributes["value"].value
        printer.attributes(op, ("value",))
        printer.write(f" {str(bool(number)).lower() if type_ is I1 else number}")

    def verify(op: Op) -> None:
        require_arity(op, 0, 1)
        require_type(op, op.results[0], type_)
        insist(op, attribute_of(op, "value").type == type_, f"needs a value of type {type_}")
        assert ARITH_CONSTANT.verify is not None
        ARITH_CONSTANT.verify(op)

    return OpDefinition(
        name,
        NO_EFFECTS | CONSTANT | VARIED_SYNTAX,
        parse=parse,
        print=print_,
        verify=verify,
        attribute_names=("value",),
        integer=ARITH_CONSTANT.integer,
        evaluate=ARITH_CONSTANT.evaluate,
        computes=ARITH_CONSTANT.name,
    )


_ON_INDICES: Final = Form("%index , %index {}", "index")
_CAST: Final = Form("%T {} : T to U", "U")

DEFINITIONS: Final[list[OpDefinition]] = [
    *[_like(name, twin, _ON_INDICES) for name, twin in _BINARY.items()],
    _like("casts", "index_cast", _CAST),
    _like("castu", "index_castui", _CAST),
    _define_constant("index.constant", INDEX),
    _define_constant("index.bool.constant", I1),
    OpDefinition(
        "index.cmp",
        NO_EFFECTS | VARIED_SYNTAX,
        parse=_parse_comparison,
        print=_print_comparison,
        verify=_verify_comparison,
        attribute_names=("pred",),
        evaluate=ARITH_CMPI.evaluate,
        computes=ARITH_CMPI.name,
    ),
    define(
        "index.sizeof",
        Form("{}", "index"),
        NO_EFFECTS | VARIED_SYNTAX,
        index_maps=lambda op: [Application(constant_map(INDEX.width), ())],
        evaluate=expression(str(INDEX.width)),
    ),
]
