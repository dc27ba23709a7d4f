"""The public surface is `surface.txt`. Lines may be added to it; one that goes breaks a caller."""

import inspect
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

from support.data import FIXTURES
from support.fixtures import ours

import isotok
from isotok.cli import COMMANDS
from isotok.parity import assert_parity


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))


def members(instance):
    """Those that it does not have from a builtin or from the standard library."""
    kind = type(instance)
    foreign = [base for base in kind.__mro__ if not base.__module__.startswith("isotok")]
    for name in dir(instance):
        is_public = name == "__call__" or not name.startswith("_")
        if is_public and not any(name in dir(base) for base in foreign):
            value = getattr(instance, name, None)
            yield f"{kind.__name__}.{name}{signature(value) if callable(value) else ''}"


def usage(command):
    parser = ArgumentParser(add_help=False)
    import_module(f"isotok.cli.{command}").configure(parser)
    words = [" ".join(each.option_strings) or each.metavar for each in parser._actions]
    flags = sorted(word for word in words if word.startswith("-"))
    return " ".join(["isotok", command, *(word for word in words if word not in flags), *flags])


def surface():
    tok = ours("wordpiece")
    inputs = isotok.EmbeddingInputs.from_pretrained(FIXTURES / "wordpiece")
    yield from (f"isotok.{name}" for name in isotok.__all__)
    for function in (isotok.train, isotok.encode_paragraphs, assert_parity):
        yield function.__name__ + signature(function)
    results = [tok("a"), tok("a")[0], tok.decode_stream(), tok.chunk("a", 9)[0], inputs("a")]
    error = isotok.SpecError("file", "/pointer", "problem")
    for instance in (tok, inputs, *results, tok.added_tokens_decoder[0], error):
        yield from members(instance)
    yield from map(usage, COMMANDS)


def test_the_surface_is_the_pinned_one():
    pinned = Path(__file__).with_name("surface.txt").read_text(encoding="utf-8")
    assert list(surface()) == pinned.splitlines()


def test_every_exported_name_exists_and_is_listed():
    for name in isotok.__all__:
        assert name in dir(isotok)
        assert getattr(isotok, name).__name__ == name
