"""What a C function does otherwise than a C++ one: its heap, and `restrict`."""

from __future__ import annotations

from collections.abc import Hashable

from polyir.affine.expr import Expr
from polyir.codegen.arrays import CArray, Held, pointer_declarator
from polyir.codegen.writer import MAX_STACK_BITS, CWriter
from polyir.dialects.func.ops import is_noalias
from polyir.dialects.libm import library_function
from polyir.dialects.memref.ops import MEMREF_GET_GLOBAL
from polyir.ir.core import Op, Value
from polyir.ir.symbols import is_private
from polyir.ir.types import MEMREF, Type
from polyir.ir.verify import text_of


class C99Writer(CWriter):
    """Writes one C function. It has no static variables, so threads may call it at once."""

    def declare_array(self, array: CArray, count: Expr, type_: Type) -> CArray:
        """Declare a new array, on the heap if it is large."""
        if count.constant * array.element.width <= MAX_STACK_BITS:
            return super().declare_array(array, count, type_)
        self.declare_on_heap(array, count)
        return array

    def declare_on_heap(self, array: CArray, count: Expr) -> None:
        """Declare an array that lasts until its block ends."""
        text = f"{array.element} {pointer_declarator(array)} = {self._allocation(array, count)}"
        self.code.declare(array.name, text)
        self.code.defer(f"free({array.name});")

    def resize(self, array: CArray, count: Expr) -> None:
        """Give an array on the heap room for `count` elements, whose values are lost."""
        self.code.say(f"free({array.name});")
        self.code.assign(array.name, self._allocation(array, count))

    def _allocation(self, array: CArray, count: Expr) -> str:
        return f"polyir_allocate({self.indices.code(count)}, sizeof({array.element}))"

    def parameter(self, wish: str, type_: Type, holder: Hashable) -> tuple[Held, list[str]]:
        """Return a parameter and its declarations, with `restrict` where that is proved."""
        held, (own, *extras) = super().parameter(wish, type_, holder)
        argument = self.unit.argument_of(holder)
        if isinstance(held, CArray) and argument is not None:
            own = self.qualified(own, argument)
        return held, [own, *extras]

    def qualified(self, declaration: str, argument: Value) -> str:
        """Return the declaration of an array parameter, with `restrict` if it is known to be so."""
        if "restrict" in declaration or argument.type.kind != MEMREF or argument.block is None:
            return declaration
        is_marked = is_noalias(self.function, argument.block.arguments.index(argument))
        if not is_marked and not self._is_alone(argument):
            return declaration
        if "*" in declaration:
            return declaration.replace("*", "*restrict ", 1)
        return declaration.replace("[", "[restrict ", 1)

    def _is_alone(self, argument: Value) -> bool:
        """Return whether the function reaches an argument's memory in no other way."""
        unit, aliasing = self.unit, self.unit.aliasing
        if not unit.noalias or argument.type.kind != MEMREF or argument.block is None:
            return False
        others = [v for v in argument.block.arguments if v is not argument]
        root = aliasing.root_of(argument)
        arrays = [aliasing.root_of(v) for v in others if v.type.kind == MEMREF]
        reached = (self.function, *unit.reached_from(self.function))
        if any(each.body() is None and not library_function(each) for each in reached):
            return False  # Another file's function may know the array as a global.
        ops = [op for each in reached for op in each.walk()]
        return all(aliasing.are_separate(root, other) for other in arrays) and not any(
            self._may_be_passed(op) for op in ops if op.definition is MEMREF_GET_GLOBAL
        )

    def _may_be_passed(self, user: Op) -> bool:
        """Return whether the global that an op names is a variable that may be an argument."""
        found = self.unit.symbols.find(text_of(user, "name"), user)
        if found is None or "constant" in found.attributes:
            return found is None
        return not is_private(found) or self.unit.is_passed(found)
