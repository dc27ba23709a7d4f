"""BPE that is stated as a ranking of tokens: any two neighbours that spell a token may merge.

Listing every split of every token, in the tokens' order, gives the same ids. Whatever surrounds a
token's symbols, the merges among them come as they would alone. So only one of its splits ever
occurs, and the order among the splits of one token decides nothing.
"""

from collections.abc import Container, Iterable

from isotok.spec.models import Merges


def merges_of(ranked: Iterable[str], halves: Container[str]) -> Merges:
    left, right = [], []
    for token in ranked:
        for cut in range(1, len(token)):
            if (head := token[:cut]) in halves and (tail := token[cut:]) in halves:
                left.append(head)
                right.append(tail)
    return Merges(left, right)
