"""Places where the text can be cut without changing SentencePiece's ids.

No piece spans two characters that no piece has side by side. Cutting there keeps the model from
matching a control piece such as `<s>`, which SentencePiece never does and `tokenizers` would.
Where a run of unknown characters allows no cut, one of them is swapped for another unknown one.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from isotok.formats.sentencepiece.proto import (
    BYTE,
    CONTROL,
    NORMAL,
    UNKNOWN,
    UNUSED,
    USER_DEFINED,
    Proto,
)
from isotok.spec.normalizers import Replace
from isotok.spec.patterns import Pattern
from isotok.spec.patterns.scanner import PatternError
from isotok.spec.pre_tokenizers import Split

_UNKNOWN = "\uffff"


class Cuts:
    """`uncut` lists the reserved pieces that can still reach the model whole."""

    def __init__(self, proto: Proto, space: str) -> None:
        usable = proto.texts(NORMAL, USER_DEFINED)
        self.characters = {text for text in usable if len(text) == 1}
        self._joined = {pair for text in usable for pair in pairwise(text)}
        self._has_bytes = proto.options["byte_fallback"]
        self._space = space
        self._pairs: dict[tuple[str, str], None] = {}
        self._swapped: set[str] = set()
        self.uncut = []
        spelled = set("".join(usable))
        can_swap = not self._has_bytes and all(_UNKNOWN not in p.text for p in proto.pieces)
        for text in proto.texts(UNKNOWN, CONTROL, BYTE, UNUSED):
            if pair := next(filter(self._can_part, pairwise(text)), None):
                self._pairs[pair] = None
            elif can_swap and (unknown := set(text) - spelled):
                self._swapped.add(min(unknown))
            else:
                self.uncut.append(text)

    def _can_part(self, pair: tuple[str, str]) -> bool:
        """A run of unknown characters is one unk, so it must stay together."""
        return pair not in self._joined and (
            self._has_bytes or not self.characters.isdisjoint(pair)
        )

    def swaps(self) -> list[Replace]:
        pattern = _any_of(map(re.escape, sorted(self._swapped)))
        return [Replace(pattern, _UNKNOWN)] if self._swapped else []

    def in_reserved(self) -> list[Split]:
        options = [f"{re.escape(left)}(?={re.escape(right)})" for left, right in self._pairs]
        return [Split(_any_of(options), "MergedWithPrevious")] if options else []

    def between_words(self) -> list[Split]:
        """These only let the kernel cache words."""
        space = self._space
        if space not in self.characters or any(a != b == space for a, b in self._joined):
            return []
        return [Split(_any_of([f"{space}+"]), "MergedWithNext")]


def user_defined_split(proto: Proto) -> list[Split]:
    """Sets each user-defined piece apart, the longest first."""
    texts = sorted(proto.texts(USER_DEFINED), key=len, reverse=True)
    pattern = _checked(proto, map(re.escape, texts), "user-defined pieces")
    return [Split(pattern, "Isolated")] if texts else []


def whole_text_splits(proto: Proto, parts: Mapping[str, Sequence[str]]) -> list[Split]:
    """Cuts a text that is a key of `parts` after its first part, until what is left is none."""
    splits, texts = [], list(parts)
    while texts:
        halves = [(parts[text][0], "".join(parts[text][1:])) for text in texts]
        options = (rf"\A{re.escape(first)}(?={re.escape(rest)}\z)" for first, rest in halves)
        pattern = _checked(proto, options, "pieces that no merge reaches")
        splits.append(Split(pattern, "MergedWithPrevious"))
        texts = list(dict.fromkeys(rest for _, rest in halves if rest in parts))
    return splits


def _checked(proto: Proto, options: Iterable[str], what: str) -> Pattern:
    pattern = _any_of(options)
    try:
        _ = pattern.tree
    except PatternError as error:
        raise proto.file.error(f"its {what} are too many to find: {error}") from None
    return pattern


def _any_of(options: Iterable[str]) -> Pattern:
    return Pattern("|".join(options), is_regex=True)
