"""The rule for each op that can be emitted, by the op's name."""

from __future__ import annotations

from polyir.codegen import functions
from polyir.codegen.rules import arithmetic, control, hcl, linalg, memory, streams, vectors, views
from polyir.codegen.writer import Rule

RULES: dict[str, Rule] = {
    **arithmetic.RULES,
    **control.RULES,
    **functions.RULES,
    **hcl.RULES,
    **linalg.RULES,
    **memory.RULES,
    **streams.RULES,
    **vectors.RULES,
    **views.RULES,
}
