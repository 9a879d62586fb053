"""Integer sets, and exact optimisation of the guards in MLIR programs.

>>> import polyir
>>> module = polyir.parse("func.func @nothing() { return }")
>>> polyir.optimize(module).changed
False

`polyir.affine` has the integer sets, `polyir.hls` the HLS flow, and `polyir.testing` the fuzzer.
"""

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from polyir.analysis.loops.bank_reports import Banks
    from polyir.analysis.loops.dependences import Dependence
    from polyir.analysis.loops.parallelism import Legality
    from polyir.api.analysis import AccessAnalysis, FunctionAnalysis, LoopAnalysis
    from polyir.api.builder import Builder
    from polyir.api.bundling import Bundle, BundleGraph, bundle_graph
    from polyir.api.comparing import Equivalence, equivalent, fingerprint
    from polyir.api.handles import Operation, Region, Value
    from polyir.api.module import Module, analyze, check, optimize, parse, run
    from polyir.compare.check.checker import CheckReport
    from polyir.execute.errors import ExecutionError, StepLimitError, UndefinedBehaviorError
    from polyir.simplify.remarks import Remark, Report
    from polyir.support.errors import ParseError, PolyirError, UnknownNameError

__version__ = "0.1.0"
__all__ = [
    "AccessAnalysis",
    "Banks",
    "Builder",
    "Bundle",
    "BundleGraph",
    "CheckReport",
    "Dependence",
    "Equivalence",
    "ExecutionError",
    "FunctionAnalysis",
    "Legality",
    "LoopAnalysis",
    "Module",
    "Operation",
    "ParseError",
    "PolyirError",
    "Region",
    "Remark",
    "Report",
    "StepLimitError",
    "UndefinedBehaviorError",
    "UnknownNameError",
    "Value",
    "analyze",
    "bundle_graph",
    "check",
    "equivalent",
    "fingerprint",
    "optimize",
    "parse",
    "run",
]

_PACKAGES = ("affine", "hls", "testing")
_HOMES = {
    "polyir.support.errors": ("ParseError", "PolyirError", "UnknownNameError"),
    "polyir.analysis.loops.bank_reports": ("Banks",),
    "polyir.analysis.loops.dependences": ("Dependence",),
    "polyir.analysis.loops.parallelism": ("Legality",),
    "polyir.api.analysis": ("AccessAnalysis", "FunctionAnalysis", "LoopAnalysis"),
    "polyir.api.module": ("Module", "analyze", "check", "optimize", "parse", "run"),
    "polyir.api.builder": ("Builder",),
    "polyir.api.bundling": ("Bundle", "BundleGraph", "bundle_graph"),
    "polyir.api.comparing": ("Equivalence", "equivalent", "fingerprint"),
    "polyir.compare.check.checker": ("CheckReport",),
    "polyir.execute.errors": ("ExecutionError", "StepLimitError", "UndefinedBehaviorError"),
    "polyir.api.handles": ("Operation", "Region", "Value"),
    "polyir.simplify.remarks": ("Remark", "Report"),
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    from polyir.support.runtime import exported

    if name in _PACKAGES:
        return import_module(f"polyir.{name}")
    return exported(__name__, _HOMES, name)


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES]
