"""A function as loops and the accesses in them, each with the facts under which it runs."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from polyir.affine.conditions import Condition, Constraint, all_of
from polyir.affine.expr import is_semi_affine
from polyir.affine.solve.solver import Point, Solver
from polyir.analysis.callers import Given
from polyir.analysis.loops.ranges import VariableRanges
from polyir.analysis.memory.accesses import Access
from polyir.analysis.memory.aliasing import Aliasing
from polyir.analysis.memory.footprints import Footprints
from polyir.analysis.memory.sizes import Sizes
from polyir.analysis.values.control_flow import is_assertion
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel
from polyir.analysis.values.loop_view import Loop, loops_of, user_name
from polyir.ir.core import Block, MapResult, Op, Value, line_of
from polyir.ir.nesting import is_within
from polyir.ir.symbols import symbol_name
from polyir.ir.traits import CALL, PINNED
from polyir.support.errors import LimitError, SetError
from polyir.support.names import NameTable


class Surroundings(NamedTuple):
    """Where an op stands. `checked` are the assertions on data that have held before it."""

    facts: Facts
    loops: tuple[Loop, ...]
    irregular: tuple[Op, ...]
    checked: tuple[Condition, ...] = ()


# This gives a call's accesses element by element, or None if they are known only by array.
CallAccesses = Callable[["Nest", Op, Facts], "list[Access] | None"]


class Nest:
    """The loops and accesses of one function, which must not change meanwhile.

    `blockers` are the ops with unknown effects. `given` tells what holds at the function's top.
    The variables in `vague` stand for data in callees. Updates that a caller lists in `regrouped`
    may change places with those of the same kind.
    """

    def __init__(
        self,
        function: Op,
        aliasing: Aliasing,
        solver: Solver,
        given: Given | None = None,
        call_accesses: CallAccesses | None = None,
    ) -> None:
        self.function, self.aliasing, self.solver = function, aliasing, solver
        self.model = IntegerModel()
        self.sizes = Sizes(self.model)
        self.loops: list[Loop] = []
        self.accesses: list[Access] = []
        self.blockers: list[Op] = []
        self.has_queues = False
        self.calls: dict[Op, Surroundings] = {}
        self.vague: set[str] = set()
        self.regrouped: dict[Access, object] = {}
        self.updates: dict[Access, object] | None = None  # The first to need them finds them.
        known = [] if given is None else given(function, self.model)
        self.top = Facts(self.model, solver, known, True)
        self._call_accesses = call_accesses
        self._footprints = Footprints(aliasing)
        self._accesses_by_loop: dict[Loop, list[Access]] = {}
        self._blockers_by_loop: dict[Loop, list[Op]] = {}
        self._loops_by_key: dict[str, Loop] = {}
        self._ranges: dict[Facts, VariableRanges] = {}
        self._places: dict[Access, int] = {}
        self._place_numbers: dict[object, int] = {}
        self._repeated = _on_cycles(function)
        self._stretch = 0
        for number, block in enumerate(function.blocks()):
            self._visit(block, Surroundings(self.top, (), (function,) if number else ()))

    def accesses_in(self, loop: Loop) -> list[Access]:
        """Return the accesses in a loop, at any depth."""
        return self._accesses_by_loop.get(loop, [])

    def blockers_in(self, loop: Loop) -> list[Op]:
        """Return the ops in a loop whose effects are unknown."""
        return self._blockers_by_loop.get(loop, [])

    def ranges(self, facts: Facts) -> VariableRanges:
        """Return what some facts of this function say of each variable alone."""
        found = self._ranges.get(facts)
        if found is None:
            found = self._ranges[facts] = VariableRanges(facts.box())
        return found

    def place_of(self, access: Access) -> int:
        """Return a number that accesses share if they touch the same elements at the same times."""
        number = self._places.get(access)
        if number is None:
            elements, where = access.elements, (access.root, access.facts, access.loops)
            key: object = (where, access.irregular)
            if elements is not None:
                indices = "|".join([index.key() for index in elements.indices])
                key = (key, elements.base, indices, elements.lanes)
            number = self._places[access] = self._place_numbers.setdefault(key, len(self._places))
        return number

    def loop_of(self, op: Op) -> Loop:
        """Return the view of a loop. Raises LimitError if its bounds were too deep to model."""
        for loop in self.loops:
            if loop.op is op:
                return loop
        raise LimitError(f"the bounds of the loop on line {line_of(op)} nest too deeply")

    def find_loop(self, which: object) -> Loop:
        """Return the loop on a line, or of a name. Raises SetError unless there is exactly one."""
        name = user_name(which) if isinstance(which, str) else which
        found = [each for each in self.loops if which in (each.name, line_of(each.op))]
        found = found or [each for each in self.loops if user_name(each.value.name) == name]
        if len(found) != 1:
            listed = ", ".join(
                [f"{each.name} (line {line_of(each.op)})" for each in found or self.loops]
            )
            problem = f"{'several loops are' if found else 'no loop is'} called {which!r}"
            raise SetError(
                f"in @{symbol_name(self.function)}, {problem}; there are {listed or 'none'}"
            )
        return found[0]

    def _visit(self, block: Block, place: Surroundings) -> None:
        if block.first is not None and block is not block.parent.blocks[0]:
            place = place._replace(facts=_exact(place.facts.within_region(block.first)))
        for op in block.ops():
            self._add_accesses(op, place)
            with suppress(LimitError):
                self.sizes.note(op)
            for index, region in enumerate(op.regions):
                inner = self._enter(op, index, place)
                for each in region.blocks:
                    self._visit(each, inner)
                self._stretch += inner.loops is not place.loops
            if is_assertion(op):
                place = self._after(op, place)

    def _after(self, assertion: Op, place: Surroundings) -> Surroundings:
        """An assertion on data is kept apart, or it would put every later access in doubt."""
        facts = _exact(place.facts.after(assertion))
        added = facts.conditions[len(place.facts.conditions) :]
        if self.is_affine(added):
            return place._replace(facts=facts)
        return place._replace(checked=(*place.checked, *added))

    def _related(self, access: Access, checked: tuple[Condition, ...]) -> list[Condition]:
        """Return the conditions that speak of some data in the subscripts of an access."""
        places: list[Condition] = [Constraint(index, False) for index in access.subscripts or ()]
        keys = all_of(self.model.with_axioms(places)).variables()
        data = {key for key in keys if not self.is_given(key)}
        with_axioms = self.model.with_axioms
        return [c for c in checked if not data.isdisjoint(all_of(with_axioms([c])).variables())]

    def _add_accesses(self, op: Op, place: Surroundings) -> None:
        accesses = [] if op.has(PINNED) else self._footprints.own_accesses(op, place.facts)
        if op.has(CALL):
            self.calls[op] = place
            if accesses and self._call_accesses is not None:
                accesses = self._call_accesses(self, op, place.facts) or accesses
        if accesses is None:
            self.blockers.append(op)
            for loop in place.loops:
                self._blockers_by_loop.setdefault(loop, []).append(op)
        for access in accesses or ():
            access.loops, access.irregular = place.loops, place.irregular
            for condition in self._related(access, place.checked) if place.checked else ():
                access.facts = access.facts.assuming(condition)
            access.position, access.stretch = len(self.accesses), self._stretch
            self.accesses.append(access)
            self.has_queues = self.has_queues or access.is_queued()
            for loop in place.loops:
                self._accesses_by_loop.setdefault(loop, []).append(access)

    def _enter(self, op: Op, region: int, place: Surroundings) -> Surroundings:
        facts, loops, irregular = place.facts.inside(op, region), place.loops, place.irregular
        if not facts.exact or len(op.regions[region].blocks) > 1:
            facts, irregular = _exact(facts), (*irregular, op)
        with suppress(LimitError):
            for loop in loops_of(op, place.facts, loops):
                # The variables of one parallel loop start together, so they share their facts.
                loop.outside, loop.known_inside, loops = place.facts, facts, loop.around
                self.loops.append(loop)
                self._loops_by_key[loop.key] = loop
                self._stretch += 1
        return Surroundings(facts, loops, irregular, place.checked)

    def _home(self, key: str) -> Value | None:
        """Return the value that changes whenever this variable does; None if others define it."""
        value = self.model.values[key]
        meaning = self.model.meaning(value)
        if value.op is None or meaning is None or meaning[0] == MapResult.ONLY:
            return None if value.home() is None else value
        if meaning[0] != MapResult.AXIS:
            return None
        # A size changes with its memref, and with its axis too unless that is a constant.
        return value if self.model.results(meaning[1])[0].atoms else value.op.operands[0]

    def is_given(self, key: str) -> bool:
        """Return whether a variable of the model is an induction variable or a parameter."""
        return key in self._loops_by_key or self.is_parameter(key)

    def is_parameter(self, key: str) -> bool:
        """Return whether a variable has one value for the whole of a call."""
        home = self._home(key)
        return home is not None and self.is_defined_once(home)

    def is_defined_once(self, value: Value) -> bool:
        """Return whether `value` stands directly in the function, and on no cycle of branches."""
        return value.parent_op() is self.function and value.home() not in self._repeated

    def is_fixed_in(self, key: str, loop: Loop) -> bool:
        """Return whether a variable has one value for the whole of a run of `loop`."""
        if key in self._loops_by_key:
            return self._loops_by_key[key] in loop.around[:-1]
        home = self._home(key)
        return home is not None and not is_within(home, loop.op)

    def is_affine(self, conditions: list[Condition]) -> bool:
        """Return whether the conditions depend on induction variables and parameters alone."""
        atoms = all_of(self.model.with_axioms(conditions)).all_atoms()
        variables = [key for key, atom in atoms.items() if not atom.operands]
        return not any(map(self.is_data, variables)) and not any(
            map(is_semi_affine, atoms.values())
        )

    def is_data(self, key: str) -> bool:
        """Return whether a variable is neither given nor defined by others."""
        return key in self.vague or (not self.is_given(key) and self._home(key) is not None)

    def names(self, keys: list[str]) -> dict[str, str]:
        """Return distinct names for those of the variables that a user can recognise."""
        table, values = NameTable(), self.model.values
        known = filter(self.is_given, dict.fromkeys(keys))
        return {key: table.padded(user_name(values[key].name), "'") for key in known}

    def iteration(
        self, access: Access | Surroundings, point: Point, suffix: str = ""
    ) -> dict[str, int]:
        """Return the induction variables of `access` at a point, and the parameters it fixes."""
        parameters = sorted(k for k in point if k in self.model.values and self.is_parameter(k))
        names = self.names([loop.key for loop in access.loops] + parameters)
        return {name: point.get(key + suffix, point.get(key, 0)) for key, name in names.items()}


def _exact(facts: Facts) -> Facts:
    """A nest tells by `irregular` where its facts say less than is true."""
    return facts if facts.exact else Facts(facts.model, facts.solver, facts.conditions, True)


def _on_cycles(function: Op) -> set[Block]:
    """Return the blocks that may run again: those that a backward branch jumps over."""
    blocks, found = function.blocks(), set[Block]()
    numbers = {block: number for number, block in enumerate(blocks)}
    for number, block in enumerate(blocks):
        for target in () if block.last is None else block.last.successors:
            found.update(blocks[numbers.get(target, 1) : number + 1])
    return found
