"""What a DFA says about a cut between two of its character classes.

A cut is *separable* if every attempt that has just read the left character ends there exactly as
it would at the end of the text. Then the left side has the same matches alone, none spans the cut,
and the search starts afresh on the right. This holds only for a pattern that neither looks behind
nor matches the empty string.
"""

from functools import cached_property

import numpy as np

from isotok.compile.dfa import DEAD, Dfa
from isotok.compile.tables import Array, any_by_group


class Matches:
    """All arrays go by class. The edge of the text is not among them."""

    def __init__(self, dfa: Dfa) -> None:
        self._dfa, self._start = dfa, dfa.starts[-1]
        self._next, self._matched = dfa.next[:, :-1], dfa.matched[:, :-1]
        self._matched_at_end = dfa.matched[:, -1]
        self.class_of, self.count = dfa.class_of, self._next.shape[1]
        # The states that an attempt can be in, after a character of each class.
        self._after = np.zeros((self.count, len(self._next)), bool)
        self._after[np.arange(self.count), self._next] = True

    @property
    def can_be_cut(self) -> bool:
        return not self._dfa.looks_behind and not self._dfa.matched[self._start].any()

    @cached_property
    def separable(self) -> Array:
        """By the left class and the right one."""
        return self._in_every_state(self._ends_alike & (self._next == DEAD))

    def separable_before(self, middle: int) -> Array:
        """By the left class and the one that follows `middle`, which is on the right."""
        then = self._next[:, middle]
        leads_nowhere = (self._next[then] == DEAD) & ~self._matched[then]
        return self._in_every_state(self._ends_alike[:, [middle]] & leads_nowhere)

    @cached_property
    def surely_matched(self) -> Array:
        """An attempt that starts with this class cannot fail."""
        sure = np.zeros(len(self._next), bool)
        while True:
            now = self._matched_at_end & (self._matched | sure[self._next]).all(axis=1)
            if (now == sure).all():
                return np.asarray(sure[self._next[self._start]])
            sure = now

    @property
    def may_start(self) -> Array:
        return np.asarray(self._next[self._start] != DEAD)

    @property
    def may_end(self) -> Array:
        return np.asarray((self._after & self._matched_at_end).any(axis=1))

    @property
    def never_read(self) -> Array:
        """No attempt gets past this class."""
        return np.asarray((self._next == DEAD).all(axis=0))

    def absorbs(self, classes: Array) -> bool:
        """Does an attempt start at each of these, and once past one, match all that follow?"""
        past = np.asarray(self._after[classes].any(axis=0))
        past[DEAD] = False
        goes_on = self._next[past][:, classes] != DEAD
        return bool(
            self.may_start[classes].all() and goes_on.all() and self._matched_at_end[past].all()
        )

    def may_follow(self, first_classes: Array) -> Array:
        """The classes that can come later in a match that starts with one of `first_classes`."""
        states = {DEAD, *self._next[self._start, first_classes].tolist()}
        while more := set(self._next[list(states)].flat) - states:
            states |= more
        return np.asarray((self._next[list(states)] != DEAD).any(axis=0))

    @property
    def _ends_alike(self) -> Array:
        return np.asarray(self._matched == self._matched_at_end[:, None])

    def _in_every_state(self, holds: Array) -> Array:
        return ~any_by_group(self._after, ~holds)
