"""Says what keeps a pipeline from the interval that is wanted, and what would help."""

from __future__ import annotations

from collections import Counter

from polyir.affine.conditions import Constraint
from polyir.dialects.directives.partitions import partition_text
from polyir.estimation.design.adapter import may_regroup
from polyir.estimation.design.datapaths import Store
from polyir.estimation.design.steps import Pipeline
from polyir.estimation.report import IntervalLimit
from polyir.estimation.scheduling.ports import Pressure, ports_of
from polyir.estimation.scheduling.recurrences import Recurrence
from polyir.estimation.scheduling.timetables import Timetable
from polyir.ir.core import line_of
from polyir.ir.syntax import count


def limits_of(pipeline: Pipeline, table: Timetable) -> list[IntervalLimit]:
    """Return each cause of an interval above the wanted one, the worst first."""
    found = [_of_ports(each, table) for each in table.pressures if each.cycles > table.wanted]
    if table.recurrence is not None:
        found.append(_of_recurrence(table.recurrence, pipeline, table.wanted))
    test = pipeline.datapath.exit_test
    if test is not None and table.exit_cycles > table.wanted:
        reason = f"it takes {table.exit_cycles} cycles to tell whether the loop goes on"
        remedy = "give the loop a fixed number of trips, and guard its body"
        lines = [line_of(test.op)]
        found.append(IntervalLimit("exit", table.exit_cycles, "", lines, None, reason, remedy))
    return sorted(found, key=lambda each: -each.ii)


def _of_ports(pressure: Pressure, table: Timetable) -> IntervalLimit:
    store, ports = pressure.store, ports_of(pressure.store)
    kinds = Counter(["write" if each.is_write else "read" for each in pressure.accesses])
    made = " and ".join([count(number, kind) for kind, number in sorted(kinds.items())])
    if store.is_stream():
        reason = f"an iteration makes {made} of the stream {store.name}, one in a cycle"
        remedy = "use a stream for each, or one of wider items"
    elif store.storage.resource == "dram":
        reason = f"an iteration makes {made} of {store.name}, through one AXI port"
        remedy = f"copy {store.name} to a partitioned buffer first"
        if store.is_bus_unless_split:
            remedy = _partitioning(store, table) or remedy
    else:
        has = f"{count(ports.both, 'port')}" + f" ({ports.writes} for writes)" * (
            ports.writes < ports.both
        )
        reason = f"an iteration makes {made} in one bank of {store.name}, which has {has}"
        remedy = "no partition separates them; keep copies of the array, or reuse what was read"
        remedy = _partitioning(store, table) or remedy
    lines = sorted({line_of(each.op) for each in pressure.accesses})
    return IntervalLimit("ports", pressure.cycles, store.name, lines, None, reason, remedy)


def _partitioning(store: Store, table: Timetable) -> str:
    partition = table.loads[store].smallest_partition(table.wanted)
    return "" if partition is None else f"partition {store.name} as {partition_text(partition)}"


def _of_recurrence(recurrence: Recurrence, pipeline: Pipeline, wanted: int) -> IntervalLimit:
    sink, ops = recurrence.feed.sink, Counter[tuple[str, int]]()
    for signal, levels in recurrence.path:
        if signal.cost is not None and signal.word != "select":
            ops[signal.word, line_of(signal.op)] += levels
    name = sink.name if sink.cell is None else sink.cell.store.name
    steps = [f"{f'{n} x ' * (n > 1)}{word} (line {line})" for (word, line), n in ops.items()]
    shown = steps if len(steps) <= 6 else [*steps[:3], "...", *steps[-2:]]
    reason = (
        f"{name} {'may be' if recurrence.feed.is_assumed else 'is'} needed again after "
        f"{count(recurrence.distance, 'iteration')}, but takes {recurrence.cycles} cycles through "
        + ", ".join(shown)
    )
    lines = list(dict.fromkeys([line for _, line in ops]))
    remedy = _remedy(recurrence, pipeline, -(-recurrence.cycles // wanted), ops)
    ii, distance = recurrence.interval(), recurrence.distance
    return IntervalLimit("recurrence", ii, name, lines, distance, reason, remedy)


def _remedy(
    recurrence: Recurrence, pipeline: Pipeline, distance: int, ops: Counter[tuple[str, int]]
) -> str:
    cell = recurrence.feed.sink.cell
    if recurrence.feed.is_assumed:
        return "its subscript depends on data; keep the latest element in a register"
    words = {word for word, _ in ops} - {"load", "store"}
    subscripts = [Constraint(index, False) for index in (cell.indices if cell else ())]
    keys = {key for each in subscripts for key in each.variables()}
    levels = pipeline.inside.levels
    free = [each for each in levels[:-1] if cell is None or each.key in keys]
    long = [each for each in free if each.trips.atoms or each.trips.constant >= distance]
    ways = [f"make {long[-1].plan.name} the innermost loop, if that is legal"] if long else []
    if len(words) == 1 and may_regroup(words.pop(), True):
        ways.append(f"keep {distance} partial results, which changes how floats round")
    return "; or ".join(ways) or f"interleave {distance} independent computations"
