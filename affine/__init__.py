"""Integer sets, affine maps and relations, for use without any IR.

>>> from polyir.affine import IntegerSet
>>> IntegerSet.parse("{ [i] : 0 <= i < 8 and 2i = 7 }").is_empty()
True
"""

TYPE_CHECKING = False  # `polyir opt` passes through here, and needs none of these
if TYPE_CHECKING:
    from polyir.affine.affine_map import AffineMap
    from polyir.affine.expression import Expression, dims, eq, symbols
    from polyir.affine.integer_set import IntegerSet
    from polyir.affine.relation import Relation
    from polyir.support.errors import (
        LimitError,
        ParseError,
        SetError,
        UnboundedError,
        UndecidedError,
    )

__all__ = [
    "AffineMap",
    "Expression",
    "IntegerSet",
    "LimitError",
    "ParseError",
    "Relation",
    "SetError",
    "UnboundedError",
    "UndecidedError",
    "dims",
    "eq",
    "symbols",
]

_HOMES = {
    "polyir.affine.affine_map": ("AffineMap",),
    "polyir.support.errors": (
        "LimitError",
        "ParseError",
        "SetError",
        "UnboundedError",
        "UndecidedError",
    ),
    "polyir.affine.expression": ("Expression", "dims", "eq", "symbols"),
    "polyir.affine.integer_set": ("IntegerSet",),
    "polyir.affine.relation": ("Relation",),
}


def __getattr__(name: str) -> object:
    from polyir.support.runtime import exported

    return exported(__name__, _HOMES, name)


def __dir__() -> list[str]:
    return __all__
