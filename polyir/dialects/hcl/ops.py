"""The records of the ops that compute and print, in both dialects."""

from __future__ import annotations

from typing import Final

from polyir.dialects.hcl import bits, fixed_point, logic, printing, structs
from polyir.ir.core import OpDefinition

DEFINITIONS: Final[list[OpDefinition]] = [
    *bits.DEFINITIONS,
    *fixed_point.DEFINITIONS,
    *logic.DEFINITIONS,
    *printing.DEFINITIONS,
    *structs.DEFINITIONS,
]
