"""A tokenizer that isotok has adopted, beside one that its library runs."""

import re
import sys
import warnings
from contextlib import contextmanager
from functools import wraps

import tokenizers
import transformers

import isotok
from support.data import FIXTURES

RELEASE, BACKEND_RELEASE = (
    tuple(map(int, library.__version__.split(".")[:3])) for library in (transformers, tokenizers)
)
CUTS_EARLY = (0, 23) <= BACKEND_RELEASE < (0, 23, 3)  # and so loses windows
# There this key is a mapping, so the list in a fixture's config has to be passed over.
IN_VERSION_4 = {"extra_special_tokens": {}} if RELEASE < (5,) else {}
COLUMNS = (
    *("ids", "type_ids", "attention_mask", "special_tokens_mask", "offsets", "tokens"),
    *("word_ids", "sequence_ids", "n_sequences"),
)


def both(folder, **options):
    """A name without a slash is that of a fixture."""
    folder = folder if "/" in str(folder) else FIXTURES / folder
    kinds = isotok.AutoTokenizer, transformers.AutoTokenizer
    return [kind.from_pretrained(folder, **IN_VERSION_4, **options) for kind in kinds]


@contextmanager
def patched(stand_in=isotok):
    stand_in.patch()
    try:
        yield
    finally:
        stand_in.unpatch()


def adopted(make):
    """What `make` gives under the patch, and without it."""
    with patched(isotok.tokenizers):
        ours = make()
    return ours, make()


def backend_of(tok):
    return getattr(tok, "backend_tokenizer", tok)


_listeners = []


def _is_empty(given=None, *_):
    return isinstance(given, list) and not given


def _spied(method):
    """It lies under isotok's hooks, as this module is imported before any test runs."""

    @wraps(method)
    def spying(backend, /, *arguments, **options):
        is_a_probe = sys._getframe(1).f_code.co_name == "check_added_tokens"
        if not is_a_probe and not _is_empty(*arguments, *options.values()):
            for calls in _listeners:
                calls.append((backend, method.__name__, arguments))
        return method(backend, *arguments, **options)

    return spying


for _name, _method in list(vars(tokenizers.Tokenizer).items()):
    if re.fullmatch(r"(async_)?(en|de)code(_batch(_fast)?)?", _name):
        setattr(tokenizers.Tokenizer, _name, _spied(_method))


@contextmanager
def library_calls(*toks):
    """Afterwards, the list has what the library encoded or decoded for these, or else for any."""
    backends, calls = list(map(backend_of, toks)), []
    _listeners.append(calls)
    try:
        yield calls
    finally:
        _listeners.pop()
    calls[:] = [call[1:] for call in calls if not toks or any(call[0] is b for b in backends)]


@contextmanager
def only_isotok(*toks):
    assert [isotok.engine_of(tok) for tok in toks] == ["native"] * len(toks)
    with library_calls(*toks) as calls:
        yield
    assert calls == []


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
    """All that an Encoding holds. The spans come last, as they make a lazy one real."""
    own, windows = columns(encoding), [*map(whole, () if CUTS_EARLY else encoding.overflowing)]
    spans = [encoding.token_to_sequence(index) for index in range(len(encoding))]
    assert columns(encoding) == own
    return own, spans, windows


def outcome(action, *arguments):
    """What it gives or raises. A panic of the backend is no `Exception`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return "gave", action(*arguments)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return "raised", type(error).__name__, str(error)
