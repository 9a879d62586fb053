"""The arith dialect, and its ops' names from when they were in `std`."""

from __future__ import annotations

from collections.abc import Callable
from math import prod
from typing import Any, Final

from polyir.dialects.syntax.clauses import require_arity
from polyir.dialects.syntax.forms import Form, define
from polyir.dialects.syntax.type_rules import require_elements, require_fit, require_same_lanes
from polyir.ir.attributes import Attribute, constant_map, flags_of
from polyir.ir.core import Application, MapResult, Op, OpDefinition, Value
from polyir.ir.errors import InvalidOpError
from polyir.ir.evaluation import Evaluator, Formula
from polyir.ir.syntax import OpParser, OpPrinter, name_list
from polyir.ir.traits import COMMUTATIVE, CONSTANT, ELEMENTWISE, MAY_TRAP, NO_EFFECTS, SELECT
from polyir.ir.types import (
    COMPLEX,
    DYNAMIC,
    F64,
    FLOAT,
    FUNCTION,
    I1,
    I64,
    INDEX_KIND,
    INTEGER,
    MEMREF,
    OPAQUE,
    TENSOR,
    VECTOR,
    Type,
    booleans_like,
    may_match,
)
from polyir.ir.verify import attribute_of, require, require_type

INTEGERS: Final = INTEGER | INDEX_KIND
INTEGER_PREDICATES: Final = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
RELATIONS: Final = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
FLOAT_PREDICATES: Final = (
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
    "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true",
)  # fmt: skip


def _parse_constant(parser: OpParser, op: Op) -> list[Type]:
    parser.add_attributes(op)
    value = parser.attribute()
    op.set_attribute("value", value)
    if value.type is not None:
        return [value.type]
    if parser.accept(":"):  # This is the old `constant @function : () -> ()`.
        return [parser.read_type()]
    if not value.resolved.lstrip("- ")[:1].isdigit():
        raise parser.expected("':' and a type")
    return [I64 if isinstance(value.value, int) else F64]


def _print_constant(printer: OpPrinter, op: Op) -> None:
    printer.attributes(op, ("value",))
    value = op.attributes["value"]
    untyped = value.type is None and not value.text.lstrip("-")[:1].isdigit()
    printer.write(f" {value.text} : {op.results[0].type}" if untyped else f" {value.text}")


def _verify_constant(op: Op) -> None:
    require_arity(op, 0, 1)
    value, type_ = attribute_of(op, "value"), op.results[0].type
    if value.type is not None:
        require_type(op, op.results[0], value.type)
    elif value.resolved.lstrip("- ")[:1].isdigit():
        require_type(op, op.results[0], I64 if isinstance(value.value, int) else F64)
    if type_.kind & INTEGERS:
        number = value.value
        require(op, isinstance(number, int), f"needs an integer for {type_}")
        assert isinstance(number, int)
        require_fit(op, number, type_)
    elif type_.kind == FLOAT:
        require(op, value.resolved.lstrip("- ")[:1].isdigit(), f"needs a number for {type_}")
        if isinstance(value.value, int) and "0x" in value.resolved:
            require_fit(op, value.value, type_)
    elif type_.kind == FUNCTION:
        require(op, value.resolved.startswith("@"), f"needs a symbol for {type_}")
    elif type_.kind & (TENSOR | VECTOR | MEMREF):
        require_elements(op, value, type_)
    elif type_.kind == COMPLEX:  # The old `constant` gave pairs.
        require(op, isinstance(value.value, list), f"cannot give this value as {type_}")


def constant_integer(op: Op) -> int | None:
    """Return the signed value of a constant op, or None unless it is an integer."""
    number, type_ = op.attributes["value"].value, op.results[0].type
    if not isinstance(number, int) or not type_.kind & INTEGERS:
        return None
    has_sign_bit = number > 0 and number.bit_length() == type_.width
    return number - (1 << type_.width) if has_sign_bit else number


def _constant_as_map(op: Op) -> tuple[MapResult, Application] | None:
    number = constant_integer(op)
    return None if number is None else (MapResult.ONLY, Application(constant_map(number), ()))


def _evaluate_constant(evaluator: Evaluator, op: Op) -> None:
    from polyir.ir.literals import number_of, spelled_numbers

    attribute, type_ = op.attributes["value"], op.results[0].type
    if attribute.resolved.startswith("@"):
        evaluator.assign(op.results, [evaluator.constant(attribute.value)])
        return
    if type_.kind == MEMREF:
        arguments = f"{evaluator.constant(type_)}, {evaluator.constant(attribute)}"
        made = f"from_literal({arguments}, True, 'constant')"
        evaluator.assign(op.results, [f"machine.charged({made}, 64)"])
        return
    shape, size = type_.shape, prod(type_.shape or ())
    found: Any = None
    if shape is None:
        found = number_of(attribute, type_)
    elif DYNAMIC not in shape:
        found = spelled_numbers(attribute, type_.scalar(), size)
    if found is None:
        evaluator.decline(f"polyir cannot read this constant of type {type_}")
    if shape is None:
        code = evaluator.constant(found)
    elif len(found) == size:
        code = f"Tensor({shape}, {evaluator.constant(found)})"
    else:  # A splat is expanded only if a run reaches it.
        splat = f"broadcast({evaluator.constant(found[0])}, {evaluator.constant(type_)})"
        code = f"machine.charged({splat}, 64)"
    evaluator.assign(op.results, [code])


ARITH_CONSTANT: Final = OpDefinition(
    "arith.constant",
    NO_EFFECTS | CONSTANT,
    parse=_parse_constant,
    print=_print_constant,
    verify=_verify_constant,
    old_names=("constant",),
    attribute_names=("value",),
    referenced_symbol="value",  # The old `constant @function` names one.
    integer=_constant_as_map,
    evaluate=_evaluate_constant,
)


def _parse_select(parser: OpParser, op: Op) -> list[Type]:
    names = parser.names()
    parser.add_attributes(op)
    parser.expect(":")
    types = parser.types()
    if len(names) != 3 or len(types) > 2:
        raise parser.error(f"'{op.name}' takes 3 operands, and one type or two", op.start)
    parser.add_operands(op, names, [types[0] if len(types) == 2 else I1, types[-1], types[-1]])
    return [types[-1]]


def _print_select(printer: OpPrinter, op: Op) -> None:
    printer.write(" " + name_list(op.operands))
    printer.attributes(op, ())
    mask, result = op.operands[0].type, op.results[0].type
    printer.write(f" : {result}" if mask.shape is None else f" : {mask}, {result}")


def _verify_select(op: Op) -> None:
    require_arity(op, 3, 1)
    result = op.results[0].type
    if not may_match(op.operands[0].type, I1) and result.kind != OPAQUE:
        require_type(op, op.operands[0], booleans_like(result))
    require_type(op, op.operands[1], result)
    require_type(op, op.operands[2], result)


ARITH_SELECT: Final = OpDefinition(
    "arith.select",
    NO_EFFECTS | ELEMENTWISE | SELECT,
    parse=_parse_select,
    print=_print_select,
    verify=_verify_select,
    old_names=("select",),
    evaluate=Formula("choose({0}, {1}, {2})", is_exact=True),
)


def predicate_of(op: Op) -> str:
    """Return the name of a comparison's predicate, and nothing for any other op.

    The generic syntax numbers the predicates, and the custom syntax names them.
    """
    name = op.definition.computes
    if name != "arith.cmpi" and name != "arith.cmpf":
        return ""
    predicates = INTEGER_PREDICATES if name == "arith.cmpi" else FLOAT_PREDICATES
    if op.definition.name == name:
        predicate = attribute_of(op, "predicate").value
    else:
        predicate = attribute_of(op, "pred").key().removeprefix("#index<cmp_predicate ")[:-1]
    if isinstance(predicate, int) and 0 <= predicate < len(predicates):
        return predicates[predicate]
    known = isinstance(predicate, str) and predicate in predicates
    require(op, known, f"needs one of the predicates {', '.join(predicates)}")
    return str(predicate)


def constant_value(value: Value) -> int | None:
    """Return the signed number that `value` is, if an integer constant defines it."""
    op = value.op
    if op is None or op.definition.computes != ARITH_CONSTANT.name:
        return None
    return constant_integer(op)


ASSOCIATIVE_ON_INTEGERS: Final = (
    "addi", "muli", "andi", "ori", "xori", "maxsi", "minsi", "maxui", "minui",
)  # fmt: skip


def accumulation_kind(op: Op, total: Value) -> str:
    """Return the commutative op by which `op` folds something into `total`, or nothing."""
    name = op.definition.computes
    if name in ("arith.subi", "arith.subf") and op.operands[0] is total:
        return name.replace("sub", "add")
    return name if op.has(COMMUTATIVE) else ""


def identity_operand(op: Op) -> Value | None:
    """Return `x` for an integer op such as `x + 0` or `1 * x`, and None for any other op."""
    if len(op.operands) == 2 and op.results[0].type.kind & INTEGERS:
        for kept, other in (op.operands, op.operands[::-1]):
            kind, number = accumulation_kind(op, kept), constant_value(other)
            if number is not None and number == neutral_element(kind[6:], other.type):
                return kept
    return None


def neutral_truth(op: Op) -> bool | None:
    """Return the neutral operand of an `andi` or an `ori` on i1, or None for any other op."""
    name = op.definition.name
    return name == "arith.andi" if name in ("arith.andi", "arith.ori") else None


def _evaluate_comparison(evaluator: Evaluator, op: Op) -> None:
    predicate, ordered = predicate_of(op), "{0} == {0} and {1} == {1}"
    special = {"false": "0", "true": "1", "ord": ordered, "uno": f"not ({ordered})"}
    if op.definition is not ARITH_CMPF:
        left, right = ("{u0}", "{u1}") if predicate[0] == "u" else ("{0}", "{1}")
        code = f"{left} {RELATIONS[predicate[-2:]]} {right}"
    elif predicate in special:
        code = special[predicate]
    else:
        test = f"{{0}} {RELATIONS[predicate[1:]]} {{1}}"
        code = f"{ordered} and {test}" if predicate[0] == "o" else f"not ({ordered}) or {test}"
    evaluator.elementwise(op, Formula(code))


def _define(spellings: str, form: Form, traits: int, meaning: Any, **rest: Any) -> OpDefinition:
    """Return an op's record. Its older names follow its name; `meaning` may be a formula's code."""
    names = tuple(spellings.split())
    evaluate = Formula(meaning) if isinstance(meaning, str) else meaning
    traits |= NO_EFFECTS | ELEMENTWISE
    return define("arith." + names[0], form, traits, old_names=names, evaluate=evaluate, **rest)


def _comparison(name: str, kinds: int) -> OpDefinition:
    form = Form("?predicate , %T , %T flags {} : T", "bool(T)", {"T": kinds})
    return _define(name, form, 0, _evaluate_comparison, check=predicate_of)


def _evaluate_bitcast(evaluator: Evaluator, op: Op) -> None:
    source, result = op.operands[0].type.scalar(), op.results[0].type.scalar()
    bits = "{f}.to_bits({0})" if source.kind == FLOAT else "{0}"
    is_float = result.kind == FLOAT
    if source.kind == MEMREF:
        evaluator.decline("polyir cannot run a bitcast of a memref")
    code = f"{{F}}.from_bits(int({bits}))" if is_float else bits
    evaluator.elementwise(op, Formula(code, is_float))


def rounds_to_nearest_even(op: Op) -> bool:
    """Return whether an op rounds in the default way, which generic syntax numbers 0."""
    mode = op.attributes.get("roundingmode")
    return mode is None or mode.key() == "to_nearest_even" or mode.value == 0


def _evaluate_truncf(evaluator: Evaluator, op: Op) -> None:
    if not rounds_to_nearest_even(op):
        evaluator.decline("polyir rounds only to the nearest even")
    evaluator.elementwise(op, Formula("{0} * 1.0"))


def _pair(low: str, high: str) -> Callable[[Evaluator, Op], None]:
    def evaluate(evaluator: Evaluator, op: Op) -> None:
        evaluator.elementwise(op, Formula(low), 0)
        evaluator.elementwise(op, Formula(high), 1)

    return evaluate


def _family(form: Form, traits: int, meanings: dict[str, Any]) -> list[OpDefinition]:
    return [_define(spellings, form, traits, meaning) for spellings, meaning in meanings.items()]


def _check_cast(op: Op) -> None:
    source, result = op.operands[0].type, op.results[0].type
    require_same_lanes(op, source, result)
    old, new, name = source.element or source, result.element or result, op.definition.name
    if (old.kind | new.kind) & OPAQUE:
        return
    fits = (source.kind == MEMREF) == (result.kind == MEMREF)
    if name.startswith("arith.ext"):
        fits = old.width < new.width
    elif name.startswith("arith.trunc"):
        fits = old.width > new.width
    elif name.startswith("arith.index_cast"):
        fits = fits and old.kind | new.kind == INTEGERS
    elif name == "arith.bitcast":
        fits = fits and old.width == new.width
    if not fits:
        raise InvalidOpError(op, f"cannot turn {source} into {result}")


def _casts(source: int, result: int, meanings: dict[str, Any]) -> list[OpDefinition]:
    form = Form("%T flags {} : T to U", "U", {"T": source, "U": result})
    return [_define(names, form, 0, code, check=_check_cast) for names, code in meanings.items()]


_ON_INTEGERS: Final = Form("%T , %T flags {} : T", "T", {"T": INTEGERS})
_ON_FLOATS: Final = Form("%T , %T flags {} : T", "T", {"T": FLOAT})
_SHIFTED_OUT: Final = "{u0} & shift_left(1, {u1}, {W}) - 1"
_BITS: Final = INTEGERS | FLOAT | MEMREF

ARITH_CMPI: Final = _comparison("cmpi", INTEGERS)
ARITH_CMPF: Final = _comparison("cmpf", FLOAT)

DEFINITIONS: Final[list[OpDefinition]] = [
    ARITH_CONSTANT,
    ARITH_SELECT,
    ARITH_CMPI,
    ARITH_CMPF,
    *_family(_ON_INTEGERS, COMMUTATIVE, {
        "addi": "{0} + {1}",
        "muli": "{0} * {1}",
        "andi and": "{0} & {1}",
        "ori or": "{0} | {1}",
        "xori xor": "{0} ^ {1}",
        "maxsi": "greatest({0}, {1})",
        "minsi": "least({0}, {1})",
        "maxui": "greatest({u0}, {u1})",
        "minui": "least({u0}, {u1})",
    }),
    *_family(_ON_INTEGERS, 0, {
        "subi": "{0} - {1}",
        "shli shift_left": "shift_left({0}, {u1}, {W})",
        "shrsi shift_right_signed": Formula("shift_right({0}, {u1}, {W})", lost=_SHIFTED_OUT),
        "shrui shift_right_unsigned": Formula("shift_right({u0}, {u1}, {W})", lost=_SHIFTED_OUT),
    }),
    *_family(_ON_INTEGERS, MAY_TRAP, {
        "divsi divi_signed divis": Formula("quotient({0}, {1}, {W})", lost="{0} % {1}"),
        "divui divi_unsigned diviu": Formula("{u0} // {u1}", lost="{u0} % {u1}"),
        "remsi remi_signed remis": "remainder({0}, {1})",
        "remui remi_unsigned remiu": "{u0} % {u1}",
        "ceildivsi ceildivi_signed": "ceil_quotient({0}, {1}, {W})",
        "ceildivui": "-(-{u0} // {u1})",
        "floordivsi floordivi_signed": "floor_quotient({0}, {1}, {W})",
    }),
    *_family(_ON_FLOATS, COMMUTATIVE, {
        "addf": Formula("{0} + {1}", is_sum=True),
        "mulf": "{0} * {1}",
        "maximumf arith.maxf maxf": "extremum(1, {0}, {1}, False)",
        "minimumf arith.minf minf": "extremum(-1, {0}, {1}, False)",
        "maxnumf": "extremum(1, {0}, {1}, True)",
        "minnumf": "extremum(-1, {0}, {1}, True)",
    }),
    *_family(_ON_FLOATS, 0, {
        "subf": Formula("{0} - {1}", is_sum=True),
        "divf": "divide({0}, {1})",
        "remf": "libm('fmod', {F}, {0}, {1})",
    }),
    *_family(Form("%T flags {} : T", "T", {"T": FLOAT}), 0, {
        "negf": Formula("{F}.with_sign({0}, not is_negative({0}))", is_exact=True),
    }),
    *_family(Form("%T , %T {} : T", "T T", {"T": INTEGERS}), 0, {
        "mulsi_extended": _pair("{0} * {1}", "{0} * {1} >> {w}"),
        "mului_extended": _pair("{0} * {1}", "{u0} * {u1} >> {w}"),
    }),
    _define(
        "addui_extended",
        Form("%T , %T {} : T , U", "T U", {"T": INTEGERS, "U": INTEGER}),
        0,
        _pair("{0} + {1}", "{u0} + {u1} >> {w}"),
        check=lambda op: require_type(op, op.results[1], booleans_like(op.results[0].type)),
    ),
    *_casts(INTEGER, INTEGER, {"extsi sexti": "{0}", "extui zexti": "{u0}", "trunci": "{0}"}),
    *_casts(FLOAT, FLOAT, {"extf fpext": "{0} * 1.0", "truncf fptrunc": _evaluate_truncf}),
    *_casts(INTEGERS, FLOAT, {
        "sitofp": "{F}.from_integer({0})",
        "uitofp": "{F}.from_integer({u0})",
    }),
    *_casts(FLOAT, INTEGERS, {
        "fptosi": "truncated({0}, -(1 << {W} >> 1), (1 << {W} >> 1) - 1)",
        "fptoui": "truncated({0}, 0, (1 << {W}) - 1)",
    }),
    *_casts(INTEGERS | MEMREF, INTEGERS | MEMREF, {
        "index_cast": Formula("{0}", lost="{0} + (1 << {W} >> 1) >> {W}"),
        "index_castui": Formula("{u0}", lost="{u0} >> {W}"),
    }),
    *_casts(_BITS, _BITS, {"bitcast": _evaluate_bitcast}),
]  # fmt: skip

REDUCTION_KINDS: Final = (
    "addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu", "minimumf", "minnumf",
    "mins", "minu", "mulf", "muli", "ori", "xori",
)  # fmt: skip


def _reductions() -> dict[str, Any]:
    meanings = {definition.name[6:]: definition.evaluate for definition in DEFINITIONS}
    found = {kind: meanings.get(kind) or meanings.get(kind + "i") for kind in REDUCTION_KINDS}
    return {**found, "assign": Formula("{1}", is_exact=True)}


REDUCTIONS: Final = _reductions()


def fastmath_flags(op: Op) -> frozenset[str]:
    """Return an op's fastmath flags, in arith's spelling or in llvm's."""
    return frozenset(flags_of(op.attributes.get("fastmath") or op.attributes.get("fastmathFlags")))


def reduction_kind(attribute: Attribute) -> str:
    """Return a reduction's name, or nothing for a number, whose meaning varies with the version."""
    kind = attribute.value if isinstance(attribute.value, str) else ""
    return {"maxf": "maximumf", "minf": "minimumf"}.get(kind, kind)


def neutral_element(kind: str, type_: Type) -> Any:
    """Return the value that a reduction starts from, or None if its kind is unknown."""
    half, inf, nan = 1 << type_.width >> 1, float("inf"), float("nan")
    neutral: dict[str, Any] = {
        "addi": 0, "ori": 0, "xori": 0, "muli": 1, "andi": -1,
        "maxu": 0, "minu": -1, "maxs": -half, "mins": half - 1,
        "addf": 0.0, "mulf": 1.0, "maximumf": -inf, "minimumf": inf, "maxnumf": nan, "minnumf": nan,
    }  # fmt: skip
    return neutral.get(kind)
