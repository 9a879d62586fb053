"""The smallest partition under which no pipeline waits for the ports of an array."""

from __future__ import annotations

import math
from functools import reduce

from polyir.dialects.directives.partitions import Partition, Split
from polyir.estimation.costs import CostTable
from polyir.estimation.design.elaboration import Hardware
from polyir.estimation.design.steps import Pipeline
from polyir.estimation.scheduling.ports import PortLoad
from polyir.estimation.scheduling.timetables import Timetable
from polyir.ir.core import Op, Value, line_of
from polyir.ir.symbols import Symbols
from polyir.support.errors import SetError


def needed_partitions(
    top: Op, symbols: Symbols, arrays: list[Value], insists: bool = True
) -> list[Partition]:
    """Return a partition for each array that meets every interval.

    Where none does, this raises SetError if it `insists`, and otherwise gives the best that it has.
    """
    costs = CostTable()
    design = Hardware(top, symbols, costs)
    pipelines = [each for each in design.series.walk() if isinstance(each, Pipeline)]
    tables = [Timetable(each, design.numbers, costs, False) for each in pipelines]
    found = []
    for array in arrays:
        store = design.stores.window(array).store
        loads = [(each.loads[store], each) for each in tables if store in each.loads]
        unsplit = (Split(),) * len(store.shape)
        wishes = [_wish(load, table, insists) for load, table in loads]
        joint = reduce(lambda a, b: tuple(map(_finer, a, b, store.shape)), wishes, unsplit)
        for candidate in [*sorted(wishes, key=lambda each: bank_count(each, store.shape)), joint]:
            if all(load.pressure(candidate).cycles <= table.wanted for load, table in loads):
                found.append(candidate)
                break
        else:
            if insists:
                raise SetError("no one partition suits all the pipelines that use it")
            found.append(joint)
    return found


def _wish(load: PortLoad, table: Timetable, insists: bool) -> Partition:
    partition = load.smallest_partition(table.wanted)
    if partition is None and not insists:
        return (Split(),) * len(load.store.shape)
    if partition is None:
        line = line_of(table.step.op)
        raise SetError(f"no partition lets the loop on line {line} reach II {table.wanted}")
    return partition


def bank_count(partition: Partition, shape: tuple[int, ...]) -> int:
    """Return how many banks a partition makes of an array."""
    sizes = zip(partition, shape, strict=True)
    return math.prod([size if split.kind == "complete" else split.factor for split, size in sizes])


def _finer(one: Split, other: Split, size: int) -> Split:
    if "none" in (one.kind, other.kind):
        return other if one.kind == "none" else one
    factor = math.lcm(one.factor, other.factor)
    is_whole = one.kind != other.kind or one.kind == "complete" or 0 < size <= factor
    return Split("complete") if is_whole else Split(one.kind, factor)
