"""Faulty ports are caught, shrunk and blamed; faithful ones pass."""

from functools import cache
from random import Random

import pytest
from support.data import FIXTURES
from support.ports import FAULTS, HARMLESS, document, port

from isotok import Tokenizer
from isotok.parity import assert_parity
from isotok.parity.cases import derive
from isotok.parity.ports import Function
from isotok.parity.subject import Subject
from isotok.parity.verification import verify

HARMFUL = [
    (name, f) for name, faults in FAULTS.items() for f in faults if (name, f) not in HARMLESS
]


@cache
def studied(name):
    subject = Subject(Tokenizer.from_file(FIXTURES / name / "tokenizer.json"))
    return subject, derive(subject)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "fault"), HARMFUL)
def test_a_faulty_port_is_caught(name, fault):
    (subject, cases), (arguments, blamed) = studied(name), FAULTS[name][fault]
    faulty, faithful = port(name, **arguments), port(name)
    tenth = cases[::10]  # enough, and quicker, where the fault shows often
    is_glaring = sum(faulty(case.text) != faithful(case.text) for case in tenth) > 20
    report = verify(subject, tenth if is_glaring else cases, Function(faulty, "port"))
    assert not report.agrees
    cause = report.as_json()["causes"][0]
    assert blamed in f"{cause['cause']} {cause['pointer']}"
    text, expected, got = (cause["examples"][0][key] for key in ("text", "expected", "got"))
    assert faithful(text) == expected != got == faulty(text)
    shorter = [text[:index] + text[index + 1 :] for index in range(len(text))]
    assert all(faithful(rest) == faulty(rest) for rest in shorter if rest)


@pytest.mark.parametrize(("name", "fault"), HARMLESS)
def test_a_fault_that_passes_changes_no_output(name, fault):
    faulty, faithful = port(name, **FAULTS[name][fault][0]), port(name)
    assert verify(*studied(name), Function(faulty, "port")).agrees
    tok, random = studied(name)[0].tok, Random(1)
    parts = [tok.decode([id]) for id in range(len(document(name)["model"]["vocab"]))]
    parts += [*" \n\r\t😀"] * 40
    for _ in range(2000):
        text = "".join(random.choices(parts, k=6))
        assert faulty(text) == faithful(text)


@pytest.mark.parametrize("name", [*FAULTS, "wordlevel"])
def test_a_faithful_port_passes(name):
    assert_parity(FIXTURES / name / "tokenizer.json", port(name))


def test_two_faults_are_told_apart():
    faulty = port("unigram", FAULTS["unigram"]["lstrip ignored"][0]["edit"], before=str.lower)
    causes = verify(*studied("unigram"), Function(faulty, "port")).as_json()["causes"]
    found = {cause["examples"][0]["text"]: cause["pointer"] for cause in causes}
    assert (found["A"], found[" <mask>"]) == (None, "/added_tokens/4/lstrip")


def test_assert_parity_fails_with_the_report():
    def encode(text):
        if "lighthouse keeper" in text:
            raise KeyError("no keeper")
        return port_of_nul(text)

    port_of_nul = port("chat-bpe", before=lambda text: text.partition("\0")[0])
    with pytest.raises(AssertionError) as failure:
        assert_parity(FIXTURES / "chat-bpe", encode, corpus=["the lighthouse keeper sleeps"])
    for words in ('"\\u0000"  (U+0000)', "first NUL", '"lighthouse keeper"', "KeyError"):
        assert words in str(failure.value)
