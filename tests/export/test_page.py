"""examples/tokens.html in headless Chromium."""

import json
import shutil
import time

import pytest
from support.browser import serving
from support.data import FIXTURES, ROOT, model_folder
from support.fixtures import NAMES, theirs

pytestmark = pytest.mark.slow

STATUS = 'return document.getElementById("status").textContent'
ITEMS = """
const parts = (token) => Array.from(token.children, (part) => part.textContent);
return Array.from(tokens.children, ({ className, children: [text, row] }) =>
  [className, text.textContent, ...Array.from(row.children, parts)]);
"""
# Gives how many items the edit has added or removed. WebDriver cannot type beyond 16 bits.
PASTE = """
const observer = new MutationObserver(() => {});
observer.observe(tokens, { childList: true });
text.value = JSON.parse(arguments[0]);
text.dispatchEvent(new Event("input"));
return observer.takeRecords().flatMap((each) => [...each.addedNodes, ...each.removedNodes]).length;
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


class Page:
    def __init__(self, browser, address):
        self._browser = browser
        browser("url", url=address)
        deadline = time.monotonic() + 60
        while self.run(STATUS).startswith("Loading"):
            assert time.monotonic() < deadline, "the page does not load"
            time.sleep(0.05)

    def run(self, script, *arguments):
        return self._browser("execute/sync", script=script, args=arguments)

    def paste(self, text):
        return self.run(PASTE, json.dumps(text))

    def items(self, text):
        """Each has its kind, its text, and for each token what is shown of it."""
        self.paste(text)
        return self.run(ITEMS)


@pytest.fixture
def page_of(js_package, model_of, browser, tmp_path):
    shutil.copytree(js_package, tmp_path, dirs_exist_ok=True)
    shutil.copy(ROOT / "examples" / "tokens.html", tmp_path / "index.html")
    (tmp_path / "model.isotok").unlink()
    with serving(tmp_path) as address:

        def opened(model, *flags):
            if model:
                shutil.copy(model_of(model, *flags), tmp_path)
            return Page(browser, address)

        yield opened


def ids_of(items):
    return [int(token[-1]) for _, _, *tokens in items for token in tokens]


def test_it_shows_tokens_as_one_types_and_markup_stays_text(page_of, browser):
    name, reference, text = "<img src=x>", theirs("wordpiece"), ""
    page = page_of(FIXTURES / "wordpiece", "--name", name)
    assert page.run("return [document.title, model.textContent]") == [f"Tokens of {name}"] * 2
    (box,) = browser("element", using="css selector", value="textarea").values()
    browser(f"element/{box}/clear")
    for keys in ("The Fer", "ry, 灯台", "\n<img src=x> &amp;"):
        browser(f"element/{box}/value", text=keys)
        expected, items = reference.encode(text := text + keys), page.run(ITEMS)
        assert ids_of(items) == expected
        assert "".join(item[1] for item in items) == f"[CLS]{''.join(text.split())}[SEP]"
        assert page.run(STATUS) == f"{len(expected)} tokens"
    assert page.run("return document.images.length") == 0


@pytest.mark.parametrize("name", NAMES)
def test_each_character_and_each_id_is_shown_once(page_of, name):
    page, reference = page_of(FIXTURES / name), theirs(name)
    for text in ("hi 🌊 你好", "", "  the  cafe\u0301 ﬁre ", "👩‍🔬🇯🇵 각 q\u0323\u0307", "<b>a</b>"):
        items = page.items(text)
        assert ids_of(items) == reference.encode(text)
        shown = "".join(source for kind, source, *_ in items if kind != "added")
        assert shown.replace("·", "") == text.replace(" ", "")


def test_tokens_that_share_a_character_are_grouped(page_of):
    assert page_of(model_folder("openai-community/gpt2")).items("hi 🌊 你好") == [
        ["text", "hi", ["5303"]],
        ["text", "·🌊", ["20 F0 9F", "12520"], ["8C", "234"], ["8A", "232"]],
        ["text", "·", ["220"]],
        ["text", "你", ["E4 BD", "19526"], ["A0", "254"]],
        ["text", "好", ["E5 A5", "25001"], ["BD", "121"]],
    ]


def test_changed_unknown_and_dropped_text_is_marked(page_of):
    def id_of(token):
        return str(theirs("wordpiece").vocab[token])

    assert page_of(FIXTURES / "wordpiece").items("the The\u0301 🦭 [UNK] \u200b") == [
        ["added", "[CLS]", [id_of("[CLS]")]],
        ["text", "the", [id_of("the")]],
        ["text", "The\u0301", ["the", id_of("the")]],
        ["unknown", "🦭", ["[UNK]", id_of("[UNK]")]],
        ["text", "[UNK]", [id_of("[UNK]")]],
        ["dropped", "‹U+200B›"],
        ["added", "[SEP]", [id_of("[SEP]")]],
    ]


@pytest.mark.parametrize("repeats", [50, 1000])
def test_an_edit_changes_only_the_items_near_it(page_of, repeats):
    page, text = page_of(FIXTURES / "wordpiece"), "The ferry passes a lighthouse. " * repeats
    assert page.paste(text) > 200
    for at, removed, new in [(0, 0, "a b "), (500, 1, "🌊"), (len(text), 0, "x"), (40, 7, "")]:
        text = text[:at] + new + text[at + removed :]
        assert page.paste(text) < 20
        edited, expected = page.run(ITEMS), theirs("wordpiece").encode(text)
        assert ids_of(edited) == expected[:2000]
        assert ("the first 2,000" in page.run(STATUS)) == (len(expected) > 2000)
        page.paste("")
        assert page.items(text) == edited


def test_it_says_why_a_model_does_not_load(page_of):
    page = page_of(None)
    address = page.run("return location.href")
    assert page.run(STATUS).startswith(f"Error: {address}model.isotok: HTTP status 404")


def test_the_package_runs_in_a_worker(page_of):
    ids = page_of(FIXTURES / "wordpiece").run(IN_A_WORKER)
    assert ids == theirs("wordpiece").encode("The ferry")
