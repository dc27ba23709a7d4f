"""What the parser accepts, run by the matcher, finds what the reference finds."""

import json
import os
import random
import re

import pytest
from support import data
from support.random_patterns import (
    ALPHABETS,
    as_observed,
    backtracking_pattern,
    expected_matches,
    random_pattern,
    random_texts,
)

from isotok.reference.matching import matcher
from isotok.spec.patterns.builtin import BYTE_LEVEL
from isotok.spec.patterns.parser import PatternError, parse
from isotok.unicode.regex_classes import folds

RANDOM_PATTERNS = int(os.environ.get("ISOTOK_TEST_PATTERNS", 600))

CASES = {
    r"\d{1,3}+": "12345",
    r"\d?+\d|a*+a|b++b": "1 12 aa bb",
    "a{2}?": "aaa",
    "a{2,2}?|b{,2}|c{,}|d{1|{": "aaa bbb c{,} d{1 {",
    "a{3,1}a": "aaa aaaa",
    "^": "a\n\nb\rc\n",
    "$": "a\n\nb\rc\n",
    r"\A.|.\z": "ab\ncd",
    r"\Z": "a\n\n",
    "(?m:a.)|b.": "a\nb\nb\r",
    r"\h+": "cafe \t 09 g",
    "[a-z&&[^b]]": "abc&",
    "[a[0-9]]": "a[5]",
    r"[]a][^]a]|[a-c-e]|[--/]|[\w-]": "]b - d . é",
    r"[[:punct:]]+": "$+<=>^~!¡€",
    r"\p{Punct}+": "$+<=>^~!¡€",
    r"\p{ Uppercase-Letter }\p{^L}\P{^L}": "A1b",
    r"\p{Han}+|\p{Hiragana}+|\p{Kana}+|\p{Hangul}+|\p{Thai}+|\p{Latin}+": "漢々ひカー한ไทยaé",
    r"\p{In_CJK_Unified_Ideographs}|\p{Emoji_Presentation}": "漢々😀©",
    "(?i:s|k|i)": "sSſ kKK iIİı",
    "(?i:ss)": "ß ẞ ſS",
    "(?i:sss)": "ßs sß",
    "(?i:[ß])": "ss SS ẞ",
    "(?i:[^s])": "sSſa",
    "(?i:[[^s]])": "sSſa",
    r"(?i:\p{Lu})": "aA",
    r"(?i:[\p{Lu}])": "aA",
    "a(?i)b|c": "aB aC c",
    "(?i)a(?-i:b)": "Ab AB",
    "(?x) a + [ ] \\# # comment\n b": "aa #b",
    "a(?#comment)+": "aa",
    r"\w": "\u200c\u200d²³¹¼½¾a",
    r"[\w]": "\u200c\u200d²³¹¼½¾a",
    r"\b": "a² b",
    r"\s": "\x1c\x1f\x85\xa0\u180e\u200b\u3000",
    r"\pL|\U0001F600": "pL U0001F600 é😀",
    r"\x{4e00}|\xc3\xa9|\u00e8|\101|\o{102}|\303\240": "一éÃ©èABà",
    r"\e\a\v\f\0\cA[\b]": "\x1b\a\v\f\0\x01\b",
    r"[\ud800-\udfff]|a": "a😀",
    r"\R|\N\O": "\r\n\x85\va\n",
    r"(?<n>a|b)\k<n>": "aa ab bb",
    r"([!?])\1*": "!!??!",
    r"(['\"]?)a\1": "'a' a 'a",
    r"(a+)*\1b": "aaab",
    r"(?<=a+|bc)d|(?<!^|\s)e": "aad bcd cd e ee",
    r"\d{1,3}(?=(?:\d{3})*\b)": "1234567 12a",
    r"\A\p{Nd}{3}|\G\p{Nd}{3}": "1234567 123",
    r"\d{1,5}(?=(?>\d{5})*(?:\D|$))|\G\d{5}|,": "123456789012,12345678",
    r"\Ga|b": "aacabaa",
    "(?<=a).*b": "xaab",
    r"\A.*b": "ab\nab",
    "^.*c": "xc\nxcc",
    "x*": "abxxc",
    "|a": "aa",
    "": "ab",
}


def assert_as_reference(source, texts):
    find_all = matcher(parse(source))
    found = [as_observed(text, find_all(text)) for text in texts]
    assert found == expected_matches(source, texts), (source, texts)


@pytest.mark.parametrize("source", CASES, ids=ascii)
def test_construct(source):
    assert_as_reference(source, [CASES[source], ""])


def test_every_fold_to_several_characters():
    longer = {chr(code): folded for code, folded in folds().items() if len(folded) > 1}
    text = " ".join([*longer, *longer.values(), *map(str.lower, longer.values())])
    for char, folded in longer.items():
        for source in char, folded, f"[{char}]", f"[^{char}]":
            assert_as_reference(f"(?i){source}", [text])


def test_every_pattern_in_the_zoo():
    sources = {
        json.loads(quoted)
        for path in (data.unpacked() / "zoo").glob("*/tokenizer.json")
        for quoted in re.findall(rb'"Regex":\s*("(?:[^"\\]|\\.)*")', path.read_bytes())
    }
    assert len(sources) > 10
    rng = random.Random(0)
    texts = data.sample(3) + random_texts(rng, "".join(ALPHABETS) + "'''  \t!!123", 200)
    for source in sources | {BYTE_LEVEL.source}:
        assert_as_reference(source, texts)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("generate", "alphabets"),
    [(random_pattern, ALPHABETS), (backtracking_pattern, ["ab", "aab\n", "abc", "aé"])],
)
def test_random_patterns(generate, alphabets):
    refused = 0
    for seed in range(RANDOM_PATTERNS):
        rng = random.Random(seed)
        alphabet = rng.choice(alphabets)
        try:
            assert_as_reference(generate(rng, alphabet), random_texts(rng, alphabet))
        except PatternError:
            refused += 1
    assert refused < RANDOM_PATTERNS / 2
