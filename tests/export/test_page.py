"""examples/tokens.html in headless Chromium."""

import shutil
import time

import pytest
from support.browser import serving
from support.data import ROOT
from support.fixtures import theirs

SHOWN = """
const parts = (item) => Array.from(item.children, (child) => child.textContent);
return [document.getElementById("status").textContent, ...Array.from(tokens.children, parts)];
"""
IN_A_WORKER = """
const code = `import { load } from "${location.origin}/index.js";
  postMessage([...(await load()).encode("The ferry")]);`;
const url = URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
return new Promise((resolve, onerror) => {
  const onmessage = (event) => resolve(event.data);
  Object.assign(new Worker(url, { type: "module" }), { onmessage, onerror });
});
"""


@pytest.fixture
def site(js_package, tmp_path):
    folder = shutil.copytree(js_package, tmp_path / "site")
    shutil.copy(ROOT / "examples" / "tokens.html", folder / "index.html")
    with serving(folder) as address:
        yield folder, address


def shown(browser):
    """The status line, and then each token's text and id."""
    for _ in range(600):
        lines = browser("execute/sync", script=SHOWN, args=[])
        if not lines[0].startswith("Loading"):
            return lines
        time.sleep(0.1)
    pytest.fail("the page does not load")


def test_the_page_shows_tokens_as_one_types(site, browser):
    (folder, address), reference, text = site, theirs("wordpiece"), ""
    browser("url", url=address)
    assert len(shown(browser)) > 5
    (box,) = browser("element", using="css selector", value="textarea").values()
    browser(f"element/{box}/clear")
    for keys in ("The Fer", "ry, 灯台", "\n<img src=x> &amp;"):
        browser(f"element/{box}/value", text=keys)
        expected = reference(text := text + keys, return_offsets_mapping=True)
        parts = zip(expected.input_ids, expected.tokens(), expected.offset_mapping, strict=True)
        tokens = [[text[start:end] or token, str(id)] for id, token, (start, end) in parts]
        assert shown(browser) == [f"{len(tokens)} tokens", *tokens]

    assert browser("execute/sync", script=IN_A_WORKER, args=[]) == reference.encode("The ferry")

    shutil.copytree(folder, folder / "bare", ignore=shutil.ignore_patterns("*.isotok"))
    browser("url", url=f"{address}bare/")
    (status,) = shown(browser)
    assert status.startswith(f"Error: {address}bare/model.isotok: HTTP status 404")
