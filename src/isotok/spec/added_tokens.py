"""Added tokens: strings that are found in the text before the model sees it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from isotok.spec.models import Model, Unigram


@dataclass(frozen=True, slots=True)
class AddedToken:
    id: int
    content: str
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    normalized: bool = False
    special: bool = False


def numbered(tokens: Iterable[AddedToken], model: Model) -> tuple[AddedToken, ...]:
    """Give each token the id that `tokenizers` gives it, which ignores the stated one.

    Known content keeps its id and takes the later flags; new content takes the next free id.
    """
    next_id = len(model.pieces if isinstance(model, Unigram) else model.vocab)
    by_content: dict[str, AddedToken] = {}
    for token in tokens:
        if not token.content:
            continue
        earlier = by_content.get(token.content)
        token_id = earlier.id if earlier else model.vocab.get(token.content)
        if token_id is None:
            token_id, next_id = next_id, next_id + 1
        by_content[token.content] = replace(token, id=token_id)
    return tuple(by_content.values())
