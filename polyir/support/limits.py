"""Size limits. They bound recursion, which would crash compiled code, and arithmetic."""

from typing import Final

MAX_NESTING: Final = 200
ROOMY_NESTING: Final = 16  # Python's default recursion limit is enough up to here
MAX_DIGITS: Final = 4000
MAX_BITS: Final = 13288  # A number of MAX_DIGITS digits has this many bits.
MAX_I32: Final = (1 << 31) - 1  # A directive's factor, size or depth is an i32.
MAX_TEXT_SIZE: Final = 256 * 1024 * 1024

TOO_DEEP: Final = f"nesting is beyond the limit of {MAX_NESTING} levels"
TOO_MANY_DIGITS: Final = f"number is beyond the limit of {MAX_DIGITS:,} digits"
TOO_LARGE: Final = f"input is beyond the limit of {MAX_TEXT_SIZE >> 20} MB"


def fits_index(number: int) -> bool:
    """Return whether MLIR's `index`, a signed integer of 64 bits, holds the number."""
    return (number if number >= 0 else ~number).bit_length() < 64
