"""Chunks that follow Markdown and code. `markdown-it-py` and `ast` say where the blocks are."""

import ast
import pickle
import re
from importlib import import_module
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from support.chunks import assert_promises, texts_of
from support.data import ROOT
from support.embedding_models import write_model
from support.fixtures import ours, theirs

from isotok import Chunk, EmbeddingInputs

GUIDE = """\
---
title: Lamps
# no heading
---

# The lamp [![built](a.svg)](https://b.c/d_(e)) #

The keeper lit the lamp. Ships passed in the night.

Oil and `[wick](s)`
-------------------

~~~~sh
# no heading

~~~
light the lamp
~~~~

- the first light
  in the night

  ```
  # no heading

  light
  ```
- the second light
1. the keeper

### [Ships](#ships) {#all}
| the | light |
|---|---|
| one | The lamp is lit. |
| two | The keeper slept. |

    # no heading

    the light

<!--
# no heading
-->

> The keeper said:
> ```
> light the lamp
>
> and the light
> ```
> - and slept

Night
=====
#no heading
"""
OIL = "Oil and `[wick](s)`"
PATHS = {1: (), 6: ("The lamp",), 10: ("The lamp", OIL), 31: ("The lamp", OIL, "Ships")}
PATHS[53] = ("Night",)
SAVED = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
}
DEFINITIONS = {
    "python": '# Lights it.\n@keeper\ndef light(\n    a,\n):\n    b = """\n\nthe lamp\n"""\n\n'
    "# b = 2\n    return b",
    "c": "/* Lights\n\nit. */\nstatic int\nlight(void)\n{\n\tint a;\n\n#if A\n\ta();\n#endif\n\n"
    "out:\n\treturn a;\n}",
    "macro": "#define LIGHT(a) \\\n  do { a; \\\n} while (0)",
    "java": "// Lights it.\n@Override\nvoid light() {\n  if (a) {\n    b();\n  }\n\n  c();\n}",
    "javascript": "// Lights it.\nconst light = () => {\n  const a = `\n\nlamp\n`;\n\n  b();\n};",
    "private method": "#light(a) {\n  if (a) {\n    b()\n  }\n\n  c()\n}",
    "css": "#light a {\n  color: #fff;\n\n  margin: 0;\n}",
    "rust": "/// Lights it.\n#[inline]\nfn light<'a>(a: &'a A)\nwhere\n  A: B,\n{\n  a;\n\n  b\n}",
    "ruby": "# Lights it.\ndef light\n  a = <<~END\n\nthe lamp\nEND\n\n  a\nrescue\n  b\n\nend",
    "rust string": 'fn light() {\n  let a = r"\n\nthe lamp\n";\n\n  b("the\n\nlight")\n}',
    "shell": "light() {\n  a=\"\n\nthe lamp\n\"\n\n  cat << EOF\n\nlamp\nEOF\n\n  b 'c\n\nd'\n}",
    "c#": 'void Light()\n{\n  var a = @"\n\nthe ""lamp""\\\n\\";\n\n  B();\n}',
    "lua": "local function light()\n  a = [[\n\nlamp\n]]\n\n  --[=[\n\nb\n]=]\nend",
    "php": "function light() {\n  $a = <<<'Text'\n\nthe lamp\nText;\n\n  b();\n}",
    "c++": 'void light() {\n  a = R"x(\n\n)"\n\nlamp\n)x";\n\n  b();\n}',
    "rust lifetime": 'fn light() {\n  let a: &\'static str = indoc! {"\n\nlamp\n"};\n\n  b\n}',
    "nested template": "function light() {\n  a = b ? `\n\n${c(`d`)} \\`e\n\nlamp\n` : f;\n}",
    "shell paths": 'light() {\n  rm "$a"/*\n  curl http://b -d "\n\nlamp\n"\n\n  c\n}',
    "php argument": "function light() {\n  a(<<<SQL\n\nthe lamp\nSQL, $b);\n\n  c();\n}",
    "ruby words": "def light\n  a = %w[\n\nthe lamp\n]\n\n  a\nend",
    "stray quote": 'function light() {\n  a = /[ "]/;\n\n  b("c");\n}',
    "lisp": ";; Lights it.\n(defmacro light (a)\n  `(the ,a)\n\n  'lamp)",
}


def size_of(text, name="chat-bpe"):
    return len(theirs(name).encode(text))


def fitting_but_cut(text, ranges, chunks, max_tokens, name):
    """Of the ranges of lines, which count from 0 and leave out their end."""
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|$)", text)
    units = ["".join(lines[first:end]).rstrip() for first, end in ranges]
    cut = [unit for unit in units if not any(unit in chunk.text for chunk in chunks)]
    return [unit for unit in cut if size_of(unit, name) <= max_tokens]


def blocks_of(text, *types):
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    return [token.map for token in tokens if token.type in types]


@pytest.mark.parametrize("name", ["chat-bpe", "wordpiece", "byte-fallback"])
@pytest.mark.parametrize("saved", SAVED)
def test_markdown_blocks_that_fit_stay_whole_and_chunks_know_their_headings(name, saved):
    text = SAVED[saved](GUIDE)
    blocks = [(0, 4), *blocks_of(GUIDE, "fence", "code_block", "tr_open", "list_item_open")]
    for max_tokens in range(12, 200, 13):
        chunks = ours(name).chunk(text, max_tokens, structure="markdown")
        assert_promises(theirs(name), text, chunks, max_tokens)
        assert fitting_but_cut(text, blocks, chunks, max_tokens, name) == []
        for chunk in chunks:
            assert chunk.headings == PATHS[max(line for line in PATHS if line <= chunk.lines[0])]


@pytest.mark.parametrize("page", sorted(path.name for path in ROOT.glob("docs/*.md")))
def test_real_pages(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    chunks = ours("chat-bpe").chunk(text, 500, structure="markdown")
    blocks = blocks_of(text, "fence", "code_block", "tr_open", "list_item_open")
    assert fitting_but_cut(text, blocks, chunks, 500, "chat-bpe") == []


@pytest.mark.parametrize("heading", ["## The light", "The light\n===", "# The\n\n## Light"])
@pytest.mark.parametrize(
    "below",
    ["The keeper lit the lamp. " * 4, "the light " * 12, "|a|b|\n|-|-|\n" + "|the|light|\n" * 6],
)
def test_a_heading_stays_with_what_follows(heading, below):
    text = f"{heading}\n\n{below}\n\n" * 4
    for max_tokens in range(45, 160, 3):
        for chunk in ours("chat-bpe").chunk(text, max_tokens, structure="markdown"):
            assert not chunk.text.endswith(("# The", "The light", "===", "Light"))


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(
    ("above", "headings"),
    [
        ("# a\n\n| a | b |\n|---|---|\n| a | b |\n---", ("a",)),  # a rule below a table
        ('# a\n\n[a]: https://b.c\n[b]: c.md "d"\n---', ("a",)),
        ("[a]: https://b.c\nb\n===", ("b",)),
        ("# a\n\n$$\nb\n=\nc\n$$", ("a",)),
        ("---\nThe keeper slept.\n\n# a\n\n---", ("a",)),  # two rules
        ("---\n# a\n\nb: c\n---", ()),  # front matter
        ("---\n# a\n{}\n---", ()),
        ("<style-guide>\n\n# a", ("a",)),
        ("# a <!-- omit in toc -->\n## <kbd>b</kbd>[¶](#b) `<!-- c -->`", ("a", "b `<!-- c -->`")),
    ],
)
def test_only_what_a_reader_sees_as_a_heading_is_one(above, headings, saved):
    text = SAVED[saved](f"{above}\n\n" + "The keeper lit the lamp. " * 20)
    assert ours("wordpiece").chunk(text, 60, structure="markdown")[-1].headings == headings


def test_the_highest_heading_that_fills_the_chunk_is_taken():
    sections = [f"{'#' * level} a\n\n{'a ' * 8}a" for level in (1, 1, 3, 2, 3, 3)]
    text, section = "\n\n".join(sections), size_of(sections[2], "wordpiece")
    chunks = ours("wordpiece").chunk(text, 4 * section, structure="markdown")
    assert texts_of(chunks) == ["\n\n".join(sections[:3]), "\n\n".join(sections[3:])]


@pytest.mark.parametrize("name", ["chat-bpe", "wordpiece"])
def test_headings_go_before_the_text_within_the_budget(name):
    text = "# a\n\n## b\n\n" + "The keeper lit the lamp. " * 20 + f"\n\n# {'a ' * 60}\n## c\n"
    text += "The keeper slept. " * 20
    chunks = ours(name).chunk(text, 50, 8, "a: ", structure="markdown", prefix_headings=True)
    assert_promises(theirs(name), text, chunks, 50, 8, "a: ")
    prefixes = list(dict.fromkeys(chunk.prefix for chunk in chunks))
    assert prefixes == ["a\n\n", "a > b\n\n", "", "c\n\n"]  # a long one gives way


def test_an_embedding_model_takes_such_chunks_uncut(tmp_path):
    inputs = EmbeddingInputs.from_pretrained(write_model(tmp_path, max_seq_length=60))
    chunks = inputs.chunk(GUIDE, prompt_name="passage", structure="markdown", prefix_headings=True)
    batch = inputs([chunk.prefix + chunk.text for chunk in chunks], "passage")
    rows = zip(batch["input_ids"], batch["attention_mask"], strict=True)
    assert [ids[mask == 1].tolist() for ids, mask in rows] == [chunk.input_ids for chunk in chunks]
    assert chunks[-1].prefix and batch.truncated == 0


def test_an_overlap_has_whole_lines_of_the_same_section():
    text = "# a\n" + "- a b\n" * 6 + "# b\n" + "- b a\n" * 3
    chunks = ours("wordpiece").chunk(text, 16, overlap=4, structure="markdown")
    assert [chunk.lines for chunk in chunks] == [(1, 5), (5, 7), (8, 11)]


@pytest.mark.parametrize("language", DEFINITIONS)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("saved", ["clean", "windows"])
def test_a_definition_that_fits_stays_whole_with_its_comment(language, gap, saved):
    definition = SAVED[saved](DEFINITIONS[language])
    text, size = SAVED[saved](gap.join([DEFINITIONS[language]] * 5)), size_of(definition)
    for max_tokens in range(size, 3 * size, 9):
        chunks = ours("chat-bpe").chunk(text, max_tokens, structure="code")
        assert sum(chunk.text.count(definition.lstrip("\ufeff")) for chunk in chunks) == 5


@pytest.mark.parametrize(
    ("head", "end", "names"),
    [
        ("class Lamp:\n  @a\n  async def light(\n    b,\n  ) -> C:", "", ("Lamp", "light")),
        ("impl<T> Lit for Lamp<T> {\n  pub(crate) fn light(&self) {", "  }\n}", ("Lamp", "light")),
        ("public class Lamp\n{\n  List<A> Light(int b)\n  {", "  }\n}", ("Lamp", "Light")),
        ("struct Lamp {\npublic:\n  void light() const {", "  }\n};", ("Lamp", "light")),
        ("static int\nlight(void)\n{\n  if (a) {", "  }\n}", ("light",)),
        ("func (a *Lamp) Light() {\n  for b := range c(d) {", "  }\n}", ("Light",)),
        ("export const light = async (a) => {\n  b(c, () => {", "  })\n}", ("light",)),
        ("module Lamp\n  def self.lit?", "  end\nend", ("Lamp", "lit?")),
        ("function lamp:light()", "end", ("lamp:light",)),
        ("light() {", "}", ("light",)),
        ("def a():\n  pass\nwhile b:", "", ()),
    ],
)
def test_the_headings_of_code_are_the_definitions_around_it(head, end, names):
    text = head + "\n    the(light);" * 40 + f"\n{end}"
    chunks = ours("wordpiece").chunk(text, 60, structure="code")
    assert chunks[len(chunks) // 2].headings == names


def test_a_comment_gives_way_to_a_definition_that_fits_only_alone():
    comment, definition = DEFINITIONS["c"].split("*/\n")
    chunks = ours("chat-bpe").chunk(DEFINITIONS["c"], size_of(definition), structure="code")
    assert texts_of(chunks) == [f"{comment}*/", definition]


@pytest.mark.parametrize("module", ["json.decoder", "textwrap", "shlex"])
@pytest.mark.parametrize("overlap", [0, 60])
def test_real_functions_stay_whole_and_lines_keep_their_indent(module, overlap):
    text = Path(import_module(module).__file__).read_text(encoding="utf-8")
    chunks = ours("chat-bpe").chunk(text, 400, overlap, structure="code")
    functions = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef)]
    ranges = [(node.lineno - 1, node.end_lineno) for node in functions]
    assert fitting_but_cut(text, ranges, chunks, 400, "chat-bpe") == []
    assert {text[chunk.start - 1] for chunk in chunks[1:]} == {"\n"}
    assert any(chunk.text.startswith("    ") for chunk in chunks)


def test_a_chunk_is_four_values_and_keeps_its_attributes():
    (chunk,) = ours("wordpiece").chunk("\n# a\nb\n", 9, structure="markdown")
    assert tuple(chunk) == ("# a\nb", 1, 6, theirs("wordpiece").encode("# a\nb"))
    assert chunk._replace(prefix="b").prefix == "b"
    copies = pickle.loads(pickle.dumps(chunk)), chunk._replace(start=0), Chunk(**chunk._asdict())
    for copy in chunk, *copies:
        assert (copy.lines, copy.headings, copy.prefix) == ((2, 3), ("a",), "")
    attributes = {"headings": ("a",), "lines": (2, 3), "prefix": "", "anchor": ""}
    assert chunk._asdict() == dict(zip(chunk._fields, chunk, strict=True)) | attributes


def test_an_unknown_structure_is_named():
    with pytest.raises(ValueError, match="structure is 'md'; it must be 'text', 'markdown' or"):
        ours("wordpiece").chunk("a", 9, structure="md")
