"""The handles by which HeteroCL's and Allo's schedules name ops and loops. They do nothing."""

from __future__ import annotations

from typing import Final

from polyir.dialects.syntax.forms import Form, define
from polyir.ir.core import NO_EFFECTS, VARIED_SYNTAX, OpDefinition
from polyir.ir.evaluation import expression

_FORMS: Final = {
    "create_op_handle": Form("$op_name {}", "H"),
    "create_loop_handle": Form("%H , $loop_name {}", "L"),
}

DEFINITIONS: Final[list[OpDefinition]] = [
    define(f"{dialect}.{name}", form, NO_EFFECTS | VARIED_SYNTAX, evaluate=expression("None"))
    for dialect in ("hcl", "allo")
    for name, form in _FORMS.items()
]
