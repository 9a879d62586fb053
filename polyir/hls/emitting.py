"""HLS C++ or plain C from a module, and a project for Vitis around it."""

from __future__ import annotations

import math
import os
import re
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from polyir.analysis.entries import entries_of
from polyir.codegen.c99.openmp import OpenMpPragmas
from polyir.codegen.c99.spelling import c_file
from polyir.codegen.c99.writer import C99Writer
from polyir.codegen.functions import write_functions
from polyir.codegen.pragma_hook import PragmaHook
from polyir.codegen.rules.table import RULES
from polyir.codegen.source_file import BANNER, source_file
from polyir.codegen.unit import TranslationUnit, refusal
from polyir.codegen.writer import CWriter
from polyir.dialects.directives.loops import warn_unhonoured
from polyir.dialects.libm import library_function
from polyir.dialects.llvm.strings import is_needed_only_if_used
from polyir.dialects.memref.ops import MEMREF_GLOBAL
from polyir.hls.pragmas import VitisPragmas
from polyir.hls.sources import scheduled_root
from polyir.ir.core import ALIAS, METADATA, Op
from polyir.ir.symbols import symbol_name
from polyir.ir.traits import FUNCTION_LIKE, SYMBOL_TABLE, TERMINATOR
from polyir.support.errors import ArgumentValueError, ParseError, PolyirError, UnknownNameError
from polyir.support.files import replace_files

TARGETS = ("hls", "c")
DEFAULT_PART = "xc7z020clg400-1"
DEFAULT_CLOCK = 10.0
_FLAGS = "-std=c++14 -ffp-contract=off"
_EMPTY_MAIN = """\
int main() {
  // Call the kernel on inputs of your own, and return 0 if its results are right.
  std::puts("NOT TESTED: this testbench has no inputs yet");
  return 1;
}
"""


def emit(
    source: Any,
    *,
    top: str | None = None,
    noalias: bool = False,
    testbench: bool = False,
    target: str = "hls",
    inputs: Any = None,
    openmp: bool = False,
) -> str:
    """Return one self-contained C++ file. `source` is a program, a kernel or a schedule.

    With `top`, it holds only that function and those that it calls. `noalias` promises that the
    arrays passed from outside do not overlap. `testbench` adds a `main` that compares the
    functions with the interpreter. So do `inputs`: your own arguments for the top function, as a
    list or by name. An op that has no C++ raises ParseError, with its place. The `target` "c"
    gives plain C99 instead, without pragmas; with `openmp`, its loops that are marked `parallel`
    run on all cores.
    """
    if target not in TARGETS:
        raise UnknownNameError(f"unknown target '{target}'; the targets are {', '.join(TARGETS)}")
    if openmp and target != "c":
        raise ArgumentValueError("OpenMP is for plain C, so it needs the target c")
    if testbench or inputs is not None:
        if target == "c":
            raise ArgumentValueError("a testbench is C++ for Vitis, so it needs the target hls")
        return with_testbench(source, top, noalias, inputs, None)[0]
    design = _Design(source, top, noalias, target == "c")
    code = design.code(OpenMpPragmas(design.unit.symbols) if openmp else None)
    return c_file(code) if target == "c" else _file(code)


def with_testbench(
    source: Any, top: str | None, noalias: bool, inputs: Any, stem: str | None
) -> tuple[str, dict[str, bytes]]:
    """Return a file with a `main`, and its data files, whose names start with `stem`, if any."""
    design = _Design(source, top, noalias)
    code = design.code()
    main, data = design.testbench(False, inputs, stem)
    return _file(f"{code}\n{main}"), data


def write_project(
    source: Any,
    folder: str | os.PathLike[str],
    *,
    top: str | None = None,
    noalias: bool = False,
    part: str = DEFAULT_PART,
    clock: float = DEFAULT_CLOCK,
    inputs: Any = None,
) -> None:
    """Write kernel.cpp, testbench.cpp, hls_config.cfg and run.tcl: all of them, or none.

    Large test data goes in `testbench_*.bin`. `clock` is the period in nanoseconds, and `inputs`
    are as for `emit`. If there are none, and polyir can make up none that the top function is
    defined for, there is a DirectiveWarning, and the testbench is left for you to fill in.
    """
    if not re.fullmatch(r"[\w.-]+", part, re.ASCII):
        raise PolyirError(f"'{part}' is not the name of a part, such as {DEFAULT_PART}")
    if not 0 < clock < math.inf:
        raise PolyirError(f"the clock's period must be a positive number, not {clock}")
    design = _Design(source, top, noalias)
    if design.top is None:
        names = ", ".join([symbol_name(each) for each in design.entries]) or "none"
        raise PolyirError(f"a project needs one top function; name one (there are: {names})")
    texts, header = {"kernel.cpp": _file(design.code())}, design.unit.headers[design.top] + ";\n\n"
    try:
        main, data = design.testbench(True, inputs, "testbench")
        texts["testbench.cpp"], is_tested = _file(header + main), True
    except PolyirError as error:
        if inputs is not None:
            raise
        data = {}
        warn_unhonoured(design.top, f"testbench.cpp is left for you to fill in: {error}")
        empty = _file(header + _EMPTY_MAIN).removeprefix(BANNER)
        is_tested = _is_hand_written(Path(folder, "testbench.cpp"), empty)
        if not is_tested:
            texts["testbench.cpp"] = empty
    name = design.unit.function_names[design.top]
    texts["hls_config.cfg"] = _configuration(name, part, clock, list(data))
    texts["run.tcl"] = _script(name, part, clock, is_tested, list(data))
    _write_files(Path(folder), {name: text.encode() for name, text in texts.items()} | data)


def _is_hand_written(testbench: Path, empty: str) -> bool:
    try:
        text = testbench.read_text(errors="replace")
    except OSError:
        return False
    return text != empty and not text.startswith(BANNER)


def _write_files(folder: Path, contents: dict[str, bytes]) -> None:
    missing = [each for each in (folder, *folder.parents) if not os.path.exists(each)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        replace_files({str(folder / name): data for name, data in contents.items()})
    except OSError as error:
        for each in missing:
            with suppress(OSError):
                each.rmdir()
        raise PolyirError(f"cannot write {error.filename}: {error.strerror}") from None


class _Design:
    """The functions to emit. `entries` are those that a testbench calls; a lone one is `top`."""

    def __init__(self, source: Any, top: str | None, noalias: bool, is_c: bool = False) -> None:
        self._root, top = scheduled_root(source, top, noalias)
        unit = self.unit = TranslationUnit(self._root, bool(noalias), is_c)
        self._exported = unit.public_globals() if top is None else []
        self.entries = entries_of(self._root, top, unit.symbols)
        if top is not None:
            wanted = {self.entries[0], *unit.reached_from(self.entries[0])}
            self._functions = [each for each in unit.functions if each in wanted]
        else:
            _require_only_symbols(self._root)
            self._functions = unit.functions
        self._functions = [each for each in self._functions if not library_function(each)]
        unit.keep_signatures(self._functions)
        self.top = self.entries[0] if len(self.entries) == 1 else None

    def code(self, hook: PragmaHook | None = None) -> str:
        """Return the globals, the declarations that are needed, and the definitions."""
        for each in self._exported:
            try:
                self.unit.defined(each)
            except ParseError as error:  # It is an error only where a function uses it.
                warn_unhonoured(each, f"this global is left out: {error.message}")
        if not self._functions:
            return "".join(self.unit.global_lines)
        if self.unit.is_c:
            plain = [
                C99Writer(self.unit, each, hook or PragmaHook(), RULES) for each in self._functions
            ]
            return write_functions(plain, None)
        pragmas = VitisPragmas(self.unit, self._functions, self.entries)
        for function in self._functions:
            pragmas.warn_of_lost(function)
        pragmas.warn_of_impossible()
        writers = [CWriter(self.unit, each, pragmas, RULES) for each in self._functions]
        return write_functions(writers, self.top)

    def testbench(
        self, is_apart: bool, inputs: Any, stem: str | None
    ) -> tuple[str, dict[str, bytes]]:
        """Return a testbench and its data files. `is_apart` says that it has a file of its own."""
        from polyir.hls.data_tables import DataFiles
        from polyir.hls.testbench import write_testbench

        if not self.entries:
            raise PolyirError("the file has no function to test")
        data = None if stem is None else DataFiles(stem)
        text = write_testbench(self.unit, self._root, self.entries, is_apart, inputs, data)
        return text, {} if data is None else data.contents


def _require_only_symbols(table: Op) -> None:
    for op in [op for block in table.blocks() for op in block.ops()]:
        if op.has(SYMBOL_TABLE):
            _require_only_symbols(op)
        elif not op.has(FUNCTION_LIKE | TERMINATOR) and op.definition not in (ALIAS, METADATA):
            if op.definition is not MEMREF_GLOBAL and not is_needed_only_if_used(op):
                raise refusal(op, "it is no function or global that polyir can read")


def _file(code: str) -> str:
    return source_file(code, files("polyir.hls") / "stand_in.h")


def _configuration(top: str, part: str, clock: float, data: list[str]) -> str:
    listed = "".join([f"tb.file={name}\n" for name in data])
    return f"""\
# Written by polyir. Simulate, and then synthesise, in this folder:
#   vitis-run --mode hls --csim --config hls_config.cfg --work_dir work
#   v++ --compile --mode hls --config hls_config.cfg --work_dir work
part={part}

[hls]
flow_target=vivado
clock={clock:g}ns
syn.top={top}
syn.file=kernel.cpp
syn.cflags={_FLAGS}
tb.file=testbench.cpp
{listed}tb.cflags={_FLAGS}
"""


def _script(top: str, part: str, clock: float, is_tested: bool, data: list[str]) -> str:
    listed = "".join([f"add_files -tb {name}\n" for name in data])
    return f"""\
# Written by polyir. Run it in this folder: vitis-run --mode hls --tcl run.tcl
# Versions of Vitis that have no vitis-run take: vitis_hls -f run.tcl
open_project -reset project
set_top {top}
add_files kernel.cpp -cflags "{_FLAGS}"
add_files -tb testbench.cpp -cflags "{_FLAGS}"
{listed}open_solution -reset solution -flow_target vivado
set_part {{{part}}}
create_clock -period {clock:g} -name default
{"csim_design" if is_tested else "# Once testbench.cpp has inputs, add: csim_design"}
csynth_design
exit
"""
