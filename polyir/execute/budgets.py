"""How many steps a run may take."""

from typing import Final

RUN_STEPS: Final = 1_000_000_000
CHECK_STEPS: Final = 50_000_000
SPEED_UP: Final = 400  # A compiled program takes about so many steps for one of the interpreter's.


def stretch_of(max_steps: int, default: int) -> int:
    """Return how many steps a compiled run may take for each of `max_steps`.

    A default stands for a time, and any other limit is exact.
    """
    return SPEED_UP if max_steps == default else 1
