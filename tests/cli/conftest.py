import io
import sys

import pytest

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
