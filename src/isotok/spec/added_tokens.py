"""Added tokens: strings that are found in the text before the model sees it."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

from isotok.spec.models import Model, Unigram


@dataclass(frozen=True)
class AddedToken:
    id: int
    content: str
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    normalized: bool = False
    special: bool = False

    def stated(self) -> dict[str, Any]:
        """Its content and flags, as a config gives them."""
        return {name: getattr(self, name) for name in _STATED}


_STATED = [field.name for field in fields(AddedToken) if field.name != "id"]


def numbered(
    tokens: Iterable[AddedToken], model: Model, existing: Iterable[AddedToken] = ()
) -> tuple[AddedToken, ...]:
    """Give each token the id that `tokenizers` gives it, which ignores the stated one.

    This is one call of its `add_tokens`, on a tokenizer that has the `existing` ones, which come
    first in the result. Known content keeps its id and takes the later flags, but stays special
    if it ever was. New content counts on from the vocabulary's size or the last existing id, so
    in a vocabulary with gaps it may get the id of an entry.
    """
    by_content = {token.content: token for token in existing}
    size = len(model.pieces if isinstance(model, Unigram) else model.vocab)
    next_id = max([size, *(token.id + 1 for token in by_content.values())])
    for token in tokens:
        if not token.content:
            continue
        earlier = by_content.get(token.content)
        token_id = earlier.id if earlier else model.vocab.get(token.content)
        if token_id is None:
            token_id, next_id = next_id, next_id + 1
        special = token.special or (earlier is not None and earlier.special)
        unchanged = token.id == token_id and token.special == special
        by_content[token.content] = (
            token if unchanged else replace(token, id=token_id, special=special)
        )
    return tuple(by_content.values())
