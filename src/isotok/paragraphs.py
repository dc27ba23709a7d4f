"""Encode a text line by line, each line between `<text>` and `</text>`, as dlib does."""

from isotok.tokenizer import Tokenizer

_MARKS = "<text>", "</text>"


def encode_paragraphs(tokenizer: Tokenizer, text: str) -> list[int]:
    """Cut at LF and drop the empty lines. A special token that a line spells stays plain text."""
    if not isinstance(text, str):
        raise TypeError(f"expected a str, not {type(text).__name__}")
    specials = {t.content: id for id, t in tokenizer.added_tokens_decoder.items() if t.special}
    if missing := [mark for mark in _MARKS if mark not in specials]:
        raise ValueError(
            f"paragraphs need the special token {missing[0]}, which this tokenizer lacks; train "
            f"with the dlib preset, or add it: with_tokens({list(_MARKS)}, special=True)"
        )
    start, end = (specials[mark] for mark in _MARKS)
    ids = []
    for line in filter(None, text.split("\n")):
        ids += [start, *tokenizer.encode(line, add_special_tokens=False, literal=True), end]
    return ids
