"""What the options put into the shards, the manifest and the summary."""

import hashlib
import json
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.corpus import (
    MODEL,
    corpus,
    files_in,
    ids_in,
    ids_of,
    json_lines,
    manifest_in,
    rows_in,
    save,
    texts,
)
from support.data import FIXTURES
from support.fixtures import NAMES, ours, theirs

from isotok.spec import schema

DOCUMENTS = [*texts(30, words=40), ""]


@pytest.fixture
def file(tmp_path):
    rows = [{"text": text, "n": n} for n, text in enumerate(DOCUMENTS)]
    return save(tmp_path / "in.jsonl", json_lines(rows))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.mark.parametrize("name", NAMES)
def test_ids_are_those_of_transformers(file, out, name, engine):
    assert corpus(out, file, "--engine", engine, model=FIXTURES / name).status == 0
    assert ids_in(out) == ids_of(DOCUMENTS, name)


def test_eos_without_the_template(file, out):
    corpus(out, file, "--eos", "--no-special-tokens", model=FIXTURES / "byte-fallback")
    plain = ids_of(DOCUMENTS, "byte-fallback", add_special_tokens=False)
    assert ids_in(out) == [[*ids, theirs("byte-fallback").eos_token_id] for ids in plain]


def test_literal(file, out):
    corpus(out, file, "--literal")
    assert ids_in(out) == ids_of(DOCUMENTS, split_special_tokens=True) != ids_of(DOCUMENTS)


def test_chunks(file, out, monkeypatch):
    monkeypatch.setattr("isotok.corpus.options._BLOCK_BYTES", 300)
    options = "--chunk", 24, "--overlap", 4, "--eos", "--keep", "n,text", "--json"
    summary = json.loads(corpus(out, file, *options).output)
    rows, end = rows_in(out), theirs("chat-bpe").eos_token_id
    assert [(row["document"], row["start"], row["end"]) for row in rows] == [
        (number, chunk.start, chunk.end)
        for number, text in enumerate(DOCUMENTS)
        for chunk in ours("chat-bpe").chunk(text, 23, overlap=4)
    ]
    for row in rows:
        assert row["text"] == DOCUMENTS[row["n"]][row["start"] : row["end"]]
        assert row["input_ids"] == [*ids_of(row["text"]), end]
    assert summary["rows"] == len(rows) > summary["documents"] == len(DOCUMENTS)


@pytest.mark.parametrize(
    ("type", "value"),
    [
        (pa.string_view(), "x"),
        (pa.binary_view(), b"x"),
        (pa.list_(pa.string_view()), ["x", "longer than twelve bytes"]),
        (pa.large_list(pa.list_(pa.binary_view())), [[b"x"]]),
        (pa.list_view(pa.string_view()), ["x"]),
        (pa.struct({"a": pa.string_view()}), {"a": "x"}),
        (pa.map_(pa.string_view(), pa.string_view()), [("a", "x")]),
    ],
    ids=str,
)
def test_chunks_keep_a_column_of_views(tmp_path, out, type, value):
    table = pa.table({"text": ["a", None, "b"], "n": pa.array([value, value, None], type)})
    try:
        pq.write_table(table, tmp_path / "in.parquet")
    except pa.ArrowNotImplementedError as error:
        pytest.skip(f"this pyarrow cannot write the input: {error}")
    options = "--chunk", 24, "--keep", "n", "--skip-bad"
    assert corpus(out, tmp_path / "in.parquet", *options).status == 0
    assert [row["n"] for row in rows_in(out)] == [value, None]


def test_megatron_gets_no_empty_file(tmp_path, out, monkeypatch):
    """The first shard has only empty texts, and the second starts with a block of them."""
    monkeypatch.setattr("isotok.corpus.options._BLOCK_BYTES", 13)
    file = save(tmp_path / "in.jsonl", json_lines(["", "", "", "a"]))
    assert corpus(out, file, "--format", "megatron", "--shard-size", 26).status == 0
    files = files_in(out)
    assert list(files) == ["000001-000000.bin", "000001-000000.idx", "_manifest.json"]
    assert files["000001-000000.bin"] == struct.pack("<H", *ids_of("a"))
    assert struct.unpack_from("<QQ2i", files["000001-000000.idx"], 18) == (2, 3, 0, 1)
    assert [(each["documents"], each["rows"]) for each in manifest_in(out)["shards"]] == [
        (2, 0),
        (2, 2),
    ]


@pytest.mark.parametrize(("largest", "code", "type"), [(65535, 8, "H"), (65536, 4, "i")])
def test_megatron_by_a_worked_example(tmp_path, out, largest, code, type):
    model = {"type": "WordLevel", "vocab": {"a": 0, "b": largest}, "unk_token": "a"}
    document = {"model": model, "pre_tokenizer": {"type": "WhitespaceSplit"}}
    model = save(tmp_path / "tokenizer.json", json.dumps(document).encode())
    file = save(tmp_path / "in.jsonl", json_lines(["a b", "", "b"]))
    assert corpus(out, file, "--format", "megatron", model=model).status == 0
    files, second = files_in(out), 2 * struct.calcsize(type)
    assert files["000000-000000.bin"] == struct.pack(f"<3{type}", 0, largest, largest)
    assert files["000000-000000.idx"] == b"".join(
        [
            b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, code, 3, 4),
            struct.pack("<3i", 2, 0, 1),
            struct.pack("<3q", 0, second, second),
            struct.pack("<4q", 0, 1, 2, 3),
        ]
    )


def test_manifest_and_summary(file, out):
    _, output, errors = corpus(out, file, "--shard-size", "1K")
    manifest, ids = manifest_in(out), ids_of(DOCUMENTS)
    schema.check(manifest, "corpus_manifest", "")
    assert [each for shard in manifest["shards"] for each in shard["files"]] == [
        {"name": name, "bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}
        for name, data in files_in(out).items()
        if name.endswith(".parquet")
    ]
    for shard in manifest["shards"]:
        own = ids[shard["first_line"] - 1 :][: shard["lines"]]
        assert (shard["documents"], shard["tokens"]) == (len(own), sum(map(len, own)))
        assert shard["source"] == shard["sources"][0]["path"] == str(file)
    tokens, size = sum(map(len, ids)), len("".join(DOCUMENTS).encode())
    assert output.startswith(
        f"31 documents, {tokens:,} tokens, {size / tokens:.2f} bytes per token"
    )
    assert "100%" in errors
    assert "B/s]" in errors


def test_threads_do_not_change_the_shards(file, tmp_path):
    for threads in 1, 7:
        corpus(tmp_path / str(threads), file, "--threads", threads, "--shard-size", 500)
    assert files_in(tmp_path / "1") == files_in(tmp_path / "7")


def test_no_documents_give_no_shards(tmp_path, out):
    empty = [save(tmp_path / name, b"") for name in ("a.jsonl", "b.csv", "c.txt.gz")]
    status, output, _ = corpus(out, *empty, save(tmp_path / "d.jsonl", b"\n"))
    assert (status, list(files_in(out))) == (0, ["_manifest.json"])
    assert output.startswith("0 documents")


@pytest.mark.parametrize(
    ("options", "model", "message"),
    [
        ("--eos", FIXTURES / "wordpiece", "--eos needs an end token"),
        ("--chunk 2", FIXTURES / "wordpiece", "no room for text"),
        ("--chunk 0", MODEL, "1 or more"),
        ("--overlap 2", MODEL, "--overlap needs --chunk"),
        ("--chunk 9 --no-special-tokens", MODEL, "leave out --no-special-tokens"),
        ("--chunk 9 --keep start", MODEL, "cannot keep 'start'"),
        ("--format megatron --keep n", MODEL, "need Parquet"),
        ("--keep typo", MODEL, "cannot keep 'typo'"),
        ("--shard-size 0", MODEL, "not a size"),
    ],
)
def test_bad_options(file, out, options, model, message):
    status, _, errors = corpus(out, file, *options.split(), model=model)
    assert (status, ids_in(out)) == (2, [])
    assert message in errors
