"""What the integers of a function are, as affine expressions over a few variables."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from polyir.affine.conditions import (
    FALSE,
    TRUE,
    Condition,
    Constraint,
    all_of,
    any_of,
    at_least,
    conjunction,
    less_than,
)
from polyir.affine.expr import ZERO, Atom, Expr, constant, has_short_numbers
from polyir.affine.intervals import Interval
from polyir.analysis.values.affine_rules import boundary_of
from polyir.analysis.values.arith_adapter import ArithSemantics, inputs_of
from polyir.analysis.values.control_flow import FlowIndex
from polyir.analysis.values.variables import Variables, signed_range, width_of
from polyir.ir.core import Application, LoopRoles, MapResult, Op, Value
from polyir.ir.traits import AFFINE_OPERANDS, ALLOCATION, CONSTANT
from polyir.ir.types import INDEX, INTEGER
from polyir.support.errors import LimitError

_MAX_KEY_LENGTH: Final = 2000  # A chain of maps can double an expression at each step.
_MAX_DEPTH: Final = 32
_MAX_CASTS: Final = 16
_MAX_INPUTS: Final = 256
_MAX_OUTER_LOOPS: Final = 12  # So many are consulted to bound an induction variable.


class Reading:
    """The condition of a guard or of a loop's body, and the parts of the op that it follows from.

    Unless it `is_exact`, it says less than is true.
    """

    __slots__ = ("attributes", "condition", "constraints", "is_exact", "operands")

    def __init__(self, op: Op, condition: Condition, is_exact: bool) -> None:
        self.attributes, self.operands = op.attributes, op.operands
        self.condition, self.is_exact = condition, is_exact
        self.constraints: list[Constraint] = []  # An affine guard has these.


class IntegerModel:
    """Composes maps, constants, arith ops and forwarded arguments. Any other value is a variable.

    What is known of a variable wherever it exists, such as `memref.dim >= 0`, is its axiom.
    A variable may stand for no value of the program, or for one that is out of reach.
    """

    def __init__(self) -> None:
        self._exprs: dict[Value, Expr] = {}
        self._truths: dict[Value, Condition] = {}
        self._readings: dict[Op, Reading] = {}
        self._opaque: set[Value] = set()
        self._sizes: dict[tuple[Value, str], Expr] = {}
        self._measured: set[Value] = set()  # A size followed from what these memrefs are.
        self._argument_sizes: dict[tuple[Value, int], Expr] = {}
        self.flow = FlowIndex()
        self._variables = Variables(self._bounds_of)
        self._arithmetic = ArithSemantics(self._variables, self._operand, self.truth_of)
        self._loops_consulted = 0
        # A model of IR that stays as it is may be told the size of an axis of a memref.
        self.known_size: Callable[[Value, int], Expr | None] | None = None
        self.values: dict[str, Value] = self._variables.values  # The keys are variables' names.

    def invalidate(self, op: Op) -> None:
        """Forget what followed from an op that has changed. A rewriter calls this."""
        if op.erased or not (op.results or op.regions):
            return
        is_stale = False
        for result in op.results:
            is_stale = is_stale or self._knows(result) or self._is_measured(result)
        if op.definition.loop is not None or op.definition.forwarded is not None:
            for value in op.entry().arguments:
                is_stale |= self._variables.forget_interval(value)
                is_stale |= op.definition.loop is None and self._knows(value)
                is_stale |= self._is_measured(value)
        if is_stale:
            if self._sizes and op.results:  # A `dim` may now ask for another size.
                own = self._exprs.get(op.results[0])
                self._sizes = {key: size for key, size in self._sizes.items() if size != own}
            self.forget()

    def forget(self) -> None:
        """Drop all that has been composed. The variables stay."""
        self._exprs.clear()
        self._truths.clear()
        self._readings.clear()
        self._opaque.clear()
        self._measured.clear()
        self._arithmetic.forget()

    def reading_of(self, op: Op) -> Reading | None:
        """Return what `keep_reading` was told of an op, unless that has changed since."""
        found = self._readings.get(op)
        if found is None or found.attributes is not op.attributes:
            return None
        return found if found.operands is op.operands else None

    def keep_reading(self, op: Op, reading: Reading) -> Reading:
        """Remember the reading of an op, and return it."""
        self._readings[op] = reading
        return reading

    def guard_reading(self, guard: Op) -> Reading:
        """Return the condition of an affine guard, with its constraints. Both are shared."""
        found = self.reading_of(guard)
        if found is None:
            tested = guard.condition()
            assert tested is not None
            constraints = self.constraints(tested)
            found = self.keep_reading(guard, Reading(guard, conjunction(constraints), True))
            found.constraints = constraints
        return found

    def variable(self, value: Value) -> Expr:
        """Return the variable that stands for `value`, whatever defines it."""
        return self._variables.of(value)

    def size_variable(self, value: Value) -> Expr:
        """Return the variable that stands for `value`, which is a size and so never negative."""
        found = self.variable(value)
        self._variables.axioms[found.atoms[0].key] = at_least(found, ZERO)
        return found

    def is_size(self, expr: Expr) -> bool:
        """Return whether `expr` is a variable from `size_variable`."""
        return self._variables.axioms.get(expr.atoms[0].key) == at_least(expr, ZERO)

    def is_composing(self) -> bool:
        """Return whether the model sees through comparisons and sizes."""
        return True

    def argument_size(self, memref: Value, axis: int) -> Expr:
        """Return the size of a dynamic axis of a function's argument, as every `dim` gives it."""
        if (memref, axis) not in self._argument_sizes:
            stand_in = Value(f"{memref.name}_size{axis}", INDEX)
            stand_in.block = memref.block
            self._argument_sizes[memref, axis] = self.size_variable(stand_in)
        return self._argument_sizes[memref, axis]

    def poison(self, value: Value) -> Condition:
        """Return a condition that holds if `value` is poison that the model takes for a number."""
        pending, seen, ways = [value], {value}, list[Condition]()
        for each in pending:  # The list grows as we go.
            if len(pending) > _MAX_INPUTS:
                return TRUE
            ways.append(self.overflow(each))
            meaning = self.meaning(each)
            for source in self.inputs(each) if meaning is None else meaning[1].operands:
                if source not in seen:
                    seen.add(source)
                    pending.append(source)
        return any_of(ways)

    def overflow(self, value: Value) -> Condition:
        """Return when the op that gives `value` overflows, though the model takes it not to."""
        if value.op is None or self.meaning(value) is not None or not self.inputs(value):
            return FALSE
        return self._arithmetic.overflow(value.op)

    def expr_of(self, value: Value) -> Expr:
        """Return the signed value of an integer."""
        found = self._exprs.get(value)
        if found is None:
            truth = None if self._compose_apply(value) else self._compose(value)
            if truth is not None:
                try:
                    self._exprs[value] = self._variables.chosen(
                        value.name, truth, constant(-1), ZERO
                    )
                except LimitError:
                    self._exprs[value] = self._unknown(value)
            found = self._exprs[value]
        return found

    def unsigned_expr_of(self, value: Value) -> Expr:
        """Return the unsigned value of an integer."""
        return self._arithmetic.unsigned(value, value.type.width)

    def truth_of(self, value: Value) -> Condition:
        """Return the condition under which an i1 is true."""
        found = self._compose(value)
        if found is not None:
            return found
        expr = self._exprs[value]
        return less_than(expr, ZERO) if expr.atoms else TRUE if expr.constant else FALSE

    def arguments(self, application: Application) -> dict[str, Expr]:
        """Return what the dimensions and symbols of a map or a set stand for."""
        found: dict[str, Expr] = {}
        names = application.attribute.names
        for index, value in enumerate(application.operands):
            found[names[index]] = self.expr_of(value)
        return found

    def results(self, application: Application) -> list[Expr]:
        """Return the results of a map at its operands. Callers must not change the list."""
        if not application.operands:
            return application.attribute.results
        arguments = self.arguments(application)
        return [result.substitute(arguments) for result in application.attribute.results]

    def constraints(self, application: Application) -> list[Constraint]:
        """Return the constraints of a set at its operands."""
        arguments = self.arguments(application)
        return [part.substitute(arguments) for part in application.attribute.constraints]

    def with_axioms(self, conditions: list[Condition]) -> list[Condition]:
        """Return the conditions, followed by the axioms of the variables that they involve."""
        return self._variables.with_axioms(conditions)

    def exactness(self, conditions: list[Condition]) -> list[Condition]:
        """Return that their arithmetic wraps at most once. Beyond that, its result is unknown."""
        return self._variables.exactness(conditions)

    def cases_of(self, key: str) -> list[Expr]:
        """Return what a variable picks from, or what it is unless it wraps; or else nothing."""
        return self._variables.alternatives.get(key, [])

    def interval(self, expr: Expr) -> Interval:
        """Return bounds on `expr` that follow from types and from the bounds of loops."""
        return self._variables.interval(expr)

    def has_axioms(self) -> bool:
        """Return whether any variable has an axiom."""
        return bool(self._variables.axioms)

    def _compose_apply(self, value: Value) -> bool:
        """A fast path for the commonest value: an `affine.apply` of operands that are known."""
        op = value.op
        if op is None or not op.has(AFFINE_OPERANDS) or value in self._truths:
            return False
        for operand in op.operands:
            if operand not in self._exprs:
                return False
        meaning = self.meaning(value)
        if meaning is None:
            return False
        self._exprs[value] = self.define(value, meaning[0], meaning[1])
        return True

    def _compose(self, wanted: Value) -> Condition | None:
        """Model operands first, with a stack of our own: a chain can be as long as the file."""
        stack, started = [wanted], set[Value]()
        while stack:
            value = stack[-1]
            if not self._knows(value):
                meaning = self.meaning(value)
                inputs = self.inputs(value) if meaning is None else meaning[1].operands
                if meaning is not None and meaning[0] is MapResult.AXIS and value.op is not None:
                    inputs += _allocated_sizes(self._whole(value.op.operands[0]))
                missing = [v for v in inputs if not self._knows(v)]
                if missing and value not in started:  # Or else it is in a cycle.
                    started.add(value)
                    stack += missing
                    continue
                if meaning is not None and not missing:
                    self._exprs[value] = self.define(value, meaning[0], meaning[1])
                elif missing or not inputs or not self._follow(value, inputs):
                    self._exprs[value] = self._unknown(value)
            stack.pop()
        return self._truths.get(wanted)

    def _knows(self, value: Value) -> bool:
        return value in self._exprs or (bool(self._truths) and value in self._truths)

    def _is_measured(self, value: Value) -> bool:
        return bool(self._measured) and value in self._measured

    def inputs(self, value: Value) -> tuple[Value, ...]:
        """Return what a value without a `meaning` follows from, if anything."""
        if value.op is not None:
            return inputs_of(value)
        owner = value.parent_op()
        if owner is None or owner.definition.forwarded is None:
            return ()
        return tuple(
            [outer for inner, outer in owner.definition.forwarded(owner) if inner is value]
        )

    def _follow(self, value: Value, inputs: tuple[Value, ...]) -> bool:
        """Record what `value` is, and return True, unless that is not affine or is too large."""
        op = value.op
        try:
            truth = self._arithmetic.condition(op) if op and value.type.width == 1 else None
            if truth is not None:
                if truth.depth() > _MAX_DEPTH or len(truth.key()) > _MAX_KEY_LENGTH:
                    return False
                self._truths[value] = truth
                return True
            expr = self.expr_of(inputs[0]) if op is None else self._arithmetic.number(op)
        except LimitError:
            return False
        if expr is None or _is_too_large(expr):
            return False
        self._exprs[value] = expr
        return True

    def _unknown(self, value: Value) -> Expr:
        self._opaque.add(value)
        width = width_of(value.type) if value.type.kind == INTEGER else 0
        if width == 1:  # This way, a witness gives true as 1.
            return self._variables.bounded(value, (0, 1)).scaled(-1)
        if width and value.block is None:
            return self._variables.bounded(value, signed_range(width))
        return self.variable(value)

    def _operand(self, value: Value) -> Expr:
        """A block's argument or an index gets its range only here: affine ops do without."""
        found = self.expr_of(value)
        if value in self._opaque and width_of(value.type) > 1:
            if found.atoms[0].key not in self._variables.axioms:
                full = signed_range(value.type.width)
                if self._variables.interval(found) == full:
                    self._variables.bounded(value, full)
        return found

    def _bounds_of(self, value: Value) -> Interval:
        """An induction variable is named only inside its loop, where it is within the bounds."""
        low, high = signed_range(width_of(value.type))
        loop = value.parent_op() if value.op is None else None
        if loop is None or self._loops_consulted >= _MAX_OUTER_LOOPS:
            return low, high
        self._loops_consulted += 1
        try:
            starts, ends = self._bounds(loop, value)
            least = max([low] + [self._variables.interval(start)[0] for start in starts])
            most = min([high] + [min(self._variables.interval(end)[1], high) - 1 for end in ends])
        except LimitError:
            return low, high
        finally:
            self._loops_consulted -= 1
        return (least, most) if least <= most else (low, high)

    def _bounds(self, op: Op, variable: Value) -> tuple[list[Expr], list[Expr]]:
        loop = op.loop()
        if loop is None or variable not in loop.variables:
            return [], []
        axis = loop.variables.index(variable)
        if self._variables.interval(self.step_of(loop, axis))[1] <= 0:
            return [], []
        starts, ends = self.results(loop.lower[axis]), self.results(loop.upper[axis])
        if not loop.is_unsigned:
            return starts, ends
        return ([ZERO], ends) if self._variables.interval(ends[0])[0] >= 0 else ([], [])

    def step_of(self, loop: LoopRoles, axis: int) -> Expr:
        """Return the step of one induction variable of a loop."""
        step = loop.steps[axis]
        return constant(step) if isinstance(step, int) else self.expr_of(step)

    def values_in(self, exprs: list[Expr]) -> list[Value]:
        """Return the values that the variables of `exprs` stand for."""
        return [self.values[key] for key, atom in atoms_of(exprs).items() if not atom.operands]

    def translated(self, expr: Expr, other: IntegerModel) -> Expr:
        """Return the same number as `expr`, which is over the variables of another model."""
        keys = [key for key, atom in atoms_of([expr]).items() if not atom.operands]
        return expr.substitute({key: self.expr_of(other.values[key]) for key in keys})

    def meaning(self, value: Value) -> tuple[MapResult, Application] | None:
        """Return the map that the model composes into `value`, if there is one."""
        op = value.op
        if op is not None and op.definition.index_maps is not None:
            return MapResult.ONLY, op.definition.index_maps(op)[op.results.index(value)]
        return None if op is None else op.integer()

    def define(self, value: Value, how: MapResult, application: Application) -> Expr:
        """Return the expression for a value that follows from a map."""
        try:
            results = self.results(application)
        except LimitError:
            return self.variable(value)
        for result in results:
            if _is_too_large(result):
                return self.variable(value)
        if how == MapResult.AXIS:
            assert value.op is not None
            return self._size(value.op, results[0])
        if how == MapResult.ONLY or len(results) == 1:
            return results[0]
        sign = 1 if how == MapResult.MINIMUM else -1
        found = self.variable(value)
        gaps = [result.minus(found).scaled(sign) for result in results]
        bounded: list[Condition] = [Constraint(gap, False) for gap in gaps]
        reached = any_of([Constraint(gap.scaled(-1), False) for gap in gaps])
        self._variables.axioms[found.atoms[0].key] = all_of([*bounded, reached])
        self._variables.alternatives[found.atoms[0].key] = results
        return found

    def _size(self, op: Op, axis: Expr) -> Expr:
        memref, whole = op.operands[0], self._whole(op.operands[0])
        shape = memref.type.shape or ()
        if not axis.atoms and 0 <= axis.constant < len(shape) and shape[axis.constant] >= 0:
            return constant(shape[axis.constant])
        found = None if axis.atoms else self.stated_size(whole, axis.constant)
        if found is None:
            found = self._sizes.get((memref, axis.key()))
        if found is None and self.known_size and not axis.atoms and 0 <= axis.constant < len(shape):
            found = self.known_size(memref, axis.constant)
        if found is None:
            found = self._sizes[memref, axis.key()] = self.size_variable(op.results[0])
        return found

    def _whole(self, memref: Value) -> Value:
        """Return the memref of which this one is a cast or a forwarded copy, or else itself."""
        for _ in range(_MAX_CASTS):
            self._measured.add(memref)
            op, source = memref.op, None
            if op is None:
                source = next(iter(self.inputs(memref)), None)
            elif op.definition.view is not None and op.definition.view(op).is_cast:
                source = op.definition.view(op).source
            if source is None:
                break
            memref = source
        return memref

    def stated_size(self, memref: Value, axis: int) -> Expr | None:
        """Return the size that a memref's type or allocation gives, or else `argument_size` has."""
        shape, sizes = memref.type.shape or (), _allocated_sizes(memref)
        if not 0 <= axis < len(shape):
            return None
        if shape[axis] >= 0:
            return constant(shape[axis])
        position = len([size for size in shape[:axis] if size < 0])
        if position < len(sizes):
            return self.expr_of(sizes[position])
        return self._argument_sizes.get((memref, axis))


class AffineModel(IntegerModel):
    """Composes only what an affine op may absorb, so its expressions can be spelled as maps.

    That is constants, and each `affine.apply` on the user's side of any opaque op's boundary.
    """

    def __init__(self) -> None:
        super().__init__()
        self.truths: dict[Value, Condition] = {}  # Whoever adds one removes it before it is stale.

    def truth_of(self, value: Value) -> Condition:
        """Return the condition under which an i1 is true: what it was told, or else a variable."""
        told = self.truths.get(value)
        return super().truth_of(value) if told is None else told

    def meaning(self, value: Value) -> tuple[MapResult, Application] | None:
        """Return the map of a constant or of an `affine.apply`."""
        return None if value.op is None or not is_composable(value.op) else value.op.integer()

    def is_composing(self) -> bool:
        """Return False, as comparisons and sizes stay variables."""
        return False

    def inputs(self, value: Value) -> tuple[Value, ...]:
        """Return nothing, as arith ops stay variables."""
        return ()

    def define(self, value: Value, how: MapResult, application: Application) -> Expr:
        """Return the composed expression, unless it would capture a value across a boundary."""
        assert value.op is not None
        for operand in application.operands:
            if not self.is_within_reach(value.op, operand):
                return self.variable(value)
        return super().define(value, how, application)

    def is_within_reach(self, user: Op, value: Value) -> bool:
        """Return whether `user` may name the variables that `value` is made of."""
        atoms, op = self.expr_of(value).atoms, value.op
        if op is None or not atoms or op.parent is user.parent:
            return True
        is_leaf = len(atoms) == 1 and self.values.get(atoms[0].key) is value
        return is_leaf or boundary_of(op) is boundary_of(user)


def is_composable(op: Op) -> bool:
    """Return whether `op` is a constant or a map of one result, which its users may absorb."""
    meaning = op.integer() if op.has(CONSTANT | AFFINE_OPERANDS) else None
    if meaning is None or meaning[0] is not MapResult.ONLY:
        return False
    return not (op.operands and op.has_extra_attributes())


def atoms_of(exprs: list[Expr]) -> dict[str, Atom]:
    """Return every variable and division in `exprs`, by its key."""
    atoms: dict[str, Atom] = {}
    for expr in exprs:
        expr.collect_atoms(atoms)
    return atoms


def _allocated_sizes(memref: Value) -> tuple[Value, ...]:
    """Return the sizes of the dynamic axes, if an allocation defines the memref."""
    if memref.op is None or not memref.op.has(ALLOCATION):
        return ()
    return memref.op.operands[: len([size for size in memref.type.shape or () if size < 0])]


def _is_too_large(expr: Expr) -> bool:
    if len(expr.atoms) == 1 and not expr.depth() and has_short_numbers(expr):
        return False  # This saves building its key.
    return len(expr.key()) > _MAX_KEY_LENGTH or expr.depth() > _MAX_DEPTH
