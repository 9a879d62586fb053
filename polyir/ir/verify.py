"""Checks that IR is well formed, and the building blocks of each op's own check."""

from __future__ import annotations

from polyir.ir.attributes import AffineAttribute, Attribute
from polyir.ir.core import Block, Op, Value
from polyir.ir.dominance import Dominance, ancestor_in
from polyir.ir.errors import InconsistentOpError, InvalidOpError
from polyir.ir.nesting import is_scope, is_within
from polyir.ir.syntax import argument_types, count, types_of
from polyir.ir.traits import ISOLATED, OPAQUE_OP, SYMBOL_TABLE, TERMINATOR
from polyir.ir.types import INDEX, Type, all_match, may_match, type_list
from polyir.support.limits import fits_index


def verify_tree(root: Op) -> None:
    """Raise InvalidOpError unless `root` and every op in it meet their records' rules."""
    dominance = Dominance()
    uses: dict[Value, int] = {}
    for op in root.walk():
        _verify_alone(op)
        for value in op.operands:
            verify_use(value, op, dominance)
            _verify_not_captured(value, op)
            uses[value] = uses.get(value, 0) + 1
    for value, number in uses.items():
        if value.use_count != number and is_within(value, root):
            raise InvalidOpError(value.users()[0], f"uses {value.name}, whose use list is wrong")


def verify_changes(op: Op, dominance: Dominance, has_moved: bool = False) -> None:
    """Do as `verify_tree` does, but only where rewrites can have broken a rule."""
    has_moved = has_moved or op.moved
    if not op.changed and not has_moved and is_scope(op):
        return
    # An op that is not rewritten has kept its attributes and, if it can be printed, its types.
    is_same = not op.rewritten and not op.regions and op.definition.print is not None
    if op.has(TERMINATOR) or (op.changed and not is_same):
        _verify_alone(op)
    for value in op.operands:
        maker = value.op
        if has_moved or op.changed or (maker is not None and (maker.moved or maker.erased)):
            verify_use(value, op, dominance)
            _verify_not_captured(value, op)
    for region in op.regions:
        for block in region.blocks:
            inner = block.first
            while inner is not None:
                verify_changes(inner, dominance, has_moved)
                inner = inner.next


def _verify_alone(op: Op) -> None:
    if op.definition.verify is not None:
        op.definition.verify(op)
    if op.next is not None and op.has(TERMINATOR):
        raise InvalidOpError(op, "must be the last op in its block")


def verify_use(value: Value, user: Op, dominance: Dominance) -> None:
    """Raise InvalidOpError unless `value` is defined whenever `user` runs."""
    home = value.home()
    if home is not None and home.parent.parent.has(OPAQUE_OP | SYMBOL_TABLE):
        # Such a region may be a graph, where the order of ops means nothing.
        reached = ancestor_in(home.parent, user) is not None
    else:
        reached = home is not None and dominance.reaches(value, user)
    if not reached:
        raise InvalidOpError(user, f"uses {value.name} where it is not yet, or no longer, defined")


def _verify_not_captured(value: Value, user: Op) -> None:
    home, owner = value.parent_op(), user.parent_op()
    while owner is not None and owner is not home:
        if owner.has(ISOLATED):
            raise InvalidOpError(user, f"uses {value.name} from outside its '{owner.name}'")
        owner = owner.parent_op()


def require(op: Op, holds: bool, message: str) -> None:
    """Raise InvalidOpError with `message`, unless the rule holds."""
    if not holds:
        raise InvalidOpError(op, message)


def insist(op: Op, holds: bool, message: str) -> None:
    """Require a rule of every version of MLIR: an op that breaks it is not even carried as text."""
    if not holds:
        raise InconsistentOpError(op, message)


def require_count(op: Op, actual: int, expected: int, noun: str) -> None:
    """Require `op` to have the expected number of what `noun` names."""
    if actual != expected:
        raise InvalidOpError(op, f"takes {count(expected, noun)}, but has {actual}")


def require_parts(op: Op, regions: int = 0, successors: int = 0) -> None:
    """Require `op` to have exactly so many regions and successors."""
    require_count(op, len(op.regions), regions, "region")
    require_count(op, len(op.successors), successors, "successor")


def require_type(op: Op, value: Value, expected: Type) -> None:
    """Require an operand or a result of `op` to have a type."""
    if not may_match(value.type, expected):
        raise InvalidOpError(op, f"needs {value.name} to be {expected}, but it is {value.type}")


def require_indices(op: Op, values: tuple[Value, ...]) -> None:
    """Require the values to be of type `index`."""
    for value in values:
        require_type(op, value, INDEX)


def require_types(op: Op, actual: tuple[Type, ...], expected: tuple[Type, ...], what: str) -> None:
    """Require two lists of types to match. `what` is the verb of the message."""
    if not all_match(actual, expected):
        raise InvalidOpError(op, f"{what} ({type_list(actual)}), but needs ({type_list(expected)})")


def attribute_of(op: Op, name: str, old_name: str = "") -> Attribute:
    """Return an attribute that `op` must have, under either name."""
    found = op.attributes.get(name)
    if found is None and old_name:
        found = op.attributes.get(old_name)
    if found is None:
        raise InvalidOpError(op, f"needs the attribute '{name}'")
    return found


def affine_attribute_of(op: Op, name: str, old_name: str = "") -> AffineAttribute:
    """Return a map that `op` must have, or a set if `name` is "condition"."""
    found = attribute_of(op, name, old_name)
    is_set = name == "condition"
    if not isinstance(found, AffineAttribute) or found.is_set != is_set:
        raise InvalidOpError(op, f"needs an affine {'set' if is_set else 'map'} as '{name}'")
    return found


def integer_of(op: Op, name: str) -> int:
    """Return the value of an integer attribute that `op` must have."""
    value = attribute_of(op, name).value
    if not isinstance(value, int):
        raise InvalidOpError(op, f"needs an integer as '{name}'")
    if not fits_index(value):
        raise InconsistentOpError(op, f"has a number beyond 64 bits as '{name}'")
    return value


def integers_of(op: Op, name: str, old_name: str = "") -> list[int]:
    """Return the entries of an array of integers that `op` must have."""
    values = attribute_of(op, name, old_name).integers()
    if values is None:
        raise InvalidOpError(op, f"needs a list of integers as '{name}'")
    if not all(fits_index(value) for value in values):
        raise InconsistentOpError(op, f"has a number beyond 64 bits in '{name}'")
    return values


def text_of(op: Op, name: str) -> str:
    """Return a string that `op` must have, or a symbol without its `@`."""
    value = attribute_of(op, name).value
    if not isinstance(value, str):
        raise InvalidOpError(op, f"needs a name as '{name}'")
    return value


def only_block(op: Op, index: int) -> Block:
    """Return the block of a region that must have exactly one."""
    blocks = op.regions[index].blocks
    if len(blocks) != 1:
        raise InvalidOpError(op, f"needs one block in its region, but has {len(blocks)}")
    return blocks[0]


def verify_body(op: Op, index: int, arguments: tuple[Type, ...], yields: tuple[Type, ...]) -> None:
    """Check a region of one block, whose terminator may be implicit if it yields nothing."""
    block, expected = only_block(op, index), op.definition.terminator
    assert expected is not None
    if arguments or block.arguments:
        require_types(op, argument_types(block), arguments, "has the block arguments")
    terminator = block.terminator()
    if terminator is None:
        if yields:
            raise InvalidOpError(op, f"has results, so its block must end with '{expected.name}'")
    elif terminator.definition is not expected:
        raise InvalidOpError(terminator, f"cannot end a block of '{op.name}'")
    else:
        require_types(terminator, types_of(terminator.operands), yields, "yields")
