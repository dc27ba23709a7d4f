"""Parse Oniguruma's dialect into the tree.

Invariant: the tree, run by a plain backtracking matcher, finds what Oniguruma finds. A construct
for which that cannot be promised is refused; docs/patterns.md lists them. In particular no loop
in the tree has a body that can match the empty text. The tests compare random patterns with the
reference.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from isotok.spec.patterns.anchors import ANCHORS, ANY, LINE_BREAK, NOT_NEWLINE, anchor
from isotok.spec.patterns.classes import bracket, class_escape, shorthand
from isotok.spec.patterns.folding import caseless_class, caseless_unit, folded_units, folds_across
from isotok.spec.patterns.quirks import is_assertion, is_optional, loses_matches
from isotok.spec.patterns.scanner import PatternError, Scanner
from isotok.spec.patterns.tree import (
    Alternation,
    Atomic,
    Backreference,
    Chars,
    Concat,
    Group,
    Look,
    Node,
    Repeat,
    SearchStart,
    can_be_empty,
)
from isotok.unicode.charset import CharSet

__all__ = ["PatternError", "parse"]

MAX_COUNT = 100_000
MAX_CAPTURES = 99  # so that an escape of three digits is always octal

_COMMENT = r"\(\?#(?:[^\\)]|\\.)*\)"
_IGNORED = re.compile(rf"(?:{_COMMENT})+", re.DOTALL)
_IGNORED_IF_EXTENDED = re.compile(rf"(?:{_COMMENT}|[ \t\n\r\f]|#[^\n]*)+", re.DOTALL)
_QUANTIFIER = re.compile(r"([?*+])([?+]?)|\{(?=,?[0-9])([0-9]*+)(,?)([0-9]*+)\}")
_BOUNDS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_OPTIONS = re.compile(r"\(\?(?=[-imx])([imx]*)(?:-([imx]*))?([:)])")
_LOOK = re.compile(r"\(\?(<?)([=!])")
_NAME = r"(?:<([A-Za-z_]\w*)>|'([A-Za-z_]\w*)')"
_CAPTURE = re.compile(rf"\((?:\?{_NAME}|(?![?*]))", re.ASCII)
_BACKREFERENCE = re.compile(rf"\\(?:k{_NAME}|(?![1-3][0-7][0-7])([1-9][0-9]{{0,5}}))", re.ASCII)
_UNSUPPORTED_ESCAPE = re.compile(r"\\[GKXyYgk]")
_UNSUPPORTED_GROUP = re.compile(r"\(..?", re.DOTALL)
_FIXED_ATOMS: dict[str, Node] = {r"\N": NOT_NEWLINE, r"\O": ANY, r"\R": LINE_BREAK}


@dataclass(frozen=True)
class _Context:
    """What the enclosing groups decide."""

    options: frozenset[str] = frozenset()
    depth: int = 0
    in_look: bool = False
    behind: bool = False


def parse(source: str) -> Node:
    return _Parser(source).pattern()


def _joined(kind: type[Concat | Alternation], nodes: list[Node]) -> Node:
    return nodes[0] if len(nodes) == 1 else kind(tuple(nodes))


class _Parser(Scanner):
    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.names: list[str | None] = []  # of all captures, in order
        self.referable: set[int] = set()
        self.filled_groups: set[int] = set()
        self.numbered_reference: int | None = None
        self.search_start: int | None = None
        self.caseless_texts: dict[Node, str] = {}

    def pattern(self) -> Node:
        tree = self.alternation(_Context())
        if self.peek():
            raise self.error("unmatched `)`", self.position)
        if self.numbered_reference is not None and any(self.names):
            raise self.error(
                "a numbered backreference beside named groups", self.numbered_reference
            )
        if self.search_start is not None and can_be_empty(tree):
            self.position = self.search_start + 2
            raise self.unsupported("escape (in a pattern that can be empty)", self.search_start)
        if loses_matches(tree):
            raise self.unsupported("opening `.*` after an assertion or in an atomic group in", 0)
        return tree

    def alternation(self, context: _Context) -> Node:
        self.check_depth(context.depth)
        options = [self.sequence(context)]
        while self.take("|"):
            options.append(self.sequence(context))
        return _joined(Alternation, options)

    def sequence(self, context: _Context) -> Node:
        start = self.position
        items: list[Node] = []
        text = ""  # literal characters wait here, since neighbours fold together
        while self.skip_ignored(context) not in ("", "|", ")"):
            position, size = self.position, self.size
            atom = self.atom(context)
            self.grow(len(atom.members.edges) // 2 if isinstance(atom, Chars) else 1)
            if isinstance(atom, str) and not self.at_quantifier(context):
                text += atom
                continue
            items += self.literals(text, start, context)
            text = ""
            if isinstance(atom, str):
                (atom,) = self.literals(atom, position, context)
            items.append(self.quantified(atom, position, size, context))
        node = _joined(Concat, items + self.literals(text, start, context))
        self.check_folds(node, start)
        return node

    def skip_ignored(self, context: _Context) -> str:
        """Returns the next character that counts."""
        self.match(_IGNORED_IF_EXTENDED if "x" in context.options else _IGNORED)
        return self.peek()

    def literals(self, text: str, start: int, context: _Context) -> list[Node]:
        if "i" not in context.options or not text:
            return [Chars(CharSet.of(char)) for char in text]
        units = folded_units(text)
        if context.behind and any(len(unit) > 1 for unit in units):
            raise self.unsupported("folding to several characters in a lookbehind", start)
        node = Concat(tuple(map(caseless_unit, units)))
        self.caseless_texts[node] = "".join(units)
        return [node]

    def check_folds(self, node: Node, start: int) -> None:
        """Oniguruma joins the text on both sides of some groups before it folds, but not of all."""
        if self.caseless_texts and folds_across(self.texts_in(node)):
            raise self.unsupported("case folding across the edge of a group", start)

    def texts_in(self, node: Node) -> Iterator[str]:
        if not isinstance(node, Concat):
            yield " "  # folds with nothing
        elif node in self.caseless_texts:
            yield self.caseless_texts[node]
        else:
            for item in node.items:
                yield from self.texts_in(item)

    def atom(self, context: _Context) -> Node | str:
        start = self.position
        if self.match(_QUANTIFIER):
            raise self.error("nothing to repeat", start)
        if self.peek() == "(":
            return self.group(replace(context, depth=context.depth + 1))
        if self.peek() == "[":
            return self.bracket(context)
        if self.take("."):
            return ANY if "m" in context.options else NOT_NEWLINE
        token = self.peek(2 if self.peek() == "\\" else 1)
        if not context.in_look and self.take(r"\G"):
            self.search_start = start
            return SearchStart()
        if token in ANCHORS or token in _FIXED_ATOMS:
            self.take(token)
            if context.behind and token in (r"\z", r"\Z", r"\R"):
                raise self.unsupported("escape in a lookbehind", start)
            if token in (r"\b", r"\B"):
                self.grow(2 * len(shorthand("w").edges))
            return _FIXED_ATOMS.get(token) or anchor(token)
        if (members := class_escape(self, in_brackets=False)) is not None:
            return Chars(members)
        if found := self.match(_BACKREFERENCE):
            return self.backreference(found, context)
        if self.match(_UNSUPPORTED_ESCAPE):
            raise self.unsupported("escape", start)
        return self.character()

    def bracket(self, context: _Context) -> Node:
        start = self.position
        members, negated = bracket(self, context.depth)
        if "i" not in context.options:
            return Chars(~members if negated else members)
        node = caseless_class(members, negated)
        if isinstance(node, Alternation):
            self.grow(10 * len(node.options))
            if context.behind:
                raise self.unsupported("folding to several characters in a lookbehind", start)
        return node

    def backreference(self, found: re.Match[str], context: _Context) -> Node:
        name = found[1] or found[2]
        if name:
            number = self.names.index(name) + 1 if name in self.names else 0
        else:
            number, self.numbered_reference = int(found[3]), found.start()
        if number not in self.referable:
            raise self.unsupported(
                "backreference (to no finished group outside lookarounds)", found.start()
            )
        if context.behind or "i" in context.options:
            raise self.unsupported("backreference (in a lookbehind or under (?i))", found.start())
        return Backreference(number)

    def group(self, context: _Context) -> Node:
        start = self.position
        if self.take("(?:"):
            return self.body(start, context)
        if found := self.match(_OPTIONS):
            options = context.options.union(found[1]).difference(found[2] or "")
            context = replace(context, options=options)
            # A bare (?i) takes in the rest of the enclosing group, later alternatives included.
            return self.body(start, context) if found[3] == ":" else self.alternation(context)
        if found := self.match(_LOOK):
            return self.look(found, context)
        if self.take("(?>"):
            if context.behind:
                raise self.unsupported("atomic group in a lookbehind", start)
            return Atomic(self.body(start, context))
        if found := self.match(_CAPTURE):
            return self.capture(found[1] or found[2], start, context)
        self.match(_UNSUPPORTED_GROUP)
        raise self.unsupported("group", start)

    def look(self, opening: re.Match[str], context: _Context) -> Node:
        start, behind, negated = opening.start(), opening[1] == "<", opening[2] == "!"
        if context.behind:
            raise self.unsupported("lookaround in a lookbehind", start)
        captures = len(self.names)
        item = self.body(start, replace(context, in_look=True, behind=behind))
        if behind and negated and len(self.names) > captures:
            raise self.unsupported("capture in a negative lookbehind", start)
        if behind and is_optional(item):
            raise self.unsupported("lookbehind for something optional", start)
        return Look(item, ahead=not behind, negated=negated)

    def capture(self, name: str | None, start: int, context: _Context) -> Node:
        if name and name in self.names:
            raise self.unsupported("second group of the same name", start)
        if len(self.names) == MAX_CAPTURES:
            raise self.error(f"more than {MAX_CAPTURES} capturing groups", start)
        self.names.append(name)
        number = len(self.names)
        item = self.body(start, context)
        if not context.in_look:
            self.referable.add(number)
        if not can_be_empty(item, self.filled_groups):
            self.filled_groups.add(number)
        return Group(item, number)

    def body(self, start: int, context: _Context) -> Node:
        item = self.alternation(context)
        if not self.take(")"):
            raise self.error("unclosed `(`", start)
        return item

    def at_quantifier(self, context: _Context) -> bool:
        self.skip_ignored(context)
        return bool(_QUANTIFIER.match(self.source, self.position))

    def quantified(self, item: Node, start: int, size_before: int, context: _Context) -> Node:
        """Quantifiers stack: `a{1,3}+` is `(?:a{1,3})+`, and `a{2}?` is `(?:a{2})?`."""
        for _ in range(2):
            if not self.at_quantifier(context):
                return item
            repeat, possessive = self.quantifier(item)
            if is_assertion(item):
                raise self.unsupported("repeat of an anchor or lookaround", start)
            if repeat.most not in (0, 1) and can_be_empty(item, self.filled_groups):
                raise self.unsupported("repeat of something that can be empty", start)
            if possessive and context.behind:
                raise self.unsupported("possessive repeat in a lookbehind", start)
            self.grow(repeat.least * (1 if isinstance(item, Chars) else self.size - size_before))
            if (repeat.least, repeat.most) != (1, 1):
                item = Atomic(repeat) if possessive else repeat
            elif isinstance(item, Concat) and self.at_quantifier(context):
                # Oniguruma forgets the group here, and reads (?:ab){1}+ as ab+.
                raise self.unsupported("second quantifier after", start)
        if self.at_quantifier(context):
            raise self.unsupported("third quantifier after", start)
        return item

    def quantifier(self, item: Node) -> tuple[Repeat, bool]:
        """The repeat, and whether it is possessive."""
        found = self.match(_QUANTIFIER)
        assert found
        sign, suffix, low, comma, high = found.groups()
        if sign:
            return Repeat(item, *_BOUNDS[sign], greedy=suffix != "?"), suffix == "+"
        if any(float(count or 0) > MAX_COUNT for count in (low, high)):
            raise self.error(f"a repeat count above {MAX_COUNT:,}", found.start())
        least = int(float(low or 0))
        if not comma:
            return Repeat(item, least, least), False
        most = int(float(high)) if high else None
        if most is not None and most < least:  # Oniguruma's way to write a possessive interval
            return Repeat(item, most, least), True
        return Repeat(item, least, most, greedy=not self.take("?")), False
