"""An index of clang's tree: the functions, variables and types of a file, and what each uses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from polyir.frontend.c.reading.clang import ClangTree, Node
from polyir.frontend.c.reading.preprocessed import Pragma

LOOPS = ("ForStmt", "WhileStmt", "DoStmt", "CXXForRangeStmt")
VARIABLES = ("VarDecl", "ParmVarDecl")
_FUNCTIONS = ("FunctionDecl", "CXXMethodDecl", "CXXConversionDecl", "CXXConstructorDecl")
_RECORDS = ("RecordDecl", "CXXRecordDecl", "ClassTemplateSpecializationDecl")
_CONTAINERS = ("NamespaceDecl", "LinkageSpecDecl")
_TEMPLATES = ("FunctionTemplateDecl", "ClassTemplateDecl", "VarTemplateDecl")
_ALIASES = ("TypedefDecl", "TypeAliasDecl")
_SYMBOLS = ("FunctionDecl", "FunctionTemplateDecl", "VarDecl")
_QUALIFIERS = re.compile(r"^(?:(?:const|volatile) )+")
_FREE_NAME = re.compile(r"(?<![\w.])(?<!->)\w+")


def children(node: Node) -> list[Node]:
    """Return a node's operands, statements or members, but no attributes or comments."""
    inner: list[Node] = node.get("inner") or node.get("array_filler", [])
    return [each for each in inner if not each.get("kind", "").endswith(("Attr", "Comment"))]


def start_of(node: Node) -> int:
    """Return the offset at which a node starts, or -1 for one that clang made up."""
    offset: int = node.get("range", {}).get("begin", {}).get("offset", -1)
    return offset


def end_of(node: Node) -> int:
    """Return the offset just after a node."""
    end = node.get("range", {}).get("end", {})
    offset: int = end.get("offset", -1) + end.get("tokLen", 0)
    return offset


def integer_in(node: Node) -> int:
    """Return the value that clang gives a literal, or a constant that it has worked out."""
    return int(str(node["value"]).lower().replace("true", "1").replace("false", "0"))


def body_of(function: Node) -> Node | None:
    """Return the body of a function, if this declaration has one."""
    return next((each for each in children(function) if each["kind"] == "CompoundStmt"), None)


def parameters_of(function: Node) -> list[Node]:
    """Return the parameters of a function."""
    return [each for each in children(function) if each["kind"] == "ParmVarDecl"]


def initialiser_of(variable: Node) -> Node | None:
    """Return the expression that a variable starts as, if it has one."""
    return children(variable)[-1] if "init" in variable else None


@dataclass
class TypeNames:
    """The names of types in one scope.

    Clang spells out a name only where it is a whole type, and not in `T *`. So `meanings` has
    what each spelling has been seen to stand for.
    """

    meanings: dict[str, set[str]] = field(default_factory=dict)
    tags: dict[str, list[Node]] = field(default_factory=dict)

    def note(self, spelling: str, meaning: str) -> None:
        """Record that clang spelled a type in two ways."""
        prefix = _QUALIFIERS.match(spelling)
        if prefix is not None:
            spelling, meaning = spelling[prefix.end() :], _QUALIFIERS.sub("", meaning)
        if spelling != meaning:
            self.meanings.setdefault(spelling, set()).add(meaning)


@dataclass
class Survey:
    """What a function, or the initialiser of a global, holds."""

    types: TypeNames = field(default_factory=TypeNames)
    mentioned: dict[str, None] = field(default_factory=dict)  # These are the ids of declarations.
    changed: set[str] = field(default_factory=set)  # These variables are not only read.
    variables: list[tuple[Node, int]] = field(default_factory=list)  # Each has its scope's end.
    loops: list[Node] = field(default_factory=list)
    pragmas: list[Pragma] = field(default_factory=list)
    returns: list[Node] = field(default_factory=list)  # These are the expressions.
    size: int = 0

    def variables_named(self, name: str, offset: int) -> list[Node]:
        """Return the variables of a name that are in scope at an offset, the innermost last."""
        return [
            v for v, end in self.variables if v.get("name") == name and start_of(v) <= offset < end
        ]


class CUnit:
    """One parsed file."""

    def __init__(self, parsed: ClangTree) -> None:
        self.text, self._complaints = parsed.text, parsed.complaints
        self.declarations: dict[str, Node] = {}
        self.types = TypeNames()
        self.functions: list[Node] = []  # These are the user's, and have bodies.
        self.constants: dict[str, list[Node]] = {}  # These are globals and enumerators, by name.
        self.own_type_names: set[str] = set()  # The user may have a `half` or a `stream` too.
        self._outermost: list[Node] = []
        self._definitions: dict[str, Node] = {}
        self._surveys: dict[str, Survey] = {}
        self._index(children(parsed.root), "", self.types, {}, True)

    def _index(
        self, nodes: list[Node], prefix: str, types: TypeNames, given: Node, is_outermost: bool
    ) -> None:
        """`given` has the values of the template parameters around these declarations."""
        for node in nodes:
            kind, name = node["kind"], node.get("name", "")
            if kind in _CONTAINERS:
                inner = f"{prefix}{name}::" if name else prefix
                self._index(children(node), inner, types, given, is_outermost)
                continue
            if is_outermost:
                self._outermost.append(node)
            if kind in _TEMPLATES:
                self._index_template(node, prefix, types, given)
            elif kind in _RECORDS and node.get("completeDefinition"):
                self._add_tag(node, prefix + name, types)
                self._index(children(node), f"{prefix}{name}::", types, given, False)
            elif kind == "EnumDecl":
                self._index_enum(node, prefix + name, types)
            elif kind in _ALIASES:
                self._index_alias(node, prefix + name, types)
            elif kind in _FUNCTIONS or kind.startswith("Var"):
                self._index_symbol(node, given, types is self.types)
            elif kind == "FriendDecl":
                self._index([c for c in children(node) if "name" in c], "", types, given, False)

    def _index_template(self, node: Node, prefix: str, types: TypeNames, given: Node) -> None:
        members = children(node)
        names = [each.get("name", "") for each in members if each["kind"].endswith("ParmDecl")]
        for each in members:
            arguments = [a for a in children(each) if a["kind"] == "TemplateArgument"]
            if arguments and each["kind"].endswith("Decl") and "Parm" not in each["kind"]:
                values = {n: a.get("value") for n, a in zip(names, arguments, strict=False)}
                each["arguments"] = arguments
                self._index([each], prefix, types, given | values, False)

    def _add_tag(self, node: Node, name: str, types: TypeNames) -> None:
        self.declarations[node["id"]], node["spelling"] = node, name
        if "name" not in node:
            name = f"@{node['loc'].get('offset')}"
        if not self.is_library(node):
            self.own_type_names.add(name.rpartition("::")[2])
        for key in {name, name.rpartition("::")[2]}:
            types.tags.setdefault(key, []).append(node)

    def _index_enum(self, node: Node, name: str, types: TypeNames) -> None:
        self._add_tag(node, name, types)
        value = -1
        for member in children(node):
            given = next((each for each in _descendants(member) if "value" in each), None)
            value = value + 1 if given is None else integer_in(given)
            member["number"], self.declarations[member["id"]] = value, member
            self.constants.setdefault(member["name"], []).append(member)

    def _index_alias(self, node: Node, name: str, types: TypeNames) -> None:
        for each in _descendants(node):
            tag = self.declarations.get(each.get("decl", {}).get("id"))
            if tag is not None and "name" not in tag:  # Clang calls it by this name from now on.
                tag["name"] = node["name"]
                self._add_tag(tag, name, types)
        if not self.is_library(node):
            self.own_type_names.add(node["name"])
        # Where a local name hides one of the file, a type's spelling does not tell which it has.
        if types is not self.types and node["name"] in self._outermost_aliases:
            for meaning in self.types.meanings.get(node["name"], ()):
                types.note(node["name"], meaning)
        for key in {name, node["name"]}:
            types.note(key, node["type"].get("desugaredQualType", node["type"]["qualType"]))

    @cached_property
    def _outermost_aliases(self) -> set[str]:
        return {each["name"] for each in self._outermost if each["kind"] in _ALIASES}

    def _index_symbol(self, node: Node, given: Node, is_global: bool) -> None:
        self.declarations[node["id"]], node["given"] = node, given
        if not is_global and node.get("storageClass") == "static":
            node.pop("mangledName", None)  # In C, all static variables of one name share it.
        key: str = node.get("mangledName") or node["id"]
        if node["kind"] in _FUNCTIONS:
            if body_of(node) is not None:
                self._definitions[key] = node
                if not node.get("isImplicit") and not self.is_library(node):
                    self.functions.append(node)
        else:
            known = self._definitions.get(key)
            if "init" in node or (known is None and node.get("storageClass") != "extern"):
                self._definitions[key] = node
            if is_global:
                self.constants.setdefault(node["name"], []).append(node)

    def is_library(self, node: Node) -> bool:
        """Return whether a node lies in one of polyir's headers, or is built into clang."""
        return start_of(node) < 0 or self.text.is_library(start_of(node))

    def definition(self, id_: str) -> Node | None:
        """Return the definition of what has this id, or else the declaration, if it is indexed."""
        node = self.declarations.get(id_)
        return node and self._definitions.get(node.get("mangledName", id_), node)

    def survey(self, node: Node) -> Survey:
        """Return what a function or a global holds. This also indexes its local declarations."""
        if node["id"] not in self._surveys:
            found = self._surveys[node["id"]] = Survey()
            first, last = start_of(node), end_of(node)
            found.pragmas = [each for each in self.text.pragmas if first < each.offset < last]
            self._visit(node, found, last, node.get("given", {}))
        return self._surveys[node["id"]]

    def _visit(self, node: Node, found: Survey, scope_end: int, given: Node) -> None:
        kind, type_ = node.get("kind"), node.get("type", {})
        found.size += 1
        if "desugaredQualType" in type_:
            found.types.note(type_["qualType"], type_["desugaredQualType"])
        inner = node.get("inner") or node.get("array_filler", ())
        if kind == "DeclRefExpr":
            found.mentioned[node["referencedDecl"]["id"]] = None
            if not node.get("isRead"):
                found.changed.add(node["referencedDecl"]["id"])
        elif kind == "ImplicitCastExpr":
            is_const = node["castKind"] == "NoOp" and type_["qualType"].startswith("const ")
            inner[0]["isRead"] = node["castKind"] == "LValueToRValue" or (
                is_const and "ap_" not in str(type_)
            )
        elif kind == "MemberExpr":
            found.mentioned[node["referencedMemberDecl"]] = None
        elif kind == "ReturnStmt":
            found.returns += inner
        elif kind in VARIABLES:
            found.variables.append((node, scope_end))
        elif kind == "DeclStmt":
            own = [c for c in inner if c["kind"] != "VarDecl" or "storageClass" in c]
            self._index(own, "", found.types, given, False)
        elif kind == "CompoundStmt" or kind in LOOPS:
            scope_end = end_of(node)
            found.loops += [node] if kind in LOOPS else []
        for child in inner:
            self._visit(child, found, scope_end, given)

    @cached_property
    def all_types(self) -> TypeNames:
        """The names of types in all functions together, for what no nearer scope explains."""
        found = TypeNames()
        fields = [f for tags in self.types.tags.values() for tag in tags for f in children(tag)]
        for type_ in [each["type"] for each in fields if each["kind"] == "FieldDecl"]:
            found.note(type_["qualType"], type_.get("desugaredQualType", type_["qualType"]))
        for function in self.functions:
            for spelling, meanings in self.survey(function).types.meanings.items():
                found.meanings.setdefault(spelling, set()).update(meanings)
        return found

    def reached_from(self, roots: list[Node]) -> list[Node]:
        """Return these functions, and the functions and globals that they lead to."""
        found = list(roots)
        seen = {each["id"] for each in found}
        for node in found:  # The list grows as we go.
            for each in filter(None, map(self.definition, self.survey(node).mentioned)):
                if each["id"] not in seen:
                    seen.add(each["id"])
                    found.append(each)
        return found

    def refuse_errors(self, reached: list[Node]) -> None:
        """Raise clang's first error, but for those in functions and globals that are not reached.

        A function that only shares its name with a reached one counts, as it may be an overload.
        """
        aside = self._unneeded(reached) if reached and self._complaints else []
        for offset, message in self._complaints:
            if not any(start_of(each) <= offset < end_of(each) for each in aside):
                raise self.text.locate(offset).error(message)

    def _unneeded(self, reached: list[Node]) -> list[Node]:
        """Return the functions and the globals on which the reached ones do not depend.

        Clang silently drops a statement that uses a faulty declaration, so its tree does not show
        that use. The text does.
        """
        names = {each.get("name") for each in reached}
        needed, aside = list[Node](), dict[str, list[Node]]()
        for each in [each for each in self._outermost if not self.is_library(each)]:
            is_aside = each["kind"] in _SYMBOLS and each.get("name") not in names
            (aside.setdefault(each.get("name", ""), []) if is_aside else needed).append(each)
        for node in needed:  # The list grows as we go.
            survey = self.survey(node) if node["kind"] == "FunctionDecl" else Survey()
            for word in _FREE_NAME.finditer(self.text.text, start_of(node), end_of(node)):
                if any(map(_may_be_used_unseen, aside.get(word[0], ()))):
                    if not survey.variables_named(word[0], word.start()):
                        needed += aside.pop(word[0])
        return [each for own in aside.values() for each in own]

    def refuse_early_writes(self, reached: list[Node]) -> None:
        """Raise an error if what runs before `main` may change a global that is reached."""
        used = {each["id"]: each for each in reached if each["kind"] == "VarDecl"}
        for node in self._outermost if used else ():
            is_early = any(each.get("kind") == "ConstructorAttr" for each in node.get("inner", ()))
            if is_early or (node["kind"] == "VarDecl" and "init" in node):
                run = self.reached_from([node])
                if not any(body_of(each) and not self.is_library(each) for each in run):
                    continue
                for id_ in [id_ for each in run for id_ in self.survey(each).changed]:
                    found = self.definition(id_)
                    if found and found["id"] in used and "const" not in found["type"]["qualType"]:
                        raise self.text.locate(start_of(node)).error(
                            f"this may set '{found['name']}' before main, which polyir cannot hold"
                        )


def _may_be_used_unseen(node: Node) -> bool:
    return node["kind"] != "FunctionDecl" or "isInvalid" in node or "constexpr" in node


def _descendants(node: Node) -> Iterator[Node]:
    for each in children(node):
        yield each
        yield from _descendants(each)
