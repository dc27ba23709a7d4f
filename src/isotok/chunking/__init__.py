"""`tok.chunk`: cut a text into pieces that each fit a budget of tokens.

Token counts do not add up across a cut, so a chunk's ids always come from encoding that very chunk.
Estimates only choose which ends to try: a bad one costs time or leaves room, and breaks no promise.
"""

from __future__ import annotations

from bisect import bisect_left
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from isotok.calls import arguments
from isotok.chunking import boundaries, graphemes
from isotok.chunking.boundaries import best_cut, content_start
from isotok.chunking.graphemes import ATTACHED, PREPENDED

if TYPE_CHECKING:
    from isotok.tokenizer import Tokenizer

_FIRST_GUESS = 4  # bytes per token
_SLACK = 0.25  # a paragraph's end that leaves less of the room than this is taken at once
_OPTIMISM = 1.15  # better to try an end that is too far than to miss a paragraph's that fits
_MARGIN = 12  # characters added to that, as a few tokens are hard to estimate
_GROWTH = 4  # of one try over the last that fitted; this keeps the time linear
_PATIENCE = 6  # tries, after which the search halves its range or takes what fits
_LONG_WORD = 32  # characters
_BLANK_LINES = ("\n\n", "\r\n\r\n")


class Chunk(NamedTuple):
    """`text` is `document[start:end]`, and `input_ids` is `tok.encode(prompt + text)`."""

    text: str
    start: int
    end: int
    input_ids: list[int]


def chunk(
    tok: Tokenizer, text: str, max_tokens: int, overlap: int, prompt: str, literal: bool
) -> list[Chunk]:
    for name, value in (("text", text), ("prompt", prompt)):
        if not isinstance(value, str):
            raise TypeError(f"{name} must be a str; found {type(value).__name__}")
    max_tokens = arguments.natural("max_tokens", max_tokens)
    overlap = arguments.natural("overlap", overlap)
    if (marker := tok._settings["infilling_marker"]) and marker in prompt + text:
        tok.encode(marker, literal=literal)  # refuses it, unless it is plain text
    # A space that ends the prompt usually becomes part of the chunk's first token.
    taken = len(tok.encode(prompt.rstrip(" "), literal=literal))
    room = max_tokens - taken
    if room < 1:
        takers = "the prompt and the special tokens" if prompt else "the special tokens"
        raise ValueError(
            f"max_tokens is {max_tokens}, but {takers} take {taken}, which leaves no room for text"
        )
    if overlap >= room:
        raise ValueError(
            f"overlap is {overlap}, but it must be less than the {room} tokens that "
            f"max_tokens={max_tokens} leaves for text"
        )
    return _Chunker(tok, text, prompt, literal, max_tokens, room).chunks(overlap)


class _Chunker:
    """One pass over one text. `fresh` is where the part that no chunk has covered yet starts."""

    def __init__(
        self, tok: Tokenizer, text: str, prompt: str, literal: bool, max_tokens: int, room: int
    ) -> None:
        self.tok, self.text, self.prompt, self.literal = tok, text, prompt, literal
        self.encode, self.specials = tok._encode, tok._specials(literal)
        self.max_tokens, self.room = max_tokens, room
        self.stop = boundaries.content_end(text)
        sample = text[: 2 * room] or " "
        # How many characters are expected to fill a chunk.
        self.span = _FIRST_GUESS * room * len(sample) // len(sample.encode(errors="replace"))
        # The ends of the last word and grapheme found too long, so that each is measured only once.
        self.long_word_end = self.long_cluster_end = 0

    def chunks(self, overlap: int) -> list[Chunk]:
        text, stop = self.text, self.stop
        start = fresh = content_start(text, 0)
        if stop - start > self.span and self._fits(start, stop):
            self.span = stop
        chunks = []
        while fresh < stop:
            chunk = self._next(start, fresh) or self._next(fresh, fresh) or self._refuse(fresh)
            chunks.append(chunk)
            start = fresh = content_start(text, chunk.end)
            if overlap and fresh < stop:
                start = self._overlap_start(chunk, overlap) or fresh
        return chunks

    def _next(self, start: int, fresh: int) -> Chunk | None:
        """Try the best end within reach, and move the reach by what that try had to spare.

        Most chunks take one search and one encoding. A call costs nearly as much, so few are made.
        """
        text, room, stop = self.text, self.room, self.stop
        reach, too_far, tries = start + self.span, stop + 1, 0
        fitting: dict[int, Chunk] = {}
        while True:
            if reach >= stop < too_far:
                end, piece = stop, text[start:stop]
            else:
                # From a little before the middle, so that a paragraph of half the room counts.
                found = best_cut(text, (3 * fresh + 2 * (reach - _MARGIN)) // 5, reach + 1)
                piece = text[start : found.end()].rstrip() if found else ""
                end = start + len(piece)
                if not fresh < end <= reach or text[end] in ATTACHED or piece[-1] in PREPENDED:
                    end = self._last_resort(start, fresh, max(reach, fresh + 1), too_far)
                    if not fresh < end < too_far:
                        return fitting[max(fitting)] if fitting else None
                    piece = text[start:end]
                if end in fitting:
                    return fitting[end]
            ids = self.encode(self.prompt + piece, True, self.specials)
            spare = self.max_tokens - len(ids)
            used = room - spare if spare < room else 1
            tries += 1
            if spare < 0:
                too_far, reach = end, start + len(piece) * room // used
                if tries > _PATIENCE:
                    reach = min(reach, (max(fitting, default=fresh) + end) // 2)
                continue
            chunk = fitting[end] = Chunk(piece, start, end, ids)
            stretch = room / used if used * _GROWTH > room else _GROWTH
            self.span = int(self.span + len(piece) * stretch) // 2
            is_good = spare < room * _SLACK and text.startswith(_BLANK_LINES, end)
            if is_good or end == stop or (tries > _PATIENCE and (spare < used or too_far <= stop)):
                return chunk
            reach = end + _MARGIN + int(len(piece) * (stretch - 1 + 1 / used) * _OPTIMISM)
            if reach >= too_far:
                reach = too_far - 1

    def _last_resort(self, start: int, fresh: int, reach: int, too_far: int) -> int:
        """An end where the second half of the range has none, or `fresh` if the overlap must go.

        The first word, and then its first grapheme, is tried whole before it is cut.
        """
        text, is_inside = self.text, reach < self.stop
        if is_inside and (end := boundaries.last_word_end(text, fresh, reach)):
            return end
        if reach >= self.long_word_end:
            end = boundaries.word_end(text, fresh, self.stop)
            if end < too_far:
                return end
            if start < fresh and self._fits(fresh, end):
                return fresh
            self.long_word_end = end
        if is_inside and reach >= self.long_cluster_end:
            end = graphemes.last_boundary(text, max(fresh, self.long_cluster_end), reach)
            if end > fresh or (end := graphemes.cluster_end(text, fresh)) < too_far:
                return end
            if start < fresh:
                return fresh
            self.long_cluster_end = end
        return reach

    def _overlap_start(self, last: Chunk, overlap: int) -> int | None:
        """The first start of a word after which `last` has at most `overlap` tokens."""
        if last.start < self.long_cluster_end:
            return None

        def is_short(start: int) -> bool:
            return len(self.encode(self.text[start : last.end], False, self.specials)) <= overlap

        width = overlap * self.span // self.room + _LONG_WORD
        while last.end - width > last.start and is_short(last.end - width):
            width *= 2
        first = max(last.end - width, last.start + 1)
        starts = boundaries.word_starts(self.text, first, last.end)
        if not starts and len(last.text) > _LONG_WORD:
            starts = graphemes.boundaries(self.text, last.start, last.end)[1:]
        index = bisect_left(starts, True, key=is_short)
        return starts[index] if index < len(starts) else None

    def _fits(self, start: int, end: int) -> bool:
        text, limit = self.prompt + self.text[start:end], self.max_tokens + 1
        return bool(self.tok.count(text, limit=limit, literal=self.literal) < limit)

    def _refuse(self, position: int) -> NoReturn:
        character = self.text[position]
        size = self.tok.count(self.prompt + character, literal=self.literal)
        raise ValueError(
            f"max_tokens is {self.max_tokens}, but a chunk of just {character!r} "
            f"(character {position:,}) has {size} tokens"
        )
