"""A position in a pattern, the escapes that stand for one character, and the limit on size."""

import re

from isotok import limits

MAX_LENGTH = limits.PATTERN_CHARACTERS
MAX_DEPTH = 30
MAX_SIZE = 200_000

_CONTROLS = dict(zip("tnrfvae", "\t\n\r\f\v\a\x1b", strict=True))
_CODE_POINT = re.compile(r"u([0-9A-Fa-f]{4})|x\{([0-9A-Fa-f]{1,8})\}|o\{([0-7]{1,11})\}")
_BYTE = re.compile(r"\\(?:x([0-9A-Fa-f]{1,2})|(0[0-7]{0,2}|[1-3][0-7]{2}))")
_CONTROL_LETTER = re.compile(r"(?:c|C-)([A-Za-z])")


class PatternError(ValueError):
    """The pattern is malformed, or uses something that cannot be run exactly."""


class Scanner:
    def __init__(self, source: str) -> None:
        self.source = source
        self.position = 0
        self.size = 0
        if len(source) > MAX_LENGTH:
            raise self.error(f"the pattern is longer than {MAX_LENGTH:,} characters", MAX_LENGTH)

    def error(self, problem: str, position: int) -> PatternError:
        return PatternError(f"{problem} at position {position}")

    def unsupported(self, construct: str, start: int) -> PatternError:
        """Quotes what was read since `start`."""
        text = self.source[start : self.position][:40]
        shown = text if text.isprintable() else ascii(text)[1:-1]
        return self.error(f"unsupported {construct} `{shown}`", start)

    def grow(self, size: int) -> None:
        """Counts ranges of characters and unrolled repeats, which is what compiling costs."""
        self.size += size
        if self.size > MAX_SIZE:
            raise self.error(f"the pattern expands to more than {MAX_SIZE:,} parts", self.position)

    def check_depth(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self.error(f"the pattern nests more than {MAX_DEPTH} deep", self.position)

    def peek(self, count: int = 1) -> str:
        return self.source[self.position : self.position + count]

    def next(self) -> str:
        """The empty string at the end."""
        char = self.peek()
        self.position += len(char)
        return char

    def take(self, text: str) -> bool:
        found = self.source.startswith(text, self.position)
        self.position += len(text) * found
        return found

    def match(self, token: re.Pattern[str]) -> re.Match[str] | None:
        if found := token.match(self.source, self.position):
            self.position = found.end()
        return found

    def character(self) -> str:
        """One literal character, plain or escaped. Escapes that mean more are the caller's."""
        start = self.position
        if found := self.match(_BYTE):
            return self._utf8_character(found)
        if not self.take("\\"):
            return self.next()
        if found := self.match(_CODE_POINT):
            code_point = int(found[3], 8) if found[3] else int(found[1] or found[2], 16)
            if code_point > 0x10FFFF:
                raise self.unsupported("code point", start)
            return chr(code_point)
        if found := self.match(_CONTROL_LETTER):
            return chr(ord(found[1]) % 32)
        char = self.next()
        if not char:
            raise self.error("the pattern ends in a backslash", start)
        if char in "xucCM0123456789" or (char == "o" and self.peek() == "{"):
            raise self.unsupported("escape", start)
        return _CONTROLS.get(char, char)

    def _utf8_character(self, first: re.Match[str]) -> str:
        r"""`\xHH` and octal escapes are bytes, so `\xc3\xa9` is one character."""
        data = bytearray()
        found: re.Match[str] | None = first
        while found:
            data.append(int(found[1], 16) if found[1] else int(found[2], 8))
            try:
                return data.decode()
            except UnicodeDecodeError:
                found = self.match(_BYTE) if len(data) < 4 else None
        raise self.unsupported(r"bytes (not UTF-8; write a code point as \x{HH})", first.start())
