"""The traits that an op's record may have. Passes ask for these, and never for names."""

from __future__ import annotations

from typing import Final

# Traits are plain bits: every walk tests them, and an IntFlag is ten times as slow.
NO_EFFECTS: Final = 1 << 0  # It touches no memory, apart from what its regions do.
MAY_TRAP: Final = 1 << 1  # It is undefined for some operands, so it never runs on speculation.
MAY_DIVERGE: Final = 1 << 2  # It might never finish.
TERMINATOR: Final = 1 << 3
ISOLATED: Final = 1 << 4  # Its regions see no outer values.
AFFINE_SCOPE: Final = 1 << 5  # Any value defined directly in it is a valid symbol.
SYMBOL_TABLE: Final = 1 << 6
FUNCTION_LIKE: Final = 1 << 7
AFFINE_OPERANDS: Final = 1 << 8  # Its maps take only valid dimensions and symbols.
CONSTANT: Final = 1 << 9
COMMUTATIVE: Final = 1 << 10
ELEMENTWISE: Final = 1 << 11  # On vectors, it does to each lane what it does to scalars.
VARIED_SYNTAX: Final = 1 << 12  # It was often respelled, so a form that fails is carried as text.
OPAQUE_OP: Final = 1 << 13  # Its syntax is unknown, so it is carried as text.
PINNED: Final = 1 << 14  # It touches no memory, but it may neither move nor go.
ALIASED_RESULTS: Final = 1 << 15  # All its results are names of one array.
INLINE_MAPS: Final = 1 << 28  # Its syntax writes values into its maps, as in `%A[%i + 1]`.

# These traits are interfaces: each fixes the roles of an op's operands and regions.
CALL: Final = 1 << 16  # It passes its operands to the function that `referenced_symbol` names.
LOAD: Final = 1 << 17  # Its one effect reads `effect.value` from `effect.memref`.
STORE: Final = 1 << 18  # Its one effect writes `effect.value` to `effect.memref`.
ALLOCATION: Final = 1 << 19  # Its result is new, unfilled memory; its first operands are sizes.
ON_STACK: Final = 1 << 20  # That memory ends with the function.
SELECT: Final = 1 << 21  # It gives its last operand but one if its condition holds, else its last.
CONDITIONAL: Final = 1 << 22  # It runs its first region if its condition holds, else its second.
BRANCHING: Final = 1 << 23  # It is a CONDITIONAL whose branches passes may inline and merge.
RUNS_ONCE: Final = 1 << 24  # It runs its one region once, and gives what that yields.
WHILE_LOOP: Final = 1 << 25  # It runs its regions in turn until the first yields false.
# Only if its first operand is true does control go on: to the next op, or from a terminator to the
# first successor or else the next region, whose arguments its next operands become.
TESTS: Final = 1 << 40
TYPED_REFERENCE: Final = 1 << 29  # Its result has the type of the symbol that it names.
