"""A bad row stops the run with its file and line, or is listed and left out."""

import gzip
import json
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.corpus import (
    command,
    corpus,
    ids_in,
    ids_of,
    json_lines,
    manifest_in,
    rows_in,
    save,
    texts,
)

from isotok.reading import lines, records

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
    assert "2 bad rows skipped\n" in output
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


def test_only_the_bad_parquet_row_goes_whatever_is_kept(tmp_path):
    """Without pandas, Python has no value for a time in nanoseconds."""
    file, out, numbers = tmp_path / "in.parquet", tmp_path / "out", range(1, 1001)
    table = pa.table(
        {
            "text": [None if number == 500 else "a" for number in numbers],
            "at": pa.array(numbers, pa.timestamp("ns")),
            "took": pa.array([[number] for number in numbers], pa.list_(pa.duration("ns"))),
            "tags": pa.array([[b"\xff" if n == 7 else b"x"] for n in numbers]).view(
                pa.list_(pa.string())
            ),
        }
    )
    pq.write_table(table, file)
    prelude = """
import sys
class NoPandas:
    def find_spec(name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, NoPandas)
"""
    arguments = file, "--keep", "at,took,tags", "--skip-bad"
    subprocess.run(command(out, *arguments, prelude=prelude), check=True)
    assert [row["line"] for row in listed_in(out)] == [7, 500]
    good = [number - 1 for number in numbers if number not in (7, 500)]
    assert pq.read_table(out).drop_columns("input_ids") == table.drop_columns("text").take(good)


@pytest.mark.parametrize("neighbour", [b"", b"9,too,many\n", b'9,"open\n'])
@pytest.mark.parametrize("size", [7, "1M"])
def test_a_lone_cr_ends_a_row_unless_it_is_quoted(tmp_path, neighbour, size):
    file = save(tmp_path / "in.csv", b'n,text\n1,a\r2,"b\rc"\r3,d\n' + neighbour)
    corpus(tmp_path / "out", file, "--skip-bad", "--shard-size", size)
    assert ids_in(tmp_path / "out") == ids_of(["a", "b\rc", "d"])
    assert not neighbour or [row["line"] for row in listed_in(tmp_path / "out")] == [6]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (0.5, 2**53 + 1),
        ([0.5], [-(2**53) - 1]),
        ({"a": 0.5}, {"a": 10**30}),
        (0.5, True),
        (1, 1.5),
        (1, "x"),
        ({"a": 1}, {"a": 1, "b": 2}),
        ([{"a": 1}], [{"b": 2}]),
        (["a"], "a"),
    ],
)
def test_a_kept_value_is_never_altered_to_fit(tmp_path, first, later):
    for number, value in enumerate([first, later]):
        save(tmp_path / f"in/{number}.jsonl", json_lines([{"text": "a", "n": value}]))
    corpus(tmp_path / "out", tmp_path / "in", "--keep", "n", "--skip-bad")
    assert [row["n"] for row in rows_in(tmp_path / "out")] == [first]
    assert f"'n' is {later!r}, but the first rows" in listed_in(tmp_path / "out")[0]["problem"]


@pytest.mark.parametrize("later", [b"9007199254740993", b"1e400", b"true"])
def test_nor_beside_a_fraction_in_the_same_file(tmp_path, later):
    lines = (b'{"text": "a", "n": %b}\n' % n for n in [b"0.5", later, b"9007199254740992", b"1e99"])
    file, out = save(tmp_path / "in.jsonl", b"".join(lines)), tmp_path / "out"
    assert "line 2: the field 'n' is " in corpus(out, file, "--keep", "n").errors
    corpus(out, file, "--keep", "n", "--skip-bad")
    assert [row["n"] for row in rows_in(out)] == [0.5, 2**53, 1e99]


@pytest.mark.parametrize(
    ("type", "later"), [(pa.float32(), 0.1), (pa.timestamp("ms"), "2020-01-02")]
)
def test_nor_to_fit_a_type_that_json_lacks(tmp_path, type, later):
    pq.write_table(pa.table({"text": ["a"], "n": pa.array([1], type)}), tmp_path / "a.parquet")
    second = save(tmp_path / "b.jsonl", json_lines([{"text": "b", "n": later}]))
    errors = corpus(tmp_path / "out", tmp_path / "a.parquet", second, "--keep", "n").errors
    assert f"b.jsonl: line 1: the field 'n' is {later!r}, but" in errors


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
        ("in.csv", b"id;a\n1;b\n", "no column is named 'text'; the columns are 'id', 'a'"),
        ("in.csv", b"text,text\na,b\n", "more than one column is named 'text'"),
        ("in.csv", "text\na\n".encode("utf-16"), "line 1: invalid UTF-8"),
        ("in.txt", b"a\n" + b"b" * 200, "line 2: the row is longer than"),
        ("in.csv", b'text\n"' + b"b\n" * 200, "line 2: the row is longer than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_never_skipped(tmp_path, monkeypatch, name, data, problem):
    for module in lines, records:
        monkeypatch.setattr(module, "LONGEST_ROW", 150)
    (tmp_path / name).write_bytes(data)
    status, _, errors = corpus(tmp_path / "out", tmp_path / name, "--skip-bad", "--shard-size", 20)
    assert status == 2
    assert f"{tmp_path / name}: " in errors
    assert problem in errors


RUSSIAN = "".join(f"{number}\nМаяк горит\nвсю ночь\n" for number in range(9))


def parquet(**columns):
    pq.write_table(pa.table(columns), sink := pa.BufferOutputStream())
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize("flags", [[], ["--skip-bad"]])
@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("b.txt", "one\ntwo\n".encode("utf-16"), "marked as UTF-16"),
        ("b.txt.gz", "one\ntwo\n".encode("utf-32"), "marked as UTF-16 or UTF-32"),
        ("b.txt", "one\ntwo\n".encode("utf-16-le"), "NUL bytes, like UTF-16"),
        ("b.txt", RUSSIAN.encode("utf-16-be"), "NUL bytes, like UTF-16"),
        ("b.jsonl", '{"text": "a"}\n'.encode("utf-16-le"), "NUL bytes, like UTF-16"),
        ("b.txt", RUSSIAN.encode("cp1251"), "invalid UTF-8 in 18 of its first 27 lines"),
        ("b.jsonl", json_lines([{"body": "a"}] * 3), "'text' is missing; the row has ['body']"),
        ("b.jsonl", json_lines([{"text": 1}] * 3), "line 1: the field 'text' is 1, not text"),
        ("b.jsonl", b"id,text\n1,a\n", "line 1: invalid JSON"),
        ("b.csv", b"id,text\n1;a\n2;b\n", "line 2: found 1 values"),
        ("b.parquet", parquet(text=[None, None]), "row 1: the field 'text' is null"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_wrong_as_a_whole_stops_the_run(tmp_path, name, data, cause, flags):
    save(tmp_path / "in/a.txt", b"good")
    file, out = save(tmp_path / "in" / name, data), tmp_path / "out"
    status, _, errors = corpus(out, tmp_path / "in", *flags)
    assert (status, ids_in(out)) == (2, [])
    assert f"{file}: " in errors
    assert cause in errors
    assert "--skip-bad" not in errors
    file.unlink()
    assert corpus(out, tmp_path / "in", *flags).status == 0


def test_a_file_that_only_starts_badly_is_read(tmp_path):
    file = save(tmp_path / "in.jsonl", b"{}\n" * 12_000 + b"\0" * 99 + b"\n" + json_lines(["a"]))
    assert "none of its first 10,000 rows is good" in corpus(tmp_path / "out", file).errors
    assert corpus(tmp_path / "out", file, "--skip-bad").status == 0
    assert ids_in(tmp_path / "out") == ids_of(["a"])


def test_a_nul_in_a_text_is_kept(tmp_path):
    corpus(tmp_path / "out", save(tmp_path / "in.txt", b"a\0\0\0\nb\0c\n"))
    assert ids_in(tmp_path / "out") == ids_of(["a\0\0\0", "b\0c"])


def test_a_run_that_skips_every_row_fails(tmp_path):
    file = save(tmp_path / "in.jsonl", rb'{"text": "a", "n": "\udc00"}')
    status, _, errors = corpus(tmp_path / "out", file, "--keep", "n", "--skip-bad")
    assert (status, manifest_in(tmp_path / "out")["complete"]) == (2, False)
    assert "every row is bad" in errors


def test_bad_rows_of_files_that_share_a_shard(tmp_path):
    save(tmp_path / "in/a.jsonl", json_lines(["a", "b"]))
    save(tmp_path / "in/b.csv", b"Title\n\nn;text\n1;c\n2\n")
    save(tmp_path / "in/c.json", b'[\n{"text": "d"},\n{"text":\n"\xff"},\n7, {"text": "e"}]')
    out = tmp_path / "out"
    assert "b.csv: line 5: found 1 values" in corpus(out, tmp_path / "in").errors
    corpus(out, tmp_path / "in", "--skip-bad")
    assert (ids_in(out), len(manifest_in(out)["shards"])) == (ids_of(list("abcde")), 1)
    assert [(row["file"], row["line"], row["problem"][:21]) for row in listed_in(out)] == [
        (str(tmp_path / "in/b.csv"), 5, "found 1 values, but t"),
        (str(tmp_path / "in/c.json"), 3, "item 2: invalid UTF-8"),
        (str(tmp_path / "in/c.json"), 5, "item 3: each item mus"),
    ]
