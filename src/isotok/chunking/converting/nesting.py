"""Keep a page shallow. For many tags, HTML's parsing rules search all elements that are open."""

import re
from collections import Counter

_DEEPEST = 200  # elements of one name; browsers, too, flatten what is very deep
_MOST_NAMES = 200  # further ones count as one
_VOID = "area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr"
_ENDED_BY_THE_NEXT = "a|dd|dt|li|option|p|tbody|td|th|tr"
_TAG = re.compile(
    rf"<(/?)(?!(?:{_VOID}|{_ENDED_BY_THE_NEXT})[\s/>])([a-z][^\s/<>]*+)[^<>]*+>", re.IGNORECASE
)


def flattened(page: str) -> str:
    """With spaces for the tags that are too deep. Their text stays."""
    depths: Counter[str] = Counter()

    def unless_too_deep(tag: re.Match[str]) -> str:
        source, is_end, name = tag[0], tag[1], tag[2].lower()
        if len(depths) >= _MOST_NAMES and name not in depths:
            name = ""
        depth = depths[name] + (not is_end)
        depths[name] = max(depth - bool(is_end), 0)
        return source if depth <= _DEEPEST else " "

    return _TAG.sub(unless_too_deep, page)
