"""The DSPs and the block RAMs of a design."""

from __future__ import annotations

import math
from collections import Counter
from typing import Final

from polyir.estimation.costs import CostTable, OperatorCost
from polyir.estimation.design.datapaths import Store
from polyir.estimation.design.steps import ControlStep, Series, Straight
from polyir.estimation.timing import Timing

_UNSHARED: Final = ("address", "muli")  # Vitis builds these anew in each module.
# An 18 Kb block holds so many words of so many bits.
_BLOCK_SHAPES: Final = ((512, 36), (1024, 18), (2048, 9), (4096, 4), (8192, 2), (16384, 1))


def dsps_of(timing: Timing, step: ControlStep) -> int | None:
    """Return the DSPs of a step, or None if it has an unknown op."""
    if not timing.is_known(step):
        return None
    return sum([cost.usual.dsp * count for cost, count in _cores(timing, step).items()])


def _cores(timing: Timing, step: ControlStep) -> Counter[OperatorCost]:
    """Steps that never run at once share their floating-point cores."""
    if isinstance(step, Straight):
        return timing.tables[step].cores
    waves = timing.waves[step] if isinstance(step, Series) else [[each] for each in step.parts()]
    found: Counter[OperatorCost] = Counter()
    for wave in waves:
        together = sum([_cores(timing, each) for each in wave], Counter[OperatorCost]())
        for cost, count in together.items():
            found[cost] = found[cost] + count if cost.name in _UNSHARED else max(found[cost], count)
    return found


def block_rams(store: Store, costs: CostTable) -> int | None:
    """Return the 18 Kb blocks of an array or of streams, or None if a size is not a constant."""
    if store.storage.resource not in ("", "bram", "stream"):
        return 0
    if min(store.shape, default=0) < 0:
        return None
    if store.is_stream():
        banks, words = math.prod(store.shape), store.storage.depth
    else:
        sizes = store.bank_shape()
        banks = math.prod([-(-n // max(k, 1)) for n, k in zip(store.shape, sizes, strict=True)])
        words = math.prod(sizes) * (2 if store.is_doubled else 1)
    if words * store.bits <= costs.small_bits and store.storage.resource != "bram":
        return 0
    return banks * min(
        [-(-words // depth) * -(-store.bits // bits) for depth, bits in _BLOCK_SHAPES]
    )
