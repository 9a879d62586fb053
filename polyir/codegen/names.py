"""Identifiers that C++ can spell, and that mean nothing else to it."""

from __future__ import annotations

import re

from polyir.support.names import C_KEYWORDS, NameTable


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile("|".join(words.split()))


_RESERVED = _any_of(
    " ".join(C_KEYWORDS)
    + r"""
    main std hls half polyir polyir_\w+ POLYIR_\w+ ap_\w+ AP_\w+ linux unix i386 errno stdin stdout
    stderr assert assert_perror alloca offsetof math_errhandling issubnormal va_\w+ [a-z_]+\d*_t
    (be|le)\d+toh hto(be|le)\d+ [A-Z_\d]+_(MAX|MIN|WIDTH|C|ENDIAN) BYTE_ORDER NULL NAN SNAN\w* EOF
    INFINITY HUGE_VAL\w* MAXFLOAT BUFSIZ FILE NFDBITS [LP]_(tmpnam|tmpdir|ctermid|cuserid)
    (FP|FD|MATH|SEEK|EXIT|RENAME)_[A-Z_\d]+ M_(E|PI|LN|LOG|SQRT|[12]_)\w* WIF[A-Z]+
    W(NOHANG|UNTRACED|STOPPED|EXITED|CONTINUED|NOWAIT|EXITSTATUS|TERMSIG|STOPSIG)
"""
)
# A function may not take these either; a local variable may hide them.
_LIBRARY = _any_of(r"""
    c?(a?(sin|cos|tan)h?|atan2|sincos|exp(2|10|m1)?|log(2|10|1p|b)?|pow(10)?|sqrt|cbrt|hypot|erfc?
    [lt]?gamma|ceil|floor|trunc|l?l?round(even)?|l?l?rint|nearbyint|fabs|fma|fmax|fmin|fdim|fmod
    remainder|remquo|drem|copysign|nan|next(after|toward|up|down)|frexp|ldexp|modf|scalbl?n?|[il]logb
    significand|finite|isinf|isnan|signbit|[jy][01n]|f(add|sub|mul|div|sqrt)|d(add|sub|mul|div))(f|l|f\d+x?)?
    c(abs|arg|real|imag|proj)[fl]? conj[fl]? signgam fpclassify is(finite|normal|zero|unordered)
    is(less|greater)\w* l?l?abs l?l?div s?rand(om)? [a-z]rand48 (m|c|re|v)alloc free abort exit
    atexit system getenv setenv putenv qsort bsearch ato(f|i|l|ll) strto[a-z]+ p?select r?index
    mem(cpy|move|set|cmp|chr) str(n?cpy|n?cat|n?cmp|len|r?chr|str|n?dup) b(copy|zero|cmp) ffsl?l?
    v?(f|s|sn|d|as)?(printf|scanf) f?(put|get)(c|s|w|char|line) f(open|close|read|write|flush|seek)
    f(tell|eof|error|ork|ileno) remove rename rewind perror tmpfile u(int|long|short|_[a-z]+) fd_\w+
    is(alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|punct|space|upper|xdigit)
    to(lower|upper|ascii) timeval timespec time clock exec[lv][pe]?
    f32sqrtf\w+ is(canonical|signaling) ptsname quick_exit arc4random clearenv fcloseall tmpfile64
    (get|put)char_unlocked (get|grant|unlock|posix_open)pt
""")


def is_library_symbol(name: str) -> bool:
    """Return whether a definition of this name would replace one that C's runtime relies on."""
    return name in ("main", "errno", "stdin", "stdout", "stderr") or bool(_LIBRARY.fullmatch(name))


class Names:
    """A scope of C++ identifiers, none of which hides one of the scopes around it."""

    def __init__(self, outer: Names | None = None, is_c: bool = False) -> None:
        # C has no `std::`, so no variable may hide the library there.
        self._is_c: bool = outer._is_c if outer else is_c
        self._table: NameTable = NameTable(outer=outer._table if outer else None)

    def spelled(self, wish: str) -> str:
        """Return the legal, unreserved identifier that is nearest to `wish`."""
        name = re.sub(r"[^A-Za-z0-9]+", "_", wish.lstrip("%"))
        name = name if name[:1].isalpha() else "v" + name
        spares_library = self._is_c or self._table.outer is None
        if _RESERVED.fullmatch(name) or (spares_library and _LIBRARY.fullmatch(name)):
            return "v_" + name if _RESERVED.fullmatch(name + "_") else name + "_"
        return name

    def claim(self, name: str, is_library: bool = False) -> bool:
        """Take exactly this name, if that is legal. `is_library` allows one of the library's."""
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or name in self._table:
            return False
        if _RESERVED.fullmatch(name) or (_LIBRARY.fullmatch(name) and not is_library):
            return False
        self._table.taken.add(name)
        return True

    def fresh(self, wish: str, seen_from: Names | None = None) -> str:
        """Take an identifier like `wish` that is free here and in the inner scope `seen_from`."""
        name, visible = self.spelled(wish), (seen_from or self)._table
        if name in visible:
            name = visible.numbered(name + "_", 1, self.spelled)
        self._table.taken.add(name)
        return name
