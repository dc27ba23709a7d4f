import pytest

from isotok.reference import matching
from isotok.reference.matching import matcher
from isotok.spec.patterns.parser import parse
from isotok.spec.patterns.tree import Chars, Repeat, literal
from isotok.unicode.charset import CharSet


def test_an_empty_match_directly_after_a_match_is_skipped():
    assert matcher(parse("x*"))("abxxc") == [(0, 0), (1, 1), (2, 4), (5, 5)]


def test_an_empty_text_has_no_match():
    assert matcher(literal(""))("") == []
    assert matcher(literal(""))("é") == [(0, 0), (1, 1)]


def test_no_character_of_a_literal_is_syntax():
    text = "".join(map(chr, range(0x100))) + "(?P=g1)"
    assert matcher(literal(text))(f"a{text}") == [(1, len(text) + 1)]


def test_an_empty_set_matches_nothing():
    assert matcher(Chars(CharSet()))("a\0") == []


def test_a_large_set_keeps_every_edge():
    letters = parse(r"\p{L}").members
    text = "".join(map(chr, range(0x110000)))
    assert matcher(Repeat(Chars(letters), 1, None))(text) == list(letters.ranges())


@pytest.mark.parametrize("source", ["(?:a{9})+b", "(?:a{9})+b|a", "a+b|x?"])
def test_one_limit_holds_for_all_the_attempts_on_a_text(source, monkeypatch):
    monkeypatch.setattr(matching, "SECONDS_PER_TEXT", 0.05)
    monkeypatch.setattr(matching, "SECONDS_PER_CHARACTER", 0)
    with pytest.raises(ValueError, match="gave up"):
        matcher(parse(source))("a" * 10**6 + "cb")


@pytest.mark.parametrize("source", [r"(a|aa)+\1b[cd]", r"(a|aa)+\1b[cd]|"])
def test_runaway_backtracking_is_an_error(source, monkeypatch):
    monkeypatch.setattr(matching, "SECONDS_PER_TEXT", 0.05)
    with pytest.raises(ValueError, match=r"backtracks without end on the text 'aaa"):
        matcher(parse(source))("a" * 80 + "b")
