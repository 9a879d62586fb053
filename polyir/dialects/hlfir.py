"""What flang's HLFIR ops do to memory, in the manner of `polyir.dialects.fir`.

An expression counts as an array that its op allocates and `hlfir.destroy` frees, so that no
read moves past its end. WHERE, FORALL and their assignments have no records, because flang
reorders their regions: nothing moves into, out of or across them.
"""

from __future__ import annotations

import re
from typing import Final

from polyir.dialects.effects import allocates, frees, reads_first, writes_second
from polyir.dialects.fir import last_type, opaque, own_text, reads_anything, structured
from polyir.dialects.memref.views import other_base
from polyir.ir.core import Effect, EffectKind, Op, OpDefinition
from polyir.ir.traits import ALIASED_RESULTS, MAY_TRAP, NO_EFFECTS, TERMINATOR
from polyir.ir.types import OPAQUE

_DERIVED: Final = r"!fir\.(?:type|class)<|\bnone\b"
_TRANSFORMATIONS: Final = """
    all any char_extremum char_trim cmpchar concat count cshift dot_product eoshift index matmul
    matmul_transpose maxloc maxval minloc minval product reshape set_length sum
"""


def _reads(op: Op) -> list[Effect]:
    """A copy of a derived type also reads its allocatable components."""
    if re.search(_DERIVED, own_text(op)):
        return reads_anything(op)
    return [Effect(EffectKind.READ, value) for value in op.operands if value.type.kind == OPAQUE]


def _fills(op: Op) -> list[Effect]:
    return [*allocates(op), Effect(EffectKind.WRITE, op.results[0])]


def _transforms(op: Op) -> list[Effect]:
    return _reads(op) + (_fills(op) if last_type(op).startswith("!hlfir.expr<") else [])


def _associates(op: Op) -> list[Effect]:
    return _reads(op) + _fills(op)


def _assigns(op: Op) -> list[Effect]:
    return reads_first(op) + writes_second(op)


HLFIR_ELEMENTAL: Final = structured("hlfir.elemental", 1, 1, effects=_fills)
HLFIR_YIELD_ELEMENT: Final = opaque("hlfir.yield_element", NO_EFFECTS | TERMINATOR, 1, 0)
HLFIR_APPLY: Final = opaque("hlfir.apply", MAY_TRAP, 1, 1, effects=reads_first)
HLFIR_DESTROY: Final = opaque("hlfir.destroy", 0, 1, 0, r"\bfinalize\b", effects=frees)
HLFIR_SHAPE_OF: Final = opaque("hlfir.shape_of", NO_EFFECTS, 1, 1)
HLFIR_TRANSPOSE: Final = opaque("hlfir.transpose", MAY_TRAP, 1, 1, effects=_transforms)
# With `move`, the expression lives in the variable's memory.
HLFIR_AS_EXPR: Final = opaque("hlfir.as_expr", MAY_TRAP, 1, 1, effects=_reads, view=other_base)

DEFINITIONS: Final[list[OpDefinition]] = [
    HLFIR_ELEMENTAL,
    HLFIR_YIELD_ELEMENT,
    HLFIR_APPLY,
    HLFIR_DESTROY,
    HLFIR_SHAPE_OF,
    HLFIR_TRANSPOSE,
    HLFIR_AS_EXPR,
    *[
        opaque(f"hlfir.{name}", MAY_TRAP, 1, 1, effects=_transforms)
        for name in _TRANSFORMATIONS.split()
    ],
    *[
        opaque(f"hlfir.{name}", NO_EFFECTS | MAY_TRAP, 1, 1, view=other_base)
        for name in ("declare", "designate", "no_reassoc", "parent_comp")
    ],
    opaque("hlfir.get_extent", NO_EFFECTS, 1, 1),
    opaque("hlfir.associate", MAY_TRAP | ALIASED_RESULTS, 1, 3, effects=_associates),
    opaque("hlfir.end_associate", 0, 2, 0, effects=frees),
    # Reallocation frees memory that no operand names, and a derived type may run user code.
    opaque("hlfir.assign", MAY_TRAP, 2, 0, rf"\brealloc\b|{_DERIVED}", effects=_assigns),
]
