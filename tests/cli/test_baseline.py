"""`isotok verify --baseline` and `--save-baseline`, as the keeper of a faulty port runs them."""

import json
import shlex
import shutil
import sys

import jsonschema
import pytest
from referencing import Registry, Resource
from support.data import FIXTURES
from support.ports import whole_answer

from isotok.parity.cases import Case
from isotok.parity.ports import Function
from isotok.spec import schema

MODEL = FIXTURES / "chat-bpe"
SAMPLE = FIXTURES / "embedding-bpe" / "baseline-v1.jsonl"
TEXTS = ["a lamp", "a\0b", "\0", "sea 🌊", "x\0 🌊 y", "long\0" + " lamp" * 400]


def right(text):
    return whole_answer("chat-bpe", text)


def drops_nul(text):
    return right(text.replace("\0", ""))


def drops_both(text):
    return drops_nul(text.replace("🌊", ""))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "known.jsonl"


@pytest.fixture
def run(isotok, monkeypatch):
    """`verify` on a few inputs, with a function as the port."""

    def verify(port, *flags, texts=TEXTS, model=MODEL):
        cases = [Case("test", text) for text in texts]
        monkeypatch.setattr("isotok.cli.verify.derive", lambda *_: cases)
        monkeypatch.setattr(
            "isotok.cli.verify.reference_library.load", lambda _: Function(port, "p")
        )
        return isotok("verify", model, *flags)

    return verify


@pytest.fixture
def again(run, file):
    """Saves the baseline of `drops_nul`. Gives the status and the JSON of a run against it."""
    assert run(drops_nul, "--save-baseline", file)[0] == 0

    def verify(port, **options):
        status, output, _ = run(port, "--baseline", file, "--json", **options)
        return status, json.loads(output)

    return verify


def lines_of(file):
    return list(map(json.loads, file.read_text().splitlines()))


def texts_of(report, kind):
    return [each["text"] for each in report["baseline"][kind]]


def test_the_file_is_stable_and_short(run, again, file):
    saved = file.read_bytes()
    header, *lines = lines_of(file)
    assert (header["format"], header["version"]) == ("isotok-baseline", 1)
    assert lines[1] == {
        "text": "a\0b",
        "part": "ids",
        "expected": right("a\0b")["ids"],
        "got": right("ab")["ids"],
    }
    assert (len(lines), saved.isascii(), len(saved) < 1500) == (4, True, True)
    registry = Registry(retrieve=lambda name: Resource.from_contents(schema.load(name)))
    for line in [header, *lines]:
        jsonschema.validate(line, schema.load("baseline"), registry=registry)
    file.unlink()
    run(drops_nul, "--save-baseline", file, texts=TEXTS[::-1])
    assert file.read_bytes() == saved


def test_listed_differences_pass(run, again, file):
    status, report = again(drops_nul)
    assert (status, report["agrees"], report["causes"]) == (0, True, [])
    assert (report["baseline"]["known"], texts_of(report, "mended")) == (4, [])
    assert "no new difference" in run(drops_nul, "--baseline", file)[1]


def test_a_new_difference_fails_also_on_a_listed_input(run, again, file):
    status, report = again(drops_both)
    assert (status, texts_of(report, "new")) == (1, ["sea 🌊", "x\0 🌊 y"])
    assert texts_of(report, "changed") == ["x\0 🌊 y"]
    assert "1 listed, but now wrong in another way" in run(drops_both, "--baseline", file)[1]


def test_a_new_difference_is_not_shrunk_to_a_listed_one(again):
    status, report = again(drops_both, texts=["🌊\0"])
    assert (status, report["causes"][0]["examples"][0]["text"]) == (1, "🌊")


def test_a_change_at_the_end_of_a_long_answer_is_new(again):
    def port(text):
        return {"ids": drops_nul(text)["ids"] + [1] * (len(text) > 1000)}

    assert texts_of(again(port)[1], "changed") == TEXTS[-1:]


def test_no_limit_of_the_report_hides_a_new_difference(run, again, file):
    many = [f"{number}\0" for number in range(400)]
    run(drops_nul, "--save-baseline", file, texts=many)
    status, report = again(drops_nul, texts=[*many, "one more\0"])
    assert (status, texts_of(report, "new"), report["baseline"]["known"]) == (
        1,
        ["one more\0"],
        400,
    )


def test_mended_ones_are_named(run, again, file):
    status, report = again(right, texts=TEXTS[:3])
    assert (status, texts_of(report, "mended")) == (0, ["a\0b", "\0"])
    assert report["baseline"]["untried"] == 2
    assert '"a\\u0000b"' in run(right, "--baseline", file)[1].partition("4 mended")[2]


def test_each_part_is_listed_by_itself(run, again, file):
    def bad_decoding(text):
        return right(text) | {"decoded": text.replace("🌊", "\ud83c")}

    assert again(bad_decoding)[1]["baseline"]["new"][0] == {"text": "sea 🌊", "part": "decoded"}
    run(bad_decoding, "--save-baseline", file)
    assert again(bad_decoding)[0] == 0
    assert again(lambda text: bad_decoding(text) | {"offsets": []}, texts=["sea 🌊"])[0] == 1
    baseline = again(lambda text: right(text)["ids"])[1]["baseline"]
    assert (baseline["mended"], baseline["untried"]) == ([], 2)


def test_an_error_is_one_way_to_fail_whatever_its_words(run, again, file):
    def failing(words):
        return lambda text: {"error": words} if "\0" in text else right(text)

    assert again(failing("at 0x1"))[0] == 1
    run(failing("at 0x1"), "--save-baseline", file)
    assert (again(failing("at 0x2"))[0], again(drops_nul)[0]) == (0, 1)


def test_an_edited_file_counts_as_it_stands(again, file):
    header, first, *rest = lines_of(file)
    lines = map(json.dumps, [header, *rest[::-1], rest[0]])
    file.write_bytes(("\ufeff" + " \r\n\r\n".join(lines)).encode())
    status, report = again(drops_nul)
    assert (status, texts_of(report, "new")) == (1, [first["text"]])


def test_saving_again_keeps_notes_and_mends_a_merge(run, again, file):
    lines = lines_of(file)
    lines[0]["owner"] = lines[2]["note"] = "the C strings"
    file.write_text("<<<<<<< ours\n" + "\n".join(map(json.dumps, lines)))
    run(drops_nul, "--save-baseline", file)
    assert lines_of(file) == lines


def test_both_flags_compare_and_then_save(run, again, file):
    flags = "--baseline", file, "--save-baseline", file
    assert [run(drops_both, *flags)[0], len(lines_of(file))] == [1, 6]
    assert [run(right, *flags)[0], len(lines_of(file))] == [0, 1]
    assert again(drops_nul)[0] == 1


def test_the_same_model_in_other_bytes_fits(again, tmp_path):
    copy = shutil.copytree(MODEL, tmp_path / "model") / "tokenizer.json"
    copy.write_bytes(copy.read_bytes() + b"\r\n")
    assert again(drops_nul, model=copy.parent)[0] == again(drops_nul, model=copy)[0] == 0


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2'), "line 1: /version"),
        (lambda text: text.partition("\n")[2], "is no baseline"),
        (lambda text: "", "is no baseline"),
        (lambda text: text + "=======\n", "line 6"),
        (lambda text: text.replace('"got"', '"gto"'), "line 2"),
        (lambda text: text.replace('"ids"', '"id"'), "line 2: /part"),
        (lambda text: text.replace("a\\u0000b", "\\ud800"), "line 3"),
    ],
)
def test_a_damaged_file_is_refused(run, again, file, change, words):
    file.write_text(change(file.read_text()))
    status, _, message = run(drops_nul, "--baseline", file)
    assert (status, words in message) == (2, True)


def test_mistakes_of_use(run, again, file, tmp_path):
    (tmp_path / "other").write_text("[1, 2]\n")
    for flags, model, words in [
        (["--baseline", file], FIXTURES / "unigram", "a model with another tokenizer.json"),
        (["--baseline", tmp_path / "absent"], MODEL, "write one with --save-baseline"),
        (["--save-baseline", tmp_path / "other"], MODEL, "is not replaced"),
        (["--save-baseline", tmp_path], MODEL, "is not replaced"),
    ]:
        status, output, message = run(drops_nul, *flags, model=model)
        assert (status, output, words in message) == (2, "", True)
    assert (tmp_path / "other").read_text() == "[1, 2]\n"


@pytest.mark.parametrize("answers", [3, 9])
def test_a_breakdown_fails_and_saves_nothing(run, again, file, tmp_path, answers):
    saved = file.read_bytes()
    rows = [drops_nul(text)["ids"] for text in TEXTS * 2][:answers]
    (tmp_path / "results").write_text("\n".join(map(json.dumps, rows)))
    for flag in ("--baseline", "--save-baseline"):
        assert run(None, "--results", tmp_path / "results", flag, file)[0] == 1
    assert file.read_bytes() == saved


def test_the_stored_sample_fits_a_command_and_a_recording(isotok, tmp_path):
    vectors = SAMPLE.with_name("vectors-v1.jsonl")
    script = """import json, sys
ids = {each.get("text"): each.get("ids") for each in map(json.loads, open(sys.argv[1]))}
for line in sys.stdin:
    text = json.loads(line)["text"]
    print(json.dumps({"error": "NUL"} if "\\0" in text else ids.get(text, [])), flush=True)"""
    results = [
        each | {"error": "NUL" * ("\0" in each["text"]) or None} for each in lines_of(vectors)[1:]
    ]
    (tmp_path / "results").write_text("\n".join(map(json.dumps, results)))
    for port in (
        ["--against", shlex.join([sys.executable, "-c", script, str(vectors)])],
        ["--results", tmp_path / "results"],
    ):
        command = ["verify", SAMPLE.parent, "--vectors", vectors, *port]
        assert (isotok(*command)[0], isotok(*command, "--baseline", SAMPLE)[0]) == (1, 0)
