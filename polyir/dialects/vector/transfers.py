"""`vector.transfer_read` and `transfer_write` on memrefs of numbers.

On tensors, on memrefs of vectors and under a `vector.mask`, they are carried as opaque ops.
"""

from __future__ import annotations

from typing import Final

from polyir.affine.expr import ZERO
from polyir.dialects.syntax.clauses import SEGMENT_SIZES, require_arity, require_segments
from polyir.dialects.syntax.subscripts import plain_axis
from polyir.dialects.syntax.type_rules import is_static
from polyir.ir.attributes import identity_map
from polyir.ir.core import Application, Effect, EffectKind, Op, OpDefinition
from polyir.ir.errors import InvalidOpError
from polyir.ir.evaluation import Evaluator, listed
from polyir.ir.syntax import OpParser, OpPrinter, name_list
from polyir.ir.traits import VARIED_SYNTAX
from polyir.ir.types import I1, INDEX, MEMREF, VECTOR, Type, packs_like_a_vector, shaped
from polyir.ir.verify import (
    affine_attribute_of,
    integers_of,
    require,
    require_count,
    require_indices,
    require_type,
)

_MAP: Final = "permutation_map"


class Transfer:
    """The operands of a verified transfer, and where its lanes lie.

    Axis `k` of the vector runs along axis `axes[k]` of the memref, or repeats if that is None. A
    lane is skipped if it lies beyond the end of one of the `checked` axes of the memref, or if its
    `mask` is false. The mask has the axes of the memref along which the vector runs, in order.
    """

    def __init__(self, op: Op) -> None:
        self.is_read = op.definition is _READ
        first = 0 if self.is_read else 1
        self.vector, self.memref = (op.results or op.operands)[0], op.operands[first]
        rank, self.lanes = len(self.memref.type.shape or ()), self.vector.type.shape or ()
        self.corner = op.operands[first + 1 : first + 1 + rank]
        self.padding = op.operands[rank + 1] if self.is_read else None
        self.mask = op.operands[-1] if len(op.operands) > rank + 2 else None
        self.axes = _axes(op, rank, len(self.lanes))
        flags = integers_of(op, "in_bounds") if "in_bounds" in op.attributes else []
        pairs = zip(self.axes, flags or [0] * len(self.axes), strict=True)
        self.checked = [axis for axis, flag in pairs if axis is not None and not flag]

    def mask_axes(self) -> list[int]:
        """Return the axis of the vector for each axis of the mask."""
        return _mask_axes(self.axes)


def _axes(op: Op, rank: int, vector_rank: int) -> list[int | None]:
    if _MAP not in op.attributes:
        require(op, vector_rank <= rank, "has a vector with more axes than its memref")
        return list(range(rank - vector_rank, rank))
    map_ = affine_attribute_of(op, _MAP)
    fits = map_.dim_count == len(map_.names) == rank and len(map_.results) == vector_rank
    require(op, fits, "needs a map from the memref's axes to the vector's")
    axes = [plain_axis(result) for result in map_.results]
    moving = len(axes) - (map_.results.count(ZERO) if op.definition is _READ else 0)
    require(op, len(set(axes) - {None}) == moving, "needs a map that only picks and permutes axes")
    return axes


def _mask_axes(axes: list[int | None]) -> list[int]:
    return [axes.index(axis) for axis in sorted([each for each in axes if each is not None])]


def _mask_type(op: Op, memref: Type, vector: Type) -> Type:
    lanes = vector.shape or ()
    axes = _mask_axes(_axes(op, len(memref.shape or ()), len(lanes)))
    return shaped(VECTOR, tuple([lanes[axis] for axis in axes]), I1)


def require_unmasked(op: Op) -> None:
    """Require that no `vector.mask` holds `op`, as that changes what it does."""
    owner = op.parent_op()
    require(op, owner is None or owner.name != "vector.mask", "is under a mask")


def _parse(parser: OpParser, op: Op) -> list[Type]:
    is_read, first = op.definition is _READ, parser.names()
    corner = parser.names_in("[", "]")
    rest = parser.names() if parser.accept(",") else []
    parser.add_attributes(op)
    parser.expect(":")
    types = parser.types()
    if len(types) != 2:
        raise parser.error(f"'{op.name}' takes the types of a memref and a vector", op.start)
    memref, vector = types if is_read else types[::-1]
    parser.add_operands(op, first, [memref] if is_read else types)
    parser.add_operands(op, corner, [INDEX] * len(memref.shape or ()))
    others = [memref.element or memref] if is_read else []
    if len(rest) > len(others):
        try:
            others.append(_mask_type(op, memref, vector))
        except InvalidOpError as error:
            raise parser.error(str(error), op.start) from None
    parser.add_operands(op, rest, others)
    return [vector] if is_read else []


def _print(printer: OpPrinter, op: Op) -> None:
    transfer = Transfer(op)
    first = op.operands[: 1 if transfer.is_read else 2]
    printer.write(f" {name_list(first)}[{name_list(transfer.corner)}]")
    printer.write("".join([f", {v.name}" for v in (transfer.padding, transfer.mask) if v]))
    printer.attributes(op, SEGMENT_SIZES)
    printer.write(f" : {first[0].type}, {(op.results or first[1:])[0].type}")


def _verify(op: Op) -> None:
    is_read = op.definition is _READ
    require_arity(op, len(op.operands), int(is_read))
    require(op, len(op.operands) >= 2, "has too few operands")
    require_unmasked(op)
    memref, vector = op.operands[0 if is_read else 1].type, (op.results or op.operands)[0].type
    require(op, memref.kind == MEMREF and memref.shape is not None, "needs a ranked memref")
    require(op, vector.kind == VECTOR and is_static(vector), "needs a vector of a fixed size")
    is_plain = memref.element == vector.scalar() and packs_like_a_vector(vector.scalar())
    require(op, is_plain, f"cannot take {vector} for elements of {memref}")
    rank = len(memref.shape or ())
    masks = int(len(op.operands) > rank + 2)
    require_count(op, len(op.operands), rank + 2 + masks, "operand")
    require_segments(op, [1, rank, 1, masks] if is_read else [1, 1, rank, masks])
    require(op, "masked" not in op.attributes, "has the older attribute 'masked'")
    if "in_bounds" in op.attributes:
        require_count(op, len(integers_of(op, "in_bounds")), len(vector.shape or ()), "bound")
    transfer = Transfer(op)
    require_indices(op, transfer.corner)
    if transfer.padding is not None:
        require_type(op, transfer.padding, vector.scalar())
    if transfer.mask is not None:
        require_type(op, transfer.mask, _mask_type(op, memref, vector))


def _effects(op: Op) -> list[Effect]:
    """Only a transfer that surely touches each of some adjacent elements has a subscript."""
    transfer = Transfer(op)
    kind, rank = EffectKind.READ if transfer.is_read else EffectKind.WRITE, len(transfer.corner)
    if transfer.checked or transfer.mask or transfer.axes != [rank - 1]:
        return [Effect(kind, transfer.memref, may_overrun=True)]
    subscript = Application(identity_map(rank), transfer.corner)
    return [Effect(kind, transfer.memref, subscript, transfer.vector, transfer.lanes[0])]


def _evaluate(evaluator: Evaluator, op: Op) -> None:
    transfer = Transfer(op)
    memref, lanes = evaluator.name(transfer.memref), list(transfer.lanes)
    mask = "None" if transfer.mask is None else evaluator.name(transfer.mask)
    start = f"{memref}, {listed(evaluator.names(transfer.corner))}, machine.points({lanes}, 1)"
    where = f"{transfer.axes}, {transfer.checked}, {mask}, {transfer.mask_axes()}"
    places = f"lane_addresses({start}, {where})"
    if transfer.padding is None:
        evaluator.do(f"scatter({memref}, {places}, {evaluator.name(transfer.vector)})")
    else:
        items = f"gathered({memref}, {places}, {evaluator.name(transfer.padding)})"
        evaluator.assign(op.results, [f"Tensor({lanes}, {items})"])


def _define(name: str) -> OpDefinition:
    return OpDefinition(
        name,
        VARIED_SYNTAX,
        parse=_parse,
        print=_print,
        verify=_verify,
        attribute_names=(_MAP, "in_bounds", *SEGMENT_SIZES),
        effects=_effects,
        evaluate=_evaluate,
    )


_READ: Final = _define("vector.transfer_read")

TRANSFERS: Final = [_READ, _define("vector.transfer_write")]
