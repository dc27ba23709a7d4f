"""Markdown as sites write it. `markdown-it-py` says what CommonMark makes of a text."""

import random
import re

import pytest
from markdown_it import MarkdownIt
from support.chunks import assert_promises
from support.fixtures import ours, theirs

from isotok.chunking import markdown

PROSE = "The keeper lit the lamp. " * 20
MARGINS = [""] * 9 + [" ", "  ", "   ", "    ", "\t", "> ", ">", "- ", "1. ", "10. ", "-     "]
LINES = [
    *("", "", "", "", "a", "b c", "# d", "## e #", "#f", "===", "---", "* * *"),
    *("```", "~~~", "````"),
    *("<aside>", "</aside>", "<?php", "?>", "<!--", "-->", "<pre>", "</pre>", "<b x='y'>", "<b>a"),
    *("<![CDATA[", "]]>", "<!DOCTYPE a>", "-", "2. g", "é"),
]  # fmt: skip
FENCE_IN_HTML = re.compile(r">\n(?:.*\S.*\n)*?[ \t>]*[`~]")


def last_headings(text, **options):
    return ours("wordpiece").chunk(text, 60, structure="markdown", **options)[-1].headings


def random_text(chance):
    margins = (chance.choices(MARGINS, k=chance.choice([1, 1, 2])) for _ in range(9))
    return "x\n\n" + "\n".join("".join(some) + chance.choice(LINES) for some in margins)


def test_headings_start_where_commonmark_has_them():
    chance, parser = random.Random(0), MarkdownIt("commonmark")
    for _ in range(1500):
        text = random_text(chance)
        if FENCE_IN_HTML.search(text):
            continue  # read as MDX
        tokens = parser.parse(text)
        expected = [t.map[0] for t in tokens if t.type == "heading_open" and not t.level]
        blocks = markdown.blocks.parse(text, 0, len(text))
        found = [text.count("\n", 0, block.start) for block in blocks if block.name == "heading"]
        assert found == expected, text


@pytest.mark.parametrize(
    ("source", "title"),
    [
        *((f"Oil {mark}", "Oil") for mark in ("{/*oil*/}", "{ #oil }", "{: #oil }", "[#oil]")),
        *((f"Oil {mark}", "Oil") for mark in ('{ id="a b" .c }', '<Badge text="new" />', "{#é} #")),
        *((f"Oil {mark}", "Oil") for mark in ("{-}", "{% #oil %}", "{{#oil}}", "[#oil] [!toc]")),
        ("Oil {#oil} <!-- omit in toc -->", "Oil"),
        ("~~Oil~~<br>wick <Badge>new</Badge>", "Oil wick new"),
        (r"oil\_lamp &amp; **wick**", "oil_lamp & wick"),
        ("`{ #a }` Vec<T> a[0] C# oil_lamp {name}", "`{ #a }` Vec<T> a[0] C# oil_lamp {name}"),
        ("[Oil] and [wick][oil]\n\n[OIL]: a.md", "Oil and wick"),
    ],
)
def test_a_title_is_what_a_reader_sees(source, title):
    assert last_headings(f"## {source}\n\n{PROSE}") == (title,)


FENCE = "```python\n# a comment\nlight()\n\n# another\nlight()\n```"
INDENTED_FENCE = "    " + FENCE.replace("\n", "\n    ").replace("    \n", "\n")


@pytest.mark.parametrize(
    ("above", "fence", "below"),
    [
        ('<Tabs>\n<Tab title="Python">', FENCE, "</Tab>\n</Tabs>"),
        ('<Tabs>\n  <Tab title="Python">', INDENTED_FENCE, "  </Tab>\n</Tabs>"),
        ("<details>\n<summary>More</summary>", FENCE, "</details>"),
        ("<div>\nLight it.", FENCE, "</div>"),
        ("<FAQ>", FENCE, "</FAQ>"),
        ('<my-tab\n  title="Python">', FENCE, "</my-tab>"),
        (":::tip The lamp", FENCE, ":::"),
        ('!!! note "The lamp"\n\n    Light it.\n', INDENTED_FENCE, ""),
        ('=== "Python"', INDENTED_FENCE, ""),
        ("10. Light it.\n", INDENTED_FENCE, ""),
        ("{/* Not yet.\n\n# b", FENCE, "*/}"),
    ],
)
def test_a_fence_in_a_component_stays_whole_and_has_no_headings(above, fence, below):
    text = "# a\n\n" + f"{above}\n{fence}\n{below}\n\n" * 3
    size = len(theirs("wordpiece").encode(fence))
    for max_tokens in range(size, 3 * size, 5):
        chunks = ours("wordpiece").chunk(text, max_tokens, structure="markdown")
        assert_promises(theirs("wordpiece"), text, chunks, max_tokens)
        assert {chunk.headings for chunk in chunks} == {("a",)}
        assert above.startswith("{") or sum(chunk.text.count(fence) for chunk in chunks) == 3


@pytest.mark.parametrize(
    "block",
    [
        "<Code\n  code={`\n# b\n\n# c\n`}\n/>",
        "<CodeBlock>\n{`\n# b\n`}\n</CodeBlock>",
        "export const code = `\n# b\n`;",
        "Run:\n{% highlight sh %}\n# b\n{% endhighlight %}",
        "{{< highlight sh >}}\n# b\n{{< /highlight >}}",
        ":::{code-block} sh\n# b\n:::",
        "We have\n$$ b\n=\nc $$",
        "\\begin{align}\nb\n=\nc\n\\end{align}",
    ],
)
def test_code_and_formulas_without_a_fence_have_no_headings(block):
    assert last_headings(f"# a\n\n{block}\n\n## d\n\n{PROSE}") == ("a", "d")


@pytest.mark.parametrize("margin", ["", "> "])
def test_the_later_chunks_of_a_table_get_its_head(margin):
    rows = ["| a | b |", "|-|-|", *["| the | light |"] * 30]
    text = "# a\n\n" + "".join(f"{margin}{row}\n" for row in rows) + f"\n{PROSE}"
    chunks = ours("wordpiece").chunk(text, 60, structure="markdown", prefix_headings=True)
    assert_promises(theirs("wordpiece"), text, chunks, 60)
    later = [chunk for chunk in chunks if chunk.text.startswith(f"{margin}| the")]
    assert len(later) > 2 and {chunk.prefix for chunk in later} == {f"a\n\n{margin}| a | b |\n"}
    assert {chunk.prefix for chunk in chunks if chunk not in later} == {"a\n\n"}
