"""The quirks of single dialects that structural comparison has to know."""

from __future__ import annotations

from polyir.dialects.fir import FIR_SHAPE, own_text
from polyir.ir.core import Op


def is_told_by_operands(op: Op) -> bool:
    """Return whether an opaque op's text says nothing that its name and operands do not.

    Passes make `fir.shape` ops, which must compare equal to those that were read from text.
    """
    return op.definition is FIR_SHAPE and not op.generic and "{" not in own_text(op)
