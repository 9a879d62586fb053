"""Dataflow: the nests of a function, or of a loop's body, run side by side as tasks.

Vitis lets one task write an array and one later task read it. Only a local array may pass between
tasks, and each other array belongs to one task. So does each end of a stream.
"""

from __future__ import annotations

from itertools import combinations

from polyir.analysis.loops.nest import Nest
from polyir.analysis.loops.pairs import Pair
from polyir.analysis.loops.parallelism import alias_doubt, unknown_effects
from polyir.analysis.memory.accesses import Access
from polyir.analysis.memory.aliasing import Aliasing, Root, RootKind
from polyir.analysis.values.loop_view import loop_name
from polyir.dialects.directives.loops import Directives, FunctionDirectives
from polyir.ir.core import OTHER_PROCESSES, Block, EffectKind, Op, Value, describe_op
from polyir.ir.nesting import enclosing, is_within
from polyir.ir.symbols import Symbols, callee_name, symbol_name
from polyir.ir.traits import CALL, CONSTANT
from polyir.ir.types import stream_in
from polyir.transform.calls.outlining import outline
from polyir.transform.editor import LoopEditor
from polyir.transform.errors import TransformError

_DATAFLOW = Directives(dataflow=True).as_attributes()


def dataflow(editor: LoopEditor, aliasing: Aliasing) -> None:
    """Make each nest of a function a call, and let the calls overlap.

    Nests that cannot share their arrays as tasks stay together in one.

        func @f(a, b) {                  ->    func @f(a, b) attributes {dataflow} {
          t = alloca                             t = alloca
          for i { t[i] = a[i] }                  call @f_i(a, t)
          for j { b[j] = t[j] }                  call @f_j(t, b)
        }                                      }
    """
    function = editor.function
    if len(function.blocks()) > 1:
        raise TransformError("the function branches with cf ops")
    _require_no_pipeline(function, function)
    groups = _groups(function.entry())
    if len(groups) < 2:
        raise TransformError("the function has fewer than two nests or calls")
    conflicts = _conflicts(editor.nest(aliasing), groups, function)
    tasks: list[list[Op]] = []
    reach = -1
    for number, group in enumerate(groups):
        tasks.append((tasks.pop() if number <= reach else []) + group)
        reach = max([reach, *[last for (first, last) in conflicts if first == number]])
    if len(tasks) < 2:
        raise TransformError(conflicts[max(conflicts, key=lambda pair: pair[1] - pair[0])])
    for task in [each for each in tasks if len(each) > 1 or not each[0].has(CALL)]:
        inside = {inner for op in task for inner in op.walk()}
        own = [
            op
            for op in function.entry().statements()
            if _is_declaration(op) and not op.has(CONSTANT) and op.results
            if op.results[0].use_count and {*op.results[0].users()} <= inside
        ]
        name = next(filter(None, map(_loop_name, task)), "task")
        outline(editor, aliasing, own + task, f"{symbol_name(function)}_{name}")
    editor.rewriter.sweep()
    editor.attributes.set(function, _DATAFLOW)


def overlap_iterations(editor: LoopEditor, aliasing: Aliasing, op: Op) -> None:
    """Let the nests in a loop work on different iterations. Vitis doubles the arrays between them.

    for i { buf = alloca; for { load }; for { use } }    ->    for i { ... } {dataflow}
    """
    require_tasks(editor.nest(aliasing), op)
    editor.attributes.set(op, _DATAFLOW)


def require_tasks(nest: Nest, op: Op) -> None:
    """Raise TransformError unless the nests in a loop or a function can be tasks."""
    _require_no_pipeline(op, nest.function)
    if op.results:
        raise TransformError(f"{describe_op(op)} passes a value from each iteration to the next")
    for reason in _conflicts(nest, _groups(op.entry()), op).values():
        raise TransformError(reason)


def _require_no_pipeline(region: Op, function: Op) -> None:
    directives = FunctionDirectives(function)
    for op in [region, *[each for each, _ in enclosing(region)], function]:
        if directives.of(op).interval is not None:
            raise TransformError(f"{describe_op(op)} cannot both be pipelined and hold tasks")


def _is_declaration(op: Op) -> bool:
    """Return whether an op only makes or ends what tasks share: a constant, an array, a stream."""
    kinds = {effect.kind for effect in op.effects() or ()}
    is_global = op.definition.view is not None and not op.operands
    is_plain = bool(kinds) and kinds <= {EffectKind.ALLOCATE, EffectKind.FREE}
    return op.has(CONSTANT) or is_global or (is_plain and all(map(_is_given, op.operands)))


def _is_given(value: Value) -> bool:
    return value.op is None or _is_declaration(value.op)


def _groups(block: Block) -> list[list[Op]]:
    """Return each nest or call with the other statements that lead up to it."""
    groups: list[list[Op]] = [[]]
    for op in [each for each in block.statements() if not _is_declaration(each)]:
        groups[-1].append(op)
        if op.has(CALL) or any(each.loop() is not None for each in op.walk()):
            groups.append([])
    rest = groups.pop()
    if groups:
        groups[-1] += rest
    return groups


def _loop_name(op: Op) -> str:
    return loop_name(op).lstrip("%") if op.loop() else ""


def _conflicts(nest: Nest, groups: list[list[Op]], region: Op) -> dict[tuple[int, int], str]:
    """Return why each pair of groups cannot be two tasks."""
    owner = {inner: k for k, group in enumerate(groups) for op in group for inner in op.walk()}
    for blocker in [each for each in nest.blockers if each in owner]:
        raise TransformError(unknown_effects(blocker))
    writes: dict[tuple[int, Root], bool] = {}
    queued: list[Access] = []
    for access in [each for each in nest.accesses if each.op in owner]:
        value = access.root.value
        if value is OTHER_PROCESSES:
            continue
        if value is not None and stream_in(value.type) is not None:
            queued += [access] if access.writes else []  # Reading a stream changes it too.
        else:
            key = owner[access.op], access.root
            writes[key] = writes.get(key, False) or access.writes

    def shared(first: int, second: int, verb: str, root: Root) -> str:
        ops = " and ".join([describe_op(_nest_of(groups[k])) for k in (first, second)])
        return f"{ops} both {verb} {root.name}, so they cannot be two tasks"

    found: dict[tuple[int, int], str] = {}
    ends = [(each, end) for each in queued for end in _stream_ends(each, nest.aliasing.symbols)]
    for (source, puts), (sink, also_puts) in combinations(ends, 2):
        pair = owner[source.op], owner[sink.op]
        if pair[0] != pair[1] and source.root is sink.root and puts == also_puts:
            nest.solver.restart_clock()
            if pair not in found and Pair(nest, source, sink, None).point([]) is not None:
                found[pair] = shared(*pair, "write" if puts else "read", source.root)
    for ((first, one), is_made), ((second, other), is_changed) in combinations(writes.items(), 2):
        if first == second or (one is not other and not (is_made or is_changed)):
            continue
        is_local = one.kind is RootKind.LOCAL and one.value and is_within(one.value, region)
        if one is not other:
            if not nest.aliasing.are_separate(one, other):
                found[first, second] = alias_doubt(one, other)
        elif not is_local or is_changed or not is_made:
            verb = "write" if is_made and is_changed else "use" if is_made or is_changed else "read"
            found[first, second] = shared(first, second, verb, one)
    return found


def _stream_ends(access: Access, symbols: Symbols) -> set[bool]:
    """Return True if an access puts items into its stream, and False if it takes them, or both.

    Which streams of an array a callee uses is not known, so that is left to the estimate.
    """
    stream = access.root.value
    if (direct := access.op.stream_access()) is not None:
        return {direct.is_write}
    if stream is None or stream.type.shape is not None:
        return set()
    uses, found = [(access.op, stream)], set[bool]()
    for op, value in uses:  # The list grows as we go.
        callee = symbols.find(callee_name(op), op) if op.has(CALL) else None
        if (direct := op.stream_access()) is not None:
            found.add(direct.is_write)
        elif callee is not None and callee.body() is not None:
            passed = zip(op.operands, callee.entry().arguments, strict=True)
            for own in [own for given, own in passed if given is value]:
                uses += [(user, own) for user in own.users() if (user, own) not in uses]
    return found


def _nest_of(group: list[Op]) -> Op:
    return next(op for op in group if op.regions or op.has(CALL))
