"""Every kind of input gives its documents once and in order, wherever it is cut."""

import csv
import gzip
import io
from unittest.mock import ANY

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.corpus import corpus, ids_in, ids_of, json_lines, manifest_in, rows_in, save, texts
from support.systems import symlink

LINES = texts(40, breaks=())
DOCUMENTS = [*texts(40), "", " ", "\ufeffmark", "long " * 300]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode()


KINDS = {
    "jsonl": (DOCUMENTS, json_lines(DOCUMENTS)),
    "csv": (DOCUMENTS, as_csv([["text", "n\no"], *([text, 1] for text in DOCUMENTS)])),
    "txt": (LINES, "".join(f"{line}\n" for line in LINES).encode()),
}


@pytest.mark.parametrize("size", [97, "1M"])
@pytest.mark.parametrize("codec", ["", ".gz", ".zst"])
@pytest.mark.parametrize("kind", KINDS)
def test_kinds(tmp_path, kind, codec, size):
    documents, data = KINDS[kind]
    file = save(tmp_path / f"in.{kind}{codec}", data)
    assert corpus(tmp_path / "out", file, "--shard-size", size).status == 0
    assert ids_in(tmp_path / "out") == ids_of(documents)
    assert (len(manifest_in(tmp_path / "out")["shards"]) > 5) == (size == 97)


@pytest.mark.parametrize("size", range(1, 12))
def test_a_unit_may_begin_at_any_byte(tmp_path, size):
    file = save(tmp_path / "in.txt", "\ufeffa\nbé\r\n\n\ncde\nf".encode())
    assert corpus(tmp_path / "out", file, "--shard-size", size).status == 0
    assert ids_in(tmp_path / "out") == ids_of(["a", "bé", "cde", "f"])
    assert sum(shard["lines"] for shard in manifest_in(tmp_path / "out")["shards"]) == 6


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("A.JSONL", b'\xef\xbb\xbf\r\n{"n":NaN,"text":"a"}\r\n \r\n\xef\xbb\xbf{"text":"b\\""}'),
        ("a.json", b'{"n": 1, "text": "a"}\n\n{"text": "b\\"", "n": {"other": "type"}}\n'),
        ("a.csv", b'\xef\xbb\xbf\r\n"n","text"\r\n1,a\r\n\r\n"2\r\n",b"'),
        ("a.txt", b'\xef\xbb\xbf\r\na\r\n \t\r\nb"'),
        ("a.txt", b'a\r\rb"\r'),
    ],
)
def test_files_as_people_save_them(tmp_path, name, data):
    assert corpus(tmp_path / "out", save(tmp_path / name, data)).status == 0
    assert ids_in(tmp_path / "out") == ids_of(["a", 'b"'])


def test_joined_archives(tmp_path):
    file = tmp_path / "in.txt.gz"
    file.write_bytes(gzip.compress(b"a\nb") + gzip.compress(b"c\n"))
    corpus(tmp_path / "out", file)
    assert ids_in(tmp_path / "out") == ids_of(["a", "bc"])


@pytest.mark.parametrize("group", [7, 1000])
@pytest.mark.parametrize(
    "type", [pa.large_string(), pa.binary(), pa.dictionary(pa.int32(), pa.string())]
)
def test_parquet(tmp_path, type, group):
    table = pa.table({"n": range(len(DOCUMENTS)), "body": pa.array(DOCUMENTS, type)})
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=group)
    options = "--field", "body", "--keep", "n", "--shard-size", 900
    assert corpus(tmp_path / "out", tmp_path / "in.parquet", *options).status == 0
    expected = [{"input_ids": ids, "n": n} for n, ids in enumerate(ids_of(DOCUMENTS))]
    assert rows_in(tmp_path / "out") == expected
    assert len(manifest_in(tmp_path / "out")["shards"]) > 1


@pytest.fixture
def tree(tmp_path, monkeypatch):
    for name in "b.txt", "a.txt", "sub/c.txt", "sub/[d].txt", ".cache/e.txt":
        save(tmp_path / "data" / name, name.encode())
    save(tmp_path / "data/logo.png", b"\x89PNG\r\n\x1a\n\0\0\0")
    monkeypatch.chdir(tmp_path / "data")
    return tmp_path / "data"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["."], "a.txt b.txt sub/[d].txt sub/c.txt"),
        (["b.txt", "a.txt"], "b.txt a.txt"),
        (["*.txt"], "a.txt b.txt"),
        (["**/[bc].txt"], "b.txt sub/c.txt"),
        (["s*"], "sub/[d].txt sub/c.txt"),
        (["sub/[d].txt", ".cache"], "sub/[d].txt .cache/e.txt"),
        (["b.txt", "?.txt"], "b.txt a.txt"),
        (["{uri}/sub", "{uri}/a*"], "sub/[d].txt sub/c.txt a.txt"),
    ],
)
def test_folders_globs_and_uris(tree, arguments, expected):
    arguments = [argument.format(uri=tree.as_uri()) for argument in arguments]
    for _ in range(2):  # the second run must not take the shards of the first for input
        assert corpus(tree / "out", *arguments).status == 0
        assert ids_in(tree / "out") == ids_of(expected.split())


def test_what_is_left_out_is_named(tree):
    _, output, errors = corpus(tree / "out", "a.txt", ".")
    assert ", 1 file left out\n" in output
    assert manifest_in(tree / "out")["left_out"] == [str(tree / "logo.png")]
    assert f"left out 1 file (no UTF-8 text): {tree / 'logo.png'}" in errors
    assert f"read once: {tree / 'a.txt'}" in errors


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("x.txt", "No such file"),
        ("*.csv", "found no input"),
        ("logo.png", "not UTF-8 text"),
        ("*.png", "found no input; left out 1 file"),
        ("-", "an input is read more than once"),
    ],
)
def test_no_input(tree, argument, message):
    status, _, errors = corpus(tree / "out", argument)
    assert (status, (tree / "out").exists()) == (2, False)
    assert f"{argument}: {message}" in errors


@pytest.mark.parametrize("argument", [".", "s*", "**/*.txt", "sub/*/a.txt", "sub/gone"])
def test_a_dangling_link_is_an_error(tree, argument):
    symlink(tree / "sub/gone", "nowhere")
    status, _, errors = corpus(tree / "out", argument)
    assert (status, (tree / "out").exists()) == (2, False)
    assert "sub/gone: a link to nowhere, which does not exist" in errors


def test_other_links_are_followed_on_request_but_not_in_a_circle(tree, tmp_path):
    save(tmp_path / "links/.unused.txt", b"")
    symlink(tmp_path / "links/.#lock", "nowhere")
    symlink(tmp_path / "links/file.txt", tree / "a.txt")
    symlink(tmp_path / "links/folder", tree / "sub")
    assert corpus(tree / "out", tmp_path / "links", "--follow-links").status == 0
    assert ids_in(tree / "out") == ids_of(["a.txt", "sub/[d].txt", "sub/c.txt"])
    symlink(tree / "sub/up", tmp_path / "links")
    errors = corpus(tree / "other", tmp_path / "links", "--follow-links").errors
    assert "links/folder/up: a link to a folder that it is in" in errors


def test_kept_fields_have_one_type_in_all_shards(tmp_path):
    rows = [
        {"text": "a", "day": "2020-01-02", "score": 1, "meta": {"tags": ["x"]}, "late": None},
        {"text": "b", "day": None, "score": 0.5, "meta": None, "late": None},
        {"text": "c", "day": "soon", "score": 2, "meta": {"tags": []}, "late": 7},
    ]
    save(tmp_path / "in/1.jsonl", json_lines(rows[:2]))
    save(tmp_path / "in/2.jsonl", json_lines(rows[2:]))
    options = "--keep", "text,day", "score", "--keep", "meta, late", "--shard-size", 50
    assert corpus(tmp_path / "out", tmp_path / "in", *options).status == 0
    assert pq.read_table(tmp_path / "out").drop_columns("input_ids").to_pylist() == rows


def test_csv_values_stay_text(tmp_path):
    corpus(tmp_path / "out", save(tmp_path / "a.csv", b"id,text\n007,NA\n,1.0\n"), "--keep", "id")
    expected = zip(ids_of(["NA", "1.0"]), ["007", ""], strict=True)
    assert rows_in(tmp_path / "out") == [{"input_ids": ids, "id": id} for ids, id in expected]


@pytest.fixture
def mixed(tmp_path):
    save(tmp_path / "in/a.md", "\ufeff# One\r\n\r\nTwo words\r\n".encode())
    save(tmp_path / "in/b.jsonl", json_lines([{"text": "row", "file": "own", "n": 1}]))
    save(tmp_path / "in/c.py.gz", b"x = 1")
    return tmp_path / "in"


def test_a_whole_file_has_its_path(mixed, tmp_path):
    assert corpus(tmp_path / "out", mixed, "--keep", "n,text").status == 0
    expected = [
        ("# One\r\n\r\nTwo words\r\n", None, str(mixed / "a.md")),
        ("row", 1, None),
        ("x = 1", None, str(mixed / "c.py.gz")),
    ]
    assert rows_in(tmp_path / "out") == [
        {"input_ids": ids_of(text), "n": n, "text": text, "file": file}
        for text, n, file in expected
    ]


def test_so_has_each_of_its_chunks_and_a_row_may_bring_its_own(mixed, tmp_path):
    assert corpus(tmp_path / "out", mixed, "--chunk", 9, "--keep", "file,text").status == 0
    assert [(row["file"], row["document"], row["text"]) for row in rows_in(tmp_path / "out")] == [
        (str(mixed / "a.md"), 0, "# One"),
        (str(mixed / "a.md"), 0, "Two words"),
        ("own", 1, "row"),
        (str(mixed / "c.py.gz"), 2, "x = 1"),
    ]


def test_a_folder_of_documentation_becomes_rows_to_index(tmp_path):
    save(tmp_path / "in/a.md", "\ufeffOne\r\n===\r\n\r\nThe lamp".encode())
    save(tmp_path / "in/b.py", b"# Two\nlight = 1\n")
    assert corpus(tmp_path / "out", tmp_path / "in", "--chunk", 99, "--prefix-headings").status == 0
    assert rows_in(tmp_path / "out") == [
        {"file": str(tmp_path / "in" / name), "headings": headings, "lines": lines, "text": text}
        | {"prefix": prefix, "input_ids": ids_of(prefix + text)}
        | {"document": document, "start": 0, "end": len(text), "anchor": "", "chunk_id": ANY}
        for document, name, headings, lines, prefix, text in [
            (0, "a.md", ["One"], [1, 4], "One\n\n", "One\r\n===\r\n\r\nThe lamp"),
            (1, "b.py", [], [1, 2], "", "# Two\nlight = 1"),
        ]
    ]


def test_rows_have_a_structure_only_if_one_is_named(tmp_path):
    file = save(tmp_path / "a.jsonl", json_lines([{"text": "# One", "file": "a.md"}]))
    corpus(tmp_path / "plain", file, "--chunk", 9, "--keep", "file")
    assert list(rows_in(tmp_path / "plain")[0]) == ["input_ids", "document", "start", "end", "file"]
    corpus(tmp_path / "out", file, "--chunk", 9, "--structure", "markdown")
    assert rows_in(tmp_path / "out")[0]["headings"] == ["One"]
    assert (
        'structure was "markdown", not null' in corpus(tmp_path / "out", file, "--chunk", 9).errors
    )


def test_a_file_read_in_another_way_is_another_run(mixed, tmp_path):
    corpus(tmp_path / "out", mixed)
    assert (
        "b.jsonl was read as json, not as text" in corpus(tmp_path / "out", mixed, "--whole").errors
    )


def test_a_document_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("isotok.reading.whole.LONGEST_ROW", 100)
    for name in "a.md", "a.md.gz":
        errors = corpus(tmp_path / "out", save(tmp_path / name, b"a" * 100)).errors
        assert f"{name}: as one document, it may have less than" in errors


@pytest.mark.parametrize("format", ["parquet", "megatron"])
def test_small_files_share_shards(tmp_path, format):
    """Each has 20 bytes, so ten fill a shard. The large one in their midst keeps to itself."""
    documents = [f"document {number:011}" for number in range(40)]
    for number, text in enumerate(documents):
        save(tmp_path / f"in/{number:02}.{'md' if number % 2 else 'txt'}", text.encode())
    save(tmp_path / "in/24a.txt", b"large\n" * 40)
    out, options = tmp_path / "out", ("--shard-size", 200, "--format", format)
    assert corpus(out, tmp_path / "in", *options).status == 0
    shards = manifest_in(out)["shards"]
    assert [shard["documents"] for shard in shards] == [10, 10, 5, 34, 6, 10, 5]
    assert shards[2]["sources"][1] == {
        "path": str(tmp_path / "in/21.md"),
        "first_line": 1,
        "lines": 1,
    }
    if format == "parquet":
        assert ids_in(out) == ids_of([*documents[:25], *["large"] * 40, *documents[25:]])
        assert pq.ParquetFile(out / "000000-000000.parquet").num_row_groups == 1


def test_small_archives_that_outgrow_their_shard(tmp_path):
    for name in "abc":
        save(tmp_path / f"in/{name}.txt.gz", f"{name * 9}\n".encode() * 15)
    assert corpus(tmp_path / "out", tmp_path / "in", "--shard-size", 100).status == 0
    assert ids_in(tmp_path / "out") == ids_of([name * 9 for name in "abc" for _ in range(15)])
    sources = [
        each for shard in manifest_in(tmp_path / "out")["shards"] for each in shard["sources"]
    ]
    assert [(each["first_line"], each["lines"]) for each in sources] == [(1, 10), (11, 5)] * 3
