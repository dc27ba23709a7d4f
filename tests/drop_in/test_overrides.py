"""What a subclass or a program replaces is called, and the call still comes down to isotok."""

import copy
import functools
from unittest import mock

import numpy as np
import pytest
import tokenizers
import transformers
from support.data import FIXTURES
from support.drop_in import RELEASE, both, exactly, only_isotok, patched
from support.releases import IS_ALTERED

TEXTS = ["The keeper lit the lamp, and slept until the ferry came.", "a"]
METHODS = [
    *("set_truncation_and_padding", "_get_padding_truncation_strategies", "_convert_encoding"),
    *("_eventual_warn_about_too_long_sequence", "convert_tokens_to_ids", "_encode_plus"),
    *("_decode", "decode"),
    *("_call_one", "encode_plus", "batch_encode_plus", "_batch_encode_plus") * (RELEASE < (5,)),
]


def used(tok):
    results = tok("a"), tok(TEXTS, padding=True, truncation=True, max_length=6), tok.tokenize("a")
    return [*map(exactly, results), tok.batch_decode([tok.encode("a")]), tok.decode([40])]


def subclass_of(tok):
    tok.__class__ = type("Subclass", (type(tok),), {})
    return type(tok)


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("owner", ["instance", "class", "subclass"])
def test_a_method_that_is_replaced_is_called(name, owner):
    def calls(tok):
        expected = used(tok)
        holder = {"instance": lambda tok: tok, "class": type, "subclass": subclass_of}[owner](tok)
        used(tok)
        with mock.patch.object(holder, name, wraps=getattr(tok, name)) as method:
            assert used(tok) == expected
        return method.call_count

    ours, theirs = both("wordpiece")
    with only_isotok(ours):
        found = calls(ours)
    assert found == calls(theirs) > 0


def test_a_subclass_that_sets_its_own_lengths():
    def shortened(tok):
        tok(TEXTS)
        subclass_of(tok).set_truncation_and_padding = lambda self, **_: (
            self._tokenizer.enable_truncation(4)
        )
        return exactly(tok(TEXTS)), tok.encode(TEXTS[0])

    ours, theirs = both("wordpiece")
    with only_isotok(ours):
        found = shortened(ours)
    assert found == shortened(theirs) and len(found[1]) == 4


def test_a_setting_that_a_subclass_computes():
    def padded(tok):
        ids = iter(range(5, 99))
        subclass_of(tok).pad_token_type_id = property(lambda self: next(ids))
        return [tok(TEXTS, padding=True)["token_type_ids"] for _ in range(2)]

    found, expected = map(padded, both("wordpiece"))
    assert found == expected and found[0] != found[1]


def test_a_proxy_in_place_of_the_backend():
    class Shouting:
        def __init__(self, backend):
            vars(self)["backend"] = backend

        def __getattr__(self, name):
            return getattr(self.backend, name)

        def encode_batch(self, texts, **options):
            return self.backend.encode_batch(["ferry"] * len(texts), **options)

        def decode(self, ids, **options):
            return self.backend.decode(ids, **options).upper()

    def proxied(tok):
        before = used(tok)
        tok._tokenizer = Shouting(tok._tokenizer)
        return before, used(tok)

    found, expected = map(proxied, both("wordpiece"))
    assert found == expected and found[0] != found[1]


def test_another_backend_is_adopted():
    ours, theirs = both("wordpiece")
    for tok in (ours, theirs):
        tok("a")
        tok._tokenizer = tokenizers.Tokenizer.from_file(str(FIXTURES / "unigram/tokenizer.json"))
    assert exactly(ours(TEXTS)) == exactly(theirs(TEXTS))
    with only_isotok(ours):
        ours(TEXTS)


def test_a_pad_token_that_is_changed_in_place():
    def padded(tok):
        tok.pad_token = token = tokenizers.AddedToken("[PAD]")
        before = tok(TEXTS, padding=True)["input_ids"]
        token.content = "[MASK]"
        return before, tok(TEXTS, padding=True)["input_ids"]

    found, expected = map(padded, both("wordpiece"))
    assert found == expected and found[0] != found[1]


@pytest.mark.parametrize(
    ("kind", "name"),
    [("LayoutLMv2TokenizerFast", "wordpiece"), ("LayoutXLMTokenizerFast", "unigram")],
)
def test_a_class_that_encodes_in_a_way_of_its_own(kind, name):
    kind = getattr(transformers, kind if RELEASE < (5,) else kind.removesuffix("Fast"))
    with patched():
        ours = kind.from_pretrained(FIXTURES / name)
    theirs, boxes = kind.from_pretrained(FIXTURES / name), {"boxes": [[1, 2, 3, 4]] * 2}
    with only_isotok(ours):
        found = ours(["a", "lamp"], **boxes)
        literal = ours(["a", ours.pad_token], literal=True, **boxes)
    assert exactly(found) == exactly(theirs(["a", "lamp"], **boxes))
    assert ours.pad_token_id not in literal["input_ids"]


def test_shortcuts_are_taken_on_known_code_alone():
    tok = copy.deepcopy(both("wordpiece")[0])
    with mock.patch("isotok.tokenizers.methods._framer_of_one", return_value=None) as backend:
        tok("a"), tok.encode("a"), tok.tokenize("a")
    assert backend.call_count == (3 if IS_ALTERED else 0)


def test_code_that_was_edited_in_memory_is_not_known():
    from isotok.transformers.known import is_known

    name, method = "__init__", transformers.BatchEncoding.__init__
    code = method.__code__.replace(co_consts=(*method.__code__.co_consts, 1))
    edited = type(method)(code, method.__globals__, closure=method.__closure__)
    assert not is_known(edited, name) and not is_known(mock.Mock(wraps=method), name)
    assert is_known(method, name)


def test_a_replaced_decode_gets_the_batch_as_the_library_gives_it():
    def given(tok):
        with mock.patch.object(tok, "decode", return_value=["a"]) as decode:
            tok.batch_decode(np.array([[40, 41]]))
        return repr(decode.call_args)

    found, expected = map(given, both("wordpiece"))
    assert found == expected


def test_a_subclass_whose_methods_are_no_plain_functions():
    class Odd(type(both("wordpiece")[1])):
        tokenize = staticmethod(str.split)
        encode = functools.lru_cache(lambda self, text: [len(text)])

    with patched():
        tok = Odd.from_pretrained(FIXTURES / "wordpiece")
        assert (tok.tokenize("a b"), tok.encode("a b")) == (["a", "b"], [3])
        assert tok.encode.cache_info().misses == 1


def test_a_mixin_still_restores_the_state_of_a_copy():
    class Counting:
        def __setstate__(self, state):
            vars(self).update(state, copies=state.get("copies", 0) + 1)

    for tok in both("wordpiece"):
        tok.__class__ = type("Subclass", (type(tok), Counting), {})
        assert copy.copy(tok).copies == 1
