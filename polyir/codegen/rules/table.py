"""The rule for each op that can be emitted, by the op's name."""

from __future__ import annotations

from polyir.codegen import functions
from polyir.codegen.rules import (
    arithmetic,
    control,
    hcl,
    linalg,
    llvm,
    memory,
    streams,
    vectors,
    views,
)
from polyir.codegen.writer import Rule

RULES: dict[str, Rule] = {
    **arithmetic.RULES,
    **control.RULES,
    **functions.RULES,
    **hcl.RULES,
    **linalg.RULES,
    **llvm.RULES,  # Its rule for a call knows the math library, and leaves the rest to the above.
    **memory.RULES,
    **streams.RULES,
    **vectors.RULES,
    **views.RULES,
}
