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
    from isotok.runtime import Runtime

_FIRST_GUESS = 4  # letters per token
_EXTRA_BYTE = 1.5  # letters that each further byte of a character counts for: an ideograph is 4
_SAMPLING = 7  # one character in so many is weighed for that
_NEARLY_FULL = 0.75  # a paragraph's end that fills more of the room is taken at once
_OPTIMISM = 1.15  # better to try an end that is too far than to miss a paragraph's that fits
_MARGIN = 12  # characters added to that, as a few tokens are hard to estimate
_SHIFT = 5  # characters by which the search for an end starts earlier, for the same reason
_GROWTH = 4  # of one try over the last that fitted; this keeps the time linear
_PATIENCE = 6  # tries, after which the search halves its range or takes what fits
_LONG_WORD = 32  # characters
_new = tuple.__new__  # a named tuple's own constructor is a call in Python


class Chunk(NamedTuple):
    """`text` is `document[start:end]`, and `input_ids` is `tok.encode(prompt + text)`."""

    text: str
    start: int
    end: int
    input_ids: list[int]


def chunk(
    runtime: Runtime, text: str, max_tokens: int, overlap: int, prompt: str, literal: bool
) -> list[Chunk]:
    if not (isinstance(text, str) and isinstance(prompt, str)):
        name, value = ("prompt", prompt) if isinstance(text, str) else ("text", text)
        raise TypeError(f"{name} must be a str; found {type(value).__name__}")
    max_tokens = arguments.natural("max_tokens", max_tokens)
    overlap = arguments.natural("overlap", overlap)
    if (marker := runtime.settings["infilling_marker"]) and marker in prompt + text and not literal:
        raise ValueError(f"a chunk with {marker} would be rearranged; pass literal=True")
    specials = runtime.specials(literal)
    # A space that ends the prompt usually becomes part of the chunk's first token.
    taken = len(runtime.engine.encode(prompt.rstrip(" "), True, specials))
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
    try:
        return _Chunker(runtime, text, prompt, specials, max_tokens, room).chunks(overlap)
    except TypeError as error:  # a lone surrogate, at a place that counts from a chunk's start
        raise _fault_in(runtime, text, specials) or error from None


def _fault_in(runtime: Runtime, text: str, specials: int) -> TypeError | None:
    try:
        runtime.engine.count([text], True, specials, None)
    except TypeError as error:
        return error
    return None


class _Chunker:
    """One pass over one text. `fresh` is where the part that no chunk has covered yet starts."""

    # The ends of the last word and grapheme found too long, so that each is measured only once.
    long_word_end = long_cluster_end = 0

    def __init__(
        self, runtime: Runtime, text: str, prompt: str, specials: int, max_tokens: int, room: int
    ) -> None:
        self.engine, self.encode, self.specials = runtime.engine, runtime.engine.encode, specials
        self.text, self.prompt = text, prompt
        self.max_tokens, self.room = max_tokens, room
        self.stop = boundaries.content_end(text)

    def chunks(self, overlap: int) -> list[Chunk]:
        """Try the best end within reach, and move the reach by what that try had to spare.

        Python's share of the time is as large as the kernel's, so the usual way through this loop,
        a cut at a blank line, calls no Python function.
        """
        text, prompt, stop, room = self.text, self.prompt, self.stop, self.room
        encode, specials, taken = self.encode, self.specials, self.max_tokens - room
        nearly_full = int(room * _NEARLY_FULL)
        start = fresh = content_start(text, 0)
        span = self._first_span(start)  # how many characters are expected to fill a chunk
        chunks: list[Chunk] = []
        while fresh < stop:
            reach, too_far, tries = start + span, stop + 1, 0
            fitting: dict[int, Chunk] = {}
            while True:
                if reach >= stop < too_far:
                    end = stop
                else:
                    # From a little before the middle, so that a paragraph of half the room counts.
                    first = fresh + (reach - fresh) * 2 // 5 - _SHIFT
                    end = text.rfind("\n\n", first if first > fresh else fresh, reach + 1)
                    if end <= fresh or text[end - 1].isspace():
                        end = self._end_within(start, fresh, first, reach, too_far)
                        if not fresh < end < too_far:
                            chunk = fitting[max(fitting)] if fitting else None
                            break
                    if end in fitting:
                        chunk = fitting[end]
                        break
                piece = text[start:end]
                ids = encode(prompt + piece, True, specials)
                used = len(ids) - taken
                tries += 1
                if used > room:
                    too_far, reach = end, start + (end - start) * room // used
                    if tries > _PATIENCE:
                        reach = min(reach, (max(fitting, default=fresh) + end) // 2)
                    continue
                chunk = _new(Chunk, (piece, start, end, ids))
                if end == stop:
                    break
                size, used = end - start, used if used > 0 else 1
                full = size * room // used if used * _GROWTH > room else size * _GROWTH
                span = (span + full) // 2
                if used > nearly_full and (
                    text[end : end + 2] == "\n\n" or text.startswith("\r\n\r\n", end)
                ):
                    break
                if tries > _PATIENCE and (2 * used > room or too_far <= stop):
                    break
                fitting[end] = chunk
                reach = end + _MARGIN + int((full - size + size / used) * _OPTIMISM)
                if reach >= too_far:
                    reach = too_far - 1
            if chunk is None:  # try again without the overlap
                start = fresh if start < fresh else self._refuse(fresh)
                continue
            chunks.append(chunk)
            if (end := chunk[2]) == stop:
                break
            start = fresh = end + 2
            if text[end:fresh] != "\n\n" or text[fresh].isspace():
                start = fresh = content_start(text, end)
            if overlap:
                start = self._overlap_start(chunk, overlap, span) or fresh
        return chunks

    def _first_span(self, start: int) -> int:
        span = _FIRST_GUESS * self.room
        if not self.text.isascii():
            sample = self.text[start : start + span // 2 : _SAMPLING] or " "
            extra_bytes = len(sample.encode("utf-8", "replace")) / len(sample) - 1
            span = int(span / (1 + _EXTRA_BYTE * extra_bytes))
        is_one_chunk = self.stop - start > span and self._fits(start, self.stop)
        return self.stop if is_one_chunk else span

    def _end_within(self, start: int, fresh: int, first: int, reach: int, too_far: int) -> int:
        """The best end from `first` to `reach`, if there is one."""
        text = self.text
        if found := best_cut(text, first, reach + 1):
            end = start + len(text[start : found.end()].rstrip())
            if (
                fresh < end <= reach
                and text[end] not in ATTACHED
                and text[end - 1] not in PREPENDED
            ):
                return end
        return self._last_resort(start, fresh, max(reach, fresh + 1), too_far)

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

    def _overlap_start(self, last: Chunk, overlap: int, span: int) -> int | None:
        """The first start of a word after which `last` has at most `overlap` tokens."""
        if last.start < self.long_cluster_end:
            return None

        def is_short(start: int) -> bool:
            return len(self.encode(self.text[start : last.end], False, self.specials)) <= overlap

        width = overlap * span // self.room + _LONG_WORD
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
        return self.engine.count([text], True, self.specials, limit)[0] < limit

    def _refuse(self, position: int) -> NoReturn:
        character = self.text[position]
        size = len(self.encode(self.prompt + character, True, self.specials))
        raise ValueError(
            f"max_tokens is {self.max_tokens}, but a chunk of just {character!r} "
            f"(character {position:,}) has {size} tokens"
        )
