"""Byte-level BPE as trainers state it: ids 0 to 255 are the bytes, and a merge is a pair of ids."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from isotok.spec.models import BPE, Merges
from isotok.spec.pre_tokenizers import ByteLevel
from isotok.unicode.byte_symbols import SYMBOLS, from_symbols

Pair: TypeAlias = tuple[int, int]

NO_SPLIT = ByteLevel(add_prefix_space=False, use_regex=False)


def model_of_pairs(pairs: Iterable[Pair], between: Sequence[str] = ()) -> BPE:
    """Ids go to the bytes, then to the tokens in `between`, then to the merges in order."""
    tokens, lefts, rights = [*SYMBOLS, *between], [], []
    for left, right in pairs:
        lefts.append(tokens[left])
        rights.append(tokens[right])
        tokens.append(tokens[left] + tokens[right])
    return BPE({token: id for id, token in enumerate(tokens)}, Merges(lefts, rights))


def passes_for_bytes(special: str) -> bool:
    """Would this special token take a byte's id, or be decoded as other text than it is?"""
    spelled = from_symbols(special)
    return spelled is not None and (len(spelled) <= 1 or spelled != special.encode())
