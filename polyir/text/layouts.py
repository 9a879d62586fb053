"""Makes one `Layout` of either spelling: strides and an offset, or an affine map."""

from __future__ import annotations

from polyir.affine.expr import PRODUCT, Sum
from polyir.affine.notation.mlir import positional
from polyir.ir.attributes import RUNTIME, AffineAttribute
from polyir.ir.types import Layout


def strided_layout(text: str, strides: list[int], offset: int) -> Layout:
    """Return the layout of these strides and this offset, any of which may be RUNTIME."""
    listed = (*strides, offset)
    if RUNTIME in listed:
        return Layout(text, None, listed)
    address = Sum()
    for axis, stride in enumerate(strides):
        address.add(positional("d", axis), stride)
    return Layout(text, (address.finish().shifted(offset),), listed)


def mapped_layout(attribute: AffineAttribute, rank: int) -> Layout:
    """Return the layout of a map, which is how old files spell strides too."""
    results = tuple(attribute.results) if len(attribute.names) == rank else None
    return Layout(attribute.resolved, results, _listed(attribute, rank))


def _listed(attribute: AffineAttribute, rank: int) -> tuple[int, ...] | None:
    if len(attribute.results) != 1 or attribute.dim_count != rank:
        return None
    address, dims = attribute.results[0], list(attribute.names[:rank])
    listed = [address.coefficient(name) for name in dims] + [address.constant]
    for atom in address.atoms:
        if not atom.operands:
            if atom.key not in dims:
                listed[rank] = RUNTIME
            continue
        if atom.kind != PRODUCT or any(factor.depth() for factor in atom.operands):
            return None
        names = [each.key for factor in atom.operands for each in factor.atoms]
        axes = [dims.index(name) for name in names if name in dims]
        if len(names) != 2 or len(axes) != 1 or any(factor.constant for factor in atom.operands):
            return None
        listed[axes[0]] = RUNTIME
    return tuple(listed)
