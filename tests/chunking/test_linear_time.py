"""Texts that are built to make chunking read their parts again and again."""

import pytest
from support.capped import run_capped
from support.chunks import assert_promises, texts_of
from support.data import FIXTURES
from support.fixtures import ours

from isotok import Tokenizer
from isotok.tokenizer import runtime_of

STRUCTURES = ["text", "markdown", "rst", "code"]


def chunks_and_work(name, text, *arguments, **options):
    """The work is the number of characters given to the engine, so that no clock is needed."""
    tok, lengths = Tokenizer.from_pretrained(FIXTURES / name), []
    engine = runtime_of(tok).engine
    encode, count = engine.encode, engine.count
    engine.encode = lambda text, *rest: lengths.append(len(text)) or encode(text, *rest)
    engine.count = lambda texts, *rest: lengths.extend(map(len, texts)) or count(texts, *rest)
    return tok.chunk(text, *arguments, **options), sum(lengths)


@pytest.mark.parametrize("structure", STRUCTURES)
@pytest.mark.parametrize("blank", ["\n", " ", "\r\n"])
def test_the_whitespace_after_a_long_paragraph_is_not_read_for_each_chunk(structure, blank):
    """5,000 chunks times 500,000 characters would not fit the cap."""
    tok, text = ours("wordpiece"), "a " * 30_000 + blank * 500_000 + "\nend"

    def check():
        assert "".join(texts_of(tok.chunk(text, 8, structure=structure))).count("a") == 30_000

    run_capped(check, seconds=20)


@pytest.mark.parametrize("structure", STRUCTURES)
@pytest.mark.parametrize(
    "text", ["a\n\n" * 200 + "\n" * 30_000 + "end", ("a" + "\n" * 1000) * 50], ids=["one", "many"]
)
def test_long_gaps_between_small_parts_are_not_encoded_for_each_part(structure, text):
    chunks, work = chunks_and_work("chat-bpe", text, 512, structure=structure)
    assert_promises(ours("chat-bpe"), text, chunks, 512)
    assert work < 10 * len(text)


@pytest.mark.parametrize("structure", STRUCTURES)
@pytest.mark.parametrize(
    ("name", "idle", "busy"),
    [("wordpiece", "\0", "<"), ("wordpiece", "\u200b", ". "), ("unigram", "~", "/*")],
)
def test_a_long_run_without_tokens_is_not_shared_by_chunk_after_chunk(structure, name, idle, busy):
    text = "> " + idle * 3000 + busy * 3000
    chunks, work = chunks_and_work(name, text, 24, 8, structure=structure)
    assert_promises(ours(name), text, chunks, 24, 8)
    assert sum(idle in chunk.text for chunk in chunks) < 20
    assert work < 40 * len(text)


@pytest.mark.parametrize("name", ["chat-bpe", "wordpiece"])
@pytest.mark.parametrize(
    "unit",
    ["word ", "a", "\u0301", "🇩🇪", "\0 ", "灯", ".", "\n", "a" + " " * 300, "x" * 150 + " a b"],
)
def test_runs_in_plain_text(name, unit):
    text = "the light " * 30 + unit * (30_000 // len(unit)) + " the light" * 30
    chunks, work = chunks_and_work(name, text, 64)
    assert_promises(ours(name), text, chunks, 64)
    assert len(text) // 400 < work < 20 * len(text)


@pytest.mark.parametrize("structure", ["markdown", "rst", "code"])
@pytest.mark.parametrize(
    "unit", ["# a\n", "- ", "> ", "```\n", "word ", "a\n", '"\\', "/* ", "<!--", "[", None]
)
def test_runs_of_markup(structure, unit):
    """Without a unit, each line is nested deeper."""
    text = unit * (20_000 // len(unit)) if unit else "".join(f"{'  ' * n}- a\n" for n in range(400))
    chunks, work = chunks_and_work("wordpiece", text, 64, structure=structure)
    assert "".join("".join(texts_of(chunks)).split()) == "".join(text.split())
    assert work < (20 if unit else 100) * len(text)


OPENERS = [
    "> a\nb\n",
    "- a\nb\n",
    "> - ",
    "<Tab>\n",
    "<a b ",
    "{/*\n",
    "$$\n",
    "[a]: b\n",
    "|",
    "= ",
]
OPENERS += ["== ==\n\n", ".. a::\n ", "[[\n", ' "\n\\', "<<AB\n", "a(", " %(", '@"\n', "a.", " "]
OPENERS += ["\\begin{a}\n# b\n", "{% comment %}\n", "<A\n# b\n", "=`${", " %w[", "<<<A\n", "<!--"]


@pytest.mark.parametrize("structure", ["markdown", "rst", "code"])
@pytest.mark.slow
def test_patterns_do_not_search_again_from_each_opener(structure):
    """Any one of them would not fit the cap in quadratic time."""
    tok = ours("wordpiece")

    def check():
        for unit in OPENERS:
            text = f"a {unit}\n" + unit * (150_000 // len(unit)) + "a"
            assert tok.chunk(text, 512, structure=structure)[-1].end == len(text)

    run_capped(check, seconds=40)


@pytest.mark.parametrize("unit", ["<div>a", "<ul><li>a", "<blockquote></b><p>a</p>"])
@pytest.mark.slow
def test_elements_that_are_never_closed(unit):
    def check():
        chunks = ours("wordpiece").chunk(unit * 150_000, 512, structure="html")
        assert sum(chunk.text.count("a") for chunk in chunks) == 150_000

    run_capped(check, seconds=20)
