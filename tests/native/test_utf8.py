"""The kernel refuses the bytes that Python refuses, wherever they fall in its blocks."""

from itertools import product
from random import Random

import pytest
from support.fixtures import ours

pytest.importorskip("isotok._kernel")

EDGES = b"a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xec\xed\xef\xf0\xf1\xf4\xf5\xff"
ENDINGS = b"", b"\x80", b"\xbf\x80", b"\x80a", b"\x80\x80\x80"


def outcome(action):
    try:
        return action()
    except UnicodeDecodeError as error:
        return f"text 0: invalid UTF-8 at byte {error.start}"
    except ValueError as error:
        return str(error)


def test_each_pair_of_edge_bytes():
    tok, random = ours("chat-bpe", "native"), Random(0)

    def some(characters):
        return "".join(random.choices(characters, k=random.randrange(200))).encode()

    for *start, ending, around in product(EDGES, EDGES, ENDINGS, ["a ", "é灯🙂a "]):
        text = some(around) + bytes(start) + ending + some(around)
        assert outcome(lambda t=text: tok.count([t])) == outcome(
            lambda t=text: tok.count([t.decode()])
        ), text
