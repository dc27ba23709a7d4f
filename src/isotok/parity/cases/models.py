"""Inputs for the model: what it lacks, where its choices are close, and its limits."""

from collections.abc import Iterator
from dataclasses import replace

from isotok.parity.cases.case import SURROGATES, Case, packed, spread, tagged
from isotok.parity.subject import Subject
from isotok.reference.models.bpe import BPE
from isotok.spec import models
from isotok.unicode.byte_symbols import SYMBOLS
from isotok.unicode.charset import CODE_SPACE

_RARE = "\u0e5b\ua66e\U00010380\U0001f9ff"
_UNKNOWN_SHAPES = ("{0}", "{0}{0}", "{0}{1}", "{0} {1}", "a{0}", "{0}a", "t{0}he", "a{0}{1}b{0}")
_MOST_MERGED = 20_000
LONGEST_LIMIT = 2**15


def cases(subject: Subject, entries: dict[str, str]) -> Iterator[Case]:
    model = subject.spec.model
    yield from _unknowns(subject)
    repeats = [text[-1] for text in entries.values() if len(text) > 1 and text[-1] == text[-2]]
    chars = list(dict.fromkeys(repeats))[:40]
    runs = (start + char * count for char in chars for count in (3, 5, 7) for start in ("", "a "))
    yield from tagged("model/ties", runs)
    if isinstance(model, models.BPE):
        yield from tagged("model/merge-order", packed([*_contests(subject, model)], 150))
        unreached = _unreached(subject, model, entries)
        yield from tagged("model/ignore_merges", spread(unreached, 100))
    if isinstance(model, models.WordPiece) and model.max_input_chars_per_word <= LONGEST_LIMIT:
        limit = model.max_input_chars_per_word
        inner = [text for token, text in entries.items() if token == subject.prefix + text[0]]
        letters = {len(text.encode()): text for text in reversed(inner) if text.isalpha()}
        words = (char * (limit + extra) for char in letters.values() for extra in (-1, 0, 1))
        yield from tagged("model/max_input_chars_per_word", words)
    stored = subject.stored.truncation or {}
    for limit in (subject.tok.model_max_length, stored.get("max_length", 0)):
        if 0 < limit <= LONGEST_LIMIT:
            yield Case("length-limit", longer_than(subject, limit))


def longer_than(subject: Subject, limit: int) -> str:
    """A text of just over `limit` tokens, if the model has any for it."""
    one, two = (len(subject.ids("a " * count) or ()) for count in (8, 16))
    return "a " * (8 * limit // max(two - one, 8) + 2)


def every_byte() -> dict[int, str]:
    """A character for each byte that UTF-8 can hold."""
    codes = [*range(0x100), *range(0x100, 0x800, 0x40), 0x800, *range(0x1000, CODE_SPACE, 0x1000)]
    chars = [chr(code) for code in reversed(codes) if code not in SURROGATES]
    return dict(sorted({byte: char for char in chars for byte in char.encode()}.items()))


def _unknowns(subject: Subject) -> Iterator[Case]:
    model = subject.spec.model
    feature = "model/byte-fallback" if getattr(model, "byte_fallback", False) else "model/unknown"
    missing = []
    if subject.is_byte_level:
        holders = every_byte().items()
        missing = [char for byte, char in holders if SYMBOLS[byte] not in model.vocab]
    for name, chars in (("model/missing-byte", spread(missing, 24)), (feature, _RARE)):
        texts = (shape.format(char, _RARE[0]) for char in chars for shape in _UNKNOWN_SHAPES)
        yield from tagged(name, texts)
    yield from tagged("model/every-byte", packed([f"t{c}he" for c in every_byte().values()], 64))


def _contests(subject: Subject, model: models.BPE) -> Iterator[str]:
    """Three symbols, of which the middle one has a merge with each of the others."""
    pairs = spread([*zip(model.merges.left, model.merges.right, strict=True)], 3000)
    follower = {left.removeprefix(subject.prefix): right for left, right in reversed(pairs)}
    for left, right in spread(pairs, 900):
        middle = right.removeprefix(subject.prefix)
        if middle in follower:
            yield subject.text_of(left + middle + follower[middle].removeprefix(subject.prefix))


def _unreached(subject: Subject, model: models.BPE, entries: dict[str, str]) -> list[str]:
    """Entries that merging their own text does not give."""
    if not model.ignore_merges:
        vocab = model.vocab
        alone = [token for token in entries if subject.is_byte_level or entries[token][0] == " "]
        return [entries[t] for t in alone if vocab[t] not in (subject.ids(entries[t]) or ())]
    made = set(model.merge_ids[2])
    suspects = [token for token in entries if model.vocab[token] not in made]
    suspects = spread(suspects, _MOST_MERGED) + spread(list(entries), _MOST_MERGED)
    merging = BPE(replace(model, ignore_merges=False, unk_token=None), model.vocab)
    return [entries[token] for token in suspects if len(merging.tokenize(token)) > 1]
