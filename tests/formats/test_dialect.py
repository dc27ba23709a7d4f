"""Translated patterns find what tiktoken and `regex` find."""

import pytest
import regex
import tiktoken
import tokenizers

from isotok.formats.dialect import PatternError, translated

TEXT = "12345 aaa ſS ß ss K\u212a It'S\n x_²\u200d é漢 a&b [] \u0345ι-\n\n  z \n"
SHARED = [
    *(r"\d{1,3}+", r"a{2}+", r"a{2}?", r"a{1,2}?", r"(?:a|s){1,2}+", r"\s++$", r"^.", r"\A\d"),
    *(r"(?i:ss|k)", r"(?i)[a-hs]+", r"(?i:[^s])", r"'(?i:[sdmt]|ll)", r"\w+", r"[^\w\s]", r"\W"),
    *(r"\pL+", r"\xe9|\u6f22", r"(?P<n>a)(a)", r"\s+(?!\S)", r"(?<=a)a", r"[]a]", r"[a\-z]+"),
]


def found(pattern, python=False):
    source = tokenizers.Regex(translated(pattern, python).source)
    split = tokenizers.pre_tokenizers.Split(source, "removed", invert=True)
    return [piece for piece, _ in split.pre_tokenize_str(TEXT)]


@pytest.mark.parametrize("pattern", [*SHARED, r"[\p{L}&&[^\p{Han}]]+", r"(?i:i)", r"\s\z"])
def test_as_tiktoken(pattern):
    spans = {TEXT[a:b].encode() for b in range(len(TEXT) + 1) for a in range(b)}
    ranks = {token: rank for rank, token in enumerate(spans)}  # so that each match is one token
    reference = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    assert found(pattern) == [reference.decode([id]) for id in reference.encode(TEXT)] != []


@pytest.mark.parametrize("pattern", [*SHARED, r"[a&&b]+", r"[[a]", r"\s\Z", r".$"])
def test_as_regex(pattern):
    assert found(pattern, python=True) == [match[0] for match in regex.finditer(pattern, TEXT)]


@pytest.mark.parametrize(
    "pattern",
    [
        *(r"\b", r"\h", r"(a)\1", r"(?m)^", r"(?s:.)", r"a(?i)b", r"[[:alpha:]]", r"[\w--a]"),
        *(r"(?i:\p{Lu})", r"(?i:é)", r"a{,2}", r"a**", r"(a", r"a)", r"[a", "a\\", r"(?i:[z-a])"),
    ],
)
def test_what_may_differ_is_refused(pattern):
    with pytest.raises(PatternError, match="at position"):
        translated(pattern)
