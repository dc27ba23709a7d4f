"""Fill chunks with the parts of an outline.

First every part that is too large is replaced by its own parts. A cut between those that remain
splits nothing that fits, so the choice among them is only one of rank and fill.
"""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate

from isotok.chunking import anchors
from isotok.chunking.boundaries import content_end, content_start
from isotok.chunking.budget import Budget
from isotok.chunking.outline import BLOCK, GLUED, LINE, NESTED, Outline, Part, Section
from isotok.chunking.plain import PlainChunker
from isotok.chunking.result import Chunk, new_chunk

_WELL_FILLED = 0.5  # of the room
_DOUBT = 4  # tokens by which a part may shrink when it follows the prompt
_DEEPEST = 60  # parts within parts; this keeps the time linear
_WIDE_GAP = 64  # characters between two parts, from which on their tokens are counted
_NOWHERE = Section(0, ())
_line_starts = re.compile(r"(?<=[\n\r])(?=[^\S\n\r]*\S)").finditer


class Packer:
    """One pass over one text. Cut `n` is the one before part `n`; the last cut ends the text."""

    def __init__(self, text: str, outline: Outline, budget: Budget, prefix_headings: bool) -> None:
        self._text, self._outline, self._budget = text, outline, budget
        self._prefix_headings = prefix_headings
        self._chunkers: dict[tuple[tuple[str, ...], str], PlainChunker] = {}
        self._starts: list[int] = []
        self._ranks: list[int] = []
        self._sizes: list[int] = []
        self._loose: set[int] = set()  # the parts that are cut as plain text
        self._inner_anchors: dict[int, list[int]] = {}  # those in each loose part, and its end
        self._wide_gaps: dict[int, int] = {}  # their tokens, by the part that follows
        first = content_start(text, 0)
        first = max(text.rfind("\n", 0, first), text.rfind("\r", 0, first)) + 1
        self._add(outline.parts, first, len(text), BLOCK, depth=0)
        self._starts.append(len(text))
        self._ranks.append(0)
        self._gap = budget.sizes(["\n"])[0]  # about what the space between two parts takes
        steps = [size + self._gap for size in self._sizes]
        for part, size in self._wide_gaps.items():
            steps[part] += size
        self._totals = [0, *accumulate(steps)]
        reach = anchors.REACH * budget.room
        found = anchors.among(self._totals, self._ranks, self._hash_of, reach)
        self._anchors = [cut for cut in found if self._ranks[cut] < GLUED]

    def _add(self, parts: list[Part], start: int, end: int, rank: int, depth: int) -> None:
        """Add `parts`, which make up the range. The first has its start and its rank."""
        text, room = self._text, self._budget.room
        starts, ranks, kinds = map(list, zip(*parts or [(start, rank, LINE)], strict=True))
        if depth:
            ranks = [each + depth * NESTED for each in ranks]
        starts[0], ranks[0], ends = start, rank, [*starts[1:], end]
        pieces = [text[start:end].rstrip() for start, end in zip(starts, ends, strict=True)]
        sizes = self._budget.sizes(pieces, room + _DOUBT)
        small = room // 4 if self._prefix_headings else room // 2  # fits below any heading
        unusual = [
            number
            for number, piece in enumerate(pieces)
            if sizes[number] > small
            or not piece
            or ends[number] - starts[number] - len(piece) >= _WIDE_GAP
        ]
        done = 0
        for number in [*unusual, len(starts)]:
            self._starts += starts[done:number]
            self._ranks += ranks[done:number]
            self._sizes += sizes[done:number]
            done = number + 1
            if number < len(starts) and pieces[number]:  # a parser may take whitespace for text
                part = starts[number], ranks[number], kinds[number]
                self._add_one(part, ends[number], len(pieces[number]), sizes[number], depth)

    def _add_one(self, part: Part, end: int, length: int, size: int, depth: int) -> None:
        """One that may be too large, or has much whitespace after its `length` characters."""
        start, rank, kind = part
        if not self._fits(start, end, size, kind.gives_way and rank >= GLUED):
            if inner := kind.divide and depth < _DEEPEST and kind.divide(start, end):
                self._add(inner, start, end, rank, depth + 1)
                return
            self._loose.add(len(self._starts))
        self._starts.append(start)
        self._ranks.append(rank)
        self._sizes.append(size)
        if end - start - length >= _WIDE_GAP and end < len(self._text):
            gap = self._text[start + length : end]
            self._wide_gaps[len(self._starts)] = self._budget.sizes([gap], self._budget.room)[0]

    def _hash_of(self, cut: int) -> int:
        return anchors.hash_at(self._text, self._starts[cut])

    def _fits(self, start: int, end: int, size: int, with_lead: bool) -> bool:
        """Whether a part fits: alone, or with the few small parts that it is glued to."""
        room = self._budget.room
        if size >= room + _DOUBT:
            return False
        lead, cut = 0, len(self._starts)
        while with_lead and cut and lead + self._sizes[cut - 1] < room // 2:
            cut -= 1
            lead += self._sizes[cut] + _DOUBT
            start, with_lead = self._starts[cut], self._ranks[cut] >= GLUED
        budget = self._chunker_at(start).budget
        return lead + size < budget.room - _DOUBT or budget.holds(self._piece(start, end))

    def chunks(self, overlap: int) -> list[Chunk]:
        """`fresh` is where the text that no chunk has covered yet starts."""
        text, starts = self._text, self._starts
        chunks: list[Chunk] = []
        fresh, part = starts[0], 0
        while fresh < len(text):
            section = self._outline.section_at(fresh)
            chunker, chunk = self._chunker_for(section), None
            if not chunks:
                chunk = self._whole(chunker.budget)
            elif overlap and section.start < fresh:
                start = self._overlap_start(chunker, chunks[-1], section.start, overlap)
                chunk = self._next(chunker, start, fresh, part) if start else None
            while chunk is None:
                chunk = self._next(chunker, fresh, fresh, part)
            chunk.headings, chunk.prefix = section.headings, chunker.budget.prefix
            chunks.append(chunk)
            fresh = content_start(text, chunk.end)
            part = bisect_right(starts, fresh) - 1
            if starts[part] >= chunk.end:  # with its indent
                fresh = starts[part]
        return chunks

    def _whole(self, budget: Budget) -> Chunk | None:
        """The sum of the parts may be too large for a text that fits, but not by half."""
        start = self._starts[0]
        if sum(self._sizes) > 2 * budget.room + _DOUBT:
            return None
        text = self._piece(start, len(self._text))
        if not budget.holds(text):
            return None
        return new_chunk((text, start, start + len(text), budget.ids(text)))

    def _next(self, chunker: PlainChunker, start: int, fresh: int, part: int) -> Chunk | None:
        """The chunk from `start`, or None for another try: without the overlap, if it has one."""
        starts, totals, budget = self._starts, self._totals, chunker.budget
        base = totals[part] + self._wide_gaps.get(part, 0)  # what the total would be at `start`
        if part in self._loose:
            chunk = self._plain(chunker, start, fresh, part)
            if content_start(self._text, chunk.end) < starts[part + 1]:
                return chunk
            start = chunk.start
            base = totals[part + 1] - (len(chunk.input_ids) - budget.taken + self._gap)
        elif start < fresh:
            base -= budget.sizes([self._text[start:fresh]])[0]
        last = max(bisect_right(totals, base + budget.room + self._gap) - 1, part + 1)
        while last > part:
            cut = self._best_cut(part + 1, last, base, budget.room)
            if cut is None:
                chunk = self._plain(chunker, start, starts[last], last)
                if chunk.start == start:
                    return chunk
                cut = last - 1 if self._ranks[last] >= GLUED and last > part + 1 else last
            if start < fresh and self._ranks[cut] >= GLUED:
                return None
            piece = self._piece(start, starts[cut])
            ids = budget.ids(piece)
            if (excess := len(ids) - budget.max_tokens) <= 0:
                return new_chunk((piece, start, start + len(piece), ids))
            last = max(bisect_right(totals, totals[cut] - excess) - 1, min(part + 1, cut - 1))
        if start == fresh:  # the part does not fit after all
            self._loose.add(part)
        return None

    def _best_cut(self, first: int, last: int, base: int, room: int) -> int | None:
        """One from `first` to `last`, or None if the chunk should go on into a loose part."""
        totals, ranks = self._totals, self._ranks
        if last == len(ranks) - 1:
            return last
        least = bisect_left(totals, base + room * anchors.LEAST_FILL, first, last + 1)
        if (ahead := bisect_left(self._anchors, least)) < bisect_right(self._anchors, last):
            return self._anchors[ahead]
        filled = bisect_left(totals, base + room * _WELL_FILLED, first, last + 1)
        if filled <= last and ranks[cut := self._last_best(filled, last)] < GLUED:
            return cut
        if last in self._loose:
            return None if filled > last or ranks[first] >= GLUED else self._last_best(first, last)
        # The chunk stays small, so the next one may as well start with what leads up to its part.
        leading = bisect_left(totals, totals[last + 1] - room - self._gap, first, last)
        return self._last_best(leading, last)

    def _last_best(self, first: int, last: int) -> int:
        backwards = self._ranks[last : first - 1 : -1]
        return last - backwards.index(min(backwards))

    def _plain(self, chunker: PlainChunker, start: int, fresh: int, part: int) -> Chunk:
        """One that ends in `part`. It starts at `fresh` if it has no room for what is before."""
        text, room = self._text, self._budget.room
        first, stop = self._starts[part : part + 2]
        if part not in self._inner_anchors:
            first, last = content_start(text, first), first + content_end(text[first:stop])
            self._inner_anchors[part] = [*anchors.in_plain_text(text, first, last, room), stop]
        stops, fresh = self._inner_anchors[part], content_start(text, fresh)
        least = fresh + int(room * anchors.LEAST_FILL * anchors.BYTES_IN_A_TOKEN) + 1
        return chunker.one(start, fresh, stops[bisect_left(stops, min(least, stop))])

    def _overlap_start(
        self, chunker: PlainChunker, last: Chunk, earliest: int, overlap: int
    ) -> int | None:
        """The start of a line if there is one, and not before `earliest`."""
        overlap, earliest = min(overlap, chunker.budget.room - 1), max(earliest, last.start + 1)
        lines = [line.start() for line in _line_starts(self._text, earliest, last.end)]
        start = chunker.first_within(overlap, lines, last.end)
        if start is None and self._outline.is_prose:
            start = chunker.overlap_start(last, overlap)
        return start if start and start >= earliest else None

    def _piece(self, start: int, end: int) -> str:
        piece = self._text[start:end]
        return piece[: content_end(piece)]

    def _chunker_at(self, position: int) -> PlainChunker:
        is_needed = self._prefix_headings
        return self._chunker_for(self._outline.section_at(position) if is_needed else _NOWHERE)

    def _chunker_for(self, section: Section) -> PlainChunker:
        key = (section.headings, section.table_head) if self._prefix_headings else ((), "")
        if key not in self._chunkers:
            self._chunkers[key] = PlainChunker(self._text, self._budget.with_prefix(*key))
        return self._chunkers[key]
