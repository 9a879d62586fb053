"""Keeps the registers in SSA form, across the branches and the loops that it builds."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from polyir.dialects.scf import build as scf
from polyir.frontend.c.building.arithmetic import CBuilder, is_same, known
from polyir.frontend.c.building.counting import LoopParts, build_counted
from polyir.frontend.c.building.places import Address, Register
from polyir.frontend.errors import TranslationError
from polyir.frontend.functions import identifier, ir_types, values_of
from polyir.frontend.types import ScalarType
from polyir.frontend.values import TypedValue
from polyir.ir.core import Block, Op, Value
from polyir.transform.editor import is_speculable

_CHEAP_OPS = 4  # A branch with no more ops than this, all harmless, becomes a select.


class Astray:
    """The content of a pointer that may lead into either of two arrays."""


Content = TypedValue | Address | Astray | None  # A register that was never set has None.


class _RegisterFrame:
    """The registers that a block has set. A loop's has stand-ins for those that it has read."""

    def __init__(self, outer: _RegisterFrame | None, is_loop: bool = False) -> None:
        self.outer, self.is_loop = outer, is_loop
        self.own: set[Register] = set()
        self.written: dict[Register, Content] = {}
        self.stand_ins: dict[Register, Content] = {}


class _BuiltBlock(NamedTuple):
    block: Block
    frame: _RegisterFrame


def _parts(content: Content) -> list[TypedValue]:
    if isinstance(content, Address):
        return content.parts()
    return [content] if isinstance(content, TypedValue) else []


def _with_parts(model: Content, parts: list[TypedValue]) -> Content:
    if isinstance(model, Address):
        return model.with_parts(parts)
    return parts[0] if parts else model


def _common(contents: list[Content]) -> Content:
    """Return a content whose parts can hold each of these."""
    given = [each for each in contents if each is not None]
    for each in given:
        if isinstance(each, Astray):
            return each
        if isinstance(each, Address) and not (
            isinstance(given[0], Address) and each.is_like(given[0])
        ):
            return Astray()
    return given[0] if given else None


class Flow:
    """The registers of one function while it is built."""

    def __init__(self, out: CBuilder) -> None:
        self._out, self._frame = out, _RegisterFrame(None)
        self.loop_depth = 0

    def declare(self, name: str, type_: ScalarType | None, content: Content = None) -> Register:
        """Return a new register, which lasts until the block that is being built ends."""
        register = Register(name, type_)
        self._frame.own.add(register)
        self.write(register, content)
        return register

    def write(self, register: Register, content: Content) -> None:
        """Set a register."""
        self._frame.written[register] = content

    def unset(self, pointer: Register) -> None:
        """Make a pointer null, after which it must be set before it is read."""
        self.write(pointer, None)

    def start_clear(self, register: Register) -> None:
        """Let a register start as zero if it is unset: one bit cannot be poison by itself."""
        assert register.type is not None
        frame: _RegisterFrame | None = self._frame
        while frame is not None and register not in frame.own:
            frame = frame.outer
        if frame is not None and frame.written.get(register) is None:
            frame.written[register] = self._out.convert(0, register.type)

    def read(self, register: Register) -> TypedValue | Address:
        """Return what a register holds."""
        content = self._content(register, self._frame)
        if isinstance(content, TypedValue | Address):
            return content
        if register.type is not None:
            return self._out.poison(register.type)
        if content is None:
            raise TranslationError(f"'{register.name}' must point into an array by now")
        raise TranslationError(f"'{register.name}' may be unset here, or point into several arrays")

    def _content(self, register: Register, frame: _RegisterFrame | None) -> Content:
        while frame is not None and register not in frame.written:
            if frame.is_loop:
                return self._stand_in(register, frame)
            frame = frame.outer
        return None if frame is None else frame.written[register]

    def _stand_in(
        self, register: Register, frame: _RegisterFrame, model: Content = None
    ) -> Content:
        """Return what stands for a register's content at the start of a loop's block."""
        if not isinstance(frame.stand_ins.get(register), TypedValue | Address):
            # An earlier iteration may have set a pointer that is unset before the loop.
            model = model or self._content(register, frame.outer) or Astray()
            types = [register.type] if register.type else [each.type for each in _parts(model)]
            parts = [
                TypedValue(Value("%" + identifier(register.name), t.ir_type), t) for t in types
            ]
            frame.stand_ins[register] = _with_parts(model, parts)
        return frame.stand_ins[register]

    def _part(self, build: Callable[[], object], is_loop: bool) -> _BuiltBlock:
        outer, location = self._frame, self._out.builder.location
        frame = self._frame = _RegisterFrame(outer, is_loop)
        with self._out.block() as block:
            build()
        self._frame, self._out.builder.location = outer, location
        frame.written = {k: v for k, v in frame.written.items() if k not in frame.own}
        return _BuiltBlock(block, frame)

    def _filled(self, content: Content, model: Content) -> list[TypedValue]:
        return _parts(content) or [self._out.poison(each.type) for each in _parts(model)]

    def branch(
        self,
        flag: TypedValue,
        then: Callable[[], object],
        otherwise: Callable[[], object] = lambda: None,
        cheap_ops: int = _CHEAP_OPS,
    ) -> None:
        """Build an `scf.if`, or selects, or only the arm that a constant picks."""
        out = self._out
        if known(flag) is not None:
            (then if known(flag) else otherwise)()
            return
        arms = self._part(then, False), self._part(otherwise, False)
        models, pairs = dict[Register, Content](), list[tuple[TypedValue, TypedValue]]()
        for register in arms[0].frame.written | arms[1].frame.written:
            one, other = [self._content(register, arm.frame) for arm in arms]
            model = models[register] = _common([one, other])
            if not isinstance(model, Astray):
                pairs += zip(self._filled(one, model), self._filled(other, model), strict=True)
        ops = [op for arm in arms for op in arm.block.ops()]
        homes = [arm.block for arm in arms]
        is_cheap = len(ops) <= cheap_ops and all(map(is_speculable, ops))
        # What both arms take from outside needs no result, and a select shows its condition.
        inner = [
            pair
            for pair in pairs
            if not is_cheap and any(known(v) is None and v.value.home() in homes for v in pair)
        ]
        results: dict[int, TypedValue] = {}
        if is_cheap:
            out.splice(arms[0].block)
            out.splice(arms[1].block)
        else:
            yielded = self._guard(flag, arms, inner)
            results = dict(zip(map(id, inner), yielded, strict=True))
        merged = [results.get(id(p)) or out.op("select", p[0].type, flag, *p) for p in pairs]
        self._write_all(models, merged)

    def _guard(
        self,
        flag: TypedValue,
        arms: tuple[_BuiltBlock, _BuiltBlock],
        pairs: list[tuple[TypedValue, TypedValue]],
    ) -> list[TypedValue]:
        out, types = self._out, [pair[0].type for pair in pairs]
        with out.block():
            guard = scf.bare_guard(out.builder, flag.value, ir_types(types))
        for side, arm in enumerate(arms):
            if pairs or arm.block.first is not None:
                with out.block(out.builder.rewriter.ensure_body(guard, side)):
                    out.splice(arm.block)
                    out.end_with_yield([pair[side] for pair in pairs])
        return out.results(out.builder.insert(guard), types)

    def loop(self, test: Callable[[], TypedValue], body: Callable[[], object]) -> Op | None:
        """Build `while (test) body`, and return its op, unless it never comes round."""
        conditions: list[TypedValue] = []
        self.loop_depth += 1
        after = self._part(body, True)
        before = self._part(lambda: conditions.append(test()), True)
        self.loop_depth -= 1
        models = self._carried(before, after)

        def flat(content_of: Callable[[Register, Content], Content]) -> list[TypedValue]:
            contents = [(content_of(each, model), model) for each, model in models.items()]
            return [part for pair in contents for part in self._filled(*pair)]

        inits = flat(lambda each, _: self._content(each, self._frame))
        tested = flat(lambda each, model: self._stand_in(each, before.frame, model))
        passed = flat(lambda each, _: self._content(each, before.frame))
        entered = flat(lambda each, model: self._stand_in(each, after.frame, model))
        yielded = flat(lambda each, _: self._content(each, after.frame))
        replaced, changing = self._only_read([before, after], models), list[int]()
        for k, init in enumerate(inits):
            ends = (tested[k], passed[k]), (entered[k], yielded[k])
            if all(is_same(end, start) or is_same(end, init) for start, end in ends):
                replaced |= {tested[k].value: init, entered[k].value: init}
            else:
                changing.append(k)
        self._out.builder.rewriter.replace_values(list(replaced), values_of(replaced.values()))

        def current(part: TypedValue) -> TypedValue:
            return (
                part
                if known(part) is not None
                else replaced.get(part.value, part).viewed_as(part.type)
            )

        def kept(parts: list[TypedValue]) -> list[TypedValue]:
            return [current(parts[k]) for k in changing]

        test_parts = before.block, kept(tested), current(conditions[0]), kept(passed)
        op, results = self._insert_loop(
            LoopParts(kept(inits), *test_parts, after.block, kept(entered), kept(yielded))
        )
        finals = dict(enumerate(inits)) | dict(zip(changing, results, strict=True))
        self._write_all(models, list(finals.values()))
        return op

    def _write_all(self, models: dict[Register, Content], parts: list[TypedValue]) -> None:
        given = iter(parts)
        for register, model in models.items():
            self.write(register, _with_parts(model, [next(given) for _ in _parts(model)]))

    def _carried(self, before: _BuiltBlock, after: _BuiltBlock) -> dict[Register, Content]:
        """Return the registers that a loop changes, each with a model of its content."""
        models: dict[Register, Content] = {}
        frames = before.frame, after.frame
        for register in after.frame.written | before.frame.written:
            start = self._content(register, self._frame)
            ends = [frame.written[register] for frame in frames if register in frame.written]
            model = _common([start, *ends])
            if isinstance(model, Astray):
                if any(isinstance(frame.stand_ins.get(register), Address) for frame in frames):
                    raise TranslationError(f"this loop moves '{register.name}' into another array")
                self.write(register, model)
            else:
                models[register] = model
        return models

    def _only_read(
        self, parts: list[_BuiltBlock], carried: dict[Register, Content]
    ) -> dict[Value, TypedValue]:
        """Return what each stand-in of a register that the loop does not set was before it."""
        found: dict[Value, TypedValue] = {}
        for register, stand_in in [pair for part in parts for pair in part.frame.stand_ins.items()]:
            if register not in carried and _parts(stand_in):
                outer = self._filled(self._content(register, self._frame), stand_in)
                found.update(zip(values_of(_parts(stand_in)), outer, strict=True))
        return found

    def _insert_loop(self, parts: LoopParts) -> tuple[Op | None, list[TypedValue]]:
        out, types = self._out, [each.type for each in parts.inits]
        if known(parts.condition) == 0:
            starts = dict(zip(values_of(parts.tested), parts.inits, strict=True))
            out.splice(parts.test)
            out.builder.rewriter.replace_values(list(starts), values_of(parts.inits))
            return None, [
                starts.get(each.value, each).viewed_as(each.type) for each in parts.passed
            ]
        if counted := build_counted(out, parts):
            return counted
        tested, entered = list(values_of(parts.tested)), list(values_of(parts.entered))
        with out.block():
            loop = scf.while_loop(out.builder, values_of(parts.inits), tested, entered)
        with out.block(loop.entry()):
            out.splice(parts.test)
            scf.condition(out.builder, parts.condition.value, values_of(parts.passed))
        with out.block(loop.body(1)):
            out.splice(parts.body)
            scf.yield_(out.builder, values_of(parts.yielded))
        return loop, out.results(out.builder.insert(loop), types)
