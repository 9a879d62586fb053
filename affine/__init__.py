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
    from polyir.affine.relation import Relation as Relation
    from polyir.support.errors import LimitError as LimitError
    from polyir.support.errors import ParseError as ParseError
    from polyir.support.errors import SetError as SetError
    from polyir.support.errors import UnboundedError as UnboundedError
    from polyir.support.errors import UndecidedError as UndecidedError
else:
    from polyir.support.lazy import lazy_exports

    _HOMES = {
        "polyir.affine.affine_map": "AffineMap",
        "polyir.affine.expression": "Expression dims eq symbols",
        "polyir.affine.integer_set": "IntegerSet",
        "polyir.affine.relation": "Relation",
        "polyir.support.errors": "LimitError ParseError SetError UnboundedError UndecidedError",
    }
    __all__, __getattr__, __dir__ = lazy_exports(__name__, _HOMES)
