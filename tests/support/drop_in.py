"""`isotok.AutoTokenizer` beside the tokenizer that `transformers` runs itself."""

import warnings
from contextlib import contextmanager
from unittest import mock

import tokenizers
import transformers

import isotok
from support.data import FIXTURES

COLUMNS = (
    *("ids", "type_ids", "attention_mask", "special_tokens_mask", "offsets", "tokens"),
    *("word_ids", "sequence_ids", "n_sequences"),
)


def both(folder, **options):
    """A name without a slash is that of a fixture."""
    folder = folder if "/" in str(folder) else FIXTURES / folder
    kinds = isotok.AutoTokenizer, transformers.AutoTokenizer
    return [kind.from_pretrained(folder, **options) for kind in kinds]


@contextmanager
def patched():
    isotok.transformers.patch()
    try:
        yield
    finally:
        isotok.transformers.unpatch()


@contextmanager
def only_isotok(*toks):
    """Fails if the backend of one of these encodes or decodes, or without any, if any does."""
    assert [tok.engine for tok in toks] == ["native"] * len(toks)
    used = []

    def spy(name):
        method = getattr(tokenizers.Tokenizer, name)

        def spying(backend, *arguments, **options):
            if arguments[0] and (not toks or any(backend is t.backend_tokenizer for t in toks)):
                used.append((name, arguments))
            return method(backend, *arguments, **options)

        return mock.patch.object(tokenizers.Tokenizer, name, spying)

    with spy("encode_batch"), spy("decode"):
        yield
    assert used == []


def exactly(value):
    """A result as data that can be compared, with its types, shapes and rows."""
    if isinstance(value, transformers.BatchEncoding):
        rows = value.encodings and [columns(row) for row in value.encodings]
        data = [(key, exactly(column)) for key, column in value.items()]
        return type(value), data, value.n_sequences, rows
    if hasattr(value, "dtype"):
        items = [exactly(row) for row in value] if value.dtype == object else value.tolist()
        return type(value), str(value.dtype), tuple(value.shape), items
    return value


def columns(row):
    return {name: getattr(row, name) for name in COLUMNS}


def whole(encoding):
    """All that an Encoding holds."""
    spans = [encoding.token_to_sequence(index) for index in range(len(encoding))]
    return columns(encoding), spans, [whole(window) for window in encoding.overflowing]


def outcome(action, *arguments):
    """What it gives or raises. A panic of the backend is no `Exception`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return "gave", action(*arguments)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return "raised", type(error).__name__, str(error)
