"""The commands as a user runs them: output, exit status and messages."""

import json
import os
import shlex
import subprocess
import sys

import pytest
from support.data import FIXTURES
from support.fixtures import theirs

from isotok.cli import COMMANDS

CHAT, EMBEDDING = FIXTURES / "chat-bpe", FIXTURES / "embedding-bpe"
FILES = [EMBEDDING / "tokenizer.json", EMBEDDING / "tokenizer_config.json"]
TEXT = "\ufeff Größe\r\n灯台\x1b[0m\r<|end|>\n"
ASCII_LOCALE = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def line_of(ids):
    return " ".join(map(str, ids)) + "\n"


def test_encode(isotok, engine):
    ids = theirs("embedding-bpe").encode("-a [MASK]")
    plain = theirs("embedding-bpe").encode(
        "a [MASK]", add_special_tokens=False, split_special_tokens=True
    )
    assert isotok("encode", "--engine", engine, EMBEDDING, "--", "-a [MASK]") == (
        0,
        line_of(ids),
        "",
    )
    assert json.loads(isotok("encode", FILES[0], "--json", stdin=b"-a [MASK]")[1]) == ids
    assert isotok("encode", EMBEDDING, "--no-special-tokens", "--literal", "a [MASK]")[
        1
    ] == line_of(plain)
    assert isotok("encode", CHAT, "", stdin=b"unread")[1] == "\n"


def test_encode_shows_tokens(isotok):
    reference = theirs("byte-fallback")
    ids, tokens = reference.encode("a 灯"), reference.tokenize("a 灯", add_special_tokens=True)
    arguments = "encode", FIXTURES / "byte-fallback", "a 灯", "--tokens"
    assert isotok(*arguments)[1] == "".join(map("{}\t{}\n".format, ids, tokens))
    assert json.loads(isotok(*arguments, "--json")[1]) == tokens


def test_a_token_cannot_command_the_terminal(isotok, tmp_path):
    model = {"type": "WordLevel", "vocab": {"\x1b[2J\n": 0}, "unk_token": "\x1b[2J\n"}
    (tmp_path / "a.json").write_text(json.dumps({"model": model}))
    assert isotok("encode", tmp_path / "a.json", "a", "--tokens")[1] == "0\t\\x1b[2J\\n\n"


@pytest.mark.parametrize("text", ["-x", "--json", "--", "-h", "x"])
@pytest.mark.parametrize(
    "before", [[CHAT, "--json", "--"], ["--json", CHAT, "--"], ["--json", "--", CHAT]]
)
def test_what_follows_two_dashes_is_no_flag(isotok, before, text):
    assert isotok("encode", *before, text) == (0, f"{theirs('chat-bpe').encode(text)}\n", "")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("encode m --json --", {"model": "m", "text": None, "json": True}),
        ("decode m 1 --json 2 -- -3", {"ids": ["1", "2", "-3"]}),
        ("count m a --limit 3 -- -b -- -", {"files": ["a", "-b", "--", "-"], "limit": 3}),
        ("chunk m --prompt p -- -a", {"files": ["-a"], "prompt": "p"}),
        ("requests a --engine python b -- -c", {"config": "b", "requests": "-c"}),
        ("train a --out o --vocab-size 300 -- -b", {"files": ["a", "-b"]}),
        ("corpus m --out o --keep a b -- -c", {"inputs": ["-c"], "keep": ["a", "b"]}),
        ("corpus m a --out o --ray -- b", {"inputs": ["a", "b"], "ray": "local"}),
        ("convert --out o -- -m", {"model": "-m"}),
        ("check --json -- -m", {"model": "-m"}),
        ("explain m --as-written -- -x", {"text": "-x"}),
        ("vectors --offsets -- -m", {"model": "-m"}),
        ("verify --json -- -m", {"model": "-m"}),
        ("diff a --json -- -b", {"a": "a", "b": "-b"}),
    ],
)
def test_flags_and_two_dashes_in_any_order(isotok, monkeypatch, line, expected):
    given = {}
    monkeypatch.setattr(f"isotok.cli.{line.split()[0]}.run", lambda it: given.update(vars(it)) or 0)
    assert isotok(*line.split()) == (0, "", "")
    assert {name: given[name] for name in expected} == expected


@pytest.mark.parametrize("command", ["encode", "check"])
def test_a_refused_class_is_offered_the_flag(isotok, tmp_path, command):
    (tmp_path / "tokenizer.json").write_bytes(FILES[0].read_bytes())
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "MarianTokenizer"}')
    status, out, err = isotok(command, tmp_path)
    assert status == 1 and "pass --as-written" in out + err
    assert isotok(command, tmp_path, "--as-written")[0] == 0


def test_as_written_runs_the_file(isotok):
    folder = FIXTURES / "byte-fallback"
    written = isotok("encode", folder / "tokenizer.json", " a")
    assert (
        isotok("encode", folder, "--as-written", " a") == written != isotok("encode", folder, " a")
    )


@pytest.mark.parametrize(
    "spell", [line_of, json.dumps, lambda ids: "\ufeff" + "\r\n".join(map(str, ids))]
)
def test_decode_gives_the_text_and_nothing_more(isotok, spell):
    ids = theirs("chat-bpe").encode(TEXT)
    assert isotok("decode", CHAT, stdin=spell(ids).encode()) == (0, TEXT, "")


def test_decode_options(isotok):
    ids = theirs("chat-bpe").encode(TEXT)
    output = isotok("decode", CHAT, "--json", *ids, "--skip-special-tokens")[1]
    assert json.loads(output) == TEXT.replace("<|end|>", "")


def test_a_terminal_gets_no_control_characters(isotok, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert isotok("decode", CHAT, *theirs("chat-bpe").encode("a\x1b[2J"))[1] == "a\\x1b[2J\n"


def test_count(isotok, tmp_path):
    file, count = tmp_path / "a.txt", len(theirs("chat-bpe").encode(TEXT))
    file.write_bytes(TEXT.encode())
    assert isotok("count", CHAT, file)[1] == f"{count}\n"
    assert isotok("count", CHAT, "--limit", 3, stdin=TEXT.encode())[1] == "3\n"
    assert (
        isotok("count", CHAT, file, "-", stdin=b"a")[1]
        == f"{count}\t{file}\n1\t-\n{count + 1}\ttotal\n"
    )
    assert json.loads(isotok("count", CHAT, file, "--json")[1]) == [
        {"file": str(file), "tokens": count}
    ]


@pytest.mark.parametrize(
    "saved", [bytes, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")]
)
def test_requests(isotok, saved, engine):
    requests = saved((EMBEDDING / "requests.json").read_bytes())
    expected = (EMBEDDING / "answers.json").read_text()
    assert isotok("requests", *FILES, "-", "--engine", engine, stdin=requests) == (0, expected, "")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"sequence_length": 1}, "/1: sequence_length is 1, but the template alone has 2"),
        ({"sequence_length": -4}, "/1/sequence_length"),
        ({"sequence_length": "8"}, "/1/sequence_length"),
        ({"sequence_length": 10**12}, "/1/sequence_length"),
        ({"text": None}, "/1/text"),
    ],
)
def test_a_bad_request_is_named_and_nothing_is_printed(isotok, change, words):
    good = {"id": "good", "text": "a", "sequence_length": 4}
    requests = json.dumps([good, good | {"id": "second"} | change]).encode()
    status, output, message = isotok("requests", *FILES, "-", stdin=requests)
    assert (status, output) == (2, "")
    assert words in message
    assert "request 'second'" in message


def test_check_describes_a_supported_tokenizer(isotok, engine):
    status, output, _ = isotok("check", EMBEDDING, "--json", "--engine", engine)
    report = json.loads(output)
    assert (status, report["supported"], report["problems"]) == (0, True, [])
    assert (report["pre_tokenizer"], report["model"]) == (["Split", "ByteLevel"], "BPE")
    assert (report["tokens"], report["engine"]) == (len(theirs("embedding-bpe")), engine)
    assert isotok("check", EMBEDDING)[1].startswith(f"{EMBEDDING}: supported\n")


def test_check_lists_every_problem_and_other_commands_the_first(isotok, tmp_path):
    document = json.loads(FILES[0].read_bytes())
    document |= {"normalizer": {"type": "Rot13"}, "decoder": {"type": "Guess"}}
    (tmp_path / "tokenizer.json").write_text(json.dumps(document))
    for model in (tmp_path, tmp_path / "tokenizer.json"):
        status, output, _ = isotok("check", model, "--json")
        pointers = {problem["pointer"] for problem in json.loads(output)["problems"]}
        assert (status, pointers) == (1, {"/normalizer/type", "/decoder/type"})
    status, output, message = isotok("encode", tmp_path, "a")
    assert (status, output, message.count("\n")) == (1, "", 1)


@pytest.mark.parametrize(
    ("arguments", "stdin", "words"),
    [
        ([], b"", "name a command"),
        (["encod"], b"", "invalid choice"),
        (["encode"], b"", "MODEL"),
        (["encode", CHAT, "--", "a", "-b"], b"", "unrecognized arguments: -b\n"),
        (["encode", CHAT, "--revision", "--", "a"], b"", "--revision: expected one argument"),
        (["encode", FIXTURES / "missing", "a"], b"", "missing"),
        (["encode", FIXTURES, "a"], b"", "tokenizer.json"),
        (["encode", CHAT], b"a\nb\xff", "standard input is not UTF-8: byte 3, in line 2"),
        (["encode", CHAT, "a\udcff"], b"", "TEXT is not UTF-8"),
        (["decode", CHAT, "5", "x"], b"", "item 2, 'x'"),
        (["decode", CHAT, "-1"], b"", "item 1, '-1'"),
        (["decode", CHAT, "99999"], b"", "not the id of a token"),
        (["count", CHAT, FIXTURES / "missing"], b"", "missing: No such file"),
        (["count", CHAT, "--limit", "x"], b"", "whole number"),
        (["requests", *FILES, "-"], b'[{"id": 1', "standard input"),
        (["requests", *FILES, "-"], b'{"0": 1}', "a list of"),
    ],
)
def test_a_mistake_gets_a_message_and_status_2(isotok, arguments, stdin, words):
    status, output, message = isotok(*arguments, stdin=stdin)
    assert (status, output) == (2, "")
    assert words in message


@pytest.mark.parametrize("command", COMMANDS)
def test_help(isotok, command):
    assert command in isotok("--help")[1]
    assert isotok(command, "--help")[1].startswith(f"usage: isotok {command}")


@pytest.mark.parametrize("command", COMMANDS)
def test_the_help_has_an_example_that_parses(isotok, monkeypatch, command):
    example = isotok(command, "--help")[1].partition("\nexample:\n")[2]
    words = shlex.split(example.partition(" > ")[0])
    monkeypatch.setattr(f"isotok.cli.{command}.run", lambda given: 0)
    assert words[:2] == ["isotok", command]
    assert isotok(*words[1:]) == (0, "", "")


def test_text_survives_a_locale_that_is_not_utf8():
    def run(*arguments, stdin=b""):
        command = [sys.executable, "-m", "isotok", *arguments]
        return subprocess.run(command, input=stdin, capture_output=True, env=ASCII_LOCALE).stdout

    assert run("decode", CHAT, stdin=run("encode", CHAT, TEXT)) == TEXT.encode()


def test_a_closed_pipe_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "isotok", "encode", "--engine", "python", CHAT, "a"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
