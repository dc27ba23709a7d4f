r"""Character classes: `[...]`, `\p{...}` and escapes such as `\d`."""

import re
from functools import reduce
from operator import and_

from isotok.spec.patterns.scanner import Scanner
from isotok.unicode.charset import CharSet
from isotok.unicode.regex_classes import class_spelled, property_named

_SHORTHAND = re.compile(r"\\([wdshWDSH])")
_PROPERTY = re.compile(r"\\([pP])\{(\^?)([^}]*)(\}?)")
_POSIX = re.compile(r"\[:(\^?)([a-z]*):\]")
_NAME_FILLERS = str.maketrans("", "", " -_")


def shorthand(letter: str, in_brackets: bool = False) -> CharSet:
    r"""`\w` takes ²³¹¼½¾ only outside brackets, where Oniguruma consults a Latin-1 table."""
    members = class_spelled(r"[\w]" if in_brackets and letter in "wW" else "\\" + letter.lower())
    assert members is not None
    return ~members if letter.isupper() else members


def class_escape(scanner: Scanner, in_brackets: bool) -> CharSet | None:
    """None if the scanner is at something else."""
    if found := scanner.match(_SHORTHAND):
        return shorthand(found[1], in_brackets)
    if not (found := scanner.match(_PROPERTY)):
        return None
    letter, caret, name, closed = found.groups()
    name = name.translate(_NAME_FILLERS).lower() if name.isascii() else ""
    members = shorthand("w", in_brackets) if name == "word" else property_named(name)
    if members is None or not closed:
        raise scanner.unsupported("property", found.start())
    return ~members if (letter == "P") != bool(caret) else members


def bracket(scanner: Scanner, depth: int) -> tuple[CharSet, bool]:
    """What `[...]` lists, and whether it is negated: case folding comes between the two."""
    start = scanner.position
    scanner.check_depth(depth)
    scanner.take("[")
    negated = scanner.take("^")
    first = scanner.position
    operands: list[list[tuple[int, int]]] = [[]]
    while scanner.position == first or not scanner.take("]"):
        if not scanner.peek():
            raise scanner.error("unclosed `[`", start)
        if scanner.take("&&"):
            operands.append([])
        else:
            members = _item(scanner, depth)
            scanner.grow(len(members.edges) // 2)
            operands[-1] += members.ranges()
    return reduce(and_, map(CharSet.of_ranges, operands)), negated


def _item(scanner: Scanner, depth: int) -> CharSet:
    start = scanner.position
    low = _member(scanner, depth)
    if scanner.peek(2) in ("-]", "-") or not scanner.take("-"):
        return CharSet.of(low) if isinstance(low, str) else low
    high = None if scanner.peek(2) == "&&" else _member(scanner, depth)
    if not (isinstance(low, str) and isinstance(high, str) and low <= high):
        raise scanner.unsupported("range", start)
    return CharSet((ord(low), ord(high) + 1))


def _member(scanner: Scanner, depth: int) -> CharSet | str:
    if scanner.peek(2) == "[:":
        return _posix_bracket(scanner)
    if scanner.peek() == "[":
        members, negated = bracket(scanner, depth + 1)
        return ~members if negated else members
    if scanner.take(r"\b"):
        return "\b"
    escaped = class_escape(scanner, in_brackets=True)
    return scanner.character() if escaped is None else escaped


def _posix_bracket(scanner: Scanner) -> CharSet:
    start = scanner.position
    found = scanner.match(_POSIX)
    if not found or (members := class_spelled(f"[[:{found[2]}:]]")) is None:
        scanner.take("[:")
        raise scanner.unsupported("POSIX bracket", start)
    return ~members if found[1] else members
