import json
from hashlib import blake2b

from support.data import FIXTURES, model_folder
from support.embedding_models import write_model
from support.fixtures import theirs

TEXT = "The keeper lit the lamp.\r\n\r\nShips passed\x1b in the night.\r\n"


def test_an_embedding_model_brings_its_limit_and_prompts(isotok, tmp_path):
    pieces = TEXT.strip().split("\r\n\r\n")
    ids = [theirs("wordpiece").encode("passage: " + piece) for piece in pieces]
    model = write_model(tmp_path, max_seq_length=max(map(len, ids)))
    (tmp_path / "a.txt").write_bytes(TEXT.encode())
    status, out, _ = isotok("chunk", model, tmp_path / "a.txt", "--prompt-name=passage", "--json")
    assert status == 0
    assert json.loads(out) == [
        {"text": pieces[0], "start": 0, "end": 24, "input_ids": ids[0]},
        {"text": pieces[1], "start": 28, "end": 55, "input_ids": ids[1]},
    ]


def test_plain_output_is_safe_on_a_terminal(isotok):
    size = len(theirs("chat-bpe").encode("a\x1b"))
    found = isotok("chunk", FIXTURES / "chat-bpe", "--max-tokens=9", stdin=b" a\x1b")
    assert found == (0, f"--- characters 1 to 3, {size} tokens\na\\x1b\n", "")


def test_a_budget_must_be_known_and_large_enough(isotok):
    file = FIXTURES / "wordpiece" / "tokenizer.json"
    assert isotok("chunk", file) == (
        2,
        "",
        "isotok: this model states no limit, so pass --max-tokens\n",
    )
    status, out, error = isotok("chunk", file, "--max-tokens=3", "--prompt=a a", stdin=b"a")
    assert (status, out) == (2, "") and "no room for text" in error


def test_as_written_keeps_the_limit_of_an_embedding_model(isotok, tmp_path):
    model = write_model(tmp_path, max_seq_length=5)
    out = isotok("chunk", model, "--as-written", "--json", stdin=b"a " * 6)[1]
    assert [chunk["text"] for chunk in json.loads(out)] == ["a a a", "a a a"]


def test_a_stated_budget_gets_past_refused_settings(isotok, tmp_path):
    model = write_model(tmp_path, query_length="32")
    assert isotok("chunk", model, stdin=b"a")[:2] == (1, "")
    status, out, error = isotok("chunk", model, "--max-tokens=9", "--json", stdin=b"a")
    assert (status, json.loads(out)[0]["input_ids"]) == (0, theirs("wordpiece").encode("a"))
    assert "warning" in error and "/query_length" in error


def test_a_budget_past_the_model_s_limit_is_pointed_out(isotok, tmp_path):
    model = write_model(tmp_path, max_seq_length=5)
    assert isotok("chunk", model, "--max-tokens=5", stdin=b"a")[2] == ""
    status, _, error = isotok("chunk", model, "--max-tokens=6", stdin=b"a")
    assert status == 0 and "the model takes only 5" in error


def test_a_disputed_limit_is_asked_for(isotok):
    folder = model_folder("Xenova/all-MiniLM-L6-v2")
    status, _, error = isotok("chunk", folder, stdin=b"light")
    assert status == 1
    assert "found 128, but the other files give 512" in error
    assert isotok("chunk", folder, "--max-tokens", 256, stdin=b"light")[::2] == (0, "")


def chunk_id(path, text):
    """Indexes store it, so it is spelled out here once more."""
    content = blake2b(f'["", "{text}"]'.encode(), digest_size=16).hexdigest()
    return blake2b(f'["{path}", "{content}", 0]'.encode(), digest_size=16).hexdigest()


def test_many_documents(isotok, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.md").write_text("a a a b")
    (tmp_path / "in/b.csv").write_text("text\nc\nd\n")
    rows = [
        {"file": file, "document": document, "text": text, "start": start, "end": start + len(text)}
        | {"input_ids": theirs("wordpiece").encode(text), "headings": [], "lines": [1, 1]}
        | {"anchor": "", "chunk_id": chunk_id(file.removeprefix("in/"), text)}
        for file, document, text, start in [
            ("in/a.md", 0, "a a a", 0),
            ("in/a.md", 0, "b", 6),
            ("in/b.csv", 0, "c", 0),
            ("in/b.csv", 1, "d", 0),
        ]
    ]

    def printed(*arguments):
        return isotok("chunk", FIXTURES / "wordpiece", "--max-tokens=5", *arguments)[1].splitlines()

    for arguments in ["in", "--jsonl"], ["in", "--json"], ["in/a.md", "in/b.csv", "--json"]:
        assert list(map(json.loads, printed(*arguments))) == rows
    for arguments in ["in/a.md", "--jsonl"], ["in/*.md", "--json"]:
        assert list(map(json.loads, printed(*arguments))) == rows[:2]
    assert list(map(json.loads, printed("in/b.csv", "--json"))) == [rows[2:]]
    shown = "--- in/b.csv, document 1, lines 1 to 1, characters 0 to 1, 3 tokens"
    assert printed("in")[-2:] == [shown, "d"]


def test_a_file_s_name_chooses_its_structure(isotok, tmp_path):
    def rows(name, *flags, mark=""):
        (tmp_path / name).write_bytes(f"{mark}# a\r\n\r\n- b\r\n\r\n  b b b".encode())
        arguments = FIXTURES / "wordpiece", tmp_path / name, "--max-tokens=7", "--jsonl", *flags
        found = map(json.loads, isotok("chunk", *arguments)[1].splitlines())
        return [(row["text"], row["lines"], row["headings"]) for row in found]

    markdown = [("# a", [1, 1], ["a"]), ("- b\r\n\r\n  b b b", [3, 5], ["a"])]
    assert rows("a.MD") == rows("a.md", mark="\ufeff") == markdown
    assert rows("a.txt", "--structure=markdown") == markdown
    assert rows("a.py") == [(text, lines, []) for text, lines, _ in markdown]
    assert rows("a.txt") == [("# a\r\n\r\n- b", [1, 3], []), ("b b b", [5, 5], [])]


def test_headings_before_the_text(isotok):
    arguments = "chunk", FIXTURES / "wordpiece", "--max-tokens=9", "--prefix-headings", "--json"
    (row,) = json.loads(isotok(*arguments, "--structure=markdown", stdin=b"# a\nb")[1])
    assert (row["prefix"], row["input_ids"]) == ("a\n\n", theirs("wordpiece").encode("a # a b"))
    assert "add --structure markdown" in isotok(*arguments, stdin=b"# a\nb")[2]


def test_a_drawing_in_a_folder_is_no_document(isotok, tmp_path):
    (tmp_path / "a.md").write_text("a")
    (tmp_path / "b.svg").write_text("<svg/>")
    arguments = "chunk", FIXTURES / "wordpiece", "--max-tokens=99", "--jsonl"
    _, out, error = isotok(*arguments, tmp_path)
    assert json.loads(out)["text"] == "a" and "left out 1 file" in error
    assert json.loads(isotok(*arguments, tmp_path / "b.svg")[1])["text"] == "<svg/>"
