"""Translates expressions, but for calls."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from polyir.dialects.directives.c_types import CKind, CType, layout_of
from polyir.frontend.c.building.arithmetic import PREDICATES, binary, compare, scalar_type
from polyir.frontend.c.building.memory import Operand
from polyir.frontend.c.building.places import (
    Address,
    BitSlice,
    Cells,
    Place,
    Record,
    Register,
    as_choice,
    refuse_choice,
)
from polyir.frontend.c.lowering import Unchanging
from polyir.frontend.c.reading.clang import Node
from polyir.frontend.c.reading.declared import refers_to_bits
from polyir.frontend.c.reading.unit import children, integer_in, start_of
from polyir.frontend.c.variables import WRAPPERS, CVariables, is_null, unwrapped
from polyir.frontend.errors import TranslationError
from polyir.frontend.promotion import BOOL
from polyir.frontend.types import Kind, index, int32
from polyir.frontend.values import TypedValue

Meaning = Unchanging | Place  # An expression has a value, or names an object.
_PASSED_ON = {"NoOp", "UserDefinedConversion", "ConstructorConversion", "ToVoid"}
_PASSED_ON |= {"DerivedToBase", "UncheckedDerivedToBase"}
_CONVERSIONS = {
    f"{source}{target}"
    for source in ("Integral", "Floating")
    for target in ("Cast", "ToBoolean", "ToFloating", "ToIntegral")
}
_WORDS = {
    "GotoStmt": "goto",
    "IndirectGotoStmt": "goto",
    "GCCAsmStmt": "assembly",
    "LambdaExpr": "a lambda",
    "CXXNewExpr": "new",
    "CXXDeleteExpr": "delete",
    "CXXThrowExpr": "an exception",
    "CXXTryStmt": "an exception",
    "VAArgExpr": "variable arguments",
    "NullToPointer": "a null pointer",
    "PointerToBoolean": "a test for a null pointer",
    "IntegralToPointer": "a pointer that is made from a number",
    "PointerToIntegral": "a pointer as a number",
    "FunctionToPointerDecay": "a pointer to a function",
    "CaseStmt": "a case within another statement",
    "DefaultStmt": "a case within another statement",
}
_MANY_OPS = 64  # So many harmless ops may run on the right of `&&` or `||`, whatever the left is.


def refusal(kind: str) -> TranslationError:
    """Return the error for a kind of node or of cast that polyir does not translate."""
    return TranslationError(f"polyir cannot hold {_WORDS.get(kind, f'this construct ({kind})')}")


class CExpressions(CVariables):
    """The part of a translation that evaluates expressions."""

    def value(self, node: Node) -> Operand:
        """Evaluate an expression. One of type void gives an arbitrary number."""
        return self.at(node, self._value)

    def _value(self, node: Node) -> Operand:
        found = self._meaning(node)
        if isinstance(found, Unchanging):
            return found.value
        type_ = self.type_of(unwrapped(node) if node.get("path") is None else children(node)[0])
        return self.memory.load(found, type_)

    def discard(self, node: Node) -> None:
        """Evaluate an expression only for what it does."""
        self.at(node, self._meaning)

    def place(self, node: Node) -> Place:
        """Return the object that an expression names, or else a temporary with its value."""
        found = self.at(node, self._meaning)
        if not isinstance(found, Unchanging):
            return found
        if isinstance(found.value, Address) and self.type_of(node).kind is not CKind.POINTER:
            return found.value
        made = self.memory.holding("temporary", found.value)
        if isinstance(made.storage, Register) and node["valueCategory"] == "lvalue":
            made.storage.is_copy = unwrapped(node)["kind"] != "MaterializeTemporaryExpr"
        return made

    def _meaning(self, node: Node) -> Meaning:
        rule = _RULES.get(node["kind"])
        if rule is None:
            raise refusal(node["kind"])
        return rule(self, node)

    def _inner(self, node: Node) -> Meaning:
        return self.at(children(node)[-1], self._meaning)

    def _typed(self, number: Any, node: Node) -> Unchanging:
        return Unchanging(self.out.convert(number, scalar_type(self.type_of(node))))

    def _literal(self, node: Node) -> Meaning:
        is_float = node["kind"] == "FloatingLiteral"
        return self._typed(float(node["value"]) if is_float else integer_in(node), node)

    def _constant(self, node: Node) -> Meaning:
        """Clang has worked out some constants already."""
        is_integer = re.fullmatch(r"-?\d+|true|false", str(node.get("value")))
        if is_integer and not self.type_of(node).format.is_float:
            return self._literal(node)
        return self._inner(node)

    def _named(self, node: Node) -> Meaning:
        id_ = node.get("referencedMemberDecl") or node["referencedDecl"]["id"]
        found = self.binding(id_)
        if isinstance(found, Unchanging) and "number" in self.unit.declarations.get(id_, {}):
            return self._typed(found.value, node)
        return found

    def _member(self, node: Node) -> Meaning:
        if node["referencedMemberDecl"] in self.unit.declarations:
            self.discard(children(node)[0])
            return self._named(node)
        whole = (self.pointer if node["isArrow"] else self.address)(children(node)[0])
        return self.memory.member(whole, node["name"], self.type_of(node))

    def _this(self, _: Node) -> Meaning:
        return self.scope.bindings["this"]

    def _string(self, node: Node) -> Meaning:
        return self.table(node, self.type_of(node).qualified(("const",)), node, True)

    def _aggregate(self, node: Node) -> Meaning:
        """Return a new object that braces, or a constructor without arguments, make."""
        type_ = self.type_of(node)
        made = self.memory.allocate("temporary", type_)
        start = children(node)[0] if node["kind"] == "CompoundLiteralExpr" else node
        self.initialise(made, type_, start, {"id": (node["id"], len(self.design.definitions))})
        return made

    def _constructed(self, node: Node) -> Meaning:
        type_, given = self.type_of(node), children(node)
        if not given:
            return self._aggregate(node)
        if type_.kind is CKind.NUMBER:
            return Unchanging(self.converted(self.number(given[0]), type_))
        if not type_.fields:
            raise TranslationError(f"polyir cannot hold a temporary '{type_}'")
        return self.address(given[0])  # A struct is copied by whatever takes it.

    def _size(self, node: Node) -> Meaning:
        if node["name"] != "sizeof":
            raise TranslationError(f"polyir cannot hold {node['name']}")
        type_ = (
            self.type_of(node, "argType") if "argType" in node else self.type_of(children(node)[0])
        )
        type_ = type_.element if type_.kind is CKind.REFERENCE else type_
        own = scalar_type(self.type_of(node))
        count = self.out.convert(self.elements_in(type_, start_of(node)), own)
        return Unchanging(self.out.op("muli", own, count, layout_of(type_.axes()[1])[0]))

    def _cast(self, node: Node) -> Meaning:
        kind, inner = node["castKind"], children(node)[-1]
        if kind in _PASSED_ON:
            return self.at(inner, self._meaning)
        if kind == "LValueToRValue":
            return Unchanging(self.value(inner))
        if kind in _CONVERSIONS:
            return self._typed(self.number(inner), node)
        if kind == "ArrayToPointerDecay":
            return Unchanging(self.memory.first_element(self.address(inner)))
        if kind == "LValueBitCast":
            return self._recast(self.address(inner), self.type_of(node), self.type_of(inner), True)
        if kind == "BitCast" and self.type_of(node).kind is CKind.POINTER:
            types = self.type_of(node).element, self.type_of(inner).element
            is_explicit = node["kind"] != "ImplicitCastExpr"
            return Unchanging(self._recast(self.pointer(inner), *types, is_explicit))
        raise refusal(kind)

    def _recast(self, pointer: Address, target: CType, source: CType, is_explicit: bool) -> Address:
        """Return a pointer under another type, whose elements must be like those that it has."""
        if target.kind is CKind.VOID:
            return pointer
        (sizes, element), storage = target.axes(), pointer.storage
        if isinstance(storage, Record):
            is_alike = list(storage.members) == [name for name, _ in element.fields]
        else:
            own = element.fields[0][1] if element.kind is CKind.UNION else element
            is_alike = (
                own.kind is CKind.NUMBER and own.format.width == self.memory.type_at(pointer).width
            )
        if not is_alike:
            raise TranslationError(f"polyir cannot point to these elements as '{element}'")
        old = source.axes()[0]
        is_variable = not is_explicit and any(isinstance(n, str) for n in (*sizes, *old))
        if source.kind is not CKind.VOID and (
            old == sizes or (is_variable and len(old) == len(sizes))
        ):
            return pointer
        if not sizes and len(pointer.sizes) == 1:
            return pointer if pointer.subscripts else self.memory.first_element(pointer)
        return self.memory.flat(pointer)

    def _moved(self, pointer: Address, count: TypedValue, target: CType, node: Node) -> Address:
        if target.kind is CKind.VOID:
            raise TranslationError("polyir cannot move a pointer to void")
        stride = partial(self.elements_in, target, start_of(node))
        return self.memory.moved(pointer, self.out.convert(count, index), stride)

    def _subscript(self, node: Node) -> Meaning:
        first, second = map(self.value, children(node))
        pointer, count = (first, second) if isinstance(first, Address) else (second, first)
        if not isinstance(pointer, Address) or not isinstance(count, TypedValue):
            raise refusal("a vector")
        return self._moved(pointer, count, self.type_of(node), node)

    def _unary(self, node: Node) -> Meaning:
        out, sign, inner = self.out, node["opcode"], children(node)[0]
        if sign == "*":
            return self.pointer(inner)
        if sign == "&":
            found = self.address(inner)
            refuse_choice(found)
            # C's programmers walk from an element of one row into the next.
            is_element = len(found.subscripts) == len(found.sizes) > 1
            return Unchanging(self.memory.flat(found) if is_element else found)
        if sign in ("++", "--"):
            return self._stepped(node, inner)
        if sign == "!":
            return self._typed(out.negated(self.truth(inner)), node)
        if sign in ("+", "__extension__"):
            return self._inner(node)
        value = self.number(inner)
        if sign == "~":
            return Unchanging(out.op("xori", value.type, value, -1))
        if sign != "-":
            raise refusal(sign)
        if value.type.kind == Kind.FLOAT:
            return Unchanging(out.op("negf", value.type, value))
        return Unchanging(binary(out, "-", out.convert(0, value.type), value))

    def _stepped(self, node: Node, inner: Node) -> Meaning:
        out, type_, place = self.out, self.type_of(inner), self.place(inner)
        old, sign = self.memory.load(place, type_), node["opcode"][0]
        if isinstance(old, Address):
            new: Operand = self._moved(old, self.memory.index(int(sign + "1")), type_.element, node)
        else:
            is_promoted = old.type.kind != Kind.FLOAT and old.type.width < int32.width
            wide = int32 if is_promoted else old.type
            new = out.convert(
                binary(out, sign, out.convert(old, wide), out.convert(1, wide)), old.type
            )
        self.memory.store(place, new)
        return Unchanging(old) if node["isPostfix"] else self._assigned(node, place, new)

    def _assigned(self, node: Node, place: Place, value: Operand) -> Meaning:
        """In C++, an assignment names its target. Its value need not be loaded again, though."""
        is_memory = isinstance(place, Address) and isinstance(place.storage, Cells)
        is_plain = node["valueCategory"] != "lvalue" or (is_memory and node.get("isRead"))
        return Unchanging(value) if is_plain else place

    def _binary(self, node: Node) -> Meaning:
        sign, (left, right) = node["opcode"], children(node)
        if sign == ",":
            self.discard(left)
            return self.at(right, self._meaning)
        if sign == "=":
            return self._assignment(node, left, right)
        if sign in ("&&", "||"):
            result = self.flow.declare("holds", BOOL, self.out.convert(sign == "||", BOOL))
            flag = self.truth(left) if sign == "&&" else self.out.negated(self.truth(left))
            self.flow.branch(
                flag, lambda: self.flow.write(result, self.truth(right)), cheap_ops=_MANY_OPS
            )
            return self._typed(self.flow.read(result), node)
        first, second = self.value(left), self.value(right)
        if isinstance(first, TypedValue) and isinstance(second, TypedValue):
            act = compare if sign in PREDICATES else binary
            return self._typed(act(self.out, sign, first, second), node)
        if isinstance(first, Address) and isinstance(second, Address):
            return self._typed(self._between(sign, first, second, left), node)
        return Unchanging(self._offset(sign, first, second, self.type_of(node), node))

    def _offset(
        self, sign: str, first: Operand, second: Operand, type_: CType, node: Node
    ) -> Address:
        pointer, count = (first, second) if isinstance(first, Address) else (second, first)
        assert isinstance(pointer, Address)
        assert isinstance(count, TypedValue)
        count = self.out.convert(count, index)
        count = binary(self.out, "-", self.memory.index(0), count) if sign == "-" else count
        return self._moved(pointer, count, type_.element, node)

    def _between(self, sign: str, first: Address, second: Address, node: Node) -> TypedValue:
        """Compare or subtract two pointers."""
        if first.storage is not second.storage:
            raise TranslationError("polyir compares and subtracts pointers only within one array")
        out = self.out
        if (
            first.is_like(second)
            and len(first.parts()) == len(first.subscripts) == 1
            and not first.is_flat
        ):
            ends, stride = [first.subscripts[0], second.subscripts[0]], self.memory.index(1)
        else:
            if first.outer and sign in ("==", "!="):
                raise TranslationError("polyir cannot compare pointers into an array of structs")
            ends = [self.memory.flat(each).subscripts[0] for each in (first, second)]
            stride = self.elements_in(self.type_of(node).element, start_of(node))
        if sign != "-":
            return compare(out, sign, *ends)
        return binary(out, "/", binary(out, "-", *ends), stride)

    def _assignment(self, node: Node, left: Node, right: Node) -> Meaning:
        if is_null(right):
            target = self.address(left)
            if isinstance(target.storage, Register):
                self.flow.unset(target.storage)
            return target
        value, target = self.value(right), self.address(left)
        self.put(target, value, self.type_of(left))
        return self._assigned(node, target, value)

    def _compound(self, node: Node) -> Meaning:
        out, sign, (left, right) = self.out, node["opcode"][:-1], children(node)
        change, place, type_ = self.number(right), self.place(left), self.type_of(left)
        old = self.memory.load(place, type_)
        if isinstance(old, Address):
            new: Operand = self._offset(sign, old, change, type_, node)
        else:
            wide = scalar_type(self.type_of(node, "computeResultType"))
            change = out.convert(change, wide)
            new = out.convert(binary(out, sign, out.convert(old, wide), change), old.type)
        self.memory.store(place, new)
        return self._assigned(node, place, new)

    def _conditional(self, node: Node) -> Meaning:
        test, *arms = children(node)
        type_, flag = self.type_of(node), self.truth(test)
        if type_.kind is CKind.VOID:
            self.flow.branch(flag, partial(self.discard, arms[0]), partial(self.discard, arms[1]))
            return Unchanging(flag)
        if type_.kind in (CKind.ARRAY, CKind.STREAM):
            raise TranslationError("polyir cannot choose between two arrays or streams")
        if refers_to_bits(node):
            return self._choice_of_bits(flag, arms)
        result = self.memory.allocate("choice", type_)

        def pick(arm: Node) -> None:
            self.put(result, self.value(arm), type_)

        self.flow.branch(flag, partial(pick, arms[0]), partial(pick, arms[1]))
        if node["valueCategory"] != "prvalue":
            return as_choice(result)
        return Unchanging(self.memory.load(result, type_))

    def _choice_of_bits(self, flag: TypedValue, arms: list[Node]) -> BitSlice:
        """A range's type does not tell its length, so the first arm gives the result its type."""
        result = self.flow.declare("choice", None)

        def pick(arm: Node) -> None:
            value = self.number(arm)
            result.type = result.type or value.type
            if result.type.width != value.type.width:
                raise TranslationError("polyir needs both ranges of bits to have one length")
            self.memory.store(Address(result), value)

        self.flow.branch(flag, partial(pick, arms[0]), partial(pick, arms[1]))
        whole = as_choice(Address(result))
        return BitSlice(whole, self.out.convert(0, int32), self.memory.type_at(whole).width)

    def _block(self, node: Node) -> Meaning:
        """GNU's `({ ... })` has the value of its last statement."""
        *others, last = children(children(node)[0]) or [{"kind": "NullStmt"}]
        outer, self.scope.exits = self.scope.exits, []
        self.run(others, False)
        if "valueCategory" not in last:
            self.run([last])
        found = self.value(last) if "valueCategory" in last else self.memory.index(0)
        self.scope.exits = outer
        return Unchanging(found)

    def _call(self, node: Node) -> Meaning:
        return self.call(node)


_Rule = Callable[[CExpressions, Node], Meaning]
_ROWS: list[tuple[str, _Rule]] = [
    (
        " ".join(WRAPPERS) + " SubstNonTypeTemplateParmExpr MaterializeTemporaryExpr",
        CExpressions._inner,
    ),
    ("IntegerLiteral FloatingLiteral CharacterLiteral CXXBoolLiteralExpr", CExpressions._literal),
    ("ConstantExpr", CExpressions._constant),
    ("DeclRefExpr", CExpressions._named),
    ("MemberExpr", CExpressions._member),
    ("CXXThisExpr", CExpressions._this),
    ("StringLiteral", CExpressions._string),
    ("InitListExpr CompoundLiteralExpr CXXScalarValueInitExpr", CExpressions._aggregate),
    ("CXXConstructExpr CXXTemporaryObjectExpr", CExpressions._constructed),
    ("UnaryExprOrTypeTraitExpr", CExpressions._size),
    ("ImplicitCastExpr CStyleCastExpr CXXStaticCastExpr CXXFunctionalCastExpr", CExpressions._cast),
    ("CXXReinterpretCastExpr CXXConstCastExpr", CExpressions._cast),
    ("ArraySubscriptExpr", CExpressions._subscript),
    ("UnaryOperator", CExpressions._unary),
    ("BinaryOperator", CExpressions._binary),
    ("CompoundAssignOperator", CExpressions._compound),
    ("ConditionalOperator", CExpressions._conditional),
    ("StmtExpr", CExpressions._block),
    ("CallExpr CXXMemberCallExpr CXXOperatorCallExpr", CExpressions._call),
]
_RULES = {kind: rule for kinds, rule in _ROWS for kind in kinds.split()}
