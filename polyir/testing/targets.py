"""The table of what `polyir fuzz --target` can test, apart from the passes."""

from __future__ import annotations

from importlib import import_module
from typing import Any, Final

from polyir.support.errors import UnknownNameError
from polyir.testing.trials import TrialResult, crash_of

DEFAULT_TARGET: Final = "passes"

# Each row is "module:function". The function takes a seed, makes one case from it and tries that.
# It returns None, or else what went wrong: a line that says so, and then the case.
TARGETS: Final[dict[str, str]] = {
    "emit": "polyir.hls.fuzzing.emitter:try_emitter",
    "engines": "polyir.testing.oracles.engines:try_engines",
    "proofs": "polyir.testing.oracles.proofs:try_proofs",
    "analysis": "polyir.testing.oracles.analysis:try_analysis",
    "schedules": "polyir.hls.fuzzing.schedules:try_schedule",
    "auto": "polyir.hls.fuzzing.schedules:try_automatic",
    "c": "polyir.hls.fuzzing.c_trial:try_c",
    "estimates": "polyir.hls.fuzzing.estimates:try_estimate",
    "kernels": "polyir.hls.fuzzing.trial:try_kernel",
}
# These are the functions that find the compiler which a target needs, or say that there is none.
_COMPILERS: Final[dict[str, str]] = {
    "emit": "polyir.hls.fuzzing.emitter:cxx_compiler",
    "engines": "polyir.execute.native.building:c_compiler",
    "c": "polyir.execute.native.building:c_compiler",
}


def _function_at(place: str) -> Any:
    module, _, function = place.partition(":")
    return getattr(import_module(module), function)


def check_target(name: str) -> None:
    """Raise an error unless `name` is a target."""
    if name != DEFAULT_TARGET and name not in TARGETS:
        known = ", ".join([DEFAULT_TARGET, *TARGETS])
        raise UnknownNameError(f"unknown target '{name}'; the targets are {known}")


def require_tools(name: str) -> None:
    """Raise an error if this machine lacks a program that a target needs: that is no finding."""
    if name in _COMPILERS:
        _function_at(_COMPILERS[name])()
    if name == "c":
        _function_at("polyir.frontend.c.reading.clang:require_clang")()


def case_seed(seed: int, number: int) -> int:
    """Return the seed of one case of a run. A run of that seed starts with the same case."""
    return seed + (number << 32)


def try_case(name: str, seed: int) -> TrialResult:
    """Try the case that a target makes from `seed`."""
    attempt = _function_at(TARGETS[name])
    try:
        wrong = attempt(seed)
    except Exception as error:  # Whatever it is, finding it is the point.
        return crash_of(error)
    return TrialResult("same") if wrong is None else TrialResult("different", wrong)
