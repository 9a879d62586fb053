"""Which array a memref is a view of, and whether two arrays may be the same memory."""

from __future__ import annotations

from enum import Enum
from typing import Final

from polyir.analysis.values.facts import given_by, is_guard
from polyir.dialects.func.ops import is_noalias
from polyir.ir.attributes import identity_map
from polyir.ir.core import (
    OTHER_PROCESSES,
    Application,
    EffectKind,
    MapResult,
    Op,
    Value,
    View,
    ViewGeometry,
)
from polyir.ir.nesting import as_parameter
from polyir.ir.symbols import Symbols, callee_name, is_defined_function
from polyir.ir.traits import ALIASED_RESULTS, CALL, CONDITIONAL, STORE, TERMINATOR
from polyir.ir.types import FLOAT, INTEGER, MEMREF, VECTOR

_MAX_VIEWS: Final = 64
_MAX_CALL_DEPTH: Final = 32
_MAX_CHOICES: Final = 16


class RootKind(Enum):
    """Where an array comes from."""

    LOCAL = "local"
    PARAMETER = "parameter"
    GLOBAL = "global"
    ANYTHING = "anything"


class Root:
    """An array as a whole. One object stands for each, so identity means "the same array"."""

    __slots__ = ("function", "index", "kind", "name", "value")

    def __init__(self, kind: RootKind, name: str) -> None:
        self.kind = kind
        self.name = name
        self.function: Op | None = None  # A parameter belongs to this function.
        self.index = 0
        self.value: Value | None = None  # Parameters and globals have none.


def view_of(memref: Value) -> View | None:
    """Return what `memref` is a view of, if anything. A forwarded argument views its operand."""
    op = memref.op
    if op is not None:
        return None if op.definition.view is None else op.definition.view(op)
    owner = memref.parent_op()
    if owner is not None and owner.definition.forwarded is not None:
        for argument, operand in owner.definition.forwarded(owner):
            if argument is memref:
                same = Application(identity_map(len(memref.type.shape or ())), ())
                return View(operand, same, True)
    return None


def geometry_of(memref: Value) -> ViewGeometry | None:
    """Return the sizes and the place of a view in its source, if its op tells them."""
    view = view_of(memref)
    return None if view is None or not view.geometry or not memref.op else view.geometry(memref.op)


def before_cast(memref: Value) -> Value | None:
    """Return the nearest ranked memref of which `memref` is a cast or a forwarded copy."""
    for _ in range(_MAX_VIEWS):
        view = view_of(memref)
        if view is None or view.source is None or not (view.is_cast or memref.op is None):
            return None
        memref = view.source
        if memref.type.shape is not None:
            return memref
    return None


class Aliasing:
    """Answers which arrays overlap. `noalias` promises that outside callers pass separate ones."""

    def __init__(self, symbols: Symbols, noalias: bool) -> None:
        self.symbols = symbols
        self.noalias = noalias
        self._roots: dict[Value, Root] = {}
        self._globals: dict[str, Root] = {}
        self._separate: dict[tuple[Root, Root], bool] = {}
        self._call_depth = 0

    def root_of(self, memref: Value) -> Root:
        """Return the array that `memref` is, or is a view of."""
        current, known = memref, self._roots.get(memref)
        if known is not None:
            return known
        for _ in range(_MAX_VIEWS):
            view = None if current in self._roots else view_of(current)
            if view is None:
                break
            if view.source is None:
                return self._globals.setdefault(
                    view.symbol, Root(RootKind.GLOBAL, "@" + view.symbol)
                )
            current = view.source
        if current.op is not None and current.op.has(ALIASED_RESULTS):
            current = current.op.results[0]
        if current not in self._roots:
            self._roots[current] = _new_root(current)
        return self._roots[current]

    def are_separate(self, first: Root, second: Root) -> bool:
        """Return whether two arrays are proved to share no memory."""
        if first.value is OTHER_PROCESSES or second.value is OTHER_PROCESSES:
            return _is_unshared(first) or _is_unshared(second)
        if first.kind != RootKind.ANYTHING and second.kind != RootKind.ANYTHING:
            return self._known_are_separate(first, second)
        others = self._choices(second)
        return all(self._known_are_separate(a, b) for a in self._choices(first) for b in others)

    def _choices(self, root: Root) -> list[Root]:
        """Return the arrays among which guards pick `root`; itself, if they are not all known."""
        roots, found = [root], list[Root]()
        for each in roots:  # The list grows as we go.
            value = each.value
            guard = None if value is None or value.op is None or value.op.erased else value.op
            if each.kind != RootKind.ANYTHING:
                found.append(each)
            elif value is None or guard is None or not is_guard(guard) or len(roots) > _MAX_CHOICES:
                return [root]
            else:
                position = guard.results.index(value)
                sides = [self.root_of(given_by(guard, side)[position]) for side in (0, 1)]
                roots += [side for side in sides if side not in roots]
        return found or [root]

    def _known_are_separate(self, first: Root, second: Root) -> bool:
        if first is second or first.kind == RootKind.ANYTHING or second.kind == RootKind.ANYTHING:
            return False
        if (
            first.kind == RootKind.LOCAL
            or second.kind == RootKind.LOCAL
            or first.kind == second.kind == RootKind.GLOBAL
        ):
            return True
        if _is_marked(first) or _is_marked(second):
            return True
        if first.kind != second.kind or self._call_depth >= _MAX_CALL_DEPTH:
            return False
        key = (first, second)
        if key not in self._separate:
            self._separate[key] = False  # A recursive call will find this.
            self._call_depth += 1
            self._separate[key] = self._callers_separate(first, second)
            self._call_depth -= 1
        return self._separate[key]

    def _callers_separate(self, first: Root, second: Root) -> bool:
        function = first.function
        if function is None or not (self.noalias or self.symbols.is_internal(function)):
            return False
        calls = self.symbols.callers(function)
        if calls is None or not (calls or self.noalias):
            return False
        for call in calls:
            one, other = call.operands[first.index], call.operands[second.index]
            if not self.are_separate(self.root_of(one), self.root_of(other)):
                return False
        return True


def is_allocated(memref: Value) -> bool:
    """Return whether the op that defines `memref` allocates it."""
    effects = None if memref.op is None else memref.op.effects()
    return any(e.kind is EffectKind.ALLOCATE and e.memref is memref for e in effects or ())


def may_be_captured(memref: Value, symbols: Symbols) -> bool:
    """Return whether `memref`, or a view of it, may be stored, yielded or turned into an address.

    Callees are followed. An op that polyir does not know captures only through its results.
    """
    names, seen = [memref], {memref}
    for name in names:  # The list grows as we go.
        for user in name.users():
            others = _other_names(name, user, symbols)
            if others is None:
                return True
            names += [each for each in others if each not in seen]
            seen.update(others)
    return False


def _other_names(memref: Value, user: Op, symbols: Symbols) -> list[Value] | None:
    """Return the values through which `user` passes on `memref`; None if it may keep it."""
    if user.definition.view is not None:
        return list(user.results)
    callee = symbols.find(callee_name(user), user) if user.has(CALL) else None
    if callee is not None and is_defined_function(callee):
        return [callee.entry().arguments[k] for k, v in enumerate(user.operands) if v is memref]
    meaning, effects = user.integer(), user.effects()
    if meaning is not None and meaning[0] is MapResult.AXIS:
        return []
    if effects is not None:
        return None if user.has(STORE) and effects[0].value is memref else []
    gives_numbers = all(each.type.kind & (INTEGER | FLOAT | VECTOR) for each in user.results)
    return [] if gives_numbers and not user.has(TERMINATOR) and not user.successors else None


def _new_root(memref: Value) -> Root:
    if (parameter := as_parameter(memref)) is not None:
        root = Root(RootKind.PARAMETER, memref.name)
        root.function, root.index = parameter
        return root
    root = Root(RootKind.LOCAL if is_allocated(memref) else RootKind.ANYTHING, memref.name)
    root.value = memref
    return root


def _is_unshared(root: Root) -> bool:
    """Return whether a local array is used only by ops that access it, and so by one process."""
    memref = root.value
    if root.kind != RootKind.LOCAL or memref is None or memref.type.kind != MEMREF:
        return False
    process = _process_of(memref.op)
    for user in memref.users():
        effects = user.effects()
        if effects is None or (user.has(STORE) and effects[0].value is memref):
            return False
        if _process_of(user) is not process:
            return False
    return True


def _process_of(op: Op | None) -> Op | None:
    """Return the nearest op around `op` that is no loop or guard, such as a dataflow task."""
    owner = None if op is None else op.parent_op()
    while owner is not None and (owner.definition.loop is not None or owner.has(CONDITIONAL)):
        owner = owner.parent_op()
    return owner


def _is_marked(root: Root) -> bool:
    return root.function is not None and is_noalias(root.function, root.index)
