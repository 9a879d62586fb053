"""Holds estimates to runs: random tasks are stepped through their FIFOs, one item at a time."""

from __future__ import annotations

import random
import warnings
from collections import Counter
from typing import NamedTuple

from polyir.api.module import parse
from polyir.hls.estimating import estimate
from polyir.ir.symbols import defined_functions, symbol_name
from polyir.support.errors import DirectiveWarning, LimitError
from polyir.testing.generator import numbered_program


class _Phase(NamedTuple):
    """In each of a task's rounds, it moves so many `items` at one end of a stream."""

    stream: int
    is_write: bool
    items: int


class _Task(NamedTuple):
    rounds: int
    phases: list[_Phase]


def try_estimate(seed: int) -> str | None:
    """Return how a run contradicts the estimate of this seed's network, and then the network.

    A program of the passes' fuzzer is estimated too, which must not crash.
    """
    module = parse(numbered_program(seed, 0))
    for function in defined_functions(module._root):
        with warnings.catch_warnings(action="ignore", category=DirectiveWarning):
            try:
                estimate(module, top=symbol_name(function))
            except LimitError:
                continue
    tasks, depths = _draw(random.Random(seed))
    text = _program(tasks, depths)
    found = estimate(text, top="top")
    if found.deadlock == _ends(tasks, depths):
        return f"the estimate says deadlock={found.deadlock}, but a run does not\n{text}"
    needs = [each.needed_depth or 0 for each in found.streams]
    if not _ends(tasks, needs):
        return f"it deadlocks at the depths {needs}, which should suffice\n{text}"
    for stream, depth in enumerate(needs):
        if depth > 1 and _ends(tasks, [*needs[:stream], depth - 1, *needs[stream + 1 :]]):
            return f"of the depths {needs}, number {stream} could be less\n{text}"
    return None


def _draw(choose: random.Random) -> tuple[list[_Task], list[int]]:
    """Return tasks whose streams are balanced and lead to later tasks, and the streams' depths."""
    total = choose.choice([12, 36, 360])
    rounds = [n for n in (1, 2, 3, 4, 6, 12, 36, 90) if total % n == 0]
    tasks = [_Task(choose.choice(rounds), []) for _ in range(choose.randint(2, 4))]
    depths: list[int] = []
    for stream in range(choose.randint(1, 5)):
        writer, reader = sorted(choose.sample(range(len(tasks)), 2))
        for task, is_write in ((tasks[writer], True), (tasks[reader], False)):
            phase = _Phase(stream, is_write, total // task.rounds)
            task.phases.insert(choose.randint(0, len(task.phases)), phase)
        depths.append(choose.choice([1, 2, 5, total // 3, total // 2, total]))
    return tasks, depths


def _program(tasks: list[_Task], depths: list[int]) -> str:
    """All phases of a task share an array, so that they run in the order of the text."""
    types = [f"!dataflow.stream<i32, {depth}>" for depth in depths]
    parameters = ", ".join([f"%s{k}: {type_}" for k, type_ in enumerate(types)])
    lines = []
    for number, task in enumerate(tasks):
        lines += [f"func.func @task{number}({parameters}) {{"]
        lines += ["%a = memref.alloc() : memref<360xi32>", f"affine.for %r = 0 to {task.rounds} {{"]
        for stream, is_write, items in task.phases:
            lines.append(f"affine.for %i = 0 to {items} {{")
            if is_write:
                lines.append("%x = affine.load %a[%i] : memref<360xi32>")
                lines.append(f"dataflow.stream_write %s{stream}, %x : {types[stream]}, i32")
            else:
                lines.append(f"%x = dataflow.stream_read %s{stream} : ({types[stream]}) -> i32")
                lines.append("affine.store %x, %a[%i] : memref<360xi32>")
            lines.append("} {pipeline_ii = 1}")
        lines += ["} {hls.no_pipeline, hls.no_flatten}", "return", "}"]
    lines.append("func.func @top() attributes {dataflow} {")
    lines += [
        f"%s{k} = dataflow.stream {{depth = {n} : i32}} : {types[k]}" for k, n in enumerate(depths)
    ]
    arguments = ", ".join([f"%s{k}" for k in range(len(depths))])
    lines += [f"call @task{k}({arguments}) : ({', '.join(types)}) -> ()" for k in range(len(tasks))]
    return "\n".join([*lines, "return", "}", ""])


def _ends(tasks: list[_Task], depths: list[int]) -> bool:
    """Return whether all tasks end, if each goes on whenever it can."""
    scripts = [[p for p in task.phases for _ in range(p.items)] * task.rounds for task in tasks]
    held, is_moving = Counter[int](), True
    for script in scripts:
        script.reverse()
    while is_moving:
        is_moving = False
        for script in scripts:
            while script:
                stream, is_write, _ = script[-1]
                if held[stream] == (depths[stream] if is_write else 0):
                    break
                held[stream] += 1 if is_write else -1
                script.pop()
                is_moving = True
    return not any(scripts)
