"""Rewrite a pattern of tiktoken (Rust's fancy-regex) or of Python's `regex` for Oniguruma.

Only constructs whose meaning is known in both dialects pass; all else is refused.
"""

import re
from string import ascii_letters, punctuation

from isotok.spec.patterns import Pattern
from isotok.spec.patterns.scanner import PatternError, Scanner

__all__ = ["PatternError", "translated"]

_QUANTIFIER = re.compile(r"([?*+]|\{[0-9]+(,[0-9]*)?\})([?+]?)")
_GROUP = re.compile(r"\((?:\?(?:[:>=!]|<[=!])|(?:\?P?<\w+>|(?!\?))(?P<captures>))")
_CODE = re.compile(r"\\(?:[xu]\{([0-9a-fA-F]+)\}|x(\w\w)|u(\w{4})|U(\w{8}))")
_PROPERTY = re.compile(r"\\([pP])(?:\{(\w+)\}|([A-Z]))")
_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\x{200C}\x{200D}"
_SAME_ESCAPES = {f"\\{char}" for char in "sSdDtnrfv " + punctuation if char not in "<>"}
_MORE_CASES = {"k": "\u212a", "s": "\u017f"}  # the Kelvin sign and the long s
_PLAIN_BRACKET = re.compile(r"\[\^?(?:[A-Z]-[A-Z]|[a-z]-[a-z]|0-9|[A-Za-z0-9'])++\]")


def translated(source: str, python: bool = False) -> Pattern:
    """Raises `PatternError`, with a position in `source` where the fault is one of dialect."""
    translator = _Translator(source, python)
    text = translator.sequence(caseless=translator.take("(?i)"), depth=0)
    if translator.peek():
        raise translator.error("unmatched `)`", translator.position)
    pattern = Pattern(text, is_regex=True)
    _ = pattern.tree
    return pattern


class _Translator(Scanner):
    def __init__(self, source: str, python: bool) -> None:
        super().__init__(source)
        self.python = python

    def sequence(self, caseless: bool, depth: int) -> str:
        self.check_depth(depth)
        parts = []
        while self.peek() not in ("", ")"):
            parts.append("|" if self.take("|") else self.quantified(self.atom(caseless, depth)))
        return "".join(parts)

    def quantified(self, atom: str) -> str:
        """Oniguruma would read the `+` or `?` after an interval as a second quantifier."""
        if not (found := self.match(_QUANTIFIER)):
            return atom
        count, upper, mode = found.groups()
        if count[0] == "{" and mode == "+":
            return f"(?>{atom}{count})"
        return atom + count + ("" if count[0] == "{" and upper is None else mode)

    def atom(self, caseless: bool, depth: int) -> str:
        start = self.position
        if self.peek() == "(":
            return self.group(caseless, depth)
        if caseless:
            return self.caseless_atom()
        if self.peek() == "[":
            return self.bracket(depth)
        if self.take("^") or self.take(r"\A"):
            return r"\A"
        if self.take(r"\Z" if self.python else r"\z"):
            return r"\z"
        if self.take("$"):
            return r"\Z" if self.python else r"\z"
        if self.peek() in "?*+{":
            self.next()
            raise self.unsupported("quantifier", start)
        return self.member()

    def group(self, caseless: bool, depth: int) -> str:
        start = self.position
        if self.take("(?i:"):
            opening, caseless = "(?:", True
        elif found := self.match(_GROUP):
            opening = found[0] if found["captures"] is None else "(?:"
        else:
            self.position += 3
            raise self.unsupported("group", start)
        body = self.sequence(caseless, depth + 1)
        if not self.take(")"):
            raise self.error("unclosed `(`", start)
        return f"{opening}{body})"

    def caseless_atom(self) -> str:
        """Cases are spelled out, since Oniguruma would also match `ss` with `ß`."""
        start = self.position
        if self.peek(2) in _SAME_ESCAPES or self.peek() not in "[\\" + ascii_letters:
            if not self.peek().isascii() and self.peek().lower() != self.peek().upper():
                self.next()
                raise self.unsupported("letter under (?i)", start)
            return self.atom(caseless=False, depth=0)
        found = self.match(_PLAIN_BRACKET)
        listed = found[0][1:-1] if found else self.next()
        if listed in ("[", "\\"):
            self.next()
            raise self.unsupported("class under (?i)", start)
        members = listed.removeprefix("^")
        spans = re.findall("(.)(?:-(.))?", members.lower())
        letters = [c for c in ascii_letters if any(a <= c.lower() <= (b or a) for a, b in spans)]
        if self.python and "i" in letters:  # `regex` has Turkish cases for it
            raise self.unsupported("letter i under (?i), in", start)
        more = "".join(_MORE_CASES.get(letter, "") for letter in letters)
        return f"[{listed}{''.join(c for c in letters if c not in members)}{more}]"

    def bracket(self, depth: int) -> str:
        start = self.position
        self.check_depth(depth)
        parts = [self.next(), "^" * self.take("^"), r"\]" * self.take("]")]
        while not self.take("]"):
            place = self.position
            if not self.peek():
                raise self.error("unclosed `[`", start)
            if self.peek(2) in ("[:", "--", "~~"):
                self.position += 2
                raise self.unsupported("operator in a class", place)
            if self.python and self.peek() in "[&":  # plain characters there
                parts.append("\\" + self.next())
            else:
                parts.append(self.bracket(depth + 1) if self.peek() == "[" else self.member())
        return "".join(parts) + "]"

    def member(self) -> str:
        """A character or an escape that may also stand in brackets."""
        start = self.position
        if found := self.match(_CODE):
            return f"\\x{{{found[found.lastindex or 0]}}}"
        if found := self.match(_PROPERTY):
            return f"\\{found[1]}{{{found[2] or found[3]}}}"
        char = self.next()
        if char != "\\":
            return char
        escape = char + self.next()
        if escape in (r"\w", r"\W"):
            return f"[{'^' * escape.isupper()}{_WORD}]"
        if escape not in _SAME_ESCAPES:
            raise self.unsupported("escape", start)
        return escape
