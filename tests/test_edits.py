"""`replace` and `with_tokens` on a running engine give what the loading rules give."""

from operator import methodcaller
from random import Random

import pytest
from support.data import FIXTURES
from support.fixtures import NAMES
from support.folders import small_tokenizer, write_folder
from tokenizers import AddedToken
from transformers.models.auto.tokenization_auto import tokenizer_class_from_name

from isotok import Tokenizer
from isotok.loading.profiles import PROFILES
from isotok.runtime import engines
from isotok.tokenizer import from_source, runtime_of

pytest.importorskip("isotok._kernel")

WORDS = [
    "<new>",
    "hello",
    "Hello",
    "he",
    "a",
    "a b",
    " w",
    "é",
    "灯台",
    "<|en|>",
    "<mask>",
    "\0",
    "",
]
SETTINGS = [
    ("padding_side", "left"), ("truncation_side", "left"), ("model_max_length", 7),
    ("model_input_names", ["input_ids"]), ("split_special_tokens", True),
    ("chat_template", "{{ 1 }}"), ("clean_up_tokenization_spaces", True),
    ("chat_control_tokens", ["a"]),
    ("padding_side", "up"), ("model_max_length", 7.0), ("split_special_tokens", 1),
]  # fmt: skip
# What only steers the shortcut may be more careful after it.
STEERING = {"awaited_tokens": None, "pad_is_free": None}


def random_edit(rng, tok):
    words = [*WORDS, *tok.all_special_tokens[:9]]
    match rng.randrange(4):
        case 0:
            return methodcaller("replace", **dict([rng.choice(SETTINGS)]))
        case 1:
            return methodcaller("replace", pad_token=rng.choice(words))
    flags = ["lstrip", "rstrip", "single_word", "normalized", "special"]
    tokens = [
        word if rng.random() < 0.6 else AddedToken(word, **{f: rng.random() < 0.4 for f in flags})
        for word in rng.choices(words, k=rng.randint(1, 3))
    ]
    return methodcaller("with_tokens", tokens, rng.random() < 0.3)


def outcome(function, *arguments, **options):
    try:
        return function(*arguments, **options)
    except ValueError as error:
        return str(error).partition("needs the unk")[1] or str(error)


def check_edits(folder, as_written, rng, monkeypatch):
    """Returns how many edits did without the rules. The Python engine always takes them."""
    quick = Tokenizer.from_pretrained(folder, as_written=as_written)
    slow = from_source(runtime_of(quick).source, "python")
    loads, start, shortcuts = [], engines.start, 0
    with monkeypatch.context() as patch:
        patch.setattr(engines, "start", lambda *a, **k: loads.append(a[1]) or start(*a, **k))
        for _ in range(4):
            edit = random_edit(rng, quick)
            loads.clear()
            ours, expected = outcome(edit, quick), outcome(edit, slow)
            if isinstance(expected, str):
                assert ours == expected
                continue
            quick, slow, shortcuts = ours, expected, shortcuts + ("auto" not in loads)
            edits = runtime_of(slow).source.edits
            assert runtime_of(quick).settings | STEERING == runtime_of(slow).settings | STEERING, (
                edits
            )
            assert_same_results(quick, slow, rng)
    return shortcuts


def assert_same_results(quick, slow, rng):
    text = "".join(rng.choices([*WORDS, *slow.get_added_vocab(), " ", " ", "\n"], k=30))
    for literal in (False, True):
        options = {"return_offsets_mapping": True, "literal": literal}
        assert outcome(quick, text, "a", **options) == outcome(slow, text, "a", **options), text
        assert outcome(quick.encode, text, literal=literal) == outcome(
            slow.encode, text, literal=literal
        )
    ids = rng.choices([*slow.get_added_vocab().values(), *range(20)], k=12)
    assert quick.decode(ids, True) == slow.decode(ids, True)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_on_the_fixtures(name, monkeypatch):
    rng = Random(name)
    assert (
        sum(check_edits(FIXTURES / name, seed % 3 == 0, rng, monkeypatch) for seed in range(15))
        > 20
    )


@pytest.mark.slow
def test_under_every_class(tmp_path, monkeypatch):
    rng, shortcuts = Random(0), 0
    for name in PROFILES:
        is_unigram = name in ("BarthezTokenizer", "CamembertTokenizer")
        model = getattr(tokenizer_class_from_name(name).model, "__name__", "BPE")
        file = small_tokenizer("Unigram" if is_unigram else model, added=["<mask>"])
        folder = write_folder(tmp_path / name, file, tokenizer_config={"tokenizer_class": name})
        Tokenizer.from_pretrained(folder, engine="python").save_pretrained(folder / "saved")
        for each in (folder, folder / "saved"):
            shortcuts += check_edits(each, False, rng, monkeypatch)
    assert shortcuts > 3 * len(PROFILES)
