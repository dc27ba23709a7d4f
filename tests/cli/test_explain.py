import json
import sys
from html.parser import HTMLParser

import pytest
from support.data import FIXTURES
from support.fixtures import NAMES, theirs

TEXT = 'Thé <script>alert(1)</script> "灯台" سلام $ids 😀'


@pytest.mark.parametrize("name", NAMES)
def test_the_ids_are_those_of_transformers(isotok, name):
    ids = " ".join(map(str, theirs(name).encode(TEXT)))
    assert f"\nids\n  {ids}\n" in isotok("explain", FIXTURES / name, TEXT)[1]


def test_every_stage_and_merge_is_shown(isotok):
    output = isotok("explain", FIXTURES / "chat-bpe", "e\u0301 the<|end|>\x1b")[1]
    stages = ['"e\\u0301 the" "<|end|>"=', '"é the" "<|end|>"=', '"Ã©" "Ġthe" "<|end|>"=']
    stages += ['starts as "Ġ" "t" "h" "e"', '-> "Ġthe"']
    places = [output.index(stage) for stage in stages]
    assert places == sorted(places)
    assert "\x1b" not in output


def test_colour_is_for_terminals(isotok, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[" in isotok("explain", FIXTURES / "unigram", "a")[1]
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[" not in isotok("explain", FIXTURES / "unigram", "a")[1]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.names, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *dict(attributes)}

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("name", NAMES)
def test_the_page_holds_the_input_as_text(isotok, tmp_path, name):
    isotok("explain", FIXTURES / name, TEXT, "--html", tmp_path / "page.html")
    page = Page((tmp_path / "page.html").read_text(encoding="utf-8"))
    assert TEXT in page.text
    assert not page.names & {"script", "src", "href"}


CHAT = [{"role": "user", "content": "Late?\x1b"}, {"role": "assistant", "content": "No."}]


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (json.dumps(CHAT, indent=2), []),
        (json.dumps([CHAT]), []),
        (json.dumps({"messages": CHAT}, indent=2), []),
        ("{}\n" + json.dumps({"messages": CHAT}), ["--row", 2]),
    ],
)
def test_a_chat_has_its_trained_part_marked(isotok, tmp_path, text, flags):
    (file := tmp_path / "chat.json").write_text(text)
    encoded = theirs("chat-bpe").apply_chat_template(CHAT, return_assistant_tokens_mask=True)
    mask = encoded["assistant_masks"]
    expected = (
        "<|turn|>user\nLate?\\x1b<|end|>\n<|turn|>assistant\n⟦No.<|end|>\n⟧\n\n"
        f"{sum(mask)} of {len(mask)} tokens are trained on: those in ⟦ ⟧\n"
    )
    command = "explain", FIXTURES / "chat-bpe", *flags, "--chat"
    assert isotok(*command, file) == isotok(*command, "-", stdin=text.encode()) == (0, expected, "")


@pytest.mark.parametrize(
    ("text", "words"),
    [("", "no chat in row 1"), ('{"text": 1}', "'messages' is missing"), ("{", "invalid JSON")],
)
def test_a_file_without_a_chat(isotok, tmp_path, text, words):
    (file := tmp_path / "chat.json").write_text(text)
    status, _, errors = isotok("explain", FIXTURES / "chat-bpe", "--chat", file)
    assert (status, words in errors, "chat.json" in errors) == (2, True, True)
