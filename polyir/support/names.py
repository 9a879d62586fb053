"""Names that clash with none in use: for values, loops, aliases, symbols and variables."""

from __future__ import annotations

from collections.abc import Callable, Iterable

_C_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept
    const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype
    default delete do double dynamic_cast else enum explicit export extern false float for friend
    goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq
    private protected public register reinterpret_cast requires restrict return short signed sizeof
    static static_assert static_cast struct switch template this thread_local throw true try typedef
    typeid typename typeof union unsigned using virtual void volatile while xor xor_eq
"""
C_KEYWORDS = _C_KEYWORDS.split()  # Those of C++ are among them.


class NameTable:
    """A scope of names. It also avoids those of the `outer` scopes, so that it hides none."""

    def __init__(self, taken: Iterable[str] = (), outer: NameTable | None = None) -> None:
        self.taken = set(taken)
        self.outer = outer
        self._next_number: dict[str, int] = {}

    def __contains__(self, name: str) -> bool:
        scope: NameTable | None = self
        while scope is not None and name not in scope.taken:
            scope = scope.outer
        return scope is not None

    def fresh(self, wish: str) -> str:
        """Take `wish` if it is free, or else the first free one of `wish_1`, `wish_2`, ..."""
        return self.numbered(wish + "_", 1) if wish in self else self._take(wish)

    def numbered(self, prefix: str, first: int, spell: Callable[[str], str] | None = None) -> str:
        """Take `prefix` followed by the first free number from `first` on, as `spell` writes it."""
        number = self._next_number.get(prefix, first)
        while True:
            name, number = prefix + str(number), number + 1
            name = name if spell is None else spell(name)
            if name not in self:
                self._next_number[prefix] = number
                return self._take(name)

    def padded(self, wish: str, mark: str) -> str:
        """Take `wish`, followed by as many copies of `mark` as make it free."""
        while wish in self:
            wish += mark
        return self._take(wish)

    def _take(self, name: str) -> str:
        self.taken.add(name)
        return name
