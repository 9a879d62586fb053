"""The types and the constants that a function's text names, as polyir needs them."""

from __future__ import annotations

import re
from dataclasses import replace

from polyir.dialects.directives.c_types import (
    CKind,
    CType,
    CTypeError,
    closing,
    number_type,
    read_type,
    template_arguments,
)
from polyir.frontend.c.reading.clang import Node
from polyir.frontend.c.reading.unit import CUnit, TypeNames, children, end_of, start_of

_TAGGED = re.compile(r"(?:struct|class|union|enum|typename) ")
_UNNAMED = re.compile(r".*\((?:unnamed|anonymous)\b[^)]*:(\d+):(\d+)\)")
_PLACE = re.compile(r" at [^)]*:\d+:\d+")
_BITS = re.compile(r"ap_(?:range|concat)_ref<(\d+)(?:, \w+)?>|ap_bit_ref")


class DeclaredTypes:
    """Resolves the types of nodes, with the names of one function and then those of the file."""

    def __init__(self, unit: CUnit, local: TypeNames) -> None:
        self._unit, self._local = unit, local
        self._known: dict[str, CType] = {}
        self._open: set[str] = set()

    def of(self, node: Node, key: str = "type") -> CType:
        """Return the type of an expression or a declaration."""
        given = node[key]
        return self.read(given.get("desugaredQualType") or given["qualType"])

    def read(self, text: str) -> CType:
        """Return the type that clang spells so."""
        if text not in self._known:
            self._known[text] = read_type(text, self._named, self._unit.own_type_names)
        return self._known[text]

    def _named(self, name: str) -> CType:
        if part := _BITS.fullmatch(name):
            return self.read(f"ap_uint<{part[1]}>" if part[1] else "bool")
        bare = _TAGGED.sub("", name).removeprefix("::")
        if name in self._open:
            return CType(CKind.STRUCT, bare)  # It points to itself, which its users refuse.
        self._open.add(name)
        try:
            found = self._in_scope(self._local, name, bare)
            found = found or self._in_scope(self._unit.types, name, bare)
            if not found and (number := number_type(bare)):
                return number
            found = found or self._in_scope(self._unit.all_types, name, bare)
        finally:
            self._open.remove(name)
        if len(found) == 1:
            return found.pop()
        name = _PLACE.sub("", name)
        if found:
            raise CTypeError(f"polyir cannot tell which of the types '{name}' this is; rename one")
        raise CTypeError(f"polyir cannot hold the type '{name}'")

    def _in_scope(self, scope: TypeNames, name: str, bare: str) -> set[CType]:
        """Return all the types that a name may stand for."""
        is_tagged = _TAGGED.match(name) is not None and not name.startswith("typename")
        untagged = None if is_tagged else scope.meanings.get(bare.removeprefix("std::"))
        meanings = (scope.meanings.get(name) or untagged or set()) - self._open
        tags = self._tags(scope, bare) if is_tagged or not meanings else []
        if (
            tags and scope is self._local
        ):  # A variable from outside may have the one that is hidden.
            tags = tags + self._tags(self._unit.types, bare)
        return set(map(self._from_tag, tags)) or set(map(self.read, meanings))

    def _tags(self, scope: TypeNames, name: str) -> list[Node]:
        if unnamed := _UNNAMED.fullmatch(name):
            name = f"@{self._unit.text.offset_of(int(unnamed[1]), int(unnamed[2]))}"
        stem = name.partition("<")[0]
        tags = scope.tags.get(stem, [])
        if stem != name:
            is_plain = closing(name, len(stem)) == len(name)
            tags = [tag for tag in tags if is_plain and self._has_arguments(tag, name)]
        return [tag for tag in tags if not self._unit.is_library(tag)] or tags

    def _has_arguments(self, tag: Node, name: str) -> bool:
        """Clang may leave out the arguments that have their defaults."""
        for argument, text in zip(tag.get("arguments", ()), template_arguments(name), strict=False):
            if "type" in argument and "value" not in argument:
                if self.of(argument) != self.read(text):
                    return False
            elif text in ("true", "false"):
                if bool(argument.get("value")) != (text == "true"):
                    return False
            elif str(argument.get("value")) != text.rstrip("UL"):
                return False
        return True

    def _from_tag(self, tag: Node) -> CType:
        name, members = tag["spelling"], children(tag)
        if tag["kind"] == "EnumDecl":
            if _is_laid_out(tag):
                raise CTypeError(f"polyir cannot hold the enum '{name}', which is packed")
            if "fixedUnderlyingType" in tag:
                return self.of(tag, "fixedUnderlyingType")
            numbers = [each["number"] for each in members] or [0]
            least, most = min(numbers), max(numbers)
            is_wide = most >= 1 << 32 if least >= 0 else max(most, ~least) >= 1 << 31
            name = "long" if is_wide else "int"
            return self.read("unsigned " + name if least >= 0 else name)
        fields = [each for each in members if each["kind"] == "FieldDecl"]
        own = [each for each in members if not each.get("isImplicit")]
        own += [m for each in own if each["kind"] == "FunctionTemplateDecl" for m in children(each)]
        is_special = any(
            each["kind"] in ("CXXConstructorDecl", "CXXDestructorDecl") for each in own
        )
        if self._unit.is_library(tag) and "ap_axi" not in name:
            raise CTypeError(f"polyir cannot hold a '{name}'; put it under #ifndef __SYNTHESIS__")
        for is_refused, trouble in (
            ("bases" in tag, "has a base class"),
            (is_special, "has a constructor or a destructor"),
            (any(each.get("isBitfield") for each in fields), "has a bit-field"),
            (any("name" not in each for each in fields), "has a member without a name"),
            (any(each.get("hasInClassInitializer") for each in fields), "has default values"),
            (any(_is_laid_out(each) for each in (tag, *fields)), "is packed or aligned"),
            (any(each.get("virtual") for each in own), "has a virtual function"),
        ):
            if is_refused:
                raise CTypeError(f"polyir cannot hold the type '{name}', which {trouble}")
        kind = CKind.UNION if tag["tagUsed"] == "union" else CKind.STRUCT
        name += "<>" if "arguments" in tag else ""
        return CType(kind, name, fields=tuple([(each["name"], self.of(each)) for each in fields]))

    def as_written(self, parameter: Node) -> CType:
        """Return a parameter's type with the first size of an array, which clang's tree drops."""
        type_ = self.of(parameter)
        if type_.kind is not CKind.POINTER:
            return type_
        text = self._unit.text.text[start_of(parameter) : end_of(parameter)]
        after = text[parameter["loc"].get("offset", 0) - start_of(parameter) :]
        if found := re.match(r"\w*\s*\[", after):
            size = after[found.end() : closing(after, found.end() - 1) - 1]
            size = re.sub(r"\b(static|const|volatile|_*restrict_*)\b", "", size).strip()
            return CType(CKind.ARRAY, "", type_.inner, size or None, (), type_.qualifiers)
        if re.fullmatch(r"[\w:\s]+", text):  # It is named by a typedef.
            words = text.split()[: -1 if "name" in parameter else None]
            own = self.read(" ".join([word for word in words if word != "register"]))
            return replace(own, inner=type_.inner) if own.kind is CKind.ARRAY else type_
        return type_


def refers_to_bits(node: Node) -> bool:
    """Return whether a node's type is that of `x.range(3, 0)`, `x[0]` or `(x, y)`."""
    text = node["type"].get("desugaredQualType") or node["type"]["qualType"]
    return _BITS.fullmatch(text.removeprefix("const ").rstrip(" &")) is not None


def _is_laid_out(node: Node) -> bool:
    marks = ("PackedAttr", "AlignedAttr", "MaxFieldAlignmentAttr")
    return any(each.get("kind") in marks for each in node.get("inner", ()))
