"""Draws ops on numbers from their records, so that a new record is fuzzed without a new shape."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import Final, NamedTuple

from polyir.dialects.arith.ops import FLOAT_PREDICATES, INTEGER_PREDICATES
from polyir.dialects.registry import all_definitions
from polyir.dialects.syntax.forms import FORMS, Form
from polyir.ir.core import OpDefinition
from polyir.ir.traits import ELEMENTWISE, MAY_TRAP
from polyir.ir.types import FLOAT, INDEX_KIND, INTEGER
from polyir.testing.builder import ProgramText, Variety, is_float

# The generic syntax numbers the rounding modes in this order.
ROUNDING_MODES: Final = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")
_FASTMATH: Final = ("fast", "reassoc", "nnan,ninf", "nsz", "contract", "arcp,afn", "none")
# A form says only where flags stand. Each row has the ops that take a flag, and its spellings.
_FLAGS: Final = (
    (
        r"arith\.(addi|subi|muli|shli|trunci)",
        ("overflow<nsw>", "overflow<nuw>", "overflow<nsw, nuw>"),
    ),
    (r"arith\.(div|shr)[su]i", ("exact",)),
    (r"arith\.(extui|uitofp)", ("nneg",)),
    (r"arith\.truncf", ROUNDING_MODES),
    (r"arith\.\w+f|math\.(?!is)\w+", tuple(f"fastmath<{each}>" for each in _FASTMATH)),
)
_NEWEST: Final = re.compile(r"exact|nneg|trunci overflow|math\.(is|erfc)")
_TYPES: Final = {
    "i32": INTEGER, "i64": INTEGER, "i16": INTEGER, "i8": INTEGER, "i1": INTEGER, "i65": INTEGER,
    "index": INDEX_KIND, "f32": FLOAT, "f64": FLOAT, "f16": FLOAT,
}  # fmt: skip


class DrawnOp(NamedTuple):
    """An op's record, with a type for each of its type variables and a predicate if it has one."""

    record: OpDefinition
    types: dict[str, str]
    predicate: str

    @property
    def form(self) -> Form:
        """Return the op's syntax."""
        return FORMS[self.record.name]

    def operand_types(self) -> list[str]:
        """Return the types of the operands."""
        return [self.types[word[1:]] for word in self.form.notation.split() if word[0] == "%"]

    def result_types(self) -> list[str]:
        """Return the types of the results."""
        return [self.types.get(pattern, "i1") for pattern in self.form.results]

    def flag_options(self) -> list[Sequence[str]]:
        """Return the spellings of each flag that the op takes."""
        rows = _FLAGS if "flags" in self.form.notation else ()
        return [options for names, options in rows if re.fullmatch(names, self.record.name)]

    def text(self, operands: Sequence[str], flags: str, lanes: int = 0) -> str:
        """Return the op's text. With `lanes`, it works on vectors of that length."""
        remaining, words = iter(operands), [self.record.name]
        fixed = {"flags": flags, "{}": "", "?predicate": self.predicate}
        fixed |= {variable: widened(type_, lanes) for variable, type_ in self.types.items()}
        for word in self.form.notation.split():
            words.append(next(remaining) if word[0] == "%" else fixed.get(word, word))
        return " ".join(filter(None, words)).replace(" ,", ",")


def widened(type_: str, lanes: int) -> str:
    """Return the type of a vector of so many lanes, or the scalar type if `lanes` is 0."""
    return f"vector<{lanes}x{type_}>" if lanes else type_


def _width(type_: str) -> int:
    return 64 if type_ == "index" else int(type_[1:])


@cache
def elementwise_records() -> list[OpDefinition]:
    """Return the record of each elementwise op that has a form, in the order of their names."""
    found = [each for each in all_definitions() if each.traits & ELEMENTWISE and each.name in FORMS]
    return sorted(found, key=lambda record: record.name)


def _may_pair(name: str, first: str, second: str) -> bool:
    """Return whether MLIR lets an op have these two types. A form tells only their kinds."""
    if "index_cast" in name:
        return (first == "index") != (second == "index")
    if name.endswith("_extended"):
        return second == "i1"
    growth = _width(second) - _width(first)
    rules = {".ext": growth > 0, ".trunc": growth < 0, ".bitcast": growth == 0}
    return "index" not in (first, second) and all(rules[word] for word in rules if word in name)


@cache
def typings(record: OpDefinition) -> list[dict[str, str]]:
    """Return each way to give types to the type variables of a record's form."""
    kinds = FORMS[record.name].kinds
    options = {v: [type_ for type_, kind in _TYPES.items() if kind & kinds[v]] for v in kinds}
    if len(options) == 1:
        return [{variable: type_} for variable, types in options.items() for type_ in types]
    (first, firsts), (second, seconds) = options.items()
    return [{first: a, second: b} for a in firsts for b in seconds if _may_pair(record.name, a, b)]


def _suits(text: str, variety: Variety) -> bool:
    return variety is Variety.ANY or not _NEWEST.search(text)


@cache
def _records_and_weights(element: str, variety: Variety) -> tuple[list[OpDefinition], list[int]]:
    """Return the records, weighted towards those that have rare flags or take this type."""
    records = [each for each in elementwise_records() if _suits(each.name, variety)]
    weights = []
    for record in records:
        has_rare_flag = any(re.fullmatch(names, record.name) for names, _ in _FLAGS[:-1])
        is_near = any(is_float(each) == is_float(element) for each in typings(record)[0].values())
        weights.append((1 + is_near) * (6 if has_rare_flag else 2 if "arith" in record.name else 1))
    return records, weights


def draw_op(b: ProgramText) -> DrawnOp:
    """Return any elementwise op, with types that mostly include the program's element type."""
    choose, element = b.choose, b.element
    record = choose.weighted(*_records_and_weights(element, b.variety))
    near = [types for types in typings(record) if element in types.values()]
    types = choose.pick(near if near and not choose.chance(25) else typings(record))
    predicates = FLOAT_PREDICATES if any(map(is_float, types.values())) else INTEGER_PREDICATES
    return DrawnOp(record, types, choose.pick(predicates))


def draw_flags(b: ProgramText, op: DrawnOp) -> str:
    """Return some of the flags that an op takes. Few versions of MLIR read `nneg`."""
    choose = b.choose
    chosen = [choose.pick(options) for options in op.flag_options()]
    chosen = [flag for flag in chosen if _suits(f"{op.record.name} {flag}", b.variety)]
    odds = [8 if flag == "nneg" else 75 if flag in ROUNDING_MODES else 35 for flag in chosen]
    return " ".join(flag for flag, odd in zip(chosen, odds, strict=True) if choose.chance(odd))


def converted(b: ProgramText, value: str, source: str, target: str, lanes: int = 0) -> str:
    """Return `value` as another type, and add the casts that this takes."""
    if source == target:
        return value
    is_wider = _width(target) > _width(source)
    if "index" in (source, target):
        if is_float(source) or is_float(target):
            return converted(b, converted(b, value, source, "i32", lanes), "i32", target, lanes)
        name = "index_cast"
    elif is_float(source):
        name = "fptosi" if not is_float(target) else "extf" if is_wider else "truncf"
    else:
        name = "sitofp" if is_float(target) else "extsi" if is_wider else "trunci"
    return b.define(f"arith.{name} {value} : {widened(source, lanes)} to {widened(target, lanes)}")


def add_op(b: ProgramText, op: DrawnOp, values: Sequence[str], flags: str, lanes: int = 0) -> str:
    """Add an op on values of the program's element type, and return a result as that type."""
    types, results = op.operand_types(), op.result_types()
    operands = [converted(b, v, b.element, t, lanes) for v, t in zip(values, types, strict=True)]
    needs_care = op.record.traits & MAY_TRAP or ".sh" in op.record.name
    if needs_care and not lanes and not b.choose.chance(15):
        operands[-1] = b.constant(types[-1], b.choose.pick((1, 3, 2 if types[-1] != "i1" else 1)))
    names = [b.fresh() for _ in results]
    b.emit(f"{', '.join(names)} = {op.text(operands, flags, lanes)}")
    taken = b.choose.below(len(names))
    return converted(b, names[taken], results[taken], b.element, lanes)
