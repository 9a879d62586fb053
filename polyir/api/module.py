"""Reading, optimising and running modules: what `import polyir` offers."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import import_module
from itertools import groupby
from typing import TYPE_CHECKING, Any

from polyir.affine.solve.solver import DEFAULT_TIMEOUT
from polyir.api.handles import Operation
from polyir.dialects.reading import read_source, verify_in_memory
from polyir.execute.budgets import CHECK_STEPS, RUN_STEPS, stretch_of
from polyir.ir.core import REVISION, Op
from polyir.ir.editing.cloning import clone
from polyir.ir.source import Location, Source
from polyir.ir.symbols import Symbols, defines_function, find_symbol
from polyir.simplify.options import Options
from polyir.simplify.pipeline import DEFAULT_PASSES, PASSES, expand, run_verified
from polyir.simplify.remarks import Remark, Report, joined_reports
from polyir.simplify.schedule_options import ScheduleOptions
from polyir.support.display import Display, displayed
from polyir.support.errors import ArgumentTypeError, ArgumentValueError, ParseError
from polyir.support.files import display_name, is_c_file, read_text
from polyir.support.runtime import bulk_work
from polyir.text.citations import CitedText, cite, cited_text
from polyir.text.collisions import resolve_collisions
from polyir.text.printer import locate_ops, print_file

if TYPE_CHECKING:
    from polyir.api.analysis import FunctionAnalysis
    from polyir.compare.check.checker import CheckReport
    from polyir.execute.calling import Runner


@displayed
class Module:
    """An MLIR file in memory. `str(module)` is its text; `polyir.parse` makes one."""

    _is_imported = False  # Its ops cite a file of C, and go on doing so whatever is done to it.

    def __init__(self, text: str, filename: str = "<text>") -> None:
        source = Source(text, filename)
        self._snapshot: tuple[int, Op] | None = None
        self._runner: Runner | None = None
        with bulk_work():
            self._root, doubts = read_source(source)
        self._warnings = [
            Remark("warning", "", filename, *source.place(offset), message, {})
            for offset, message in doubts
        ]

    @classmethod
    def _from_root(cls, root: Op) -> Module:
        """Wrap IR that was built or copied rather than read."""
        module = object.__new__(cls)
        module._root, module._warnings, module._snapshot, module._runner = root, [], None, None
        return module

    @property
    def warnings(self) -> list[Remark]:
        """A warning for each function that could not be read with certainty, and is carried."""
        return list(self._warnings)

    def walk(self, name: str | None = None) -> list[Operation]:
        """Return every op, in the order of the text; or only those of one name."""
        return Operation(self._root).walk(name)

    def lookup(self, symbol: str) -> Operation:
        """Return the op that defines `@name`, or `@outer::@name`. Raises UnknownNameError."""
        return Operation(find_symbol(self._root, str(symbol)))

    def verify(self) -> None:
        """Raise ParseError if edits have made the module invalid."""
        verify_in_memory(self._root)

    def clone(self) -> Module:
        """Return an independent copy, whose lines are those of its own text, or still of its C.

        Raises ParseError if edits have made the module invalid.
        """
        if not self._root.changed:
            return self._copy()[0]
        self.verify()
        if self._is_imported:
            return self._copy()[0]
        text, offsets = locate_ops(self._root)
        (twin, copies), source = self._copy(), Source(text, self._root.source.filename)
        for op, each in copies.items():
            each.cited = Location(source, offsets.get(op, 0))
        return twin

    def _copy(self) -> tuple[Module, dict[Op, Op]]:
        """Return a structural copy, whose ops cite the lines that ours do, and the op map."""
        with bulk_work():
            resolve_collisions(self._root)
            copies = clone(self._root, {})
        twin = Module._from_root(copies[self._root])
        twin._warnings, twin._is_imported = self._warnings, self._is_imported
        return twin, copies

    def _printed_root(self) -> Op:
        """Return the IR as it is now, verified, with ops that cite the lines of `str(self)`."""
        if not self._root.changed:
            return self._root
        if self._snapshot is None or self._snapshot[0] != REVISION[0]:
            root = self.clone()._root
            self._snapshot = REVISION[0], root
        return self._snapshot[1]

    def __str__(self) -> str:
        with bulk_work():
            return print_file(self._root)

    def __repr__(self) -> str:
        return f"<polyir.Module from {self._root.source.filename}>"

    def _display(self) -> Display:
        return Display(f"Module from {self._root.source.filename}").code(str(self))

    def __reduce__(self) -> tuple[object, ...]:
        if not self._is_imported:
            return Module, (str(self), self._root.source.filename)
        text, citations = self._cited_text()
        return Module, (text, self._root.source.filename), {"citations": citations}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._is_imported = True
        cite(self._root, state["citations"])

    def _cited_text(self) -> CitedText:
        """Return the text, and what its ops cite if that is not the text itself."""
        if not self._is_imported:
            return CitedText(str(self), [])
        return cited_text(self._root)


Program = Module | str | os.PathLike[str]  # This is a module, MLIR text, or the path of a file.


def parse(text: str | bytes, *, filename: str = "<text>") -> Module:
    """Read and verify MLIR text. Errors and remarks cite `filename`.

    Raises ParseError, which holds the line, the column and the cause.
    """
    if isinstance(text, bytes):
        text = text.decode("utf-8", "surrogateescape")
    if not isinstance(text, str):
        raise ArgumentTypeError(
            f"parse() takes MLIR text, not {type(text).__name__}; read the file first"
        )
    try:
        return Module(str(text), str(filename))
    except ParseError as error:
        if not error.filename.endswith(".py"):
            raise
        advice = "this is Python, not MLIR; print a kernel's `.module` to get its MLIR"
        raise ParseError(advice, error.filename, error.line, error.column, error.excerpt) from None


def load(
    path: str | os.PathLike[str],
    *,
    top: str | None = None,
    include: Iterable[str | os.PathLike[str]] | str = (),
    define: Mapping[str, object] | Iterable[str] | str = (),
) -> Module:
    """Read a file of MLIR or, if its name says so, of C or C++, which needs clang.

    Of C, only the function `top` and what it reaches are read; by default, those that no other
    calls. `include` has the folders of its headers, and `define` its macros: `{"N": 8}`, or
    `["N=8"]`. Messages go on citing the C. Raises ParseError at what polyir cannot hold.
    """
    if not isinstance(path, str | os.PathLike):
        raise ArgumentTypeError(f"load() takes the path of a file, not {type(path).__name__}")
    path = os.fsdecode(path)
    if not is_c_file(path):
        return parse(read_text(path), filename=display_name(path))
    if isinstance(define, Mapping):
        define = [f"{name}={value}" for name, value in define.items()]
    return imported(path, top, _texts(include), _texts(define))


def imported(path: str, top: str | None, include: Sequence[str], define: Sequence[str]) -> Module:
    """Return the module for a file of C or C++."""
    from polyir.api.importing import affine_root

    source, name = Source(read_text(path), display_name(path)), top and str(top).removeprefix("@")
    module = Module._from_root(affine_root(source, name, include, define))
    module._is_imported = True
    return module


def optimize(
    module: Module,
    passes: Iterable[str | Callable[[Module], object]] | str | None = None,
    *,
    noalias: bool = False,
    assume: Iterable[str] | str = (),
    explain: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    max_growth: float = 8,
    split_pipelined: bool = False,
    top: str | None = None,
    vector_bits: int = 256,
    lookahead: int = 5,
    target: str = "hls",
    dsp: int = 220,
    bram: int = 280,
    clock: float | None = None,
    unsafe_math: bool = False,
    plot: str | os.PathLike[str] | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Report:
    """Rewrite `module` in place, until no pass finds more to do.

    `passes` lists names, or joins them with commas; by default, simplify-if and merge-if.
    A function in the list is a pass of your own: it is called once, with the module, which is
    then verified.
    `noalias` promises that callers outside the module pass arrays that do not overlap.
    `assume` promises conditions on integer arguments, by their names: "n <= 16".
    `explain` fills the report's remarks. `timeout` is the solver's time for one guard, in
    seconds; a guard that needs longer stays, with a warning. split-loops may make a function
    `max_growth` times as long, and touches pipelined loops only with `split_pipelined`.
    With `top`, only the function of that name is called from outside: like private ones, the
    others are optimised for their callers, and may be merged. slp stores up to `vector_bits` at
    once, and matches operands to the depth `lookahead`. The options from `target` on are those of
    `Schedule.auto`, for the pass schedule; a region may take six times the `timeout`.

    The result is verified. After an InternalError, the module is of no further use.
    """
    if not isinstance(module, Module):
        raise ArgumentTypeError(
            f"optimize() takes a Module, not {type(module).__name__}; see parse()"
        )
    if not timeout > 0:
        raise ArgumentValueError(f"the timeout must be a positive number of seconds, not {timeout}")
    if not max_growth >= 1:
        raise ArgumentValueError(f"max_growth is a factor of at least 1, not {max_growth}")
    if vector_bits < 1 or not 0 <= lookahead <= 16:
        raise ArgumentValueError("vector_bits must be positive, and lookahead from 0 to 16")
    stages = _stages(passes)
    options = Options(
        noalias=bool(noalias),
        assume=_texts(assume),
        explain=bool(explain),
        timeout=float(timeout),
        max_growth=float(max_growth),
        split_pipelined=bool(split_pipelined),
        vector_bits=int(vector_bits),
        lookahead=int(lookahead),
        top=None if top is None else str(top).removeprefix("@"),
        schedule=ScheduleOptions(
            str(target), int(dsp), int(bram), clock, bool(unsafe_math), 6 * float(timeout),
            None if plot is None else os.fspath(plot), int(jobs), scheduler,
        ).checked(),
    )  # fmt: skip
    total = Report({}, [], [])
    if options.top and not defines_function(module._root, options.top):
        message = f"the top is ignored: no function with a body is called '{options.top}'"
        total.warnings.append(
            Remark("warning", "", module._root.source.filename, 1, 1, message, {})
        )
    parts = [part for each in stages for part in _parts(each)]
    reports = [_run_own(p, module) if callable(p) else _run_ours(p, module, options) for p in parts]
    return joined_reports([total, *reports])


def _stages(passes: Iterable[Any] | str | None) -> list[list[str] | Callable[[Module], object]]:
    """Our passes that stand side by side run together, to a fixed point."""
    if passes is None or isinstance(passes, str):
        return [pass_names(passes)]
    stages: list[list[str] | Callable[[Module], object]] = []
    for is_own, group in groupby(passes, callable):
        entries: list[Any] = list(group)
        stages += entries if is_own else [pass_names(entries)]
    return stages


def _parts(stage: list[str] | Callable[[Module], object]) -> list[Any]:
    """Cut a list of our passes around each that takes the whole module."""
    if callable(stage) or not stage:
        return [stage]
    return [list(names) for _, names in groupby(stage, lambda name: PASSES[name].takes_module)]


def _run_ours(names: list[str], module: Module, options: Options) -> Report:
    if names and PASSES[names[0]].takes_module:
        found: Report = getattr(import_module(PASSES[names[0]].module), names[0])(module, options)
        return found
    before = None
    if module._root.changed:  # What the user's own edits broke is no fault of ours.
        module.verify()
        before = module._copy()[0]._root
    return run_verified(module._root, names, options, before)


def _run_own(function: Callable[[Module], object], module: Module) -> Report:
    before = str(module)
    function(module)
    module.verify()
    return Report({getattr(function, "__name__", "own"): int(str(module) != before)}, [], [])


def run(
    module: Program,
    function: str,
    *arguments: Any,
    max_steps: int = RUN_STEPS,
    engine: str = "auto",
) -> Any:
    """Run a function on numbers and NumPy arrays. A memref's array is updated in place.

    A stream is a sequence of the numbers that it is fed; those that are written are appended.

    Returns None, the one result, or a tuple of them. Raises ExecutionError, with the place of
    the op at fault, and then leaves the arrays as they were. `engine` is "interpreter", "native",
    or "auto", which compiles large work if it can. The default `max_steps` takes minutes on either.
    """
    from polyir.execute.calling import Runner

    module = _as_module(module, "<text>", str(function))
    root = module._printed_root()
    if module._runner is None or module._runner.root is not root:
        module._runner = Runner(root)
    return module._runner.call(str(function), arguments, int(max_steps), engine)


def check(
    before: Program,
    after: Program,
    *,
    noalias: bool = False,
    assume: Iterable[str] | str = (),
    top: str | None = None,
    seed: int = 0,
    trials: int = 200,
    max_steps: int = CHECK_STEPS,
    engine: str = "auto",
    inputs: Any = None,
    prove: bool = True,
    timeout: float = DEFAULT_TIMEOUT,
    jobs: int = 1,
    scheduler: str | None = None,
) -> CheckReport:
    """Run the public functions of both on the same inputs, and compare results and memory.

    Each function gets at most `trials` inputs and `max_steps` ops. Inputs on which `before` is
    undefined are skipped, and all meet `assume`. With `top`, only the function of that name is
    public. `inputs` are your own arguments for the top function, as a list or by name; it then
    gets no others. `engine` is as for `run`. Without `inputs`, and unless `prove` is false, a short
    proof is tried first; a function that it proves gets at most one input. `timeout` is the
    solver's time for one function: to prove it, to find its inputs, and to find its dead code.
    The functions are spread over `jobs` processes, or over the Dask cluster at `scheduler`.
    """
    from polyir.affine.arguments import new_solver
    from polyir.compare.check.checker import Checker
    from polyir.compare.check.runs import Settings
    from polyir.execute.engine import known_engine

    modules = _as_pair(before, after, top, bool(noalias))
    roots = modules[0]._printed_root(), modules[1]._printed_root()
    steps = int(max_steps)
    stretch = stretch_of(steps, CHECK_STEPS)
    settings = Settings(
        bool(noalias), _texts(assume), int(seed), int(trials), steps, known_engine(engine), stretch
    )
    seconds = new_solver(timeout).timeout
    settings = settings._replace(timeout=seconds, jobs=_jobs(jobs), scheduler=scheduler)
    if inputs is not None:
        from polyir.analysis.entries import entries_of
        from polyir.compare.check.given import GivenInputs, only_function

        function = only_function(entries_of(roots[0], top, Symbols(roots[0])))
        settings = settings._replace(given=GivenInputs(function, inputs, bool(noalias)))
    checker = Checker(roots, settings, top and top.removeprefix("@"))
    if prove and inputs is None and (changed := checker.entry_points()[0]):
        from polyir.compare.proof.prover import quickly_proved

        proved = checker.enumerated(changed, settings.noalias)
        known = set(proved)
        if rest := [name for name in changed if name not in known]:
            texts = [CitedText(str(module), []) for module in modules]
            proved += quickly_proved(rest, texts, settings)
        checker.accept_proofs(proved)
    return checker.report()


def analyze(
    module: Program,
    *,
    noalias: bool = False,
    assume: Iterable[str] | str = (),
    timeout: float = DEFAULT_TIMEOUT,
    top: str | None = None,
) -> list[FunctionAnalysis]:
    """Return the loops, accesses, dependences and banks of each function with a body, in order.

    The arguments are as for `optimize`. Later changes to the module do not affect the result.
    """
    from polyir.api.analysis import analyze_functions
    from polyir.api.analysis_display import FunctionAnalyses

    root = (
        module.clone() if isinstance(module, Module) else _as_module(module, "<text>", top)
    )._root
    name = None if top is None else str(top).removeprefix("@")
    found = analyze_functions(root, bool(noalias), _texts(assume), float(timeout), name)
    return FunctionAnalyses(found)


def _jobs(given: int) -> int:
    from polyir.affine.arguments import as_integer

    if as_integer(given) < 1:
        raise ArgumentValueError(f"jobs must be at least 1, not {given}")
    return int(given)


def _texts(given: Iterable[object] | str) -> tuple[str, ...]:
    """An IntegerSet iterates over its points, but here it is one condition."""
    is_several = (
        isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "dims")
    )
    return tuple([str(each) for each in given]) if is_several else (str(given),)


def _as_module(program: Program, filename: str, top: str | None = None) -> Module:
    """A string is MLIR text, unless it can only be the name of a file of C."""
    is_name = isinstance(program, str) and is_c_file(program) and "\n" not in program
    if isinstance(program, os.PathLike) or (is_name and "// " not in str(program)):
        return load(str(program) if is_name else program, top=top)  # type: ignore[arg-type]
    return program if isinstance(program, Module) else parse(program, filename=filename)


def _as_pair(
    before: Program, after: Program, top: str | None, noalias: bool
) -> tuple[Module, Module]:
    """Return two programs to be compared, which are aligned if one of them came from C."""
    from polyir.compare.check.adapter import is_from_c

    first, second = _as_module(before, "<A>", top), _as_module(after, "<B>", top)
    if not is_from_c(first._root) and not is_from_c(second._root):
        return first, second
    from polyir.compare.aligning import align

    first, second = first.clone(), second.clone()
    first._is_imported = second._is_imported = True  # They go on citing the lines that they had.
    align(first._root, second._root, noalias)
    return first, second


def pass_names(passes: Iterable[str] | str | None) -> list[str]:
    """Return the names of our passes in a list, in a text with commas, or by default."""
    if isinstance(passes, str):
        passes = [name.strip() for name in passes.split(",") if name.strip()]
    return expand([str(name) for name in (DEFAULT_PASSES if passes is None else passes)])
