"""Hold a stream's text back while it may be the start of a stop string.

The twin of src/kernel/decode/stops.hpp. Each stop has its own search by Knuth, Morris and Pratt,
so a step costs what it adds to the text, however much is held back.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import count, repeat


class _Search:
    def __init__(self, stop: str) -> None:
        self.stop = stop
        self.places: deque[int] = deque()  # of the characters that match so far
        self._borders = [0]  # for each prefix, the longest shorter one that also ends it
        for char in stop[1:]:
            self._borders.append(self._extended(self._borders[-1], char))

    @property
    def is_whole(self) -> bool:
        return len(self.places) == len(self.stop)

    def read(self, text: str, places: Iterable[int]) -> None:
        for char, place in zip(text, places, strict=False):
            if self.is_whole:
                return
            matched = self._extended(len(self.places), char)
            self.places.append(place)
            while len(self.places) > matched:
                self.places.popleft()

    def _extended(self, matched: int, char: str) -> int:
        while matched and self.stop[matched] != char:
            matched = self._borders[matched - 1]
        return matched + (self.stop[matched] == char)


class Stops:
    met: str | None = None

    def __init__(self, stops: Sequence[str]) -> None:
        self._searches = [_Search(stop) for stop in sorted(stops, key=len)]
        self._spellers: dict[str, list[_Search]] = {}
        self._held: deque[str] = deque()
        self._end = 0  # the place after what is held

    def add(self, text: str) -> None:
        for search in self._searches:
            search.read(text, count(self._end))
        self._held += text
        self._end += len(text)

    def spell(self, token: str) -> bool:
        """Whether a stop holds the whole string of a token.

        Only such a stop sees it if it is skipped, or `end` would be met in `<|endoftext|>`.
        """
        if token not in self._spellers:
            self._spellers[token] = [search for search in self._searches if token in search.stop]
        return bool(self._spellers[token])

    def add_skipped(self, token: str) -> bool:
        """Add a token that the stops `spell`, and tell whether it completes one."""
        for search in self._spellers[token]:
            search.read(token, repeat(self._end))
        return any(search.is_whole for search in self._spellers[token])

    def release(self, last: bool) -> str:
        """The text that no stop can take any more.

        The stop that starts first counts, so one that is whole waits for any that began before it.
        """
        begun = [s for s in self._searches if s.is_whole or (s.places and not last)]
        cut = min((search.places[0] for search in begun), default=self._end)
        self.met = next((s.stop for s in begun if s.is_whole and s.places[0] == cut), None)
        return "".join([self._held.popleft() for _ in range(len(self._held) - (self._end - cut))])

    def start_again(self) -> None:
        for search in self._searches:
            search.places.clear()
        self._held.clear()
        self.met = None
