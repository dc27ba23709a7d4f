"""tiktoken's calls on an engine. What it would refuse, or do in a way of its own, is declined."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from os.path import commonprefix
from typing import TYPE_CHECKING, Any

from isotok.request import LITERAL, MATCH, Request

if TYPE_CHECKING:
    from tiktoken import Encoding

    from isotok.engine import Engine

NO_TOKENS: Any = set()  # the default of `allowed_special`
_CHANGED = "the program has changed what all special tokens are"
_DISALLOWED = "the text has a disallowed token"
_SETS = (set, frozenset)
_COLLECTIONS = (tuple, list, *_SETS)


class Encoder:
    """`matched` are those of the encoding's special tokens that `engine` has.

    It does not hold its encoding, which is therefore freed as soon as without isotok.
    """

    def __init__(self, engine: Engine, encoding: Encoding, matched: Iterable[str]) -> None:
        self.engine, self._core = engine, encoding._core_bpe
        self._known, self._matched = frozenset(encoding._special_tokens), frozenset(matched)
        self._any_special = _any_of(self._known)
        self._opening = commonprefix(list(self._known))[:1]  # far quicker to seek than a pattern
        self._batches = {
            specials: engine.encoder(Request(specials=specials)) for specials in (LITERAL, MATCH)
        }

    def specials(
        self, encoding: Encoding, text: Any, allowed: Any = NO_TOKENS, disallowed: Any = ()
    ) -> int:
        """What the engine has to make of the special tokens in `text`. It checks the whole call."""
        if not isinstance(text, str) or encoding._core_bpe is not self._core:
            raise TypeError("this is no text, or the program has given the encoding other tokens")
        if allowed is not NO_TOKENS:
            allowed = self._allowed(encoding, text, allowed)
        if disallowed == "all":
            if encoding.special_tokens_set != self._known:
                raise ValueError(_CHANGED)
        elif type(disallowed) not in _COLLECTIONS:
            raise TypeError("tiktoken may not take these as disallowed tokens")
        elif disallowed and _any_of(frozenset(disallowed)).search(text):
            raise ValueError(_DISALLOWED)
        elif not allowed:
            return LITERAL
        if self._opening not in text or not (found := self._any_special.findall(text)):
            return LITERAL
        if disallowed == "all" and _any_of(self._known - allowed).search(text):
            raise ValueError(_DISALLOWED)
        if not (allowed.issuperset(found) and self._matched.issuperset(found)):
            raise ValueError("only some of the text's special tokens are to be matched")
        return MATCH

    def _allowed(self, encoding: Encoding, text: str, allowed: Any) -> Any:
        if allowed == "all":
            if encoding.special_tokens_set != self._known:
                raise ValueError(_CHANGED)
            return self._known
        if type(allowed) not in _SETS:
            raise TypeError("tiktoken may not take these as allowed tokens")
        if not allowed <= self._known and _any_of(frozenset(allowed - self._known)).search(text):
            raise ValueError("the text has an allowed token that is not known to be special")
        return allowed

    def array(self, text: str, specials: int) -> Any:
        ids, _ = self.engine.encode_flat([text], False, specials)
        ids.flags.writeable = False  # as in tiktoken
        return ids

    def batch(
        self, encoding: Encoding, texts: Sequence[str], threads: int, *rules: Any
    ) -> list[list[int]]:
        """`rules` are the allowed and the disallowed tokens."""
        needs = {self.specials(encoding, text, *rules) for text in texts or [""]}
        specials = MATCH if MATCH in needs else LITERAL  # then the others have no special token
        if threads == 1:
            return [self.engine.encode(text, False, specials) for text in texts]
        rows: list[list[int]] = self._batches[specials].batch(texts, None)["input_ids"]
        return rows


@lru_cache(maxsize=128)
def _any_of(tokens: frozenset[str]) -> re.Pattern[str]:
    """It finds the longest of those that start first."""
    escaped = map(re.escape, sorted(tokens, key=len, reverse=True))
    return re.compile("|".join(escaped) if tokens else r"\A(?!)")
