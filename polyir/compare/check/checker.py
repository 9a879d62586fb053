"""Decides whether two programs, A and B, are the same, by accounting for each difference."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from typing import Literal, NamedTuple

from polyir.affine.solve.solver import Solver
from polyir.compare.check.adapter import global_type
from polyir.compare.check.blind_spots import blind_difference, unentered_difference
from polyir.compare.check.constants import replaced_tables
from polyir.compare.check.programs import CheckedProgram
from polyir.compare.check.runs import Findings, PairedRuns, Settings
from polyir.compare.check.units import Unit
from polyir.compare.structure.adapter import is_global
from polyir.dialects.func.ops import signature_of
from polyir.execute.errors import ExecutionError
from polyir.ir.core import METADATA, Op, describe_op
from polyir.ir.symbols import is_private, symbol_name, visibility_of
from polyir.ir.syntax import count
from polyir.ir.traits import FUNCTION_LIKE
from polyir.ir.types import may_match
from polyir.support.display import Display, displayed
from polyir.support.errors import UnknownNameError
from polyir.support.progress import tracked

_UNREACHED = "no run of a public function reached it"
_Verdict = Literal["same", "different", "unknown"]


@displayed
class CheckReport(NamedTuple):
    """The outcome of `polyir.check`.

    `runs` counts the inputs on which both programs ran. `not_run` gives the reason for each
    function, global or other op that differs in a way that no run accounts for. `tolerances` gives
    the relative error that was allowed, by type, for values that fastmath flags let vary.
    """

    verdict: Literal["same", "different", "unknown"]
    message: str
    runs: int
    not_run: dict[str, str]
    tolerances: dict[str, float]

    def __str__(self) -> str:
        return self.message

    def _display(self) -> Display:
        return Display(self.verdict).code(str(self))


class Checker:
    """Compares two programs, once. With `top`, only the function of that name is public."""

    def __init__(self, roots: tuple[Op, Op], settings: Settings, top: str | None) -> None:
        self._first, self._second = [CheckedProgram(root, settings.engine) for root in roots]
        self._programs = self._first, self._second
        self._runs = PairedRuns(self._first, self._second, settings)
        self._top, self._settings = top, settings
        self._uncalled: dict[str, set[str]] | None = None
        first, second = self._first.units, self._second.units
        self._changed = {
            name: None
            for name in first | second
            if name not in first or name not in second or first[name].form != second[name].form
        }
        self._affected = self._first.leading_to(self._changed)
        self._stateful = {n for p in self._programs for n in p.leading_to(p.variables.values())}
        self._public = [name for name, unit in first.items() if self._is_exported(unit)]
        self._functions = [name for name in self._public if first[name].is_function]
        if top is not None and not self._functions:
            raise UnknownNameError(f"no function with a body is called '{top}'")
        self._aside = set(self._unreached_by_top(self._public))
        self._proved: list[str] = []
        self._enumerated: set[str] = set()

    def enumerated(self, names: list[str], noalias: bool = False) -> list[str]:
        """Return those entry points that run in lockstep with their twins, as do their callees.

        With `noalias`, the arrays that come from outside the file do not overlap.
        """
        from polyir.compare.check.lockstep import in_lockstep

        first, second = self._programs
        blind = first.blind | second.blind
        reached = first.reachable([name for name in names if name not in blind])

        def is_settled(name: str) -> bool:
            if name not in second.units or not {*second.links[name]} <= {*first.links[name]}:
                return False
            if name not in self._changed:
                return True
            units = first.units[name], second.units[name]
            are_alike = all(u.is_function for u in units) and not self._declaration_difference(name)
            are_separate = noalias and not (first.is_mentioned(name) or second.is_mentioned(name))
            return are_alike and in_lockstep(*units, are_separate)

        doubted = blind | first.leading_to([name for name in reached if not is_settled(name)])
        self._enumerated = set(names) - doubted
        return [name for name in names if name not in doubted]

    def accept_proofs(self, proved: list[str]) -> None:
        """Take as unchanged the functions to which only these entry points lead.

        Each still gets a short run, which a wrong proof would have to survive. Those that were
        `enumerated` have been followed through every iteration, so they share the steps of a few.
        """
        self._proved, known = proved, set(proved)
        others = [name for name in self.entry_points()[0] if name not in known]
        settled, needed = set[str](), set[str]()
        for program in self._programs:
            roots = [name for name, unit in program.units.items() if not unit.is_function]
            needed.update(program.reachable(others + roots))
            settled.update(program.reachable(proved))
        for name in settled - needed:
            if name in self._changed and not self._declaration_difference(name):
                del self._changed[name]
        self._affected = self._first.leading_to(self._changed)
        if proved:
            self._runs.drop_spare_steps()

    def report(self) -> CheckReport:
        """Run the public functions, and return the verdict."""
        runs, public, functions = self._runs, self._public, self._functions
        if difference := self.missing_export():
            return self._outcome("different", difference, {})
        runs.share_time(sum(map(self._may_differ, functions)))
        name, difference = self._compare(functions)
        if difference:
            return self._outcome("different", f"{name} differs: {difference}", {})
        not_run = self._functions_not_run(set(public))
        lines = [f"{name} was not run: {reason}" for name, reason in not_run.items()]
        for name, reason in self._other_differences().items():
            if name in self._aside:
                continue
            lines.append(f"{name}: {reason}")
            not_run.setdefault(name, reason)
        if not_run:
            return self._outcome("unknown", "\n".join(lines), not_run)
        if not self._proved and not self._run_anything():
            lines = [f"{name} was not run: {reason}" for name, reason in runs.reasons.items()]
            lead = "nothing was run, though the files have the same structure where it matters"
            return self._outcome("unknown", "\n".join([lead, *lines]), runs.reasons)
        message = f"{count(len(runs.agreed), 'function')} agreed on {count(self._count(), 'input')}"
        if self._proved:
            proved = f"{count(len(self._proved), 'function')} proved equal"
            message = f"{message}; {proved}" if runs.agreed else proved
        for type_, error in runs.comparison.tolerances.items():
            message += f"; fastmath {type_} within {error:.1e} of its largest term"
        return self._outcome("same", message + self.left_out(), {})

    def missing_export(self) -> str:
        """Return how B certainly fails to offer a public function or global of A, or nothing."""
        for name in self._public:
            if difference := self._export_difference(name):
                return f"{name} differs: {difference}"
        return ""

    def left_out(self) -> str:
        """Return the end of a verdict's sentence, which counts what the top function leaves out."""
        others = count(len(self._aside), "changed function")
        return (
            f"; that leaves out {others}, which @{self._top} does not reach" if self._aside else ""
        )

    def entry_points(self) -> tuple[list[str], list[str]]:
        """Return the functions that a user may call, which may differ; and those that cannot.

        They are the public ones, and unless there is a top, the private ones that nothing mentions.
        """
        first, second = self._first.units, self._second.units
        uncalled = [] if self._top is not None else list(self._unmentioned())
        names = [n for n in self._functions + uncalled if n in second and second[n].is_function]
        changed = [name for name in names if self._may_differ(name)]
        return changed, [name for name in names if name in first and not self._may_differ(name)]

    def stated_differences(self) -> dict[str, str]:
        """Return the differences that lie in no function's body, each with its cause."""
        found = {name: self._declaration_difference(name) for name in self._changed}
        changed, same = self.entry_points()
        reached = {*self._first.reachable(changed + same), *self._aside}
        for name in [name for name in self._changed if name not in reached]:
            if all(name in p.units and p.units[name].is_function for p in self._programs):
                found[name] = found[name] or "it differs, and only what is no function leads to it"
        for name in changed:
            found[name] = found.get(name) or self._type_difference(name)
        if self._first.headers != self._second.headers:
            found["module"] = "its attributes differ"
        return {name: reason for name, reason in found.items() if reason}

    def refute(self, name: str, hint: dict[str, int], ignores_rounding: bool) -> str:
        """Run a function, first at the values of a proof's symbols, and return how it differs."""
        if not self._is_exported(self._first.units[name]):
            return ""
        return self._runs.refute(name, hint, ignores_rounding)

    def _unreached_by_top(self, public: list[str]) -> list[str]:
        """Return the changed functions of both programs that cannot affect the top function."""
        live: set[str] = set()
        for program in self._programs if self._top is not None else ():
            roots = [name for name in public if name in program.units]
            roots += [name for name, unit in program.units.items() if not symbol_name(unit.op)]
            live.update(program.reachable(roots))
        return [
            name
            for name in (self._changed if live else ())
            if all(name in p.units and p.units[name].is_function for p in self._programs)
            if name not in live and not self._declaration_difference(name)
        ]

    def _outcome(self, verdict: _Verdict, message: str, not_run: dict[str, str]) -> CheckReport:
        tolerances = self._runs.comparison.tolerances
        return CheckReport(verdict, message, self._count(), not_run, tolerances)

    def _count(self) -> int:
        return sum(map(len, self._runs.agreed.values()))

    def _is_exported(self, unit: Unit) -> bool:
        if self._top is not None and unit.op.has(FUNCTION_LIKE):
            return symbol_name(unit.op) == self._top
        return not is_private(unit.op)

    def _may_differ(self, name: str) -> bool:
        return name in self._affected

    def _export_difference(self, name: str) -> str:
        """Return how B certainly fails to offer a public function or global of A, or nothing."""
        ours, twin = self._first.units[name], self._second.units.get(name)
        if name not in self._changed or not (ours.is_function or is_global(ours.op)):
            return ""
        if twin is None:
            return "B does not have it"
        if not self._is_exported(twin):
            return "it is private in B"
        if ours.is_function:
            return self._type_difference(name)
        if is_global(twin.op) and global_type(ours.op) == global_type(twin.op):
            with suppress(ExecutionError):  # Then the declarations tell that they may differ.
                return self._runs.global_difference(name)
        return ""

    def _type_difference(self, name: str) -> str:
        ours, twin = [program.units[name].op for program in self._programs]
        if not twin.has(FUNCTION_LIKE) or may_match(signature_of(ours), signature_of(twin)):
            return ""
        return f"its type is {signature_of(ours)} in A but {signature_of(twin)} in B"

    def _compare(self, names: list[str]) -> tuple[str, str]:
        """Run functions of A and their twins. Return one and how it differs, or empty strings."""
        stateful = dict.fromkeys([name for name in names if name in self._stateful])
        # An unchanged function can still set up the state in which another differs.
        stateful = stateful if any(map(self._may_differ, stateful)) else {}
        sent = self._to_send(names)
        with closing(self._findings_of(list(sent))) as elsewhere:
            for name in tracked(names, "functions run"):
                if findings := next(elsewhere) if name in sent else None:
                    difference = self._runs.accept(name, findings)
                else:
                    difference = self._compare_here(
                        name, name in stateful or self._may_differ(name)
                    )
                if difference:
                    return name, difference
        agreed = [name for name in stateful if name in self._runs.agreed]
        name, difference = self._runs.compare_in_sequence(agreed)
        if difference:
            return name, difference
        for name in agreed:
            if difference := self._runs.compare_repeated(name):
                return name, difference
        return "", ""

    def _compare_here(self, name: str, may_differ: bool) -> str:
        if not self._second.units[name].op.has(FUNCTION_LIKE):
            self._runs.give_up(name, "in B it is no function that polyir can run")
        elif may_differ or name not in self._enumerated or not self._runs.has_confirmed_enough():
            return self._runs.compare(name, may_differ)
        return ""

    def _to_send(self, names: list[str]) -> dict[str, None]:
        """Return the functions for other processes: those that get many runs and have no state."""
        settings, twins = self._settings, self._second.units
        if settings.given or (settings.jobs == 1 and settings.scheduler is None):
            return {}
        found = [n for n in names if self._may_differ(n) and n not in self._stateful]
        return dict.fromkeys([n for n in found if twins[n].is_function] if len(found) > 1 else [])

    def _findings_of(self, names: list[str]) -> Generator[Findings | None, None, None]:
        from polyir.compare.check.workers import findings_of

        shares = sum(map(self._may_differ, self._functions))
        yield from findings_of(self._programs, names, self._settings, shares)

    def _run_anything(self) -> bool:
        """Return whether some function has run, after trying private ones if none has."""
        for name, unit in self._first.units.items():
            if not self._runs.agreed and unit.is_function and name in self._second.units:
                self._was_run(name)
        return bool(self._runs.agreed)

    def _functions_not_run(self, public: set[str]) -> dict[str, str]:
        """Return the reason for each function that differs, can matter, and has not been run."""
        not_run: dict[str, str] = {}
        for program in self._programs:
            units, changed = program.units, self._changed
            roots = [name for name in public if name in units]
            roots += [name for name, unit in units.items() if not symbol_name(unit.op)]
            live = set(program.reachable(roots))
            data = {name for name in changed if name in units and not units[name].is_function}
            using_data = program.leading_to(data)
            for name in [name for name, unit in units.items() if unit.is_function]:
                is_in_both = name in self._first.units and name in self._second.units
                differs = name in changed or name in using_data
                if name in self._aside:
                    continue
                if differs and (is_in_both or name in live) and not self._was_run(name):
                    not_run[name] = self._runs.reasons.get(name, _UNREACHED)
                elif name in self._runs.reasons and name in public and self._may_differ(name):
                    not_run[name] = self._runs.reasons[name]
        return not_run

    def _was_run(self, name: str) -> bool:
        """Return whether a function was run, after trying it on its own if no run reached it."""
        programs = [each for each in self._programs if name in each.units]
        if all(program.units[name].op in program.covered for program in programs):
            return True
        if len(programs) < 2 or not self._first.units[name].is_function:
            return False
        # It may have been optimised for its callers, so those get their chance first.
        for caller in self._uncalled_callers(name):
            self._was_run(caller)
            if all(program.units[name].op in program.covered for program in programs):
                return True
        if name not in self._runs.reasons:
            if difference := self._type_difference(name) or self._compare([name])[1]:
                self._runs.give_up(name, f"no public function reached it; on its own, {difference}")
        return name not in self._runs.reasons

    def _uncalled_callers(self, name: str) -> list[str]:
        """Return the private functions that lead to `name`, and that nothing else mentions.

        Such a function has no callers itself, though its namesakes may seem to call it.
        """
        uncalled = self._unmentioned()
        return [] if name in uncalled else [each for each in uncalled if name in uncalled[each]]

    def _unmentioned(self) -> dict[str, set[str]]:
        """Return the private functions that nothing else mentions, each with what it leads to."""
        if self._uncalled is None:
            units = self._first.units
            mentioned = {s for u in units.values() for s in u.mentions - {symbol_name(u.op)}}
            self._uncalled = {
                each: set(self._first.reachable([each])[1:])
                for each, unit in units.items()
                if unit.is_function and symbol_name(unit.op) not in mentioned
                if not self._is_exported(unit)
            }
        return self._uncalled

    def _other_differences(self) -> dict[str, str]:
        """Return the differences that agreeing runs cannot account for."""
        found = {name: self._declaration_difference(name) for name in self._changed}
        for name, reason in self._unreachable_differences():
            found[name] = found.get(name) or reason
        for name in sorted(self._runs.loosened):
            found[name] = "only B has fastmath flags that let its results vary"
        if self._first.headers != self._second.headers:
            found["module"] = "its attributes differ"
        return {name: reason for name, reason in found.items() if reason}

    def _unreachable_differences(self) -> Iterator[tuple[str, str]]:
        """Yield each unit of B with a changed part that agreeing runs need not have reached."""
        first, second = self._first.units, self._second.units
        ours, theirs = [
            [each[n].op for n in self._changed if n in each] for each in (first, second)
        ]
        tables = set(replaced_tables(ours, theirs))
        known = {text for unit in first.values() for text in unit.unrunnable}
        used = {symbol for unit in first.values() if unit.is_function for symbol in unit.mentions}
        external = {symbol_name(unit.op) for unit in second.values() if unit.is_external}
        for name, unit in [(name, second[name]) for name in self._changed if name in second]:
            for op in [op for text, op in unit.unrunnable.items() if text not in known]:
                yield name, f"only B has {describe_op(op)}, which polyir cannot run"
            for symbol in sorted((unit.mentions & external) - used) if unit.is_function else ():
                yield name, f"only B uses '@{symbol}', which has no body"
            for op in [op for op in unit.op.walk() if op in tables]:
                yield name, f"{describe_op(op)} of B has other elements than A's"
            if unit.is_function and name in first and first[name].is_function:
                solver = Solver(self._settings.timeout)
                yield name, blind_difference(self._programs, name, solver)
                yield name, unentered_difference(self._programs, name, solver)

    def _declaration_difference(self, name: str) -> str:
        units = [program.units[name] for program in self._programs if name in program.units]
        for op in [unit.op for unit in units]:
            if op.definition is METADATA:
                return "the files' resources differ"
            if not is_global(op) and not op.has(FUNCTION_LIKE):
                return f"it differs, and polyir cannot run '{op.name}'"
        if len(units) == 1:
            side = "A" if name in self._first.units else "B"
            return f"it is public, and only {side} has it" if self._is_exported(units[0]) else ""
        ours, theirs = [unit.declaration(self._is_exported(unit)) for unit in units]
        if self._top is None or is_global(units[0].op):
            ours["its visibility"], theirs["its visibility"] = [visibility_of(u.op) for u in units]
        parts = [part for part in ours | theirs if ours.get(part) != theirs.get(part)]
        return f"A and B differ in {', and in '.join(parts)}" if parts else ""
