"""A function as loops and the statements in them, each with the facts under which it runs."""

from __future__ import annotations

import re

from polyir.affine.conditions import Condition, all_of, at_least
from polyir.affine.expr import ZERO, Atom, Expr, constant, is_semi_affine
from polyir.affine.solve.solver import Point, Solver
from polyir.analysis.memory.accesses import Location, locate
from polyir.analysis.memory.aliasing import Aliasing, Root, view_of
from polyir.analysis.memory.footprints import Footprints
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import IntegerModel
from polyir.dialects.scf.ops import counted_loops
from polyir.ir.core import ALLOCATE, EXACTLY, NO_EFFECTS, READ, SIZE_OF, Block, Effect, Op, Value
from polyir.ir.types import INDEX
from polyir.support.errors import LimitError


class Loop:
    """One counter. `step` is 0 if it is not a constant. `around` ends with the loop itself."""

    def __init__(
        self, op: Op, counter: Value, bounds: tuple[list[Expr], list[Expr], int], place: Place
    ):
        self.op, self.value = op, counter
        self.counter = place.facts.model.expr_of(counter)
        self.key = self.counter.atoms[0].key
        self.lower, self.upper, self.step = bounds
        self.outside = self.inside = place.facts
        self.around: tuple[Loop, ...] = (*place.loops, self)
        self.statements: list[Statement] = []
        self.blockers: list[Op] = []  # the ops in it whose effects are unknown

    @property
    def name(self) -> str:
        """Its `loop_name`, or else its counter's."""
        given = self.op.attributes.get("loop_name")
        return (
            given.value if given and isinstance(given.value, str) else plain_name(self.value.name)
        )


class Place:
    """`irregular` holds the ops around it that run their regions we know not how often."""

    def __init__(self, facts: Facts, loops: tuple[Loop, ...], irregular: tuple[Op, ...]) -> None:
        self.facts, self.loops, self.irregular = facts, loops, irregular


class Statement:
    """One effect of an op on one array. `location` is None if it may touch any element.

    Those with one `stretch` have no loop's start or end between them.
    """

    def __init__(
        self, op: Op, writes: bool, root: Root, effect: Effect | None, place: Place
    ) -> None:
        self.op, self.writes, self.root, self.effect = op, writes, root, effect
        self.facts, self.loops, self.irregular = place.facts, place.loops, place.irregular
        self.location: Location | None = locate(effect, place.facts.model) if effect else None
        self.position = self.stretch = 0


def plain_name(name: str) -> str:
    """`n` for `%n`, as a set would call it; `%0` stays."""
    text = re.sub(r"\W", "_", name.removeprefix("%"))
    is_reserved = text.lower() in ("and", "or", "not", "implies", "exists", "true", "false")
    return "%" + text if is_reserved or not text[:1].isidentifier() else text


def is_within(value: Value, op: Op) -> bool:
    owner = value.parent_op()
    while owner is not None and owner is not op:
        owner = owner.parent_op()
    return owner is not None


class Nest:
    def __init__(
        self,
        function: Op,
        aliasing: Aliasing,
        solver: Solver,
        model: IntegerModel,
        given: list[Condition],
    ):
        self.function, self.aliasing, self.solver, self.model = function, aliasing, solver, model
        self.loops: list[Loop] = []
        self.statements: list[Statement] = []
        self.blockers: list[Op] = []
        self.top = Facts(model, solver, given, True)
        self._footprints = Footprints(aliasing)
        self._counters: dict[str, Loop] = {}
        self._sizes: dict[tuple[Value, int], Expr] = {}
        self._stretch = 0
        for number, block in enumerate(function.blocks()):
            self._visit(block, Place(self.top, (), (function,) * bool(number)))

    def _visit(self, block: Block, place: Place) -> None:
        for op in block.ops():
            self._add_effects(op, place)
            for index, region in enumerate(op.regions):
                inner = self._enter(op, index, place)
                for each in region.blocks:
                    self._visit(each, inner)
                self._stretch += inner.loops is not place.loops

    def _add_effects(self, op: Op, place: Place) -> None:
        made: list[Statement] = []
        if op.definition.effects is not None:
            for effect in [each for each in op.definition.effects(op) if each.kind != ALLOCATE]:
                made.append(
                    Statement(
                        op, effect.kind != READ, self.aliasing.root_of(effect.memref), effect, place
                    )
                )
            self._note_sizes(op)
        elif not op.has(NO_EFFECTS) and op.definition.name not in ("scf.reduce", "cf.assert"):
            footprint = self._footprints.of(op, place.facts) if not op.regions else None
            if footprint is None or footprint.unknown is not None:
                for blockers in (self.blockers, *[loop.blockers for loop in place.loops]):
                    blockers.append(op)
            else:
                accesses = [each for group in footprint.accesses.values() for each in group]
                made = [Statement(op, each.writes, each.root, None, place) for each in accesses]
        elif op.definition.integer is not None and op.results:
            self._note_sizes(op)
        for statement in made:
            statement.position, statement.stretch = len(self.statements), self._stretch
            self.statements.append(statement)
            for loop in place.loops:
                loop.statements.append(statement)

    def _note_sizes(self, op: Op) -> None:
        meaning = None if op.definition.integer is None else op.definition.integer(op)
        if meaning is not None and meaning[0] == SIZE_OF:
            axis = self.model.results(meaning[1])[0]
            if not axis.atoms:
                self._sizes.setdefault(
                    (op.operands[0], axis.constant), self.model.expr_of(op.results[0])
                )
        elif op.definition.name in ("memref.alloc", "memref.alloca"):
            axes = [axis for axis, size in enumerate(op.results[0].type.shape or ()) if size < 0]
            for position, size in zip(axes, op.operands, strict=False):
                self._sizes[op.results[0], position] = self.model.expr_of(size)

    def _enter(self, op: Op, region: int, place: Place) -> Place:
        facts, model = place.facts.inside(op, region), self.model
        irregular = place.irregular
        if not facts.exact or len(op.regions[region].blocks) > 1:
            facts, irregular = Facts(model, self.solver, facts.conditions, True), (*irregular, op)
        counters: list[tuple[Value, tuple[list[Expr], list[Expr], int]]] = []
        try:
            for each in op.definition.ranges(op) if op.definition.ranges is not None else ():
                counters.append(
                    (
                        each.counter,
                        (model.results(each.lower), model.results(each.upper), each.step),
                    )
                )
            for counter, *operands in counted_loops(op):
                start, end, step = [model.expr_of(value) for value in operands]
                is_plain = (
                    not step.atoms and step.constant > 0 and "unsignedCmp" not in op.attributes
                )
                counters.append((counter, ([start], [end], step.constant if is_plain else 0)))
        except LimitError:
            counters = []
        for counter, bounds in counters:
            loop = Loop(op, counter, bounds, place)
            loop.inside, self._stretch = facts, self._stretch + 1
            self.loops.append(loop)
            self._counters[loop.key] = loop
            place = Place(place.facts, loop.around, irregular)
        return Place(facts, place.loops, irregular)

    def size_of(self, memref: Value, axis: int) -> tuple[Expr, list[Condition]]:
        """With what is known of it."""
        size = (memref.type.shape or ())[axis]
        if size >= 0:
            return constant(size), []
        view = view_of(memref)
        if (memref, axis) not in self._sizes:
            is_whole = memref.op is None or memref.op.definition.name == "memref.cast"
            if is_whole and view is not None and view.source and view.source.type.shape:
                return self.size_of(view.source, axis)
            stand_in = Value(f"{memref.name}_size{axis}", INDEX)
            stand_in.op, stand_in.block = memref.op, memref.block
            self._sizes[memref, axis] = self.model.variable(stand_in)
        return self._sizes[memref, axis], [at_least(self._sizes[memref, axis], ZERO)]

    def _home(self, key: str) -> Value | None:
        """The value that changes whenever this variable does; None if others define it."""
        value = self.model.values[key]
        meaning = (
            None
            if value.op is None or value.op.definition.integer is None
            else value.op.definition.integer(value.op)
        )
        if value.op is not None and meaning is not None and meaning[0] != EXACTLY:
            return value.op.operands[0] if meaning[0] == SIZE_OF else None
        return None if value.home() is None else value

    def is_counter(self, key: str) -> bool:
        return key in self._counters

    def is_parameter(self, key: str) -> bool:
        """Whether it has one value for the whole of a call."""
        home = self._home(key)
        return home is not None and home.parent_op() is self.function

    def is_fixed_in(self, key: str, loop: Loop) -> bool:
        if key in self._counters:
            return self._counters[key] in loop.around[:-1]
        home = self._home(key)
        return home is not None and not is_within(home, loop.op)

    def is_affine(self, conditions: list[Condition]) -> bool:
        """Whether they depend on counters and parameters alone, and on no data."""
        atoms: dict[str, Atom] = {}
        all_of(self.model.with_axioms(conditions)).collect_atoms(atoms)
        return not any(
            is_semi_affine(atom)
            or not (
                atom.operands
                or self.is_counter(key)
                or self.is_parameter(key)
                or self._home(key) is None
            )
            for key, atom in atoms.items()
        )

    def names(self, keys: list[str]) -> dict[str, str]:
        """Distinct ones, for the variables that a user can recognise."""
        names: dict[str, str] = {}
        for key in keys:
            if key not in names and (self.is_counter(key) or self.is_parameter(key)):
                name = plain_name(self.model.values[key].name)
                while name in names.values():
                    name += "'"
                names[key] = name
        return names

    def iteration(self, statement: Statement, point: Point, suffix: str = "") -> dict[str, int]:
        """Its counters at a point, and the parameters that the point fixes."""
        parameters = sorted(k for k in point if k in self.model.values and self.is_parameter(k))
        names = self.names([loop.key for loop in statement.loops] + parameters)
        return {name: point.get(key + suffix, point.get(key, 0)) for key, name in names.items()}
