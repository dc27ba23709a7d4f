"""Encodings of tiktoken, with and without isotok."""

import json
from base64 import b64decode
from contextlib import contextmanager
from functools import cache

import pytest
import tiktoken

import isotok.tiktoken
from support.data import model_folder
from support.other_formats import PATTERN, TOKENS

SPECIALS = {"<|end|>": 300, "<|far|>": 320}


def small(tokens=TOKENS, pattern=PATTERN, specials=SPECIALS):
    """The arguments of an Encoding, other than its name."""
    ranks = {token: rank for rank, token in enumerate(tokens)}
    return {"pat_str": pattern, "mergeable_ranks": ranks, "special_tokens": dict(specials)}


@cache
def real(name):
    folder = model_folder(name)
    stated = json.loads((folder / "pattern.json").read_bytes())
    lines = next(folder.glob("*tiktoken*")).read_bytes()
    return small(map(b64decode, lines.split()[::2]), stated["pat_str"], stated["special_tokens"])


@contextmanager
def patched():
    isotok.tiktoken.patch()
    try:
        yield
    finally:
        isotok.tiktoken.unpatch()


def plain(arguments, kind=tiktoken.Encoding):
    return kind("test", **arguments)


def adopted(arguments, kind=tiktoken.Encoding):
    with patched():
        return plain(arguments, kind)


def both(arguments, kind=tiktoken.Encoding):
    ours = adopted(arguments, kind)
    assert isotok.tiktoken.engine_of(ours) == "native"
    return ours, plain(arguments, kind)


@contextmanager
def texts_left_to_tiktoken():
    """Gives a list, which gets each text that tiktoken's Rust code encodes."""
    core, texts = type(plain(small())._core_bpe), []

    def noting(method):
        def noted(self, text, *more):
            texts.append(text)
            return method(self, text, *more)

        return noted

    with pytest.MonkeyPatch.context() as changes:
        for name in vars(core).keys() & {"encode", "encode_ordinary", "encode_to_tiktoken_buffer"}:
            changes.setattr(core, name, noting(getattr(core, name)))
        yield texts


@contextmanager
def only_isotok():
    with texts_left_to_tiktoken() as texts:
        yield
    assert texts == []
