"""The README and docs/: examples run, links lead somewhere, and the limits are the real ones."""

import re

import pytest
from support.data import ROOT

from isotok import limits
from isotok.compile import dfa
from isotok.spec.patterns import parser, scanner

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if EXAMPLE.search(text)])
def test_the_examples_run(page, monkeypatch):
    """Those of one page share their names. A traceback gives the line in the page."""
    monkeypatch.chdir(ROOT)
    names = {"__name__": "example"}
    for example in EXAMPLE.finditer(PAGES[page]):
        lines_before = "\n" * PAGES[page].count("\n", 0, example.start(1))
        for library in re.findall(r"^from (datasets)\b", example[1], re.MULTILINE):
            pytest.importorskip(library, reason="it is in the integration extra")
        try:
            exec(compile(lines_before + example[1], ROOT / page, "exec"), names)
        except ConnectionError as error:
            pytest.skip(f"needs the hub: {error}")


def anchors(text):
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", PAGES[page], flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists()
        assert not anchor or anchor in anchors(target.read_text(encoding="utf-8"))


def test_the_stated_limits_are_the_real_ones():
    page = PAGES["docs/limits.md"]
    stated = re.findall(r"\| ([\d,]+) \|$", page, re.MULTILINE)
    stated += re.findall(r"Padding to more than ([\d,]+)", page)
    real = [value for name, value in vars(limits).items() if name.isupper()]
    real += [parser.MAX_COUNT, parser.MAX_CAPTURES, scanner.MAX_DEPTH, scanner.MAX_SIZE]
    real += [dfa.MOST_INSTRUCTIONS, dfa.MOST_STEPS]
    assert sorted(stated) == sorted(f"{value:,}" for value in real)
