"""The promises of `tok.chunk`. Ids come from `transformers`, and graphemes from `regex`."""

from itertools import pairwise

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from support.chunks import assert_promises, texts_of
from support.data import CORPORA, corpus, model_folder
from support.fixtures import ours, theirs

from isotok import Chunk, Tokenizer

MODELS = ["chat-bpe", "byte-fallback", "wordpiece", "unigram"]
STRUCTURES = ["text", "markdown", "rst", "code"]
FAMILY = "👩\u200d👩\u200d👧"
PARTS = [
    *("the", "light", "keeper's", "Größe", "1234", "light" * 8, "x" * 120, "e.g.", "灯台", "の"),
    *(" ", " ", " ", "   ", "\n", "\n\n", "\r\n", "\r\n\r\n", "\t", "\xa0", "\u3000", " " * 50),
    *(". ", "!", "?”", "。", "、", "」", "\u200b", "\0", "\ufeff", "[SEP]", "<|end|>", "</s>"),
    *("# ", "\n## ", "\n- ", "\n  1. ", "\n> ", "\n```", "\n===\n", "\n|-|\n", "|", "\r", "<!--"),
    *("\n    ", "\n}", '"""', "/*", "\n@", "\\\n", "---\n"),
    *("\n.. a::", "::", "\n<Tab>", "\n</Tab>", "\n!!! a"),
    *("\u0301", "\u0301" * 9, "\u0600", "\ufe0f", FAMILY, "🇩🇪", "🇫", "क्षि", "\u1112\u1161\u11ab"),
]  # fmt: skip
TEXTS = st.lists(st.sampled_from(PARTS), max_size=40).map("".join)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("structure", STRUCTURES)
@settings(max_examples=40)
@given(TEXTS, st.integers(5, 40), st.integers(0, 20), st.sampled_from(["", "passage: ", "a"]))
def test_promises_hold_for_any_text(name, engine, structure, text, room, overlap, prompt):
    reference = theirs(name)
    max_tokens, overlap = len(reference.encode(prompt)) + room, min(overlap, room - 2)
    chunks = ours(name, engine).chunk(text, max_tokens, overlap, prompt, structure=structure)
    assert_promises(reference, text, chunks, max_tokens, overlap, prompt)
    cuts = {cut for chunk in chunks for cut in (chunk.start, chunk.end)}
    for grapheme in regex.finditer(r"\X", text):
        if grapheme[0].strip() and cuts.intersection(range(grapheme.start() + 1, grapheme.end())):
            assert len(reference.encode(prompt + grapheme[0])) > max_tokens


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("gap", ["\n\n", "\r\n\r\n", "\n \n", "\n"])
def test_paragraphs_that_fit_are_kept_whole(name, gap):
    paragraph = "The keeper lit the lamp. Ships passed in the night. He slept."
    size = len(theirs(name).encode(paragraph))
    for max_tokens in range(size, 3 * size, 3):
        chunks = ours(name).chunk(gap.join([paragraph] * 9), max_tokens)
        assert [part for chunk in chunks for part in chunk.text.split(gap)] == [paragraph] * 9


@pytest.mark.parametrize(
    "unit",
    [
        "The keeper lit\nthe lamp, and slept. ",
        'Mr. Keeper said "light it, e.g. now!" ',
        "「灯台の光が、海を照らす。」",
        "灯台の光，３．１４の海．",
        "אור הים בלילה׃ ",
        "ពន្លឺ សមុទ្រ យប់។ ",
        "灯台の光 が海を照らす、",
        "lamp = light(keeper)\n",
        "| two | Second thing is here. |\n",
        "| two | It is lit. | by the keeper at dusk |\r\n",
        "<li>The lamp is lit.</li>\n",
        "/* The lamp is lit. */\n",
        "The\nkeeper lit the lamp, and slept. ",
        "lighthouse ",
        FAMILY,
    ],
)
def test_cuts_fall_on_the_best_boundary_there_is(unit):
    size = len(theirs("chat-bpe").encode(unit.strip()))
    for max_tokens in range(size, 4 * size, 2):
        for chunk in ours("chat-bpe").chunk(unit * 12, max_tokens):
            assert chunk.start % len(unit) == 0


def test_a_word_is_cut_only_if_it_alone_is_too_long():
    tok, word = ours("chat-bpe"), "lighthousekeepers"
    size = len(theirs("chat-bpe").encode(word))
    assert texts_of(tok.chunk(f"a {word} a", size)) == ["a", word, "a"]
    assert word in texts_of(tok.chunk(f"a a a a {word} a", size, overlap=2))
    assert len(tok.chunk(word, size - 1)) == 2


def test_a_text_that_fits_is_one_chunk(engine):
    text = "\n the" + " " * 5000 + "lamp.\n\n" + "\0 " * 500 + "light\n"
    ids = theirs("wordpiece").encode(text)
    expected = Chunk(text.strip(), 2, len(text) - 1, ids)
    assert ours("wordpiece", engine).chunk(text, len(ids)) == [expected]
    assert ours("wordpiece", engine).chunk(" \n\t", 8) == ours("wordpiece").chunk("", 8) == []


@pytest.mark.parametrize("text", ["the lamp and the light " * 40, "灯台の光" * 100, "xq" * 400])
def test_overlap_is_nearly_as_many_tokens_as_asked(text):
    chunks = ours("chat-bpe").chunk(text, 60, overlap=20)
    shared = [text[other.start : one.end] for one, other in pairwise(chunks)]
    sizes = [len(theirs("chat-bpe").encode(part, add_special_tokens=False)) for part in shared]
    assert len(sizes) > 3 and 15 <= min(sizes) <= max(sizes) <= 20


def test_literal_chunks_hold_no_control_token():
    tok, text = ours("chat-bpe"), "the <|end|> light " * 20
    end = tok.convert_tokens_to_ids("<|end|>")
    assert end in tok.chunk(text, 30)[0].input_ids
    for chunk in tok.chunk(text, 30, literal=True):
        assert chunk.input_ids == theirs("chat-bpe").encode(chunk.text, split_special_tokens=True)


@pytest.fixture(scope="module", params=["granite", "sentence-transformers/all-MiniLM-L6-v2"])
def tok(request):
    pytest.importorskip("isotok._kernel")
    return Tokenizer.from_pretrained(model_folder(request.param))


@pytest.mark.slow
@pytest.mark.parametrize("kind", CORPORA)
def test_chunks_of_real_text_are_mostly_full(tok, kind):
    for max_tokens in (64, 256, 512):
        sizes = []
        for text in corpus(kind)[:60]:
            chunks = tok.chunk(text, max_tokens)
            assert_promises(tok, text, chunks, max_tokens)
            sizes += [len(chunk.input_ids) for chunk in chunks]
        assert sum(sizes) >= 0.7 * max_tokens * len(sizes)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (("a", 2), ValueError, "max_tokens is 2, but the special tokens take 2"),
        (("a", 4, 0, "a a a "), ValueError, "the prompt and the special tokens take 5"),
        (("a", 10, 8), ValueError, "overlap is 8, but it must be less than the 8 tokens"),
        (("a", 10, -1), ValueError, "overlap is -1"),
        (("a", 10.5), TypeError, "max_tokens is 10.5"),
        ((["a"], 10), TypeError, "text must be a str; found list"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        ours("wordpiece").chunk(*arguments)


def test_a_character_that_cannot_fit_is_named():
    with pytest.raises(ValueError, match=r"just '🦉' \(character 2\) has 4 tokens"):
        ours("chat-bpe").chunk("a 🦉", 3)


def test_a_lone_surrogate_is_named_by_its_place_in_the_text(engine):
    with pytest.raises(TypeError, match="character 9000 is a lone surrogate"):
        ours("chat-bpe", engine).chunk("the lamp " * 1000 + "\ud800 lit", 20, prompt="passage: ")
