"""Inputs for a pattern: a match of every branch, at every bound, and the edges of its classes."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import product

from isotok.parity.cases.case import SURROGATES, Case, class_probes, edges, packed, spread, tagged
from isotok.spec.patterns import tree
from isotok.unicode.charset import CharSet

# A class is stood for by those of these that it holds: they are likely to have merges.
_FAMILIAR = " eT1.\n'\r\t/é灯\u0301\xa0٣"
_CONTEXTS = ("{0}", "the{0}", "{0}the", "a {0} a", "{0}{0}", "1{0}1", ".{0}.", "\n{0}")
_MOST_REPEATS = 300


def cases(feature: str, pattern: tree.Node, entries: list[str]) -> Iterator[Case]:
    """`entries` has the texts of the vocabulary, sorted."""
    options = branches(pattern)
    for number, branch in spread([*enumerate(options, start=1)], 40):
        matches = spread(_samples(branch), 100)
        texts = [context.format(match) for match in spread(matches, 20) for context in _CONTEXTS]
        texts += packed([text for match in matches for text in _overrun(match, entries)], 60)
        yield from tagged(f"{feature}/branch-{number}", texts)
    if len(options) > 40:
        yield from tagged(f"{feature}/branches", (_samples(branch)[0] for branch in options))
    yield from tagged(f"{feature}/class-edge", class_probes(edges(_classes(pattern)), 700))


def branches(pattern: tree.Node) -> tuple[tree.Node, ...]:
    return pattern.options if isinstance(pattern, tree.Alternation) else (pattern,)


def _overrun(match: str, entries: list[str]) -> Iterator[str]:
    """`match`, continued so that an entry lies across its end. That shows a missing cut."""
    for tail in dict.fromkeys([match, match[1:], match[-1:]]):
        start, stop = bisect_right(entries, tail), bisect_right(entries, tail + "\U0010ffff")
        for index in spread(range(start, stop), 4) if tail else ():
            yield match + entries[index][len(tail) :][:12]


def _samples(node: tree.Node) -> list[str]:
    """Texts that match or just fail to; never none. The first is the plainest."""
    match node:
        case tree.Chars(members):
            return _members(members)
        case tree.Alternation(options):
            return [text for option in options for text in _samples(option)]
        case tree.Concat(items):
            return _varied([_samples(item) for item in items])
        case tree.Repeat(item, least, most):
            plain, *others = _samples(item)
            bounds = [max(least, 1), least, least + 1, *([3] if most is None else [most, most + 1])]
            runs = [plain * min(count, _MOST_REPEATS) for count in bounds]
            mixed = [other * min(max(least, 1), _MOST_REPEATS) for other in others]
            return list(dict.fromkeys([*runs, *mixed, *(plain + other for other in others[:2])]))
        case tree.Atomic(item) | tree.Group(item):
            return _samples(item)
        case tree.Look(item):
            return ["", *_samples(item)[:3]]
        case tree.Backreference() | tree.SearchStart():
            return [""]  # the context that doubles a sample supplies the repeat


def _varied(parts: list[list[str]]) -> list[str]:
    """Every choice for each part in turn, with the others at their plainest."""
    if len(parts) <= 2:
        return ["".join(choice) for choice in product(*(spread(part, 24) for part in parts))]
    plain = [part[0] for part in parts]
    varied = [
        "".join([*plain[:index], choice, *plain[index + 1 :]])
        for index, part in enumerate(parts)
        for choice in part[1:]
    ]
    return ["".join(plain), *varied]


def _members(members: CharSet) -> list[str]:
    members -= SURROGATES
    if len(members) <= 4:
        return sorted(map(chr, members), key=lambda char: not "a" <= char <= "z") or [""]
    return [char for char in _FAMILIAR if ord(char) in members][:4] or [chr(members.edges[0])]


def _classes(node: tree.Node) -> Iterator[CharSet]:
    match node:
        case tree.Chars(members):
            yield members
        case tree.Concat(inner) | tree.Alternation(inner):
            for item in inner:
                yield from _classes(item)
        case tree.Repeat(item) | tree.Atomic(item) | tree.Look(item) | tree.Group(item):
            yield from _classes(item)
