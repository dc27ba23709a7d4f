"""Encodings under `isotok.tiktoken.patch()`, against tiktoken itself.

ISOTOK_ALL_TEXT=1 takes every code point for the real encodings, in place of a share.
"""

import copy
import inspect
import os
import pickle
import subprocess
import sys
import threading
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tiktoken
from hypothesis import given, settings
from hypothesis import strategies as st
from support.data import sample
from support.encodings import (
    SPECIALS,
    adopted,
    both,
    only_isotok,
    patched,
    plain,
    real,
    small,
    texts_left_to_tiktoken,
)
from support.other_formats import TOKENS, texts
from support.systems import needs_fork
from tiktoken import Encoding, get_encoding

from isotok import Tokenizer
from isotok.tiktoken import engine_of, patch, unpatch

pytest.importorskip("isotok._kernel", reason="isotok was built without a C++ compiler")
pytestmark = pytest.mark.filterwarnings("error:tiktoken runs")

STEP = 1 if os.environ.get("ISOTOK_ALL_TEXT") else 151
TEXT = "the 123 aaaa<|end|>é's\n\n"
ALL = {"allowed_special": "all"}
BYTES = TOKENS[:256]


def outcome(function, *arguments, **options):
    try:
        result = function(*arguments, **options)
    except Exception as error:
        return type(error), str(error)
    if isinstance(result, np.ndarray):
        return result.tolist(), result.dtype, result.flags.writeable
    return result


def python(code, *arguments, given=b""):
    command = [sys.executable, "-W", "error:tiktoken runs", "-c", code, *arguments]
    done = subprocess.run(command, input=given, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().strip()


@pytest.fixture(scope="module")
def pair():
    return both(small())


@pytest.fixture
def registered(monkeypatch):
    """The name of an encoding that `get_encoding` makes without a download."""
    monkeypatch.setattr(tiktoken.registry, "ENCODINGS", {})
    constructors = {"cl100k_base": lambda: {"name": "cl100k_base", **small()}}
    monkeypatch.setattr(tiktoken.registry, "ENCODING_CONSTRUCTORS", constructors)
    return "cl100k_base"


PARTS = [*SPECIALS, "<|", "|>", "the", " ", "\n", "aa", "12", "'S", "é", "😀", "\ud83d", "\ude00"]
TEXTS = st.lists(st.sampled_from(PARTS) | st.text(max_size=3), max_size=6).map("".join)
NO_TEXTS = st.sampled_from([b"the", None, 5, ["the"], np.str_("the<|far|>")])
NAMED = st.sampled_from([*SPECIALS, *SPECIALS, "the", "<|other|>", "", b"the", 5])
KINDS = st.sampled_from([set, set, frozenset, tuple, list, dict.fromkeys])
RULE = st.sampled_from(["all", "all", (), set(), None, "<|end|>"]) | st.builds(
    # Of two disallowed tokens at one place, tiktoken names either, so "" comes alone.
    lambda kind, tokens: kind([""] if "" in tokens else tokens),
    KINDS,
    st.lists(NAMED, max_size=2),
)
RULES = st.fixed_dictionaries({}, optional={"allowed_special": RULE, "disallowed_special": RULE})


@pytest.mark.slow
@settings(max_examples=500)
@given(TEXTS | TEXTS | NO_TEXTS, RULES)
def test_a_text_gives_the_same_result_or_error(pair, text, rules):
    calls = {"encode": rules, "encode_to_numpy": rules, "encode_ordinary": {}}
    for name in calls.keys() & dir(Encoding):
        ours, theirs = (outcome(getattr(each, name), text, **calls[name]) for each in pair)
        assert ours == theirs


@settings(max_examples=150)
@given(
    st.lists(TEXTS, max_size=3) | st.lists(TEXTS | NO_TEXTS, max_size=2) | NO_TEXTS,
    RULES,
    st.sampled_from([1, 2, 8, 8, 0, None, "2"]),
)
def test_a_batch_gives_the_same_result_or_error(pair, batch, rules, threads):
    for name, options in ("encode_batch", rules), ("encode_ordinary_batch", {}):
        ours, theirs = (
            outcome(getattr(each, name), batch, num_threads=threads, **options) for each in pair
        )
        assert ours == theirs


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("the <|a|>", {}),
        ("the <|a|>", {"allowed_special": set(), "disallowed_special": "all"}),
        (TEXT, ALL),
        (TEXT, {"allowed_special": {"<|end|>", "<|other|>"}}),
        (TEXT, {"disallowed_special": ()}),
        (TEXT, {"disallowed_special": {"<|far|>"}}),
    ],
)
def test_isotok_does_the_work(pair, text, rules):
    ours, theirs = pair
    expected, ordinary = theirs.encode(text, **rules), theirs.encode_ordinary(text)
    with only_isotok():
        assert ours.encode(text=text, **rules) == expected
        assert ours.encode_batch([text, ""], **rules) == [expected, []]
        assert ours.encode_batch(iter([text]), **rules) == [expected]
        assert ours.encode_ordinary(text) == ordinary
        assert ours.encode_ordinary_batch((text, text), num_threads=1) == [ordinary] * 2
        if hasattr(ours, "encode_to_numpy"):
            assert ours.encode_to_numpy(text, **rules).tolist() == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cl100k", "o200k"])
def test_real_encodings_on_documents_and_code_points(name):
    ours, theirs = both(real(name))
    scalars = [chr(code) for code in range(0, 0x110000, STEP) if not 0xD800 <= code < 0xE000]
    probes = [
        "".join(f"{c}{c} {c}a{c}A'{c}e 1{c}\n" for c in scalars[start : start + 500])
        for start in range(0, len(scalars), 500)
    ]
    for text in [*sample(), *probes, "".join(theirs.special_tokens_set)]:
        expected = theirs.encode(text, **ALL)
        with only_isotok():
            assert ours.encode(text, **ALL) == expected


@settings(max_examples=30)
@given(
    st.lists(st.text("abé ", min_size=2, max_size=5), unique=True, max_size=14),
    st.lists(st.text("abé ", max_size=120), min_size=8, max_size=8),
    st.sampled_from([r"\S+", r"[\s\S]+", r" ?\p{L}++"]),
    st.randoms(),
)
def test_ranks_in_any_order(words, samples, pattern, random):
    tokens = [*BYTES, b"", b"\xa9a", b"\xc3\xa9", *(word.encode() for word in words)]
    random.shuffle(tokens)
    ours, theirs = both(small(tokens, pattern))
    expected = theirs.encode_batch(samples + words)
    with only_isotok():
        assert ours.encode_batch(samples + words) == expected


@pytest.mark.parametrize(
    "specials",
    [
        {},
        {"<a>": 300, "<b>": 300},
        {"<a>": 300, "<a>x": 301, "<a>xy": 302, "x<": 303},
        {"<a>": 97},
        {"the": 300, "<é>": 301},
        {"<a>": 2**31},
    ],
    ids=str,
)
def test_odd_special_tokens(specials):
    ours, theirs = both(small(pattern=r"\S+|\s", specials=specials))
    choices = [ALL, {}, {"disallowed_special": ()}]
    choices += [{"allowed_special": {token}, "disallowed_special": ()} for token in specials]
    for text in texts(*specials, "x"):
        for rules in choices:
            assert outcome(ours.encode, text, **rules) == outcome(theirs.encode, text, **rules)
    with only_isotok():
        assert ours.encode("aa") == [TOKENS.index(b"aa")]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (small(pattern=r"\b\w+"), r"escape `\\b`"),
        (small(pattern=r"\s*\w*"), "can match an empty text"),
        (small(pattern=r"\w+(?=aa)|."), "the kernel cannot run"),
        (small(TOKENS[1:]), "single byte 0x00"),
    ],
)
def test_what_cannot_be_exact_is_left_to_tiktoken_with_one_warning(arguments, reason):
    ours = adopted(arguments)
    with pytest.warns(UserWarning, match=f"without isotok: .*{reason}") as caught:
        assert [engine_of(ours), engine_of(ours)] == ["tiktoken"] * 2
        assert ours.encode("the aaa") == plain(arguments).encode("the aaa")
    assert [each.filename for each in caught] == [__file__]


def test_changes_to_an_encoding_count_as_they_do_in_tiktoken():
    arguments = small()
    ours, theirs = adopted(arguments), plain(arguments)
    arguments["mergeable_ranks"][b"zork"] = 290
    assert engine_of(ours) == "native"
    assert ours.encode("zork") == theirs.encode("zork") == list(b"zork")
    for each in ours, theirs:
        each.special_tokens_set.add("zork")
    assert outcome(ours.encode, "zork") == outcome(theirs.encode, "zork") != list(b"zork")
    ours._core_bpe = plain(arguments)._core_bpe
    assert (ours.encode_ordinary("zork"), engine_of(ours)) == ([290], "tiktoken")


class Lowering(Encoding):
    def encode(self, text, **rules):
        return super().encode(text.lower(), **rules)


def test_overrides_are_honoured():
    ours, theirs = both(small(), Lowering)
    assert type(ours) is Lowering
    expected = theirs.encode("the")
    with only_isotok():
        assert ours.encode_batch(["THE"]) == [ours.encode("THE")] == [expected]
    ours.encode_ordinary = len
    assert ours.encode_ordinary_batch(["THE"]) == [3]
    ours.encode_ordinary = adopted(small(BYTES)).encode_ordinary
    assert ours.encode_ordinary_batch(["the"]) == [list(b"the")]


def test_a_method_that_the_program_has_replaced_stays(monkeypatch):
    with patched():
        pass
    monkeypatch.setattr(Encoding, "encode", lambda self, text, **rules: [7])
    ours = adopted(small())
    assert ours.encode_batch(["the"]) == [ours.encode("the")] == [[7]]


def attributes():
    owners = Encoding, tiktoken, tiktoken.core, tiktoken.registry, tiktoken.model
    return [{name: id(value) for name, value in vars(owner).items()} for owner in owners]


def test_unpatch_puts_back_every_attribute_and_adopted_encodings_stay(registered):
    with patched():
        pass
    before, finders = attributes(), list(sys.meta_path)
    signature = inspect.signature(plain(small()).encode)
    patch(), patch()
    ours = get_encoding(registered)
    assert inspect.signature(ours.encode) == signature
    assert engine_of(ours) == "native"
    unpatch(), unpatch()
    assert (attributes(), sys.meta_path) == (before, finders)
    assert inspect.signature(ours.encode) == signature
    assert tiktoken.registry.ENCODINGS[registered] is ours
    with only_isotok():
        assert ours.encode("the") == [258]
    assert engine_of(plain(small())) == "tiktoken"
    unpatch()
    assert attributes() == before


def test_a_method_outlives_the_name_of_its_encoding():
    encode = adopted(small()).encode
    assert pickle.loads(pickle.dumps(encode))("the") == encode("the") == [258]


def test_an_earlier_encoding_is_adopted_only_when_it_is_handed_out(registered):
    earlier, listed = plain(small()), get_encoding(registered)
    with patched():
        pickle.dumps(listed)
        assert [engine_of(earlier), engine_of(listed)] == ["tiktoken"] * 2
        assert tiktoken.encoding_for_model("gpt-4") is listed
        assert [engine_of(earlier), engine_of(listed)] == ["tiktoken", "native"]


def test_copies_and_pickles(registered):
    expected = plain(small()).encode(TEXT, **ALL)
    with patched():
        for ours in plain(small()), get_encoding(registered):
            for other in copy.copy(ours), copy.deepcopy(ours), pickle.loads(pickle.dumps(ours)):
                assert (type(other), engine_of(other)) == (Encoding, "native")
                assert other.encode(TEXT, **ALL) == expected
    assert copy.deepcopy(adopted(small())).encode(TEXT, **ALL) == expected


@pytest.mark.parametrize("pickler", ["pickle", "cloudpickle"])
def test_pickles_load_without_isotok(pickler):
    dumps, earlier = pytest.importorskip(pickler).dumps, plain(small())
    with patched():
        ours = plain(small())
        assert engine_of(ours) == "native"
        during = dumps([ours, ours.encode, earlier.encode, Encoding.encode])
    code = (
        "import pickle, sys; sys.modules['isotok'] = None\n"
        "(enc, a, b, unbound), c = pickle.load(sys.stdin.buffer), pickle.load(sys.stdin.buffer)\n"
        "print(*(f('the') for f in (enc.encode, a, b, c)), unbound(enc, 'the'))"
    )
    assert python(code, given=during + dumps(ours.encode)) == " ".join(["[258]"] * 5)


def test_an_encoding_is_freed_at_once():
    with patched():
        ours = plain(small())
        assert engine_of(ours) == "native"
        weak = weakref.ref(ours)
        del ours
        assert weak() is None


def test_tables_are_compiled_on_demand_and_shared(tmp_path, monkeypatch):
    monkeypatch.setenv("ISOTOK_CACHE", str(tmp_path))
    ours, million = adopted(small()), "the aaa " * 125_000
    with texts_left_to_tiktoken() as left:
        ours.encode("the"), ours.encode(million)
    assert ("the" in left, million in left, os.listdir(tmp_path)) == (True, True, [])
    ours.encode_ordinary_batch([million] * 8)
    with only_isotok():
        assert ours.encode("the") == [258]
    stored = sorted(os.listdir(tmp_path))
    Tokenizer.from_tiktoken(plain(small()))
    assert sorted(os.listdir(tmp_path)) == stored != []
    with texts_left_to_tiktoken() as left:
        adopted(small()).encode(million)  # enough to look the tables up
    assert million not in left


@needs_fork
def test_threads_and_a_fork_during_the_start(monkeypatch):
    from isotok.tiktoken import starter

    ours, started, parent = adopted(small()), starter._started, os.getpid()
    has_begun, may_end = threading.Event(), threading.Event()

    def slowly(*arguments):
        has_begun.set()
        assert os.getpid() != parent or may_end.wait(60)
        return started(*arguments)

    monkeypatch.setattr(starter, "_started", slowly)
    with ThreadPoolExecutor(4) as pool:
        engine = pool.submit(engine_of, ours)
        assert has_begun.wait(60)
        assert ours.encode("the " * 300_000)[:2] == [258, 259]  # tiktoken's, without waiting
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            if not (child := os.fork()):
                try:
                    os._exit((engine_of(ours), ours.encode("the")) != ("native", [258]))
                finally:
                    os._exit(2)
        assert os.waitpid(child, 0)[1] == 0
        may_end.set()
        assert engine.result() == "native"
        expected = plain(small()).encode_ordinary_batch(texts())
        with only_isotok():
            assert list(pool.map(ours.encode_ordinary, texts())) == expected


def test_the_patch_waits_for_the_program_to_import_tiktoken():
    code = f"""
import sys, isotok.tiktoken
isotok.tiktoken.patch()
print(sys.modules.keys() & {{"tiktoken", "transformers", "tokenizers"}})
from tiktoken import Encoding
ours = Encoding("test", **{small()})
ours.encode("the")
print("isotok.formats" in sys.modules, isotok.tiktoken.engine_of(ours))
"""
    assert python(code).split() == ["set()", "False", "native"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (' = "all",', " = (),"),
        ("_core_bpe.encode(text,", "_core_bpe.encode(text.lower(),"),
        ("_core_bpe", "_engine"),
        ("_pat_str", "_pattern"),
    ],
)
def test_another_release_is_only_slower(old, new):
    code = f"""
import inspect, warnings, tiktoken, isotok.tiktoken
exec(inspect.getsource(tiktoken.core).replace({old!r}, {new!r}), vars(tiktoken.core))
tiktoken.Encoding = tiktoken.core.Encoding
theirs = tiktoken.Encoding("test", **{small()})
with warnings.catch_warnings(record=True, action="always") as caught:
    isotok.tiktoken.patch()
    ours = tiktoken.Encoding("test", **{small()})
    print(isotok.tiktoken.engine_of(ours), len(caught), ours.encode("THE") == theirs.encode("THE"))
"""
    assert python(code) == "tiktoken 1 True"


def test_engine_of_takes_only_encodings():
    with pytest.raises(TypeError, match=r"expected a tiktoken\.Encoding; found str"):
        engine_of("o200k_base")
