"""Sets and relations, to and from islpy's objects. Importing this module imports islpy.

Only generated names pass through text, so those that isl reserves are safe.
"""

from __future__ import annotations

from typing import Any

from polyir.affine.algebra.members import Member
from polyir.affine.arguments import as_names
from polyir.affine.conditions import Condition
from polyir.affine.expr import is_semi_affine, variable
from polyir.affine.isl.text import IslText
from polyir.affine.notation.isl_reader import answer_reader
from polyir.affine.spaces import NO_TUPLE, Space, TupleSpace, space_of
from polyir.support.errors import ArgumentTypeError, SetError
from polyir.support.interrupts import uninterrupted
from polyir.support.names import NameTable

with uninterrupted():
    import islpy

_PARAMETER, _INPUT, _OUTPUT = islpy.dim_type.param, islpy.dim_type.in_, islpy.dim_type.out


def to_islpy(space: Space, condition: Condition) -> islpy.Set | islpy.Map:
    """Convert a condition without quantifiers to a Set, or to a Map if the space has an arrow."""
    if any(map(is_semi_affine, condition.all_atoms().values())):
        raise SetError("isl cannot hold a set that multiplies or divides by a variable")
    value = islpy.Set(IslText().set_over(condition, list(space.dims), list(space.symbols)))
    inputs = max(space.inputs, 0)
    sides = space.written_sides()
    whole = sides[0] if len(sides) == 1 else TupleSpace("", len(space.dims), sides)
    if whole.name == NO_TUPLE:
        value = value.params()
    elif whole.parts:
        value = value.apply(_universe(whole).flatten_map().reverse())
    elif whole.name:
        value = value.set_tuple_name(whole.name)
    if len(sides) == 2:
        value = value.unwrap()
    names = {
        _PARAMETER: _as_parameters(space.symbols),
        _INPUT: space.dims[:inputs],
        _OUTPUT: space.dims[inputs:],
    }
    for kind, group in names.items():
        for position, name in enumerate(group):
            value = value.set_dim_name(kind, position, name)
    return value


def _as_parameters(symbols: tuple[str, ...]) -> tuple[str, ...]:
    """Return the names that isl reads: it drops primes. Here they stay if they tell two apart."""
    plain = tuple([name.rstrip("'") for name in symbols])
    return plain if len(set(plain)) == len(plain) else symbols


def union_to_islpy(symbols: tuple[str, ...], members: list[Member], is_relation: bool) -> Any:
    """Convert members without quantifiers to a UnionMap or a UnionSet."""
    space = islpy.Space.create_from_names(
        islpy.DEFAULT_CONTEXT, set=[], params=_as_parameters(symbols)
    ).params()
    kind = islpy.UnionMap if is_relation else islpy.UnionSet
    union = kind.empty(space)
    for member in members:
        value = to_islpy(member.space, member.condition)
        union = union.add_map(value) if is_relation else union.union(kind.from_set(value))
    return union


def union_from_islpy(value: Any) -> tuple[tuple[str, ...], list[Member]]:
    """Return the symbols and the members of any islpy set or map, in the order of their tuples."""
    if not isinstance(value, islpy.UnionSet | islpy.UnionMap):
        return (), [Member(*from_islpy(value))]
    parts = value.get_set_list() if isinstance(value, islpy.UnionSet) else value.get_map_list()
    members = [Member(*from_islpy(parts.get_at(k))) for k in range(len(parts))]
    symbols = from_islpy(islpy.Set.universe(value.get_space()))[0].symbols
    return symbols, sorted(members, key=lambda member: member.space.header())


def _universe(side: TupleSpace) -> Any:
    if side.parts:
        value = islpy.Map.from_domain_and_range(*map(_universe, side.parts)).wrap()
    else:
        value = islpy.Set(f"{{ [{', '.join(f'x{k}' for k in range(side.size))}] }}")
    return value.set_tuple_name(side.name) if side.name else value


def _sides(space: Any) -> tuple[TupleSpace, ...]:
    """Return the tuple of a set's islpy space, or the two of a map's."""
    if space.is_params():
        return (TupleSpace(NO_TUPLE, 0),)
    if not space.is_set():
        return _sides(space.domain()) + _sides(space.range())
    name = space.get_tuple_name(_OUTPUT) if space.has_tuple_name(_OUTPUT) else ""
    parts = _sides(space.unwrap()) if space.is_wrapping() else ()
    return (TupleSpace(name, space.dim(_OUTPUT), parts),)


def from_islpy(value: Any) -> tuple[Space, Condition]:
    """Return the space and the condition of an islpy set or map.

    A dimension without a usable name is `d0`, `d1` and so on.
    """
    if isinstance(value, islpy.BasicSet):
        value = islpy.Set.from_basic_set(value)
    elif isinstance(value, islpy.BasicMap):
        value = islpy.Map.from_basic_map(value)
    is_map = isinstance(value, islpy.Map)
    if not is_map and not isinstance(value, islpy.Set):
        raise ArgumentTypeError(
            f"expected an islpy Set, BasicSet, Map or BasicMap, not {type(value).__name__}"
        )
    sides = _sides(value.get_space())
    if not is_map and value.is_params():
        value = islpy.Set.from_params(value)
    kinds = (_PARAMETER, _INPUT, _OUTPUT) if is_map else (_PARAMETER, _OUTPUT)
    given = [value.get_dim_name(kind, k) for kind in kinds for k in range(value.dim(kind))]
    count = value.dim(_PARAMETER)
    names = _usable(given, count)
    (member,) = answer_reader(str(_anonymous(value.wrap() if is_map else value))).read()[1]
    read, condition = member.space, member.condition
    values = dict(zip(read.symbols + read.dims, map(variable, names), strict=True))
    space = space_of(tuple(names[count:]), tuple(names[:count]), sides)
    return space, condition.substitute(values)


def _anonymous(value: Any) -> Any:
    value = value.flatten().reset_tuple_id()
    for stem, kind in (("p", _PARAMETER), ("x", _OUTPUT)):
        for position in range(value.dim(kind)):
            value = value.set_dim_name(kind, position, f"{stem}{position}")
    return value


def _is_name(name: str | None) -> bool:
    try:
        return name is not None and bool(as_names([name]))
    except SetError:
        return False


def _usable(given: list[str | None], symbol_count: int) -> list[str]:
    """Return distinct names for the symbols and then the dimensions: isl lets names repeat."""
    table = NameTable([name for name in given if name])
    names: list[str] = []
    for index, name in enumerate(given):
        if name is None or not _is_name(name):
            default = f"s{index}" if index < symbol_count else f"d{index - symbol_count}"
            names.append(table.fresh(default))
        else:
            names.append(table.fresh(name) if name in names else name)
    return names
