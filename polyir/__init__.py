"""Integer sets, and exact optimisation of the guards in MLIR programs.

>>> import polyir
>>> module = polyir.parse("func.func @nothing() { return }")
>>> polyir.optimize(module).changed
False

`polyir.affine` has the integer sets, `polyir.hls` the HLS flow, and `polyir.testing` the fuzzer.
"""

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from polyir.analysis.bank_reports import Banks
    from polyir.analysis.dependences import Dependence
    from polyir.analysis.parallelism import Legality
    from polyir.analysis.results import AccessAnalysis, FunctionAnalysis, LoopAnalysis
    from polyir.api import Module, analyze, check, optimize, parse, run
    from polyir.builder import Builder
    from polyir.bundling import Bundle, BundleGraph, bundle_graph
    from polyir.comparing import Equivalence, equivalent, fingerprint
    from polyir.execute.check import CheckReport
    from polyir.execute.errors import ExecutionError, StepLimitError, UndefinedBehaviorError
    from polyir.handles import Operation, Region, Value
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
    "polyir.analysis.bank_reports": ("Banks",),
    "polyir.analysis.dependences": ("Dependence",),
    "polyir.analysis.parallelism": ("Legality",),
    "polyir.analysis.results": ("AccessAnalysis", "FunctionAnalysis", "LoopAnalysis"),
    "polyir.api": ("Module", "analyze", "check", "optimize", "parse", "run"),
    "polyir.builder": ("Builder",),
    "polyir.bundling": ("Bundle", "BundleGraph", "bundle_graph"),
    "polyir.comparing": ("Equivalence", "equivalent", "fingerprint"),
    "polyir.execute.check": ("CheckReport",),
    "polyir.execute.errors": ("ExecutionError", "StepLimitError", "UndefinedBehaviorError"),
    "polyir.handles": ("Operation", "Region", "Value"),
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
