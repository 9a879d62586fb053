"""Random programs, for testing polyir's passes and your own.

The strategies need Hypothesis (`pip install 'polyir[fuzz]'`); the rest does not.
"""

TYPE_CHECKING = False  # `polyir opt --jobs` passes through here, and needs none of these
if TYPE_CHECKING:
    from polyir.testing.fuzzing import FuzzFailure, FuzzReport, fuzz
    from polyir.testing.strategies import expressions, maps, programs, sets
    from polyir.testing.trials import assert_equivalent

__all__ = [
    "FuzzFailure",
    "FuzzReport",
    "assert_equivalent",
    "expressions",
    "fuzz",
    "maps",
    "programs",
    "sets",
]

_HOMES = {
    "polyir.testing.fuzzing": ("FuzzFailure", "FuzzReport", "fuzz"),
    "polyir.testing.strategies": ("expressions", "maps", "programs", "sets"),
    "polyir.testing.trials": ("assert_equivalent",),
}


def __getattr__(name: str) -> object:
    from polyir.support.runtime import exported

    return exported(__name__, _HOMES, name)


def __dir__() -> list[str]:
    return __all__
