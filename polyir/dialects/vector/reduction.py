"""`vector.reduction`, which folds a vector's lanes from the first to the last."""

from __future__ import annotations

from typing import Final

from polyir.dialects.arith.ops import neutral_element
from polyir.dialects.syntax.clauses import require_arity
from polyir.dialects.syntax.forms import FLAG_NAMES, parse_flags
from polyir.dialects.syntax.type_rules import is_static, require_reducible
from polyir.dialects.vector.transfers import require_unmasked
from polyir.ir.attributes import Attribute
from polyir.ir.core import Op, OpDefinition
from polyir.ir.evaluation import Evaluator
from polyir.ir.syntax import OpParser, OpPrinter, name_list
from polyir.ir.traits import NO_EFFECTS, VARIED_SYNTAX
from polyir.ir.types import FLOAT, VECTOR, Type
from polyir.ir.verify import attribute_of, require, require_type

# Each kind is one of arith's reductions, whose name `add` and `mul` complete from their type.
_KINDS: Final = {
    "add": "add", "mul": "mul", "and": "andi", "or": "ori", "xor": "xori",
    "minsi": "mins", "minui": "minu", "maxsi": "maxs", "maxui": "maxu",
    **{name: name for name in ("minnumf", "maxnumf", "minimumf", "maximumf")},
}  # fmt: skip


def _spelled_kind(op: Op) -> str:
    return attribute_of(op, "kind").key().removeprefix("#vector.kind<")[:-1]


def lane_reduction(op: Op) -> tuple[str, float | None]:
    """Return a kind such as "addf", and the number that comes before the lanes, if one does.

    LLVM's lowering starts a sum of floats from 0.0, which shows if all the lanes are -0.0.
    """
    kind, type_ = _KINDS[_spelled_kind(op)], op.results[0].type
    if kind in ("add", "mul"):
        kind += "f" if type_.kind == FLOAT else "i"
    return kind, neutral_element(kind, type_) if kind == "addf" and len(op.operands) == 1 else None


def _parse(parser: OpParser, op: Op) -> list[Type]:
    parser.expect("<")
    op.set_attribute("kind", Attribute(f"#vector.kind<{parser.word('a kind')}>"))
    parser.expect(">")
    parser.expect(",")
    names = parser.names()
    parse_flags(parser, op)
    parser.add_attributes(op)
    parser.expect(":")
    vector = parser.read_type()
    parser.expect_word("into")
    result = parser.read_type()
    parser.add_operands(op, names, [vector, result][: len(names)])
    return [result]


def _print(printer: OpPrinter, op: Op) -> None:
    flags = op.attributes.get("fastmath")
    in_words = flags is not None and flags.text.startswith("fastmath")
    printer.write(f" <{_spelled_kind(op)}>, {name_list(op.operands)}")
    printer.write(f" {flags}" if in_words else "")
    printer.attributes(op, ("kind", "fastmath") if in_words else ("kind",))
    printer.write(f" : {op.operands[0].type} into {op.results[0].type}")


def _verify(op: Op) -> None:
    require_arity(op, 2 if len(op.operands) > 1 else 1, 1)
    require_unmasked(op)
    vector = op.operands[0].type
    is_row = vector.kind == VECTOR and is_static(vector) and len(vector.shape or ()) <= 1
    require(op, is_row, f"cannot work on {vector}")
    require(op, _spelled_kind(op) in _KINDS, f"needs one of the kinds {', '.join(_KINDS)}")
    require(op, not set(FLAG_NAMES[1:]) & set(op.attributes), "takes no flags but fastmath")
    for value in (*op.operands[1:], *op.results):
        require_type(op, value, vector.scalar())
    require_reducible(op, lane_reduction(op)[0], vector)


def _evaluate(evaluator: Evaluator, op: Op) -> None:
    (kind, start), (vector, *given) = lane_reduction(op), evaluator.names(op.operands)
    first = ", ".join(given if start is None else [str(start)])
    step = evaluator.combined(kind, op.results[0], "total", "lane")
    evaluator.assign(op.results, [f"folded(lambda total, lane: {step}, [{first}], {vector})"])


VECTOR_REDUCTION: Final = OpDefinition(
    "vector.reduction",
    NO_EFFECTS | VARIED_SYNTAX,
    parse=_parse,
    print=_print,
    verify=_verify,
    attribute_names=("kind", "fastmath"),
    evaluate=_evaluate,
)
