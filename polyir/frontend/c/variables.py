"""Declares variables: locals, parameters, globals and tables, with what they start as."""

from __future__ import annotations

import codecs
import math
from collections.abc import Iterator
from typing import Any

from polyir.dialects.directives.c_types import CKind, CType
from polyir.dialects.directives.loops import warn_at
from polyir.dialects.directives.signatures import members_of
from polyir.dialects.memref import build as memref
from polyir.dialects.streams.build import depth_attribute
from polyir.frontend.bit_fields import reinterpreted
from polyir.frontend.c.building.arithmetic import known, scalar_type
from polyir.frontend.c.building.memory import Operand, laid_out
from polyir.frontend.c.building.places import (
    Address,
    Cells,
    Place,
    Storage,
    leaves_of,
    refuse_choice,
)
from polyir.frontend.c.lowering import Binding, CLowering, Unchanging
from polyir.frontend.c.pragmas import direct_variable
from polyir.frontend.c.reading.clang import Node
from polyir.frontend.c.reading.declared import refers_to_bits
from polyir.frontend.c.reading.unit import body_of, children, end_of, initialiser_of
from polyir.frontend.errors import TranslationError
from polyir.frontend.functions import sign_marks
from polyir.frontend.streams import StreamType
from polyir.frontend.types import ArrayType, Kind, int64
from polyir.frontend.values import TypedValue
from polyir.ir.attributes import Attribute
from polyir.ir.literals import dense_text, signed, write_number
from polyir.ir.symbols import is_private
from polyir.ir.types import DYNAMIC
from polyir.transform.editor import is_pure

Way = tuple[int | str, ...]  # These subscripts and members lead to a part of an object.
Entry = tuple[Way, CType, Operand]
WRAPPERS = ("ParenExpr", "ExprWithCleanups", "ConstantExpr", "CXXBindTemporaryExpr")
_MAX_TABLE = 1 << 24
_MOST_STORES = 64  # A larger array of constants is copied from a table.


def unwrapped(node: Node, *casts: str) -> Node:
    """Return an expression without the nodes around it that do nothing, or are such `casts`."""
    while node["kind"] in WRAPPERS or node.get("castKind") in ("NoOp", *casts):
        node = children(node)[0]
    return node


def is_null(node: Node) -> bool:
    """Return whether an expression is a null pointer."""
    return unwrapped(node, "BitCast").get("castKind") == "NullToPointer"


def bytes_of(literal: Node) -> bytes:
    """Return the characters of a string literal, without the zero that ends it."""
    if not literal["value"].startswith('"'):
        raise TranslationError("polyir holds strings of plain characters only")
    return codecs.escape_decode(literal["value"][1:-1])[0]


def _is_const(type_: CType) -> bool:
    return "const" in type_.axes()[1].qualifiers


def _leaves_unset(node: Node) -> bool:
    """Return whether an initialiser is only a constructor that does nothing."""
    is_default = node["kind"] == "CXXConstructExpr" and not children(node)
    return is_default and not node.get("list") and not node.get("zeroing")


class CVariables(CLowering):
    """The part of a translation that binds the names of variables."""

    def binding(self, id_: str) -> Unchanging | Place:
        """Return what a variable or an enumerator is. A global is made at its first use."""
        if id_ in self.scope.bindings:
            return self.scope.bindings[id_]
        node = self.unit.definition(id_)
        if node is None:
            raise TranslationError("polyir cannot use this name here; declare it in an outer block")
        if node["kind"] == "EnumConstantDecl":
            return Unchanging(self.out.convert(node["number"], int64))
        if not node["kind"].startswith("Var"):
            raise TranslationError("polyir cannot hold a pointer to a function")
        if self.unit.is_library(node) and "init" not in node:
            raise TranslationError(f"polyir cannot hold the library's '{node['name']}'")
        is_local = any(node is each for each, _ in self.scope.survey.variables)
        if not is_local:
            if any(scope.function is node for scope in self.scopes):
                raise TranslationError(f"'{node['name']}' is defined by itself")
            self.enter(node)
        found = self.at(node, self._global)
        if not is_local:
            self.scopes.pop()
        if isinstance(found, Address) or known(found.value) is not None:
            self.scope.bindings[id_] = found
        direct_variable(self, node["id"], found if isinstance(found, Address) else None, [])
        return found

    def _global(self, node: Node) -> Binding:
        type_, start, name = self.type_of(node), initialiser_of(node), node["name"]
        if any(each.kind is CKind.STREAM for each in type_.parts()):
            raise TranslationError(
                f"polyir cannot hold a stream that outlasts a call, as '{name}' does"
            )
        if start is not None and not self._is_alike_in_each_call(start):
            raise TranslationError(f"the static variable '{name}' must start as a constant")
        is_external = node.get("storageClass") == "extern" and start is None
        is_hidden = _is_const(type_) or node.get("storageClass") == "static"
        found: Binding
        with self.out.block() as block:
            if start is not None and _is_const(type_) and type_.kind is CKind.NUMBER:
                found = Unchanging(self.number(start))
            else:
                found = self.table(node, type_, None if is_external else start or {}, is_hidden)
        is_unknown = isinstance(found, Unchanging) and known(found.value) is None
        if is_unknown or not all(is_pure(op) for op in block.ops()):
            raise TranslationError(f"polyir cannot work out what '{name}' starts as")
        self.out.splice(block)
        return found

    def _is_alike_in_each_call(self, node: Node) -> bool:
        """Where a function is inlined, its parameters may look like constants too."""
        if node["kind"] == "DeclRefExpr" and node.get("nonOdrUseReason") is None:
            named = node["referencedDecl"]["id"]
            for local in [v for v, _ in self.scope.survey.variables if v["id"] == named]:
                if "storageClass" not in local:
                    start = initialiser_of(local) if local["kind"] == "VarDecl" else None
                    is_fixed = _is_const(self.type_of(local)) and start is not None
                    return is_fixed and self._is_alike_in_each_call(start or {})
        return node["kind"] != "CXXThisExpr" and all(
            self._is_alike_in_each_call(each) for each in children(node) if each
        )

    def table(
        self, node: Node, type_: CType, start: Node | list[Entry] | None, is_hidden: bool
    ) -> Address:
        """Return a global object. Without a `start`, another file defines it."""
        out, definitions, name = self.out, self.design.definitions, node.get("name", "text")
        ways = iter([way for way, _ in members_of(type_)])
        is_new = (node["id"], 0) not in definitions
        entries = (
            list(self._entries(start, type_, ())) if isinstance(start, dict) and is_new else start
        )
        count = iter(range(_MAX_TABLE))

        def make(own: str, array: ArrayType) -> Storage:
            if isinstance(array, StreamType) or DYNAMIC in array.shape:
                raise TranslationError("a global or static variable needs a size, and is no stream")
            key, way = (node["id"], next(count)), next(ways)
            if is_new:
                members = [each[1:] for each in way if isinstance(each, str)]
                given = _contents(entries, members, array) if isinstance(entries, list) else None
                stated = memref.global_attributes(array.ir_type, given, is_hidden, _is_const(type_))
                definitions[key] = out.define_global(own, stated | sign_marks(array.element))
            return Cells(out.global_array(own, definitions[key], array))

        return Address(laid_out(name, type_, make), self.memory.static_sizes(type_))

    def _entries(self, node: Node, type_: CType, way: Way) -> Iterator[Entry]:
        """Yield the parts that an initialiser gives. Those that it leaves out are zero."""
        node = unwrapped(node) if node else node
        kind, given = node.get("kind"), children(node)
        is_default = kind in ("CXXConstructExpr", "CXXTemporaryObjectExpr") and not given
        if is_default or kind in (None, "ImplicitValueInitExpr", "CXXScalarValueInitExpr"):
            return
        if kind == "StringLiteral" and type_.kind is CKind.ARRAY:
            for position, code in enumerate(bytes_of(node)[: int(type_.size or 0)]):
                yield (
                    (*way, position),
                    type_.element,
                    self.out.convert(code, scalar_type(type_.element)),
                )
        elif kind != "InitListExpr":
            yield way, type_, self.value(node)
        elif not given or (len(given) == 1 and _is_whole(self.type_of(given[0]), type_)):
            yield from self._entries(
                given[0] if given and "array_filler" not in node else {}, type_, way
            )
        elif type_.kind is CKind.ARRAY:
            parts: dict[str, list[Entry]] = {}  # GNU's `[0 ... 3] = x` evaluates `x` once.
            for position, each in enumerate(given["array_filler" in node :]):
                if each["id"] not in parts:
                    parts[each["id"]] = list(self._entries(each, type_.element, ()))
                yield from [((*way, position, *w), t, v) for w, t, v in parts[each["id"]]]
        elif type_.kind is CKind.UNION:
            first = type_.fields[0][1]
            yield way, first, reinterpreted(self.out, self.number(given[0]), scalar_type(first))
        else:
            for (name, own), each in zip(type_.fields, given, strict=True):
                yield from self._entries(each, own, (*way, name))

    def initialise(self, target: Address, type_: CType, node: Node, owner: Node) -> None:
        """Set a new object to what an initialiser says."""
        self._set_entries(target, type_, list(self._entries(node, type_, ())), owner)

    def _set_entries(
        self, target: Address, type_: CType, entries: list[Entry], owner: Node
    ) -> None:
        if len(entries) > _MOST_STORES and all(known(each[2]) is not None for each in entries):
            table = self.table(owner, type_.qualified(("const",)), entries, True)
            self.memory.copy(target, table, type_)
            return
        if sum([_numbers_in(own) for _, own, _ in entries]) < _numbers_in(type_):
            self.memory.clear(target, type_)
        for way, own, value in entries:
            place, outer = target, type_
            for step in way:
                if isinstance(step, int):
                    place, outer = (
                        self.memory.element(place, outer, self.memory.index(step)),
                        outer.element,
                    )
                else:
                    outer = dict(outer.fields)[step]
                    place = self.memory.member(place, step, outer)
            self.put(place, value, own)

    def declare(self, node: Node) -> None:
        """Translate the declaration of a local variable."""
        if node.get("storageClass") in ("static", "extern") and not self._is_own_stream(node):
            if "init" in node and any(map(body_of, self.unit.reached_from([node]))):
                self.binding(node["id"])  # What that call does counts, even if nothing uses this.
            return
        if any(each.get("kind") == "CleanupAttr" for each in node.get("inner", ())):
            raise TranslationError("polyir cannot hold a variable with a cleanup function")
        type_, start = (
            self.with_constant_sizes(self.type_of(node), end_of(node)),
            initialiser_of(node),
        )
        if start is not None and (_leaves_unset(start) or is_null(start)):
            start = None
        if start is not None and (type_.kind is CKind.REFERENCE or refers_to_bits(node)):
            referred = self.place(start) if refers_to_bits(node) else self.address(start)
            refuse_choice(referred)
            if isinstance(referred, Address):
                self.bind(node, referred)
            else:
                self.scope.bindings[node["id"]] = referred
        elif type_.kind in (CKind.NUMBER, CKind.POINTER) and start is not None:
            self.bind(node, Unchanging(self.value(start)))
        else:
            self.bind(node, self._object(node, type_, start))

    def _is_own_stream(self, node: Node) -> bool:
        """A top function's static stream is as good as a local one, if each call drains it."""
        is_top = len(self.scopes) == 1 and not is_private(self.out.definition.op)
        if not is_top or node["storageClass"] != "static" or self.flow.loop_depth:
            return False
        if (
            "stream" not in str(node["type"])
            or self.type_of(node).axes()[1].kind is not CKind.STREAM
        ):
            return False
        warn_at(self.out.builder.location, "this static stream is taken to start each call empty")
        return True

    def _object(self, node: Node, type_: CType, start: Node | None) -> Address:
        element = type_.axes()[1]
        entries = None
        if start is not None and element.kind is not CKind.STREAM:
            entries = list(self._entries(start, type_, ()))
            is_table = type_.kind is CKind.ARRAY and _is_const(type_)
            if is_table and all(known(value) is not None for _, _, value in entries):
                return self.table(
                    {**node, "id": (node["id"], len(self.design.definitions))}, type_, entries, True
                )
        sizes = [self.size(n, end_of(node)) for n in type_.axes()[0] if not isinstance(n, int)]
        made = self.memory.allocate(node["name"], type_, tuple(sizes))
        if entries is not None:
            owner = {**node, "id": (node["id"], len(self.design.definitions))}
            self._set_entries(made, type_, entries, owner)
        elif node["id"] in self.design.cleared:
            self.memory.clear(made, type_)
        else:
            arrays = [leaf for leaf in leaves_of(made.storage) if isinstance(leaf, Cells)]
            self.design.unset_arrays += [(node["id"], each) for each in arrays]
        if element.kind is CKind.STREAM and element.size:
            for leaf in leaves_of(made.storage):
                if isinstance(leaf, Cells) and (op := leaf.array.value.op) is not None:
                    op.attributes = op.attributes | depth_attribute(int(element.size))
        return made

    def bind(self, node: Node, binding: Binding, ports: Any = ()) -> None:
        """Give a variable or a parameter its object, or its first value."""
        address = binding.value if isinstance(binding, Unchanging) else binding
        direct_variable(self, node["id"], address if isinstance(address, Address) else None, ports)
        if isinstance(binding, Unchanging):
            type_ = self.type_of(node)
            may_change = type_.kind is not CKind.REFERENCE and not _is_const(type_)
            value = binding.value
            if may_change and node["id"] in self.scope.survey.changed:
                binding = self.memory.allocate(node["name"], type_)
                self.memory.store(binding, value)
            elif isinstance(value, TypedValue):
                self.out.name_after(value, node.get("name", ""))
        self.scope.bindings[node["id"]] = binding


def _is_whole(part: CType, whole: CType) -> bool:
    """Return whether the one entry in some braces is the whole object, as in `char s[] = {"a"}`."""
    if whole.kind is CKind.ARRAY:
        return len(part.axes()[0]) == len(whole.axes()[0])
    return whole.kind in (CKind.NUMBER, CKind.POINTER) or part.fields == whole.fields


def _numbers_in(type_: CType) -> int:
    return sum([math.prod([n for n in way if isinstance(n, int)]) for way, _ in members_of(type_)])


def _contents(entries: list[Entry], members: list[str], type_: ArrayType) -> Attribute:
    """Return the elements of one member's array, from the entries of the whole object."""
    element, found = type_.element, dict[int, str]()
    for way, _, value in entries:
        if (number := known(value)) is None:
            raise TranslationError("a global or static variable must start as constants")
        if [each for each in way if isinstance(each, str)] == members:
            position = 0
            for size, subscript in zip(
                type_.shape, [k for k in way if isinstance(k, int)], strict=True
            ):
                position = position * size + subscript
            is_float = element.kind == Kind.FLOAT
            found[position] = write_number(
                number if is_float else signed(number, element.width), element.ir_type
            )
    zero, count = write_number(0, element.ir_type), math.prod(type_.shape)
    if not found:
        return Attribute(dense_text([zero], type_.shape))
    if count > _MAX_TABLE:
        raise TranslationError(f"a table is beyond the limit of {_MAX_TABLE:,} elements")
    return Attribute(dense_text([found.get(k, zero) for k in range(count)], type_.shape))
