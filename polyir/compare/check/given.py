"""The user's own inputs for one call, in place of those that polyir makes up."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from polyir.analysis.values.assumptions import Assumptions
from polyir.compare.check.inputs import Inputs, Trial, within_assumptions
from polyir.dialects.func.ops import is_noalias, signature_of
from polyir.execute.errors import ExecutionError
from polyir.execute.interpreter.arrays import Arguments, in_order, widened
from polyir.execute.interpreter.channels import given_streams, number_type_in, with_own_streams
from polyir.execute.interpreter.memory import Memref, duplicates
from polyir.ir.core import Op
from polyir.ir.symbols import symbol_name
from polyir.ir.types import DYNAMIC, MEMREF, Type, shaped, stream_in, unwrapped
from polyir.support.errors import ArgumentTypeError, ArgumentValueError


def only_function(candidates: Sequence[Op]) -> Op:
    """Return the one function that the user's inputs can be meant for."""
    if len(candidates) != 1:
        names = ", ".join([symbol_name(each) for each in candidates]) or "none"
        raise ArgumentValueError(f"inputs are for one top function; name one (there are: {names})")
    return candidates[0]


class GivenInputs(Inputs):
    """The arguments of `function` as `polyir.run` takes them, in a sequence or by their names.

    A stream's is an array of what it is fed. An array of streams has those along a last axis.
    """

    def __init__(self, function: Op, given: Any, noalias: bool) -> None:
        if not isinstance(given, Mapping | list | tuple):
            kind = type(given).__name__
            raise ArgumentTypeError(f"inputs must be a list, a tuple or a mapping, not {kind}")
        types = signature_of(function).inputs
        try:
            ordered = in_order(given, function) if isinstance(given, Mapping) else given
            arrays = [_as_array(type_) for type_ in types]
            values = Arguments(widened(ordered, arrays), arrays).values
        except ExecutionError as error:
            message = f"the inputs do not fit @{symbol_name(function)}: {error}"
            raise ArgumentValueError(message) from None
        super().__init__((function, function), [], noalias, 0)
        self._values = [_fed(*pair) for pair in zip(values, types, strict=True)]
        self._require_apart(noalias)

    def _require_apart(self, noalias: bool) -> None:
        owners: dict[int, int] = {}
        for position, value in enumerate(self._values):
            first = owners.setdefault(id(value.data), position) if isinstance(value, Memref) else -1
            if first not in (-1, position):
                if noalias or any(is_noalias(self.function, k) for k in (first, position)):
                    names = f"{self._names[first]} and {self._names[position]}"
                    raise ArgumentValueError(f"the inputs for {names} overlap, and they may not")

    def trials(self, count: int, assumptions: Assumptions, timeout: float = 0) -> Iterator[Trial]:
        """Yield the one trial, which must meet the assumptions."""
        integers = {position: self._values[position] for position in self._integers}
        if within_assumptions(assumptions, self.function, integers) != integers:
            raise ArgumentValueError("the inputs do not meet the assumptions")
        yield Trial(0, {}, {}, False)

    def probes(self, assumptions: Assumptions, variables: list[tuple[int, str]]) -> Iterator[Trial]:
        """Yield nothing, since no input is made up."""
        return iter(())

    def values(self, trial: Trial) -> list[Any]:
        """Return the interpreter's arguments, in fresh arrays."""
        return [with_own_streams(each) for each in duplicates(self._values)]

    def describe(self, trial: Trial) -> str:
        """Return what a message calls them."""
        return "your inputs"


def _as_array(type_: Type) -> Type:
    if stream_in(type_) is None:
        return unwrapped(type_)
    return shaped(MEMREF, (*(type_.shape or ()), DYNAMIC), number_type_in(type_))


def _fed(value: Any, type_: Type) -> Any:
    if stream_in(type_) is None:
        return value
    items, length, count = value.items(), value.sizes[-1], math.prod(value.sizes[:-1])
    return given_streams(type_, [items[k * length : (k + 1) * length] for k in range(count)])
