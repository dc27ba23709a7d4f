"""Inputs for each normalizer and pre-tokenizer: what it changes, what it leaves, where it cuts."""

from collections.abc import Iterator
from functools import cache

from isotok import unicode
from isotok.parity.cases import patterns
from isotok.parity.cases.case import Case, class_probes, edges, packed, spread, tagged
from isotok.parity.steps import Step, steps
from isotok.reference.normalizers import normalize
from isotok.reference.pieces import Piece
from isotok.spec import Spec, normalizers, pre_tokenizers

# The sets of `unicode.charset_named` that a kind of step consults.
_SETS = {
    "BertNormalizer": ("bert_deleted", "bert_chinese", "bert_marks"),
    "StripAccents": ("marks",),
    "Nmt": ("nmt_deleted", "nmt_spaces"),
    "Whitespace": ("word",),
    "BertPreTokenizer": ("punctuation",),
    "Punctuation": ("punctuation",),
    "Digits": ("numeric",),
}
_BY_TABLE = (
    *("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "BertNormalizer"),
    *("Precompiled", "LongestRule"),
)
_CLUSTERS = ("Ａ\u0301", "ﬁ\u0301", "ﬁ\u0301\u0301", "\xa0\u0301", "²\u200d", "가\u11a8", "각")
_SHAPES = ("{0}", "{0}a", "a{0}", "a{0}b", "a{0}{0}b", "{0} a", "a {0}", "a {0} b", "{0}{0}{0}a")


def cases(spec: Spec, entries: dict[str, str]) -> Iterator[Case]:
    untouched, in_order = _rewritable(), sorted(entries.values())
    for step in steps(spec, "normalizer", "pre_tokenizer"):
        feature = f"{step.pointer.split('/')[1]}/{step.name}"
        if step.pattern:
            yield from patterns.cases(feature, step.pattern.tree, in_order)
        sets = [unicode.charset_named(name) for name in _SETS.get(step.name, ())]
        sets += unicode.scripts() if step.name == "UnicodeScripts" else []
        yield from tagged(f"{feature}/class-edge", class_probes(edges(sets), 300))
        yield from tagged(feature, _around_marks(step))
        if step.name in _BY_TABLE:
            changes = {text: normalize(step.component, Piece.of(text)).text for text in untouched}
            changed = [text for text in untouched if changes[text] != text]
            untouched = [text for text in untouched if changes[text] == text]
            yield from tagged(f"{feature}/changes", packed(changed, 400))
            yield from tagged(f"{feature}/clusters", _CLUSTERS)
    yield from tagged("normalizer/leaves", packed(spread(untouched, 2400), 200))


@cache
def _rewritable() -> list[str]:
    """Whatever some normalizer changes: single characters, pairs that compose, marks to reorder."""
    singles = {*unicode.decompositions(True), *unicode.lowercase(), *range(0xA0)}
    singles |= {*range(0x2000, 0x2070), *unicode.charset_named("nmt_spaces")}
    pairs = [chr(first) + chr(second) for first, second in unicode.compositions()]
    unordered = [f"a\u0345{chr(mark)}" for mark in unicode.combining_classes()]
    return [*map(chr, sorted(singles)), *pairs, *unordered]


def _around_marks(step: Step) -> list[str]:
    """Texts that already hold what the step adds or cuts at."""
    match step.component:
        case pre_tokenizers.FixedLength(length):
            return [char * min(length + extra, 2000) for char in "aé😀" for extra in (-1, 0, 1)]
        case (
            normalizers.Prepend(mark)
            | normalizers.Replace(_, mark)
            | pre_tokenizers.Metaspace(mark)
            | pre_tokenizers.CharDelimiterSplit(mark)
        ):
            return [shape.format(mark) for shape in _SHAPES]
    return []
