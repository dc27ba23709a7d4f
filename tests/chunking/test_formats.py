"""reStructuredText, HTML and notebooks."""

import base64
import json
import random

import pytest
from support.chunks import assert_promises, texts_of
from support.fixtures import ours, theirs

from isotok.chunking import as_markdown

PROSE = "The keeper lit the lamp. " * 20
WHOLE = [
    ".. code-block:: python\n   :linenos:\n\n   light()\n\n   Not\n   ===",
    "    a = 1\n\n    No title\n    --------",
    ".. note:: Trim the wick.\n\n   And light it.",
    "- the first\n\n  light",
    ">>> light()\n1",
    "=====  =====\na      b\n=====  =====\nthe    light\n\nthe    lamp\n=====  =====",
]
RST = "\n\n".join(
    [
        "=========\n The lamp\n=========",
        "It is lit.",
        ":mod:`~oil` and ``wick``\n------------------------",
        WHOLE[0],
        "Like this::",
        *WHOLE[1:],
        "----------",
        "the light\n--",  # too short to be an underline
        "*Ships*\n=======",
        "They pass.",
        "Night\n-----",
        "It falls.\n",
    ]
)
TITLES = {
    "=========\n The": ("The lamp",),
    ":mod:": ("The lamp", "oil and wick"),
    "*Ships*": ("The lamp", "oil and wick", "Ships"),
    "Night": ("The lamp", "Night"),
}
PICTURE = base64.b64encode(random.Random(0).randbytes(600)).decode()
PAGE = f"""<!doctype html><title>Tab</title><style>p {{}}</style><script>track()</script>
<body class="sidebar"><header><a href="/">Home</a></header><nav><h3>Contents</h3></nav>
<section id="lamps"><h1>Lamps &amp; <code>wicks</code><a class="headerlink" href="#lamps">¶</a></h1>
<p># is <a href="a.html">no
   heading</a>.<br>Next line <img alt="a" src="data:image/png;base64,{PICTURE}">
<h2 id="oil">__init__ [#a]</h2><!-- unseen -->
<div class="highlight-python"><pre><span>a</span> &lt; 1\n\n```\n# b</pre></div>
<ol start=9><li>one<ul><li>two</ul><li><p>three<p>four</ol>
<blockquote>Lit.</blockquote>
<table><tr><th>a<th>b<tr><td>c|d<td><p>e<p>f</table></section><footer>Imprint</footer>"""
PAGE_AS_MARKDOWN = """\
# Lamps & `wicks`

\\# is no heading.
Next line

## \\_\\_init\\_\\_ \\[#a]

````python
a < 1

```
# b
````

9. one

   - two

10. three

    four

> Lit.

| a | b |
| - | - |
| c\\|d | e f |"""


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_rst_blocks_that_fit_stay_whole_and_chunks_know_their_titles(ending):
    tok, text = ours("wordpiece"), RST.replace("\n", ending)
    titles = {text.index(start.replace("\n", ending)): path for start, path in TITLES.items()}
    for max_tokens in range(20, 200, 9):
        chunks = tok.chunk(text, max_tokens, structure="rst")
        assert_promises(theirs("wordpiece"), text, chunks, max_tokens)
        for chunk in chunks:
            assert chunk.headings == titles[max(start for start in titles if start <= chunk.start)]
            assert max_tokens < 90 or not chunk.text.endswith(
                ("Night" + ending + "-----", "=======")
            )
        for block in (block.replace("\n", ending) for block in WHOLE):
            assert tok.count(block) > max_tokens or any(block in each.text for each in chunks)


@pytest.mark.parametrize("start", ["\ufeff", "\ufeff\r\n"])
@pytest.mark.parametrize(("structure", "title"), [("markdown", "# Oil"), ("rst", "Oil\n===")])
def test_a_byte_order_mark_does_not_take_the_first_chunks_heading(start, structure, title):
    text = f"{start}{title}\n\n{PROSE}"
    chunks = ours("wordpiece").chunk(text, 60, structure=structure, prefix_headings=True)
    assert {(chunk.headings, chunk.prefix) for chunk in chunks} == {(("Oil",), "Oil\n\n")}


def test_a_page_becomes_the_markdown_of_its_content():
    assert as_markdown(PAGE, "html") == PAGE_AS_MARKDOWN
    chunks = ours("wordpiece").chunk(PAGE, 40, structure="html")
    assert_promises(theirs("wordpiece"), PAGE_AS_MARKDOWN, chunks, 40)
    assert (chunks[0].headings, chunks[0].anchor) == (("Lamps & `wicks`",), "lamps")
    assert (chunks[-1].headings, chunks[-1].anchor) == (("Lamps & `wicks`", "__init__ [#a]"), "oil")


@pytest.mark.parametrize(
    ("page", "markdown"),
    [
        ("<div>Menu</div><main><aside>a</aside><nav>Next</nav></main>", "a"),
        ("<div class=sidebar><h1>a</h1>The lamp</div><div class=menu>b</div>", "# a\n\nThe lamp"),
        ("<table><tr><td><h1>a</h1><td>b</table>", "# a\n\nb"),
        ("<a href=b><h2>a</h2></a>", "## a"),
        ("<div>" * 3000 + "a", "a"),
        ("<b>" * 3000 + "a", "a"),
        ("", ""),
        ('<?xml version="1.0"?><head><title/><script src="b"/></head><p>a', "a"),
        ("<h1>a</h1><main>b</main><main hidden>c</main><main>d</main>", "# a\n\nb\n\nd"),
        ("<main>a</main><div class=modal><h1>b</h1></div>", "a"),
        ("<main></main>a", "a"),
        ("<div id=header><h1>a</h1></div><p>The lamp", "# a\n\nThe lamp"),
        ("<h2><button>a</button><span><a id=b href=#b>#</a></span></h2><button>c", "## a"),
        ("<ul><li><h2>a</h2>b</ul>", "## a\n\nb"),
        ("<p>Next: <a rel=next href=b.html>The wick</a><p>a", "a"),
        (f"<ul>{'<li><a href=b.html>b</a>' * 5}</ul>a", "a"),
        (f"<main><ol>{'<li><a href=#b>b</a>' * 5}</ol>a", "a"),
        (f"<main><ul>{'<li><a href=b.html>b</a>' * 5}</ul>", "\n\n".join(["- b"] * 5)),
        (f"<ul>{'<li><a href=https://b.c>b</a>' * 5}</ul>", "\n\n".join(["- b"] * 5)),
        ("<div class=nbinput><div class=prompt><pre>[1]:</pre></div>10<sup>3</sup>", "10^3"),
        ("<table><tr><th colspan=2>a<th>b", "| a |  | b |\n| - | - | - |"),
        ("<h1>Module <span>vec</span> <button>Copy item path</button></h1>", "# Module vec"),
        ("<p>Up: <a href=b.html>The wick</a> [<a rel=index href=c.html>Index</a>]<p>a", "a"),
        ("<main>a<a class=theme-edit-this-page>b</a><ul class=table-of-contents><li>c", "a"),
        (
            "<table><tr><td rowspan=2 colspan=2>a<td>b<td rowspan=3>c<tr><td>d<tr><td>e<td>f<td>g"
            "<td>h",
            "| a |  | b | c |  |\n| - | - | - | - | - |\n|  |  | d |\n| e | f | g |  | h |",
        ),
        ("<div class=tabbed-labels><label>Python</label><label>Java</label></div>", "Python Java"),
        (
            "<p>a <span class=katex><math><semantics><mfrac><mn>1</mn><mn>2</mn></mfrac><annotation"
            r' encoding="application/x-tex">\frac{1}{2}</annotation></semantics></math>'
            "<span class=katex-html>21</span></span>.",
            r"a $\frac{1}{2}$.",
        ),
        ('<math alttext="x^2"><msup><mi>x</mi><mn>2</mn></msup></math>', "$x^2$"),
    ],
    ids=range(28),
)
def test_pages_of_other_shapes(page, markdown):
    assert as_markdown(page, "html") == markdown


@pytest.mark.parametrize(
    ("page", "markdown"),
    [
        (
            "<main><section id=table-of-contents><h2>2. Table of contents<a class=headerlink "
            "href=#b>¶</a></h2><p>Turn it <a href=b.html>on</a>.</section>",
            "## 2. Table of contents\n\nTurn it on.",
        ),
        ("<h2 id=navigation><a href=#navigation>Navigation</a></h2>a", "## Navigation\n\na"),
        ("<main><dl><dt id=toc>toc()<dd>a", "toc():\n\na"),
        ("<div id=navigation><h2>Navigation</h2><a href=b.html>b</a></div>a", "a"),
        ("<div id=sidebar><h2>News</h2>b</div>a", "a"),
        (f"<h2 id=toc>TOC</h2>\n<div><ul>{'<li><a href=#b>b</a>' * 5}</ul></div>a", "a"),
    ],
    ids=range(6),
)
def test_a_section_about_navigation_is_no_navigation(page, markdown):
    assert as_markdown(page, "html") == markdown


def notebook(*cells):
    return json.dumps({"metadata": {"language_info": {"name": "python"}}, "cells": cells})


def test_a_notebook_becomes_its_cells_without_pictures():
    outputs = [
        {"output_type": "stream", "text": ["10%\r100%\n", "\x1b[1mlit\x1b[0m\n"]},
        {"output_type": "display_data", "data": {"image/png": PICTURE, "text/plain": "<Figure>"}},
        {"output_type": "execute_result", "data": {"text/plain": [f"b'{PICTURE}'"]}},
        {"output_type": "error", "ename": "OilError", "evalue": "none", "traceback": ["..."]},
    ]
    text = notebook(
        {
            "cell_type": "markdown",
            "source": ["# a\n", f"![A lamp](data:image/png;base64,{PICTURE})"],
        },
        {"cell_type": "code", "source": "# b\nlight()", "outputs": outputs},
        {"cell_type": "markdown", "source": "```\nnever closed"},
        {"cell_type": "markdown", "source": f"## c\n{PROSE}"},
    )
    blocks = [
        "# a\nA lamp",
        "```python\n# b\nlight()\n```",
        "```\n100%\nlit\n```",
        "```\nb'…'\n```",
    ]
    blocks += ["```\nOilError: none\n```", "```\nnever closed", f"## c\n{PROSE.strip()}"]
    assert as_markdown(text, "notebook") == "\n\n".join(blocks)
    first, *_, last = ours("wordpiece").chunk(text, 40, structure="notebook")
    assert (first.anchor, last.anchor, last.headings) == ("cell-1", "cell-4", ("a", "c"))
    assert texts_of(ours("wordpiece").chunk(notebook(), 40, structure="notebook")) == []


@pytest.mark.parametrize(("version", "lines"), [(2, ["a", "b"]), (3, ["a\n", "b"])])
def test_notebooks_of_old_formats(version, lines):
    outputs = [{"jpeg": PICTURE, "text": "Lamp"}, {"html": "<b>c</b>", "text": "<HTML at 0x1f>"}]
    code = {"cell_type": "code", "language": "python", "input": lines, "outputs": outputs}
    sheets = [{"cells": [{"cell_type": "heading", "level": 2, "source": ["T"]}]}, {"cells": [code]}]
    text = json.dumps({"nbformat": version, "worksheets": sheets})
    assert as_markdown(text, "notebook") == "## T\n\n```python\na\nb\n```\n\nc"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"cells": [\n<<<<<<< HEAD', "its JSON is invalid: .* line 2"),
        ("[]", "has no list of cells"),
        (notebook({"cell_type": "raw"}, {"cell_type": "code", "source": 1}), "cell 2 is not"),
    ],
)
def test_what_is_no_notebook_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        ours("wordpiece").chunk(text, 40, structure="notebook")
