"""Sorts ops into classes of equivalent ones, following symbols, in time linear in their size.

Each definition is a node, with an edge to whatever each of its symbols refers to. A node from
which no cycle can be reached gets its class from its outline and its successors' classes. The
others start in classes by their outlines, which are split until they are stable.

An instance serves IR that does not change meanwhile, and none is kept beyond one question.
"""

from __future__ import annotations

import re
from typing import Final

from polyir.compare.structure.affine_classes import Meanings
from polyir.compare.structure.outlines import Outline, Outliner
from polyir.dialects.flow import EXPORT
from polyir.ir.core import FILE, FUNCTION_LIKE, SYMBOL_TABLE, Block, Op, Region, Value
from polyir.ir.symbols import contents_of, defined_name, is_opaque_function

_MEANING_NUMBER: Final = re.compile(r"\]/\d+/")


class Node:
    """`identity` is the name of what is equivalent only to itself, such as a variable."""

    __slots__ = ("group", "identity", "op", "outline", "shape", "targets")

    def __init__(self, op: Op | None, identity: str) -> None:
        self.op = op
        self.identity = identity
        self.outline = Outline()
        self.shape = 0  # equal for equal outlines and identities
        self.targets: list[Node] = []
        self.group = -1


def chunk_of(op: Op) -> Block:
    if op.definition is FILE:
        return op.regions[0].blocks[0]
    block = op.parent
    assert block is not None
    while block.parent.parent.parent is not None:
        block = block.parent.parent.parent
    return block


class Classes:
    def __init__(self, strict: bool, tells_outer_apart: bool = True) -> None:
        self._meanings = None if strict else Meanings()
        self._outer: dict[Value, int] | None = {} if tells_outer_apart else None
        self.paired: dict[Value, Value] = {}  # for what is added next
        self._outliners: dict[Block, Outliner] = {}
        self._tables: dict[Block, dict[str, Op]] = {}
        self._nodes: dict[Op | str, Node] = {}
        self._shapes: dict[str, int] = {}
        self._pending: list[Node] = []
        self._all: list[Node] = []

    def add(
        self, op: Op, regions: tuple[Region, ...] | None = None, keeps_lines: bool = True
    ) -> Node:
        """With all that it refers to. Without `keeps_lines`, only classes can be asked for."""
        node = self._node(op) if regions is None and defined_name(op) else Node(op, "")
        if node is not self._nodes.get(op):
            self._expand(node, regions, keeps_lines)
        while self._pending:
            self._expand(self._pending.pop(), None, keeps_lines)
        return node

    def _node(self, op: Op) -> Node:
        node = self._nodes.get(op)
        if node is None:
            node = self._nodes[op] = Node(op, _identity(op))
            self._pending.append(node)
        return node

    def _expand(self, node: Node, regions: tuple[Region, ...] | None, keeps_lines: bool) -> None:
        self._all.append(node)
        if node.op is not None:
            chunk = chunk_of(node.op)
            if chunk not in self._outliners:
                self._outliners[chunk] = Outliner(chunk, self._meanings, self._outer)
            self._outliners[chunk].paired = self.paired
            node.outline = self._outliners[chunk].outline(node.op, regions)
        text = "\n".join([node.identity, *node.outline.lines])
        node.shape = self._shapes.setdefault(text, len(self._shapes))
        for user, path in node.outline.references:
            target = self.resolve(path, user) if path else user
            if target is not None:
                node.targets.append(self._node(target))
            else:
                if path not in self._nodes:
                    self._nodes[path] = Node(None, "@" + path)
                    self._pending.append(self._nodes[path])
                node.targets.append(self._nodes[path])
        if not keeps_lines:
            node.outline = Outline()

    def table(self, block: Block) -> dict[str, Op]:
        if block not in self._tables:
            self._tables[block] = {defined_name(op): op for op in block.ops()}
        return self._tables[block]

    def resolve(self, path: str, user: Op) -> Op | None:
        """In the nearest symbol table. An unknown op that defines the name is taken for one."""
        first, *rest = path.split("::")
        block = user.parent
        if user.definition is EXPORT and block is not None:
            inner = [each for op in block.ops() if op.has(SYMBOL_TABLE) for each in op.blocks()]
            block = inner[0] if inner else None
        while block is not None and not block.parent.parent.has(SYMBOL_TABLE):
            if block.parent.parent.definition.parse is None and first in self.table(block):
                break
            block = block.parent.parent.parent
        found = None if block is None else self.table(block).get(first)
        for name in rest:
            body = None if found is None else found.body()
            found = None if body is None else self.table(body).get(name)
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
        for node in ready:  # grows as we go
            node.group = groups.setdefault(_signature(node, node.shape), len(groups))
            for user in users.get(node, []):
                waiting[user] -= 1
                if not waiting[user]:
                    ready.append(user)
        _refine([node for node in self._all if waiting[node]], len(groups))


def _signature(node: Node, start: int) -> tuple[int, ...]:
    return tuple([start] + [target.group for target in node.targets])


def _refine(nodes: list[Node], first_group: int) -> None:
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
    name = defined_name(op)
    if not name or op.has(SYMBOL_TABLE) or op.definition is EXPORT:
        return ""
    if op.has(FUNCTION_LIKE) or is_opaque_function(op):
        return "" if op.body() is not None else "@" + name
    initial = op.attributes.get("initial_value")
    if "constant" in op.attributes and initial is not None and initial.text != "unit":
        return ""
    owner = op.parent_op()
    while owner is not None and owner.definition is not FILE:
        is_whole_file = (
            owner.parent is not None and contents_of(owner.parent.parent.parent)[0] is owner
        )
        name = name if is_whole_file else f"{defined_name(owner) or owner.start}::{name}"
        owner = owner.parent_op()
    return "@" + name


def fingerprint_of(root: Node) -> str:
    """A hash of the graph of classes that it reaches, in the order in which it reaches them."""
    import hashlib

    digest, order, queue = hashlib.sha256(), {root.group: 0}, [root]
    for node in queue:  # grows as we go
        for target in node.targets:
            if target.group not in order:
                order[target.group] = len(order)
                queue.append(target)
        lines = [node.identity, *node.outline.lines, str([order[t.group] for t in node.targets])]
        digest.update(_MEANING_NUMBER.sub("]", "\n".join(lines)).encode("utf-8", "surrogateescape"))
    return digest.hexdigest()


def first_difference(first: Node, second: Node) -> tuple[Op, Op, str]:
    """Two ops, and what sets them apart, for nodes of different classes."""
    assert first.op is not None
    assert second.op is not None
    queue, seen = [(first, second, first.op, second.op)], {(first, second)}
    for one, other, user, other_user in queue:  # grows as we go
        if one.identity != other.identity:
            names = " and ".join([each.identity or "a definition" for each in (one, other)])
            return user, other_user, f"{names} are distinct, as declarations or as variables"
        ours, theirs = one.outline, other.outline
        for index in range(min(len(ours.lines), len(theirs.lines))):
            if ours.lines[index] != theirs.lines[index]:
                reason = _contrast(
                    ours.lines[index], theirs.lines[index], ours.ops[index], theirs.ops[index]
                )
                return ours.ops[index], theirs.ops[index], reason
        for index in range(min(len(one.targets), len(other.targets))):
            pair = (one.targets[index], other.targets[index])
            if pair[0].group != pair[1].group and pair not in seen:
                seen.add(pair)
                queue.append(
                    (pair[0], pair[1], ours.references[index][0], theirs.references[index][0])
                )
    return first.op, second.op, "one has more regions than the other"


def _contrast(line: str, other_line: str, op: Op, other: Op) -> str:
    kinds = [text.partition(" ")[0] for text in (line, other_line)]
    if "end" in kinds or "block" in kinds:
        return (
            "their blocks' arguments differ"
            if kinds[0] == kinds[1]
            else "one block or region ends sooner"
        )
    if op.definition is not other.definition or (
        op.definition.parse is None and op.name != other.name
    ):
        return f"one is '{op.name}', and the other '{other.name}'"
    if re.sub(r" %-?\d+", "", line) == re.sub(r" %-?\d+", "", other_line):
        return "their operands differ"
    return "their types, attributes or successors differ"
