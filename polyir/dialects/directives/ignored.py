"""Warnings for the attributes that look like directives, but that give no pragma where they are."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from polyir.dialects.directives.loops import (
    AttributeRole,
    FunctionDirectives,
    attributes_in_role,
    setting_key,
    settings_of,
    warn_unhonoured,
)
from polyir.dialects.directives.partitions import PARTITION
from polyir.dialects.directives.signatures import SIGNATURE
from polyir.dialects.directives.storage import INTERFACE, STORAGE, interface_options
from polyir.dialects.func.ops import argument_attributes, signature_of
from polyir.dialects.hcl.handles import directive_kind
from polyir.ir.core import Op
from polyir.ir.nesting import is_loop
from polyir.ir.traits import FUNCTION_LIKE, ISOLATED
from polyir.ir.types import MEMREF

# These are keys, as `setting_key` gives them.
_INTERVALS: Final = {"pipelineii", "targetii", "targetinterval"}
_SHARED: Final = _INTERVALS | {"pipeline", "nopipeline", "dataflow"}
_ON_LOOPS: Final = _SHARED | {"unroll", "flatten", "noflatten", "rewind", "loopdirective"}
_ON_FUNCTIONS: Final = _SHARED | {"inline", "noinline", "islegal", "funcdirective"}
_FROM_C: Final = {"signature", "structs", "externc"}
_WITHOUT_PRAGMA: Final = {
    "aggregate", "allocation", "arraypartition", "arrayreshape", "bindop", "bindstorage", "bundle",
    "dependence", "interface", "loopflatten", "loopmerge", "looptripcount", "partition",
    "pipelinestyle", "stable", "storage", "stream", "unrollfactor",
}  # fmt: skip
_DIRECTIVES: Final = _ON_LOOPS | _ON_FUNCTIONS | _WITHOUT_PRAGMA
_PREFIXES: Final = ("hls.", "hlscpp.", "hcl.", "allo.")
# These describe the program, and ask for nothing.
_NOTES: Final = {"from", "to", "buffer", "name", "spatial", "unsigned", "top", "topfunc"} | {
    setting_key(word)
    for role in AttributeRole
    if role not in (AttributeRole.REQUEST, AttributeRole.UNROLL_REQUEST)
    for word in role.value
} - {"dependence"}


def warn_of_ignored(function: Op, directives: FunctionDirectives, is_top: bool) -> None:
    """Warn of each directive in a function that is misplaced, malformed or unknown."""
    directives.warn_of_strays()
    for op in function.walk():
        if directive_kind(op) == "partition" and not any(
            operand.type.kind == MEMREF for operand in op.operands
        ):
            warn_unhonoured(op, f"this {op.name} is ignored: it names no memref")
        if op.attributes:
            _check_attributes(op, directives)
    module = function.parent_op()
    while module is not None:
        _warn_of(module, filter(_is_directive, module.extra_attributes()))
        module = module.parent_op()
    signature = signature_of(function)
    for side, types in (("arg", signature.inputs), ("res", signature.outputs)):
        for index, type_ in enumerate(types):
            given = argument_attributes(function, index, side)
            names, is_port = [*given], is_top and interface_options(given.get(INTERFACE))
            if side == "arg" and type_.kind == MEMREF and function.body() is not None:
                names = [name for name in names if name not in (PARTITION, STORAGE)]
            if side == "arg" and (is_port or SIGNATURE in function.attributes):
                names = [name for name in names if name != INTERFACE]
            place = f" of {'argument' if side == 'arg' else 'result'} {index}"
            _warn_of(function, filter(_is_directive, names), place)


def warn_of_ignored_on_global(declaration: Op) -> None:
    """Warn of each directive on a global, other than its partition."""
    names = filter(_is_directive, declaration.extra_attributes())
    _warn_of(declaration, [name for name in names if name != PARTITION])


def _is_directive(name: str) -> bool:
    key = setting_key(name)
    return key in _DIRECTIVES or (name.startswith(_PREFIXES) and key not in _NOTES)


def _warn_of(op: Op, names: Iterable[str], place: str = "") -> None:
    for name in names:
        warn_unhonoured(op, f"'{name}'{place} is ignored: polyir has no pragma for it here")


def _check_attributes(op: Op, directives: FunctionDirectives) -> None:
    names, honoured = [*filter(_is_directive, op.extra_attributes())], set[str]()
    if is_loop(op):
        unknown = attributes_in_role(op, AttributeRole.UNKNOWN)
        names += [name for name in unknown if name not in names and setting_key(name) not in _NOTES]
        honoured = _ON_LOOPS
    elif op.has(FUNCTION_LIKE | ISOLATED):
        honoured = _ON_FUNCTIONS if op.body() is not None else honoured
        honoured = honoured | _FROM_C | {"interface"} if SIGNATURE in op.attributes else honoured
    elif directive_kind(op) == "pipeline":
        honoured = {"rewind"}
    elif any(result.type.kind == MEMREF for result in op.results):
        names = [name for name in names if name not in (PARTITION, STORAGE)]
        depth = op.attributes.get("depth")  # ScaleHLS's buffers have this many copies.
        names += ["depth"] if depth is not None and depth.value != 1 else []
    _warn_of(op, [name for name in names if setting_key(name) not in honoured])
    if honoured and op.regions:
        _check_settings(op, directives, honoured)


def _check_settings(op: Op, directives: FunctionDirectives, honoured: set[str]) -> None:
    last = {setting_key(name): name for name in op.extra_attributes()}
    own = set(last)
    for name, attribute in op.extra_attributes().items():
        winner = last[setting_key(name)]
        if attribute != op.attributes[winner] and _is_directive(name):
            warn_unhonoured(op, f"'{name}' is ignored: '{winner}' overrules it")
    for key, value in settings_of(op).items():
        is_number = isinstance(value, int) and value >= (key == "pipelineii")
        if key in _INTERVALS or (key == "unroll" and value is not None):
            if not is_number:
                warn_unhonoured(op, f"the value of '{key}' is ignored: it is no positive integer")
        elif value and key not in own | honoured | _NOTES:
            _warn_of(op, [key])
    asked = directives.of(op)
    if asked.rewind and asked.interval is None and is_loop(op):
        warn_unhonoured(op, "'rewind' is ignored: this loop is not pipelined")
