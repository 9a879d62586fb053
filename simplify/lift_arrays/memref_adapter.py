"""lift-arrays for memrefs: a table becomes a private constant `memref.global`."""

from __future__ import annotations

import re
import zlib
from functools import lru_cache

from polyir.dialects.known import REGISTRY
from polyir.dialects.memref.ops import MEMREF_GLOBAL
from polyir.ir import edit
from polyir.ir.attributes import UNIT, Attribute
from polyir.ir.building import create
from polyir.ir.core import (
    AFFINE_SCOPE,
    FREE,
    FUNCTION_LIKE,
    OPAQUE_OP,
    READ,
    SYMBOL_TABLE,
    Application,
    Op,
    OpDefinition,
    Value,
)
from polyir.ir.literals import is_number_type, write_number
from polyir.ir.symbols import Symbols, is_private, symbol_name
from polyir.ir.types import MEMREF, Type, shaped
from polyir.simplify.lift_arrays.constants import apply, constant_global
from polyir.simplify.lift_arrays.local_array import (
    Access,
    Constant,
    DeclinedError,
    LocalArray,
    Locator,
    Lookup,
    Use,
    place,
    place_after,
    predates_arith,
)

_READS = ("affine.load", "memref.load", "affine.vector_load", "vector.load")
_WRITES = ("affine.store", "memref.store", "affine.vector_store", "vector.store")
Views = tuple[Application, ...] | None  # from a view's indices back to the array's, if known


def _record(name: str) -> OpDefinition:
    found = REGISTRY.find(name)
    assert found is not None
    return found


def memref_array(op: Op, symbols: Symbols, made: dict[Op, list[Op]]) -> LocalArray | None:
    """`made` gains each new global, with the ops that name it."""
    type_ = op.results[0].type
    element = type_.element
    if op.operands or type_.shape is None or element is None:
        return None
    if not is_number_type(element.element or element) or element.shape is not None:
        return None
    if element.element is not None and element.element.key[0] != "f":
        return None
    return _MemrefArray(op, type_.shape, element, symbols, made)


class _MemrefArray(LocalArray):
    def __init__(
        self,
        op: Op,
        shape: tuple[int, ...],
        element: Type,
        symbols: Symbols,
        made: dict[Op, list[Op]],
    ) -> None:
        super().__init__(op, shape, element)
        self._symbols, self._made = symbols, made
        self._is_old = not op.name.startswith("memref.")
        names: list[tuple[Value, Views]] = [(self.value, ())]
        for memref, views in names:
            for user in memref.users():
                view = None if user.definition.view is None else user.definition.view(user)
                if view is not None and view.source is memref and user.operands.count(memref) == 1:
                    step = view.subscript
                    known = None if views is None or step is None else (step, *views)
                    names.append((user.results[0], known))
                elif user in self.accesses or user.operands.count(memref) > 1:
                    self.accesses[user] = Access(Use.ESCAPE)
                elif not self._asks_size(user):
                    self.accesses[user] = self._access(user, memref, views)

    def _asks_size(self, op: Op) -> bool:
        """Deeper down, the size of a global is not the affine symbol that an allocation's is."""
        owner = self.allocation.parent_op()
        return op.definition.name == "memref.dim" and owner is not None and owner.has(AFFINE_SCOPE)

    def _access(self, op: Op, memref: Value, views: Views) -> Access:
        name, effects = op.definition.name, op.definition.effects
        effect = next((e for e in effects(op) if e.memref is memref), None) if effects else None
        if effect is None:
            return Access(Use.ESCAPE)
        if name == "memref.dealloc" and effect.kind == FREE:
            return Access(Use.FREE)
        use = Use.READ if effect.kind == READ else Use.WRITE
        if name == "memref.copy":
            return Access(use, None, op.operands[0] if memref is self.value else None)
        if name not in _READS + _WRITES:
            return Access(Use.ESCAPE)
        moved = (op.results or op.operands)[0]
        if views is None or effect.subscript is None or moved.type.key != self.element.key:
            return Access(use)
        return Access(use, _locator(effect.subscript, views), moved)

    def require_support(self, reads: list[Op], escapes: bool) -> None:
        type_, text = self.value.type, self.allocation.source.text
        if "".join(type_.key.split()) != shaped(MEMREF, self.shape, self.element).key:
            raise DeclinedError("it has a layout or a memory space")
        if self.element.key[0] in "su":
            raise DeclinedError(f"there are no constants of type {self.element}")
        if self._is_old and not _mentions(text, "global_memref"):
            raise DeclinedError("this file's MLIR may be too old to have globals")
        if (
            escapes
            and (self._is_old or predates_arith(text))
            and not _mentions(text, "memref.copy")
        ):
            raise DeclinedError("this file's MLIR may be too old to have 'memref.copy'")
        self._member()

    def _member(self) -> Op:
        """The op around the array that stands in a symbol table."""
        op, in_function = self.allocation, False
        while (owner := op.parent_op()) is not None and not owner.has(SYMBOL_TABLE):
            if in_function and owner.has(OPAQUE_OP):
                raise DeclinedError(f"'{owner.name}' may be unable to hold a global")
            op, in_function = owner, in_function or owner.has(FUNCTION_LIKE)
        return op

    def become_constant(self, table: list[Constant], reads: list[Op], last_write: Op) -> Op:
        made = self._get_global(table, last_write, self.value.name)
        edit.replace_all_uses(self.value, made.results[0])
        return made

    def initialise(self, table: list[Constant], after: Op, last_write: Op) -> None:
        made = self._get_global(table, last_write, "%table")
        operands = (made.results[0], self.value)
        place_after(after, made, create(_record("memref.copy"), after, operands, (), {}))

    def _get_global(self, table: list[Constant], last_write: Op, name: str) -> Op:
        declaration = self._copied_global(last_write) or self._global(table)
        symbol = symbol_name(declaration)
        attributes = {"name": Attribute("@" + symbol, symbol)}
        record = _record("memref.get_global")
        made = place(record, self.allocation, (), self.value.type, attributes, name)
        made.name = "get_global_memref" if self._is_old else made.name
        self._made.get(declaration, []).append(made)
        return made

    def _copied_global(self, write: Op) -> Op | None:
        source = self.accesses[write].source if write in self.accesses else None
        if source is None or source.type.key != self.value.type.key:
            return None
        found = constant_global(source, self._symbols)
        is_plain = found is not None and re.fullmatch(r"[A-Za-z_][\w$.]*", symbol_name(found))
        return found if is_plain and "alignment" not in self.allocation.attributes else None

    def _global(self, table: list[Constant]) -> Op:
        """It is named after its contents, so that an equal table finds it."""
        type_, member = self.value.type, self._member()
        assert member.parent is not None
        attributes = {
            "sym_visibility": Attribute('"private"', "private"),
            "constant": UNIT,
            "type": Attribute(type_.key, type_),
            "initial_value": Attribute(_dense(table, self.shape, self.element)),
        }
        attributes |= {k: v for k, v in self.allocation.attributes.items() if k == "alignment"}
        digest = zlib.crc32(" ".join([each.text for each in attributes.values()]).encode())
        symbols, name = self._symbols.table(member.parent), f"__table_{digest:08x}"
        while name in symbols or name in _table_names(member.source.text):
            if name in symbols and _declares(symbols[name], attributes):
                return symbols[name]
            name += "_"
        attributes["sym_name"] = Attribute("@" + name, name)
        made = symbols[name] = create(MEMREF_GLOBAL, member, (), (), attributes)
        made.name = "global_memref" if self._is_old else made.name
        place_after(member, made)
        self._made[made] = []
        return made


def _declares(op: Op, attributes: dict[str, Attribute]) -> bool:
    same = all(
        k in op.attributes and op.attributes[k].text == v.text for k, v in attributes.items()
    )
    return same and op.definition is MEMREF_GLOBAL and is_private(op)


def _locator(subscript: Application, views: tuple[Application, ...]) -> Locator:
    def locate(lookup: Lookup) -> list[int] | None:
        indices = apply(subscript, lookup)
        for view in views:
            if indices is None:
                return None
            given = {Value("", Type(0, "")): index for index in indices}
            given |= {operand: lookup(operand) for operand in view.operands}
            operands = (*list(given)[: len(indices)], *view.operands)
            indices = apply(Application(view.attribute, operands), given.get)
        return indices

    return locate


def _dense(table: list[Constant], shape: tuple[int, ...], element: Type) -> str:
    part = element.element
    items = [
        f"({write_number(each[0], part)}, {write_number(each[1], part)})"
        if part
        else write_number(each, element)
        for each in table
    ]
    for size in reversed(shape) if len(set(items)) > 1 else ():
        items = [f"[{', '.join(items[k : k + size])}]" for k in range(0, len(items), size)]
    return f"dense<{items[0]}>"


@lru_cache(maxsize=2)
def _mentions(text: str, word: str) -> bool:
    return word in text


@lru_cache(maxsize=1)
def _table_names(text: str) -> frozenset[str]:
    """An unknown op may define any name that the file spells."""
    return frozenset(re.findall(r"__table_\w+", text))
