"""Random programs, for testing polyir's passes and your own.

The strategies need Hypothesis (`pip install 'polyir[fuzz]'`); the rest does not.
"""

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from polyir.testing.fuzzing import FuzzFailure as FuzzFailure
    from polyir.testing.fuzzing import FuzzReport as FuzzReport
    from polyir.testing.fuzzing import fuzz as fuzz
    from polyir.testing.strategies import expressions as expressions
    from polyir.testing.strategies import maps as maps
    from polyir.testing.strategies import programs as programs
    from polyir.testing.strategies import sets as sets
    from polyir.testing.trials import assert_equivalent as assert_equivalent
else:
    from polyir.support.lazy import lazy_exports

    _HOMES = {
        "polyir.testing.fuzzing": "FuzzFailure FuzzReport fuzz",
        "polyir.testing.strategies": "expressions maps programs sets",
        "polyir.testing.trials": "assert_equivalent",
    }
    __all__, __getattr__, __dir__ = lazy_exports(__name__, _HOMES)
