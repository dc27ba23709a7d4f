"""A port's offsets and decoded text are compared, shrunk and blamed like its ids."""

from functools import cache

import numpy
import pytest
from support.data import FIXTURES
from support.fixtures import NAMES, ours, theirs
from support.ports import whole_answer

from isotok.parity import assert_parity
from isotok.parity.cases import Case, derive
from isotok.parity.ports import Function
from isotok.parity.subject import Subject
from isotok.parity.verification import verify

TEXTS = ["", "a lamp", "naïve 🌊 sea", "\ufeffThe ferry , isn't it", "a\0b", " two  spaces "]


@cache
def subject_of(name):
    return Subject(ours(name))


def report_on(name, **faults):
    """Each fault gives a part anew, from the text and the right answer."""

    def port(text):
        right = whole_answer(name, text)
        return right | {part: fault(text, right) for part, fault in faults.items()}

    return verify(subject_of(name), [Case("test", text) for text in TEXTS], Function(port, "port"))


def counting(encoding, size):
    return lambda text, right: [
        [len(text[:at].encode(encoding)) // size for at in span] for span in right["offsets"]
    ]


def decoding(name, **options):
    return lambda _, right: theirs(name).decode(right["ids"], **options)


def ends_at_text(text, right):
    return [*right["offsets"][:-1], [len(text), len(text)]]


def trimmed(text, right):
    return [[a + text[a:b].startswith(" "), b] for a, b in right["offsets"]]


@pytest.mark.parametrize("name", NAMES)
def test_transformers_agrees_in_all_parts(name):
    subject = subject_of(name)
    port = Function(lambda text: whole_answer(name, text), "port")
    report = verify(subject, derive(subject)[::5], port)
    assert str(report).endswith("inputs (ids, offsets, decoded)")
    assert report.agrees


@pytest.mark.parametrize(
    ("name", "part", "fault", "cause", "size"),
    [
        ("chat-bpe", "offsets", counting("utf-8", 1), "counted bytes", 1),
        ("chat-bpe", "offsets", counting("utf-16-le", 2), "counted UTF-16 units", 1),
        ("chat-bpe", "offsets", trimmed, "by whitespace", 2),
        ("wordpiece", "offsets", ends_at_text, "for the template", 1),
        ("wordpiece", "offsets", lambda _, right: right["offsets"][1:], "one pair", 0),
        ("wordpiece", "decoded", decoding("wordpiece", skip_special_tokens=True), "special", 0),
        ("chat-bpe", "decoded", lambda text, _: text.partition("\0")[0], "first NUL", 1),
        ("chat-bpe", "decoded", lambda text, _: text.lstrip("\ufeff"), "order mark", 1),
        ("chat-bpe", "decoded", lambda text, _: text.replace("🌊", "\ud83c"), "another", 1),
    ],
)
def test_a_fault_in_one_part_is_named(name, part, fault, cause, size):
    report = report_on(name, **{part: fault})
    (found,) = report.as_json()["causes"]
    example = found["examples"][0]
    witness = example["text"]
    assert (found["part"], cause in found["cause"], len(witness)) == (part, True, size)
    right = whole_answer(name, witness)
    assert (example["expected"], example["got"]) == (right[part], fault(witness, right))
    assert cause.encode() in str(report).encode()  # no lone surrogate gets to a terminal


def test_one_part_does_not_hide_another():
    report = report_on("chat-bpe", offsets=counting("utf-16-le", 2), decoded=lambda *_: "")
    causes = {cause["part"]: cause["inputs"] for cause in report.as_json()["causes"]}
    assert (causes, report.as_json()["differing"]) == ({"offsets": 1, "decoded": 5}, 5)


def test_wrong_ids_are_one_difference():
    report = report_on("chat-bpe", ids=lambda *_: [1], offsets=lambda *_: [[0, 9]])
    assert [each.part for each in report.differences] == ["ids"] * len(TEXTS)


def test_a_part_that_is_null_is_not_compared():
    report = report_on(
        "chat-bpe", offsets=lambda _, right: numpy.array(right["offsets"]), decoded=lambda *_: None
    )
    assert (report.agrees, report.compared) == (True, ["ids", "offsets"])


def test_assert_parity_takes_all_parts():
    def port(text):
        return {"ids": theirs("wordlevel").encode(text), "decoded": "?"}

    with pytest.raises(AssertionError, match="it decodes to another text"):
        assert_parity(FIXTURES / "wordlevel", port)
