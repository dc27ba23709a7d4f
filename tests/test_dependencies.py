"""One use of each library, with no need of the reference. `.ci/lowest` runs it on old versions."""

import json

import pytest
from support.data import FIXTURES

import isotok
from isotok.cli import main

MODEL = FIXTURES / "chat-bpe"
VECTORS = json.loads((MODEL / "vectors.json").read_bytes())


def test_jsonschema_names_a_wrong_value():
    with pytest.raises(isotok.SpecError, match="/padding_side: found 'top'"):
        isotok.Tokenizer.from_pretrained(MODEL, padding_side="top")


def test_tqdm_regex_and_numpy_serve_training(engine, capsys):
    tok = isotok.train("abab ab", 257, split=r"\p{L}+", progress=True, engine=engine)
    assert "1/1" in capsys.readouterr().err
    assert tok(["ab ba"], return_tensors="np")["input_ids"].tolist() == [[256, 32, 98, 97]]


def test_pyromark_and_selectolax_serve_chunks():
    page = "<nav>a</nav><h1 id=b>*c*<a href=#b>#</a></h1><dl><dt>d</dl>"
    tok = isotok.Tokenizer.from_pretrained(MODEL)
    (chunk,) = tok.chunk(page, 99, structure="html")
    assert (chunk.text, chunk.headings, chunk.anchor) == ("# \\*c\\*\n\nd:", ("*c*",), "b")
    assert tok.chunk("# [a]\n[a]: b", 99, structure="markdown")[0].headings == ("a",)


def test_jinja_renders_a_template():
    pytest.importorskip("jinja2")
    tok = isotok.Tokenizer.from_pretrained(MODEL)
    template = "{% for m in messages %}{{ m | tojson }}{% break %}{% endfor %}"
    chat = [{"content": "é"}, {"content": "b"}]
    text = tok.apply_chat_template(chat, chat_template=template, tokenize=False)
    assert text == '{"content": "é"}'


@pytest.mark.parametrize("kind", ["jsonl", "csv", "parquet"])
def test_pyarrow_and_filelock_serve_a_corpus(tmp_path, kind):
    pa = pytest.importorskip("pyarrow")
    from pyarrow import csv, parquet

    table, path = pa.table({"text": [each["text"] for each in VECTORS]}), tmp_path / f"in.{kind}"
    if kind == "jsonl":
        path.write_text("\n".join(map(json.dumps, table.to_pylist())))
    else:
        (csv.write_csv if kind == "csv" else parquet.write_table)(table, path)
    assert main(["corpus", str(MODEL), str(path), "--out", str(tmp_path / "out")]) == 0
    (shard,) = (tmp_path / "out").glob("*.parquet")
    assert parquet.read_table(shard)["input_ids"].to_pylist() == [each["ids"] for each in VECTORS]
