"""The hook through which a target, such as an HLS tool, adds its pragmas to the code."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from polyir.analysis.values.facts import Facts
from polyir.codegen.arrays import CArray, Held
from polyir.ir.core import Op, Value


class Port(NamedTuple):
    """A C++ parameter. A result has no `value`; a size, offset or stride has no `held` either."""

    name: str
    value: Value | None = None
    held: Held | None = None


class PragmaHook:
    """The pragmas of a translation unit. This base class gives none.

    Each method returns the texts that follow `#pragma` and `prefix`, one for each line.
    """

    prefix = ""

    def of_ports(self, ports: Sequence[Port]) -> Iterable[str]:
        """Return the pragmas that open the top function."""
        return ()

    def of_stated_ports(self, function: Op, ports: Sequence[Port]) -> Iterable[str]:
        """Return the pragmas that a function which came from C had for its ports."""
        return ()

    def of_function(self, op: Op) -> Iterable[str]:
        """Return the pragmas that open the function, or one of its outlined dataflow regions."""
        return ()

    def of_loop(self, op: Op, held: Mapping[Value, Held]) -> Iterable[str]:
        """Return the pragmas that open a loop's body. `held` has the C++ for each value."""
        return ()

    def before_loop(self, op: Op) -> Iterable[str]:
        """Return the pragmas that stand before a plain `for`."""
        return ()

    def of_trips(self, op: Op, axis: int, facts: Facts) -> Iterable[str]:
        """Return the pragmas on how often one axis of a loop runs. `facts` hold in its function."""
        return ()

    def label_of(self, op: Op) -> str:
        """Return the text that a loop's label is made from, or nothing if it is to have none."""
        return ""

    def is_queue(self, memref: Value) -> bool:
        """Return whether an array becomes a queue, so that its loads must keep their order."""
        return False

    def of_lane_loop(self) -> Iterable[str]:
        """Return the pragmas that open a loop over the lanes of a vector."""
        return ()

    def of_array(self, value: Value, array: CArray) -> Iterable[str]:
        """Return the pragmas that follow the declaration of an array."""
        return ()

    def of_vector(self, name: str) -> Iterable[str]:
        """Return the pragmas that follow the declaration of a vector."""
        return ()

    def of_stream(self, name: str, depth: object) -> Iterable[str]:
        """Return the pragmas that follow the declaration of a stream."""
        return ()
