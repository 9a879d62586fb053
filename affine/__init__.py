"""Integer sets, affine maps and relations, for use without any IR.

>>> from polyir.affine import IntegerSet
>>> IntegerSet.parse("{ [i] : 0 <= i < 8 and 2i = 7 }").is_empty()
True
"""

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from polyir.affine.affine_map import AffineMap as AffineMap
    from polyir.affine.expression import Expression as Expression
    from polyir.affine.expression import dims as dims
    from polyir.affine.expression import eq as eq
    from polyir.affine.expression import symbols as symbols
    from polyir.affine.integer_set import IntegerSet as IntegerSet
    from polyir.affine.piecewise import PiecewiseMap as PiecewiseMap
    from polyir.affine.points import ConstraintRows as ConstraintRows
    from polyir.affine.points import parse as parse
    from polyir.affine.relation import Relation as Relation
    from polyir.affine.union import UnionRelation as UnionRelation
    from polyir.affine.union import UnionSet as UnionSet
    from polyir.support.errors import LimitError as LimitError
    from polyir.support.errors import ParseError as ParseError
    from polyir.support.errors import SetError as SetError
    from polyir.support.errors import SpaceWarning as SpaceWarning
    from polyir.support.errors import UnboundedError as UnboundedError
    from polyir.support.errors import UndecidedError as UndecidedError
else:
    from polyir.support.lazy import lazy_exports

    _HOMES = {
        "polyir.affine.affine_map": "AffineMap",
        "polyir.affine.expression": "Expression dims eq symbols",
        "polyir.affine.integer_set": "IntegerSet",
        "polyir.affine.piecewise": "PiecewiseMap",
        "polyir.affine.points": "ConstraintRows parse",
        "polyir.affine.relation": "Relation",
        "polyir.affine.union": "UnionRelation UnionSet",
        "polyir.support.errors": (
            "LimitError ParseError SetError SpaceWarning UnboundedError UndecidedError"
        ),
    }
    __all__, __getattr__, __dir__ = lazy_exports(__name__, _HOMES)
