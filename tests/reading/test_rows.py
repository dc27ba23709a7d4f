"""Tables and JSON as people save them give the rows of a clean file, or a clear message."""

import csv
import io
import json
import re
from random import Random

import pytest

from isotok.reading import json_values
from isotok.reading.documents import texts_of
from isotok.reading.files import Dialect
from isotok.reading.finding import find
from isotok.reading.kinds import Rules


@pytest.fixture
def read(tmp_path):
    def read(name, content, field="text", **dialect):
        (tmp_path / name).write_bytes(content.encode())
        (file,) = find([str(tmp_path / name)], Rules(field, dialect=Dialect(**dialect))).files
        return list(texts_of(file, field))

    return read


@pytest.mark.parametrize(
    "content",
    [
        "id;text\n1;a, b\n2;c\n",
        "text\tid\na, b\t1\nc\t2",
        "id|text\n1|a, b\n2|c\n",
        'id, Text \n1,"a, b"\n2,c\n',
        'id, text\n1, "a, b"\n2, c\n',
        'id, text\n1,"a, b"\n2, c\n',
        '"id";"TEXT"\r"1";"a, b"\r"2";"c"\r',
        "Text;text\nno;a, b\nno;c\n",
        'Export\nid,text\n1,"a, b"\n2,c\n',
        'Sales, March\nid,text\n1,"a, b"\n2,c\n',
        'Export,\n,\nid,text\n1,"a, b"\n2,c\n',
        'By,Ann\nOn,Monday\n\nid,text\n1,"a, b"\n2,c\n',
        '"Best" lines\nid,text\n1,"a, b"\n2,c\n',
        "Text\n\nid;text\n1;a, b\n2;c\n",
        'Export\ntext\n"a, b"\n   \nc\n',
        "sep=;\nid;text\n1;a, b\n2;c\n",
        "id;text;\n1;a, b;\n;;\n \t\n2;c;\n;;\n",
        "id;text\n1;a, b;\n2;c;\n",
        "id;text\r\r\n1;a, b\r\r\n2;c\r\r\n",
        "\n" * 300 + "id;text\n1;a, b\n2;c\n",
    ],
    ids=lambda content: repr(content[:30]),
)
def test_tables(read, content):
    assert read("a.csv", content) == ["a, b", "c"]


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", "id,text\n1, a \n2,\n", [" a ", ""]),
        ("a.csv", "id, Text \n1,a\n2, b\n", ["a", " b"]),
        ("a.csv", 'text\n""\n" "\na;b\ntext\n', ["", " ", "a;b", "text"]),
        ("a.csv", "text\nText; a word\nsecond; row\n", ["Text; a word", "second; row"]),
        ("a.csv", "Text\ntext; a word\nb\n", ["text; a word", "b"]),
        ("a.csv", "text\na|text\nb|c\n", ["a|text", "b|c"]),
        ("a.csv", "text\r\r\nText;a\r\r\nb;c\r\r\n", ["Text;a", "b;c"]),
        ("a.tsv", "text\nText, a word\nb, c\n", ["Text, a word", "b, c"]),
        ("a.tsv", '"id"\t"text"\n1\t"a\n2\tb"\n', ["a\n2\tb"]),
        ("a.tsv", "text\na, b\n", ["a, b"]),
        ("a.tsv", 'id\ttext\n1\t"Hi" she said\n2\t"a\nb"\n', ['"Hi" she said', "a\nb"]),
        ("a.csv", "id,text\n", []),
        ("a.csv", " \n", []),
        ("a.json", " [ ] ", []),
        ("a.json", '{\n "text": "a"\n}\n{\n "text": "b"\n}\n', ["a", "b"]),
        ("a.jsonl", '[{"text": "a"},\n{"text": "b"}]', ["a", "b"]),
    ],
)
def test_texts_stay_as_they_are(read, name, content, texts):
    assert read(name, content) == texts


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "Export\n\nid;body\n1;a\n", "named 'text'; the columns are 'id', 'body'"),
        (
            "a.csv",
            "type,body\ntext,a\nimage,b\n",
            "'type', 'body'; if the header is line 2, put an",
        ),
        ("a.csv", "type,body\n\ntext,a\n\nimage,b\n", "the columns are 'type', 'body'"),
        ("a.csv", "word\nsome\ntext\nhere\n", "the columns are 'word'"),
        ("a.csv", "Text,TEXT\na,b\n", "more than one column is named 'text'"),
        ("a.csv", "text\na, b\n", "line 2: found 2 values, but the header has 1"),
        ("a.csv", "text\nText, a word\nb, c\n", "line 2: found 2 values, but the header has 1"),
        ("a.csv", "text\n\nText; a word\nb; c\n", "line 1 may be the header of one column"),
        ("a.csv", "Text\ntext;a\nb;c\n", "line 1 may be the header of one column"),
        ("a.tsv", 'text\n"a\n\nb\nc"\n', "line 2: a quote joins 4 lines"),
        ("a.tsv", 'id\ttext\r1\t"a\r2\tb "c" d\r', "line 2: a quote joins 2 lines"),
        ("a.tsv", 'id\ttext\n1\t"a"\n2\t"Hi" she said\n', "line 3: some values are in quotes"),
        ("a.tsv", 'id\ttext\n1\t"open\n', "pass --quoting none"),
        ("a.csv", 'id,text\n1,"a \\"b\\" c"\n', "pass --quoting backslash"),
        ("a.csv", 'id,text\n1,"5\\""\n2,",b"\n', "pass --quoting backslash"),
        ("a.tsv", "1\ta\n2\tb\n", "--column N reads a table without a header"),
        ("a.csv", "id,text\n1,a\n2,b,\n", "line 3: found 3 values"),
        ("a.tsv", 'id\ttext\n1\t"open\n2\tb\n', "line 2: invalid CSV: a quote that is not closed"),
        ("a.json", '[{"text": "a"},\n]', "line 2: invalid JSON: a comma after the last item"),
        ("a.json", '[{"text": "a",\n}]', "line 1: invalid JSON: a comma after the last item"),
        ("a.jsonl", '{"text": "a", }', "line 1: invalid JSON at column 13: a comma after the last"),
        ("a.json", '[{"text": "a"}\n{"text": "b"}]', "line 2: invalid JSON: expected a comma"),
        ("a.json", '[{"text": "a"}', "the array is not closed"),
        ("a.json", '[{"text": "a"},\n{\n"text": "b', "line 3: invalid JSON: Unterminated string"),
        ("a.json", '[\n{"text": "a"}]\n[]', "line 3: invalid JSON: more follows the end"),
        ("a.json", '["a"]', "item 1: each item must be a JSON object"),
        (
            "a.jsonl",
            '[{"text": "a"}]\n[{"text": "b"}]',
            "line 1: each line must be one JSON object",
        ),
        pytest.param("a.json", "[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_refusals(read, name, content, cause):
    with pytest.raises(ValueError, match=f"{name}: .*{re.escape(cause)}"):
        read(name, content)


def random_texts(random):
    letters = [
        "a",
        "灯",
        "🙂",
        " ",
        '"',
        "\\",
        ",",
        ";",
        "\t",
        "\n",
        "\r",
        "\r\n",
        "]",
        "}",
        "text",
    ]
    return ["".join(random.choices(letters, k=random.randrange(12))) for _ in range(8)]


def test_what_the_csv_module_writes(read):
    random = Random(0)
    for _ in range(300):
        texts, written = random_texts(random), io.StringIO()
        quoting = random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        separator = random.choice(",;\t|")
        writer = csv.writer(written, delimiter=separator, quoting=quoting)
        writer.writerows([("id", "text"), *enumerate(texts)])
        assert read("a.csv", written.getvalue(), quoting="double") == texts
        if separator != "\t" or quoting == csv.QUOTE_ALL:
            assert read("a.csv", written.getvalue()) == texts


def test_what_spark_writes(read):
    def spelled(text):
        if text and not re.search('[",\r\n]', text):
            return text
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    random = Random(0)
    for _ in range(300):
        texts = random_texts(random)
        rows = "".join(f"1,{spelled(text)},{spelled(text[::-1])}\n" for text in texts)
        assert read("a.csv", f"id,text,more\n{rows}", quoting="backslash") == texts


def test_an_array_wherever_its_reads_end(read, monkeypatch):
    random = Random(0)
    for size in range(1, 100):
        monkeypatch.setattr(json_values, "_READ_BYTES", size)
        texts = random_texts(random)
        rows = [{"n": -1.5e-7, "text": text, "more": [None, False]} for text in texts]
        style = {"indent": random.choice([None, 0, 4]), "ensure_ascii": random.random() < 0.5}
        assert read("a.json", json.dumps(rows, **style)) == texts
