import gc
import json

import pytest

from isotok import limits
from isotok.errors import SpecError
from isotok.spec.documents import parse_json, parse_json_literally

DOCUMENT = {"é😀": [True, None, -12, "a\\\n\x00"], "b": {}}


@pytest.fixture(params=[parse_json, parse_json_literally])
def parse(request):
    return lambda data: request.param(data, "t.json")


def test_files_as_editors_save_them(parse):
    text = json.dumps(DOCUMENT, indent=2, ensure_ascii=False)
    assert parse(f"\ufeff\n{text}\n\n".replace("\n", "\r\n").encode()) == DOCUMENT
    assert gc.isenabled()


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "Git LFS pointer"),
        (b"\n<!DOCTYPE html><html>Not found</html>", "HTML"),
        (b"Entry not found", "not valid JSON at line 1, column 1, where it reads 'Entry not"),
        (b'{\n"a": 1,\n}', "line 2, column 7, where it reads ',\\n}': a comma after the last item"),
        (b"[1 , ]", "line 1, column 4, where it reads ', ]': a comma after the last item"),
        (b"{} x", "not valid JSON"),
        ("{}".encode("utf-16"), "save it as UTF-8"),
        (b"[" * 100_000, "nested"),
        (b"1" * 5000, "thousands of digits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_json_is_named(parse, data, words):
    with pytest.raises(SpecError) as refusal:
        parse(data)
    assert (refusal.value.file, refusal.value.pointer) == ("t.json", "")
    assert words in refusal.value.problem


@pytest.mark.parametrize("ensure_ascii", [False, True])
def test_a_file_cut_anywhere_is_called_cut_off(parse, ensure_ascii):
    data = json.dumps([DOCUMENT, 1.5e-20], indent=1, ensure_ascii=ensure_ascii).encode()
    for end in range(1, len(data)):
        with pytest.raises(SpecError, match="is cut off"):
            parse(data[:end])


@pytest.mark.parametrize(
    ("data", "pointer"),
    [
        (rb'{"a": ["\ud83d"]}', "/a/0"),
        (rb'["", "\uDE00\uD83D"]', "/1"),
        (rb'["\\ud83d\ude00"]', "/0"),
        (rb'{"a": {"\udc00": 1}}', "/a/\udc00"),
    ],
)
def test_lone_surrogates_are_refused(parse, data, pointer):
    with pytest.raises(SpecError, match="lone surrogate") as refusal:
        parse(data)
    assert refusal.value.pointer == pointer
    assert str(refusal.value).isprintable()


def test_pairs_and_escaped_backslashes_are_no_lone_surrogates(parse):
    assert parse(rb'["\ud83d\ude00", "\\ud83d"]') == ["😀", "\\ud83d"]


def test_only_the_literal_reading_keeps_digits_and_minds_repeated_keys():
    assert parse_json(b'{"a": 1, "a": 1.50}', "t.json") == {"a": 1.5}
    assert parse_json_literally(b"[1, 1.50]", "t.json") == [1, b"1.50"]


def test_nesting_is_limited():
    deepest = b"[" * limits.NESTING + b"1" + b"]" * limits.NESTING
    assert parse_json(deepest, "t.json") == json.loads(deepest)
    with pytest.raises(SpecError, match="nested") as refusal:
        parse_json(b"[" + deepest + b"]", "t.json")
    assert refusal.value.pointer == "/0" * (limits.NESTING + 1)


@pytest.mark.parametrize(
    ("limit", "words"), [("FILE_BYTES", "18 bytes"), ("JSON_VALUES", "6 values")]
)
def test_size_is_limited(parse, monkeypatch, limit, words):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(SpecError, match=f"found {words}; at most 5"):
        parse(b"[1, 2, 3, 4, 5, 6]")
