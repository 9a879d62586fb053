"""Ops of MLIR's other dialects around affine code: index, linalg, vector transfers and the like."""

from __future__ import annotations

from polyir.testing.builder import Buffer, ProgramScope, ProgramText, Shape, is_float, is_sequential
from polyir.testing.shapes.guards import add_scf_if
from polyir.testing.shapes.lowered import PREDICATES
from polyir.testing.shapes.recorded import WHOLE_BYTES

_BY_CONSTANT = (
    "add", "sub", "mul", "and", "or", "xor", "mins", "maxs", "minu", "maxu",
    "divs", "rems", "divu", "remu", "floordivs", "ceildivs", "ceildivu", "shl", "shrs", "shru",
)  # fmt: skip
_FLOAT_KINDS = ("add", "mul", "maximumf", "minnumf")
_INTEGER_KINDS = ("add", "mul", "xor", "maxsi", "minui")


def _guard_on(b: ProgramText, value: str) -> None:
    choose = b.choose
    for _ in range(choose.between(0, 2)):
        name = choose.pick(_BY_CONSTANT)
        is_positive = name.startswith("sh") or "div" in name or "rem" in name
        number = choose.between(1, 3) if is_positive else choose.signed(7)
        value = b.define(f"index.{name} {value}, {b.define(f'index.constant {number}')}")
    if choose.chance(20):
        narrow = b.define(f"index.casts {value} : index to i3")
        value = b.define(f"index.{choose.pick(('casts', 'castu'))} {narrow} : i3 to index")
    limit = b.define(f"index.constant {choose.signed(5)}")
    add_scf_if(b, b.define(f"index.cmp {choose.pick(PREDICATES)}({value}, {limit})"), b.update)


def index_guard(b: ProgramText) -> None:
    """Add an `scf.if` on the index dialect's arithmetic."""
    _guard_on(b, b.index())


def linearized(b: ProgramText) -> None:
    """Add a guard on a part of a delinearized index, or on its parts put together anew."""
    choose, parts = b.choose, [b.fresh() for _ in range(b.choose.between(2, 3))]
    sizes = [str(choose.between(1, 4)) for _ in parts[1:]]
    if b.scope.divisors and choose.chance(30):
        sizes[-1] = choose.pick(b.scope.divisors)
    types = ", ".join(["index"] * len(parts))
    split = f"affine.delinearize_index {b.index()} into ({', '.join(sizes)}) : {types}"
    b.emit(f"{', '.join(parts)} = {split}")
    value = choose.pick(parts)
    if choose.chance(50):
        order = ", ".join(parts[::-1] if choose.chance(50) else parts)
        value = b.define(f"affine.linearize_index [{order}] by ({', '.join(sizes)}) : index")
    _guard_on(b, value)


def forall(b: ProgramText) -> None:
    """Add an `scf.forall`, whose guarded iterations each update an element of their own."""
    choose, array, iv = b.choose, b.array(), b.fresh("%i")
    start, end, step = choose.below(2), str(array.shape[-1]), choose.between(1, 2)
    end = b.constant("index", int(end)) if choose.chance(30) else end
    bounds = f"= ({start}) to ({end}) step ({step})" if choose.chance(50) else f"in ({end})"
    with b.block(f"scf.forall ({iv}) {bounds}"):
        limit = b.constant("index", choose.below(array.shape[-1] + 1))
        with b.block(f"scf.if {b.define(f'index.cmp {choose.pick(PREDICATES)}({iv}, {limit})')}"):
            indices = ", ".join([b.constant("index", 0) for _ in array.shape[1:]] + [iv])
            cell = f"{array.name}[{indices}] : {array.type}"
            b.emit(f"memref.store {b.mix(b.define(f'memref.load {cell}'), b.element)}, {cell}")


def scoped(b: ProgramText) -> None:
    """Add statements in a `memref.alloca_scope`, with a local array that they may use."""
    local = Buffer(b.fresh(), (2,), b.element)
    with b.block("memref.alloca_scope") as scope:
        b.emit(f"{local.name} = memref.alloca() : {local.type}")
        b.emit(f"linalg.fill ins({b.value(b.element)} : {b.element}) outs({_typed(local)})")
        outer = b.array()
        scope.arrays.append(local)
        b.statements(1, 2)
        b.update(local)
        b.update(outer)


def _typed(array: Buffer) -> str:
    return f"{array.name} : {array.type}"


def fill_or_copy(b: ProgramText) -> None:
    """Add a `linalg.fill`, or a `linalg.copy` to a new array that later statements may use."""
    array = b.array()
    if b.choose.chance(40):
        b.emit(f"linalg.fill ins({b.value(b.element)} : {b.element}) outs({_typed(array)})")
        return
    copy = Buffer(b.fresh(), array.shape, array.element)
    b.emit(f"{copy.name} = memref.alloca() : {copy.type}")
    b.emit(f"linalg.copy ins({_typed(array)}) outs({_typed(copy)})")
    b.scope.arrays.append(copy)


def generic(b: ProgramText) -> None:
    """Add a `linalg.generic` that folds an array into one element, under a guard on its index."""
    choose, source, element = b.choose, b.array(), b.element
    total, loops = (
        Buffer(b.fresh(), (), element),
        ", ".join(f"d{k}" for k in range(len(source.shape))),
    )
    b.emit(f"{total.name} = memref.alloca() : {total.type}")
    b.emit(f"affine.store {b.value(element)}, {total.name}[] : {total.type}")
    maps = f"[affine_map<({loops}) -> ({loops})>, affine_map<({loops}) -> ()>]"
    kinds = ", ".join(['"reduction"'] * len(source.shape))
    header = f"linalg.generic {{indexing_maps = {maps}, iterator_types = [{kinds}]}}"
    with b.block(f"{header} ins({_typed(source)}) outs({_typed(total)})"):
        item, so_far = b.fresh(), b.fresh()
        b.emit(f"^bb0({item}: {element}, {so_far}: {element}):")
        b.offer(item, element)
        counter = b.define(f"linalg.index {choose.below(len(source.shape))} : index")
        test = b.define(f"index.cmp {choose.pick(PREDICATES)}({counter}, {b.index()})")
        result = b.define(f"arith.select {test}, {b.mix(so_far, element)}, {item} : {element}")
        b.emit(f"linalg.yield {result} : {element}")
    b.define(f"affine.load {total.name}[] : {total.type}", element)
    b.update()


def _corner(b: ProgramText, array: Buffer, lanes: int) -> tuple[str, str]:
    """Return where a transfer starts, and its attributes. It may run past the end of a row."""
    is_inside = array.shape[-1] >= lanes and b.choose.chance(40)
    last = array.shape[-1] - (lanes - 1 if is_inside else 0)
    subscripts = [b.subscript(size) for size in (*array.shape[:-1], last)]
    corner = b.indexed(array, subscripts).partition(" :")[0]
    return corner, " {in_bounds = [true]}" if is_inside else ""


def transfers(b: ProgramText) -> None:
    """Add a `vector.transfer_read`, and a reduction of it or a `vector.transfer_write`."""
    choose, lanes, source = b.choose, b.choose.between(2, 4), b.array()
    vector, (corner, inside) = f"vector<{lanes}x{b.element}>", _corner(b, source, lanes)
    read = f"vector.transfer_read {corner}, {b.value(b.element)}{inside}"
    value = b.define(f"{read} : {source.type}, {vector}")
    if choose.chance(50):
        kind = choose.pick(_FLOAT_KINDS if is_float(b.element) else _INTEGER_KINDS)
        start = f", {b.value(b.element)}" if choose.chance(50) else ""
        b.define(
            f"vector.reduction <{kind}>, {value}{start} : {vector} into {b.element}", b.element
        )
        b.update()
    else:
        target = b.array()
        corner, inside = _corner(b, target, lanes)
        b.emit(f"vector.transfer_write {value}, {corner}{inside} : {vector}, {target.type}")


def aligned(b: ProgramText) -> None:
    """Give an array a second name, with `memref.assume_alignment` as MLIR 21 has it."""
    array = b.array()
    name = b.define(f"memref.assume_alignment {array.name}, 1 : {array.type}")
    b.scope.arrays.append(array._replace(name=name))
    b.update()


def _has_whole_bytes(scope: ProgramScope) -> bool:
    """Return whether each array lies in memory as a vector does, and may be written anywhere."""
    return is_sequential(scope) and all(
        a.element in WHOLE_BYTES and not a.layout for a in scope.arrays
    )


SHAPES = (
    Shape(index_guard, 1, ("simplify-if", "merge-if")),
    Shape(linearized, 1, ("simplify-if",)),
    Shape(forall, 1, ("simplify-if",), fits=is_sequential),
    Shape(scoped, 1, nests=True, fits=is_sequential),
    Shape(fill_or_copy, 1, ("lift-arrays",), fits=is_sequential),
    Shape(generic, 1, fits=is_sequential),
    Shape(transfers, 1, ("slp",), fits=_has_whole_bytes),
)
NEWEST_SHAPES = (Shape(aligned, 1, ("merge-if",)),)
