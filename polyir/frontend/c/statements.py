"""Translates statements. A jump sets flags, and what follows it is guarded by one of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, reduce

from polyir.dialects.directives.c_types import CKind
from polyir.dialects.directives.loops import name_attribute
from polyir.frontend.c.building.arithmetic import compare, known
from polyir.frontend.c.building.places import Register
from polyir.frontend.c.expressions import CExpressions, refusal
from polyir.frontend.c.pragmas import direct
from polyir.frontend.c.reading.clang import Node
from polyir.frontend.c.reading.unit import LOOPS, children
from polyir.frontend.errors import TranslationError
from polyir.frontend.promotion import BOOL
from polyir.frontend.values import TypedValue

# A construct is named after the jump that leaves it.
BREAK, CONTINUE, RETURN = _JUMPS = "BreakStmt", "ContinueStmt", "ReturnStmt"
_CASES = ("CaseStmt", "DefaultStmt")
_INERT = {"TypedefDecl", "TypeAliasDecl", "RecordDecl", "CXXRecordDecl", "EnumDecl", "FunctionDecl"}
_INERT |= {"StaticAssertDecl", "UsingDecl", "UsingDirectiveDecl", "UsingShadowDecl"}


def _always_jumps(node: Node) -> bool:
    inner = children(node)
    if node.get("kind") == "CompoundStmt":
        return any(map(_always_jumps, inner))
    return node.get("kind") in _JUMPS or (
        bool(node.get("hasElse")) and all(map(_always_jumps, inner[-2:]))
    )


def _loop_parts(node: Node) -> tuple[list[Node], Node, Node, list[Node]]:
    """Return what runs before a loop, its test, its step and its body. What it lacks is empty."""
    kind, inner = node["kind"], children(node)
    if node.get("hasVar") or (kind == "ForStmt" and inner[1]):
        raise TranslationError("polyir cannot hold a declaration in a loop's condition")
    if kind == "CXXForRangeStmt":
        return inner[:-4], inner[-4], inner[-3], inner[-2:]
    if kind == "ForStmt":
        return inner[:1], inner[2], inner[3], inner[4:]
    return ([], inner[1], {}, inner[:1]) if kind == "DoStmt" else ([], inner[0], {}, inner[1:])


class CStatements(CExpressions):
    """The part of a translation that builds control flow."""

    @contextmanager
    def construct(self, jump: str) -> Iterator[Register]:
        """Let a kind of jump leave what is built meanwhile, and yield the flag that it sets."""
        flag = self.flow.declare("done", BOOL, self.out.convert(0, BOOL))
        self.scope.exits.append((jump, flag))
        yield flag
        self.scope.exits.pop()

    def _flag(self, flag: Register) -> TypedValue:
        found = self.flow.read(flag) if flag in self.scope.taken else self.out.convert(0, BOOL)
        assert isinstance(found, TypedValue)
        return found

    def _going_on(self, build: Callable[[], object]) -> None:
        """Build what runs only if no jump has been taken, and so where all flags are clear."""
        for _, flag in self.scope.exits:
            self.flow.write(flag, self.out.convert(0, BOOL))
        build()

    def _unless(self, flag: Register, build: Callable[[], object]) -> None:
        self.flow.branch(self.out.negated(self._flag(flag)), partial(self._going_on, build))

    def run(self, statements: list[Node], is_block: bool = True) -> None:
        """Translate some statements. If they are a block, their arrays end with it."""
        count = len(self.memory.made)
        self._sequence(statements)
        if is_block:
            for cells in self.memory.made[count:]:
                cells.has_ended = True
            del self.memory.made[count:]

    def _sequence(self, statements: list[Node]) -> None:
        for position, node in enumerate(statements):
            if node.get("kind") == "IfStmt" and self._takes_the_rest(node):
                self.at(node, partial(self._if, rest=statements[position + 1 :]))
                return
            self.at(node, self._statement)
            if self.scope.exits and known(self._flag(self.scope.exits[-1][1])) != 0:
                if rest := statements[position + 1 :]:
                    self._unless(self.scope.exits[-1][1], partial(self._sequence, rest))
                return

    def _takes_the_rest(self, node: Node) -> bool:
        """After `if (c) return;`, what follows is as good as its `else`."""
        return any(map(_always_jumps, children(node)[-2 if node.get("hasElse") else -1 :]))

    def _statement(self, node: Node, label: str = "") -> None:
        kind, inner = node.get("kind", "NullStmt"), children(node)
        if "valueCategory" in node:
            self.discard(node)
        elif kind == "CompoundStmt":
            self.run(inner)
        elif kind == "DeclStmt":
            for each in [each for each in inner if each["kind"] not in _INERT]:
                if each["kind"] != "VarDecl":
                    raise refusal(each["kind"])
                self.at(each, self.declare)
        elif kind in ("LabelStmt", "AttributedStmt"):
            self.at(inner[-1], partial(self._statement, label=node.get("name", label)))
        elif kind == "IfStmt":
            self._if(node, [])
        elif kind in LOOPS:
            self._loop(node, label)
        elif kind == "SwitchStmt":
            self._switch(node)
        elif kind in _JUMPS:
            self._jump(node)
        elif kind != "NullStmt":
            raise refusal(kind)

    def _if(self, node: Node, rest: list[Node]) -> None:
        *before, test, then, otherwise = children(node) + ([] if node.get("hasElse") else [{}])
        self.run(before, False)
        arms = [[arm] if _always_jumps(arm) else [arm, *rest] for arm in (then, otherwise)]
        self.flow.branch(self.truth(test), partial(self.run, arms[0]), partial(self.run, arms[1]))

    def _jump(self, node: Node) -> None:
        scope, given = self.scope, children(node)
        depths = [k for k, (jump, _) in enumerate(scope.exits) if jump == node["kind"]]
        if not depths:
            raise TranslationError("polyir cannot jump out of an expression")
        if given and scope.result is None:
            self.discard(given[0])
        elif given and scope.result is not None:
            is_reference = scope.result_type.kind is CKind.REFERENCE
            value = self.address(given[0]) if is_reference else self.value(given[0])
            if is_reference:
                self.memory.store(scope.result, value)
            else:
                self.put(scope.result, value, scope.result_type)
        for _, flag in scope.exits[depths[-1] :]:
            scope.taken.add(flag)
            self.flow.write(flag, self.out.convert(1, BOOL))

    def _loop(self, node: Node, label: str) -> None:
        kind, (before, test, step, body) = node["kind"], _loop_parts(node)
        self.run(before, False)
        with self.construct(BREAK) as done:

            def iterate() -> None:
                with self.construct(CONTINUE):
                    self._going_on(partial(self.run, body))
                self._unless(done, partial(self._sequence, [step] if step else []))

            def goes_on() -> TypedValue:
                if kind == "DoStmt":
                    iterate()
                result = self.flow.declare("holds", BOOL, self.out.convert(0, BOOL))
                holds = partial(self.truth, test) if test else partial(self.out.convert, 1, BOOL)
                is_running = self.out.negated(self._flag(done))
                self.flow.branch(is_running, lambda: self.flow.write(result, holds()))
                found = self.flow.read(result)
                assert isinstance(found, TypedValue)
                return found

            loop = self.flow.loop(goes_on, (lambda: None) if kind == "DoStmt" else iterate)
        if loop is not None and (label or loop.definition.loop):
            counter = loop.entry().arguments[0].name.lstrip("%_") if not label else ""
            loop.attributes = loop.attributes | name_attribute(label or counter)
        direct(self, node, loop)

    def _switch(self, node: Node) -> None:
        *before, test, body = children(node)
        self.run(before, False)
        out, value = self.out, self.number(test)
        statements = children(body) if body["kind"] == "CompoundStmt" else [body]
        sections: list[tuple[list[TypedValue | None], list[Node]]] = []
        for each in statements:
            if each["kind"] in _CASES:
                sections.append(([], []))
            while each["kind"] in _CASES:
                *ends, each = children(each)
                sections[-1][0].append(self._matches(value, ends) if ends else None)
            if sections:
                sections[-1][1].append(each)
            elif each["kind"] != "DeclStmt" or any("init" in c for c in children(each)):
                self.at(each, _refuse_unreachable)
            else:
                self.at(each, self._statement)
        either = partial(out.op, "ori", BOOL)
        matched = [flag for flags, _ in sections for flag in flags if flag is not None]
        is_default = out.negated(reduce(either, matched, out.convert(0, BOOL)))
        with self.construct(BREAK) as done:
            falls = out.convert(0, BOOL)
            for flags, own in sections:
                if known(falls) != 0:
                    falls = out.op("select", BOOL, self._flag(done), 0, falls)
                entered = reduce(either, [flag or is_default for flag in flags], falls)
                outer = dict(self.scope.bindings)
                self.flow.branch(entered, partial(self._going_on, partial(self.run, own)))
                self.scope.bindings = outer
                falls = out.convert(0, BOOL) if any(map(_always_jumps, own)) else entered

    def _matches(self, value: TypedValue, ends: list[Node]) -> TypedValue:
        """GNU's `case 1 ... 5` has two ends."""
        out = self.out
        numbers = [out.convert(self.number(each), value.type) for each in ends]
        if len(numbers) == 1:
            return compare(out, "==", value, numbers[0])
        return out.op(
            "andi", BOOL, *map(partial(compare, out), (">=", "<="), (value, value), numbers)
        )


def _refuse_unreachable(_: Node) -> None:
    raise TranslationError("this stands before the first case, and so never runs")
