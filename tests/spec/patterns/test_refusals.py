import pytest

from isotok.reference.matching import matcher
from isotok.spec.patterns.parser import PatternError, parse

MALFORMED = [
    ("a(b", "unclosed `(`", 1),
    ("ab)", "unmatched `)`", 2),
    ("a[b", "unclosed `[`", 1),
    ("[]", "unclosed `[`", 0),
    ("a|*", "nothing to repeat", 2),
    ("a\\", "ends in a backslash", 1),
    ("a[z-a]", "range `z-a`", 2),
    (r"[\w-a]", r"range `\w-a`", 1),
    ("[[:foo:]]", "POSIX bracket `[:foo:]`", 1),
    (r"a\p{Script=Han}", r"property `\p{Script=Han}`", 1),
    (r"\p{L", r"property `\p{L`", 0),
    ("a\\p{\x1b}", r"\x1b", 1),
    (r"\u12", r"escape `\u`", 0),
    ("(?s).", "group `(?s`", 0),
    ("(?P<n>a)", "group `(?P`", 0),
    ("a^*", "repeat of an anchor or lookaround `^*`", 1),
    ("(?:^|a)?", "repeat of an anchor", 0),
    (r"(?<n>a)\1", "numbered backreference beside named groups", 7),
    (r"(a)\k<n>", r"`\k<n>`", 3),
    ("(?<!(a))b", "capture in a negative lookbehind", 0),
    ("(?<=a(?=b))", "lookaround in a lookbehind", 5),
    (r"(?<=a\z)", "escape in a lookbehind", 5),
    ("(?<=a*b?)", "lookbehind for something optional", 0),
]
NOT_EXACT = [
    (r"a\Kb", r"escape `\K`", 1),
    (r"(?=\G)a", r"escape `\G`", 3),
    (r"b|\Ga*", r"can be empty) `\G`", 2),
    (r"\X", r"escape `\X`", 0),
    (r"(a)\g<1>", r"escape `\g`", 3),
    ("(?~a)", "group `(?~`", 0),
    ("(a)(?(1)b)", "group `(?(`", 3),
    ("(*FAIL)", "group `(*F`", 0),
    (r"(?W)\w", "group `(?W`", 0),
    (r"a\xff", "not UTF-8", 1),
    (r"\x{110000}", "code point", 0),
    ("b(a*)*", "repeat of something that can be empty `(a*)*`", 1),
    (r"(a?)\1*", "repeat of something that can be empty", 4),
    ("(?:ab){1}+", "second quantifier", 0),
    ("a{2}{2}{2}", "third quantifier", 0),
    (r"\1(a)", r"backreference", 0),
    (r"(?=(a))\1", r"backreference", 7),
    (r"(?i)(a)\1", "under (?i)", 7),
    ("(?<n>a)(?<n>b)", "same name", 7),
    ("(?i)s(?:s)", "case folding across the edge of a group", 4),
    ("(?i)(?:s)ssß+", "case folding across the edge of a group", 4),
    ("(?i)(?<=ß)", "folding to several characters in a lookbehind", 8),
    ("(?i)(?<=[ß])", "folding to several characters in a lookbehind", 8),
    ("(?<=(?>a))", "atomic group in a lookbehind", 4),
    ("(?<=a++)", "possessive repeat in a lookbehind", 4),
    (r"\b.*b", "opening `.*`", 0),
    ("(?=a)(?m:.+)", "opening `.*`", 0),
    ("(?<=a).*b|.*c", "opening `.*`", 0),
    ("(?<!^).*a", "opening `.*`", 0),
    ("(?>.*a|.*b)c", "opening `.*`", 0),
]
TOO_BIG = {
    "a" * 100_001: "longer than 100,000 characters",
    "(?:" * 31 + ")" * 31: "nests more than 30 deep",
    "(?i)" * 5000: "nests more than 30 deep",
    "[" * 5000: "nests more than 30 deep",
    "(a)" * 100: "more than 99 capturing groups",
    "a{100001}": "repeat count above 100,000",
    "a{1," + "9" * 5000 + "}": "repeat count above 100,000",
    "(?:(?:ab){1000}){1000}": "more than 200,000 parts",
    r"\p{L}" * 1000: "more than 200,000 parts",
    "[" + r"\P{L}" * 1000 + "]": "more than 200,000 parts",
    "(?i)" + "[ -\uffff]" * 10_000: "more than 200,000 parts",
    r"\b" * 1000: "more than 200,000 parts",
}


@pytest.mark.parametrize(("source", "construct", "position"), MALFORMED + NOT_EXACT, ids=ascii)
def test_refusal_names_construct_and_position(source, construct, position):
    with pytest.raises(PatternError) as refusal:
        parse(source)
    assert construct in str(refusal.value)
    assert str(refusal.value).endswith(f" at position {position}")


@pytest.mark.parametrize("source", TOO_BIG, ids=lambda source: ascii(source[:20]))
def test_limit(source):
    with pytest.raises(PatternError, match=TOO_BIG[source]):
        parse(source)


def test_the_deepest_pattern_runs():
    source = "(c|a" * 30 + "b" + ")?+?+" * 30
    assert matcher(parse(source))("aac") == [(0, 3)]
