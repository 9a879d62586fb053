"""What the checked functions of one program share: where they may stop, and their data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from polyir.affine.expr import ZERO
from polyir.analysis.memory.aliasing import RootKind
from polyir.codegen.arrays import CArray, laid_out, pointer_declarator
from polyir.codegen.numbers import CannotEmitError, Number
from polyir.codegen.unit import TranslationUnit
from polyir.dialects.effects import frees
from polyir.execute.interpreter.packed import packed_dtype
from polyir.execute.native.layout import Word
from polyir.ir.attributes import Attribute
from polyir.ir.core import Block, Op, Value
from polyir.ir.symbols import symbol_name
from polyir.ir.types import Type

Raiser = Callable[[Sequence[int]], object]  # It raises an error, given the details of a stop.


@dataclass(frozen=True)
class TrackedArray(CArray):
    """An array in the arena, whose elements may be uninitialised, poison, freed or constant."""


def tracked(array: CArray) -> TrackedArray:
    """Return the same array, marked as one whose states must be looked at."""
    return TrackedArray(**vars(array))


class StopSite(NamedTuple):
    """A place at which a program may stop."""

    op: Op
    raiser: Raiser


class Datum(NamedTuple):
    """A global, or a constant buffer with these `contents`. The `word` tells where it lies."""

    op: Op
    type: Type
    array: CArray
    word: int
    contents: Attribute | None


class NativeUnit(TranslationUnit):
    """The functions that `entry` reaches. Python passes in their data, which keeps C short."""

    def __init__(self, root: Op, entry: Op) -> None:
        super().__init__(root, noalias=False, is_c=True)
        self.entry, self.reached = entry, {entry, *self.reached_from(entry)}
        self.called = self.reached - {entry}
        ops = [op for function in self.reached for op in function.walk()]
        self.frees = any(op.definition.effects is frees for op in ops)
        self.sites: list[StopSite] = []
        self.data: list[Datum] = []
        self.block_words: dict[Block, int] = {}  # A word is set once its block has been entered.
        self.words = int(Word.FIRST_FREE)
        self._outside: dict[object, bool] = {}

    def _name_symbols(self, functions: list[Op], globals_: list[Op]) -> dict[Op, str]:
        return {op: self.names.fresh("own_" + symbol_name(op)) for op in functions + globals_}

    def is_static(self, function: Op) -> bool:
        """Return True, as nothing else links to the program."""
        return True

    def new_word(self) -> int:
        """Return the position of a word that nothing uses yet."""
        self.words += 1
        return self.words - 1

    def site(self, op: Op, raiser: Raiser) -> int:
        """Return the number under which the program reports a stop."""
        self.sites.append(StopSite(op, raiser))
        return len(self.sites)

    def is_from_outside(self, memref: Value) -> bool:
        """Return whether a memref is always a part of one of the entry's arguments."""
        root = self.aliasing.root_of(memref)
        if root.kind != RootKind.PARAMETER or root.function is None:
            return False
        if root not in self._outside:
            calls = self.symbols.callers(root.function)
            self._outside[root] = root.function is self.entry  # A recursive call will find this.
            if calls is not None and root.function is not self.entry:
                self._outside[root] = all(
                    self.is_from_outside(call.operands[root.index]) for call in calls
                )
        return self._outside[root]

    def datum(self, op: Op, type_: Type, element: Number, contents: Attribute | None) -> CArray:
        """Declare a pointer to an array that Python passes in, and return that array."""
        array = tracked(laid_out(self.names.fresh("own_data"), element, type_, lambda _: ZERO))
        if not array.dims or packed_dtype(type_.element or type_) is None:
            raise CannotEmitError(f"a compiled program cannot be given a {type_}")
        self.global_lines.append(f"static {element} {pointer_declarator(array)};\n")
        self.data.append(Datum(op, type_, array, self.new_word(), contents))
        return array

    def _define(self, declaration: Op) -> CArray:
        type_ = declaration.attributes["type"].value
        assert isinstance(type_, Type)
        return self.datum(declaration, type_, self.number(type_, declaration), None)
