"""Makes objects, moves addresses within them, and loads, stores and copies through those."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

from polyir.dialects.directives.c_types import CKind, CType
from polyir.dialects.directives.loops import name_attribute
from polyir.dialects.scf import build as scf
from polyir.dialects.streams import build as streams
from polyir.frontend.bit_fields import reinterpreted
from polyir.frontend.c.building import bits
from polyir.frontend.c.building.arithmetic import CBuilder, binary, known, scalar_type
from polyir.frontend.c.building.flow import Flow
from polyir.frontend.c.building.places import (
    Address,
    BitSlice,
    Cells,
    Joined,
    Place,
    Record,
    Register,
    Storage,
    refuse_choice,
)
from polyir.frontend.errors import TranslationError
from polyir.frontend.functions import sign_marks, values_of
from polyir.frontend.streams import StreamType
from polyir.frontend.types import ArrayType, ScalarType, UInt, index
from polyir.frontend.values import TypedMemref, TypedValue
from polyir.ir.core import Value
from polyir.ir.types import DYNAMIC, INDEX

Operand = TypedValue | Address  # An expression gives a number, a pointer, or an aggregate.
MakeLeaf = Callable[[str, ArrayType], Storage]
TEMPORARIES = ("temporary", "choice", "result", "item")
_MAX_ELEMENTS = 1 << 40


class IndexedStruct(Exception):
    """A parameter that was taken to point to one struct is used as an array of them."""


def laid_out(
    name: str, type_: CType, make: MakeLeaf, shape: tuple[int, ...] = (), is_stream: bool = False
) -> Storage:
    """Return the storage for an object. `make` gives that for each number, or array of them."""
    if type_.kind is CKind.ARRAY:
        size = type_.size if isinstance(type_.size, int) else DYNAMIC
        if not -2 < size < _MAX_ELEMENTS or size == 0:
            raise TranslationError(f"an array has from 1 to 2^40 elements on an axis, not {size}")
        return laid_out(name, type_.element, make, (*shape, size), is_stream)
    if type_.kind is CKind.STREAM:
        return laid_out(name, type_.element, make, shape, True)
    if type_.kind is CKind.STRUCT:
        fields = type_.fields
        return Record({k: laid_out(f"{name}_{k}", t, make, shape, is_stream) for k, t in fields})
    if type_.kind is CKind.UNION:
        widths = {t.format.width if t.kind is CKind.NUMBER else 0 for _, t in type_.fields}
        if len(widths) != 1 or 0 in widths:
            raise TranslationError("polyir holds a union only of numbers of one width")
        type_ = type_.fields[0][1]
    if type_.kind is not CKind.NUMBER:
        raise TranslationError(f"polyir cannot keep a '{type_}' in an array, a struct or a global")
    if is_stream and DYNAMIC in shape:
        raise TranslationError("an array of streams needs a constant size")
    return make(name, (StreamType if is_stream else ArrayType)(scalar_type(type_), shape))


class CMemory:
    """The objects of one function. `made` has the arrays whose blocks have not yet ended."""

    def __init__(self, out: CBuilder, flow: Flow) -> None:
        self._out, self._flow = out, flow
        self.made: list[Cells] = []
        self.has_divided = False  # A subscript was split by `/` and `%`.

    def index(self, number: int) -> TypedValue:
        """Return a constant index."""
        return self._out.convert(number, index)

    def static_sizes(self, type_: CType) -> tuple[TypedValue | None, ...]:
        """Return the sizes of an array, with None for those that are not constant."""
        return tuple([self.index(n) if isinstance(n, int) else None for n in type_.axes()[0]])

    def allocate(self, name: str, type_: CType, sizes: tuple[TypedValue, ...] = ()) -> Address:
        """Return a new local object. `sizes` are those of an array that its type leaves open."""
        if type_.kind is CKind.POINTER:
            return Address(self._flow.declare(name, None))
        given = iter(sizes)
        storage = laid_out(name, type_, partial(self._leaf, values_of(sizes)))
        return Address(storage, tuple([n or next(given) for n in self.static_sizes(type_)]))

    def _leaf(self, sizes: tuple[Value, ...], name: str, type_: ArrayType) -> Storage:
        out = self._out
        if isinstance(type_, StreamType):
            made = streams.new(
                out.builder, type_.ir_type, sign_marks(type_.element), out.fresh(name)
            )
            self.made.append(Cells(TypedMemref(made, type_)))
        elif not type_.shape:
            return self._flow.declare(name, type_.element)
        else:
            self.made.append(Cells(out.allocate(name, type_, self._flow.loop_depth > 0, sizes)))
        return self.made[-1]

    def holding(self, name: str, value: Operand) -> Address:
        """Return a new register that has a number or a pointer."""
        type_ = value.type if isinstance(value, TypedValue) else None
        return Address(self._flow.declare(name, type_, value))

    def first_element(self, array: Address) -> Address:
        """Return the pointer that an array decays to."""
        if array.is_flat:
            return array
        return replace(array, subscripts=(*array.subscripts, self.index(0)))

    def flat(self, address: Address) -> Address:
        """Return the same address, as one that may move over all the axes of its array."""
        if address.is_flat or (len(address.sizes) == len(address.subscripts) == 1):
            return address if address.is_flat else replace(address, is_flat=True)
        out, offset = self._out, self.index(0)
        for axis, size in enumerate(address.sizes):
            offset = binary(out, "*", offset, _given(size)) if axis else offset
            if axis < len(address.subscripts):
                offset = binary(out, "+", offset, address.subscripts[axis])
        return replace(address, subscripts=(offset,), is_flat=True)

    def moved(
        self, pointer: Address, count: TypedValue, stride: Callable[[], TypedValue]
    ) -> Address:
        """Return `pointer + count`. `stride` gives the elements in what the pointer points to."""
        if known(count) == 0:
            return pointer
        if isinstance(pointer.storage, Record) and pointer.storage.stands_for:
            raise IndexedStruct(pointer.storage.stands_for)
        out, pointer = self._out, pointer if pointer.subscripts else self.flat(pointer)
        count = binary(out, "*", count, stride()) if pointer.is_flat else count
        *leading, last = pointer.subscripts
        return replace(pointer, subscripts=(*leading, binary(out, "+", last, count)))

    def _indices(self, address: Address) -> tuple[TypedValue, ...]:
        out = self._out
        if not address.is_flat:
            return (*address.outer, *address.subscripts)
        offset, found = address.subscripts[0], list[TypedValue]()
        if not address.sizes:
            out.require(out.test("eq", offset, 0), "this pointer has left the variable it was for")
            return address.outer
        for size in reversed(address.sizes[1:]):
            found.insert(0, binary(out, "%", offset, _given(size)))
            offset, self.has_divided = binary(out, "/", offset, _given(size)), True
        return (*address.outer, offset, *found)

    def member(self, whole: Address, name: str, type_: CType) -> Address:
        """Return a member of a struct or of a union, whose type is `type_`."""
        if not isinstance(whole.storage, Record):
            return whole
        return Address(
            whole.storage.members[name], self.static_sizes(type_), (), self._indices(whole)
        )

    def _leaf_at(self, address: Address) -> tuple[Register | TypedMemref, list[TypedValue]]:
        leaf, indices = address.storage, list(self._indices(address))
        if isinstance(leaf, Register):
            return leaf, indices
        if isinstance(leaf, Record) or len(indices) != len(leaf.array.type.shape):
            raise TranslationError("this reads or writes an object as one of another type")
        if leaf.has_ended:
            raise TranslationError("this points to an array whose block has ended")
        return leaf.array, indices

    def load(self, place: Place, type_: CType) -> Operand:
        """Return the number or the pointer at a place. An aggregate is its own address."""
        if isinstance(place, Address) and type_.kind not in (CKind.NUMBER, CKind.POINTER):
            return place
        found = self._content(place)
        if isinstance(place, Address) and isinstance(found, TypedValue):
            return reinterpreted(self._out, found, scalar_type(type_))
        return found

    def number_at(self, place: Place) -> TypedValue:
        """Return a number under the type that it is stored in."""
        found = self._content(place)
        assert isinstance(found, TypedValue)
        return found

    def _content(self, place: Place) -> Operand:
        out = self._out
        if isinstance(place, BitSlice):
            return bits.extracted(out, self.number_at(place.whole), place)
        if isinstance(place, Joined):
            return bits.joined(out, self.number_at(place.high), self.number_at(place.low))
        leaf, indices = self._leaf_at(place)
        if isinstance(leaf, Register):
            return self._flow.read(leaf)
        if not isinstance(leaf.type, StreamType):
            return out.load(leaf, indices)
        item, marks = leaf.type.element, sign_marks(leaf.type.element)
        read = streams.read(out.builder, leaf.value, values_of(indices), marks)
        return out.results(read, [item])[0]

    def type_at(self, place: Place) -> ScalarType:
        """Return the type that a number is stored in."""
        if isinstance(place, BitSlice):
            return UInt(place.length)
        if isinstance(place, Joined):
            return UInt(self.type_at(place.high).width + self.type_at(place.low).width)
        leaf = place.storage
        found = leaf.array.type.element if isinstance(leaf, Cells) else getattr(leaf, "type", None)
        if found is None:
            raise TranslationError("this reads or writes an object as one of another type")
        return found

    def store(self, place: Place, value: Operand) -> None:
        """Set the number or the pointer at a place. A number must have the width of its place."""
        out = self._out
        refuse_choice(place)
        if isinstance(value, Address):
            assert isinstance(place, Address)
            self._set(self._leaf_at(place)[0], value)
            return
        value = reinterpreted(out, value, self.type_at(place))
        if isinstance(place, BitSlice):
            is_whole = place.length == self.type_at(place.whole).width and not place.is_reversed
            merged = (
                value if is_whole else bits.inserted(out, self._kept(place.whole), place, value)
            )
            self.store(place.whole, merged)
        elif isinstance(place, Joined):
            low, high = self.type_at(place.low).width, self.type_at(place.high).width
            for part, start, length in ((place.low, 0, low), (place.high, low, high)):
                self.store(
                    part, bits.extracted(out, value, BitSlice(place, self.index(start), length))
                )
        else:
            leaf, indices = self._leaf_at(place)
            if isinstance(leaf, Register):
                self._set(leaf, value)
            elif isinstance(leaf.type, StreamType):
                streams.write(out.builder, leaf.value, values_of(indices), value.value)
            else:
                out.store(value, leaf, indices)
            if isinstance(place.storage, Cells):
                place.storage.is_set = True

    def _kept(self, whole: Place) -> TypedValue:
        """Return a number of which some bits are about to be set."""
        if isinstance(whole, Address):
            self.patch(whole.storage)
        return self.number_at(whole)

    def patch(self, leaf: Storage) -> None:
        """Note that some bits of a number are about to be set, which needs the others defined."""
        if isinstance(leaf, Register):
            self._flow.start_clear(leaf)
        elif isinstance(leaf, Cells) and not leaf.is_set:
            leaf.is_patched = True

    def _set(self, register: Register | TypedMemref, value: Operand) -> None:
        if not isinstance(register, Register) or (register.type is None) != isinstance(
            value, Address
        ):
            raise TranslationError("polyir cannot keep a pointer here")
        if register.is_copy:
            raise TranslationError("this writes to a constant")
        if isinstance(value, TypedValue) and register.name not in TEMPORARIES:
            self._out.name_after(value, register.name)
        self._flow.write(register, value)

    def each(self, name: str, count: TypedValue, body: Callable[[TypedValue], object]) -> None:
        """Build a loop from 0 up to `count`, whose body sets no register."""
        out, counter = self._out, Value(self._out.fresh(name), INDEX)
        if known(count) == 1:
            body(self.index(0))
            return
        with out.block():
            loop = scf.loop(
                out.builder, counter, values_of([self.index(0), count, self.index(1)]), ()
            )
        loop.attributes = name_attribute(name)
        with out.block(loop.entry()):
            body(TypedValue(counter, index))
        out.builder.insert(loop)

    def element(self, array: Address, type_: CType, at: TypedValue) -> Address:
        """Return `array[at]`, for an array of a type whose inner sizes are constant."""
        sizes = [_given(size) for size in self.static_sizes(type_.element)]
        stride = reduce(partial(binary, self._out, "*"), sizes, self.index(1))
        return self.moved(self.first_element(array), at, lambda: stride)

    def each_number(
        self, name: str, type_: CType, places: list[Address], act: Callable[..., object]
    ) -> None:
        """Call `act` with the type and the addresses of each number in objects of one type."""
        if type_.kind is CKind.ARRAY:

            def step(at: TypedValue) -> None:
                inner = [self.element(each, type_, at) for each in places]
                self.each_number(name, type_.element, inner, act)

            self.each(name, _given(self.static_sizes(type_)[0]), step)
        elif type_.kind in (CKind.STRUCT, CKind.UNION):
            for field, own in type_.fields[: 1 if type_.kind is CKind.UNION else None]:
                self.each_number(name, own, [self.member(p, field, own) for p in places], act)
        else:
            act(type_, *places)

    def copy(self, target: Address, source: Address, type_: CType) -> None:
        """Copy an object."""
        self.each_number(
            "copy", type_, [target, source], lambda t, to, of: self.store(to, self.load(of, t))
        )

    def clear(self, target: Address, type_: CType) -> None:
        """Set every number in an object to zero."""

        def zero(own: CType, place: Address) -> None:
            if own.kind is CKind.NUMBER:
                self.store(place, self._out.convert(0, scalar_type(own)))

        self.each_number("clear", type_, [target], zero)


def _given(size: TypedValue | None) -> TypedValue:
    if size is None:
        raise TranslationError("polyir does not know the size of this array")
    return size
