"""Making a nest perfect. Statements keep their order, so no dependence forbids it."""

from __future__ import annotations

from polyir.affine.conditions import Constraint, equal, less_than
from polyir.affine.expr import ZERO, Expr, constant
from polyir.analysis.loops.nest import Nest
from polyir.analysis.memory.aliasing import may_be_captured
from polyir.analysis.values.affine_rules import feeds_affine_operand, is_top_level
from polyir.analysis.values.facts import Facts
from polyir.analysis.values.loop_view import Loop, inits_of, inner_loops, iter_args_of
from polyir.dialects.affine import build as affine
from polyir.ir.core import Block, Op, Value
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.nesting import root_of
from polyir.ir.symbols import Symbols
from polyir.ir.traits import AFFINE_SCOPE, ALLOCATION, LOAD, ON_STACK, STORE
from polyir.transform.editor import LoopEditor, extreme, is_pure
from polyir.transform.errors import TransformError
from polyir.transform.memory.slots import ScalarSlot


def make_perfect(editor: LoopEditor, top: Op, steady: set[Op]) -> Op:
    """Sink the statements between `top` and the loops within it into the innermost, and return it.

    A loop that may not run at all is lengthened until it does, and its own body is guarded. The
    `steady` loads may be repeated; other values that outlive an iteration go through memory.

        for i {                       ->    for i { for j = 0 to 8 {
          first                               if j == 0 { first }
          for j = 0 to 8 { body }             body
          last                                if j == 7 { last }
        }                                   } }
    """
    chain = _chain(top)
    skipped = 0
    while skipped + 1 < len(chain) and _holds_only(chain[skipped], chain[skipped + 1]):
        skipped += 1
    if skipped + 1 < len(chain):
        _Sinker(editor, chain, steady).run(skipped)
    return chain[-1]


def steady_loads(nest: Nest, loop: Loop) -> set[Op]:
    """Return the loads in `loop` of arrays that nothing in it can write."""
    accesses = [] if nest.blockers_in(loop) else nest.accesses_in(loop)
    written = {each.root for each in accesses if each.writes}
    return {
        each.op
        for each in accesses
        if each.op.has(LOAD) and each.op.definition.vector_form is not None
        if all(nest.aliasing.are_separate(each.root, root) for root in written)
    }


def _holds_only(outer: Op, inner: Op) -> bool:
    return outer.entry().statements() == [inner] and not outer.results and not inner.results


def _chain(op: Op) -> list[Op]:
    """Return the loops from `op` down to the first that has no single loop directly within it."""
    chain = [op]
    while len(inner := inner_loops(chain[-1])) == 1:
        chain += inner
    if len(chain) == 1 and inner:
        raise TransformError(f"it holds {len(inner)} loops side by side")
    if len(chain) == 1 and any(each.definition.loop is not None for each in op.walk()[1:]):
        raise TransformError("its inner loop is not an affine.for directly within it")
    return chain


class _Sinker:
    def __init__(self, editor: LoopEditor, chain: list[Op], steady: set[Op]) -> None:
        self._editor, self._rewriter = editor, editor.rewriter
        self._chain, self._steady = chain, steady

    def run(self, skipped: int) -> None:
        """Make the chain perfect. Its first `skipped` loops hold nothing but the next already."""
        editor, chain = self._editor, self._chain
        for op in chain:
            editor.attributes.require_rules(op)
        bounds = [
            each for op in chain[skipped:] for each in editor.view(op).lower + editor.view(op).upper
        ]
        editor.hoist_operands(bounds, chain[0])
        for depth in range(skipped, len(chain)):
            chain[depth] = self._without_iter_args(chain[depth])
        loops = [editor.view(op) for op in chain[skipped:]]
        longer, facts = loops[:1], loops[0].inside
        for loop in loops[1:]:
            longer.append(self._lengthened(loop, [*loops[0].around[:-1], *longer], facts))
            facts = facts.assuming(longer[-1].condition())
        home = chain[-1].entry()
        for depth, loop in reversed(list(enumerate(loops))[1:]):
            if longer[depth] is not loop:
                ends, inside = (
                    [less_than(loop.variable, end) for end in loop.upper],
                    home.statements(),
                )
                guard = editor.new_guard(self._builder(home, home.terminator()), ends)
                self._move_all(inside, guard.entry(), None)
            new = loop.with_bounds(loop.lower, longer[depth].upper, loop.step)
            editor.set_bounds(loop.op, new, new.lower, new.upper, new.step)
            self._sink_around(longer[depth:], home)
        for op in chain:
            editor.attributes.drop_claims(op)

    def _builder(self, block: Block, anchor: Op | None) -> OpBuilder:
        return OpBuilder(self._rewriter, block, anchor, self._chain[0])

    def _move_all(self, ops: list[Op], block: Block, before: Op | None) -> None:
        for op in ops:
            self._rewriter.move(op, block, before)

    def _lengthened(self, loop: Loop, outer: list[Loop], facts: Facts) -> Loop:
        """Return the loop with an end so late that it runs at least once."""
        lacks = [start.minus(end).shifted(1) for start in loop.lower for end in loop.upper]
        lacks = [lack for lack in lacks if not facts.implies(less_than(lack, constant(1)))]
        if not lacks:
            return loop
        known = [facts.extent(lack)[1] for lack in lacks]
        if None in known:
            slack = self._largest([ZERO, *[extreme(lack, 1, outer) for lack in lacks]])
        else:
            slack = constant(max([each or 0 for each in known]))
        return loop.with_bounds(loop.lower, [end.plus(slack) for end in loop.upper], loop.step)

    def _largest(self, exprs: list[Expr]) -> Expr:
        """Compute a maximum directly in the function, where its result is a valid symbol."""
        editor, anchor = self._editor, self._chain[0]
        while (owner := anchor.parent_op()) is not None and not owner.has(AFFINE_SCOPE):
            anchor = owner
        if not all(is_top_level(value) for value in editor.model.values_in(exprs)):
            raise TransformError("an inner loop may not run, and its bounds have no known range")
        return editor.model.variable(
            affine.apply(editor.before(anchor), editor.map(exprs), "%slack")
        )

    def _without_iter_args(self, op: Op) -> Op:
        """Replace a loop by one that keeps its `iter_args` in memory, and return that."""
        if not op.results:
            return op
        editor, rewriter = self._editor, self._rewriter
        body, loop = op.entry(), editor.view(op)
        slots = [
            ScalarSlot(editor.before(self._chain[0]), argument) for argument in iter_args_of(op)
        ]
        for slot, initial, result in zip(slots, inits_of(op), op.results, strict=True):
            slot.store(editor.before(op), initial)
            rewriter.replace_all_uses(result, slot.load(editor.after(op)))
        for slot, argument in zip(slots, iter_args_of(op), strict=True):
            rewriter.replace_all_uses(argument, slot.load(self._builder(body, body.first)))
        for slot, value in zip(slots, body.yielded(), strict=True):
            slot.store(self._builder(body, body.last), value)
        plain = editor.new_loop_like(editor.before(op), loop, loop.value.name)
        editor.attributes.set(plain, op.extra_attributes())
        rewriter.replace_all_uses(loop.value, plain.entry().arguments[0])
        rewriter.inline_block(body, plain.entry(), None)
        rewriter.erase(op)
        return plain

    def _sink_around(self, loops: list[Loop], home: Block) -> None:
        """Move the neighbours of the first of `loops` into `home`, the body of the last."""
        op = loops[0].op
        assert op.parent is not None
        ops = op.parent.statements()
        before, after = ops[: ops.index(op)], ops[ops.index(op) + 1 :]
        for array in [each for each in before if _is_fixed_array(each)]:
            self._rewriter.move_before(array, self._chain[0])
            before.remove(array)
        repeated, start = _repeated(before, self._steady), home.first
        once = [each for each in before if each not in repeated]
        self._move_all([each for each in before if each in repeated], home, start)
        if once:
            block = self._at_edge(loops, self._builder(home, start), is_first=True)
            self._move_all(once, block, None)
            inside = {inner for each in once for inner in each.walk()}
            for value in [value for each in once for value in each.results]:
                users = [user for user in value.users() if user not in inside]
                if users:
                    self._carry(
                        value, users, self._builder(block, None), self._builder(home, start)
                    )
        if after:
            block = self._at_edge(loops, self._builder(home, home.terminator()), is_first=False)
            self._move_all(after, block, None)

    def _carry(self, value: Value, users: list[Op], writer: OpBuilder, reader: OpBuilder) -> None:
        if feeds_affine_operand(value, users, False):
            raise TransformError(f"{value.name} is needed as a subscript or a bound")
        slot = ScalarSlot(self._editor.before(self._chain[0]), value)
        slot.store(writer, value)
        kept = slot.load(reader)
        for user in users:
            self._rewriter.replace_use(user, value, kept)

    def _at_edge(self, loops: list[Loop], builder: OpBuilder, *, is_first: bool) -> Block:
        """Return a new block that runs in the first or the last iteration of all the loops."""
        tests: list[Constraint] = []
        for loop in loops:
            if is_first:
                elsewhere = [less_than(start, loop.variable) for start in loop.lower]
            else:
                elsewhere = [less_than(loop.variable.shifted(loop.step), end) for end in loop.upper]
            if len(elsewhere) > 1:  # That one of several bounds is reached takes an `else`.
                builder = builder.at(
                    self._rewriter.ensure_body(self._editor.new_guard(builder, elsewhere), 1)
                )
            elif is_first or loop.step == 1:
                tests.append(
                    equal(loop.variable, loop.lower[0] if is_first else loop.upper[0].shifted(-1))
                )
            else:
                tests.append(less_than(loop.upper[0], loop.variable.shifted(loop.step + 1)))
        return self._editor.new_guard(builder, tests).entry() if tests else builder.block


def _is_fixed_array(op: Op) -> bool:
    """Return whether one allocation can serve every iteration.

    Its contents start out undefined, so it can if nothing frees it or keeps it for later. An
    unknown op cannot keep an array on the stack, which MLIR ends with the iteration.
    """
    if not op.has(ALLOCATION) or op.operands:
        return False
    if not op.has(ON_STACK) and not all(user.has(LOAD | STORE) for user in op.results[0].users()):
        return False
    return not may_be_captured(op.results[0], Symbols(root_of(op)))


def _repeated(before: list[Op], steady: set[Op]) -> set[Op]:
    """Return the ops whose results are wanted later, and are the same in each iteration."""
    changing: set[Op] = set()
    for op in before:
        if not (is_pure(op) or op in steady) or any(v.op in changing for v in op.operands):
            changing.add(op)
    once = {each for op in before for each in op.walk()}
    for op in reversed(before):
        if op not in changing and any(u not in once for v in op.results for u in v.users()):
            once.remove(op)
    return {op for op in before if op not in once}
