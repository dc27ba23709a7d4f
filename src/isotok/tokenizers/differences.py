"""Leaves to the library the calls for which its release has other results than the reference."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from operator import and_
from typing import Any

from isotok._kernel import holds_any
from isotok.engine import Engine
from isotok.request import LITERAL, Request, Trusted
from isotok.tokenizers import releases
from isotok.tokenizers.parts import Parts, Refusal
from isotok.unicode.charset import CODE_SPACE, CharSet
from isotok.unicode.regex_classes import property_named
from isotok.unicode.storage import parse_charset, rows

_STARTS_WITH_CHARSMAP = re.compile(
    rb'(\{"type":"Sequence","normalizers":\[)*\{"type":"Precompiled"'
)
_TWO_BYTES = CharSet((0x80, 0x800))


def heeding_the_release(engine: Engine, parts: Parts) -> Engine:
    """`engine`, or one like it whose encoders raise `ValueError` for such calls."""
    if releases.installed() == releases.REFERENCE:
        return engine
    if releases.has_narrow_punctuation() and b"punct:]" in parts.normalizer + parts.pre_tokenizer:
        raise Refusal("this release of tokenizers has other members in [[:punct:]]")
    wary = _WaryEngine(engine, parts.normalizer)
    if wary.has_disputed([token["content"] for token in parts.added if token["normalized"]]):
        raise Refusal("this release of tokenizers has other Unicode data for an added token")
    return wary  # type: ignore[return-value]


class _WaryEngine:
    def __init__(self, engine: Engine, normalizer: bytes) -> None:
        self._engine, self._cuts_early = engine, releases.cuts_early()
        disputed, joining = _disputed(releases.installed())
        self._joining = None
        if _STARTS_WITH_CHARSMAP.match(normalizer) and normalizer.count(b'"Precompiled"') == 1:
            self._joining = _members(joining)
        elif b'"Precompiled"' in normalizer:
            disputed |= joining
        self._disputed = _members(disputed)

    def encoder(self, request: Request) -> Any:
        """No release has a result for a literal call."""
        if request.specials == LITERAL:
            return self._engine.encoder(request)
        return _WaryEncoder(self, self._engine, request)

    def has_disputed(self, texts: Sequence[str]) -> bool:
        if self._disputed and holds_any(texts, self._disputed):
            return True
        joining = self._joining
        if not (joining and holds_any(texts, joining)):
            return False
        return any(holds_any([t], joining) and holds_any([t], _in_short_clusters()) for t in texts)

    def may_cut_early(self, request: Request) -> bool:
        """The windows that such a release loses are given all the same, to whoever wants them."""
        wants_windows = request.overflow or request.stride
        return self._cuts_early and request.max_length is not None and not wants_windows


class _WaryEncoder:
    def __init__(self, wary: _WaryEngine, engine: Engine, request: Request) -> None:
        self._has_disputed, self._engine, self._request = wary.has_disputed, engine, request
        self._encoder = engine.encoder(request)
        # An early cut renumbers the words on the left, and hides which of two texts is longer.
        self._minds_one = wary.may_cut_early(request) and request.truncate_left
        self._minds_two = wary.may_cut_early(request) and request.strategy == "longest_first"
        self._checks_all = self._minds_one or request.split_into_words

    def batch(
        self, texts: Sequence[Any], pairs: Sequence[Any] | None, /, trusted: Trusted | None = None
    ) -> dict[str, Any]:
        if pairs or self._checks_all or not all(map(str.isascii, texts)):
            self._check(texts, pairs)
        return self._encoder.batch(texts, pairs, trusted)

    def single(self, text: str, /) -> dict[str, Any]:
        if self._minds_one or not text.isascii():
            self._check((text,), None)
        return self._encoder.single(text)

    def first(self, text: str, /) -> Any:
        if self._minds_one or not text.isascii():
            self._check((text,), None)
        return self._encoder.first(text)

    def _check(self, texts: Sequence[Any], pairs: Sequence[Any] | None) -> None:
        strings = texts if pairs is None else [*texts, *filter(None, pairs)]
        if in_words := self._request.split_into_words:
            strings = list(chain.from_iterable(strings))
        if self._has_disputed(strings):
            raise ValueError("this release of tokenizers has other Unicode data for a character")
        if self._minds_one or (self._minds_two and pairs and in_words):
            is_cut = any(self._are_long(strings))
        elif self._minds_two and pairs:
            seconds = [pair or "" for pair in pairs]
            is_cut = any(map(and_, self._are_long(texts), self._are_long(seconds)))
        else:
            return
        if is_cut:
            raise ValueError("this release of tokenizers cuts a long text early")

    def _are_long(self, texts: Sequence[str]) -> Iterable[bool]:
        limit = self._request.max_length
        counts = self._engine.count(list(texts), False, self._request.specials, limit)
        return (count == limit for count in counts)


@cache
def _disputed(release: tuple[int, ...]) -> tuple[CharSet, CharSet]:
    """The characters that `release` knows otherwise, and those that it only joins otherwise."""
    if release > releases.REFERENCE:
        return property_named("unassigned") or CharSet(), CharSet()
    table = rows("releases")
    earlier = (key for key in table if " " not in key and releases.number(key) <= release)
    probed = max(earlier, key=releases.number)
    return parse_charset(table[probed]), parse_charset(table[f"{probed} joining"])


@cache
def _in_short_clusters() -> bytes:
    """A charsmap only sees where a cluster starts if it has under 6 bytes, so one of these."""
    table = rows("graphemes")
    partners = parse_charset(table["attached"]) | parse_charset(table["pictographic"])
    return _members(partners & _TWO_BYTES)


@cache
def _members(characters: CharSet) -> bytes:
    """For `holds_any`. Empty for an empty set."""
    members = bytearray(CODE_SPACE if characters else 0)
    for start, stop in characters.ranges():
        members[start:stop] = b"\1" * (stop - start)
    return bytes(members)
