import json

import pytest
import tokenizers
from support.charsmaps import charsmap
from support.documents import byte_level, replace, stage, wordpiece

from isotok import limits
from isotok.errors import SpecError
from isotok.spec.read import read_tokenizer

DOUBLING = stage("Replace", pattern={"String": "a"}, content="aa")
SPELLING = [replace("b", "a" * 600), replace("(a)", "b" * 600)]
LIGATURE = stage("Replace", pattern={"String": " "}, content="\ufdfa")  # 18 letters under NFKC


def normalizers(*steps):
    return {"normalizer": stage("Sequence", normalizers=list(steps))}


def precompiled(rules):
    return stage("Precompiled", precompiled_charsmap=charsmap(rules))


def read(parts):
    return read_tokenizer(json.dumps({"model": wordpiece("a"), **parts}).encode(), "t.json")


@pytest.mark.parametrize(
    ("parts", "pointer"),
    [
        (normalizers(*[DOUBLING] * 40), "/normalizer/normalizers/21"),  # 2**19 is too much
        (normalizers(stage("NFC"), *SPELLING), "/normalizer/normalizers/1"),
        (normalizers(*[replace("x*", "-" * 300)] * 2), "/normalizer/normalizers/0"),
        (normalizers(*[LIGATURE, stage("NFKC")] * 5), "/normalizer/normalizers/1"),
        (normalizers(*[precompiled({"a": "a" * 600})] * 2), "/normalizer/normalizers/0"),
        (normalizers(*[stage("ByteLevel")] * 10), "/normalizer/normalizers/0"),
        ({"normalizer": stage("Prepend", prepend="a" * limits.GROWTH)}, "/normalizer"),
        (
            {"normalizer": precompiled({"a": "a" * (limits.GROWTH + 1)})},
            "/normalizer/precompiled_charsmap",
        ),
        (
            {"pre_tokenizer": stage("Sequence", pretokenizers=[byte_level()] * 8)},
            "/pre_tokenizer/pretokenizers/0",
        ),
        ({"decoder": stage("Sequence", decoders=SPELLING)}, "/decoder/decoders/0"),
    ],
)
def test_steps_that_multiply_a_text_are_refused(parts, pointer):
    with pytest.raises(SpecError, match=f"{limits.GROWTH:,}") as refusal:
        read(parts)
    assert refusal.value.pointer == pointer


def test_many_steps_that_do_not_feed_one_another_pass():
    spaced = [replace(f"[{chr(code)}]", f" {chr(code)} ") for code in range(0x100, 0x200)]
    forms = [stage(form) for form in ("NFKC", "NFKD", "Lowercase", "NFC")] * 3
    assert len(read(normalizers(*forms, *spaced)).spec.normalizer.normalizers) == 268


@pytest.mark.parametrize(
    ("steps", "text"),
    [
        ([DOUBLING] * 5, "a"),
        ([replace("[a-c]", "bcd"), replace("d|b", "xyz"), DOUBLING], "a"),
        ([replace("x*", "--")], "a"),
        ([stage("Prepend", prepend="aaa"), DOUBLING], "a"),
        ([stage("NFKC"), LIGATURE, stage("NFKD"), stage("Lowercase")], "\ufdfa"),
        ([stage("NFC")], "\ufb2c"),
        ([stage("NFD")], "\u1f82"),
        ([stage("Lowercase")], "İ"),
        ([stage("ByteLevel")], "😀"),
        ([precompiled({"a": "aba"}), DOUBLING], "a"),
    ],
)
def test_the_bound_is_not_below_what_the_reference_makes_of_a_character(monkeypatch, steps, text):
    document = json.dumps({"model": wordpiece("a"), **normalizers(*steps)})
    grown = tokenizers.Tokenizer.from_str(document).normalizer.normalize_str(text)
    assert len(grown) > 1
    monkeypatch.setattr(limits, "GROWTH", len(grown) - 1)
    with pytest.raises(SpecError, match="may grow"):
        read(normalizers(*steps))
