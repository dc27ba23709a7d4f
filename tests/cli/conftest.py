import io
import json
import sys

import pytest
from support.corpus import FLAGS, ids_in, ids_of

from isotok import Tokenizer, train
from isotok.cli import main


@pytest.fixture
def isotok(monkeypatch, capsysbinary):
    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return status, *(output.decode() for output in capsysbinary.readouterr())

    return run


@pytest.fixture
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=FLAGS)
def command(request):
    return request.param


@pytest.fixture
def assert_reads(isotok, command, tmp_path):
    """Returns the messages."""

    def check(texts, *arguments, stdin=b""):
        status, output, errors = isotok(command, *FLAGS[command], *arguments, stdin=stdin)
        assert status == 0, errors
        if command == "count":
            assert sum(row["tokens"] for row in json.loads(output)) == sum(map(len, ids_of(texts)))
        elif command == "chunk":
            assert [json.loads(line)["text"] for line in output.splitlines()] == list(
                map(str.strip, texts)
            )
        elif command == "train":
            learnt = train(texts, 999, split=None).get_vocab()
            assert Tokenizer.from_pretrained("./out").get_vocab() == learnt
        else:
            assert ids_in(tmp_path / "out") == ids_of(texts)
        return errors

    return check
