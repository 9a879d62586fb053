"""Symbols: which op a name like `@kernel` refers to, and who refers to it."""

from __future__ import annotations

import re
from typing import Final

from polyir.ir.attributes import unquoted
from polyir.ir.core import ALIAS, FILE, Block, Op, Region
from polyir.ir.traits import AFFINE_OPERANDS, CALL, FUNCTION_LIKE, OPAQUE_OP, SYMBOL_TABLE
from polyir.support.errors import UnknownNameError

VISIBILITIES: Final = ("private", "public", "nested")
_LINKAGE_ATTRIBUTES: Final = ("llvm.linkage", "linkage", "linkName")
_LOCAL: Final = ("", "private", "internal")
_FINAL: Final = (*_LOCAL, "external", "weak_odr", "linkonce_odr", "available_externally")
_WORD: Final = re.compile(r"\w+")
_REFERENCE: Final = re.compile(
    r'@(?:([\w$.-]+)|("(?:[^"\\\n]|\\.)*+"))|"(?:[^"\\\n]++|\\.)*+"|//[^\n]*'
)


def symbol_name(op: Op) -> str:
    """Return the name of the symbol that `op` defines, or nothing if we can see none."""
    attribute = op.attributes.get("sym_name")
    return attribute.value if attribute is not None and isinstance(attribute.value, str) else ""


def defined_name(op: Op) -> str:
    """Return `symbol_name(op)`, or the name in the header of an opaque function."""
    if not is_opaque_function(op) or op.generic or not op.regions:
        return symbol_name(op)
    names = _symbols_in(op.source.text[op.start : op.regions[0].start])
    return names[0] if names else ""


def is_opaque_function(op: Op) -> bool:
    """Return whether an opaque op is named like a function, as `llvm.func` is."""
    return op.has(OPAQUE_OP) and op.name.endswith(".func")


def is_defined_function(op: Op) -> bool:
    """Return whether `op` is a function with a body."""
    return op.has(FUNCTION_LIKE) and op.body() is not None


def is_private(op: Op) -> bool:
    """Return whether a symbol is hidden from outside its module, and from the linker."""
    return visibility_of(op) == "private" and linkage_of(op) in _LOCAL


def visibility_of(op: Op) -> str:
    """Return which of VISIBILITIES a symbol has."""
    visibility = op.attributes.get("sym_visibility")
    return "public" if visibility is None else str(visibility.value)


def linkage_of(op: Op) -> str:
    """Return the LLVM linkage that a symbol states, such as `weak`, or nothing."""
    for name in _LINKAGE_ATTRIBUTES:
        attribute = op.attributes.get(name)
        if attribute is not None:
            words: list[str] = _WORD.findall(attribute.resolved)
            return words[-1] if words else "unknown"
    return ""


def is_replaceable(op: Op) -> bool:
    """Return whether the linker may put another definition, of other meaning, in its place."""
    return linkage_of(op) not in _FINAL


def callee_name(call: Op) -> str:
    """Return the name of the function that a call names."""
    name = call.attributes[call.definition.referenced_symbol].value
    assert isinstance(name, str)
    return name


def mentioned_symbols(op: Op) -> list[str]:
    """Return every symbol that the op's own text or attributes name."""
    if op.has(AFFINE_OPERANDS) and not op.has(OPAQUE_OP) and not op.has_extra_attributes():
        return []
    texts = [attribute.resolved for name, attribute in op.attributes.items() if name != "sym_name"]
    if op.has(OPAQUE_OP) and not op.generic:
        texts += [op.source.text[start:end] for start, end in op.own_spans()]
    return [name for text in texts if "@" in text for name in _symbols_in(text)]


def _symbols_in(text: str) -> list[str]:
    return [
        bare or unquoted(literal) for bare, literal in _REFERENCE.findall(text) if bare or literal
    ]


class Symbols:
    """Looks symbols up. It follows changes to the IR if a rewriter calls its `update`.

    With `top`, only the function of that name is called from outside.
    """

    def __init__(self, root: Op, top: str | None = None) -> None:
        self._root, self._top = root, top
        self._tables: dict[Block, dict[str, Op]] = {}
        self._calls: dict[Op, dict[Op, None]] | None = None
        self._otherwise_mentioned: set[str] = set()

    def find(self, name: str, user: Op) -> Op | None:
        """Return the op that `name` means to `user`.

        The answer is None if an opaque op is in the way, which may be a symbol table itself.
        """
        block = user.parent
        while block is not None and not block.parent.parent.has(SYMBOL_TABLE):
            owner = block.parent.parent
            if owner.has(OPAQUE_OP) and name in self.table(block):
                return None
            block = owner.parent
        return None if block is None else self.table(block).get(name)

    def table(self, block: Block) -> dict[str, Op]:
        """Return the ops of a block that define symbols, by their names."""
        if block not in self._tables:
            self._tables[block] = {symbol_name(op): op for op in block.ops() if symbol_name(op)}
        return self._tables[block]

    def is_internal(self, function: Op) -> bool:
        """Return whether nothing outside the file calls `function`."""
        return is_private(function) if self._top is None else symbol_name(function) != self._top

    def callers(self, function: Op) -> list[Op] | None:
        """Return the calls to `function`, or None if something else refers to it too."""
        if self._calls is None:
            self._calls = {}
            for op in self._root.walk():
                self._note_references(op, self._calls)
        if symbol_name(function) in self._otherwise_mentioned:
            return None
        return [call for call in self._calls.get(function, {}) if not call.erased]

    def update(self, op: Op) -> None:
        """Take account of an op that was inserted, modified or erased."""
        if self._tables and op.parent is not None and op.parent in self._tables and symbol_name(op):
            if op.erased:
                self._tables[op.parent].pop(symbol_name(op), None)
            else:
                self._tables[op.parent][symbol_name(op)] = op
        if self._calls is not None and not op.erased:
            self._note_references(op, self._calls)

    def _note_references(self, op: Op, calls: dict[Op, dict[Op, None]]) -> None:
        if op.attributes or op.has(OPAQUE_OP):
            names = mentioned_symbols(op)
            callee = self.find(callee_name(op), op) if op.has(CALL) else None
            if callee is not None:
                calls.setdefault(callee, {})[op] = None
                names.remove(symbol_name(callee))
            self._otherwise_mentioned.update(names)


def defined_functions(root: Op) -> list[Op]:
    """Return every function with a body, in the order of the text."""
    return [op for op in root.walk() if is_defined_function(op)]


def reached_functions(starts: list[Op], symbols: Symbols) -> list[Op]:
    """Return some functions, and then those with a body that they call, at any depth."""
    reached, seen = list(starts), set(starts)
    for function in reached:  # The list grows by the callees.
        for call in [op for op in function.walk() if op.has(CALL)]:
            callee = symbols.find(callee_name(call), call)
            if callee is not None and callee not in seen and is_defined_function(callee):
                seen.add(callee)
                reached.append(callee)
    return reached


def defines_function(root: Op, name: str) -> bool:
    """Return whether some function with a body has this name."""
    return any(symbol_name(function) == name for function in defined_functions(root))


def contents_of(root: Op) -> tuple[Op, tuple[Region, ...]]:
    """Return the op that holds a file's contents, and its regions.

    That op is a plain `module` if the file has nothing else, and otherwise the file itself.
    """
    ops = [op for block in root.blocks() for op in block.ops() if op.definition is not ALIAS]
    is_wrapper = len(ops) == 1 and _is_module(ops[0]) and not ops[0].extra_attributes()
    return (ops[0], ops[0].regions) if is_wrapper else (root, root.regions)


def _is_module(op: Op) -> bool:
    return op.definition.name == "builtin.module"


def top_level_ops(root: Op) -> dict[str, Op]:
    """Return the ops that stand directly in a file or its modules, each under a unique name.

    A name is `@f`, or `@outer::@f` in a nested module. An op that defines no symbol goes by the
    first that it mentions, or by its own name. A name that repeats gets a number: `@f (2)`.
    """
    found: dict[str, Op] = {}
    _list_members(root, "", found, {})
    return found


def _list_members(table: Op, prefix: str, found: dict[str, Op], counts: dict[str, int]) -> None:
    for op in [op for block in table.blocks() for op in block.ops() if op.definition is not ALIAS]:
        name = symbol_name(op)
        if op.has(SYMBOL_TABLE):
            is_nested = bool(name) and table.definition is not FILE
            _list_members(op, f"{prefix}@{name}::" if is_nested else prefix, found, counts)
        else:
            symbols = [name] if name else mentioned_symbols(op)
            key = prefix + ("@" + symbols[0] if symbols else op.name)
            counts[key] = counts.get(key, 0) + 1
            found[key if counts[key] == 1 else f"{key} ({counts[key]})"] = op


def find_symbol(root: Op, text: str) -> Op:
    """Return the op that a user means by `f`, `@outer::@f` or a name from `top_level_ops`.

    The first part of a path may lie in any module. The first chunk of the file that has it wins,
    and within that the outermost module. Raises UnknownNameError.
    """
    path = [part.strip().lstrip("@").strip('"') for part in text.split("::")]
    for chunk in root.blocks():
        found = _find_member([chunk], path[0], True)
        for name in path[1:]:
            found = None if found is None else _find_member(found.blocks(), name, False)
        if found is not None:
            return found
    listed = top_level_ops(root).get("@" + text.removeprefix("@"))
    if listed is None or not symbol_name(listed):
        raise UnknownNameError(f"{root.source.filename} defines no symbol '@{text.lstrip('@')}'")
    return listed


def _find_member(blocks: list[Block], name: str, enters_named_modules: bool) -> Op | None:
    for block in blocks:  # The list grows, so that the search is breadth-first.
        for op in block.ops():
            if name and defined_name(op) == name:
                return op
            if _is_module(op) and (enters_named_modules or not symbol_name(op)):
                blocks += op.blocks()
    return None
