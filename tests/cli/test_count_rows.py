"""`count` reads ahead and counts whole blocks, with the results of reading row by row."""

import contextlib
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.corpus import MODEL, ids_of, json_lines, save, texts

from isotok.cli import count, main

DOCUMENTS = texts(60)


@pytest.fixture(autouse=True, params=[0, 2**30], ids=["threads", "alone"])
def small_blocks(request, monkeypatch):
    monkeypatch.setattr(count, "_BLOCK_BYTES", 100)
    monkeypatch.setattr(count, "_WORTH_A_THREAD", request.param)


def counted(path):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(out):
        return main(["count", str(MODEL), str(path)]), out.getvalue()


def test_blocks_of_both_sorts_add_up(tmp_path):
    rows = [{"text": text, "n": float("nan") if n % 7 else n} for n, text in enumerate(DOCUMENTS)]
    pq.write_table(
        pa.table({"text": pa.array(DOCUMENTS).dictionary_encode()}), tmp_path / "a.parquet"
    )
    expected = 0, f"{sum(map(len, ids_of(DOCUMENTS)))}\n"
    assert counted(save(tmp_path / "a.jsonl", json_lines(rows))) == expected
    assert counted(tmp_path / "a.parquet") == expected


@pytest.mark.parametrize(
    ("line", "problem"),
    [(b'{"text": "a\xff"}\n', "invalid UTF-8: 0xff at byte 12"), (b"{\n", "invalid JSON")],
)
def test_the_first_bad_row_is_named(tmp_path, line, problem):
    path = save(tmp_path / "a.jsonl", json_lines(DOCUMENTS) + line + b'{"text": null}\n' * 50)
    status, message = counted(path)
    assert status == 2
    assert message.startswith(f"isotok: {path}: line 61: {problem}")


@pytest.mark.parametrize("type", [pa.large_string(), pa.string_view(), pa.binary()], ids=str)
def test_each_type_of_text_in_parquet(tmp_path, type):
    pq.write_table(pa.table({"text": pa.array(DOCUMENTS, type)}), tmp_path / "a.parquet")
    assert counted(tmp_path / "a.parquet") == (0, f"{sum(map(len, ids_of(DOCUMENTS)))}\n")
