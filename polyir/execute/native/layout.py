"""What Python and a compiled program agree on.

They exchange a list of 64-bit words, then the start of the arena, then the states of its tracked
part. The arena has, in order: the arguments, which are always defined; the tracked results and
variables; the tracked constants, which do not come back; and what the program allocates.
Last, it says how many bytes it read and wrote of each stream argument, and sends the latter.
"""

from __future__ import annotations

from enum import IntEnum

from polyir.execute.interpreter.packed import State

ARENA = 1 << 32  # It is only reserved, and costs memory where it is touched.
MAX_RANK = 16
NO_ROOM = -1  # This is the site of a program that ran out of arena, or of a stream's values.


class Word(IntEnum):
    """The positions of the words that every program has. Those of its own follow them."""

    SITE = 0  # This tells where the program stopped, and is 0 if it finished.
    STEPS = 1
    TRACKED = 2
    CONSTANTS = 3
    END = 4
    FIRST_DETAIL = 5
    FIRST_FREE = 5 + 2 * MAX_RANK


def definitions(words: int, streams: int) -> str:
    """Return the macros that tell these numbers to C, for so many words and stream arguments."""
    numbers = {each.name: int(each) for kind in (Word, State) for each in kind}
    numbers |= {"ARENA": ARENA, "NO_ROOM": NO_ROOM, "WORDS": words, "STREAMS": streams}
    return "".join([f"#define POLYIR_{name} {number}\n" for name, number in numbers.items()])
