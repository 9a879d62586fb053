"""Schedules: steps that restructure a function's loops and keep its result."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from polyir.affine.arguments import as_integer
from polyir.analysis.entries import entries_of
from polyir.analysis.loops import parallelism
from polyir.analysis.loops.nest import Nest
from polyir.analysis.loops.parallelism import Legality
from polyir.analysis.values.loop_view import Loop, user_name
from polyir.api import module as api
from polyir.dialects.directives.loops import FULLY, Directives, warn_at, warn_unhonoured
from polyir.dialects.directives.partitions import partition_text, read_partition
from polyir.dialects.streams.build import DEFAULT_DEPTH
from polyir.hls.errors import ScheduleError
from polyir.hls.steps.arguments import call_text, joined, listed, positive
from polyir.hls.steps.checking import CheckedDraft
from polyir.hls.steps.drafts import StepDraft, affine_ops, scheduled_function
from polyir.ir.core import Op
from polyir.ir.symbols import Symbols, callee_name, defined_functions, is_private, symbol_name
from polyir.ir.traits import CALL
from polyir.simplify.schedule_options import ScheduleOptions
from polyir.support.display import Display, displayed
from polyir.support.errors import ArgumentTypeError
from polyir.transform import bands, distributing, fusing, jamming, perfecting, sums, unrolling
from polyir.transform.calls import inlining, tasks
from polyir.transform.memory import binding, buffering, partitioning, streaming

if TYPE_CHECKING:
    from polyir.compare.proof.prover import ProofReport
    from polyir.estimation.report import Estimate


@displayed
class Schedule:
    """A copy of `source`, in which one function is restructured step by step.

    `source` is a Module, MLIR text or a kernel. A loop is given by its `loop_name` or its
    induction variable's name, also in a function that it calls, where `g:i` names the function
    too. Each step returns the schedule, or raises ScheduleError and changes nothing. `noalias`
    promises that callers pass arrays that do not overlap.
    """

    def __init__(self, source: Any, function: str | None = None, *, noalias: bool = False) -> None:
        before = source if isinstance(source, Schedule) else None
        if not isinstance(source, api.Module | str | os.PathLike):
            module = getattr(source, "module", None)
            if module is None or not hasattr(source, "name"):
                kind = type(source).__name__
                raise ArgumentTypeError(
                    f"Schedule() takes a kernel, a Module or MLIR text, not {kind}"
                )
            noalias = noalias or (isinstance(source, Schedule) and source._noalias)
            source, function = module, function or source.name
        self._module = (
            source._copy()[0]
            if isinstance(source, api.Module)
            else api._as_module(source, "<text>", function)
        )
        if self._module._root.changed:
            self._module.verify()
        self._noalias: bool = bool(noalias)
        self._original: api.Module = before._original if before else self._module._copy()[0]
        self.name = (function or _main_function(self._module._root)).removeprefix("@")
        scheduled_function(self._module._root, self.name)
        self._steps: list[str] = list(before._steps) if before else []
        # We choose the depths of these streams.
        self._streams: list[str] = list(before._streams) if before else []
        self._has_stale_depths = False

    @property
    def module(self) -> api.Module:
        """The program after the steps so far."""
        if self._has_stale_depths:
            from polyir.estimation.sizing import size_streams

            top = scheduled_function(self._module._root, self.name)
            size_streams(top, Symbols(self._module._root), self._streams)
            self._has_stale_depths = False
        return self._module

    @property
    def steps(self) -> list[str]:
        """The steps so far, each as the Python that makes it, such as `tile("i", 8)`."""
        return list(self._steps)

    def __str__(self) -> str:
        return str(self.module)

    def __repr__(self) -> str:
        return "".join([f"<schedule of @{self.name}>", *[f"\n  .{each}" for each in self._steps]])

    def _display(self) -> Display:
        steps = "\n".join([f".{each}" for each in self._steps])
        return Display(f"Schedule of @{self.name}").code(steps).code(str(self))

    def unroll(self, loop: str, factor: int | None = None, *, pragma: bool = False) -> Schedule:
        """Copy the body `factor` times, or for every iteration. `pragma` leaves that to Vitis.

        for i in range(8): body(i)    ->    for i in range(0, 8, 2): body(i); body(i + 1)
        """
        with self._step(f"unroll {loop}", "unroll", loop, factor, pragma=pragma) as draft:
            count = FULLY if factor is None else positive("factor", factor)
            _, chosen = draft.loops(loop)
            editor = draft.editor
            if pragma:
                editor.attributes.set(chosen[0].op, Directives(unroll=count).as_attributes())
            elif count == FULLY:
                unrolling.unroll_fully(editor, editor.view(*affine_ops(chosen)))
            else:
                unrolling.unroll_by(editor, editor.view(*affine_ops(chosen)), count)
        return self

    def tile(self, loops: Sequence[str] | str, sizes: Sequence[int] | int) -> Schedule:
        """Split each loop into `<name>_outer` and `<name>_inner`, with the outer ones first.

        for i in range(8): body(i)    ->    for i_outer in range(2):
                                                for i_inner in range(4):
                                                    body(4 * i_outer + i_inner)
        """
        names = listed(loops)
        given = list(sizes) if isinstance(sizes, list | tuple) else [sizes] * len(names)
        with self._step(f"tile {joined(names)}", "tile", loops, sizes) as draft:
            if len(given) != len(names):
                raise ScheduleError(f"there are {len(names)} loops, but {len(given)} sizes")
            nest, chosen = draft.loops(*names)
            band = parallelism.band_of(chosen)
            affine_ops(band)
            for skipped in [each for each in band if each not in chosen]:
                raise ScheduleError(f"{skipped.name} lies between them; give it a size too")
            lengths = [positive("size", given[chosen.index(each)]) for each in band]
            parts = [(f"{each.name}_outer", f"{each.name}_inner") for each in band]
            _require_free(nest, [name for pair in parts for name in pair])
            bands.tile(
                draft.editor, draft.ordered(parallelism.can_tile, nest, band), parts, lengths
            )
        return self

    def interchange(self, a: str, b: str) -> Schedule:
        """Let two loops of a perfect nest change places.

        for i in range(8):             ->    for j in range(4):
            for j in range(4): body              for i in range(8): body
        """
        with self._step(f"interchange {a} and {b}", "interchange", a, b) as draft:
            nest, chosen = draft.loops(a, b)
            band = parallelism.band_of(chosen)
            bands.interchange(draft.editor, draft.ordered(parallelism.can_interchange, nest, band))
        return self

    def make_perfect(self, loop: str) -> Schedule:
        """Sink the statements between this loop and those within it into the innermost.

        for i in range(8):             ->    for i in range(8):
            first                                for j in range(4):
            for j in range(4): body                  if j == 0: first
                                                     body
        """
        with self._step(f"make {loop} perfect", "make_perfect", loop) as draft:
            nest, chosen = draft.loops(loop)
            steady = perfecting.steady_loads(nest, chosen[0])
            perfecting.make_perfect(draft.editor, affine_ops(chosen)[0], steady)
        return self

    def fuse(self, a: Sequence[str] | str, b: Sequence[str] | str) -> Schedule:
        """Merge the loop `b` into its neighbour `a`, or each loop of one nest into that of another.

        The later one lags as far as the dependences need.

        for i in range(8): t[i] = x[i]    ->    for i in range(8):
        for j in range(8): y[j] = t[j]              t[i] = x[i]; y[i] = t[i]
        """
        hosts, guests = listed(a), listed(b)
        with self._step(f"fuse {joined(hosts)} and {joined(guests)}", "fuse", a, b) as draft:
            if len(hosts) != len(guests) or not hosts:
                raise ScheduleError(f"one nest has {len(hosts)} loops, but the other {len(guests)}")
            draft.witnessed(partial(_fuse, hosts, guests))
        return self

    def distribute(self, loop: str) -> Schedule:
        """Give each statement a loop of its own, `<name>_1` and so on, where dependences allow.

        for i in range(8):        ->    for i in range(8): first(i)
            first(i); second(i)         for i_1 in range(8): second(i_1)
        """
        with self._step(f"distribute {loop}", "distribute", loop) as draft:
            draft.witnessed(partial(_distribute, loop))
        return self

    def skew(self, outer: str, inner: str, factor: int = 1) -> Schedule:
        """Shift `inner` by `factor` times `outer`, so that the two can then be tiled or swapped.

        for j in range(8): body(i, j)    ->    for j in range(i, i + 8): body(i, j - i)
        """
        with self._step(f"skew {inner} by {outer}", "skew", outer, inner, factor) as draft:
            _, (first, second) = draft.loops(outer, inner)
            if first not in second.around[:-1]:
                raise ScheduleError(f"{inner} does not lie within {outer}")
            ops = affine_ops(parallelism.band_of([first, second]))
            bands.skew(draft.editor, ops[0], ops[-1], positive("factor", factor))
        return self

    def flatten(self, outer: str, inner: str) -> Schedule:
        """Make one loop of the perfect nest from `outer` to `inner`, with their names joined.

        for i in range(3):                   ->    for i_j in range(12):
            for j in range(4): body(i, j)              body(i_j // 4, i_j % 4)
        """
        with self._step(f"flatten {outer} and {inner}", "flatten", outer, inner) as draft:
            nest, chosen = draft.loops(outer, inner)
            band = parallelism.band_of(chosen)
            name = "_".join([each.name for each in band])
            _require_free(nest, [name])
            bands.flatten(draft.editor, affine_ops(band), name)
        return self

    def unroll_and_jam(self, loop: str, factor: int) -> Schedule:
        """Let `factor` iterations go through the inner loops together. `<name>_rest` follows.

        for i in range(8):                   ->    for i in range(0, 8, 2):
            for j in range(4): body(i, j)              for j in range(4): body(i, j); body(i + 1, j)
        """
        with self._step(f"unroll and jam {loop}", "unroll_and_jam", loop, factor) as draft:
            nest, chosen = draft.loops(loop)
            test = partial(_can_jam, positive("factor", factor))
            (op,) = draft.ordered(test, nest, chosen)
            jamming.unroll_and_jam(draft.editor, draft.editor.view(op), int(factor))
        return self

    def partial_sums(self, loop: str, n: int) -> Schedule:
        """Spread each sum of a loop over `n` accumulators. This changes how floats round.

        for i in range(8): s += x[i]    ->    for i in range(8): s, t = t, s + x[i]
                                              s += t
        """
        with self._step(f"regroup the sums of {loop}", "partial_sums", loop, n) as draft:
            nest, chosen = draft.loops(loop)
            sums.partial_sums(draft.editor, nest, affine_ops(chosen)[0], positive("count", n))
        return self

    def inline(self, function: str) -> Schedule:
        """Replace each call of a function by its body, so that its loops can join the caller's.

        for i in range(8): clear(a)    ->    for i in range(8):
                                                 for j in range(4): a[j] = 0
        """
        with self._step(f"inline {function}", "inline", function) as draft:
            name, symbols = str(function).lstrip("@"), Symbols(draft.root)
            calls = [(f, op) for f in draft.functions for op in f.walk() if op.has(CALL)]
            chosen = [(caller, op) for caller, op in calls if callee_name(op) == name]
            callee = symbols.find(name, chosen[0][1]) if chosen else None
            if callee is None:
                names = ", ".join(dict.fromkeys([callee_name(op) for _, op in calls])) or "none"
                raise ScheduleError(f"nothing of that name is called; the callees are {names}")
            for caller, call in chosen:
                draft.enter(caller)
                inlining.inline(draft.editor, call, callee)
            if is_private(callee) and Symbols(draft.root).callers(callee) == []:
                draft.editor.rewriter.erase(callee)
        return self

    def pipeline(self, loop: str, ii: int = 1) -> Schedule:
        """Ask for an iteration every `ii` cycles. The HLS tool keeps dependences, by waiting.

        affine.for %i = 0 to 8 { ... }    ->    affine.for %i = 0 to 8 { ... } {pipeline_ii = 1}
        """
        with self._step(f"pipeline {loop}", "pipeline", loop, None if ii == 1 else ii) as draft:
            _, (chosen,) = draft.loops(loop)
            wanted = Directives(interval=positive("ii", ii))
            draft.editor.attributes.set(chosen.op, wanted.as_attributes())
        return self

    def buffer_at(self, array: str, loop: str, *, double: bool = False) -> Schedule:
        """Give each iteration `<array>_buffer`, a local copy of just the elements that it touches.

        With `double`, the copying of one iteration overlaps the work of another.

        for i in range(8):                     ->    for i in range(8):
            for j in range(4): f(a[i, j])                for t in range(4): a_buffer[t] = a[i, t]
                                                         for j in range(4): f(a_buffer[j])
        """
        wish = f"buffer {array} at {loop}"
        with self._step(wish, "buffer_at", array, loop, double=bool(double)) as draft:
            op = draft.loop(loop)
            editor, earlier = draft.editor, set(op.walk())
            buffering.buffer_at(editor, draft.aliasing, draft.array_in(array, op), op)
            buffering.pipeline_copies(editor, op, earlier)
            if double:
                tasks.overlap_iterations(editor, draft.aliasing, op)
        return self

    def reuse_at(self, array: str, loop: str) -> Schedule:
        """Read each element once, and keep it in `<array>_lines` or `<array>_window` while needed.

        for x in range(8):               ->    for x in range(-2, 8):
            b[x] = a[x] + a[x + 2]                 w[0], w[1], w[2] = w[1], w[2], a[x + 2]
                                                   if x >= 0: b[x] = w[0] + w[2]
        """
        with self._step(f"reuse {array} at {loop}", "reuse_at", array, loop) as draft:
            op = draft.loop(loop)
            buffering.reuse_at(draft.editor, draft.aliasing, draft.array_in(array, op), op)
        return self

    def partition(self, array: str, text: str | None = None) -> Schedule:
        """Ask for banks: "cyclic:4" for the last axis, "block:2,none" by axis, or "complete".

        Without a pattern, it takes the fewest banks with which each pipeline can reach its II.
        """
        with self._step(f"partition {array}", "partition", array, text) as draft:
            arrays = draft.arrays(array)
            if text is None:
                from polyir.estimation.partitions import needed_partitions

                found = needed_partitions(draft.top, Symbols(draft.root), arrays)
                texts = [partition_text(each) for each in found]
            else:
                texts = [str(text)] * len(arrays)
            for value, each in zip(arrays, texts, strict=True):
                partitioning.partition(
                    draft.editor.rewriter, value, read_partition(each), text is None
                )
        return self

    def bind_storage(self, array: str, kind: str) -> Schedule:
        """Ask for a local array to be a memory such as "ram_2p" or "ram_t2p_uram"."""
        with self._step(f"bind {array}", "bind_storage", array, kind) as draft:
            for value in draft.arrays(array):
                binding.bind_storage(draft.editor.rewriter, value, str(kind))
        return self

    def interface(self, port: str, mode: str, bundle: str | None = None) -> Schedule:
        """Give a parameter a protocol, such as "m_axi" or "ap_memory", and an AXI bundle."""
        with self._step(f"set the interface of {port}", "interface", port, mode, bundle) as draft:
            ports = {user_name(each.name): each for each in draft.top.entry().arguments}
            if user_name(str(port)) not in ports:
                raise ScheduleError(f"the parameters are {', '.join(ports) or 'none'}")
            value = ports[user_name(str(port))]
            binding.interface(
                draft.editor, draft.aliasing, value, str(mode), bundle and str(bundle)
            )
        return self

    def dataflow(self) -> Schedule:
        """Make a task, `<function>_<loop>`, of each nest, and let the tasks and the calls overlap.

        for i in range(8): t[i] = a[i]    ->    f_i(a, t)
        for j in range(8): b[j] = t[j]          f_j(t, b)
        """
        with self._step("make tasks", "dataflow") as draft:
            tasks.dataflow(draft.editor, draft.aliasing)
        return self

    def stream(self, array: str, depth: int | None = None) -> Schedule:
        """Turn the array between two tasks into a FIFO, if both go through it in the same order.

        By default, its depth is what the finished schedule needs to neither deadlock nor stall.

        t[i] = a[i] ... b[j] = t[j]    ->    t.write(a[i]) ... b[j] = t.read()
        """
        with self._step(f"stream {array}", "stream", array, depth) as draft:
            size = DEFAULT_DEPTH if depth is None else positive("depth", depth)
            value, editor = draft.arrays(array)[0], draft.editor
            if not editor.attributes.directives.of(editor.function).dataflow:
                tasks.dataflow(editor, draft.aliasing)
            name = user_name(streaming.stream(editor, value, size).name)
        if depth is None:
            self._streams.append(name)
        self._has_stale_depths = bool(self._streams)
        return self

    def name_loops(self) -> Schedule:
        """Rename each loop that has an earlier one's name: `i` is followed by `i_1` and `i_2`."""
        with self._step("name the loops", "name_loops") as draft:
            for function in draft.functions:
                draft.enter(function)
                draft.editor.attributes.make_names_unique()
        return self

    def auto(
        self,
        target: str = "hls",
        *,
        dsp: int = 220,
        bram: int = 280,
        clock: float | None = None,
        unsafe_math: bool = False,
        timeout: float = 60.0,
        plot: str | os.PathLike[str] | None = None,
        jobs: int = 1,
        scheduler: str | None = None,
    ) -> Schedule:
        """Find steps for each affine nest, for the target "hls" or "cpu", and keep what is proved.

        For "hls", they give the fewest estimated cycles within `dsp` and `bram`, and `steps` then
        lists them. `clock` and `unsafe_math` are as for `estimate`; `plot` names a picture of the
        designs; `jobs` or a Dask `scheduler` spread the search. A nest that takes over `timeout`
        seconds, or is not proved, stays as it is, with a warning.
        """
        from polyir.hls.automatic.scheduling import scheduled

        options = ScheduleOptions(
            str(target), as_integer(dsp), as_integer(bram), clock, bool(unsafe_math),
            float(timeout), None if plot is None else os.fspath(plot), int(jobs), scheduler,
        )  # fmt: skip
        found, outcomes, _ = scheduled(self, options.checked())
        for outcome in [each for each in outcomes if each.kind == "warning"]:
            warn_at(outcome.location, outcome.message)
        self._module, self._streams = found.module, found._streams
        self._steps = found._steps if target == "hls" else [*self._steps, call_text("auto", target)]
        return self

    def optimize(self, passes: Iterable[str] | str | None = None, **options: Any) -> Schedule:
        """Run polyir's passes, with the arguments of `polyir.optimize`."""
        module = self._module._copy()[0]
        chosen = passes if isinstance(passes, str | None) else [*passes]
        api.optimize(module, chosen, **{"noalias": self._noalias, **options})
        draft = StepDraft(module._root, self.name, self._noalias)
        if fault := draft.new_dataflow_fault(self._module._root):
            warn_unhonoured(draft.top, f"the passes have spoilt a dataflow region: {fault}")
        self._keep(module, call_text("optimize", chosen, **options))
        return self

    def estimate(self, **options: Any) -> Estimate:
        """Estimate the function's cycles and resources, with `polyir.estimate`'s options."""
        from polyir.hls.estimating import estimate

        return estimate(self, **options)

    def prove(self, **options: Any) -> ProofReport:
        """Compare the program with the one before any step, with `polyir.prove`'s arguments.

        After `partial_sums`, sums of floats may be regrouped.
        """
        from polyir.api.proving import prove

        regroups = any(each.startswith("partial_sums") for each in self._steps)
        given = {"noalias": self._noalias, "reassociate": regroups, **options}
        return prove(self._original, self.module, **given)

    @contextmanager
    def _step(
        self, wish: str, name: str, *arguments: object, **options: object
    ) -> Iterator[CheckedDraft]:
        """Work on a structural copy, and keep it only if it is valid. A refusal cites `wish`."""
        draft = CheckedDraft(self._module, self.name, self._noalias)
        with draft.checking(wish):
            yield draft
        self._keep(draft.module, call_text(name, *arguments, **options))

    def _keep(self, module: api.Module, call: str) -> None:
        self._module, self._has_stale_depths = module, bool(self._streams)
        self._steps.append(call)


def _fuse(hosts: list[object], guests: list[object], draft: StepDraft) -> None:
    ops = affine_ops(draft.loops(*hosts, *guests)[1])
    fusing.fuse(draft.editor, draft.aliasing, ops[len(hosts) :], ops[: len(hosts)])


def _distribute(loop: str, draft: StepDraft) -> None:
    op = draft.loop(loop)
    distributing.distribute(draft.editor, draft.aliasing, op)


def _require_free(nest: Nest, names: list[str]) -> None:
    for taken in [each.name for each in nest.loops if each.name in names]:
        raise ScheduleError(f"a loop is called {taken} already")


def _can_jam(factor: int, nest: Nest, band: Sequence[Loop]) -> Legality:
    return parallelism.can_unroll_and_jam(nest, band[0], factor)


def _main_function(root: Op) -> str:
    functions = defined_functions(root)
    public = [each for each in functions if not is_private(each)] or functions
    entries = entries_of(root, None, Symbols(root)) if len(public) > 1 else public
    names = list(map(symbol_name, entries))
    if len(names) != 1:
        raise ScheduleError(
            f"name the function to schedule; there are {', '.join(names) or 'none'}"
        )
    return names[0]
