"""The copy of a program on which one schedule step works, and the names by which it finds things.

A name is looked for in the schedule's function, and then in those that it calls. `g:i` is the loop
or the array `i` of the function `g`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from polyir.affine.arguments import new_solver
from polyir.affine.solve.solver import DEFAULT_TIMEOUT
from polyir.analysis.loops.nest import Nest
from polyir.analysis.memory.aliasing import Aliasing
from polyir.analysis.values.loop_view import Loop, user_name
from polyir.dialects.directives.loops import FunctionDirectives, given_name
from polyir.hls.errors import ScheduleError
from polyir.ir.core import Op, Value, line_of
from polyir.ir.nesting import is_nested_in, scope_of
from polyir.ir.symbols import Symbols, find_symbol, reached_functions, symbol_name
from polyir.ir.traits import FUNCTION_LIKE
from polyir.support.errors import LimitError, UndecidedError, UnknownNameError
from polyir.transform.calls.tasks import require_tasks
from polyir.transform.editor import LoopEditor, require_affine_for
from polyir.transform.errors import TransformError
from polyir.transform.memory.partitioning import arrays_called, find_arrays, named_arrays


def scheduled_function(root: Op, name: str) -> Op:
    """Return the function of this name. Raises ScheduleError unless it has a body."""
    try:
        found = find_symbol(root, name)
    except UnknownNameError as error:
        raise ScheduleError(str(error)) from None
    if not found.has(FUNCTION_LIKE) or found.body() is None:
        raise ScheduleError(f"@{name} is not a function with a body that polyir can read")
    return found


class StepDraft:
    """A program that a step may change. Its `editor` is for the function of the latest name."""

    def __init__(self, root: Op, name: str, noalias: bool) -> None:
        self.root, self.name, self.noalias = root, name, noalias
        self.top = scheduled_function(root, name)
        self.editor = LoopEditor.of(self.top, new_solver(DEFAULT_TIMEOUT))

    @property
    def aliasing(self) -> Aliasing:
        """What overlaps what, in the program as it is now."""
        return Aliasing(Symbols(self.root), self.noalias)

    @cached_property
    def functions(self) -> list[Op]:
        """The schedule's function, and then those that it calls."""
        return reached_functions([self.top], Symbols(self.root))

    def enter(self, function: Op) -> None:
        """Let the editor work on a function."""
        if function is not self.editor.function:
            self.editor = LoopEditor.of(function, new_solver(DEFAULT_TIMEOUT))
        self.editor.top.solver.restart_clock()

    def nest(self) -> Nest:
        """Return the loops and the accesses of the editor's function, as they are now."""
        return Nest(self.editor.function, self.aliasing, new_solver(DEFAULT_TIMEOUT))

    def loops(self, *names: object) -> tuple[Nest, list[Loop]]:
        """Enter the one function that has all these loops, and return them with its nest."""
        located = [self._locate(name, _has_loop) for name in names]
        prefixed = [f for (f, _), name in zip(located, names, strict=True) if f is not self.top]
        self.enter(prefixed[0] if prefixed else self.top)
        nest = self.nest()
        return nest, [nest.find_loop(name) for _, name in located]

    def loop(self, name: object) -> Op:
        """Enter the function of an `affine.for`, and return that loop."""
        return affine_ops(self.loops(name)[1])[0]

    def arrays(self, name: object) -> list[Value]:
        """Enter the function that has arrays of this name, and return them."""
        function, own = self._locate(str(name), _has_array)
        self.enter(function)
        return find_arrays(function, str(own))

    def array_in(self, name: object, loop: Op) -> Value:
        """Return the array of this name that a loop touches, or else an earlier step's copy."""
        wanted = user_name(str(name).rpartition(":")[2].lstrip("@"))
        copies = re.compile(rf"{re.escape(wanted)}(_lines|_window|_buffer|_\d+)*")
        touched = [
            (len(own), value)
            for spelled, value in named_arrays(scope_of(loop))
            if copies.fullmatch(own := user_name(spelled.lstrip("@")))
            and (own == wanted or not own.removeprefix(wanted + "_").isdigit())
            and any(is_nested_in(user, loop) for user in value.users())
        ]
        return (
            min(touched, key=lambda each: each[0])[1]
            if touched
            else find_arrays(scope_of(loop), wanted)[0]
        )

    def new_dataflow_fault(self, before: Op) -> str:
        """Return why Vitis would refuse a dataflow region, unless it would have in `before` too."""
        faults = self._dataflow_faults()
        if faults:
            for name in StepDraft(before, self.name, self.noalias)._dataflow_faults():
                faults.pop(name, None)
        return next(iter(faults.values()), "")

    def _dataflow_faults(self) -> dict[str, str]:
        """Return, for each function, why the nests of a dataflow region in it cannot be tasks."""
        faults: dict[str, str] = {}
        for function in reached_functions([self.top], Symbols(self.root)):
            directives = FunctionDirectives(function)
            owners = [op for op in function.walk() if op is function or op.loop()]
            for op in [each for each in owners if directives.of(each).dataflow]:
                self.enter(function)
                try:
                    require_tasks(self.nest(), op)
                except (TransformError, UndecidedError, LimitError) as error:
                    faults.setdefault(symbol_name(function), str(error))
        return faults

    def _locate(self, name: object, has: Callable[[Op, object], bool]) -> tuple[Op, object]:
        """Return the function that a name leads to, and the name within it."""
        if has(self.top, name):
            return self.top, name
        if isinstance(name, str) and ":" in name:
            owner, _, own = name.rpartition(":")
            for function in self.functions:
                if symbol_name(function) == owner.lstrip("@"):
                    return function, own
            listed = ", ".join(map(symbol_name, self.functions))
            raise TransformError(f"no function is called {owner!r}; there are {listed}")
        found = [each for each in self.functions if has(each, name)]
        if len(found) > 1:
            choices = " or ".join([f"'{symbol_name(each)}:{name}'" for each in found])
            raise TransformError(f"several functions have {name!r}; write {choices}")
        return (found or [self.top])[0], name


def _has_loop(function: Op, name: object) -> bool:
    for op in function.walk():
        roles = op.loop()
        own = [user_name(each.name) for each in roles.variables] if roles else []
        spelled = user_name(name) if isinstance(name, str) else None
        if roles and (spelled in own or name in (given_name(op), line_of(op))):
            return True
    return False


def _has_array(function: Op, name: object) -> bool:
    return bool(arrays_called(function, str(name)))


def affine_ops(band: Sequence[Loop]) -> list[Op]:
    """Return the ops of some loops. Raises TransformError unless each is an `affine.for`."""
    return [require_affine_for(loop.op) for loop in band]
