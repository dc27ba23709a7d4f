"""Find added tokens in a piece of text."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from isotok.reference.normalizers import normalize
from isotok.reference.pieces import Piece, Span, run_length
from isotok.spec import Spec
from isotok.spec.added_tokens import AddedToken
from isotok.unicode import charset_named


def spellings(spec: Spec) -> list[tuple[str, AddedToken]]:
    """Each added token with the string that is sought in the text and given to the decoder.

    Loading refuses a tokenizer in which normalizing makes such a string empty, or two the same.
    """
    return [(_spelling(token, spec), token) for token in spec.added_tokens]


def _spelling(token: AddedToken, spec: Spec) -> str:
    if not (token.normalized and spec.normalizer):
        return token.content
    return normalize(spec.normalizer, Piece.of(token.content)).text


class Finder:
    """One pass over the text: leftmost, then longest, without overlap."""

    def __init__(self, tokens: Mapping[str, AddedToken]) -> None:
        self._tokens = tokens
        lengths = defaultdict(set)
        for spelling in filter(None, tokens):
            lengths[spelling[0]].add(len(spelling))
        self._lengths = {first: sorted(found, reverse=True) for first, found in lengths.items()}

    def split(self, piece: Piece, allows_special: Callable[[Span], bool]) -> Iterator[Piece]:
        """The added tokens and the text between them. A rejected match still uses up its span."""
        text, done = piece.text, 0
        for start, stop, token in self._matches(text):
            source = piece.spans[start][0], piece.spans[stop - 1][1]
            if token.special and not allows_special(source):
                continue
            if token.single_word and _touches_word(text, start, stop):
                continue
            start, stop = _widened(token, text, start, stop, done)
            if done < start:
                yield piece.cut(done, start)
            if start < stop:
                yield piece.cut(start, stop, token.id)
            done = stop
        if done < len(text):
            yield piece.cut(done, len(text))

    def _matches(self, text: str) -> Iterator[tuple[int, int, AddedToken]]:
        start = 0
        while start < len(text):
            for length in self._lengths.get(text[start], ()):
                stop = start + length
                if stop <= len(text) and (token := self._tokens.get(text[start:stop])):
                    yield start, stop, token
                    start = stop
                    break
            else:
                start += 1


def _touches_word(text: str, start: int, stop: int) -> bool:
    neighbours = text[max(start - 1, 0) : start] + text[stop : stop + 1]
    return any(ord(char) in charset_named("word") for char in neighbours)


def _widened(token: AddedToken, text: str, start: int, stop: int, done: int) -> Span:
    """Take in adjacent whitespace; on the left, only what the token before has not taken."""
    whitespace = charset_named("whitespace")
    if token.lstrip:
        start = max(start, done) - run_length(reversed(text[done:start]), whitespace)
    if token.rstrip:
        stop = max(stop, done)  # if `done` is further on, only whitespace lies between
        stop += run_length((text[index] for index in range(stop, len(text))), whitespace)
    if start > stop:
        raise ValueError(
            f"the added token {token.content!r} has lstrip and lies inside whitespace that the "
            "token before it took with rstrip; `tokenizers` panics on this"
        )
    return start, stop
