"""The top-level ops of a file, each with what decides its meaning."""

from __future__ import annotations

from polyir.compare.structure.classes import chunk_of
from polyir.compare.structure.outlines import Outliner
from polyir.ir.core import Op
from polyir.ir.symbols import is_defined_function, symbol_name, top_level_ops


class Unit:
    """A function, a global, or any other op that stands directly in a module.

    Two units with equal `form`s do the same if the symbols that they mention do.
    """

    def __init__(self, op: Op, outliner: Outliner) -> None:
        self.op = op
        self.is_function = is_defined_function(op)
        outline = outliner.outline(op, None)
        paths = [path for _, path in outline.references]
        self.form = outline.lines, paths
        self.mentions = {symbol_name(op)} | {name for path in paths for name in path.split("::")}


def units_of(root: Op) -> dict[str, Unit]:
    """Return the units of a file, by the names that `top_level_ops` gives them."""
    ops = top_level_ops(root)
    results = [value for op in ops.values() for value in op.results]
    outer = {value: number for number, value in enumerate(results)}
    outliners = {chunk: Outliner(chunk, None, outer, is_literal=True) for chunk in root.blocks()}
    return {name: Unit(op, outliners[chunk_of(op)]) for name, op in ops.items()}
