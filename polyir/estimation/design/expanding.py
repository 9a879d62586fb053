"""Turns the ops that have no regions into signals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Final

from polyir.affine.expr import Expr
from polyir.dialects.libm import library_function
from polyir.estimation.costs import CostTable
from polyir.estimation.design.adapter import WIRING, folding_word, last_word, operator_of, passed_on
from polyir.estimation.design.datapaths import Datapath, Signal, Store, cell_at
from polyir.estimation.design.numbers import Numbers
from polyir.estimation.design.places import Position
from polyir.estimation.design.steps import Series, Straight
from polyir.estimation.design.stores import Stores, is_storage
from polyir.ir.core import Effect, EffectKind, Op, Value
from polyir.ir.symbols import Symbols
from polyir.ir.traits import CONSTANT, NO_EFFECTS, OPAQUE_OP, PINNED
from polyir.ir.types import FLOAT, UNKNOWN, builtin_type
from polyir.polyhedral.terms import Term

_EXTENSIONS: Final = ("extsi", "extui", "index_cast", "index_castui", "trunci", "fixed_to_fixed")


class Expander:
    """Adds ops to the open datapath of `series`, at `place`.

    `unknown` has the ops whose latency cannot be told, each with the reason. `escaped` has the
    streams that such ops, or the top's caller, may use.
    """

    def __init__(self, top: Op, symbols: Symbols, costs: CostTable, deadline: float) -> None:
        self.costs, self.numbers = costs, Numbers(top, deadline)
        self.stores = Stores(top, symbols, self.numbers)
        self.place = Position()
        self.series = Series(top, self.place)
        self.unknown: dict[Op, str] = {}
        self.escaped: set[Store] = set()
        self.tests: list[Signal] = []  # These conditions on data lead to the present place.
        self._open: Datapath | None = None
        self._signals: dict[Value, Signal] = {}
        self._effects: dict[Op, list[Effect]] = {}
        self._repeats = False  # The open datapath is that of a pipelined loop.

    def datapath(self, op: Op) -> Datapath:
        """Return the datapath to which signals are added, which may begin at `op`."""
        if self._open is None:
            self._open = Datapath(self.costs)
            self.series.steps.append(Straight(op, self.series.place, self._open))
        return self._open

    def signal(self, value: Value) -> Signal | None:
        """Return the signal of a value, unless it is at hand from the start or is affine."""
        return self._signals.get(value)

    def signals(self, values: Sequence[Value]) -> list[Signal]:
        """Return the signals of those values that have one."""
        return [self._signals[each] for each in values if each in self._signals]

    def define(self, value: Value, signal: Signal) -> None:
        """Make a signal the present one of a value."""
        self._signals[value], self.numbers.terms[value] = signal, signal.term

    def set_number(self, value: Value, number: Expr) -> None:
        """Make a value an affine number."""
        self._signals.pop(value, None)
        self.numbers.assign(value, number)

    def bind(self, targets: Sequence[Value], sources: Sequence[Value]) -> None:
        """Make each target another name for its source."""
        found = [self.signal(each) for each in sources]
        self.numbers.bind(targets, sources)
        self.stores.bind(targets, sources)
        for target, signal in zip(targets, found, strict=False):
            if signal is None:
                self._signals.pop(target, None)
            else:
                self._signals[target] = signal

    def new_signal(self, op: Op, value: Value, inputs: Sequence[Signal] = ()) -> Signal:
        """Return a signal of a value's type, which is in no datapath yet."""
        return Signal(op, Term(builtin_type(value.type), op), self.place, inputs)

    def materialized(self, op: Op, value: Value) -> Signal:
        """Return the signal of a value, which is made for it if it has none."""
        found = self.signal(value)
        if found is None:
            found = Signal(op, self.numbers.term(value), self.place)
            found.varies = self._varies(value)
        return found

    def expand(self, op: Op) -> None:
        """Add what an op without regions does."""
        for result in op.results:
            self._signals.pop(result, None)
        is_affine, access = self.numbers.evaluate(op), op.stream_access()
        if op.has(PINNED) or (is_affine and self._is_free(op)):
            return
        if op.has(OPAQUE_OP):
            self.give_up(op, "polyir does not know this op")
        elif op.definition.view is not None:
            self.stores.view(op)
        elif (source := passed_on(op)) is not None:
            self.bind(op.results, [source])
        elif access is not None:
            indices = self.numbers.results(access.subscript)
            self.touch(op, access.stream, indices, (), access.value, access.is_write)
        elif op.definition.effects is not None and not op.has(NO_EFFECTS):
            self._apply_effects(op)
        else:
            self.compute(op, folding_word(op) or last_word(op), op.operands)

    def call_outside(self, op: Op, callee: Op | None) -> None:
        """Add a call of a function that has no body."""
        self.numbers.forget(op.results)
        if word := library_function(callee):
            self.compute(op, word, op.operands)
        else:
            self.give_up(op, "the file does not have the body of what it calls")

    def give_up(self, op: Op, reason: str) -> None:
        """Note an op of unknown latency, whose results follow from all its operands."""
        self.unknown.setdefault(op, reason)
        self.escape([value for each in op.walk() for value in each.operands])
        self.numbers.forget(op.results)
        datapath = self.datapath(op)
        unknown = Signal(op, Term(op.results[0].type if op.results else UNKNOWN, op), self.place)
        unknown.inputs, unknown.is_kept, unknown.varies = self.signals(op.operands), True, True
        datapath.is_known = False
        datapath.add(unknown)
        for result in op.results:
            self.define(result, datapath.add(self.new_signal(op, result, [unknown])))

    def escape(self, values: Sequence[Value]) -> None:
        """Note that code which we do not see gets these values."""
        stores = [self.stores.window(each).store for each in values if is_storage(each.type)]
        self.escaped.update([each for each in stores if each.is_stream()])

    def _is_free(self, op: Op) -> bool:
        """Affine arithmetic hides in the control of a loop. A product of variables does not."""
        number = self.numbers.term(op.results[0]).number
        is_linear = number is None or all(
            each.divisor or not each.operands for each in number.atoms
        )
        return is_linear or operator_of(last_word(op)) not in ("muli", "divi")

    def _varies(self, value: Value) -> bool:
        term = self.numbers.term(value)
        is_fixed = term.number is not None and self.numbers.integers.is_fixed(term.number)
        return self._repeats and term.is_affine() and not is_fixed

    def _bits(self, value: Value) -> int:
        """Return how many bits of a number matter."""
        type_, number = builtin_type(value.type.scalar()), self.numbers.term(value).number
        if number is not None:
            low, high = self.numbers.integers.variables.interval(number)
            return min(max(low.bit_length(), high.bit_length()) + 1, type_.width or 64)
        signal = self.signal(value)
        return signal.bits if signal is not None and signal.bits else type_.width

    def compute(self, op: Op, word: str, operands: Sequence[Value]) -> None:
        """Add an op without effects, which does what `word` says."""
        if not op.results:
            return
        result, name = op.results[0], operator_of(word)
        widths = [self._bits(each) for each in operands]
        made = Signal(op, self.numbers.term(result), self.place, self.signals(operands))
        made.word, made.bits = word, builtin_type(result.type.scalar()).width
        made.count = math.prod((operands[0] if folding_word(op) else result).type.shape or ())
        made.varies = any(self._varies(each) for each in operands if each not in self._signals)
        if op.has(CONSTANT) or op.integer() is not None or op.definition.index_maps is not None:
            name = "addi" if operands else WIRING
        elif name in ("muli", "divi", "shift") and result.type.scalar().kind != FLOAT:
            name = self._with_constant(name, operands)
        if word in _EXTENSIONS or word in ("addi", "subi", "muli"):
            grown = sum(widths) if word == "muli" else max(widths) + (word not in _EXTENSIONS)
            made.bits = min(made.bits, grown) or made.bits
        if folding_word(op):
            made.levels = [max(made.count - 1, 1).bit_length()] * len(made.inputs)
        if name != WIRING:
            bits = min(max(widths, default=0), made.bits) if name == "muli" else max(widths or [0])
            made.cost = self.costs.of(name, bits)
            if made.cost is None:
                self.give_up(op, f"the table of operators has no '{name}' for {bits} bits")
                return
        sources = [self.signal(each) or self._identity(each) for each in operands]
        key = (
            op.definition,
            *[each.text for each in op.attributes.values()],
            result.type.key,
            word,
        )
        found = self.datapath(op).shared((key, *sources), made)
        for each in op.results:
            self._signals[each] = found
        self.numbers.terms[result] = found.term

    def _identity(self, value: Value) -> object:
        term = self.numbers.term(value)
        return term.number or term.truth or term

    def _with_constant(self, name: str, operands: Sequence[Value]) -> str:
        """Return the cheaper operator that does for a constant operand."""
        given = operands[::-1] if name == "muli" else operands[-1:]
        numbers = [self.numbers.term(each).number for each in given]
        known = [abs(each.constant) for each in numbers if each is not None and not each.atoms]
        if not known:
            return name
        if name == "shift" or known[0].bit_count() <= 1:
            return WIRING
        return "addi" if name == "muli" and is_sum_of_two_shifts(known[0]) else "muli"

    def _apply_effects(self, op: Op) -> None:
        if op not in self._effects:
            self._effects[op] = op.effects() or []
        for effect in self._effects[op]:
            if effect.kind is EffectKind.FREE:
                continue
            if effect.kind is EffectKind.ALLOCATE and is_storage(effect.memref.type):
                self.stores.allocate(effect.memref, self.place)
            elif effect.subscript is None:
                self.give_up(op, "polyir cannot tell which elements it touches")
                return
            else:
                self._access(op, effect)

    def _access(self, op: Op, effect: Effect) -> None:
        assert effect.subscript is not None
        indices, is_write = self.numbers.results(effect.subscript), effect.kind is EffectKind.WRITE
        value, operands = effect.value, effect.subscript.operands
        if word := folding_word(op):  # It updates the element with its first operand.
            value = op.results[0]
            if is_write:
                read = self._signals[value]
                self.compute(op, word, [value, op.operands[0]])
                self.touch(op, effect.memref, indices, operands, value, True)
                self.define(value, read)
                return
        lanes: list[Signal] = []
        for lane in range(effect.lanes):
            moved = [*indices[:-1], indices[-1].shifted(lane)] if lane else indices
            lanes += self.touch(op, effect.memref, moved, operands, value, is_write)
        if len(lanes) > 1 and value is not None:
            self.define(value, self.datapath(op).add(self.new_signal(op, value, lanes)))

    def touch(
        self,
        op: Op,
        memref: Value,
        indices: list[Expr],
        operands: Sequence[Value],
        value: Value | None,
        is_write: bool,
    ) -> list[Signal]:
        """Add a write of `value`, or return a read into it. `operands` gave the `indices`."""
        window, datapath = self.stores.window(memref), self.datapath(op)
        cell = cell_at(window, indices if window.store.shape or window.basis else [])
        placing = self.signals([*operands, *window.operands])
        address = [each for each in placing if not each.term.is_affine()]
        inputs = [self.materialized(op, value), *address] if is_write and value else address
        access = self.new_signal(
            op, value or memref, inputs + self.tests * (is_write or window.store.is_stream())
        )
        access.is_irregular = any(each.owner is datapath and each.varies for each in address)
        access.varies = self._repeats
        if is_write:
            datapath.store(access, cell)
            return []
        found = datapath.load(access, cell)
        if value is not None:
            self.define(value, found)
        return [found]


def is_sum_of_two_shifts(factor: int) -> bool:
    """Return whether a product with this constant needs an adder at most, and no multiplier."""
    return factor.bit_count() <= 2 or (factor + (factor & -factor)).bit_count() == 1
