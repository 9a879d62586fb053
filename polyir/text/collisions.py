"""Renames the values whose names collide once ops have moved, or that MLIR would misread."""

from __future__ import annotations

from polyir.ir.attributes import AffineAttribute
from polyir.ir.core import UNKNOWN_OP, Op, Region, Value
from polyir.ir.nesting import defined_by, is_scope
from polyir.ir.traits import INLINE_MAPS, OPAQUE_OP
from polyir.support.names import NameTable
from polyir.text.lexical import SUBSCRIPT, base_name


def resolve_collisions(scope: Op) -> None:
    """Give each value in an isolated op a name that hides no other.

    A dataflow node counts as part of its function, as MLIR lets it hide no outer name.
    """
    if scope.changed:
        namer = _Namer(scope)
        for region in scope.regions:
            namer.visit(region, False)
        namer.settle_inline_maps()


class _Namer:
    """Walks one scope in the order of the text, and renames a value wherever two collide."""

    def __init__(self, scope: Op) -> None:
        self._scope = scope
        self._visible: dict[str, Value] = {}
        self._moved: set[Value] = set()
        self._names: NameTable | None = None
        self._inline_users: list[Op] = []

    def visit(self, region: Region, moved: bool) -> None:
        """Resolve the collisions in a region. `moved` says that an op around it has moved."""
        defined: list[Value] = []
        for block in region.blocks:
            if region.parent.parent is None:
                self._visible.clear()  # Each chunk of a file has its own names.
            for value in block.arguments:
                self._define(value, moved, defined)
            op = block.first
            while op is not None:
                if is_scope(op):
                    resolve_collisions(op)
                elif op.regions:
                    for inner in op.regions:
                        self.visit(inner, moved or op.displaced)
                for value in op.results:
                    self._define(value, moved or op.displaced, defined)
                if op.changed and not op.generic and _may_be_misread(op):
                    self._inline_users.append(op)
                op = op.next
        for value in defined:
            self._visible.pop(_group_name(value), None)

    def settle_inline_maps(self) -> None:
        """Keep apart the values within each `%A[%i + 1]`, which MLIR tells apart by name alone.

        It takes a second mention of `%r#0` or `%r#1` for `%r`, and gives a value that is mentioned
        twice the role that it had first.
        """
        for op in self._inline_users:
            groups = [base_name(value.name) for value in op.operands]
            for index, value in enumerate(op.operands):
                if "#" in value.name and (op.rewritten or groups.count(groups[index]) > 1):
                    self._ungroup(value)
            if op.has(INLINE_MAPS) and len(set(op.operands)) < len(op.operands):
                op.rewritten = op.rewritten or _has_symbols(op)

    def _ungroup(self, member: Value) -> None:
        """Turn `%r:2` into `%r_0, %r_1`."""
        group = base_name(member.name)
        for value in () if member.op is None else member.op.results:
            if base_name(value.name) == group:
                _rename(value, self._fresh_name(group))

    def _define(self, value: Value, moved: bool, defined: list[Value]) -> None:
        name = _group_name(value)
        if not value.name:
            if not _needs_name(value):
                return
            _rename(value, self._fresh_name("%0" if value.use_count else "%unused"))
        elif not name:
            return
        elif name in self._visible:
            rival = self._visible[name]
            spare_rival = _is_pinned(rival) or moved or rival not in self._moved
            loser = value if spare_rival and not _is_pinned(value) else rival
            self._rename_group(loser, self._fresh_name(name))
            self._visible[_group_name(rival)] = rival
        self._visible[_group_name(value)] = value
        defined.append(value)
        if moved:
            self._moved.add(value)

    def _rename_group(self, first: Value, name: str) -> None:
        if "#" not in first.name:
            _rename(first, name)
            return
        old = base_name(first.name)
        members = [first]
        if first.op is not None:
            for value in first.op.results[first.op.results.index(first) + 1 :]:
                if _group_name(value) or not value.name:
                    break
                members.append(value)
        for value in members:
            _rename(value, name + value.name[len(old) :])

    def _fresh_name(self, like: str) -> str:
        if self._names is None:
            self._names = NameTable()
            for op in self._scope.walk():
                for value in defined_by(op) if op.regions else op.results:
                    self._names.taken.add(base_name(value.name))
        return self._names.numbered("%" if like[1:].isdigit() else like + "_", 0)


def _may_be_misread(op: Op) -> bool:
    """That takes an inline map with a member of a group, or with one value twice."""
    if not op.has(INLINE_MAPS | OPAQUE_OP):
        return False
    is_plain = len(op.operands) < 2 or len(set(op.operands)) == len(op.operands)
    for value in op.operands:
        is_plain = is_plain and "#" not in value.name
    return not is_plain and _may_have_inline_maps(op)


def _may_have_inline_maps(op: Op) -> bool:
    """An opaque op may, if it has several values in one pair of brackets."""
    if not op.has(OPAQUE_OP):
        return op.has(INLINE_MAPS)
    subscripts = [s for span in op.own_spans() for s in SUBSCRIPT.findall(op.source.text, *span)]
    return any(each.count("%") > 1 for each in subscripts)


def _has_symbols(op: Op) -> bool:
    maps = [each for each in op.attributes.values() if isinstance(each, AffineAttribute)]
    return any(len(each.names) > each.dim_count for each in maps)


def _rename(value: Value, name: str) -> None:
    value.name = name
    owner = value.op or value.parent_op()
    assert owner is not None
    owner.mark_changed()
    for op in value.used_by:
        if not op.changed and not op.erased and op.uses(value):
            op.mark_changed()


def _group_name(value: Value) -> str:
    """Return `%x` for `%x` and `%x#0`, and nothing for the later members of a group."""
    if "#" not in value.name:
        return value.name
    return value.name[:-2] if value.name.endswith("#0") else ""


def _needs_name(value: Value) -> bool:
    """An op names all of its results, or none."""
    return value.op is not None and any(each.name or each.use_count for each in value.op.results)


def _is_pinned(value: Value) -> bool:
    """An opaque op's header may spell its arguments in ways that we cannot follow."""
    return value.block is not None and value.block.parent.parent.definition is UNKNOWN_OP
