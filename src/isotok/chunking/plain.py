"""Cut plain text at the best boundary that fills a chunk."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NoReturn

from isotok.chunking import anchors, boundaries, graphemes
from isotok.chunking.boundaries import best_cut, content_start
from isotok.chunking.budget import Budget
from isotok.chunking.graphemes import ATTACHED, PREPENDED
from isotok.chunking.result import Chunk, new_chunk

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
_WIDEST_TOKEN = 64  # characters, on average in an overlap, or text without tokens would recur


class PlainChunker:
    """One pass over one text. `fresh` is where the part that no chunk has covered yet starts."""

    # The ends of the last word and grapheme found too long, so that each is measured only once.
    long_word_end = long_cluster_end = 0

    def __init__(self, text: str, budget: Budget) -> None:
        self.text, self.budget = text, budget
        self.stop = len(text)
        self._span = 0  # the last estimate of how many characters fill a chunk
        self._stops: dict[int, int] = {}  # so that the whitespace before each is read only once

    def chunks(self, overlap: int) -> list[Chunk]:
        """From one anchor to the next."""
        text, budget = self.text, self.budget
        fresh, stop = content_start(text, 0), boundaries.content_end(text)
        self.stop = stop
        self._span = span = self._first_span(fresh)
        if stop - fresh <= span:
            return list(self._from(fresh, fresh, span, overlap))
        if self._fits(fresh, stop):
            return list(self._from(fresh, fresh, stop, overlap))
        chunks: list[Chunk] = []
        least = budget.taken + overlap + (budget.room - overlap) * anchors.LEAST_FILL
        was_passed_over = False  # then the next is not, or text without tokens would be read anew
        for self.stop in [*anchors.in_plain_text(text, fresh, stop, budget.room), stop]:
            start = fresh = content_start(text, chunks[-1].end if chunks else 0)
            if chunks and overlap:
                start = self.overlap_start(chunks[-1], overlap) or fresh
            chunks += self._from(start, fresh, self._span, overlap)
            is_small = self.stop < stop and len(chunks[-1].input_ids) < least
            if was_passed_over := is_small and not (was_passed_over and chunks[-1].start == start):
                chunks.pop()
        return chunks

    def one(self, start: int, fresh: int, stop: int) -> Chunk:
        """The next of those up to `stop`. What is before `fresh` is left out if need be."""
        if stop not in self._stops:
            self._stops[stop] = boundaries.content_end_before(self.text, stop)
        self.stop = self._stops[stop]
        return next(self._from(start, fresh, fresh - start + self._first_span(fresh), 0))

    def _from(self, start: int, fresh: int, span: int, overlap: int) -> Iterator[Chunk]:
        """Try the best end within reach, and move the reach by what that try had to spare.

        `span` is how many characters are expected to fill a chunk.

        Python's share of the time is as large as the kernel's, so the usual way through this loop,
        a cut at a blank line, calls no Python function.
        """
        text, stop, budget = self.text, self.stop, self.budget
        prompt, room, taken = budget.prompt, budget.room, budget.taken
        encode, specials = budget.engine.encode, budget.specials
        nearly_full = int(room * _NEARLY_FULL)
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
                    fits = max(fitting, default=fresh)
                    # After a long run without tokens, the estimate falls far below what fits.
                    if reach + _LONG_WORD < fits or (tries > _PATIENCE and 2 * reach > fits + end):
                        reach = (fits + end) // 2
                    continue
                chunk = new_chunk((piece, start, end, ids))
                if end == stop:
                    break
                size, used = end - start, used if used > 0 else 1
                full = size * room // used if used * _GROWTH > room else size * _GROWTH
                self._span = span = (span + full) // 2
                if used > nearly_full and (
                    text[end : end + 2] == "\n\n" or text.startswith("\r\n\r\n", end)
                ):
                    break
                if tries > _PATIENCE and (2 * used > room or too_far <= min(stop, 2 * end - fresh)):
                    break
                fitting[end] = chunk
                reach = end + _MARGIN + int((full - size + size / used) * _OPTIMISM)
                if reach >= too_far:
                    reach = too_far - 1
            if chunk is None:  # try again without the overlap
                start = fresh if start < fresh else self._refuse(fresh)
                continue
            yield chunk
            if (end := chunk[2]) == stop:
                break
            start = fresh = end + 2
            if text[end:fresh] != "\n\n" or text[fresh].isspace():
                start = fresh = content_start(text, end)
            if overlap:
                start = self.overlap_start(chunk, overlap) or fresh

    def _first_span(self, start: int) -> int:
        span = _FIRST_GUESS * self.budget.room
        if not self.text.isascii():
            sample = self.text[start : start + span // 2 : _SAMPLING] or " "
            extra_bytes = len(sample.encode("utf-8", "replace")) / len(sample) - 1
            span = int(span / (1 + _EXTRA_BYTE * extra_bytes))
        return span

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
                return self._line_end_instead(fresh, end, too_far) or end
        return self._last_resort(start, fresh, max(reach, fresh + 1), too_far)

    def _line_end_instead(self, fresh: int, end: int, too_far: int) -> int | None:
        """Where a sentence ends just before its line does: that line's end, or the one above."""
        line_end = boundaries.line_end_after_sentence(self.text, end, self.stop)
        if line_end is None or line_end < too_far:
            return line_end
        above = self.text.rfind("\n", fresh, end)
        return boundaries.content_end_before(self.text, above) if above > fresh else None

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

    def overlap_start(self, last: Chunk, overlap: int) -> int | None:
        """The first start of a word after which `last` has at most `overlap` tokens."""
        if last.start < self.long_cluster_end:
            return None
        width = overlap * len(last.text) // (len(last.input_ids) + 1) + _LONG_WORD
        while last.end - width > last.start and self._size(last.end - width, last.end) <= overlap:
            width *= 2
        first = max(last.end - width, last.start + 1)
        starts = boundaries.word_starts(self.text, first, last.end)
        if not starts and len(last.text) > _LONG_WORD:
            starts = graphemes.boundaries(self.text, last.start, last.end)[1:]
        return self.first_within(overlap, starts, last.end)

    def first_within(self, tokens: int, starts: list[int], end: int) -> int | None:
        """The first of `starts` that has at most so many tokens up to `end`."""
        near = bisect_left(starts, end - tokens * _WIDEST_TOKEN)
        index = bisect_left(starts, True, near, key=lambda start: self._size(start, end) <= tokens)
        return starts[index] if index < len(starts) else None

    def _size(self, start: int, end: int) -> int:
        return len(self.budget.engine.encode(self.text[start:end], False, self.budget.specials))

    def _fits(self, start: int, end: int) -> bool:
        return self.budget.holds(self.text[start:end])

    def _refuse(self, position: int) -> NoReturn:
        character = self.text[position]
        size = len(self.budget.ids(character))
        raise ValueError(
            f"max_tokens is {self.budget.max_tokens}, but a chunk of just {character!r} "
            f"(character {position:,}) has {size} tokens"
        )
