"""lift-arrays for memrefs: a table becomes a private constant `memref.global`."""

from __future__ import annotations

import re
import zlib
from functools import lru_cache

from polyir.dialects.memref import build as memref
from polyir.dialects.memref.ops import MEMREF_COPY, MEMREF_GLOBAL
from polyir.ir.attributes import Attribute
from polyir.ir.core import Effect, EffectKind, MapResult, Op, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.literals import dense_text, is_number_type, write_number
from polyir.ir.symbols import symbol_name
from polyir.ir.traits import AFFINE_SCOPE, FUNCTION_LIKE, LOAD, OPAQUE_OP, STORE, SYMBOL_TABLE
from polyir.ir.types import MEMREF, Type, shaped
from polyir.simplify.constant_adapter import Constant, constant_global
from polyir.simplify.context import PassContext
from polyir.simplify.lift_arrays.local_array import DeclinedError, LocalArray, Use
from polyir.support.names import NameTable


def memref_array(op: Op, context: PassContext, made: dict[Op, list[Value]]) -> LocalArray | None:
    """Return the array that `op` allocates, if it is a static memref of numbers.

    `made` gains each new global, with the values that name it.
    """
    shape, element = op.results[0].type.shape, op.results[0].type.element
    if op.operands or shape is None or element is None:
        return None
    if not is_number_type(element.element or element) or element.shape is not None:
        return None
    if element.element is not None and element.element.key[0] != "f":
        return None
    return _MemrefArray(op, shape, element, context, made)


class _MemrefArray(LocalArray):
    def __init__(
        self,
        op: Op,
        shape: tuple[int, ...],
        element: Type,
        context: PassContext,
        made: dict[Op, list[Value]],
    ) -> None:
        super().__init__(op, shape, element, context)
        self._symbols, self._made = context.symbols, made
        names = [self.value]
        for name in names:
            for user in name.users():
                view = None if user.definition.view is None else user.definition.view(user)
                if view is not None and view.source is name and user.operands.count(name) == 1:
                    names.append(user.results[0])
                elif user in self.uses or user.operands.count(name) > 1:
                    self.uses[user] = Use.ESCAPE
                elif not self._asks_size(user):
                    self._add_use(user, name)

    def _asks_size(self, op: Op) -> bool:
        """Deeper down, the size of a global is not the affine symbol that an allocation's is."""
        owner, meaning = self.allocation.parent_op(), op.integer()
        is_size = meaning is not None and meaning[0] is MapResult.AXIS
        return is_size and owner is not None and owner.has(AFFINE_SCOPE)

    def _add_use(self, op: Op, name: Value) -> None:
        effect = next((each for each in op.effects() or () if each.memref is name), None)
        if effect is not None and effect.kind is EffectKind.FREE and not op.has(OPAQUE_OP):
            self.uses[op] = Use.FREE
        elif effect is None or not (op.has(LOAD | STORE) or op.definition is MEMREF_COPY):
            self.uses[op] = Use.ESCAPE
        elif op.has(LOAD | STORE):
            is_scalar = effect.value is not None and effect.value.type == self.element
            self.add_access(op, effect if is_scalar else Effect(effect.kind, name))
        else:
            self.add_access(op, effect if name is self.value else Effect(effect.kind, name))

    def require_support(self, reads: list[Op], escapes: bool) -> None:
        version = self.allocation.source.version
        if self.value.type != shaped(MEMREF, self.shape, self.element):
            raise DeclinedError("it has a layout or a memory space")
        if self.element.key[0] in "su":
            raise DeclinedError(f"there are no constants of type {self.element}")
        if not version.has_globals():
            raise DeclinedError("this file's MLIR may be too old to have globals")
        if escapes and not version.has_copy():
            raise DeclinedError("this file's MLIR may be too old to have 'memref.copy'")
        self._member()

    def _member(self) -> Op:
        """Return the op around the array that stands in a symbol table."""
        op, in_function = self.allocation, False
        while (owner := op.parent_op()) is not None and not owner.has(SYMBOL_TABLE):
            if in_function and owner.has(OPAQUE_OP):
                raise DeclinedError(f"'{owner.name}' may be unable to hold a global")
            op, in_function = owner, in_function or owner.has(FUNCTION_LIKE)
        return op

    def become_constant(self, table: list[Constant], reads: list[Op], last_write: Op) -> Value:
        builder = OpBuilder.before(self.rewriter, self.allocation)
        whole = self._get_global(builder, table, last_write, self.value.name)
        self.rewriter.replace_all_uses(self.value, whole)
        return whole

    def initialise(self, table: list[Constant], last_write: Op) -> None:
        builder = OpBuilder.after(self.rewriter, last_write)
        memref.copy(builder, self._get_global(builder, table, last_write, "%table"), self.value)

    def _get_global(
        self, builder: OpBuilder, table: list[Constant], last_write: Op, name: str
    ) -> Value:
        declaration = self._copied_global(last_write) or self._global(table)
        value = memref.get_global(builder, symbol_name(declaration), self.value.type, name)
        self._made.get(declaration, []).append(value)
        return value

    def _copied_global(self, write: Op) -> Op | None:
        source = self.stored_by(write)
        if (
            source is None
            or source.type != self.value.type
            or "alignment" in self.allocation.attributes
        ):
            return None
        return constant_global(source, self._symbols)

    def _global(self, table: list[Constant]) -> Op:
        """Return a global that is named after its contents, so that an equal table finds it."""
        member, part = self._member(), self.element.element
        assert member.parent is not None
        items = [
            f"({write_number(each[0], part)}, {write_number(each[1], part)})"
            if part
            else write_number(each, self.element)
            for each in table
        ]
        attributes = memref.table_attributes(
            self.value.type, Attribute(dense_text(items, self.shape))
        )
        attributes |= {k: v for k, v in self.allocation.attributes.items() if k == "alignment"}
        digest = zlib.crc32(" ".join([each.text for each in attributes.values()]).encode())
        symbols, stem = self._symbols.table(member.parent), f"__table_{digest:08x}"
        twin = symbols.get(stem)
        if twin is not None and twin.definition is MEMREF_GLOBAL:
            if attributes.items() <= twin.attributes.items():
                return twin
        taken = NameTable(symbols if twin else (), _table_names(member.source.text))
        made = memref.global_(
            OpBuilder.after(self.rewriter, member), taken.padded(stem, "_"), attributes
        )
        self._made[made] = []
        return made


@lru_cache(maxsize=1)
def _table_names(text: str) -> NameTable:
    """An opaque op may define any name that the file spells."""
    return NameTable(re.findall(r"__table_\w+", text))
