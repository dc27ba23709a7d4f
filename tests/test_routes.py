"""A call that is repeated passes by the method's Python code, and must not differ for that."""

import gc
import inspect
import pickle
import sys
import weakref
from unittest import mock

import pytest
from support.data import FIXTURES

from isotok import Tokenizer

pytest.importorskip("isotok._kernel")

TEXT = "a b c a b"


@pytest.fixture
def tok(folder):
    return Tokenizer.from_pretrained(folder)


@pytest.fixture(scope="module")
def folder():
    return FIXTURES / "byte-fallback"


def frames_of(call):
    names = []
    sys.setprofile(lambda frame, event, _: event == "call" and names.append(frame.f_code.co_name))
    try:
        call()
    finally:
        sys.setprofile(None)
    return names[1:]


def test_a_repeated_call_runs_no_python(tok):
    calls = [
        lambda: tok.encode(TEXT),
        lambda: tok.encode(text=TEXT, add_special_tokens=False),
        lambda: tok.encode(TEXT, truncation=True, max_length=int("1000")),
        lambda: tok.tokenize(TEXT),
        lambda: tok.decode([1, 2], True),
    ]
    assert all(frames_of(call) for call in calls)
    assert not any(frames_of(call) for call in calls)


def outcome(method, *arguments, **options):
    try:
        result = method(*arguments, **options)
    except (TypeError, ValueError) as error:
        return type(error), str(error)
    return dict(result) if hasattr(result, "keys") else result


def test_calls_that_look_alike_get_their_own_answers(tok):
    lengths = [*range(2, 40), 3.0, True, "3", None]
    calls = [
        *(("encode", [TEXT * 9], {"truncation": True, "max_length": n}) for n in lengths),
        *(("encode", [TEXT], {name: False}) for name in ("add_special_tokens", "literal", "wrong")),
        *(("encode", [TEXT, pair], {}) for pair in (None, "b", "c", "")),
        *(("encode", [text], {}) for text in (TEXT, [TEXT], b"a", None)),
        *(("__call__", texts, {}) for texts in ([TEXT], [TEXT, "b"], [[TEXT]], [TEXT, None], [1])),
        ("__call__", [TEXT, None, "b"], {}),
        ("__call__", [], {"text": TEXT, "text_pair": "b"}),
        ("__call__", [], {"text_pair": "b", "text": TEXT}),
        *(("tokenize", [TEXT, *more], {}) for more in ([], ["b"], [None, True])),
        *(("decode", [ids], {}) for ids in ([1, 2], [[1], [2]], [], 1, (1, 2), ["a"])),
        *(("decode", [[1, 2]], {"errors": errors}) for errors in ("strict", "wrong")),
    ]
    for name, arguments, options in calls * 2:
        expected = outcome(getattr(Tokenizer, name).__wrapped__, tok, *arguments, **options)
        for _ in range(2):
            assert outcome(getattr(tok, name), *arguments, **options) == expected


def test_each_call_that_should_warn_does(tok):
    tok = tok.replace(pad_token="a")
    for _ in range(3):
        with pytest.warns(UserWarning, match="max_length has no effect"):
            tok(TEXT, padding=True, max_length=4)


def test_methods_can_be_inspected_and_pickled(tok):
    assert next(iter(inspect.signature(tok.encode).parameters)) == "text"
    assert "return_tensors" in inspect.signature(tok).parameters
    assert tok.decode.__doc__.startswith("The text of")
    assert pickle.loads(pickle.dumps(tok.encode))(TEXT) == tok.encode(TEXT)
    assert pickle.loads(pickle.dumps(Tokenizer.encode)) is Tokenizer.encode


@pytest.mark.parametrize("name", ["__call__", "encode", "tokenize", "decode"])
def test_methods_pass_for_functions(tok, name):
    method, bound = getattr(Tokenizer, name), getattr(tok, name)
    assert inspect.getfullargspec(bound) == inspect.getfullargspec(method.__wrapped__)
    assert (name, method) in inspect.getmembers(Tokenizer, inspect.isfunction)
    assert weakref.WeakMethod(bound)() == bound


def test_a_test_can_spy_on_a_method(tok):
    expected = tok.encode(TEXT)
    with mock.patch.object(Tokenizer, "encode", autospec=True, side_effect=Tokenizer.encode) as spy:
        assert tok.encode(TEXT) == expected
    spy.assert_called_once_with(tok, TEXT)


def test_a_subclass_can_wrap_a_method(folder):
    class Upper(Tokenizer):
        def encode(self, text, **options):
            return super().encode(text.upper(), **options)

    assert Upper.from_pretrained(folder).encode(TEXT) == (
        Tokenizer.from_pretrained(folder).encode(TEXT.upper())
    )


def test_routes_do_not_keep_a_tokenizer_alive(folder):
    tok = Tokenizer.from_pretrained(folder)
    tok(TEXT), tok.encode(TEXT), tok.decode([1])
    runtime = weakref.ref(vars(tok)["_runtime"])
    del tok
    gc.collect()
    assert runtime() is None
