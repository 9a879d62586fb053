"""What flang's FIR ops do to memory. Their text is read and kept as an opaque op's is.

A record covers only the plain uses of its op. Any other use, such as a volatile one, fails
`verify`, and the reader then takes that op as opaque.
"""

from __future__ import annotations

import re
from typing import Any, Final

from polyir.dialects.effects import allocates, frees, reads_first, writes_second
from polyir.dialects.memref.views import other_base
from polyir.ir.core import Effect, EffectKind, Op, OpDefinition, Value, View
from polyir.ir.symbols import mentioned_symbols
from polyir.ir.syntax import OpPrinter, name_list
from polyir.ir.traits import CONDITIONAL, MAY_TRAP, NO_EFFECTS, OPAQUE_OP, TERMINATOR, VARIED_SYNTAX
from polyir.ir.types import UNKNOWN
from polyir.ir.verify import require

ANY_MEMORY: Final = Value("memory", UNKNOWN)  # Nothing defines it, so it may alias anything.

_SPECIAL: Final = r"\b(?:volatile|asynchronous)\b|![\w$]++(?![.<])"  # An alias may hide either.
_DESCRIPTOR_IN_MEMORY: Final = r"\(!fir\.ref<!fir\.(?:box|class)<"  # It is loaded implicitly.
_UNREAD_REGION: Final = r"\{\s*+(?!\}|[\w.]+:)"  # This is neither empty nor a type's fields.
# A subroutine writes its arguments, and a character function its first. `index` is the result
# of a subroutine with alternate returns.
_NOT_A_PURE_FUNCTION: Final = r"\A(?![\s\S]*proc_attrs\s*<[^>]*\bpure\b)|-> (?:index|!fir\.boxchar)"


def own_text(op: Op) -> str:
    """Return an opaque op's text outside its regions, without strings and comments."""
    text = " ".join([op.source.text[start:end] for start, end in op.own_spans()])
    return re.sub(r'"(?:[^"\\\n]|\\.)*"|//.*', "", text)


def last_type(op: Op) -> str:
    """Return the type that ends an opaque op's custom syntax, without blanks."""
    text = re.split(r"\bloc\(", own_text(op))[0]
    return "".join(text.rpartition("->" if "->" in text else " : ")[2].split())


def opaque(
    name: str, traits: int, operands: int, results: int, unless: str = "", **rest: Any
) -> OpDefinition:
    """Return the record of an op that is kept as text.

    It covers the uses with at least so many operands and results whose text
    does not match `unless`.
    """
    excluded = f"{_SPECIAL}|{unless}" if unless else _SPECIAL

    def verify(op: Op) -> None:
        fits = len(op.operands) >= operands and len(op.results) >= results and not op.successors
        require(op, fits and not re.search(excluded, own_text(op)), "is not in a plain form")

    return OpDefinition(name, traits | OPAQUE_OP | VARIED_SYNTAX, verify=verify, **rest)


def structured(
    name: str, operands: int, results: int, traits: int = 0, **rest: Any
) -> OpDefinition:
    """Return the record of an opaque op that only runs its regions."""
    traits |= MAY_TRAP if "effects" in rest else NO_EFFECTS | MAY_TRAP
    return opaque(name, traits, operands, results, _UNREAD_REGION, **rest)


def reads_anything(op: Op) -> list[Effect]:
    """Return the effect of an op that may read any memory."""
    return [Effect(EffectKind.READ, ANY_MEMORY)]


def _global(op: Op) -> View:
    names = mentioned_symbols(op)
    view = View(None if names else ANY_MEMORY, None, False)
    view.symbol = "::".join(names)
    return view


def _print_shape(printer: OpPrinter, op: Op) -> None:
    types = ", ".join(["index"] * len(op.operands))
    printer.write(f" {name_list(op.operands)} : ({types}) -> {op.results[0].type}")


_VALUES: Final = """
    absent addc cmpc divc dummy_scope extract_value field_index insert_value is_present mulc negc
    no_reassoc shape_shift shift slice string_lit subc undefined zero_bits
"""
_QUERIES: Final = "box_dims box_elesize box_rank boxchar_len"
_VIEWS: Final = "array_coor box_addr coordinate_of embox emboxchar rebox unboxchar"

FIR_SHAPE: Final = opaque("fir.shape", NO_EFFECTS, 1, 1, print=_print_shape)
FIR_ALLOCA: Final = opaque("fir.alloca", 0, 0, 1, effects=allocates)
FIR_STORE: Final = opaque("fir.store", MAY_TRAP, 2, 0, effects=writes_second)
FIR_SAVE_RESULT: Final = opaque("fir.save_result", MAY_TRAP, 2, 0, effects=writes_second)

DEFINITIONS: Final[list[OpDefinition]] = [
    FIR_SHAPE,
    FIR_ALLOCA,
    FIR_STORE,
    FIR_SAVE_RESULT,
    *[opaque(f"fir.{name}", NO_EFFECTS, 0, 1) for name in _VALUES.split()],
    *[
        opaque(f"fir.{name}", NO_EFFECTS | MAY_TRAP, 1, 1, _DESCRIPTOR_IN_MEMORY)
        for name in _QUERIES.split()
    ],
    *[
        opaque(f"fir.{name}", NO_EFFECTS | MAY_TRAP, 1, 1, _DESCRIPTOR_IN_MEMORY, view=other_base)
        for name in _VIEWS.split()
    ],
    opaque("fir.convert", NO_EFFECTS, 1, 1, view=other_base),
    opaque("fir.address_of", NO_EFFECTS, 0, 1, view=_global),
    opaque("fir.load", MAY_TRAP, 1, 1, effects=reads_first),
    opaque("fir.allocmem", 0, 0, 1, effects=allocates),
    opaque("fir.freemem", MAY_TRAP, 1, 0, effects=frees),
    opaque("fir.call", MAY_TRAP, 0, 1, _NOT_A_PURE_FUNCTION, effects=reads_anything),
    opaque("fir.dispatch", MAY_TRAP, 1, 1, _NOT_A_PURE_FUNCTION, effects=reads_anything),
    opaque("fir.result", NO_EFFECTS | TERMINATOR, 0, 0),
    structured("fir.if", 1, 0, CONDITIONAL),
    structured("fir.do_loop", 3, 0),
    structured("fir.iterate_while", 4, 0),
]
