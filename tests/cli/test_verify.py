"""`isotok vectors` and `isotok verify`, as a port's author runs them."""

import hashlib
import json
import os
import shlex
import sys

import jsonschema
import pytest
from support.data import FIXTURES
from support.fixtures import NAMES, theirs
from support.ports import edited_copy, put

from isotok.spec import schema

MODEL, SAMPLE = FIXTURES / "embedding-bpe", FIXTURES / "embedding-bpe" / "vectors-v1.jsonl"
PORT = """
import json, os, sys, time, tokenizers
tok = tokenizers.Tokenizer.from_file(sys.argv[1])
tok.no_padding(), tok.no_truncation()
for line in sys.stdin:
    text = json.loads(line)["text"]
    {}
    print(json.dumps(tok.encode(text).ids), flush=True)
"""
KILLED = "status 9" if os.name == "nt" else "signal 9"


def against(statement="pass"):
    script = PORT.format(statement)
    return "--against", shlex.join([sys.executable, "-c", script, str(MODEL / "tokenizer.json")])


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def test_vectors_are_those_of_transformers(isotok):
    _, output, _ = isotok("vectors", MODEL, "--offsets", "--decoded")
    header, *vectors = records(output)
    digest = hashlib.sha256((MODEL / "tokenizer.json").read_bytes()).hexdigest()
    assert (header["sha256"]["tokenizer.json"], header["count"]) == (digest, len(vectors))
    for line in [header, *vectors[::200]]:
        jsonschema.validate(line, schema.load("vectors"))
    tok = theirs("embedding-bpe")
    for vector in vectors[::7]:
        expected = tok(vector["text"], return_offsets_mapping=True)
        assert vector["ids"] == expected["input_ids"]
        assert vector["offsets"] == [list(span) for span in expected["offset_mapping"]]
        assert vector["decoded"] == tok.decode(vector["ids"])
    assert {vector["feature"] for vector in vectors} >= {
        *("added-token/single_word+special", "model/missing-byte", "model/ignore_merges"),
        *("pre_tokenizer/Split/branch-1", "pre_tokenizer/Split/class-edge", "length-limit"),
    }
    assert output.isascii()
    assert isotok("vectors", MODEL, "--offsets", "--decoded")[1] == output


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.txt", "\ufeffmy text\r\n\r\n my\u2028other"),
        ("a.jsonl", '\ufeff{"id": 1, "text": "my text"}\r\n\r\n" my\u2028other"\r\n'),
    ],
)
def test_a_corpus_is_added(isotok, tmp_path, name, data):
    (tmp_path / name).write_bytes(data.encode())
    last = records(isotok("vectors", MODEL, "--corpus", tmp_path / name)[1])[-2:]
    assert [(v["feature"], v["text"]) for v in last] == [
        ("corpus", "my text"),
        ("corpus", " my\u2028other"),
    ]


def test_requests_and_their_answers(isotok, tmp_path):
    both = json.loads(isotok("vectors", MODEL, "--requests")[1])
    isotok("vectors", MODEL, "--requests", "--out", tmp_path)
    files = MODEL / "tokenizer.json", MODEL / "tokenizer_config.json", tmp_path / "requests.json"
    assert isotok("requests", *files)[1] == (tmp_path / "answers.json").read_text()
    for request, answer in [*zip(both["requests"], both["answers"], strict=True)][::37]:
        fixed = {"padding": "max_length", "max_length": request["sequence_length"]}
        expected = theirs("embedding-bpe")(request["text"], truncation=True, **fixed)
        assert answer["input_ids"] == expected["input_ids"]


@pytest.mark.parametrize("model", [*NAMES, "byte-fallback/tokenizer.json"])
def test_the_reference_agrees(isotok, model):
    status, output, _ = isotok("verify", FIXTURES / model)
    assert (status, "agrees on all" in output) == (0, True)


def test_a_command_agrees_on_the_stored_sample(isotok):
    status, output, _ = isotok("verify", MODEL, "--vectors", SAMPLE, "--json", *against())
    assert (status, json.loads(output)["answered"]) == (0, 8)


def test_a_commands_differences_are_shrunk(isotok):
    refusing = """if "😀" in text: print('{"error": "astral"}', flush=True); continue"""
    status, output, _ = isotok("verify", MODEL, "--vectors", SAMPLE, "--json", *against(refusing))
    (example,) = json.loads(output)["causes"][0]["examples"]
    assert (status, example["text"], example["error"]) == (1, "😀", "astral")


def test_a_command_that_never_flushes_is_still_compared(isotok):
    lazy = "sys.stdout = open(1, 'w', 2**16, closefd=False) if not text else sys.stdout; "
    lazy += "print(tok.encode(text).ids, flush=not text); continue"
    assert isotok("verify", MODEL, "--vectors", SAMPLE, *against(lazy))[0] == 0


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("if '\\0' in text: sys.exit('no NUL')", ["status 1", "no NUL", '"a\\u0000b"']),
        (
            "if '\\0' in text: os.kill(os.getpid(), 9)",
            [KILLED, '"a\\u0000b"'],
        ),
        ("print('\\x1b[2Jloading')", ["after 0 of 8", "\\x1b[2Jloading", "not a JSON array"]),
        ("print('[1.5]')", ["[1.5]"]),
        ("""print('{"ids": [1], "offsets": [0, 1]}')""", ["not an array of pairs"]),
        ("""print('{"ids": [1], "decoded": [1]}')""", ["not a string"]),
        ("print([1])", ["more lines than"]),
    ],
)
def test_a_breakdown_is_reported(isotok, statement, words):
    status, output, _ = isotok("verify", MODEL, "--vectors", SAMPLE, *against(statement))
    assert status == 1
    assert [word for word in words if word not in output] == []


def test_a_hang_is_reported(isotok):
    status, output, _ = isotok("verify", MODEL, "--timeout", 0.2, *against("time.sleep(99)"))
    assert (status, "no answer for 0.2 s" in output) == (1, True)


def test_recorded_results(isotok, tmp_path):
    def run(lines):
        (tmp_path / "r").write_bytes(("\ufeff" + "\r\n\r\n".join(map(json.dumps, lines))).encode())
        return isotok("verify", MODEL, "--vectors", SAMPLE, "--results", tmp_path / "r")

    header, *vectors = records(SAMPLE.read_text())
    rows = [theirs("embedding-bpe").encode(vector["text"]) for vector in vectors]
    assert run(rows)[0] == run([header, *vectors[::-1]])[0] == 0
    for lines, status, words in [
        (rows[:-1], 1, "no answer to this input"),
        ([*rows, []], 1, "more answers"),
        ([*rows[:-1], [-1, 2**70]], 1, "ids that no token has"),
        ([rows[0], "junk"], 2, "line 3"),
    ]:
        result = run(lines)
        assert (result[0], words in result[1] + result[2]) == (status, True)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text.replace('"version":1', '"version":2'), "line 1: /version"),
        (lambda text: text[:-5], "line 9"),
        (lambda text: text[: text.rindex("{")], "has 7 inputs, but announces 8"),
        (lambda text: "", "the first line"),
    ],
)
def test_a_damaged_vectors_file_is_refused(isotok, tmp_path, change, words):
    (tmp_path / "v").write_text(change(SAMPLE.read_text()))
    status, _, message = isotok("verify", MODEL, "--vectors", tmp_path / "v", "--results", SAMPLE)
    assert (status, words in message) == (2, True)


def test_mistakes_of_use(isotok, tmp_path):
    random = edited_copy("chat-bpe", tmp_path, put("/model/dropout", 0.1))
    for arguments, words in [
        (["verify", FIXTURES / "chat-bpe", "--vectors", SAMPLE], "another tokenizer.json"),
        (["verify", MODEL, "--against", tmp_path / "absent"], "absent: No such file"),
        (["verify", MODEL, "--against", "'open"], "No closing quotation"),
        (["vectors", FIXTURES / "chat-bpe", "--requests"], "no pad_token"),
        (["vectors", random], "/model/dropout"),
    ]:
        status, output, message = isotok(*arguments)
        assert (status, output, words in message) == (2, "", True)


@pytest.mark.parametrize("flags", [[], ["--as-written"]])
def test_tokenizers_1_is_named_as_the_cause(isotok, monkeypatch, flags):
    monkeypatch.setattr("tokenizers.__version__", "1.0.1")
    status, _, error = isotok("verify", MODEL, *flags)
    assert status == 2
    assert "the installed tokenizers is 1.0.1" in error
