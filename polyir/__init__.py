"""Analyses, optimises, schedules and proves loop programs in MLIR, C and Python.

>>> import polyir
>>> module = polyir.parse("func.func @nothing() { return }")
>>> polyir.optimize(module).changed
False

`polyir.affine` has the integer sets, `polyir.hls` the HLS flow, and `polyir.testing` the fuzzer.
"""

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from polyir import affine as affine
    from polyir import hls as hls
    from polyir import testing as testing
    from polyir.analysis.loops.bank_reports import Banks as Banks
    from polyir.analysis.loops.dependences import Dependence as Dependence
    from polyir.analysis.loops.parallelism import Legality as Legality
    from polyir.api.analysis import AccessAnalysis as AccessAnalysis
    from polyir.api.analysis import FunctionAnalysis as FunctionAnalysis
    from polyir.api.analysis import LoopAnalysis as LoopAnalysis
    from polyir.api.builder import Builder as Builder
    from polyir.api.bundling import Bundle as Bundle
    from polyir.api.bundling import BundleGraph as BundleGraph
    from polyir.api.bundling import bundle_graph as bundle_graph
    from polyir.api.comparing import Equivalence as Equivalence
    from polyir.api.comparing import equivalent as equivalent
    from polyir.api.comparing import fingerprint as fingerprint
    from polyir.api.handles import Operation as Operation
    from polyir.api.handles import Region as Region
    from polyir.api.handles import Value as Value
    from polyir.api.modelling import ModelStatement as ModelStatement
    from polyir.api.modelling import PolyhedralModel as PolyhedralModel
    from polyir.api.modelling import polyhedral_model as polyhedral_model
    from polyir.api.module import Module as Module
    from polyir.api.module import analyze as analyze
    from polyir.api.module import check as check
    from polyir.api.module import load as load
    from polyir.api.module import optimize as optimize
    from polyir.api.module import parse as parse
    from polyir.api.module import run as run
    from polyir.api.proving import prove as prove
    from polyir.compare.check.checker import CheckReport as CheckReport
    from polyir.compare.proof.prover import ProofReport as ProofReport
    from polyir.estimation.report import Estimate as Estimate
    from polyir.execute.errors import ExecutionError as ExecutionError
    from polyir.execute.errors import StepLimitError as StepLimitError
    from polyir.execute.errors import UndefinedBehaviorError as UndefinedBehaviorError
    from polyir.hls.estimating import estimate as estimate
    from polyir.polyhedral.errors import NotModelledError as NotModelledError
    from polyir.simplify.remarks import Remark as Remark
    from polyir.simplify.remarks import Report as Report
    from polyir.support.errors import InternalError as InternalError
    from polyir.support.errors import ParseError as ParseError
    from polyir.support.errors import PolyirError as PolyirError
    from polyir.support.errors import UnknownNameError as UnknownNameError
else:
    from polyir.support.lazy import lazy_exports

    _HOMES = {
        "polyir.analysis.loops.bank_reports": "Banks",
        "polyir.analysis.loops.dependences": "Dependence",
        "polyir.analysis.loops.parallelism": "Legality",
        "polyir.api.analysis": "AccessAnalysis FunctionAnalysis LoopAnalysis",
        "polyir.api.builder": "Builder",
        "polyir.api.bundling": "Bundle BundleGraph bundle_graph",
        "polyir.api.comparing": "Equivalence equivalent fingerprint",
        "polyir.api.handles": "Operation Region Value",
        "polyir.api.modelling": "ModelStatement PolyhedralModel polyhedral_model",
        "polyir.api.module": "Module analyze check load optimize parse run",
        "polyir.api.proving": "prove",
        "polyir.compare.check.checker": "CheckReport",
        "polyir.compare.proof.prover": "ProofReport",
        "polyir.estimation.report": "Estimate",
        "polyir.execute.errors": "ExecutionError StepLimitError UndefinedBehaviorError",
        "polyir.hls.estimating": "estimate",
        "polyir.polyhedral.errors": "NotModelledError",
        "polyir.simplify.remarks": "Remark Report",
        "polyir.support.errors": "InternalError ParseError PolyirError UnknownNameError",
    }
    __all__, __getattr__, __dir__ = lazy_exports(__name__, _HOMES, ("affine", "hls", "testing"))

__version__ = "0.1.0"
