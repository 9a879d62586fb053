"""Folds each temporary that is read once into the statement that reads it.

    float v0 = a[i];
    float v1 = v0 * x;
    float v2 = b[i];        =>    b[i] += a[i] * x;
    float v3 = v2 + v1;
    b[i] = v3;

An expression keeps its variable's type, by a cast if C++ would give it another. It moves only
within a run of plain statements: never into or past a block, nor past text that has no tree.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from polyir.codegen.tidy.expressions import (
    NUMBER_TYPE,
    RELATIONS,
    Syntax,
    Tree,
    combine,
    converted_to,
    read_tree,
    type_named,
)
from polyir.codegen.tidy.lines import BLANK, CodeLine, room_at

_COMPOUND = frozenset("+-*/%&|^")
_DEFINITION = re.compile(rf"(({NUMBER_TYPE}) \w+ = )(.*)(;)")
_ASSIGNMENT = re.compile(r"([^=]*) = (.*);")
_FRAMED = re.compile(r"(return )(.*)(;)|(if \()(.*)(\) \{|\) break;)|()(.*\))(;)")
_HARMLESS_CALL = re.compile(r"(std|polyir)::.*|polyir_(from_)?bits<.*|assert")


class _Contact(IntEnum):
    """The most that a statement or an expression does."""

    COMPUTES = 0
    LOADS = 1
    ACTS = 2


class _Parsed(NamedTuple):
    """A statement: `value` between `before` and `after`, or assigned to `target`.

    `type` is that of the variable that it declares.
    """

    value: Tree
    contact: _Contact
    before: str = ""
    after: str = ";"
    target: Tree | None = None
    type: str = ""

    def trees(self) -> list[Tree]:
        return [self.value] if self.target is None else [self.target, self.value]

    def text(self) -> str:
        if self.target is not None:
            return _assignment(self.target, self.value)
        return f"{self.before}{self.value}{self.after}"


def _assignment(target: Tree, value: Tree) -> str:
    """Return an assignment, as `a += b` where C++ defines that to be the same."""
    is_restored = value.syntax is Syntax.CAST and value.type == target.type != "bool"
    whole = value.parts[0] if is_restored else value
    if whole.syntax is Syntax.INFIX and whole.text in _COMPOUND:
        left, right = whole.parts
        if whole.type == right.type != "" and left == converted_to(whole.type, target):
            if target.type not in ("", "bool", "half") and not target.type.startswith("ap_"):
                return f"{target} {whole.text}= {right};"
    return f"{target} = {value};"


def _may_act(tree: Tree) -> bool:
    if tree.syntax is Syntax.METHOD:
        return not tree.text.startswith(("to_", "range"))
    return tree.syntax is Syntax.CALL and not _HARMLESS_CALL.fullmatch(tree.text)


def _parsed(line: CodeLine, types: Mapping[str, str]) -> _Parsed | None:
    if line.declares:
        found = _DEFINITION.fullmatch(line.text)
        if found is None or (value := read_tree(found[3], types)) is None:
            return None
        loads = any(each.syntax is Syntax.ELEMENT or _may_act(each) for each in value.walk())
        contact = _Contact.LOADS if loads else _Contact.COMPUTES
        is_idle = line.is_removable or (line.assigns and not any(map(_may_act, value.walk())))
        return _Parsed(value, contact if is_idle else _Contact.ACTS, found[1], type=found[2])
    if line.assigns and (found := _ASSIGNMENT.fullmatch(line.text)):
        target, value = read_tree(found[1], types), read_tree(found[2], types)
        if target is None or value is None or any(map(_may_act, target.walk())):
            return None
        return _Parsed(value, _Contact.ACTS, target=target)
    if found := _FRAMED.fullmatch(line.text):
        before, code, after = [group for group in found.groups() if group is not None]
        value = read_tree(code, types)
        return None if value is None else _Parsed(value, _Contact.ACTS, before, after)
    return None


def _bare(tree: Tree) -> Tree:
    while tree.syntax in (Syntax.CAST, Syntax.PREFIX):
        tree = tree.parts[0]
    return tree


def _may_fold_to_zero(tree: Tree) -> bool:
    bare = _bare(tree)
    if bare.syntax is Syntax.LITERAL:
        return not re.search("[1-9]", bare.text)
    return bare.syntax is Syntax.CHOICE or bare.type == "bool"


def _misleads_compilers(tree: Tree) -> bool:
    """GCC turns `0.0 - (double)i` into a negation, which gives -0.0, and warns of `x == x`."""
    if tree.syntax is not Syntax.INFIX:
        return False
    left, right = tree.parts
    if tree.text in RELATIONS:
        return left == right
    plain = (Syntax.NAME, Syntax.ELEMENT, Syntax.LITERAL)
    is_float_sum = tree.text in ("+", "-") and tree.type in ("float", "double")
    return is_float_sum and any(
        _may_fold_to_zero(one) and other.syntax not in plain
        for one, other in ((left, right), (right, left))
    )


class _Movable(NamedTuple):
    """The initialiser of a temporary, and the position of its line."""

    value: Tree
    contact: _Contact
    position: int


def _path_to(name: str, tree: Tree) -> list[tuple[Tree, int]] | None:
    """Return the expressions around a variable, from the inside out, and its place in each."""
    if tree.syntax is Syntax.NAME and tree.text == name:
        return []
    for place, part in enumerate(tree.parts):
        if (path := _path_to(name, part)) is not None:
            return [*path, (tree, place)]
    return None


def _may_stand(moved: _Movable, path: list[tuple[Tree, int]], user: _Parsed) -> bool:
    """Return whether an expression runs as often at the end of `path`, and in the same order."""
    around = {id(tree) for tree, _ in path}
    others = [each for tree in user.trees() for each in tree.walk() if id(each) not in around]
    if path and path[0][1] == 0 and path[0][0].syntax is Syntax.METHOD and _may_act(path[0][0]):
        return False  # The method may change the variable.
    if any(tree.text == "assert" for tree, _ in path) and "," in str(moved.value):
        return False  # It is a macro, which would split its argument at a template's comma.
    acting = [each for each in others if _may_act(each)]
    if moved.contact is _Contact.COMPUTES:
        return all(each.syntax is Syntax.METHOD and len(each.parts) == 1 for each in acting)
    if acting or any(t.text == "assert" or (k and t.text in ("?", "&&", "||")) for t, k in path):
        return False
    if moved.contact is _Contact.LOADS:
        return True
    stored, part = set[int](), user.target
    while part is not None and part.syntax is Syntax.ELEMENT:
        stored.add(id(part))
        part = part.parts[0]
    return not any(each.syntax is Syntax.ELEMENT and id(each) not in stored for each in others)


def _with(user: _Parsed, name: str, moved: _Movable) -> _Parsed | None:
    """Return a statement with an expression in a variable's place, or None if it may not be."""
    for tree in user.trees():
        path = _path_to(name, tree)
        if path is None:
            continue
        if not _may_stand(moved, path, user):
            return None
        made = moved.value
        if path and not any(each.syntax is Syntax.NAME for each in made.walk()):
            return None  # A compiler would warn of what it finds by folding the constant.
        for outer, place in path:
            parts = (*outer.parts[:place], made, *outer.parts[place + 1 :])
            made = combine(outer.syntax, outer.text, parts, outer.type)
            if _misleads_compilers(made):
                return None
        user = user._replace(contact=max(user.contact, moved.contact))
        return user._replace(value=made) if tree is user.value else user._replace(target=made)
    return None


def _temporaries(lines: Sequence[CodeLine]) -> set[int]:
    """Return the positions of the variables that are read once, and never assigned again."""
    found, mentions = set[int](), Counter[str]()
    for position in reversed(range(len(lines))):
        line = lines[position]
        if line.declares and mentions.pop(line.declares, 0) == 1:
            found.add(position)
        mentions.update(line.reads)
        if line.assigns and not line.declares:
            mentions[line.assigns] += 2
    return found


class _Stretch:
    """The temporaries that may still move down, in a run of plain statements."""

    def __init__(self) -> None:
        self._waiting: dict[str, _Movable] = {}
        self._assigned: dict[str, int] = {}
        self._last = dict.fromkeys(_Contact, -1)

    def offer(self, name: str, statement: _Parsed, position: int) -> None:
        """Note the declaration of a temporary."""
        value = statement.value
        if statement.contact is _Contact.ACTS:
            if not any(map(_may_act, value.walk())):
                return  # It is kept in its place for a reason that its text does not show.
            if _may_act(value):  # A call's variable has the type that it returns.
                value = value._replace(type=type_named(statement.type))
        value = converted_to(statement.type, value)
        self._waiting[name] = _Movable(value, statement.contact, position)

    def passed(self, line: CodeLine, statement: _Parsed, position: int) -> None:
        """Note what a statement does, which earlier expressions would have to move past."""
        self._last[statement.contact] = position
        self._assigned[line.assigns] = position
        for call in filter(_may_act, [each for t in statement.trees() for each in t.walk()]):
            self._assigned.update({part.text: position for part in call.parts})  # By reference.

    def take(self, name: str) -> _Movable | None:
        """Return a temporary's initialiser, if it would give the same here."""
        found = self._waiting.pop(name, None)
        if found is None:
            return None
        hazards = [self._assigned.get(t.text, -1) for t in found.value.walk() if t.text]
        hazards += [self._last[_Contact.ACTS]] if found.contact >= _Contact.LOADS else []
        hazards += [self._last[_Contact.LOADS]] if found.contact is _Contact.ACTS else []
        return found if max(hazards, default=-1) <= found.position else None


def _filled(
    statement: _Parsed, offers: dict[str, _Movable], room: int
) -> tuple[_Parsed, list[int]]:
    """Return a statement with as many offers as fit in it, and the positions of those taken."""
    for is_greedy in (True, False):  # All may fit where one alone does not, thanks to `+=`.
        made, taken = statement, list[int]()
        for name, moved in offers.items():
            longer = _with(made, name, moved)
            if longer is not None and (is_greedy or len(longer.text()) <= room):
                made = longer
                taken.append(moved.position)
        if not taken or len(made.text()) <= room:
            break
    return made, taken


def folded(lines: Sequence[CodeLine], depth: int, types: Mapping[str, str]) -> list[CodeLine]:
    """Return the lines of a block at `depth`, with its own temporaries folded."""
    temporaries, kept, run = _temporaries(lines), dict(enumerate(lines)), _Stretch()
    room = room_at(depth)
    for position, line in enumerate(lines):
        statement = _parsed(line, types) if line.depth == depth else None
        if statement is None:
            if line.depth == depth and not (line.declares and BLANK.fullmatch(line.text)):
                run = _Stretch()
            continue
        offers = {name: moved for name in line.reads if (moved := run.take(name))}
        statement, taken = _filled(statement, offers, room)
        reads = [name for name in line.reads if name not in {lines[k].declares for k in taken}]
        reads += [name for each in taken for name in kept.pop(each).reads]
        kept[position] = line._replace(text=statement.text(), reads=reads)
        run.passed(line, statement, position)
        if position in temporaries:
            run.offer(line.declares, statement, position)
        if line.text.startswith("if ("):
            run = _Stretch()
    return list(kept.values())


def compounded(lines: Sequence[CodeLine], depth: int, types: Mapping[str, str]) -> list[CodeLine]:
    """Return what `folded` does for a block that declares nothing, whose statements stand alone."""
    return [folded([line], depth, types)[0] if line.depth == depth else line for line in lines]
