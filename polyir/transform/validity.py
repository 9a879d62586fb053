"""The net under every pass and schedule step, which lets nothing invalid leave.

Besides the reader's checks, it has the newest MLIR's rules for maps and their operands. Files
from other versions may break those, so they bind only a function that kept them beforehand.
"""

from __future__ import annotations

from typing import Final

from polyir.affine.expr import PRODUCT, Expr, has_short_numbers, is_semi_affine
from polyir.analysis.values.integer_model import atoms_of
from polyir.analysis.values.to_affine_map import LARGEST_INDEX, has_small_numbers
from polyir.dialects.affine.build import applications
from polyir.dialects.affine.opaque import is_opaque_affine, subscript_operands
from polyir.dialects.builtin import verify_symbols_unique
from polyir.dialects.reading import read_source
from polyir.ir.attributes import AffineAttribute
from polyir.ir.core import MapResult, Op, Value
from polyir.ir.dominance import Dominance
from polyir.ir.errors import InvalidOpError
from polyir.ir.nesting import is_scope, own_ops
from polyir.ir.symbols import is_opaque_function
from polyir.ir.traits import AFFINE_OPERANDS, AFFINE_SCOPE, MAY_DIVERGE, NO_EFFECTS, OPAQUE_OP
from polyir.ir.types import INDEX_KIND, OPAQUE
from polyir.ir.verify import require, verify_changes
from polyir.support.errors import InternalError

_MAX_CHAIN: Final = 100  # The rules follow a value's operands no further, and then give way.


def verify_rewritten(root: Op, before: Op | None) -> None:
    """Raise InternalError if rewrites have made a module invalid.

    `before` is the module as it was, or None if that is its source text.
    """
    try:
        verify_changes(root, Dominance())
        verify_symbols_unique(root)
        breaches = _breaches(root, True)
        if breaches:
            earlier = _breaches(before or read_source(root.source)[0], False)
            for start, error in breaches.items():
                if start not in earlier:
                    raise error
    except InvalidOpError as error:
        filename, line, _ = error.op.location().place()
        raise InternalError(
            f"polyir made invalid IR from line {line} of {filename}, which is its own fault "
            f"and not your input's: {error}"
        ) from None


def _breaches(root: Op, only_changes: bool) -> dict[int, InvalidOpError]:
    """Return the first breach of the affine rules in each scope, by the scope's place."""
    found: dict[int, InvalidOpError] = {}
    scopes = [root]
    for scope in scopes:  # The list grows as we go.
        rules = OperandRules()
        kept: set[Value] = set()
        for op in own_ops(scope):
            if is_scope(op) and (op.changed or not only_changes):
                scopes.append(op)
            if not op.has(AFFINE_OPERANDS) and not (op.has(OPAQUE_OP) and is_opaque_affine(op)):
                continue
            try:
                if not (only_changes and _is_as_valid_as_before(op, kept)):
                    rules.verify(op)
                if op.rewritten or not only_changes:
                    _verify_maps(op)
            except InvalidOpError as error:
                found.setdefault(scope.start, error)
    return found


def _is_as_valid_as_before(op: Op, kept: set[Value]) -> bool:
    """Return whether an affine op is unchanged, as is all that its indices follow from.

    `kept` has the results of such ops, and the induction variables of the affine loops so far.
    """
    if not op.has(AFFINE_OPERANDS):
        return False
    if op.definition.loop is not None:
        roles = op.loop()
        kept.update([] if roles is None else roles.variables)
    if op.changed:
        return False
    for value in op.operands:
        if value.type.kind & (INDEX_KIND | OPAQUE) and value not in kept:
            return False
    if op.definition.integer is not None and op.operands:
        kept.add(op.results[0])
    return True


def _verify_maps(op: Op) -> None:
    roles = op.loop()
    for step in [] if roles is None else roles.steps:
        require(op, isinstance(step, int) and step <= LARGEST_INDEX, "has a step beyond 64 bits")
    for attribute in op.attributes.values():
        if isinstance(attribute, AffineAttribute):
            exprs = attribute.expressions()
            if attribute.is_sum_of_all() and all(has_short_numbers(expr) for expr in exprs):
                continue
            require(op, has_small_numbers(exprs, LARGEST_INDEX), "has a number beyond 64 bits")
            for atom in atoms_of(exprs).values():
                if is_semi_affine(atom):
                    factors = atom.operands if atom.kind == PRODUCT else atom.operands[1:]
                    is_symbolic = not all(_has_dimension(each, attribute) for each in factors)
                    require(op, is_symbolic, "multiplies or divides by a dimension")


def _has_dimension(expr: Expr, attribute: AffineAttribute) -> bool:
    return not atoms_of([expr]).keys().isdisjoint(attribute.names[: attribute.dim_count])


class OperandRules:
    """Judges the dimensions and symbols of one scope, as the newest MLIR does.

    `affine_rules` tells rewrites what is valid in every version. This stands apart, to check it.
    """

    def __init__(self) -> None:
        self._symbols: dict[Value, bool] = {}
        self._dimensions: dict[Value, bool] = {}

    def is_mere_dimension(self, value: Value) -> bool:
        """Return whether `value` is a valid dimension, but no valid symbol."""
        return self._is_dimension(value, 0) and not self._is_symbol(value, 0)

    def verify(self, op: Op) -> None:
        """Raise InvalidOpError if an affine op has an invalid dimension or symbol."""
        if op.has(OPAQUE_OP):
            for value, is_symbol in subscript_operands(op):
                self._require(op, value, is_symbol)
            return
        meaning = op.integer()
        if meaning is not None and meaning[0] is not MapResult.ONLY:
            return  # MLIR lets affine.min and affine.max take any values.
        for application in applications(op):
            for index, value in enumerate(application.operands):
                is_symbol = index >= application.attribute.dim_count
                # An affine.apply takes anything, but for a mere dimension as a symbol.
                if meaning is None or (is_symbol and self._is_dimension(value, 0)):
                    self._require(op, value, is_symbol)

    def _require(self, op: Op, value: Value, is_symbol: bool) -> None:
        if not (self._is_symbol(value, 0) if is_symbol else self._is_dimension(value, 0)):
            role = "symbol" if is_symbol else "dimension"
            raise InvalidOpError(op, f"uses {value.name}, which is not a valid {role}")

    def _is_dimension(self, value: Value, depth: int) -> bool:
        if value not in self._dimensions:
            op, owner = value.op, value.parent_op()
            if op is None:
                roles = owner.loop() if owner is not None and owner.has(AFFINE_OPERANDS) else None
                is_valid = roles is not None and value in roles.variables
            else:
                meaning = op.integer() if op.has(AFFINE_OPERANDS) else None
                is_valid = is_opaque_affine(op) or op.definition.index_maps is not None
                is_valid = is_valid if meaning is None else meaning[0] is MapResult.ONLY
                for operand in op.operands if is_valid and depth < _MAX_CHAIN else ():
                    is_valid = is_valid and self._is_dimension(operand, depth + 1)
            self._dimensions[value] = is_valid or self._is_symbol(value, depth)
        return self._dimensions[value]

    def _is_symbol(self, value: Value, depth: int) -> bool:
        if value not in self._symbols:
            self._symbols[value] = depth >= _MAX_CHAIN or self._follows_from_symbols(value, depth)
        return self._symbols[value]

    def _follows_from_symbols(self, value: Value, depth: int) -> bool:
        op, owner = value.op, value.parent_op()
        if not value.type.kind & (INDEX_KIND | OPAQUE):
            return False
        if owner is None or owner.has(AFFINE_SCOPE) or is_opaque_function(owner):
            return True
        if op is None:
            return False
        meaning = op.integer()
        if meaning is not None and meaning[0] is MapResult.AXIS:
            return True
        is_pure = all(_may_be_pure(inner) for inner in op.walk())
        return is_pure and all(self._is_symbol(operand, depth + 1) for operand in op.operands)


def _may_be_pure(op: Op) -> bool:
    """MLIR takes a loop to end for certain only if its step is 1."""
    roles = op.loop()
    if roles is not None and op.has(AFFINE_OPERANDS) and not roles.is_parallel:
        return roles.steps == [1]
    return op.has(OPAQUE_OP) or (op.has(NO_EFFECTS) and not op.has(MAY_DIVERGE))
