"""Marks the integer arguments and results of a function that are the bits of fixed-point numbers.

`ifractions = "8,_,4"` gives the bits after the point for each argument, as `itypes` gives the
signs, and `ofractions` does so for the results. They change the C++ types, and no bit.
"""

from __future__ import annotations

import re
from typing import Final

from polyir.dialects.directives.loops import warn_unhonoured
from polyir.ir.attributes import Attribute, string_attribute
from polyir.ir.core import Op
from polyir.ir.encoded import MAX_FIXED_BITS
from polyir.ir.types import INTEGER, MEMREF, Type, stream_in

FRACTIONS: Final = {"itypes": "ifractions", "otypes": "ofractions"}


def fractions_attribute(fractions: list[int | None]) -> Attribute | None:
    """Return the attribute that has these fractions, or None if all of them are None."""
    if all(fraction is None for fraction in fractions):
        return None
    return string_attribute(",".join(["_" if each is None else str(each) for each in fractions]))


def fractions_of(function: Op, side: str, types: tuple[Type, ...]) -> dict[int, int]:
    """Return the fraction at each marked position. `side` is "itypes" or "otypes"."""
    name, found = FRACTIONS[side], dict[int, int]()
    if name not in function.attributes:
        return found
    words = str(function.attributes[name].value).split(",")
    if len(words) != len(types) or not all(re.fullmatch("_|[0-9]{1,9}", word) for word in words):
        warn_unhonoured(function, f"'{name}' is ignored: it needs a number or '_' for each type")
        return found
    for position, type_ in [(k, each) for k, each in enumerate(types) if words[k] != "_"]:
        element = type_.element if type_.kind == MEMREF and type_.element else type_
        if (stream := stream_in(type_)) is not None and stream.item is not None:
            element = stream.item
        if element.kind == INTEGER and max(element.width, int(words[position])) <= MAX_FIXED_BITS:
            found[position] = int(words[position])
        else:
            reason = f"ap_fixed needs an integer, and at most {MAX_FIXED_BITS} bits"
            warn_unhonoured(function, f"the fraction of {type_} is ignored: {reason}")
    return found
