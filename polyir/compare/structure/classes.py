"""Sorts ops into classes of equivalent ones, following symbols, in time linear in their size.

Each definition is a node, with an edge to whatever each of its symbols refers to. A node from
which no cycle can be reached gets its class from its outline and its successors' classes. The
others start in classes by their outlines, which are split until they are stable.

An instance serves IR that does not change meanwhile, and none is kept beyond one question.
"""

from __future__ import annotations

import re
from typing import Final

from polyir.affine.solve.solver import DEFAULT_TIMEOUT
from polyir.compare.structure.adapter import is_export, lookup_start, only_calls, op_kind
from polyir.compare.structure.affine_classes import UNSETTLED, AffineClasses
from polyir.compare.structure.outline_text import digest
from polyir.compare.structure.outlines import Outline, Outliner
from polyir.ir.attributes import UNIT
from polyir.ir.core import Block, Op, Region, Value
from polyir.ir.symbols import (
    contents_of,
    defined_name,
    is_opaque_function,
    is_replaceable,
    mentioned_symbols,
)
from polyir.ir.traits import FUNCTION_LIKE, OPAQUE_OP, SYMBOL_TABLE

UNDECIDED: Final = "the solver cannot tell whether their maps or sets mean the same"
_AFFINE_CLASS_NUMBER: Final = re.compile(r"\]/\d+/")


class Node:
    """An op in the graph of references, whose class is `group` once that is settled.

    `identity` is the name of what is equivalent only to itself, such as a global variable.
    """

    __slots__ = ("group", "identity", "op", "outline", "shape", "targets")

    def __init__(self, op: Op | None, identity: str) -> None:
        self.op = op
        self.identity = identity
        self.outline = Outline()
        self.shape = 0  # This is equal for equal outlines and identities.
        self.targets: list[Node] = []
        self.group = -1


def chunk_of(op: Op) -> Block:
    """Return the chunk of the file that holds `op`, or the first one for the file itself."""
    block = op.parent or op.entry()
    while (outer := block.parent.parent.parent) is not None:
        block = outer
    return block


class Classes:
    """The ops that were added, and all that they refer to, sorted into equivalence classes."""

    def __init__(
        self,
        strict: bool,
        tells_outer_apart: bool = True,
        timeout: float = DEFAULT_TIMEOUT,
        is_quick: bool = False,
    ) -> None:
        self._affine = None if strict else AffineClasses(timeout, is_quick)
        self._outer: dict[Value, int] | None = {} if tells_outer_apart else None
        self.paired: dict[Value, Value] = {}  # This applies to what is added next.
        self.tells_addresses_apart = False  # Only calls then see through a function's name.
        self._outliners: dict[Block, Outliner] = {}
        self._tables: dict[Block, dict[str, Op]] = {}
        self._nodes: dict[Op, Node] = {}
        self._unresolved: dict[tuple[str, tuple[Op, ...]], Node] = {}
        self._opaque: dict[Block, dict[str, list[Op]]] = {}
        self._shapes: dict[str, int] = {}
        self._pending: list[Node] = []
        self._all: list[Node] = []

    def add(
        self, op: Op, regions: tuple[Region, ...] | None = None, keeps_lines: bool = True
    ) -> Node:
        """Add an op, or some of its regions, with all that it refers to, and return its node.

        Without `keeps_lines`, the node can tell only its class.
        """
        node = self._node(op) if regions is None and defined_name(op) else Node(op, "")
        if node is not self._nodes.get(op):
            self._expand(node, regions, keeps_lines)
        while self._pending:
            self._expand(self._pending.pop(), None, keeps_lines)
        return node

    def _node(self, op: Op) -> Node:
        """Return the one node of a definition."""
        if op not in self._nodes:
            self._nodes[op] = Node(op, _identity(op))
            self._pending.append(self._nodes[op])
        return self._nodes[op]

    def _referent(self, path: str, user: Op) -> Node:
        """Return the node of what `path` means to `user`.

        A name that has no visible definition stands for itself, and for the opaque ops that may
        define it, as `fir.global @k` does.
        """
        found = self.resolve(path, user)
        if found is not None:
            is_function = found.has(FUNCTION_LIKE) or is_opaque_function(found)
            if not (self.tells_addresses_apart and is_function and not only_calls(user)):
                return self._node(found)
        name, candidates = path.partition("::")[0], list[Op]()
        block = user.parent if found is None else None
        while block is not None:
            candidates += self._opaque_definitions(block).get(name, [])
            block = None if block.parent.parent.has(SYMBOL_TABLE) else block.parent.parent.parent
        key = (path, tuple(candidates))
        if key not in self._unresolved:
            node = self._unresolved[key] = Node(None, "@" + path)
            node.outline.references = [(op, "") for op in candidates]
            self._pending.append(node)
        return self._unresolved[key]

    def _opaque_definitions(self, block: Block) -> dict[str, list[Op]]:
        """Return the opaque ops of a block outside functions, by the first symbol of each."""
        if block not in self._opaque:
            found: dict[str, list[Op]] = {}
            for op in [] if _is_in_function(block) else block.ops():
                names = mentioned_symbols(op) if op.has(OPAQUE_OP) and not op.results else []
                for name in [defined_name(op)] if defined_name(op) else names[:1]:
                    found.setdefault(name, []).append(op)
            self._opaque[block] = found
        return self._opaque[block]

    def _expand(self, node: Node, regions: tuple[Region, ...] | None, keeps_lines: bool) -> None:
        self._all.append(node)
        if node.op is not None:
            chunk = chunk_of(node.op)
            if chunk not in self._outliners:
                self._outliners[chunk] = Outliner(chunk, self._affine, self._outer)
            self._outliners[chunk].paired = self.paired
            node.outline = self._outliners[chunk].outline(node.op, regions)
        text = "\n".join([node.identity, *node.outline.lines])
        node.shape = self._shapes.setdefault(text, len(self._shapes))
        for user, path in node.outline.references:
            node.targets.append(self._referent(path, user) if path else self._node(user))
        if not keeps_lines:
            node.outline = Outline()

    def _table(self, block: Block) -> dict[str, Op]:
        if block not in self._tables:
            self._tables[block] = {defined_name(op): op for op in block.ops()}
        return self._tables[block]

    def resolve(self, path: str, user: Op) -> Op | None:
        """Return what `path` means in the nearest symbol table of `user`.

        An opaque op that defines the name is taken for a symbol table.
        """
        first, *rest = path.split("::")
        block = lookup_start(user)
        while block is not None and not block.parent.parent.has(SYMBOL_TABLE):
            if block.parent.parent.definition.parse is None and first in self._table(block):
                break
            block = block.parent.parent.parent
        found = None if block is None else self._table(block).get(first)
        for name in rest:
            body = None if found is None else found.body()
            found = None if body is None else self._table(body).get(name)
        return found

    def settle(self) -> None:
        """Give every node its `group`."""
        waiting = {node: len(node.targets) for node in self._all}
        users: dict[Node, list[Node]] = {}
        for node in self._all:
            for target in node.targets:
                users.setdefault(target, []).append(node)
        groups: dict[tuple[int, ...], int] = {}
        ready = [node for node in self._all if not node.targets]
        for node in ready:  # The list grows as we go.
            node.group = groups.setdefault(_signature(node, node.shape), len(groups))
            for user in users.get(node, []):
                waiting[user] -= 1
                if not waiting[user]:
                    ready.append(user)
        _refine([node for node in self._all if waiting[node]], len(groups))


def _is_in_function(block: Block) -> bool:
    owner: Op | None = block.parent.parent
    while owner is not None and not owner.has(SYMBOL_TABLE):
        if owner.has(FUNCTION_LIKE) or is_opaque_function(owner):
            return True
        owner = owner.parent_op()
    return False


def _signature(node: Node, start: int) -> tuple[int, ...]:
    return tuple([start] + [target.group for target in node.targets])


def _refine(nodes: list[Node], first_group: int) -> None:
    """Split the classes of nodes that reach a cycle until they are stable."""
    for node in nodes:
        node.group = first_group + node.shape
    count = 0
    while True:
        groups: dict[tuple[int, ...], int] = {}
        split = [groups.setdefault(_signature(node, node.group), len(groups)) for node in nodes]
        for index, node in enumerate(nodes):
            node.group = first_group + split[index]
        if len(groups) == count:
            return
        count = len(groups)


def _identity(op: Op) -> str:
    """Return the qualified name of an op that is equivalent only to itself, or nothing."""
    name = defined_name(op)
    if not name or op.has(SYMBOL_TABLE) or is_export(op):
        return ""
    if op.has(FUNCTION_LIKE) or is_opaque_function(op):
        return "" if op.body() is not None and not is_replaceable(op) else "@" + name
    if "constant" in op.attributes and op.attributes.get("initial_value", UNIT) != UNIT:
        return ""
    owner = op.parent_op()
    while owner is not None and (outer := owner.parent_op()) is not None:
        if contents_of(outer)[0] is not owner:
            name = f"{defined_name(owner) or owner.start}::{name}"
        owner = outer
    return "@" + name


def fingerprint_of(root: Node) -> str:
    """Return a hash of the graph of classes that a node reaches, in breadth-first order."""
    texts, order, queue = list[str](), {root.group: 0}, [root]
    for node in queue:  # The list grows as we go.
        for target in node.targets:
            if target.group not in order:
                order[target.group] = len(order)
                queue.append(target)
        lines = [node.identity, *node.outline.lines, str([order[t.group] for t in node.targets])]
        texts.append("\n".join(lines))
    return digest(_AFFINE_CLASS_NUMBER.sub("]", "".join(texts)))


def first_difference(first: Node, second: Node) -> tuple[Op, Op, str]:
    """Return two ops, and what sets them apart, for nodes of different classes."""
    assert first.op is not None
    assert second.op is not None
    queue, seen = [(first, second, first.op, second.op)], {(first, second)}
    for one, other, user, other_user in queue:  # The list grows as we go.
        if one.identity != other.identity:
            names = " and ".join([each.identity or "a definition" for each in (one, other)])
            return user, other_user, f"{names} are distinct, as declarations or as variables"
        ours, theirs = one.outline, other.outline
        for index, lines in enumerate(zip(ours.lines, theirs.lines, strict=False)):
            if lines[0] != lines[1]:
                op, other_op = ours.ops[index], theirs.ops[index]
                return op, other_op, _contrast(lines[0], lines[1], op, other_op)
        if len(one.targets) != len(other.targets) and one.identity:
            return user, other_user, f"{one.identity} is not defined alike for both"
        for index, pair in enumerate(zip(one.targets, other.targets, strict=False)):
            if pair[0].group != pair[1].group and pair not in seen:
                seen.add(pair)
                queue.append((*pair, ours.references[index][0], theirs.references[index][0]))
    return first.op, second.op, "one has more regions than the other"


def _contrast(line: str, other_line: str, op: Op, other: Op) -> str:
    kinds = [text.partition(" ")[0] for text in (line, other_line)]
    if kinds == ["block", "block"]:
        return "their blocks' arguments differ"
    if kinds == ["member", "member"]:
        return f"one is {line.split()[1]}, and the other {other_line.split()[1]}"
    if "end" in kinds or "block" in kinds:
        return "one block or region ends sooner"
    if op_kind(op) != op_kind(other):
        return f"one is '{op.name}', and the other '{other.name}'"
    if UNSETTLED in line or UNSETTLED in other_line:
        return UNDECIDED
    if re.sub(r" %-?\d+", "", line) == re.sub(r" %-?\d+", "", other_line):
        return "their operands differ"
    return "their types, attributes or successors differ"
