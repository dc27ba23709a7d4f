"""When isotok is worth starting for a tokenizer that a patch has adopted.

The library does the work until that has taken about as long as the start would. So a tokenizer
that is hardly used pays nothing, and none pays much more than twice what it had to.
"""

from enum import IntEnum

# Rough costs in microseconds. Only their proportions matter.
_CALL = 5
_LOOK_UP_ENTRY = 1
_COMPILE_ENTRY, _COMPILER_IMPORTS = 7, 300_000


class Effort(IntEnum):
    NONE = 0
    LOOK_UP = 1  # hash the vocabulary, and take the tables if they are in memory or on disk
    COMPILE = 2


class Demand:
    """`speed` is that of the library, in characters a microsecond."""

    def __init__(self, speed: float) -> None:
        self._speed, self._spent = speed, 0.0

    def effort(self, characters: int, vocabulary_size: int) -> Effort:
        """Count a call that is about to be made, and say what is worth doing for it."""
        self._spent += _CALL + characters / self._speed
        if self._spent >= _COMPILER_IMPORTS + _COMPILE_ENTRY * vocabulary_size:
            return Effort.COMPILE
        return Effort.LOOK_UP if self._spent >= _LOOK_UP_ENTRY * vocabulary_size else Effort.NONE
