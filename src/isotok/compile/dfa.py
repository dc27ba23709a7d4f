"""Compile a pattern to a DFA that finds the match a backtracking engine would find.

A state lists the threads still alive, best first. Once one matches, those after it are dropped,
which is what gives alternatives and greedy loops their order. The threads advance only when the
next character is known, so a pattern may look one character ahead or behind.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from isotok.compile.charmap import CharMap
from isotok.compile.tables import Array, LeftToPython, Table, u32
from isotok.spec.patterns import tree
from isotok.unicode.charset import CODE_SPACE, CharSet

MOST_INSTRUCTIONS = 20_000
MOST_STEPS = 2_000_000  # of building; real patterns take a few thousand
DEAD = 0

# Where the first byte of a character's UTF-8 changes.
_NEW_LEADS = [*range(0x80), *range(0x80, 0x800, 64), 0x800, *range(0x1000, 0x10001, 0x1000)]
_NEW_LEADS += range(0x40000, CODE_SPACE, 0x40000)
_LEADS = CharMap(np.array(_NEW_LEADS), np.array([chr(char).encode()[0] for char in _NEW_LEADS]))


@dataclass(frozen=True)
class Dfa:
    """The last column of `next` and `matched` stands for the edge of the text."""

    class_of: CharMap
    next: Array  # by state and class
    matched: Array  # by state and class: a match ended before this character
    starts: Array  # by the class of the previous character

    @staticmethod
    @lru_cache(maxsize=32)
    def of(pattern: tree.Node) -> Dfa:
        return _Builder(_Program(pattern)).dfa()

    @property
    def looks_behind(self) -> bool:
        return bool((self.starts != self.starts[-1]).any())

    def table(self) -> Table:
        width = self.next.shape[1]
        return {
            "classes": self.class_of.table(np.uint16),
            "next": u32(self.next * width << 1 | self.matched),
            "starts": u32(self.starts * width),
            "first_bytes": self._first_bytes(),
            "looks_behind": self.looks_behind,
        }

    def _first_bytes(self) -> Array:
        """For each byte: can a match start at a character that starts with it?"""
        tried = ((self.next[self.starts] != DEAD) | self.matched[self.starts]).any(axis=0)
        leads = CharMap.combined(
            np.where, self.class_of.then(tried), _LEADS, CharMap.of_dict({}, -1)
        )
        return np.isin(np.arange(256), leads.values)


class _Take(NamedTuple):
    chars: int
    then: int


class _Peek(NamedTuple):
    chars: int
    ahead: bool
    negated: bool
    then: int


class _Fork(NamedTuple):
    options: list[int]


_Instruction: TypeAlias = _Take | _Peek | _Fork | None  # None is a match


class _Program:
    """The pattern as instructions, built from the end: each is given what follows it."""

    def __init__(self, pattern: tree.Node) -> None:
        self.code: list[_Instruction] = [None]
        self.sets: dict[CharSet, int] = {}
        self.start = self._compile(pattern, 0)

    def _emit(self, instruction: _Instruction) -> int:
        if len(self.code) == MOST_INSTRUCTIONS:
            raise LeftToPython("it is too large for a DFA")
        self.code.append(instruction)
        return len(self.code) - 1

    def _set(self, chars: CharSet) -> int:
        return self.sets.setdefault(chars, len(self.sets))

    def _compile(self, node: tree.Node, then: int) -> int:
        match node:
            case tree.Chars(chars):
                return self._emit(_Take(self._set(chars), then))
            case tree.Concat(items):
                for item in reversed(items):
                    then = self._compile(item, then)
                return then
            case tree.Alternation(options):
                return self._emit(_Fork([self._compile(option, then) for option in options]))
            case tree.Group(item):
                return self._compile(item, then)
            case tree.Repeat():  # the parser refuses a loop whose body can be empty
                return self._repeat(node, then, then)
            case tree.Look(item, ahead, negated) if (one := single_character(item)) is not None:
                return self._emit(_Peek(self._set(one), ahead, negated, then))
            case tree.Atomic(tree.Repeat(item, greedy=True) as loop) if (
                one := single_character(item)
            ) is not None:
                # A possessive loop may stop early only where it cannot go on.
                return self._repeat(loop, then, self._emit(_Peek(self._set(one), True, True, then)))
        raise LeftToPython(f"it has {_NEEDS_BACKTRACKING[type(node)]}")

    def _repeat(self, node: tree.Repeat, then: int, stop_early: int) -> int:
        def choice(again: int) -> list[int]:
            return [again, stop_early] if node.greedy else [stop_early, again]

        if node.most is None:
            loop = _Fork([])
            then = self._emit(loop)
            loop.options.extend(choice(self._compile(node.item, then)))
        else:
            for _ in range(node.most - node.least):
                then = self._emit(_Fork(choice(self._compile(node.item, then))))
        for _ in range(node.least):
            then = self._compile(node.item, then)
        return then


_NEEDS_BACKTRACKING = {
    tree.Backreference: "a backreference",
    tree.Look: "a look-around of more than one character",
    tree.Atomic: "an atomic group",
    tree.SearchStart: r"the anchor \G",
}


def single_character(node: tree.Node) -> CharSet | None:
    """The set, if `node` always matches exactly one character."""
    match node:
        case tree.Chars(chars):
            return chars
        case tree.Concat((item,)) | tree.Group(item):
            return single_character(item)
        case tree.Alternation(options):
            sets = [chars for chars in map(single_character, options) if chars is not None]
            if len(sets) == len(options):
                return CharSet.of_ranges(bounds for chars in sets for bounds in chars.ranges())
    return None


def _classes(sets: Sequence[CharSet]) -> tuple[CharMap, list[int]]:
    """The class of each code point, and for each class a bit for every set that holds it."""
    flips = {0: 0}
    for number, chars in enumerate(sets):
        for edge in chars.edges:
            flips[edge] = flips.get(edge, 0) ^ 1 << number
    flips.pop(CODE_SPACE, None)
    edges, numbers, classes, inside = sorted(flips), dict[int, int](), [], 0
    for edge in edges:
        inside ^= flips[edge]
        classes.append(numbers.setdefault(inside, len(numbers)))
    if len(numbers) >= 2**16:
        raise LeftToPython("it is too large for a DFA")
    return CharMap(np.array(edges), np.array(classes)), list(numbers)


# The threads, and the sets that hold the previous character, as far as anything looks behind.
_State: TypeAlias = tuple[tuple[int, ...], int]


class _Builder:
    def __init__(self, program: _Program) -> None:
        self._program, self._steps = program, 0
        self._class_of, classes = _classes(list(program.sets))
        self._classes = [*classes, 0]  # the edge is in no set
        peeks = [step for step in program.code if isinstance(step, _Peek)]
        self._behind = sum({1 << peek.chars for peek in peeks if not peek.ahead})
        self._ahead = sum({1 << peek.chars for peek in peeks if peek.ahead})
        self._states: list[_State] = [((), 0)]
        self._numbers = {self._states[DEAD]: DEAD}

    def dfa(self) -> Dfa:
        starts = [self._number((self._program.start,), sets) for sets in self._classes]
        rows = [self._row(state) for state in self._states]  # the list grows on the way
        targets, matched = np.array(rows).transpose(2, 0, 1)
        return Dfa(self._class_of, targets, matched.astype(bool), np.array(starts))

    def _number(self, threads: tuple[int, ...], previous: int) -> int:
        state = (threads, previous & self._behind if threads else 0)
        if state not in self._numbers:
            self._numbers[state] = len(self._states)
            self._states.append(state)
        return self._numbers[state]

    def _row(self, state: _State) -> list[tuple[int, bool]]:
        outlooks = {sets & self._ahead for sets in self._classes}
        waiting = {ahead: self._advance(*state, ahead) for ahead in outlooks}
        row = []
        for sets in self._classes:
            takes, matched = waiting[sets & self._ahead]
            threads = dict.fromkeys(then for chars, then in takes if sets >> chars & 1)
            row.append((self._number(tuple(threads), sets), matched))
            self._steps += len(takes) + 10
        if self._steps > MOST_STEPS:
            raise LeftToPython("it is too large for a DFA")
        return row

    def _advance(
        self, threads: tuple[int, ...], behind: int, ahead: int
    ) -> tuple[list[_Take], bool]:
        """Run each thread until it needs a character. Stop at the first that matches."""
        takes, seen, stack = list[_Take](), set(), list(reversed(threads))
        while stack:
            if (place := stack.pop()) in seen:
                continue
            seen.add(place)
            self._steps += 1
            match step := self._program.code[place]:
                case None:
                    return takes, True
                case _Take():
                    takes.append(step)
                case _Fork(options):
                    stack += reversed(options)
                case _Peek(chars, is_ahead, negated, then):
                    if (ahead if is_ahead else behind) >> chars & 1 != negated:
                        stack.append(then)
        return takes, False
