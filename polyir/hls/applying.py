"""Applies HeteroCL's and Allo's schedule ops, on a copy of the design that is to be emitted.

The ops are taken out of their function, and applied in the order of the text. Each works on a copy,
which is thrown away, with a warning, if the step is illegal or cannot be honoured.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Final, NamedTuple

from polyir.affine.arguments import new_solver
from polyir.affine.solve.solver import DEFAULT_TIMEOUT
from polyir.analysis.loops import parallelism
from polyir.analysis.loops.nest import Nest
from polyir.analysis.memory.aliasing import Aliasing
from polyir.analysis.values.loop_view import Loop
from polyir.codegen.unit import refusal
from polyir.dialects.directives.loops import (
    FULLY,
    Directives,
    given_name,
    name_attribute,
    stage_name,
    warn_unhonoured,
)
from polyir.dialects.hcl.handles import (
    STEP_FORMS,
    directive_kind,
    foreign_user,
    is_customization,
    is_handle,
    name_in_handle,
    restructures,
)
from polyir.ir.attributes import AffineAttribute, identity_map
from polyir.ir.core import Op, Value, describe_op
from polyir.ir.editing.builder import OpBuilder
from polyir.ir.editing.cloning import clone
from polyir.ir.editing.rewriter import Rewriter
from polyir.ir.nesting import enclosing, root_of
from polyir.ir.symbols import Symbols, defined_functions, reached_functions, symbol_name
from polyir.ir.traits import OPAQUE_OP
from polyir.ir.types import MEMREF
from polyir.ir.verify import text_of
from polyir.support.errors import InternalError, LimitError, SetError, UndecidedError
from polyir.support.limits import MAX_I32
from polyir.support.names import NameTable
from polyir.transform import bands, fusing
from polyir.transform.calls import outlining
from polyir.transform.editor import LoopEditor, require_affine_for
from polyir.transform.errors import TransformError, require_legal
from polyir.transform.memory import buffering, layouts
from polyir.transform.signs import ReadSigns
from polyir.transform.validity import verify_rewritten

_MAX_STEPS: Final = 10_000  # Customizations that apply one another can ask for very many.
_MAX_DEPTH: Final = 32
_BEYOND_HLS: Final = {
    "parallel": "HLS C++ has no threads; unroll or pipeline the loop instead",
    "bind": "HLS C++ has no work items to bind a loop to",
    "to": "polyir builds no array of processing elements",
    "inter_kernel_to": "polyir does not turn an array into a stream",
    "host_xcel_to": "polyir emits the whole design for the device",
    "clone": "the calls share one function, which Vitis copies where it needs to",
    "replace": "that could change what the function computes",
}
_OVERRULED: Final = "another directive on its loop overrules it"
_OTHER_ATTRIBUTES: Final = {"pipeline": ("rewind",), "reform": ("layout",)}


class _Target(NamedTuple):
    """A stage, or one of its loops."""

    stage: str
    loop: str | None = None


class _Missing(NamedTuple):
    """What stands for the result of an op that was not applied."""

    op: Op


_Meaning = _Target | _Missing | Value


def with_schedules_applied(root: Op, top: str | None, noalias: bool) -> Op:
    """Return a copy of a file with its schedule ops applied, or the file if it needs no change.

    With `top`, only that function and those that it calls are scheduled.
    """
    if not any(restructures(op) or is_customization(op) for op in root.walk()):
        return root
    return _Applier(root, noalias).run(top)


def _emitted(root: Op, top: str | None) -> list[Op]:
    functions, symbols = defined_functions(root), Symbols(root)
    reached = [each for each in functions if top is None or symbol_name(each) == top.lstrip("@")]
    seen = set(reached_functions(reached, symbols))
    return [each for each in functions if each in seen]


class _Applier:
    """Reads the schedule ops of the user's file, and keeps the design that they have made."""

    def __init__(self, source: Op, noalias: bool) -> None:
        self._source, self._noalias, self._symbols = source, noalias, Symbols(source)
        self._values: dict[Value, Value] = {}  # It has the design's value for each array's key.
        self._functions = clone(source, self._values)
        self._root = self._functions[source]
        self._renamed: dict[_Target, _Target] = {}
        self._requests: dict[tuple[str, object], Op] = {}
        self._budget = _MAX_STEPS

    def run(self, top: str | None) -> Op:
        functions = [f for f in _emitted(self._source, top) if any(map(restructures, f.walk()))]
        spent = [op for each in functions for op in each.walk() if directive_kind(op)]
        for op in spent:
            user = foreign_user(op)
            if user is not None:
                raise refusal(user, f"only schedule ops may use what {describe_op(op)} gives")
        spent += [op for each in functions for op in each.walk() if is_handle(op)]
        rewriter = Rewriter()
        for op in spent + list(filter(is_customization, self._source.walk())):
            rewriter.erase(self._functions[op])
        self._functions = {each: self._functions[each] for each in functions}
        for function in functions:
            self._renamed, self._requests = {}, {}
            outlines: list[tuple[Op, dict[Value, _Meaning]]] = []
            for op, scope in self._steps(function.walk(), {}, ()):
                if directive_kind(op) == "outline":  # Other steps must still find its loops.
                    outlines.append((op, scope))
                else:
                    self._apply(function, op, scope)
            for op, scope in outlines:
                self._apply(function, op, scope)
        return self._root

    def _steps(
        self, ops: list[Op], scope: dict[Value, _Meaning], within: tuple[Op, ...]
    ) -> Iterator[tuple[Op, dict[Value, _Meaning]]]:
        """Yield each schedule op with the meanings of its values, through every `apply`."""
        for op in ops:
            if is_handle(op):
                scope.update(dict.fromkeys(op.results, _handle_made_by(op, scope)))
            elif directive_kind(op) == "apply" and not op.has(OPAQUE_OP):
                try:
                    found = self._customization(op, within)
                except TransformError as error:
                    _ignore(op, error)
                    continue
                given = [scope.get(value, value) for value in op.operands]
                inner = dict(zip(found.entry().arguments, given, strict=True))
                yield from self._steps(found.entry().statements(), inner, (*within, found))
            elif directive_kind(op):
                yield op, scope
            elif within:
                _ignore(op, "a customization holds only handles and schedule ops")

    def _customization(self, op: Op, within: tuple[Op, ...]) -> Op:
        name = text_of(op, "callee")
        found = self._symbols.find(name, op)
        if found is None or not is_customization(found) or found.has(OPAQUE_OP):
            raise TransformError(f"@{name} is no customization that polyir can read")
        if len(found.entry().arguments) != len(op.operands):
            raise TransformError(f"@{name} takes {len(found.entry().arguments)} arguments")
        if found in within:
            raise TransformError(f"@{name} applies itself")
        self._budget -= len(found.entry().ops())
        if len(within) >= _MAX_DEPTH or self._budget < 0:
            raise TransformError("the customizations ask for too many steps")
        return found

    def _apply(self, function: Op, op: Op, scope: dict[Value, _Meaning]) -> None:
        scope.update(dict.fromkeys(op.results, _Missing(op)))
        values: dict[Value, Value] = {}
        copies = clone(self._root, values)
        try:
            given = [self._operand(scope.get(each, each), values) for each in op.operands]
            draft = _PendingStep(copies[self._functions[function]], op, given, self._noalias)
            key = directive_kind(op), given[-1] if given else None
            draft.earlier = self._requests.get(key)
            signs = ReadSigns(copies[self._root])
            made = draft.apply()
            signs.restore(Rewriter())
            verify_rewritten(copies[self._root], self._root)
        except (TransformError, SetError, UndecidedError, LimitError, InternalError) as error:
            _ignore(op, error)
            return
        self._root = copies[self._root]
        self._functions = {key: copies[each] for key, each in self._functions.items()}
        values |= {old: draft.replaced[new] for old, new in values.items() if new in draft.replaced}
        self._values = {key: values[v] for key, v in self._values.items() if v in values}
        self._values |= {each: each for each in made if isinstance(each, Value)}
        self._renamed = {old: draft.renamed.get(new, new) for old, new in self._renamed.items()}
        self._renamed |= draft.renamed
        scope.update(zip(op.results, made, strict=False))
        self._requests[key] = op
        kind = directive_kind(op)
        known = STEP_FORMS[kind].settings + _OTHER_ATTRIBUTES.get(kind, ())
        for name in [name for name in op.attributes if name not in known]:
            warn_unhonoured(op, f"'{name}' is ignored: polyir applies this {op.name} without it")

    def _operand(self, meaning: _Meaning, values: dict[Value, Value]) -> _Target | Value:
        if isinstance(meaning, _Missing):
            raise TransformError(f"it needs {describe_op(meaning.op)}, which is ignored")
        if isinstance(meaning, _Target):
            return self._renamed.get(meaning, meaning)
        if meaning.type.kind != MEMREF or self._values.get(meaning) not in values:
            raise TransformError(f"polyir cannot tell what {meaning.name} stands for")
        return values[self._values[meaning]]


def _ignore(op: Op, reason: object) -> None:
    # The analysis gives advice for a Schedule, which a schedule op cannot follow.
    cause = re.sub(r"; try make_perfect.*", "", str(reason))
    warn_unhonoured(op, f"this {op.name} is ignored: {cause}")


def _handle_made_by(op: Op, scope: dict[Value, _Meaning]) -> _Meaning:
    if not op.operands and not op.has(OPAQUE_OP):
        return _Target(name_in_handle(op, "op_name"))
    stage = scope.get(op.operands[0]) if len(op.operands) == 1 else None
    if not isinstance(stage, _Target):
        return _Missing(op)
    return _Target(stage.stage, name_in_handle(op, "loop_name"))


class _PendingStep:
    """One schedule op, and the copy of its function that it changes.

    `renamed` has the loops that go by other handles afterwards, and `replaced` such arrays.
    """

    def __init__(self, function: Op, op: Op, given: list[_Target | Value], noalias: bool) -> None:
        self._op, self._given = op, given
        self._editor = LoopEditor.of(function, new_solver(DEFAULT_TIMEOUT))
        self._aliasing = Aliasing(Symbols(root_of(function)), noalias)
        self._handles = [each for each in given if isinstance(each, _Target)]
        self._arrays = [each for each in given if isinstance(each, Value)]
        self.earlier: Op | None = None  # That op of the same kind has named the same loop.
        self.renamed: dict[_Target, _Target] = {}
        self.replaced: dict[Value, Value] = {}

    def apply(self) -> list[_Meaning]:
        """Make the change, and return what the op's results stand for."""
        kind = directive_kind(self._op)
        if self._op.has(OPAQUE_OP):
            raise TransformError("polyir cannot read it")
        if kind in _BEYOND_HLS:
            raise TransformError(_BEYOND_HLS[kind])
        letters = ["A" if isinstance(e, Value) else "SL"[e.loop is not None] for e in self._given]
        if not letters or not re.fullmatch(STEP_FORMS[kind].operands, "".join(letters)):
            raise TransformError("its operands are not the arrays, stages and loops that it takes")
        steps = {
            "pipeline": self._request, "unroll": self._request, "unfold": self._request,
            "partition": self._partition, "split": self._tile, "tile": self._tile,
            "reorder": self._reorder, "fuse": self._flatten,
            "compute_at": self._fuse, "buffer_at": self._buffer, "reuse_at": self._buffer,
            "reshape": self._relay, "reform": self._relay, "outline": self._outline,
        }  # fmt: skip
        return steps[kind]()

    @cached_property
    def _nest(self) -> Nest:
        return self._editor.nest(self._aliasing)

    def _stage(self, handle: _Target) -> Op:
        found = [op for op in self._editor.function.walk()[1:] if stage_name(op) == handle.stage]
        if len(found) != 1 or not handle.stage:
            problem = "several stages are" if found and handle.stage else "no stage is"
            raise TransformError(f"{problem} called '{handle.stage}'")
        return found[0]

    def _loop(self, handle: _Target) -> Op:
        found = [op for op in self._stage(handle).walk() if op.loop() is not None]
        found = [op for op in found if handle.loop and given_name(op) == handle.loop]
        if len(found) != 1:
            problem = "several loops are" if found else "no loop is"
            raise TransformError(f"in the stage '{handle.stage}', {problem} called '{handle.loop}'")
        return found[0]

    def _band(self) -> tuple[list[Loop], list[Loop]]:
        """Return the loops that the op names, and all from the outermost to the innermost."""
        chosen = [
            self._nest.loop_of(require_affine_for(self._loop(each))) for each in self._handles
        ]
        band = list(parallelism.band_of(chosen))
        for each in band:
            require_affine_for(each.op)
        return chosen, band

    def _whole_band(self) -> list[Loop]:
        chosen, band = self._band()
        if chosen != band:
            raise TransformError("its loops must lie directly within one another, outermost first")
        return band

    def _number(self, name: str, least: int, default: int | None = None) -> int:
        given = self._op.attributes.get(name)
        number = default if given is None else given.value
        if not isinstance(number, int) or not least <= number <= MAX_I32:
            raise TransformError(f"its '{name}' must be an integer from {least} to {MAX_I32}")
        return number

    def _fresh(self, wishes: list[str], stage: Op | None = None) -> list[str]:
        """Return names for new loops: Allo's, so that handles made from those names work."""
        names = NameTable(map(given_name, (stage or self._stage(self._handles[0])).walk()))
        return [names.fresh(wish) for wish in wishes]

    def _request(self) -> list[_Meaning]:
        loop, kind = self._loop(self._handles[-1]), directive_kind(self._op)
        has = self._editor.attributes.directives.of(loop)
        if kind == "pipeline":
            wanted = Directives(self._number("ii", 0, 1), rewind="rewind" in self._op.attributes)
            was, now = has.interval, wanted.interval
        else:
            wanted = Directives(unroll=self._number("factor", 0, FULLY if kind == "unroll" else 1))
            was, now = has.unroll, wanted.unroll
        if was not in (None, now):
            if self.earlier is None:
                raise TransformError(_OVERRULED)
            _ignore(self.earlier, _OVERRULED)
        self._editor.attributes.set(loop, wanted.as_attributes())
        return [self._handles[-1]]

    def _partition(self) -> list[_Meaning]:
        """Put the op back, beside the array, since the pragmas are read from it."""
        array, rewriter, op = self._arrays[0], self._editor.rewriter, self._op
        home = array.home()
        assert home is not None
        builder = OpBuilder(rewriter, home, home.first if array.op is None else array.op.next, op)
        settings = {k: v for k, v in op.attributes.items() if k in STEP_FORMS["partition"].settings}
        builder.create(op.definition, (array,), (), settings)
        return []

    def _tile(self) -> list[_Meaning]:
        sizes = [self._number(name, 1) for name in STEP_FORMS[directive_kind(self._op)].settings]
        band = self._whole_band()
        names = self._fresh([each.name + part for each in band for part in (".outer", ".inner")])
        require_legal(parallelism.can_tile(self._nest, band))
        parts = list(zip(names[::2], names[1::2], strict=True))
        bands.tile(self._editor, [each.op for each in band], parts, sizes)
        return [_Target(self._handles[0].stage, name) for name in names]

    def _reorder(self) -> list[_Meaning]:
        """The loops that it names take one another's places, and those between them stay."""
        chosen, band = self._band()
        following = iter(chosen)
        order = [next(following) if each in chosen else each for each in band]
        moved = [depth for depth, each in enumerate(band) if order[depth] is not each]
        if moved:
            band, order = (each[moved[0] : moved[-1] + 1] for each in (band, order))
            require_legal(parallelism.can_permute(self._nest, band, order))
            bands.permute(self._editor, [each.op for each in band], list(map(band.index, order)))
        return []

    def _flatten(self) -> list[_Meaning]:
        band = self._whole_band()
        (name,) = self._fresh(["_".join([*[each.name for each in band], "fused"])])
        bands.flatten(self._editor, [each.op for each in band], name)
        return [_Target(self._handles[0].stage, name)]

    def _fuse(self) -> list[_Meaning]:
        producer, consumer, axis = self._handles
        top, last = require_affine_for(self._stage(consumer)), self._loop(axis)
        around = [*[op for op, _ in enclosing(last)], last]
        if top not in around:
            raise TransformError(f"the loop '{axis.loop}' is not in the stage '{consumer.stage}'")
        hosts = [require_affine_for(op) for op in around[around.index(top) :]]
        guests = fusing.outer_loops(require_affine_for(self._stage(producer)), len(hosts))
        names = {given_name(a): given_name(b) for a, b in zip(guests, hosts, strict=True)}
        inner = [op for op in guests[-1].walk()[1:] if given_name(op)]
        for op, name in zip(inner, self._fresh(list(map(given_name, inner)), top), strict=True):
            names[given_name(op)] = name
            self._editor.attributes.set(op, name_attribute(name))
        fusing.fuse(self._editor, self._aliasing, guests, hosts)
        self.renamed = {
            _Target(producer.stage, old): _Target(consumer.stage, new)
            for old, new in [(None, None), *names.items()]
        }
        return []

    def _buffer(self) -> list[_Meaning]:
        is_reuse = directive_kind(self._op) == "reuse_at"
        step, loop = buffering.reuse_at if is_reuse else buffering.buffer_at, self._handles[0]
        return [
            step(
                self._editor, self._aliasing, self._arrays[0], require_affine_for(self._loop(loop))
            )
        ]

    def _relay(self) -> list[_Meaning]:
        array, op = self._arrays[0], self._op
        if directive_kind(op) == "reshape":
            made = layouts.reshape(self._editor, array, op.results[0].type.shape or ())
        else:
            layout = op.attributes.get("layout")
            axes = identity_map(len(array.type.shape or ())).results
            if not isinstance(layout, AffineAttribute) or not set(layout.results) <= set(axes):
                raise TransformError("its 'layout' must be a map that only reorders the axes")
            made = layouts.transpose(self._editor, array, list(map(axes.index, layout.results)))
        self.replaced[array] = made
        return [made]

    def _outline(self) -> list[_Meaning]:
        name = "_".join(["Stage", *dict.fromkeys([each.stage for each in self._handles])])
        outlining.outline(self._editor, self._aliasing, list(map(self._stage, self._handles)), name)
        return []
