"""A bad row stops the run with its file and line, or is listed and left out."""

import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.corpus import corpus, ids_in, ids_of, json_lines, manifest_in, rows_in, save, texts

from isotok.corpus.readers import csv, lines

GOOD = texts(30, breaks=())


def listed_in(out):
    return [json.loads(line) for line in (out / "_bad_rows.jsonl").read_bytes().splitlines()]


@pytest.mark.parametrize("name", ["in.jsonl", "in.jsonl.gz"])
@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (b'{"text": "cut', "invalid JSON at column 10"),
        (b'{"text": "a"} {"text": "b"}', "invalid JSON at column 15"),
        (b'{"text": "\xff"}', "invalid UTF-8: 0xff at byte 11"),
        (b'{"text": "a", "n": "\xff"}', "invalid UTF-8: 0xff at byte 21"),
        (b"null", "each line must be one JSON object"),
        (b'{"text": "\\udc00"}', "half of a surrogate pair, U+DC00"),
        (b'{"body": "a"}', "the field 'text' is missing; the row has ['body']"),
        (b'{"text": null}', "the field 'text' is null"),
        (b'{"text": 7}', "the field 'text' is 7, not text"),
        (b'["a"]', "each line must be one JSON object"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_json(tmp_path, name, row, problem):
    data = json_lines(GOOD[:20]) + b"\n" + row + b"\n" + json_lines(GOOD[20:]) + row
    file, out = save(tmp_path / name, data), tmp_path / "out"
    size = 500 + len(row) // 3
    status, _, errors = corpus(out, file, "--shard-size", size)
    assert status == 2
    assert f"{file}: line 22: " in errors
    assert problem in errors
    assert not manifest_in(out)["complete"]

    status, output, _ = corpus(out, file, "--shard-size", size, "--skip-bad")
    assert (status, ids_in(out)) == (0, ids_of(GOOD))
    assert output.endswith("2 bad rows skipped\n")
    assert [(row["file"], row["line"]) for row in listed_in(out)] == [
        (str(file), 22),
        (str(file), 33),
    ]
    assert problem in listed_in(out)[0]["problem"]


@pytest.mark.parametrize("size", [5, "1M"])
@pytest.mark.parametrize(
    ("name", "data", "line", "problem"),
    [
        ("in.txt", b"a\n \n\xc3\rb\n", 3, "invalid UTF-8"),
        ("in.csv", b'n,text\n"1\n",a\n2,\xff\n3,b\n', 4, "invalid UTF-8"),
        ("in.csv", b"n,text\n1,a\n\xff,x\n3,b\n", 3, "invalid UTF-8"),
        ("in.jsonl", b'null\n{"text":"a"}\n{"text":"b"}\n', 1, "one JSON object"),
        ("in.jsonl", b'{"text":"a"}\n{"text":"x","n":"\xff"}\n{"text":"b"}', 2, "invalid UTF-8"),
        ("in.csv", b'n,text\n"1\n",a\n2,x,y\n3,b\n', 4, "found 3 values, but the header has 2"),
        ("in.csv", b'text\na\n"open\nb\n', 3, "quote that is not closed"),
        ("in.csv", b'text\na\n"open\n"next"\nb\n', 3, "quote that is not closed"),
    ],
)
def test_lines(tmp_path, name, data, line, problem, size):
    file, out = save(tmp_path / name, data), tmp_path / "out"
    errors = corpus(out, file, "--shard-size", size).errors
    assert f"{file}: line {line}: " in errors
    assert problem in errors
    corpus(out, file, "--shard-size", size, "--skip-bad")
    assert ids_in(out) == ids_of(["a", "b"])
    assert [row["line"] for row in listed_in(out)] == [line]


def test_parquet(tmp_path):
    file, out = tmp_path / "in.parquet", tmp_path / "out"
    column = pa.array([b"a", b"b", None, b"c", b"\xff", b"d"]).view(pa.string())
    pq.write_table(pa.table({"text": column}), file, row_group_size=2)
    assert f"{file}: row 3: the field 'text' is null" in corpus(out, file, "--shard-size", 9).errors
    corpus(out, file, "--shard-size", 9, "--skip-bad")
    assert ids_in(out) == ids_of(list("abcd"))
    assert [row["line"] for row in listed_in(out)] == [3, 5]


@pytest.mark.parametrize(
    ("first", "later"),
    [(1, 1.5), (1, "x"), ({"a": 1}, {"a": 1, "b": 2}), ([{"a": 1}], [{"b": 2}]), (["a"], "a")],
)
def test_a_kept_value_is_never_altered_to_fit(tmp_path, first, later):
    for number, value in enumerate([first, later]):
        save(tmp_path / f"in/{number}.jsonl", json_lines([{"text": "a", "n": value}]))
    corpus(tmp_path / "out", tmp_path / "in", "--keep", "n", "--skip-bad")
    assert [row["n"] for row in rows_in(tmp_path / "out")] == [first]
    assert f"'n' is {later!r}, but the first rows" in listed_in(tmp_path / "out")[0]["problem"]


@pytest.mark.parametrize(
    ("first", "later"), [([1], ["007"]), ([True], [5]), (pa.array([0.5], pa.float32()), [0.1])]
)
def test_nor_is_a_value_from_parquet(tmp_path, first, later):
    files = [tmp_path / f"{number}.parquet" for number in range(2)]
    for file, column in zip(files, [first, later], strict=True):
        pq.write_table(pa.table({"text": ["a"], "n": column}), file)
    status, _, errors = corpus(tmp_path / "out", *files, "--keep", "n")
    assert status == 2
    assert f"1.parquet: row 1: the field 'n' is {later[0]!r}, but" in errors


@pytest.mark.parametrize(
    ("value", "problem"),
    [(b"{}", "cannot keep 'n': the first rows make it struct<>"), (rb'"\udc00"', "line 1: ")],
)
def test_a_kept_value_that_parquet_cannot_hold(tmp_path, value, problem):
    file = save(tmp_path / "in.jsonl", b'{"text": "a", "n": %b}' % value)
    status, _, errors = corpus(tmp_path / "out", file, "--keep", "n")
    assert (status, rows_in(tmp_path / "out")) == (2, [])
    assert problem in errors


def test_a_text_that_the_tokenizer_refuses(tmp_path):
    model = {"type": "WordLevel", "vocab": {"a": 0, "b": 1}, "unk_token": "?"}
    model = save(tmp_path / "tokenizer.json", json.dumps({"model": model}).encode())
    corpus(tmp_path / "out", save(tmp_path / "in.txt", b"a\nc\nb\n"), "--skip-bad", model=model)
    assert ids_in(tmp_path / "out") == [[0], [1]]
    assert [row["line"] for row in listed_in(tmp_path / "out")] == [2]


@pytest.mark.parametrize(
    ("name", "data", "problem"),
    [
        ("in.txt.gz", gzip.compress(json_lines(GOOD))[:-30], "Truncated"),
        ("in.txt.zst", b"not compressed", "ZSTD"),
        ("in.parquet", b"not Parquet", "Parquet"),
        ("in.csv", b"id;text\n1;a\n", "no column is named 'text'; the columns are 'id;text'"),
        ("in.csv", b"text,text\na,b\n", "more than one column is named 'text'"),
        ("in.csv", "text\na\n".encode("utf-16"), "line 1: invalid UTF-8"),
        ("in.txt", b"a\n" + b"b" * 200, "line 2: the row is longer than"),
        ("in.csv", b'text\n"' + b"b\n" * 200, "line 2: the row is longer than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_never_skipped(tmp_path, monkeypatch, name, data, problem):
    for module in lines, csv:
        monkeypatch.setattr(module, "LONGEST_ROW", 150)
    (tmp_path / name).write_bytes(data)
    status, _, errors = corpus(tmp_path / "out", tmp_path / name, "--skip-bad", "--shard-size", 20)
    assert status == 2
    assert f"{tmp_path / name}: " in errors
    assert problem in errors
