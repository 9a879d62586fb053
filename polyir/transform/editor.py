"""What every loop rewrite works with: loop views, and ways to turn expressions back into ops."""

from __future__ import annotations

import re
from collections.abc import Sequence

from polyir.affine.conditions import (
    FALSE,
    TRUE,
    Condition,
    Constraint,
    all_of,
    any_of,
    equal,
    less_than,
)
from polyir.affine.expr import MOD, ZERO, Expr, combine, constant, from_atom
from polyir.affine.solve.solver import Solver
from polyir.analysis.loops.nest import Nest
from polyir.analysis.memory.aliasing import Aliasing
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.integer_model import AffineModel, atoms_of
from polyir.analysis.values.loop_view import Loop, affine_loops_to, is_affine_for
from polyir.analysis.values.to_affine_map import (
    LARGEST_INDEX,
    LARGEST_SAFE,
    MapSpeller,
    has_small_numbers,
)
from polyir.dialects.affine import build as affine
from polyir.dialects.arith.ops import constant_value
from polyir.ir.core import Application, LoopRoles, MapResult, Op, Value, describe_op
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.editing.cloning import uncopyable_part
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.nesting import is_within
from polyir.ir.traits import ELEMENTWISE, MAY_DIVERGE, MAY_TRAP, NO_EFFECTS
from polyir.ir.types import INDEX
from polyir.transform.errors import TransformError
from polyir.transform.loop_attributes import LoopAttributes


class LoopEditor:
    """Serves the rewrites of one function's affine loops.

    `top` are the facts at the top of the function. Their model must be an AffineModel that follows
    the rewriter's changes, so that each variable is a value that an affine op may take.
    """

    def __init__(self, function: Op, rewriter: Rewriter, top: Facts) -> None:
        self.function, self.rewriter, self.top, self.model = function, rewriter, top, top.model
        self.attributes = LoopAttributes(function, rewriter)
        self.speller = MapSpeller(top.model)

    @staticmethod
    def of(function: Op, solver: Solver) -> LoopEditor:
        """Return an editor with a rewriter and a model of its own."""
        rewriter, model = Rewriter(), AffineModel()
        rewriter.observers.append(model.invalidate)
        return LoopEditor(function, rewriter, Facts(model, solver, [], True))

    def view(self, op: Op) -> Loop:
        """Return the view of an affine loop; of its last induction variable, if it has several."""
        return affine_loops_to(op, self.top)[-1]

    def nest(self, aliasing: Aliasing) -> Nest:
        """Return the function's loops and accesses as they are now, to ask for dependences."""
        return Nest(self.function, aliasing, self.top.solver)

    def before(self, op: Op) -> OpBuilder:
        """Return a builder that inserts just before `op`."""
        return OpBuilder.before(self.rewriter, op)

    def after(self, op: Op) -> OpBuilder:
        """Return a builder that inserts just after `op`."""
        return OpBuilder.after(self.rewriter, op)

    def map(self, exprs: list[Expr]) -> Application:
        """Return a new map of `exprs`. Raises TransformError if MLIR cannot hold its numbers."""
        _require_64_bits(exprs)
        return self.speller.map(exprs)

    def new_variable(self, name: str) -> Value:
        """Return the induction variable for a loop that is yet to be built."""
        spelled = re.sub(r"\W", "_", name.removeprefix("%"), flags=re.ASCII)
        value = Value(
            ("%" if spelled.isdigit() or spelled.isidentifier() else "%_") + spelled, INDEX
        )
        self.model.expr_of(value)  # Variables are numbered as they come, which orders terms.
        return value

    def new_loop(self, builder: OpBuilder, loop: Loop, inits: tuple[Value, ...] = ()) -> Op:
        """Insert an empty `affine.for` that has the variable and the bounds of `loop`."""
        lower, upper = self.map(loop.lower), self.map(loop.upper)
        return affine.loop(builder, LoopRoles([loop.value], [lower], [upper], [loop.step], inits))

    def new_loop_like(
        self, builder: OpBuilder, loop: Loop, name: str, inits: tuple[Value, ...] = ()
    ) -> Op:
        """Insert an empty `affine.for` with the bounds of `loop`, and a new variable `name`."""
        variable = self.new_variable(name)
        view = Loop(loop.op, variable, loop.lower, loop.upper, loop.step, loop.outside)
        return self.new_loop(builder, view, inits)

    def new_guard(
        self, builder: OpBuilder, constraints: list[Constraint], otherwise: tuple[Value, ...] = ()
    ) -> Op:
        """Insert an `affine.if` with an empty first branch. If it fails, it gives `otherwise`."""
        _require_64_bits([each.expr for each in constraints])
        return affine.guard(builder, self.speller.set(constraints), otherwise)

    def value_of(self, builder: OpBuilder, expr: Expr, name: str) -> Value:
        """Return a value that equals `expr`: one that exists, or else a new `affine.apply`."""
        application = self.map([expr])
        if application.operands and expr == self.model.variable(application.operands[0]):
            return application.operands[0]
        return affine.apply(builder, application, name)

    def bound(self, loop: Loop, exprs: list[Expr]) -> Application:
        """Return a map of `exprs`: the loop's own bound if that fits, to keep its text."""
        if loop.maps and exprs in (loop.lower, loop.upper):
            return loop.maps[0 if exprs == loop.lower else 1]
        return self.map(exprs)

    def set_bounds(
        self, op: Op, loop: Loop, lower: list[Expr], upper: list[Expr], step: int
    ) -> None:
        """Give other bounds to `op`, which is the one-variable `loop` or a copy of it."""
        roles = op.loop()
        assert roles is not None
        roles.lower, roles.upper = [self.bound(loop, lower)], [self.bound(loop, upper)]
        roles.steps = [step]
        affine.set_loop_roles(self.rewriter, op, roles)
        self.attributes.drop(op)

    def copy(
        self, builder: OpBuilder, op: Op, values: dict[Value, Value], names_all: bool = False
    ) -> Op:
        """Insert a further copy of `op`, without its comments, and with fresh loop names."""
        self.attributes.note_names()
        made = builder.clone(op, values, keeps_comments=False)
        self.attributes.adapt_copy(op, made, names_all)
        return made

    def substitute(self, op: Op, values: dict[Value, Value]) -> None:
        """Let `op`, and all in it, use the new values for the old."""
        for inner in op.walk():
            for value in [each for each in dict.fromkeys(inner.operands) if each in values]:
                self.rewriter.replace_use(inner, value, values[value])

    def redirect(self, op: Op, array: Value, subscripts: list[Expr]) -> None:
        """Replace the load or the store of one element by an affine one, of another element."""
        builder, at, extra = self.before(op), self.map(subscripts), op.extra_attributes()
        if op.results:
            self.rewriter.replace_op(
                op, [affine.load(builder, array, at, extra, op.results[0].name)]
            )
        else:
            affine.store(builder, op.operands[0], array, at, extra)
            self.rewriter.erase(op)

    def hoist_operands(self, exprs: list[Expr], loop: Op) -> None:
        """Move what `exprs` use, induction variables apart, to before `loop`."""
        for value in self.model.values_in(exprs):
            if value.op is not None:
                hoist(self.rewriter, value, loop)


def hoist(rewriter: Rewriter, value: Value, loop: Op) -> None:
    """Move the ops that compute `value` to before `loop`, if they are within it."""
    if not is_within(value, loop):
        return
    if value.op is None or not is_speculable(value.op):
        raise TransformError(f"a bound depends on {value.name}, which changes within the nest")
    for operand in value.op.operands:
        hoist(rewriter, operand, loop)
    rewriter.move_before(value.op, loop)


def is_pure(op: Op) -> bool:
    """Return whether `op` only computes its results from its operands."""
    return op.has(NO_EFFECTS) and not op.has(MAY_DIVERGE) and not op.regions


def is_speculable(op: Op) -> bool:
    """Return whether `op` may run where it did not: it is pure, and cannot trap."""
    if not is_pure(op) or not op.has(MAY_TRAP):
        return is_pure(op)
    if op.has(ELEMENTWISE):  # It is a division.
        return len(op.operands) == 2 and (constant_value(op.operands[1]) or 0) > 0
    return any(map(is_size, op.results))


def is_size(value: Value) -> bool:
    """Return whether `value` is the size of an axis that its array certainly has."""
    meaning = None if value.op is None else value.op.integer()
    if value.op is None or meaning is None or meaning[0] is not MapResult.AXIS:
        return False
    axis = constant_value(meaning[1].operands[0])
    return axis is not None and 0 <= axis < len(value.op.operands[0].type.shape or ())


def require_affine_for(op: Op) -> Op:
    """Return `op`. Raises TransformError unless it is an `affine.for`."""
    if not is_affine_for(op):
        raise TransformError(f"{describe_op(op)} is not an affine.for")
    return op


def require_copyable(op: Op) -> None:
    """Raise TransformError if `op` holds something of which there must be only one."""
    if (fixed := uncopyable_part(op)) is not None:
        raise TransformError(f"{describe_op(fixed)} cannot be copied")


def _require_64_bits(exprs: list[Expr]) -> None:
    if not has_small_numbers(exprs, LARGEST_INDEX):
        raise TransformError("that takes a number beyond 64 bits")


def require_headroom(loop: Loop, step: int) -> None:
    """Raise TransformError if the induction variable could overflow under a larger step."""
    if step > LARGEST_SAFE or not has_small_numbers(loop.lower + loop.upper, LARGEST_SAFE):
        raise TransformError(f"in steps of {step}, {loop.value.name} could overflow 64 bits")


def mentions(exprs: list[Expr], loops: Sequence[Loop]) -> bool:
    """Return whether any of the expressions uses the induction variable of one of the loops."""
    return not atoms_of(exprs).keys().isdisjoint([loop.key for loop in loops])


def divides(exprs: list[Expr]) -> bool:
    """Return whether any of the expressions has a division, a remainder or a product."""
    return any(expr.depth() for expr in exprs)


def covering_trips(loop: Loop, starts: list[Expr]) -> tuple[Expr, int] | None:
    """Return the start from which the fewest steps cover every run of a loop, and that number."""
    reaches = [(start, loop.inside.extent(loop.variable.minus(start))[1]) for start in starts]
    counts = [(start, most // loop.step + 1) for start, most in reaches if most is not None]
    return min(counts, key=lambda each: each[1], default=None)


def bounds_from(limits: list[Expr], index: Expr) -> tuple[list[Expr], list[Expr]]:
    """Return the starts and the ends of a variable that follow if no limit is negative."""
    plain, key = [each for each in limits if not divides([each])], index.atoms[0].key
    lower = [index.minus(each) for each in plain if each.coefficient(key) == 1]
    return lower, [index.plus(each).shifted(1) for each in plain if each.coefficient(key) == -1]


def runs_before(counters: list[tuple[Expr, Expr]], is_above: bool) -> Condition:
    """Return when one instance of an op runs before one of another, which it may stand above.

    `counters` has their two induction variables for each loop around both, the outermost first.
    """
    found: Condition = TRUE if is_above else FALSE
    for one, other in reversed(counters):
        found = any_of([less_than(one, other), all_of([equal(one, other), found])])
    return found


def extreme(expr: Expr, sign: int, loops: Sequence[Loop]) -> Expr:
    """Return a bound above (`sign` 1) or below `expr` in all of a nest, without its variables."""
    by_key, found = {loop.key: loop for loop in loops}, constant(expr.constant)
    for atom, factor in zip(expr.atoms, expr.coefficients, strict=True):
        side, part = sign if factor > 0 else -sign, from_atom(atom)
        if atom.key in by_key:
            loop = by_key[atom.key]
            ends = [end.shifted(-1) for end in loop.upper] if side > 0 else loop.lower
            part = min([extreme(end, side, loops) for end in ends], key=lambda e: len(e.atoms))
        elif mentions([part], loops):
            dividend = extreme(atom.operands[0], side, loops)
            if atom.divisor and atom.kind == MOD:
                part = constant(atom.divisor - 1) if side > 0 else ZERO
            elif atom.divisor and not dividend.atoms:
                part = combine(atom.kind, dividend, atom.operands[1])
            else:
                raise TransformError(
                    "a bound divides or multiplies an induction variable of unknown range"
                )
        found = found.plus(part, factor)
    return found
