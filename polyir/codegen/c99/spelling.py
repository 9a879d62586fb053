"""Completes generated code into a C99 file.

The rules write what C and C++ share, but for a few words, which get their C spelling here. No
text of the user's is mistaken for them: strings are skipped, and no name may be one of them.

    polyir::min<int>(a, b)    polyir_min_int(a, b), a copy of the helper for that type
    ap_int<12>                polyir_i12, the next wider type; polyir_to_i12(x) wraps to 12 bits
    std::exp(x)               exp(x), of <tgmath.h>
    std::isinf(x)             (bool)isinf(x), as C's may give any number for true
"""

from __future__ import annotations

import re
from collections.abc import Callable
from importlib.resources import files

from polyir.codegen.numbers import MAX_C_WIDTH, Number
from polyir.codegen.source_file import BANNER, helpers_for, needed_parts
from polyir.support.errors import PolyirError

_CALL = re.compile(r"polyir::(\w+)(?:<((?:[\w ,]|<\d+>)*)>)?\(")
_TEMPLATE = re.compile(r"^template <([^>]*)> |^inline ", re.MULTILINE)
_ODD_INTEGER = re.compile(r"\bap_(u?)int<(\d+)>(\(?)")
_STRING = re.compile(r'("(?:[^"\\\n]|\\.)*")')
_NAN = re.compile(r"polyir::bit_cast<(half|float|double), uint\d+_t>\((0x[\da-f]+)u\)")
# Each has the suffix of its built-in functions, its width, and the bits of its fraction.
_FLOATS = {"half": ("f16", 16, 10), "float": ("f", 32, 23), "double": ("", 64, 52)}
_FLOAT_TEST = r"\bstd::(isnan|isinf|isfinite|isnormal|signbit)\("
_WORDS = {
    _FLOAT_TEST: r"(bool)\1(",
    r"\bstd::|\.to_int64\(\)": "",
    r"\bnullptr\b": "NULL",
    r"\bPOLYIR_CLEARED\b|= \{\}": "= {0}",
}
_INCLUDES = {
    "assert.h": r"\bassert\(",
    "stdbool.h": r"\b(bool|true|false)\b|" + _FLOAT_TEST,
    "stdint.h": "",
    "stdio.h": r"\b(f?printf|f?puts)\(",
    "stdlib.h": r"\b(nullptr|free|abort)\b",
    "string.h": r"\bmemcpy\(",
    "tgmath.h": r"std::(?!f?p[ru])|\b(INFINITY|NAN)\b",
}


def c_file(code: str) -> str:
    """Return a file that compiles by itself."""
    code = _outside_strings(code, lambda piece: _NAN.sub(_nan, piece))
    code = "\n".join([*_helpers(_STRING.sub("", code)), code])
    bare = _STRING.sub("", code)
    support = needed_parts(files("polyir.codegen.c99") / "support.h", bare)
    odd = sorted({(int(found[2]), bool(found[1])) for found in _ODD_INTEGER.finditer(bare)})
    bare += "".join(support)
    headers = [name for name, pattern in _INCLUDES.items() if re.search(pattern, bare)]
    includes = "".join([f"#include <{name}>\n" for name in headers])
    if "tgmath.h" in headers:
        includes += "#undef I\n#undef complex\n"
    types = [_odd_type(Number(*each)) for each in odd]
    return "\n".join([BANNER + includes, *types, *support, _outside_strings(code, _respelled)])


def _outside_strings(code: str, change: Callable[[str], str]) -> str:
    pieces = _STRING.split(code)
    pieces[::2] = map(change, pieces[::2])
    return "".join(pieces)


def _nan(found: re.Match[str]) -> str:
    """Return a constant expression for a NaN, as C wants one in the initialiser of a table."""
    suffix, width, fraction = _FLOATS[found[1]]
    bits = int(found[2], 16)
    if bits == (1 << width - 1) - (1 << fraction - 1):
        return f"({found[1]})NAN"
    sign, kind = "-" * (bits >> width - 1), "nan" if bits >> fraction - 1 & 1 else "nans"
    return f'({sign}__builtin_{kind}{suffix}("{bits % (1 << fraction - 1):#x}"))'


def _respelled(code: str) -> str:
    code = _ODD_INTEGER.sub(_odd_integer, _CALL.sub(lambda call: _helper_name(call) + "(", code))
    for pattern, plain in _WORDS.items():
        code = re.sub(pattern, plain, code)
    return code


def _helper_name(call: re.Match[str]) -> str:
    types = re.sub(r"ap_|_t\b|[<> ]", "", call[2] or "").split(",")
    return "_".join(["polyir", call[1], *filter(None, types)])


def _helpers(code: str) -> list[str]:
    """Return a function for each helper that `code` calls, and each list of types."""
    made: dict[str, str] = {}
    for call in _CALL.finditer(code):
        name = _helper_name(call)
        if name not in made:
            (template,) = helpers_for(call[0])
            made[name] = _instance(template, call)
    return [*made.values()]


def _instance(template: str, call: re.Match[str]) -> str:
    header = _TEMPLATE.search(template)
    assert header is not None
    comment, body = template[: header.start()], template[header.end() :]
    body = body.replace(f" {call[1]}(", f" {_helper_name(call)}(", 1)
    parameters = re.findall(r"class (\w+)", header[1] or "")
    for parameter, type_ in zip(parameters, call[2].split(", ") if call[2] else (), strict=True):
        if not type_.startswith("ap_"):
            body = re.sub(rf"\b{parameter}\(", f"({type_})(", body)
        body = re.sub(rf"\b{parameter}\b", type_, body)
    return f"{comment}static inline {body}"


def _odd_integer(found: re.Match[str]) -> str:
    return f"polyir_{'to_' if found[3] else ''}{found[1] or 'i'}{found[2]}{found[3]}"


def _odd_type(number: Number) -> str:
    """Return the type that holds an integer of a width that C lacks, and the conversion to it."""
    if number.width > MAX_C_WIDTH:
        raise PolyirError(f"this needs integers of {number.width} bits, which C does not have")
    name, room = f"{'u' if number.unsigned else 'i'}{number.width}", number.container().width
    if room > 64:
        sign, spare = "unsigned " if number.unsigned else "", room - number.width
        return (
            f"__extension__ typedef {sign}__int128 polyir_{name};\n"
            f"#define polyir_to_{name}(x) \\\n"
            f"  (__extension__(polyir_{name})((unsigned __int128)(x) << {spare}) >> {spare})\n"
        )
    long, spare = Number(64, number.unsigned), 64 - number.width
    return (
        f"typedef {number.container()} polyir_{name};\n#define polyir_to_{name}(x) "
        f"((polyir_{name})(({long})((uint64_t)(x) << {spare}) >> {spare}))\n"
    )
