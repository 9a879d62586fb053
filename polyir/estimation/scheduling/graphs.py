"""The signals of a datapath that become hardware, with their sums regrouped as Vitis does it."""

from __future__ import annotations

from collections import Counter

from polyir.estimation.design.adapter import may_regroup
from polyir.estimation.design.datapaths import Datapath, Signal
from polyir.support.graphs import reachable

_SHORT_CHAIN = 4  # So few ops are reordered, but stay a chain.


def live_signals(datapath: Datapath) -> list[Signal]:
    """Return, in order, the signals on which a write or a later step depends."""

    def sources(signal: Signal) -> list[Signal]:
        found = signal.inputs if signal.carried is None else [*signal.inputs, signal.carried]
        return [each for each in found if each.owner is datapath]

    needed = [each for each in datapath.signals if each.is_kept or _has_effect(each)]
    live = set(reachable(needed, sources))
    return [each for each in datapath.signals if each in live]


def _has_effect(signal: Signal) -> bool:
    cell = signal.cell
    return cell is not None and not signal.is_dead and (signal.is_write or cell.store.is_stream())


def regrouped(signals: list[Signal], unsafe_math: bool) -> list[Signal]:
    """Make each chain of an associative op one signal, which stands for a balanced tree.

    Vitis pays no heed to recurrences here: an accumulator at the start of a chain ends up just
    above the first two terms. An input that was nearer to the result stays where it was.
    """
    uses = Counter([each for s in signals for each in (*s.inputs, s.carried)])
    merged: set[Signal] = set()
    for root in reversed(signals):
        if root in merged or root.count > 1 or not may_regroup(root.word, unsafe_math):
            continue
        pending, leaves, size = [(each, 1) for each in root.inputs], [], 1
        for signal, level in pending:  # The list grows as we go.
            is_same = signal.word == root.word and signal.cost is root.cost and signal.count == 1
            if is_same and signal.owner is root.owner and uses[signal] == 1 and not signal.is_kept:
                merged.add(signal)
                pending += [(each, level + 1) for each in signal.inputs]
                size += 1
            else:
                leaves.append((signal, level))
        if size > 1:
            root.count, root.inputs = size, [signal for signal, _ in leaves]
            deepest = size - 1 if size <= _SHORT_CHAIN else (size - 1).bit_length()
            root.levels = [min(level, deepest) for _, level in leaves]
    return [each for each in signals if each not in merged]
