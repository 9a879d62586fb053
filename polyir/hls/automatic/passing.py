"""The pass `schedule`, which replaces a module's contents by a scheduled copy."""

from __future__ import annotations

from polyir.analysis.entries import entries_of
from polyir.api.module import Module
from polyir.hls.automatic.scheduling import scheduled
from polyir.hls.schedules import Schedule
from polyir.ir.symbols import Symbols, defined_functions, defines_function, symbol_name
from polyir.simplify.options import Options
from polyir.simplify.remarks import Remark, Report
from polyir.support.errors import UsageError


def schedule(module: Module, options: Options) -> Report:
    """Schedule each top function, with those that it calls."""
    root, remarks = module._root, list[Remark]()
    top = options.top if options.top and defines_function(root, options.top) else None
    names = [symbol_name(each) for each in entries_of(root, top, Symbols(root))]
    every = [symbol_name(each) for each in defined_functions(root)]
    if len(set(every)) < len(every):
        raise UsageError("the pass schedule takes one module, but two functions have one name")
    if options.schedule.plot is not None and len(names) != 1:
        raise UsageError("a plot needs one top function; name it with --top")
    for name in names:
        found = scheduled(Schedule(module, name, noalias=options.noalias), options.schedule)
        remarks += [Remark(k, "schedule", *at.place(), text, {}) for k, at, text in found.outcomes]
        if any(each.kind == "rewrite" for each in found.outcomes):
            module._root = found.schedule.module._root
    remarks.sort(key=lambda each: (each.line, each.column))
    warnings = [each for each in remarks if each.kind == "warning"]
    others = [each for each in remarks if each.kind != "warning"]
    count = sum([each.kind == "rewrite" for each in others])
    return Report({"schedule": count}, others if options.explain else [], warnings)
