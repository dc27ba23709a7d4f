"""The kernel's reader of JSON Lines gives the texts of the plain one, or leaves a block to it."""

import json
from random import Random

import pytest

from isotok.reading.base import Block, GoodRow
from isotok.reading.files import File, Kind
from isotok.reading.json_rows import JsonReader

pytest.importorskip("isotok._kernel")

READER = JsonReader(File(None, "a.jsonl", 0, None, kind=Kind.JSON), "text")
CHARACTERS = 'abcdefgh "\\/\b\f\n\r\t\0\x1f !#[]\x7f\x80é灯\u2028\uffff🙂'
SPLINTERS = [
    *(bytes([byte]) for byte in b'"\\{}[],:01-+.eEug \t\r\n\0\x0b\x0c\x1f\x80\xc3\xff'),
    *(b"", b"\\ud83d", b"\\ude42", b"\\u00E9", b"\xed\xa0\x80", b"\xef\xbb\xbf", b"NaN", b"nul"),
    *(b'"text":1,', b'"text":"x",', b'"te\\u0078t":"y",', b"9" * 5000, b"[" * 2000),
]


def value(random, depth=0):
    if depth < 3 and random.random() < 0.3:
        items = [value(random, depth + 1) for _ in range(random.randrange(3))]
        return random.choice([items, dict(zip(["text", "é"], items, strict=False))])
    return random.choice([None, True, False, 0, -12, 0.5, 1e-7, -2.5e30, text(random)])


def text(random):
    """A long one is copied in blocks, within which only some escapes are read."""
    if random.random() < 0.2:
        return "".join(
            random.choices([*'ab"\\\n', "c" * 20, "é" * 40, "\0"], k=random.randrange(90))
        )
    return "".join(random.choices(CHARACTERS, k=random.randrange(30)))


def lines(random):
    def line():
        members = [("text", text(random)), ("a", value(random)), ("ü", value(random))]
        row = dict(random.sample(members, 3))
        separators = random.choice([(",", ":"), (" , ", "\t: ")])
        spelled = json.dumps(row, ensure_ascii=random.random() < 0.5, separators=separators)
        return spelled + random.choice(["\n", "\r\n", " \n\n"])

    return (line() + line()).encode()


def both(data):
    block = Block(data, 0, 0, 0, 0)
    plain = [row.text if isinstance(row, GoodRow) else row for row in READER.rows(block)]
    try:
        texts = READER.texts_at_once(block)
        return None if texts is None else [text.decode() for text in texts], plain
    except UnicodeDecodeError:  # the tokenizer refuses these
        return None, plain


def test_it_reads_all_ordinary_lines():
    random = Random(0)
    for _ in range(1000):
        fast, plain = both(lines(random))
        assert fast == plain


def test_it_takes_no_damaged_line_for_good():
    random, taken = Random(1), 0
    for _ in range(10_000):
        data = lines(random)
        at = random.randrange(len(data))
        data = data[:at] + random.choice(SPLINTERS) + data[at + random.randrange(3) :]
        fast, plain = both(data)
        assert fast is None or fast == plain, data
        taken += fast is not None
    assert 500 < taken < 9000
