"""`count`, `chunk`, `train` and `corpus` read the same documents from the same input."""

import csv
import gzip
import json
import os
import subprocess
import sys
from threading import Thread

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.corpus import FLAGS, MODEL, json_lines, save
from support.systems import needs_posix, symlink

TEXTS = ["Größe, so; it\tis", 'the "lamp"']
ROWS = [{"id": number, "text": text} for number, text in enumerate(TEXTS)]
CSV = 'id,text\n1,"Größe, so; it\tis"\n2,"the ""lamp"""\n'
pytestmark = pytest.mark.usefixtures("in_scratch")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.ndjson", json_lines(ROWS).decode()),
        ("a.jsonl.gz", json_lines(ROWS).decode().replace("\n", "\r")),
        ("a.json", json.dumps(ROWS)),
        ("a.JSON", "\ufeff" + json.dumps(ROWS, indent=2).replace("\n", "\r\n")),
        ("a.csv.zst", CSV),
        ("a.tsv", 'Export\r\rid\t Text \r1\t"Größe, so; it\tis"\r  \r2\tthe "lamp"'),
    ],
    ids=lambda value: value[:12],
)
def test_rows(assert_reads, tmp_path, name, content):
    assert_reads(TEXTS, save(tmp_path / name, content.encode()))


def test_parquet_and_a_field(assert_reads):
    pq.write_table(pa.table({"text": ["no", "no"], "body": TEXTS}), "a.parquet")
    assert_reads(TEXTS, "a.parquet", "--field", "body")


def test_a_field_makes_rows_of_json_under_any_name(assert_reads, tmp_path):
    save(tmp_path / "in/a.md", b"[one](two)")
    save(tmp_path / "in/part-0", json_lines({"body": text} for text in TEXTS))
    assert_reads(["[one](two)", *TEXTS], "in", "--field", "body")


@pytest.mark.parametrize("argument", ["set[1]", "set[1]/*", "set[1]/**/*", "se?[[]1]"])
def test_a_folder(assert_reads, tmp_path, argument):
    files = {
        "a.md": b"# One\n\ntwo",
        "b.csv": CSV.encode(),
        "logo.png": b"\x89PNG\r\n\x1a\n",
        "package.json": b'{\n "name": "x"\n}',
        "src/Makefile": b"all: x",
        "src/x.o": b"ELF\0\0\0",
        "src/.git/config": b"hidden",
    }
    for name, data in files.items():
        save(tmp_path / "set[1]" / name, data)
    save(tmp_path / "set1/other.md", b"what the name would match as a pattern")
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "set[1]/src/z")
    else:
        save(tmp_path / "set[1]/src/z", b"\0")
    errors = assert_reads(["# One\n\ntwo", *TEXTS, "all: x"], argument)
    assert "left out 4 files (no UTF-8 text, or JSON without the field 'text'): " in errors
    assert "set[1]/package.json, " in errors.replace(os.sep, "/")


def test_txt_is_one_text_except_in_a_corpus(assert_reads, command, tmp_path):
    texts = ["one", "two"] if command == "corpus" else ["one\n\ntwo\n"]
    assert_reads(texts, save(tmp_path / "a.txt", b"one\n\ntwo\n"))


def test_whole(assert_reads, tmp_path):
    files = save(tmp_path / "a.csv", CSV.encode()), save(tmp_path / "b.txt", b"one\ntwo")
    assert_reads([CSV, "one\ntwo"], *files, "--whole")


@pytest.mark.parametrize("command", ["count", "chunk"])
def test_a_named_json_file_without_rows_is_a_text(assert_reads, tmp_path):
    assert_reads(['{"name": "x"}'], save(tmp_path / "package.json", b'{"name": "x"}'))


@pytest.mark.parametrize("command", ["count", "chunk", "train"])
class TestPipes:
    def test_standard_input_is_one_text(self, assert_reads):
        assert_reads([json_lines(ROWS).decode()], "-", stdin=json_lines(ROWS))

    @pytest.mark.parametrize("data", [json_lines(ROWS), json.dumps(ROWS).encode()], ids=len)
    def test_or_rows_with_a_field(self, assert_reads, data):
        assert_reads(TEXTS, "-", "-", "--field", "text", stdin=data)

    @needs_posix
    def test_a_named_pipe_is_read_once(self, assert_reads, tmp_path):
        os.mkfifo(pipe := tmp_path / "a.csv.gz")
        Thread(target=pipe.write_bytes, args=[gzip.compress(CSV.encode())], daemon=True).start()
        assert_reads(TEXTS, pipe)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        (
            "a.csv",
            b"id;body\n1;a\n",
            "a.csv: no column is named 'text'; the columns are 'id', 'body'",
        ),
        ("a.json", b'[{"body": "a"}]', "a.json: line 1: item 1: the field 'text' is missing"),
        ("a.json", b'{"data": [{"text": "a"}]}', "the row has ['data']"),
        ("a.jsonl", b'{"text": "a"}\n{"text": 1}', "a.jsonl: line 2: the field 'text' is 1"),
        ("a.md", "one\ntwo".encode("utf-16-le"), "a.md: not UTF-8 text: it has NUL bytes"),
        ("a.md", "one\nGröße".encode("latin-1"), "a.md is not UTF-8, in line 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(isotok, command, tmp_path, name, data, cause):
    save(tmp_path / "in" / name, data)
    status, output, errors = isotok(command, *FLAGS[command], "in")
    assert (status, output.count("\n") > 1) == (2, False)
    assert cause in errors


def test_a_dangling_link(isotok, command, tmp_path):
    save(tmp_path / "in/a.md", b"a")
    symlink(tmp_path / "in/b.md", "gone")
    status, output, errors = isotok(command, *FLAGS[command], "in")
    assert (status, output) == (2, "")
    assert "in/b.md: a link to gone, which does not exist" in errors


def test_count_names_each_file_of_a_folder_and_limits_each(isotok, tmp_path):
    control, shown = ("\x85", "\\x85") if os.name == "nt" else ("\n", "\\n")
    save(tmp_path / f"in/a{control}b.jsonl", json_lines(["a", "b", "c"]))
    assert isotok("count", MODEL, "in")[1] == f"3\tin/a{shown}b.jsonl\n3\ttotal\n"
    assert isotok("count", MODEL, "in", "in", "--limit", 2)[1].endswith("4\ttotal\n")


def test_the_limit_of_csv_is_left_alone(isotok, tmp_path):
    save(tmp_path / "a.csv", b"text\n" + b"\x01" * 200_000)
    assert isotok("count", MODEL, "a.csv")[1] == "200000\n"
    assert csv.field_size_limit() == 131_072


def test_quotes_that_could_be_read_in_two_ways(isotok, assert_reads, command, tmp_path):
    file = save(tmp_path / "a.tsv", b'id\ttext\n1\t"one\n2\ttwo\n3\t5"\n')
    status, _, errors = isotok(command, *FLAGS[command], file)
    assert status == 2
    assert "a.tsv: line 2: a quote joins 3 lines that could also be rows" in errors
    assert_reads(['"one', "two", '5"'], file, "--quoting", "none")


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("a.csv", CSV, "--quoting double"),
        ("a.csv", CSV.replace('""lamp""', r"\"lamp\""), "--quoting backslash"),
        ("a.csv", CSV.partition("\n")[2], "--column 2"),
        ("a.txt", CSV.partition("\n")[2], "--column 2"),
        ("a.tsv.gz", '\ufeff\n"Größe, so; it\tis"\t1\r\nthe "lamp"\t2', "--column 1"),
    ],
)
def test_stated_tables(assert_reads, tmp_path, name, content, flags):
    assert_reads(TEXTS, save(tmp_path / name, content.encode()), *flags.split())


@pytest.mark.parametrize(
    ("name", "data", "flags", "cause"),
    [
        ("a.csv", b"1;a\n", "--column 2", "--column is 2, but the first row has only 1"),
        (
            "a.csv",
            b"1,a\n2,b, c\n",
            "--column 2",
            "line 2: found 3 values, but the first row has 2",
        ),
        ("a.tsv", b'"a\t1\nb\t2"\n', "--column 1", "line 1: a quote joins 2 lines"),
        ("a.md", b"a", "--column 1", "no input is a .csv or .tsv file"),
        ("a.csv", b"a", "--column 1 --field a", "leave out --field"),
        ("a.csv", b"a", "--column 0", "1 or more"),
    ],
)
def test_a_column_that_does_not_fit(isotok, command, tmp_path, name, data, flags, cause):
    save(tmp_path / "in" / name, data)
    status, _, errors = isotok(command, *FLAGS[command], "in", *flags.split())
    assert status == 2
    assert cause in errors


def test_only_parquet_needs_arrow(tmp_path):
    save(tmp_path / "in/a.md", b"a")
    save(tmp_path / "in/b.csv", CSV.encode())
    save(tmp_path / "in/c.json.gz", json.dumps(ROWS).encode())
    save(tmp_path / "d.parquet", b"")
    lines = [[name, *map(str, FLAGS[name]), "in/*"] for name in ("count", "chunk", "train")]
    program = f"""
import sys
sys.modules["pyarrow"] = None
from isotok.cli import main
print([main(line) for line in {[*lines, ["count", str(MODEL), "d.parquet"]]}])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.endswith("[0, 0, 0, 2]\n")
    assert 'd.parquet: reading this needs pyarrow: pip install ".[corpus]"' in done.stderr


@pytest.mark.parametrize(("name", "data"), [("a.csv", b"x,y\n1,2"), ("a.json", b'[{"x": 1}]')])
def test_rows_without_text_are_offered_a_way_out(
    assert_reads, isotok, command, tmp_path, name, data
):
    save(tmp_path / "in" / name, data)
    assert "--whole reads each file as one text" in isotok(command, *FLAGS[command], "in")[2]
    assert_reads([data.decode()], "in", "--whole")
