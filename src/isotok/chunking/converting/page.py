"""The Markdown that a document becomes, and the places in it that can be linked to."""

import re
from bisect import bisect_right

_DATA_URI = re.compile(r"data:[\w.+/=;-]{0,100};base64,(?:[\w+/=%-]|(?<=[\w+/]{40})\n)*", re.ASCII)
_BASE64 = re.compile(r"(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/]{60,}+(?:\n|\\n)?)+[A-Za-z0-9+/]*=*")
_SHORTEST_BASE64 = 200  # characters; a key or a hash is shorter


class Page:
    def __init__(self) -> None:
        self._blocks: list[str] = []
        self._size = 0
        self.starts: list[int] = []  # of the anchors
        self._anchors: list[str] = []

    def mark(self, anchor: str) -> None:
        """It holds from the next block on. Of several there, the first is the outermost."""
        if self.starts[-1:] != [self._size]:
            self.starts.append(self._size)
            self._anchors.append(anchor)

    def add(self, block: str) -> None:
        if (block := without_base64(block)).strip():
            self._blocks.append(block)
            self._size += len(block) + 2

    @property
    def markdown(self) -> str:
        return "\n\n".join(self._blocks)

    def anchor_at(self, position: int) -> str:
        after = bisect_right(self.starts, position)
        return self._anchors[after - 1] if after else ""


def without_base64(text: str) -> str:
    return _BASE64.sub(_unless_encoded, _DATA_URI.sub("", text))


def _unless_encoded(found: re.Match[str]) -> str:
    """Long numbers and sequences of genes have letters of one case at most."""
    run = found[0].replace("\\n", "")
    is_encoded = len(run) >= _SHORTEST_BASE64 and run.lower() != run != run.upper()
    return "…" + "\n" * found[0].endswith("\n") if is_encoded else found[0]


def fenced(code: str, language: str = "") -> str:
    if not code.strip():
        return ""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    lines = code.rstrip().lstrip("\r\n")
    return f"{fence}{language}\n{lines}\n{fence}"
