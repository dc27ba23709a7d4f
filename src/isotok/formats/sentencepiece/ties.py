"""Among merges of equal score SentencePiece takes the leftmost, which no order of ranks can say.

The two ways agree if tied pieces never compete for a character: neither they, nor the better
pieces that each sets off at once. Pieces that are runs of one character do compete, but Llama's
spaces come out the same in both ways, so for runs both are tried.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby

from isotok.spec.models import Merges

_LONGEST_RUN = 64


def competing_pieces(costs: Mapping[str, float], merges: Merges) -> Iterator[tuple[str, str]]:
    """Pairs of tied pieces on which ranks may give other ids. `merges` are in order of cost."""
    pairs = list(zip(merges.left, merges.right, strict=True))
    ranks = {pair: float(rank) for rank, pair in enumerate(pairs)}
    groups = (set(group) for _, group in groupby(map("".join, pairs), key=costs.__getitem__))
    ties = [sorted(group, key=lambda text: (len(text), text)) for group in groups if len(group) > 1]
    grows_into = defaultdict(set)
    for left, right in pairs if ties else ():
        grows_into[left].add(left + right)
        grows_into[right].add(left + right)

    for tied in ties:
        families = {text: _set_off(text, costs, grows_into) for text in tied}
        for _, group in groupby(sorted(filter(_is_run, tied)), key=lambda run: run[0]):
            runs = list(group)
            members = set().union(*(families[run] for run in runs))
            if len(runs) > 1 and all(map(_is_run, members)) and _agree(runs, costs, ranks):
                families = {text: family for text, family in families.items() if text not in runs}
                families[runs[0]] = members
        yield from _overlapping(families)


def by_score(text: str, costs: Mapping[str, float]) -> list[str]:
    """The parts that SentencePiece makes of `text`."""
    return _merged(text, lambda pair: costs.get(pair[0] + pair[1]))


def _set_off(text: str, costs: Mapping[str, float], grows_into: Mapping[str, set[str]]) -> set[str]:
    """`text`, and the better pieces that can be made of it."""
    family, new = {text}, {text}
    while new:
        grown = (piece for part in new for piece in grows_into.get(part, ()))
        new = {piece for piece in grown if costs[piece] < costs[text]} - family
        family |= new
    return family


def _is_run(text: str) -> bool:
    return len(set(text)) == 1


def _agree(
    runs: Sequence[str], costs: Mapping[str, float], ranks: Mapping[tuple[str, str], float]
) -> bool:
    longest = len(runs[-1])
    tried = (runs[0][0] * length for length in range(4 * longest))
    return longest <= _LONGEST_RUN and all(
        by_score(run, costs) == _merged(run, ranks.get) for run in tried
    )


def _overlapping(families: Mapping[str, set[str]]) -> Iterator[tuple[str, str]]:
    """The families of which one has a piece that starts inside a piece of the other."""
    whole, starting = defaultdict(list), defaultdict(list)
    for name, family in families.items():
        for text in sorted(family):
            whole[text].append(name)
            for end in range(1, len(text) + 1):
                starting[text[:end]].append(name)
    for name, family in families.items():
        for text in sorted(family):
            for start in range(len(text)):
                for end in range(start + 1, len(text) + 1):
                    if (part := text[start:end]) not in starting:
                        break
                    others = (starting if end == len(text) else whole).get(part, ())
                    yield from ((name, other) for other in others if other != name)


def _merged(text: str, cost_of: Callable[[tuple[str, str]], float | None]) -> list[str]:
    parts = list(text)
    while choices := [
        (cost, index)
        for index in range(len(parts) - 1)
        if (cost := cost_of((parts[index], parts[index + 1]))) is not None
    ]:
        _, index = min(choices)
        parts[index : index + 2] = [parts[index] + parts[index + 1]]
    return parts
