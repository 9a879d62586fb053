"""The operator that each op needs, and the ops of single dialects that stand for loops."""

from __future__ import annotations

from typing import Final

from polyir.dialects.arith.ops import ASSOCIATIVE_ON_INTEGERS
from polyir.dialects.linalg import LinalgNest
from polyir.dialects.vector.reduction import lane_reduction
from polyir.ir.core import Op, Value
from polyir.ir.traits import WHILE_LOOP
from polyir.polyhedral.adapter import is_copy, is_generator, linalg_nest, update_kind

WIRING: Final = ""
# Each operator of the data file is followed by the last words of the ops, and of libm's functions,
# that need it. Any other op has its own last word as its operator.
_USERS: Final = {
    WIRING: """extsi extui trunci index_cast index_castui bitcast negf absf fabs copysign cast
        constant undef poison get_bit set_bit get_slice set_slice bit_reverse fixed_to_fixed
        int_to_fixed fixed_to_int struct_construct struct_get int_to_struct create_op_handle
        create_loop_handle assign broadcast splat from_elements extract insert shuffle rank bundle
        print print_memref addressof getelementptr create re im""",
    "logic": "andi ori xori logical_and logical_or and or isfinite isinf isnan isnormal",
    "shift": "shli shrsi shrui shl_fixed shr_fixed ctlz cttz ctpop",
    "cmpi": "cmp_fixed",
    "addi": "subi addui_extended add_fixed sub_fixed",
    "maxi": """maxsi minsi maxui minui maxs mins maxu minu smax smin umax umin absi min_fixed
        max_fixed""",
    "muli": "mulsi_extended mului_extended mul_fixed mul",
    "divi": "divsi divui remsi remui ceildivsi ceildivui floordivsi div_fixed",
    "addf": "subf",
    "remf": "fmod remainder",
    "maxf": "maximumf minimumf maxnumf minnumf maximum minimum maxnum minnum fmax fmin",
    "resize_float": "extf truncf",
    "to_float": "sitofp uitofp fixed_to_float",
    "from_float": "fptosi fptoui float_to_fixed",
    "round": "ceil floor roundeven trunc rint nearbyint",
    "exp": "exp2 expm1",
    "log": "log2 log10 log1p",
    "pow": "powf fpowi powi",
    "sin": "cos",
}
_OPERATORS: Final = {word: name for name, words in _USERS.items() for word in words.split()}
_ASSOCIATIVE: Final = (*ASSOCIATIVE_ON_INTEGERS, "add_fixed")
_ASSOCIATIVE_IF_UNSAFE: Final = ("addf", "mulf", "maximumf", "minimumf", "maxnumf", "minnumf")


def last_word(op: Op) -> str:
    """Return "addi" for `arith.addi`, and for an op of another dialect that computes the same."""
    return op.definition.computes.rpartition(".")[2]


def operator_of(word: str) -> str:
    """Return the data file's name for what computes an op with this last word."""
    return _OPERATORS.get(word, word)


def may_regroup(word: str, unsafe_math: bool) -> bool:
    """Return whether Vitis turns a chain of these ops into a tree."""
    return word in _ASSOCIATIVE or (unsafe_math and word in _ASSOCIATIVE_IF_UNSAFE)


def folding_word(op: Op) -> str:
    """Return the word for how `op` folds a vector's lanes or updates an element, or nothing."""
    return lane_reduction(op)[0] if op.definition.name == "vector.reduction" else update_kind(op)


def passed_on(op: Op) -> Value | None:
    """Return the operand that an op only wraps in a port, or takes out of one."""
    return op.operands[-1] if op.definition.name in ("hls.axi.port", "hls.axi.pack") else None


def array_nest(op: Op) -> LinalgNest | None:
    """Return the loops of a linalg op that computes on each element, and does not just copy it."""
    return None if is_copy(op) else linalg_nest(op)


def is_repetition(op: Op) -> bool:
    """Return whether `op` is a loop, or an op on whole arrays that stands for loops."""
    if op.definition.loop is not None:
        return not is_generator(op)
    return op.has(WHILE_LOOP) or is_copy(op) or linalg_nest(op) is not None
